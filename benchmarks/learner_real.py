"""The learner by cross-validation, on real scenes and on scenes detected from pixels.

    learner_real.py DATA/car-parts DATA/monumai DATA/pascal-part --baselines
    learner_real.py DATA/kandinsky-nsfr/* DATA/kandinsky-hcai/* --repeats 5
    learner_real.py DATA/lime-aleph/* --folds 4

A folder holds scenes.jsonl; or labels.csv with annotations.json; or labels.csv with images/,
which go through the `shapes` detector. Folds keep the classes' proportions.

The baselines see each type's count, on the same folds. The forest's settings are chosen by an
inner cross-validation of each training set; our learner has none to choose. The rule ensemble is
FIGS, of `imodels`, with as many splits as five rules a class.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from learner_tasks import accuracy

from hybrid.formats.sources import load_scenes
from hybrid.logic import learning
from hybrid.logic.rules import Rules
from hybrid.scene import Scene


def scenes_in(folder: Path) -> list[Scene]:
    labels = folder / "labels.csv"
    if (folder / "scenes.jsonl").is_file():
        return load_scenes(folder / "scenes.jsonl")
    if (folder / "annotations.json").is_file():
        return load_scenes(folder / "annotations.json", labels=labels)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "scenes.jsonl")
        command = ["scenes", folder / "images", "--detector", "shapes", "--labels", labels]
        subprocess.run(
            [sys.executable, "-m", "hybrid", *map(str, command), "--out", str(out)],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        return load_scenes(out)


def splits(
    scenes: Sequence[Scene], folds: int, seed: int
) -> Iterator[tuple[list[Scene], list[Scene]]]:
    order = random.Random(seed).sample(scenes, len(scenes))
    order.sort(key=lambda scene: str(scene.label))
    for fold in range(folds):
        yield [s for at, s in enumerate(order) if at % folds != fold], order[fold::folds]


def baselines(train: Sequence[Scene], test: Sequence[Scene]) -> list[float]:
    """The accuracies of a random forest and of a rule ensemble."""
    import numpy as np
    from imodels import FIGSClassifier
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.model_selection import GridSearchCV

    counter = DictVectorizer(sparse=False)
    known, unseen = ([Counter(p.type for p in s.objects) for s in some] for some in (train, test))
    counts, labels = counter.fit_transform(known), np.array([scene.label for scene in train])
    forest = GridSearchCV(
        RandomForestClassifier(100, random_state=0), {"min_samples_leaf": [1, 3]}, cv=3
    )
    ensemble = FIGSClassifier(max_rules=learning.MAX_RULES * len(set(labels)))
    truth = np.array([scene.label for scene in test])
    return [
        float(np.mean(model.fit(counts, labels).predict(counter.transform(unseen)) == truth))
        for model in (forest, ensemble)
    ]


def longest(rules: Rules) -> int:
    return max(map(len, rules.conditions()), default=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--repeats", type=int, default=1, help="with the scenes shuffled anew")
    parser.add_argument("--baselines", action="store_true", help="needs scikit-learn and imodels")
    parser.add_argument("--show", action="store_true", help="print each set's last rules")
    args = parser.parse_args()
    learning.start()
    columns = ["set", "scenes", "accuracy", *["forest", "rule ensemble"] * args.baselines]
    columns += ["worst fold", "most rules a class", "most conditions", "median fit"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for folder in filter(Path.is_dir, args.folders):
        scenes = scenes_in(folder)
        scores, sizes, times, most, length = [], [], [], 0, 0
        for seed in range(args.repeats):
            for train, test in splits(scenes, args.folds, seed):
                started = time.process_time()
                rules = learning.learn(train).rules
                times.append(time.process_time() - started)
                scores.append(
                    [accuracy(rules, test), *(baselines(train, test) if args.baselines else [])]
                )
                length = max(length, longest(rules))
                sizes.append(len(test))
                most = max([most, *Counter(head.name for head in rules.heads).values()])
        means = [f"{statistics.fmean(column, sizes):.1%}" for column in zip(*scores, strict=True)]
        print(
            f"| {folder.parent.name}/{folder.name} | {len(scenes):,} "
            f"| {' | '.join(means)} | {min(scores)[0]:.1%} | {most} | {length} "
            f"| {statistics.median(times):.2f} s |",
            flush=True,
        )
        if args.show:
            print(rules.text, file=sys.stderr)


if __name__ == "__main__":
    main()
