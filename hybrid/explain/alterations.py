"""Changes to one image. Each can be made in its scene, which is cheap, and in its pixels."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.explain.picture import part_name
from hybrid.explain.retouching import Pixels, cut, erase, overlap, paste, repaint
from hybrid.formats.images import open_image
from hybrid.scene import Box, Part, Scene

GRID = 6
"""An object may move to this many places each way, and beside any other."""
PATCH = "patch of background"


@dataclass(frozen=True)
class Remove:
    part: Part

    def of_scene(self, scene: Scene) -> Scene:
        return scene.without({self.part.id})

    def paint(self, pixels: Pixels, scene: Scene) -> None:
        erase(pixels, cut(pixels, scene, self.part))

    def __str__(self) -> str:
        return _named(self.part)


@dataclass(frozen=True)
class Recolour:
    part: Part
    colour: str
    paints: Callable[[str], NDArray[np.float64]] = field(compare=False)
    """From a colour's name to its red, green and blue."""

    def of_scene(self, scene: Scene) -> Scene:
        return _replaced(scene, replace(self.part, colour=self.colour))

    def paint(self, pixels: Pixels, scene: Scene) -> None:
        repaint(pixels, cut(pixels, scene, self.part), self.paints(self.colour))

    def __str__(self) -> str:
        return f"{_named(self.part)} painted {self.colour}"


@dataclass(frozen=True)
class Move:
    """To a box, which may be of another size."""

    part: Part
    box: Box

    def of_scene(self, scene: Scene) -> Scene:
        return _replaced(scene, replace(self.part, box=self.box, mask=None))

    def paint(self, pixels: Pixels, scene: Scene) -> None:
        cutout = cut(pixels, scene, self.part)
        erase(pixels, cutout)
        paste(pixels, cutout, self.box)

    def __str__(self) -> str:
        assert self.part.box
        growth = (self.box[2] - self.box[0]) / max(self.part.box[2] - self.part.box[0], 1)
        if abs(growth - 1) > 0.2:
            return f"{_named(self.part)} made {'larger' if growth > 1 else 'smaller'}"
        dx, dy = self.box[0] - self.part.box[0], self.box[1] - self.part.box[1]
        ways = [
            *(["down" if dy > 0 else "up"] * (2 * abs(dy) >= abs(dx))),
            *(["right" if dx > 0 else "left"] * (2 * abs(dx) >= abs(dy))),
        ]
        return f"{_named(self.part)} moved {' and '.join(ways)}"


@dataclass(frozen=True)
class Add:
    """Objects of another image, each into a box of this one."""

    parts: tuple[Part, ...]
    boxes: tuple[Box, ...]
    path: Path
    source: Scene

    def of_scene(self, scene: Scene) -> Scene:
        added = (
            replace(part, id=f"added {len(scene.objects) + number}", box=box, mask=None)
            for number, (part, box) in enumerate(zip(self.parts, self.boxes, strict=True))
        )
        return replace(scene, objects=(*scene.objects, *added))

    def paint(self, pixels: Pixels, scene: Scene) -> None:
        source = np.asarray(open_image(self.path))
        for part, box in zip(self.parts, self.boxes, strict=True):
            paste(pixels, cut(source, self.source, part), box)

    def __str__(self) -> str:
        return f"another image's {_listed([_name(part) for part in self.parts])} added"


Alteration = Remove | Recolour | Move | Add


def altered_scene(scene: Scene, alterations: Sequence[Alteration]) -> Scene:
    """`scene` after each alteration in turn."""
    for alteration in alterations:
        scene = alteration.of_scene(scene)
    return scene


def altered_image(
    image: Image.Image, scene: Scene, alterations: Sequence[Alteration]
) -> Image.Image:
    """A copy of `image`, whose scene is `scene`, after each alteration in turn."""
    pixels = np.array(image)
    for alteration in alterations:
        alteration.paint(pixels, scene)
        scene = alteration.of_scene(scene)
    return Image.fromarray(pixels)


def described(alterations: Sequence[Alteration]) -> str:
    """As in "without the red circle and with the blue square moved left"."""
    gone = [str(one) for one in alterations if isinstance(one, Remove)]
    changed = [str(one) for one in alterations if not isinstance(one, Remove)]
    phrases = (("without", gone), ("with", changed))
    return " and ".join(f"{word} {_listed(names)}" for word, names in phrases if names)


def places(box: Box, scene: Scene, others: Sequence[Part]) -> list[Box]:
    """Where something the size of `box` can go: the places that hide least of `others` first.

    Among those, its mirror images come first, and then the farthest, which leave least doubt.
    """
    assert scene.size
    x1, y1, x2, y2 = box
    width, height = x2 - x1, y2 - y1
    right, bottom = max(scene.size[0] - width, 0), max(scene.size[1] - height, 0)
    steps = np.linspace(0.06, 0.94, GRID).tolist()
    corners = [(right * u, bottom * v) for u in steps for v in steps]
    boxes = [other.box for other in others if other.box]
    for a1, b1, a2, b2 in boxes[:12]:
        x, y = (a1 + a2 - width) / 2, (b1 + b2 - height) / 2
        corners += [(x, b1 - height), (x, b2), (a1 - width, y), (a2, y)]
    corners.sort(key=lambda corner: -math.dist(corner, (x1, y1)))
    mirrors = [(right - x1, y1), (x1, bottom - y1)]
    corners[:0] = [c for c in mirrors if math.dist(c, (x1, y1)) > max(right, bottom) / 4]
    shifts = dict.fromkeys((round(x - x1), round(y - y1)) for x, y in corners)
    found = [
        (x1 + dx, y1 + dy, x2 + dx, y2 + dy)
        for dx, dy in shifts
        if (dx or dy) and -1 <= x1 + dx <= right + 1 and -1 <= y1 + dy <= bottom + 1
    ]
    return sorted(found, key=lambda place: hidden(place, boxes))


def hidden(box: Box, boxes: Sequence[Box]) -> float:
    """The share of `box` that lies on `boxes`, to a tenth."""
    return round(sum(overlap(box, other) for other in boxes) / max(overlap(box, box), 1), 1)


def resized(box: Box) -> Iterator[Box]:
    """`box`, smaller and larger about its centre."""
    x1, y1, x2, y2 = box
    for growth in (0.6, 1.5, 0.4, 2.2):
        dx, dy = (round(side * (growth - 1) / 2) for side in (x2 - x1, y2 - y1))
        yield x1 - dx, y1 - dy, x2 + dx, y2 + dy


def _replaced(scene: Scene, part: Part) -> Scene:
    return replace(scene, objects=tuple(part if p.id == part.id else p for p in scene.objects))


def _name(part: Part) -> str:
    return part_name(part).replace("_", " ")


def _named(part: Part) -> str:
    return f"a {PATCH}" if part.type == PATCH else f"the {_name(part)}"


def _listed(names: list[str]) -> str:
    if len(names) > 4:
        names = [*names[:3], f"{len(names) - 3} more objects"]
    seen: set[str] = set()
    for at, name in enumerate(names):
        if name in seen:
            names[at] = f"another {name.removeprefix('the ').removeprefix('a ')}"
        seen.add(name)
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
