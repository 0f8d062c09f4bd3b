"""Images of more than 8 bits a channel, such as X-rays, and how they are shown in 8.

The picture that is shown keeps the stored values in its `info`, so that a model can have them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

DEPTHS = (8, 12, 14, 16)
"""Files seldom say how many of their 16 bits are in use, so the fewest that suffice are taken.

10 is not among them, as the dim slices of a 12-bit series would then be shown brighter.
"""
SCAN = "scan"
"""The key in `info`."""


@dataclass(frozen=True, eq=False)
class Scan:
    """Stored values, by row, column and perhaps channel, and those shown as black and white."""

    values: NDArray[Any]
    black: float
    white: float

    @staticmethod
    def of(values: NDArray[Any], bits: int | None = None) -> "Scan":
        """`bits` is what the file states, if it does."""
        values = np.nan_to_num(values, posinf=0, neginf=0).astype(values.dtype.newbyteorder("="))
        black, top = min(float(values.min()), 0.0), float(values.max())
        if values.dtype.kind == "f" and top - black < 16:  # Fractions, or standard scores.
            return Scan(values, black, max(top, 1.0))
        spans = (2**depth - 1 for depth in ([bits] if bits else DEPTHS))
        return Scan(
            values, black, black + next((s for s in spans if s >= top - black), top - black)
        )

    @property
    def bits(self) -> int:
        """The bits between black and white."""
        return round(self.white - self.black).bit_length()

    @cached_property
    def levels(self) -> NDArray[np.uint8]:
        """The values in 8 bits."""
        scale = np.float32(255 / (self.white - self.black))
        return ((self.values - np.float32(self.black)) * scale).round().astype(np.uint8)

    def picture(self) -> Image.Image:
        """The RGB image that stands for this scan."""
        image = Image.fromarray(self.levels).convert("RGB")
        image.info[SCAN] = self
        return image

    def values_of(self, image: Image.Image) -> NDArray[Any]:
        """The values that `image`, this scan's picture or an altered copy of it, stands for.

        Pixels that were left alone have their stored values, and others are put on that scale.
        """
        pixels = np.asarray(image.convert("RGB"))
        levels = pixels if self.values.ndim == 3 else np.asarray(image.convert("L"))
        values = levels * ((self.white - self.black) / 255) + self.black
        if self.values.dtype.kind != "f":
            values = values.round().clip(max=np.iinfo(self.values.dtype).max)
        values = values.astype(self.values.dtype)
        if pixels.shape[:2] == self.values.shape[:2]:
            untouched = (pixels == np.atleast_3d(self.levels)).all(2)
            values[untouched] = self.values[untouched]
        return values


def scan_of(image: Image.Image) -> Scan | None:
    """What is stored behind a picture; None for an ordinary one."""
    scan = image.info.get(SCAN)
    return scan if isinstance(scan, Scan) else None
