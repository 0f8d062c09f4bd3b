"""`Part.mask`, a compressed COCO run-length encoding, to and from arrays."""

import warnings

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pycocotools import mask as rle

from hybrid.scene import Box, Part

Mask = NDArray[np.bool_]
"""One flag a pixel, indexed by row and then column."""
Size = tuple[int, int]
"""Width and height, as Pillow and `Scene.size` give them."""
Window = tuple[slice, slice]
"""Rows and columns of an image."""


def encode_mask(mask: Mask) -> str:
    """The text that `Part.mask` holds."""
    return rle.encode(np.asfortranarray(mask, dtype=np.uint8))["counts"].decode("ascii")


def decode_mask(counts: str, size: Size) -> Mask:
    """The array behind `Part.mask`, for a scene of this size."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # pycocotools under NumPy 2
        return rle.decode({"size": [size[1], size[0]], "counts": counts}).view(bool)


def decode_patch(counts: str, size: Size) -> tuple[Window, Mask]:
    """The box around `Part.mask` and the mask within it, whatever the image's size."""
    edges = np.cumsum(_runs(counts))
    if not len(edges) or edges[-1] != size[0] * size[1] or (np.diff(edges, prepend=0) < 0).any():
        raise ValueError("a mask's run lengths do not add up to the image's size")
    runs = edges[: len(edges) // 2 * 2].reshape(-1, 2)
    runs = runs[runs[:, 0] < runs[:, 1]]
    if not len(runs):
        return (slice(0, 0), slice(0, 0)), np.zeros((0, 0), bool)
    # Runs go down the columns. One that passes into the next column touches both borders.
    xs, ys = np.divmod(runs - (0, 1), size[1])
    top, bottom = (0, size[1]) if (xs[:, 0] != xs[:, 1]).any() else (ys.min(), ys.max() + 1)
    left, right = xs.min(), xs.max() + 1
    inside = ((xs - left) * (bottom - top) + ys - top + (0, 1)).ravel()
    lengths = np.diff(inside, prepend=0, append=(right - left) * (bottom - top))
    flags = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
    area = slice(int(top), int(bottom)), slice(int(left), int(right))
    return area, flags.reshape(right - left, bottom - top).T


def encode_patch(mask: Mask, area: Window, size: Size) -> str:
    """`encode_mask` for an image that is empty but for `mask` in `area`."""
    xs, ys = np.diff(np.pad(mask.T, ((0, 0), (1, 1)))).nonzero()
    edges = (xs + area[1].start) * size[1] + ys + area[0].start
    # A run that ends at the foot of a column and one that starts the next are one.
    edges, repeats = np.unique(edges, return_counts=True)
    total = size[0] * size[1]
    runs = np.diff(edges[(repeats == 1) & (edges < total)], prepend=0, append=total)
    plain = {"size": [size[1], size[0]], "counts": runs.tolist()}
    return rle.frPyObjects(plain, size[1], size[0])["counts"].decode("ascii")


def moved_mask(counts: str, old: Size, new: Size, turn: Image.Transpose | None = None) -> str:
    """`Part.mask` after its image has been turned on its side, or not, and then resized."""
    (rows, columns), mask = decode_patch(counts, old)
    starts, sides = (rows.start, columns.start), old[::-1]
    if turn is not None:
        mask, starts, sides = mask.T, starts[::-1], old
    backwards = (
        turn in (Image.Transpose.ROTATE_90, Image.Transpose.TRANSVERSE),
        turn in (Image.Transpose.ROTATE_270, Image.Transpose.TRANSVERSE),
    )
    area = []
    for axis, length in enumerate(new[::-1]):
        nearest = ((np.arange(length) + 0.5) * sides[axis] / length).astype(int)
        nearest = (sides[axis] - 1 - nearest if backwards[axis] else nearest) - starts[axis]
        [kept] = ((nearest >= 0) & (nearest < mask.shape[axis])).nonzero()
        mask = mask.take(nearest[kept], axis)
        area.append(slice(kept[0], kept[-1] + 1) if len(kept) else slice(0, 0))
    return encode_patch(mask, (area[0], area[1]), new)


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


def window(box: Box, size: Size) -> Window:
    """The rows and columns of an image that a box touches."""
    x1, y1, x2, y2 = box
    return _span(y1, y2, size[1]), _span(x1, x2, size[0])


def mask_box(mask: Mask) -> Box | None:
    """The tightest box around a mask; None if it is empty."""
    rows, columns = mask.any(1).nonzero()[0], mask.any(0).nonzero()[0]
    if not len(rows):
        return None
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def _runs(counts: str) -> NDArray[np.int64]:
    """COCO writes a number five bits to a character, lowest first; a sixth bit says "more"."""
    codes = np.frombuffer(counts.encode("ascii"), np.uint8).astype(np.int64) - 48
    [lasts] = (codes & 32 == 0).nonzero()
    if not len(lasts) or lasts[-1] != len(codes) - 1:
        return codes[:0]
    digits = np.diff(lasts, prepend=-1)
    firsts = lasts - digits + 1
    places = np.arange(len(codes)) - np.repeat(firsts, digits)
    runs = np.add.reduceat((codes & 31) << 5 * places, firsts)
    runs -= (codes[lasts] >> 4 & 1) << 5 * digits
    # From the fourth on, each is stored as its difference from the one before last.
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return runs


def _span(start: float, end: float, length: int) -> slice:
    return slice(min(max(int(start), 0), length), min(max(-int(-end // 1), 0), length))
