"""`Part.mask`, a compressed COCO run-length encoding, to and from arrays."""

import warnings

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as rle

from hybrid.scene import Box, Part

Mask = NDArray[np.bool_]
"""One flag a pixel, indexed by row and then column."""
Size = tuple[int, int]
"""Width and height, as Pillow and `Scene.size` give them."""


def encode_mask(mask: Mask) -> str:
    """The text that `Part.mask` holds."""
    return rle.encode(np.asfortranarray(mask, dtype=np.uint8))["counts"].decode("ascii")


def decode_mask(counts: str, size: Size) -> Mask:
    """The array behind `Part.mask`, for a scene of this size."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # pycocotools under NumPy 2
        return rle.decode({"size": [size[1], size[0]], "counts": counts}).view(bool)


def mask_area(counts: str, size: Size) -> int:
    """The number of pixels in `Part.mask`."""
    return int(rle.area({"size": [size[1], size[0]], "counts": counts}))


def part_mask(part: Part, size: Size) -> Mask:
    """The pixels of a part: its mask, or else its box, or else none."""
    if part.mask is not None:
        return decode_mask(part.mask, size)
    mask = np.zeros(size[::-1], bool)
    if part.box is not None:
        mask[window(part.box, size)] = True
    return mask


def window(box: Box, size: Size) -> tuple[slice, slice]:
    """The rows and columns of an image that a box touches."""
    x1, y1, x2, y2 = box
    return _span(y1, y2, size[1]), _span(x1, x2, size[0])


def mask_box(mask: Mask) -> Box | None:
    """The tightest box around a mask; None if it is empty."""
    rows, columns = mask.any(1).nonzero()[0], mask.any(0).nonzero()[0]
    if not len(rows):
        return None
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def _span(start: float, end: float, length: int) -> slice:
    return slice(min(max(int(start), 0), length), min(max(-int(-end // 1), 0), length))
