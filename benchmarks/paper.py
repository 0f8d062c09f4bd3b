"""The evaluation of the HESIP paper: are explanations minimal, correct and reversible?

For each of the paper's sets, train a network, then explain fresh images from their pixels.
An image that gets "No rule fits" fails all three checks.
"""

import argparse
import re
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hybrid import Explainer, Facts, HybridError, Rules, Vocabulary
from hybrid.perception.classifiers.training import train_classifier
from hybrid.perception.generate import generate


def shortenings(text: str) -> Iterator[str]:
    """`text` with one repeated subject, or one word of a definite description, left out."""
    for match in re.finditer(
        r"(?<=and )the (\w+ )?object (of type \w+ )?([A-Z] )?(?=is|cont)", text
    ):
        yield text[: match.start()] + text[match.end() :]
    for match in re.finditer(r"the (\w+ )?object( of type \w+)?", text):
        for group in (1, 2):
            if match[group]:
                yield text[: match.start(group)] + text[match.end(group) :]


def means(text: str, rules: Rules, vocabulary: Vocabulary | None = None) -> bool:
    try:
        return Rules.parse(text, vocabulary=vocabulary).equivalent(rules)
    except HybridError:
        return False


@cache
def minimal(rules: Rules) -> bool:
    """No shortening of the English still means the same."""
    return not any(means(text, rules) for text in shortenings(rules.say("paper")))


def evaluate(name: str, folder: Path, count: int) -> None:
    generate(name, folder / "training", 2000, seed=0)
    generate(name, folder / "reference", 600, seed=1)
    truth = generate(name, folder / "test", count, seed=2)
    train_classifier(folder / "training" / "labels.csv", folder / "model")
    explainer = Explainer(folder / "model", "shapes").fit(folder / "reference")
    explanations = explainer.explain_all(folder / "test")
    passed: Counter[str] = Counter()
    for explanation, scene in zip(explanations, truth, strict=True):
        passed["network right"] += explanation.prediction == scene.label
        if rules := explanation.rules:
            checks = {
                "minimal": minimal(rules),
                # On what was drawn, so a detector's mistake counts against us.
                "correct": Facts([scene]).decide(rules)[0].label == explanation.prediction,
                "round trip": means(explanation.text, rules, explainer.reference.vocabulary),
            }
            passed.update(check for check, good in checks.items() if good)
            passed["all three"] += all(checks.values())
    columns = ("minimal", "correct", "round trip", "all three", "network right")
    print(f"{name}: " + ", ".join(f"{column} {passed[column] / count:.1%}" for column in columns))
    print(f"  mean precision {statistics.mean(e.precision or 0 for e in explanations):.3f}")
    for text, times in Counter(e.text for e in explanations).most_common(4):
        print(f"  {times:5} {' '.join(text.splitlines())}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["house", "tower", "left-of"])
    parser.add_argument("--images", type=int, default=1000)
    arguments = parser.parse_args()
    for name in arguments.sets:
        with tempfile.TemporaryDirectory() as folder:
            evaluate(name, Path(folder), arguments.images)


if __name__ == "__main__":
    main()
