"""Where in an image things can be moved or pasted, and patches that stand in for them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hybrid.explain.experiment.changes import PATCH
from hybrid.explain.experiment.sample import masked
from hybrid.perception.retouching import area, box_of, covered, overlap
from hybrid.scene import Box, Part, Scene

GRID = 6
"""An object may move to this many places each way, and beside any other."""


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
    boxes = [box_of(other) for other in others]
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
    return round(sum(overlap(box, other) for other in boxes) / area(box), 1)


def resized(box: Box) -> Iterator[Box]:
    """`box`, smaller and larger about its centre."""
    x1, y1, x2, y2 = box
    for growth in (0.6, 1.5, 0.4, 2.2):
        dx, dy = (round(side * (growth - 1) / 2) for side in (x2 - x1, y2 - y1))
        yield x1 - dx, y1 - dy, x2 + dx, y2 + dy


def carried(box: Box, source: Scene, scene: Scene) -> Box:
    """A box of `source`, with the same shape, share and place in `scene`."""
    assert source.size and scene.size
    old, new, (start, end) = np.array(source.size), np.array(scene.size), np.reshape(box, (2, 2))
    # What spans the image, as a border does, must still span it.
    sides = (end - start) * np.where(end - start > 0.9 * old, new / old, (new / old).min())
    corner = start / np.maximum(old - (end - start), 1) * (new - sides)
    x1, y1, x2, y2 = np.round([*corner, *(corner + sides)]).tolist()
    return x1, y1, x2, y2


def centred(box: Box, on: Box, scene: Scene) -> Box:
    """`box`, as near the middle of `on` as the image allows."""
    assert scene.size
    sides = np.subtract(box[2:], box[:2])
    corner = ((np.add(on[:2], on[2:]) - sides) / 2).clip(0, np.maximum(scene.size - sides, 0))
    x1, y1, x2, y2 = np.round([*corner, *(corner + sides)]).tolist()
    return x1, y1, x2, y2


def patch_like(parts: Sequence[Part], scene: Scene, avoid: Sequence[Part]) -> Part | None:
    """The shape of `parts`, at a place that hides little of them or of `avoid`."""
    assert scene.size
    own, box = covered(parts, scene.size), box_of(*parts)
    for place in places(box, scene, [*parts, *avoid])[: 2 * GRID]:
        moved = np.roll(own, (round(place[1] - box[1]), round(place[0] - box[0])), (0, 1))
        if 3 * (moved & own).sum() < own.sum():
            return masked(Part(f"{PATCH} {place}", PATCH, box=place), moved)
    return None
