"""Random changes to the reference images, in what the rules do not ask about."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from hybrid.explain.alterations import Add, Move, Recolour, Remove, altered_image, hidden
from hybrid.explain.retouching import can_retouch, overlap, swap_ground
from hybrid.formats.images import open_image
from hybrid.perception.annotated import fit_scene
from hybrid.perception.colour import prevailing
from hybrid.perception.drawing import PALETTE
from hybrid.scene import Box, Part, Scene

TRIES = 12
"""Places tried for an object before it is left where it is."""
TINT = 25
"""How far a channel may stray from the palette, so that no exact colour is learned."""
MOST_PARTS = 3
"""Of one type, that one change alters."""

Kind = tuple[str, str]
"""A change and the type that it is made to, such as ("remove", "sticker")."""


@dataclass(frozen=True)
class Sample:
    """An image, and the objects in it."""

    image: Image.Image
    scene: Scene

    @classmethod
    def read(cls, path: Path, scene: Scene, side: int | None) -> "Sample":
        """An image file, with its shorter side reduced to `side`."""
        image = open_image(path)
        if side and min(image.size) > side:
            placed = can_retouch(scene, image)
            scale = side / min(image.size)
            size = round(image.width * scale), round(image.height * scale)
            image = image.resize(size, Image.Resampling.BILINEAR)
            scene = fit_scene(scene, image, path) if placed else scene
        return cls(image, scene)


class Variations:
    """The changes that some samples allow. Types that the rules name are never added or removed.

    Any other change may alter what the rules see, so the caller decides each result afresh.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        originals: Sequence[tuple[Path, Scene]],
        named: Collection[str],
        random: Random,
    ) -> None:
        self._named, self._random = named, random
        self._donors: dict[str, list[tuple[Part, Path, Scene]]] = defaultdict(list)
        self._usable = []
        for sample, (path, scene) in zip(samples, originals, strict=True):
            if can_retouch(sample.scene, sample.image):
                self._usable.append(sample)
                for part in scene.objects:
                    self._donors[part.type].append((part, path, scene))
        colours = {part.colour for sample in samples for part in sample.scene.objects}
        self._seen = [name for name in PALETTE if name in colours] or list(PALETTE)

    def kinds(self, sample: Sample) -> list[Kind]:
        """The changes that can be tried on `sample`, in the order in which they must be made."""
        scene = sample.scene
        if not scene.objects or not can_retouch(scene, sample.image):
            return []
        own = sorted({part.type for part in scene.objects})
        kinds = [("recolour", name) for name in own]
        # Relations that a file gives would no longer describe the picture.
        if not scene.relations:
            kinds += [("move", name) for name in own]
            kinds += [("add", name) for name in sorted(self._donors) if name not in self._named]
        kinds += [("remove", name) for name in own if name not in self._named]
        return [*kinds, ("ground", ""), ("shift", "")]

    def vary(self, sample: Sample, kind: Kind) -> Sample:
        """`sample` after one such change, or as it is where there is no room for one."""
        change, name = kind
        match change:
            case "shift":
                return self._shifted(sample)
            case "ground":
                donor = self._random.choice(self._usable)
                image = swap_ground(sample.image, sample.scene, donor.image, donor.scene)
                return replace(sample, image=image)
            case "add":
                return _altered(sample, self._added(sample.scene, name))
        alter: Callable[[Sample, Part], Recolour | Move | Remove | None] = {
            "recolour": self._recoloured,
            "move": self._moved,
            "remove": self._removed,
        }[change]
        parts = [part for part in sample.scene.objects if part.type == name]
        self._random.shuffle(parts)
        for part in parts[: 1 if change == "move" else self._random.randint(1, MOST_PARTS)]:
            sample = _altered(sample, alter(sample, part))
        return sample

    def _recoloured(self, sample: Sample, part: Part) -> Recolour | None:
        pixels = np.asarray(sample.image)
        ground = prevailing(np.concatenate([pixels[0], pixels[-1]]))
        # A biased set may lack the very colours that matter, so half come from outside it.
        pool = self._seen if self._random.random() < 0.5 else PALETTE
        colours = [name for name in pool if name not in (ground, part.colour)]
        if not colours:
            return None
        tint = np.array([self._random.uniform(-TINT, TINT) for _ in range(3)])
        return Recolour(part, self._random.choice(colours), lambda name: PALETTE[name] + tint)

    def _moved(self, sample: Sample, part: Part) -> Move | None:
        others = [other for other in sample.scene.objects if other.id != part.id]
        if part.box is None or _bears(part, others):
            return None
        box = self._place(part.box, sample.scene, others)
        return box and Move(part, box)

    def _removed(self, sample: Sample, part: Part) -> Remove | None:
        named = [other for other in sample.scene.objects if other.type in self._named]
        return None if _bears(part, named) else Remove(part)

    def _added(self, scene: Scene, name: str) -> Add | None:
        part, path, source = self._random.choice(self._donors[name])
        assert part.box and scene.size and source.size
        scale = min(new / old for new, old in zip(scene.size, source.size, strict=True))
        x1, y1, x2, y2 = (edge * scale for edge in part.box)
        box: Box | None = x1, y1, x2, y2
        # A mark that is always in one corner misleads most in that corner.
        if self._random.random() < 0.5 or _hides((x1, y1, x2, y2), scene.objects):
            box = self._place((x1, y1, x2, y2), scene, scene.objects)
        return box and Add((part,), (box,), path, source)

    def _place(self, box: Box, scene: Scene, others: Sequence[Part]) -> Box | None:
        assert scene.size
        x1, y1, x2, y2 = box
        for _ in range(TRIES):
            dx, dy = self._offset(box, scene.size)
            if not _hides(place := (x1 + dx, y1 + dy, x2 + dx, y2 + dy), others):
                return place
        return None

    def _offset(self, box: Box, size: tuple[int, int]) -> tuple[int, int]:
        """A random step that keeps `box` in the image."""
        dx, dy = (
            self._random.randint(-max(int(start), 0), max(int(side - end), 0))
            for start, end, side in zip(box[:2], box[2:], size, strict=True)
        )
        return dx, dy

    def _shifted(self, sample: Sample) -> Sample:
        """All the objects move together, which keeps every relation between them."""
        boxes = np.array([part.box for part in sample.scene.objects])
        if not len(boxes):
            return sample
        (x1, y1), (x2, y2) = boxes[:, :2].min(0), boxes[:, 2:].max(0)
        width, height = sample.image.size
        dx, dy = self._offset((x1 - 1, y1 - 1, x2 + 1, y2 + 1), (width, height))
        rows = (np.arange(height) - dy).clip(0, height - 1)
        columns = (np.arange(width) - dx).clip(0, width - 1)
        parts = (
            replace(part, box=tuple(box), mask=None)
            for part, box in zip(
                sample.scene.objects, (boxes + np.array([dx, dy] * 2)).tolist(), strict=True
            )
        )
        return Sample(
            Image.fromarray(np.asarray(sample.image)[rows][:, columns]),
            replace(sample.scene, objects=tuple(parts)),
        )


def _altered(sample: Sample, alteration: Add | Move | Recolour | Remove | None) -> Sample:
    if alteration is None:
        return sample
    image = altered_image(sample.image, sample.scene, [alteration])
    return Sample(image, alteration.of_scene(sample.scene))


def _hides(box: Box, parts: Sequence[Part]) -> bool:
    boxes = [part.box for part in parts if part.box]
    return hidden(box, boxes) > 0 or any(hidden(other, [box]) > 0.1 for other in boxes)


def _bears(part: Part, others: Sequence[Part]) -> bool:
    """Whether one of `others` lies on `part`, and so could not stay if it went."""
    return any(
        part.box and other.box and 2 * overlap(part.box, other.box) > overlap(other.box, other.box)
        for other in others
    )
