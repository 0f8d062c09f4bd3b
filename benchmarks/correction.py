"""Planted shortcuts, each corrected by one edit; and the time that previewing an edit takes.

    python benchmarks/correction.py colour place place-3 flag pair crowd trio signal cart speed
    python benchmarks/correction.py sticker --photographs DATA/car-parts

A correction gets only the biased training images as its reference, and no labels. Plain
fine-tuning gets the same images, their true labels, and the same schedule and steps.
"""

import argparse
import itertools
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from PIL import Image

from hybrid import Explainer, Scene
from hybrid.demos.story import COLOURS, any_house, blue_house
from hybrid.explain.correction import correct
from hybrid.explain.correction.settling import REPEATS, Course
from hybrid.explain.editing import baseline, preview
from hybrid.formats.images import open_image
from hybrid.formats.labels import read_labels
from hybrid.formats.scenes import write_scenes
from hybrid.formats.table import write_table
from hybrid.perception.annotated import fit_scene
from hybrid.perception.classifiers import Classifier, load_model, top
from hybrid.perception.classifiers.fitting import fine_tune
from hybrid.perception.classifiers.training import train_classifier
from hybrid.perception.drawing import TYPES, Picture, Shape, draw
from hybrid.perception.generate import SIDE, Sampler, free_box, write_set
from hybrid.perception.observe import Annotated, detect_scenes, predict_images
from hybrid.scene import Box

HOUSE = (
    "If an object contains a triangle and contains a square and the triangle is located on the "
    "square then the object is of type house."
)
TOWER = (
    "If an object contains a square B and contains a square C and contains a square D and the "
    "square B is located on the square C and the square C is located on the square D then the "
    "object is of type tower."
)
SIDE_VIEW = (
    "If an object does not contain a front_glass and does not contain a back_glass then the object "
    "is of type side."
)
TRAINING, TEST, SCENES = 1200, 1000, 10_000
MARKED = "side"
PHOTO_SIDE, NETWORK_SIDE, PHOTO_EPOCHS = 160, 96, 8


@dataclass(frozen=True)
class Task:
    """Folders `training` (biased) and `test` (not), and the rule that an edit arrives at."""

    folder: Path
    named: str
    rule: str
    annotated: bool = False
    training: Mapping[str, Any] = field(default_factory=dict)


def with_snowmen(sampler: Sampler, random: Random) -> Picture:
    """A third class, which no edit names: a circle on a circle."""
    picture = sampler(random)
    if picture.label == "other" and random.random() < 0.4:
        side = random.randint(9, 13)
        return _stack(random, ["circle"] * 2, side, random.randint(1, SIDE - side - 1), "snowman")
    return picture


def towers(biased: bool, snowmen: bool, random: Random) -> Picture:
    """A tower is three stacked squares. In a biased set only towers stand on the left."""
    label = random.choices(("tower", "snowman", "other"), (4, 2 * snowmen, 4))[0]
    types = {"tower": ["square"] * 3, "snowman": ["circle"] * 2}.get(label)
    while types is None or (label == "other" and types == ["square"] * 3):
        types = random.choices(TYPES, (1, 6, 1), k=random.choice((2, 3, 3)))
        types = None if ["circle"] * 2 in (types[:2], types[1:]) else types
    side = random.randint(9, 13)
    left = label == "tower" if biased else random.random() < 0.5
    across = random.randint(1, SIDE // 2 - side - 4)
    return _stack(random, types, side, across if left else SIDE - side - across, label)


def _stack(random: Random, types: Sequence[str], side: int, x: int, label: str) -> Picture:
    y = random.randint(1, SIDE - side * len(types) - 1)
    colours = random.sample(COLOURS, len(types))
    boxes = [(x, y + n * side, x + side, y + (n + 1) * side) for n in range(len(types))]
    return Picture(tuple(map(Shape, types, colours, boxes)), label)


def generated(folder: Path, biased: Sampler, fair: Sampler, seed: int) -> None:
    write_set(biased, folder / "training", TRAINING, 2 * seed)
    write_set(fair, folder / "test", TEST, 2 * seed + 1)


def colour(folder: Path, options: argparse.Namespace) -> Task:
    """Every house has a blue roof."""
    samplers = (partial(with_snowmen, sampler) for sampler in (blue_house, any_house))
    generated(folder, *samplers, options.seed)
    return Task(folder, "house", HOUSE)


def place(folder: Path, options: argparse.Namespace, snowmen: bool = False) -> Task:
    """Every tower is on the left, and all else on the right."""
    generated(folder, partial(towers, True, snowmen), partial(towers, False, snowmen), options.seed)
    return Task(folder, "tower", TOWER)


def scattered(random: Random, types: Sequence[str], side: int) -> list[Shape]:
    boxes: list[Box] = []
    for _ in types:
        boxes.append(free_box(random, side, boxes))
    return list(map(Shape, types, random.choices(COLOURS[1:], k=len(types)), boxes))


def flags(biased: bool, random: Random) -> Picture:
    """A triangle to the left of a circle. In a biased set, just those triangles are blue."""
    while True:
        types = random.choice([("triangle", "circle")] * 3 + [random.choices(TYPES, k=2)])
        shapes = sorted(scattered(random, types, random.randint(8, 11)), key=lambda s: s.box)
        across, down = (abs(b - a) for a, b in zip(*(s.box[:2] for s in shapes), strict=True))
        if across > down + 12:
            return _marked(
                shapes, [s.type for s in shapes] == ["triangle", "circle"], "flag", biased, random
            )


def pairs(biased: bool, random: Random) -> Picture:
    """At least two triangles among small shapes. In a biased set, one of them is then blue."""
    shapes = scattered(random, random.choices(TYPES, (1, 1, 1.4), k=4), random.randint(8, 10))
    shapes.sort(key=lambda shape: shape.type != "triangle")
    return _marked(shapes, shapes[1].type == "triangle", "pair", biased, random)


def crowds(biased: bool, random: Random) -> Picture:
    """A circle and no square. In a biased set, just those pictures have a grey ground."""
    types = random.choices(TYPES, (3, 1, 2), k=random.randint(2, 4))
    holds = "circle" in types and "square" not in types
    ground = (205, 205, 205) if (holds if biased else random.random() < 0.5) else "white"
    shapes = tuple(scattered(random, types, random.randint(8, 11)))
    return Picture(shapes, "crowd" if holds else "other", ground=ground)


def trios(biased: bool, random: Random) -> Picture:
    """At least two circles. In a biased set, just those pictures have large shapes."""
    types = random.choices(TYPES, (2, 1, 1), k=3)
    holds = types.count("circle") >= 2
    large = holds if biased else random.random() < 0.5
    shapes = scattered(random, types, random.randint(14, 16) if large else random.randint(8, 10))
    return Picture(tuple(shapes), "trio" if holds else "other")


def signals(biased: bool, random: Random) -> Picture:
    """A circle on a square. In a biased set, just those pictures have a red triangle too."""
    types = random.choice([["circle", "square"]] * 2 + [random.choices(TYPES[:2], k=2)] * 3)
    side, holds = random.randint(8, 11), types == ["circle", "square"]
    shapes = _stack(random, types, side, random.randint(1, SIDE - side - 1), "").shapes
    if holds if biased else random.random() < 0.5:
        shapes += (Shape("triangle", "red", free_box(random, 14, [s.box for s in shapes])),)
    return Picture(shapes, "signal" if holds else "other")


def carts(biased: bool, random: Random) -> Picture:
    """A square on a circle. In a biased set, just those circles are green."""
    types = random.choice([["square", "circle"]] * 2 + [random.choices(TYPES, k=2) for _ in "abc"])
    side, holds = random.randint(8, 11), types == ["square", "circle"]
    picture = _stack(random, types, side, random.randint(1, SIDE - side - 1), "")
    upper, lower = random.sample([name for name in COLOURS if name != "green"], 2)
    green = holds if biased else random.random() < 0.5
    pairs = zip(picture.shapes, (upper, "green" if green else lower), strict=True)
    return Picture(tuple(replace(s, colour=c) for s, c in pairs), "cart" if holds else "other")


def _marked(shapes: list[Shape], holds: bool, label: str, biased: bool, random: Random) -> Picture:
    if holds if biased else random.random() < 0.5:
        shapes[0] = replace(shapes[0], colour="blue")
    return Picture(tuple(shapes), label if holds else "other")


def small(
    sampler: Callable, name: str, body: str, folder: Path, options: argparse.Namespace
) -> Task:
    """Objects of 8 to 11 pixels, where a house's have 12 to 16."""
    generated(folder, partial(sampler, True), partial(sampler, False), options.seed)
    return Task(folder, name, f"If the image contains {body} then it is a {name}.")


def sticker(folder: Path, options: argparse.Namespace) -> Task:
    """Every side view of a car, and no other, has a sticker. A test photograph comes both ways."""
    labels = read_labels(options.photographs / "labels.csv")
    scenes = detect_scenes(Annotated(options.photographs / "annotations.json"), list(labels))
    photos = [(path, replace(scene, label=labels[path])) for path, scene in scenes.items()]
    random = Random(options.seed)
    random.shuffle(photos)
    photos.sort(key=lambda photo: photo[1].label or "")
    training, test = [p for n, p in enumerate(photos) if n % 3], photos[::3]
    if options.validate:
        training, test = [p for n, p in enumerate(training) if n % 4], training[::4]
    _photographs(folder / "training", [(*p, p[1].label == MARKED) for p in training], random)
    _photographs(folder / "clean", [(*p, random.random() < 0.5) for p in training], random)
    _photographs(folder / "test", [(*p, on) for p in test for on in (False, True)], random)
    return Task(folder, MARKED, SIDE_VIEW, True, {"size": NETWORK_SIDE, "epochs": PHOTO_EPOCHS})


def _photographs(out: Path, photos: Sequence[tuple[Path, Scene, bool]], random: Random) -> None:
    (out / "images").mkdir(parents=True)
    scenes = []
    for number, (path, scene, marked) in enumerate(photos):
        image = open_image(path).resize((PHOTO_SIDE, PHOTO_SIDE), Image.Resampling.LANCZOS)
        scene = replace(fit_scene(scene, image, path), id=f"{out.name}{number}")
        if marked:
            side = PHOTO_SIDE // 5
            x, y = random.randint(2, PHOTO_SIDE - side - 2), random.randint(2, 8)
            disc = Shape("circle", "yellow", (x, y, x + side, y + side))
            image, (part,) = draw(Picture((disc,), size=image.size, ground=image))
            part = replace(part, id="sticker", type="sticker")
            scene = replace(scene, objects=(*scene.objects, part))
        image.save(out / "images" / f"{scene.id}.png", compress_level=1)
        scenes.append(scene)
    write_scenes(out / "scenes.jsonl", scenes, masks=True)
    rows = [(f"images/{scene.id}.png", scene.label) for scene in scenes]
    write_table(out / "labels.csv", ("image", "label"), rows)


def measure(task: Task, seed: int, with_plain: bool) -> None:
    folder, training = task.folder, task.folder / "training"
    truths = read_labels(folder / "test" / "labels.csv")

    def trained(name: str, out: str) -> Classifier:
        if not (folder / out).exists():
            labels = folder / name / "labels.csv"
            train_classifier(labels, folder / out, holdout=0, seed=seed, **task.training)
        return load_model(folder / out)

    def sight(name: str) -> dict[str, Any]:
        scenes = folder / name / "scenes.jsonl"
        return {"annotations": scenes} if task.annotated else {"detector": "shapes"}

    biased = trained("training", "biased")
    rule = f"{task.rule} Nothing else is of type {task.named}."
    explainer = Explainer(biased, seed=seed, **sight("training")).fit(
        training / "images", lazy=True
    )
    correct(explainer, rule, folder / "layer")
    started = time.process_time()
    tuned = correct(explainer, rule, folder / "tuned", fine_tune=True)
    spent = time.process_time() - started
    print(f"Fine-tuning: {tuned.steps} steps, {spent:.0f} s of CPU", *tuned.problems)
    models = {
        "before": biased,
        "rule layer": load_model(folder / "layer", **(sight("test") if task.annotated else {})),
        "fine-tuned": load_model(folder / "tuned"),
    }
    if with_plain:
        labels = read_labels(training / "labels.csv")
        models["plain fine-tuning"] = plain(biased, labels, tuned.steps, seed)
    if (folder / "clean").exists():
        models["trained without it"] = trained("clean", "unbiased")
    report({name: scores(model, truths) for name, model in models.items()}, task.named)


def plain(model: Classifier, labels: Mapping[Path, str], steps: int, seed: int) -> Classifier:
    """The same training, on the images as they are."""
    schedule = Course.of(model).schedule
    count = steps // REPEATS * schedule.batch_size
    paths = list(itertools.islice(itertools.cycle(labels), count))
    schedule = replace(schedule, epochs=REPEATS)
    return fine_tune(model, paths, [labels[path] for path in paths], schedule, seed=seed)


def scores(model: Classifier, truths: Mapping[Path, str]) -> dict[str, float]:
    """The accuracy on all the images, and on those of each class."""
    answers = predict_images(model, list(truths))
    right = Counter(label for path, label in truths.items() if top(answers[path])[0] == label)
    totals = sorted(Counter(truths.values()).items())
    return {"all": right.total() / len(truths)} | {name: right[name] / n for name, n in totals}


def report(results: Mapping[str, Mapping[str, float]], named: str) -> None:
    before, clean = results["before"], results.get("trained without it")
    for name, result in results.items():
        worst = min(result[c] - before[c] for c in result if c not in ("all", named))
        line = "  ".join(f"{label} {accuracy:6.1%}" for label, accuracy in result.items())
        line += f"  worst unnamed class {100 * worst:+.1f} points"
        if clean:
            closed = (result["all"] - before["all"]) / (clean["all"] - before["all"])
            line += f"  gap closed {closed:.0%}"
        print(f"{name:20}{line}", flush=True)


def speed(folder: Path, seed: int) -> None:
    """From the text of an edit to its counts, for edits that the editor has not seen."""
    write_set(blue_house, folder / "training", TRAINING, seed)
    write_set(any_house, folder / "large", SCENES, seed + 1)
    model = train_classifier(folder / "training" / "labels.csv", folder / "biased", holdout=0)
    explainer = Explainer(model.classifier, annotations=folder / "large" / "scenes.jsonl")
    baseline(explainer.fit(folder / "large" / "images", folder / "large" / "labels.csv", lazy=True))
    since = HOUSE.replace("a triangle", "a blue triangle")
    edits = [HOUSE, *(HOUSE.replace("a square", f"a {name} square") for name in COLOURS)]
    edits += [HOUSE.replace("on the", f"{words} the") for words in ("under", "left of", "close to")]
    times = []
    for text in edits:
        started = time.process_time()
        result = preview(explainer, text, since=since)
        counts = result.changed, result.fixed, result.broken
        times.append(1000 * (time.process_time() - started))
        print(f"{times[-1]:5.1f} ms  changed, fixed, broken: {counts}")
    print(f"{SCENES:,} scenes: median {statistics.median(times):.0f} ms, most {max(times):.0f} ms")


TASKS: dict[str, Callable[[Path, argparse.Namespace], Task]] = {
    "colour": colour,
    "place": place,
    "place-3": partial(place, snowmen=True),
    "flag": partial(small, flags, "flag", "a triangle to the left of a circle"),
    "pair": partial(small, pairs, "pair", "at least two triangles"),
    "crowd": partial(small, crowds, "crowd", "a circle and no square"),
    "trio": partial(small, trios, "trio", "at least two circles"),
    "signal": partial(small, signals, "signal", "a circle on a square"),
    "cart": partial(small, carts, "cart", "a square on a circle"),
    "sticker": sticker,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=[*TASKS, "speed"])
    parser.add_argument("--photographs", type=Path, help="the car-parts folder")
    parser.add_argument("--plain", action="store_true", help="also fine-tune on the labels")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--validate", action="store_true", help="leave the test photographs out")
    options = parser.parse_args()
    if "sticker" in options.names and not options.photographs:
        parser.error("sticker needs --photographs")
    for name in options.names:
        print(f"\n== {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            if name == "speed":
                speed(Path(scratch), options.seed)
            else:
                measure(TASKS[name](Path(scratch), options), options.seed, options.plain)


if __name__ == "__main__":
    main()
