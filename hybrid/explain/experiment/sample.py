"""An image with its scene, kept in step."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from hybrid.formats.images import altered_from, open_image
from hybrid.perception.masks import Mask, encode_mask, mask_area, mask_box, moved_mask
from hybrid.perception.retouching import Pixels, area, box_of, can_retouch, covered, overlap
from hybrid.scene import Part, Scene

SURVIVING = 0.2
"""A part of which less than this share still shows is gone from the scene."""


@dataclass(frozen=True, eq=False)
class Sample:
    """An RGB image, and the objects in it."""

    image: Image.Image
    scene: Scene

    @classmethod
    def read(cls, source: Path | Image.Image, scene: Scene, side: int | None = None) -> "Sample":
        """An image or its file, with the shorter side reduced to `side` if it is longer."""
        sample = cls(open_image(source) if isinstance(source, Path) else source, scene)
        if not side or (scale := side / min(sample.image.size)) >= 1:
            return sample
        width, height = (round(length * scale) for length in sample.image.size)
        return sample.resized((width, height))

    @cached_property
    def pixels(self) -> Pixels:
        """Read only."""
        return np.asarray(self.image)

    @property
    def alterable(self) -> bool:
        """Whether the scene says where in these pixels each object is."""
        return can_retouch(self.scene, self.image.size)

    def mask(self, parts: Iterable[Part]) -> Mask:
        """The pixels of some parts."""
        return covered(list(parts), self.image.size)

    def resized(self, size: tuple[int, int]) -> "Sample":
        """The same picture, stretched to `size`."""
        if size == self.image.size:
            return self
        return self.showing(self.image.resize(size, Image.Resampling.BILINEAR, reducing_gap=3))

    def showing(self, image: Image.Image) -> "Sample":
        """Another image of the same scene, perhaps of another size."""
        image = altered_from(self.image, image)
        if image.size == self.image.size or not self.alterable:
            return Sample(image, self.scene)
        parts = (_stretched(part, self.image.size, image.size) for part in self.scene.objects)
        return Sample(image, replace(self.scene, objects=tuple(parts), size=image.size))

    def painted(self, pixels: Pixels, scene: Scene) -> "Sample":
        """This sample after some of its pixels were changed."""
        return Sample(altered_from(self.image, pixels), scene)


def share(part: Part, scene: Scene) -> float:
    """The fraction of the image that a part covers."""
    assert scene.size
    pixels = mask_area(part.mask, scene.size) if part.mask else area(box_of(part))
    return pixels / (scene.size[0] * scene.size[1])


def masked(part: Part, mask: Mask) -> Part:
    """`part`, on other pixels."""
    return replace(part, mask=encode_mask(mask), box=mask_box(mask) or part.box)


def beneath(parts: Iterable[Part], cover: Mask) -> tuple[Part, ...]:
    """What still shows of some parts, once something lies on the pixels `cover`."""
    size, box, left = cover.shape[::-1], mask_box(cover), []
    for part in parts:
        if box and overlap(box_of(part), box):
            own = covered([part], size)
            if (shown := own & ~cover).sum() < SURVIVING * own.sum():
                continue
            part = masked(part, shown) if part.mask else part
        left.append(part)
    return tuple(left)


def _stretched(part: Part, old: tuple[int, int], new: tuple[int, int]) -> Part:
    mask = part.mask and moved_mask(part.mask, old, new)
    x1, y1, x2, y2 = (np.multiply(box_of(part), new * 2) / (old * 2)).round(2).tolist()
    return replace(part, box=(x1, y1, x2, y2), mask=mask)
