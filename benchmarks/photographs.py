"""Fine-tune a ResNet-18 on labelled photographs, and explain it through their annotations.

The network trains on 70% of the photographs, which are also the reference set. The other 30% are
explained, and each rule's precision is measured afresh on the rest of that 30%.
"""

import argparse
import random
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from hybrid import Explainer, Explanation, Facts
from hybrid.formats.labels import read_labels
from hybrid.logic.facts import asks_for_absence
from hybrid.perception.classifiers.training import train_classifier


def leads_plainly(explanation: Explanation) -> bool:
    """Whether its first sentence is short, and says what is there for the predicted class."""
    if not explanation.rules or explanation.missing:
        return False
    first = next(iter(explanation.rules))
    return not asks_for_absence(first) and len(explanation.text.splitlines()[0].split()) <= 25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--model", type=Path, help="keep the network here, and use it next time")
    arguments = parser.parse_args()

    labels = read_labels(arguments.labels)
    paths = random.Random(0).sample(sorted(labels), len(labels))
    seen, unseen = paths[: len(paths) * 7 // 10], paths[len(paths) * 7 // 10 :]
    with tempfile.TemporaryDirectory() as scratch:
        model = arguments.model or Path(scratch, "model")
        if not model.exists():
            train_classifier({p: labels[p] for p in seen}, model, arch="resnet18", holdout=0)
        explainer = Explainer(model, annotations=arguments.annotations).fit(seen)
        explanations = explainer.explain_all(unseen)

    facts = Facts(explanation.scene for explanation in explanations)
    explained = [one for one in explanations if one.rules and not one.alone]
    fresh = []
    for explanation in explained:
        agreements = [
            other.prediction == explanation.prediction
            for other, decision in zip(explanations, facts.decide(explanation.rules), strict=True)
            if decision.label == explanation.prediction and other is not explanation
        ]
        fresh += [statistics.mean(agreements)] if agreements else []
    right = statistics.mean(e.prediction == labels[e.image] for e in explanations)
    print(f"The network is right on {right:.1%} of {len(unseen)} unseen photographs.")
    alone, short = (sum(map(test, explanations)) for test in (lambda e: e.alone, leads_plainly))
    print(f"{len(explained)} get a general rule, and {alone} one about themselves.")
    print(f"{short} lead with one positive sentence of at most 25 words.")
    print(f"Mean precision as shown: {statistics.mean(e.precision for e in explained):.3f}")
    print(f"Mean precision on the other unseen photographs: {statistics.mean(fresh):.3f}")
    print(f"Mean coverage: {statistics.mean(e.coverage for e in explained):.3f}")
    print(f"Median seconds: {statistics.median(e.seconds for e in explanations):.3f}")
    for text, times in Counter(explanation.text for explanation in explanations).most_common():
        print(f"{times:4} {text}")


if __name__ == "__main__":
    main()
