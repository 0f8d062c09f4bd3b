"""Seeded sets of images whose objects and labels are known exactly."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from PIL import Image

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.labels import write_labels
from hybrid.formats.scenes import write_scenes
from hybrid.perception.colour import name_colours
from hybrid.perception.drawing import Picture, Shape, draw
from hybrid.perception.folders import replacing, write_description
from hybrid.perception.masks import mask_area
from hybrid.perception.random_shapes import degrade, random_picture
from hybrid.progress import track
from hybrid.scene import Box, Scene

Sampler = Callable[[Random], Picture]
"""Makes one picture, taking all its randomness from its argument."""

DESCRIPTION = "set.json"
MAX_COUNT = 1_000_000
SIDE = 64
"""The width and height of the house, tower and left-of images."""


def free_box(
    random: Random, side: int, taken: Sequence[Box], size: int = SIDE, gap: int = 4
) -> Box:
    """A square box in the image, at least `gap` pixels from each box in `taken`."""
    for _ in range(10_000):
        x, y = random.randint(1, size - side - 1), random.randint(1, size - side - 1)
        if all(
            max(x1 - x - side, x - x2, y1 - y - side, y - y2) >= gap for x1, y1, x2, y2 in taken
        ):
            return x, y, x + side, y + side
    raise HybridError(f"No room is left for a shape of {side} pixels in an image of {size}.")


def _row(random: Random, side: int, count: int, vertical: bool, gap: int = 0) -> list[Box]:
    """Boxes in line, from the top or from the left."""
    along = random.randint(1, SIDE - count * side - (count - 1) * gap - 1)
    across = random.randint(1, SIDE - side - 1)
    starts = [along + i * (side + gap) for i in range(count)]
    corners = [(across, start) if vertical else (start, across) for start in starts]
    return [(x, y, x + side, y + side) for x, y in corners]


def _scattered(random: Random, side: int, count: int, boxes: Sequence[Box] = ()) -> list[Box]:
    placed = list(boxes)
    while len(placed) < count:
        try:
            placed.append(free_box(random, side, placed, gap=side // 2))
        except HybridError:  # A large shape in the very centre leaves no room for another.
            placed = list(boxes)
    return placed


def house(random: Random) -> Picture:
    """Two green or blue shapes: a house when a triangle is on a square.

    Most other pictures miss by one condition, so that a learner needs every one.
    """
    side = random.randint(12, 16)
    types = ["triangle", "square"]
    boxes = _row(random, side, 2, vertical=True)
    miss = random.choice(("types", "types", "gap", "beside", "apart"))
    positive = random.random() < 0.5
    if not positive and miss == "types":
        types = random.choice([types[::-1], ["square"] * 2, ["triangle"] * 2])
    elif not positive and miss == "gap":
        boxes = _row(random, side, 2, vertical=True, gap=random.randint(side // 2, 24))
    elif not positive:
        types = random.choices(types, k=2)
        boxes = _row(random, side, 2, False) if miss == "beside" else _scattered(random, side, 2)
    colours = random.choices(("green", "blue"), k=2)
    return Picture(tuple(map(Shape, types, colours, boxes)), "house" if positive else "other")


def tower(random: Random) -> Picture:
    """Three squares: a tower when they are stacked and no colour occurs twice."""
    side = random.randint(9, 12)
    colours = random.sample(("red", "green", "blue"), 3)
    boxes = _row(random, side, 3, vertical=True)
    miss = random.choice(("colours", "colours", "two high", "beside", "apart"))
    positive = random.random() < 0.5
    if not positive and miss == "colours":
        source, copy = random.sample(range(3), 2)
        colours[copy] = colours[source]
    elif not positive and miss == "beside":
        boxes = _row(random, side, 3, vertical=False)
    elif not positive:
        boxes = _scattered(random, side, 3, _row(random, side, 2, True) if miss != "apart" else ())
    shapes = tuple(map(Shape, ["square"] * 3, colours, boxes))
    return Picture(shapes, "tower" if positive else "other")


def left_of(random: Random) -> Picture:
    """A green and a blue square: `left_of` when the green one is to the left.

    They never share a column, where people would disagree on the answer.
    """
    side = random.randint(9, 14)
    while True:
        green, blue = _scattered(random, side, 2)
        if abs(green[0] - blue[0]) > side:
            shapes = (Shape("square", "green", green), Shape("square", "blue", blue))
            return Picture(shapes, "left_of" if green[0] < blue[0] else "other")


@dataclass(frozen=True, slots=True)
class Recipe:
    """The arguments of `write_set` that make a set what it is."""

    sampler: Sampler
    finish: Callable[[Image.Image, Random], Image.Image] | None = None


SETS = {
    "house": Recipe(house),
    "tower": Recipe(tower),
    "left-of": Recipe(left_of),
    "shapes": Recipe(random_picture, degrade),
}


def generate(name: str, out: StrPath, count: int, seed: int = 0) -> list[Scene]:
    """Write one of SETS to the folder `out`."""
    if name not in SETS:
        raise HybridError(f'There is no set "{name}". The sets are {", ".join(SETS)}.')
    return write_set(SETS[name].sampler, out, count, seed, finish=SETS[name].finish)


def write_set(
    sampler: Sampler,
    out: StrPath,
    count: int,
    seed: int = 0,
    *,
    finish: Callable[[Image.Image, Random], Image.Image] | None = None,
) -> list[Scene]:
    """Write images/, annotations.json, scenes.jsonl and, for labelled pictures, labels.csv.

    An image depends only on the seed and its number, so a larger set extends a smaller one.
    `finish` may alter the pixels of each image once it is drawn.
    """
    if not 1 <= count <= MAX_COUNT:
        raise HybridError(f"A set holds from 1 to {MAX_COUNT:,} images, not {count:,}.")
    scenes = []
    with replacing(out, DESCRIPTION, "a generated set") as folder:
        (folder / "images").mkdir()
        for number in track(range(count), "Drawing images"):
            random = Random(f"{seed}:{number}")
            picture = sampler(random)
            image, parts = draw(picture)
            scene = Scene(_id(number), name_colours(image, parts), picture.label, picture.size)
            image = finish(image, random) if finish else image
            image.save(folder / _file(scene.id), compress_level=1)
            scenes.append(scene)
        write_scenes(folder / "scenes.jsonl", scenes)
        _write_coco(folder / "annotations.json", scenes)
        if labelled := [(folder / _file(s.id), s.label) for s in scenes if s.label]:
            write_labels(folder / "labels.csv", labelled)
        write_description(folder / DESCRIPTION, {"count": count, "seed": seed})
    return scenes


def _id(number: int) -> str:
    return f"{number:06}"


def _file(scene_id: str) -> str:
    return f"images/{scene_id}.png"


def _write_coco(path: Path, scenes: Sequence[Scene]) -> None:
    types = sorted({part.type for scene in scenes for part in scene.objects})
    images = []
    annotations: list[dict] = []
    for number, scene in enumerate(scenes, 1):
        assert scene.size
        width, height = scene.size
        images.append(
            {"id": number, "file_name": _file(scene.id), "width": width, "height": height}
        )
        for part in scene.objects:
            assert part.box and part.mask
            x1, y1, x2, y2 = part.box
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": types.index(part.type) + 1,
                    "bbox": [x1, y1, x2 - x1, y2 - y1],
                    "area": mask_area(part.mask, scene.size),
                    "segmentation": {"size": [height, width], "counts": part.mask},
                    "iscrowd": 0,
                    "attributes": {"colour": part.colour},
                }
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(types, 1)]
    document = {"images": images, "annotations": annotations, "categories": categories}
    path.write_text(json.dumps(document), encoding="utf-8")
