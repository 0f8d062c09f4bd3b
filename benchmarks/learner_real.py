"""The learner by cross-validation, on real scenes and on scenes detected from pixels.

    learner_real.py DATA/car-parts DATA/monumai DATA/pascal-part
    learner_real.py DATA/kandinsky-nsfr/* DATA/kandinsky-hcai/* --repeats 5
    learner_real.py DATA/lime-aleph/* --folds 4

A folder holds scenes.jsonl; or labels.csv with annotations.json; or labels.csv with images/,
which go through the `shapes` detector. Folds keep the classes' proportions.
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--repeats", type=int, default=1, help="with the scenes shuffled anew")
    parser.add_argument("--show", action="store_true", help="print each set's last rules")
    args = parser.parse_args()
    learning.start()
    print("| set | scenes | accuracy | worst fold | most rules a class | slowest fit |")
    print("|---|---|---|---|---|---|")
    for folder in filter(Path.is_dir, args.folders):
        scenes = scenes_in(folder)
        scores, sizes, times, most = [], [], [], 0
        for seed in range(args.repeats):
            for train, test in splits(scenes, args.folds, seed):
                started = time.process_time()
                rules = learning.learn(train).rules
                times.append(time.process_time() - started)
                scores.append(accuracy(rules, test))
                sizes.append(len(test))
                most = max([most, *Counter(head.name for head in rules.heads).values()])
        print(
            f"| {folder.parent.name}/{folder.name} | {len(scenes):,} "
            f"| {statistics.fmean(scores, sizes):.1%} | {min(scores):.1%} | {most} "
            f"| {max(times):.2f} s |",
            flush=True,
        )
        if args.show:
            print(rules.say("brief"), file=sys.stderr)


if __name__ == "__main__":
    main()
