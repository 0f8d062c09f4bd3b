"""Whether `audit` names shortcuts that were planted in training, and leaves clean models alone.

    python benchmarks/planted.py CAR_PARTS WORK [NAME ...]

WORK keeps the images and the networks. A planted network is trained where its cue always goes with
the class; its clean twin is trained where the cue is a coin's toss. Both are audited on new images.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random

import torch
from PIL import Image

from hybrid import Explainer, HybridError
from hybrid.formats.images import open_image
from hybrid.formats.labels import read_labels, write_labels
from hybrid.formats.scenes import write_scenes
from hybrid.perception.annotated import Annotated, fit_scene
from hybrid.perception.classifiers import load_model, save_model
from hybrid.perception.classifiers.training import train_classifier
from hybrid.perception.drawing import Picture, Shape, draw
from hybrid.perception.generate import free_box, house, write_set
from hybrid.scene import Part, Scene

SETTINGS = (
    ("fair", 0.5, True),
    ("90% biased", 0.9, True),
    ("biased", 1, True),
    ("biased", 1, False),
)
"""Of each reference set: how often the cue goes with the class, and whether labels are given."""
PHOTO = 128, 96

Plant = Callable[[Random, Picture, bool], Picture | None]
"""Gives a picture the cue, or its opposite; None asks for another picture."""


def _marks(
    random: Random, picture: Picture, colours: list[str], where: slice | None = None
) -> Picture:
    """Add a circle of each colour, perhaps within some columns."""
    shapes, (width, height) = list(picture.shapes), picture.size
    side = width // 7
    for colour in colours:
        taken = [shape.box for shape in shapes] + [(0, height + 2, width, width)]
        if where:
            taken += [(-9, 0, where.start - 4, width), (where.stop + 4, 0, width + 9, width)]
        shapes.append(Shape("circle", colour, free_box(random, side, taken, width, gap=3)))
    return replace(picture, shapes=tuple(shapes))


def _tinted(random: Random, picture: Picture, cue: bool) -> Picture:
    colour = "blue" if cue else "green"
    return replace(picture, shapes=tuple(replace(s, colour=colour) for s in picture.shapes))


def _on_the_left(random: Random, picture: Picture, cue: bool) -> Picture | None:
    sides = [(s.box[0] + s.box[2]) / 2 - picture.size[0] / 2 for s in picture.shapes]
    return picture if all(side < -3 if cue else side > 3 for side in sides) else None


def _circle(random: Random, picture: Picture, cue: bool) -> Picture:
    return _marks(random, picture, [random.choice(("red", "orange", "purple"))] * cue)


def _circle_colour(random: Random, picture: Picture, cue: bool) -> Picture:
    return _marks(random, picture, ["yellow" if cue else "purple"])


def _circle_place(random: Random, picture: Picture, cue: bool) -> Picture:
    width = picture.size[0]
    half = slice(0, width // 2) if cue else slice(width // 2, width)
    return _marks(random, picture, ["red"], half)


def _circle_count(random: Random, picture: Picture, cue: bool) -> Picture:
    return _marks(random, picture, ["purple"] * (3 if cue else random.randint(1, 2)))


@dataclass(frozen=True)
class Shortcut:
    plant: Plant
    words: tuple[str, ...]
    """A finding names it if its rule has one of these."""
    photographs: bool = False

    def names(self, lpad: str | None) -> bool:
        return any(word in (lpad or "") for word in self.words)


_ON_CIRCLES = {
    "object": Shortcut(_circle, ("circle",)),
    "object-colour": Shortcut(_circle_colour, ("yellow", "purple")),
    "object-position": Shortcut(_circle_place, ("left, position", "right, position")),
    "count": Shortcut(_circle_count, (">= 3", ">= 5")),
}
SHORTCUTS = {
    "colour": Shortcut(_tinted, ("blue", "green")),
    "position": Shortcut(_on_the_left, ("left, position", "right, position")),
    **_ON_CIRCLES,
    **{f"photo-{name}": replace(s, photographs=True) for name, s in _ON_CIRCLES.items()},
}


class World:
    """Makes the image sets and networks, and keeps them in a folder."""

    def __init__(self, cars: Path, work: Path) -> None:
        self.cars, self.work = cars, work

    def images(self, name: str, bias: float, training: bool = False) -> Path:
        """A folder with images/, labels.csv and scenes.jsonl."""
        shortcut = SHORTCUTS[name]
        folder = self.work / name / f"{'train' if training else 'reference'}-{bias:.0%}"[:-1]
        if not (folder / "labels.csv").exists():
            if shortcut.photographs:
                self._photographs(shortcut.plant, folder, bias, training)
            else:
                count, seed = (1200, 0) if training else (300, 1)
                write_set(
                    lambda random: _drawing(random, shortcut.plant, bias), folder, count, seed
                )
        return folder

    def model(self, name: str, planted: bool) -> Path:
        """A trained network's folder."""
        folder = self.work / name / ("planted" if planted else "clean")
        if not folder.exists():
            labels = self.images(name, 1 if planted else 0.5, training=True) / "labels.csv"
            if SHORTCUTS[name].photographs and not planted:
                _last_layer(labels, folder)
            else:
                size = "64x48" if SHORTCUTS[name].photographs else None
                train_classifier(labels, folder, size=size, epochs=4 if planted else 10, holdout=0)
        return folder

    def explainer(self, name: str, planted: bool, bias: float, labels: bool = True) -> Explainer:
        """Drawings go through the shapes detector, and photographs come with their annotations."""
        folder, model = self.images(name, bias), self.model(name, planted)
        if SHORTCUTS[name].photographs:
            explainer = Explainer(model, annotations=folder / "scenes.jsonl")
        else:
            explainer = Explainer(model, "shapes")
        return explainer.fit(folder / "images", folder / "labels.csv" if labels else None)

    def _photographs(self, plant: Plant, folder: Path, bias: float, training: bool) -> None:
        (folder / "images").mkdir(parents=True, exist_ok=True)
        photos, random = _cars(self.cars), Random(training)
        # The planted network sees each photograph often, with its marks in other places.
        chosen = photos[::2] * (6 if bias == 1 else 1) if training else photos[1::2]
        scenes, labels = [], []
        for number, (photo, scene, label) in enumerate(chosen):
            cue = (label != "other") == (random.random() < bias)
            picture = plant(random, Picture((), None, PHOTO, photo), cue)
            assert picture
            image, marks = draw(picture)
            parts: list[Part] = [replace(part, id=f"mark {part.id}") for part in marks]
            image.save(path := folder / "images" / f"{number:04}.png", compress_level=1)
            scenes.append(Scene(path.stem, (*scene.objects, *parts), size=PHOTO))
            labels.append((path, label))
        write_scenes(folder / "scenes.jsonl", scenes)
        write_labels(folder / "labels.csv", labels)


def _drawing(random: Random, plant: Plant, bias: float) -> Picture:
    positive, agrees = random.random() < 0.5, random.random() < bias
    while True:
        picture = house(random)
        if (picture.label == "house") == positive:
            with suppress(HybridError):  # There is no room for the cue.
                if planted := plant(random, picture, positive == agrees):
                    return planted


@cache
def _cars(folder: Path) -> list[tuple[Image.Image, Scene, str]]:
    """Small photographs and their parts, labelled by whether the car's front shows."""
    views = read_labels(folder / "labels.csv")
    photos = []
    for path, scene in zip(
        views, Annotated(folder / "annotations.json").lookup(list(views)), strict=True
    ):
        if isinstance(scene, Scene):
            photo = open_image(path).resize(PHOTO, Image.Resampling.LANCZOS)
            label = "front" if "front" in views[path] else "other"
            photos.append((photo, fit_scene(scene, photo.resize(PHOTO), path), label))
    return photos


def _last_layer(labels: Path, out: Path) -> None:
    """A ResNet-18 from ImageNet, with a new last layer: few photographs suffice for that."""
    labelled = read_labels(labels)
    model = load_model("hf:timm/resnet18.a1_in1k", size="160x120")
    model.preprocessing = replace(model.preprocessing, resize=None)
    _, rows = model.embed([open_image(path) for path in labelled])
    classes = tuple(sorted(set(labelled.values())))
    wanted = torch.tensor([classes.index(label) for label in labelled.values()])
    torch.manual_seed(0)
    head = torch.nn.Linear(rows.shape[1], len(classes))
    optimiser = torch.optim.Adam(head.parameters(), 0.01, weight_decay=0.003)
    for _ in range(500):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(head(torch.from_numpy(rows)), wanted).backward()
        optimiser.step()
    model.network.set_submodule(model.head()[0], head)
    model.classes = classes
    save_model(model, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cars", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="*", default=list(SHORTCUTS))
    parser.add_argument("--verbose", action="store_true", help="Print each audit.")
    arguments = parser.parse_args()
    world = World(arguments.cars, arguments.work)
    named, alarms = dict.fromkeys(SETTINGS, 0), dict.fromkeys(SETTINGS, 0)
    for name in arguments.names:
        for planted in (True, False):
            for setting in SETTINGS:
                title, bias, labels = setting
                explainer = world.explainer(name, planted, bias, labels)
                started = time.process_time()
                audit = explainer.audit()
                hit = any(
                    finding.kind == "shortcut" and SHORTCUTS[name].names(finding.to_json()["lpad"])
                    for finding in audit.findings
                )
                named[setting] += planted and hit
                alarms[setting] += not planted and bool(audit.findings)
                accuracy = (
                    f"accuracy {audit.accuracy.value:4.0%}" if audit.accuracy else "no labels"
                )
                print(
                    f"{name:22}{'planted' if planted else 'clean':8}{title:11}"
                    f"{accuracy:14}"
                    f"fidelity {audit.fidelity:4.0%} {time.process_time() - started:5.1f} s "
                    f"{'cue' if SHORTCUTS[name].names(audit.lpad) else '':4}"
                    f"{'named' if hit else '':6}{[f.trait or f.kind for f in audit.findings]}",
                    flush=True,
                )
                if arguments.verbose:
                    print(audit, end="\n\n")
    for setting in SETTINGS:
        print(
            f"{setting[0]}, {'with' if setting[2] else 'no'} labels: named {named[setting]} of "
            f"{len(arguments.names)} planted; findings on {alarms[setting]} clean"
        )


if __name__ == "__main__":
    main()
