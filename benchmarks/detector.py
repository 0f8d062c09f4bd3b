"""How right and how quick a detector is.

    python benchmarks/detector.py                       on generated images that it never saw
    python benchmarks/detector.py FOLDER...             rules learned through it, from labels.csv
    python benchmarks/detector.py --annotations SOURCE  against annotations

Times are CPU milliseconds an image on one thread, with colours and masks but not file reading.
"""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random

import torch
from PIL import Image

from hybrid.formats.images import open_image
from hybrid.formats.labels import read_labels
from hybrid.logic.facts import Facts
from hybrid.logic.learning import learn
from hybrid.perception.detectors import Detector, load_detector
from hybrid.perception.detectors.scoring import ap50
from hybrid.perception.detectors.training import read_examples
from hybrid.perception.drawing import draw
from hybrid.perception.generate import SETS, Recipe
from hybrid.perception.random_shapes import degrade, random_picture
from hybrid.scene import MIN_SCORE, Part, Scene

Objects = Sequence[Sequence[Part]]

GENERATED = {name: (recipe, 500) for name, recipe in SETS.items()} | {
    f"shapes, {side} px": (Recipe(partial(random_picture, size=(side, side)), degrade), count)
    for side, count in ((160, 200), (640, 40))
}


def timed(detector: Detector, images: list[Image.Image]) -> tuple[Objects, str]:
    detector.detect(images[:1])
    start = time.process_time()
    found = detector.detect(images)
    return found, f"{1000 * (time.process_time() - start) / len(images):.1f} ms"


def overlap(a: Part, b: Part) -> float:
    assert a.box and b.box
    width = min(a.box[2], b.box[2]) - max(a.box[0], b.box[0])
    height = min(a.box[3], b.box[3]) - max(a.box[1], b.box[1])
    shared = max(width, 0) * max(height, 0)
    return shared / (sum((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (a.box, b.box)) - shared)


def compare(truth: Objects, found: Objects) -> str:
    """An object is found when a confident detection of its type has an IoU of 0.5 with it."""
    tally: Counter[str] = Counter()
    for wanted, parts in zip(truth, found, strict=True):
        left = [part for part in parts if part.score is None or part.score >= MIN_SCORE]
        tally.update(wanted=len(wanted), said=len(left))
        for true in wanted:
            alike = [part for part in left if part.type == true.type]
            best = max(alike, key=partial(overlap, true), default=None)
            if best and overlap(true, best) >= 0.5:
                left.remove(best)
                tally.update(hits=1, exact=int(best.box == true.box))
    hits = tally["hits"]
    return (
        f"AP50 {ap50(truth, found) or 0:.1%}, recall {hits / tally['wanted']:.1%}, "
        f"precision {hits / max(tally['said'], 1):.1%}, "
        f"exact boxes {tally['exact'] / max(hits, 1):.1%}"
    )


def on_generated(detector: Detector) -> None:
    for name, (recipe, count) in GENERATED.items():
        images, truth = [], []
        for number in range(count):
            random = Random(f"benchmark:{number}")
            image, parts = draw(recipe.sampler(random))
            images.append(recipe.finish(image, random) if recipe.finish else image)
            truth.append(parts)
        found, speed = timed(detector, images)
        print(f"{name} ({count}): {compare(truth, found)}, {speed}", flush=True)


def on_annotations(detector: Detector, source: Path, types: list[str] | None) -> None:
    examples, _ = read_examples(source)
    found, speed = timed(detector, [open_image(example.image) for example in examples])
    truth = [[p for p in e.scene.objects if not types or p.type in types] for e in examples]
    print(f"{source.name} ({len(examples)}): {compare(truth, found)}, {speed}")


def on_labels(detector: Detector, folder: Path) -> None:
    """Keep each quarter of the images aside in turn, and learn rules from the rest."""
    labels = read_labels(folder / "labels.csv")
    images = [open_image(path) for path in labels]
    found, speed = timed(detector, images)
    scenes = [
        Scene(path.stem, tuple(parts), label, image.size).confident()
        for (path, label), parts, image in zip(labels.items(), found, images, strict=True)
    ]
    Random(0).shuffle(scenes)
    right = 0
    for quarter in range(4):
        rules = learn([scene for i, scene in enumerate(scenes) if i % 4 != quarter]).rules
        aside = scenes[quarter::4]
        decided = zip(Facts(aside).decide(rules), aside, strict=True)
        right += sum(decision.label == scene.label for decision, scene in decided)
    counts = dict(Counter(len(scene.objects) for scene in scenes))
    print(f"{folder}: accuracy {right}/{len(scenes)}, images by objects found {counts}, {speed}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--annotations", type=Path)
    parser.add_argument("--detector")
    parser.add_argument("--look-for", type=lambda text: [t.strip() for t in text.split(",")])
    args = parser.parse_args()
    torch.set_num_threads(1)
    spec = args.detector or (None if args.look_for else "shapes")
    detector = load_detector(spec, look_for=args.look_for)
    for folder in args.folders:
        on_labels(detector, folder)
    if args.annotations:
        on_annotations(detector, args.annotations, args.look_for)
    elif not args.folders:
        on_generated(detector)


if __name__ == "__main__":
    main()
