"""From probabilities on the grid of patches to masks that follow the image's edges."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from hybrid.perception.discovery.features import GRID, Floats
from hybrid.perception.masks import Mask, Size, encode_mask, mask_box, moved_mask
from hybrid.scene import Part

FINE = 7 * GRID
"""The side of the square on which masks are drawn, before they are stretched to the image."""
LEVELS = 10
"""Of each of red, green and blue."""
ROUNDS = 3
FLAT = 12
"""The range of a colour, among neighbouring points, under which there is no edge."""
HALO = 0.4
"""The odds against a thing at its edge: the patches around it take on its features."""

Style = Literal["expanse", "thing", "mark", "border"]
"""How a mask is drawn: along edges, a little inside them, generously, or as strips."""


def outline(image: Image.Image, shares: Floats, styles: Sequence[Style]) -> NDArray[np.intp]:
    """For each point of the FINE square, the column of `shares` that it belongs to.

    As in GrabCut, each region's colours are learned from where it is thought to be, and then
    decide the points near its edge.
    """
    maps = shares.T.reshape(-1, GRID, GRID)
    spread, wide = (_stretch(blur) @ maps @ _stretch(blur).T for blur in (0.6, 1.2))
    if len(spread) == 1:
        return np.zeros((FINE, FINE), np.intp)
    pixels = small(image)
    colours = (pixels.astype(np.intp) * LEVELS >> 8) @ (LEVELS**2, LEVELS, 1)
    # A colour says which side of an edge a point is on only where both sides are near.
    doubt = (1.05 - wide.max(0)).ravel()
    odds = np.array([HALO if style == "thing" else 1 for style in styles], np.float32)
    prior, belief = (spread + wide) * odds[:, None, None], spread
    for _ in range(ROUNDS):
        counts = np.stack(
            [np.bincount(colours.ravel(), b.ravel() * doubt, LEVELS**3) for b in belief]
        ).astype(np.float32)
        counts = ndimage.gaussian_filter(counts.reshape(-1, *[LEVELS] * 3), 0.5, axes=(1, 2, 3))
        counts = counts.reshape(len(belief), -1)
        fit = counts / (counts.sum(1, keepdims=True) + 1e-6) + 0.1 / LEVELS**3
        belief = prior * (fit**1.5)[:, colours] + 1e-20
        belief = _soften() @ (belief / belief.sum(0)) @ _soften().T
    labels = belief.argmax(0)
    # No thing reaches into the blank sky around it, though its features do.
    things, pieces = (odds < 1)[labels], expanses(pixels)
    for piece in np.unique(pieces[things & (pieces > 0)]):
        own = pieces == piece
        if things[own].mean() < 0.5:
            labels[own & things] = np.bincount(labels[own & ~things]).argmax()
    # Text is thin and often translucent, and a mark that is half erased still works.
    for column, style in enumerate(styles):
        if style == "mark":
            labels[spread[column] > 0.3] = column
        elif style == "border":
            rest = np.delete(np.arange(len(styles)), column)
            labels = np.where(labels == column, rest[belief[rest].argmax(0)], labels)
            labels[_strips(pixels, shares[:, column].reshape(GRID, GRID))] = column
    return labels


def small(image: Image.Image) -> NDArray[np.uint8]:
    """An image's pixels on the FINE square."""
    return np.asarray(image.resize((FINE, FINE), Image.Resampling.BILINEAR, reducing_gap=2))


def expanses(pixels: NDArray[np.uint8]) -> NDArray[np.int32]:
    """Numbers for the stretches with no edge in them that reach the image's rim; else 0."""
    relief = _around(pixels, np.maximum) - _around(pixels, np.minimum)
    flat = (relief[..., 0] < FLAT) & (relief[..., 1] < FLAT) & (relief[..., 2] < FLAT)
    pieces, _ = ndimage.label(_around(_around(flat, np.minimum), np.maximum))
    return np.where(np.isin(pieces, [*pieces[[0, -1]], *pieces.T[[0, -1]]]), pieces, 0)


def is_border(masks: Mask) -> bool:
    """Whether masks of patches lie along the rim, and each on opposite sides of it."""
    rim = 1 - masks[:, 2:-2, 2:-2].sum() / max(int(masks.sum()), 1)
    sides = np.array(
        [np.rot90(masks, turn, (1, 2))[:, :2, 3:-3].any(1).sum(1) for turn in range(4)]
    )
    return bool(rim > 0.75 and np.minimum(sides[:2], sides[2:]).max(0).mean() > 2)


def part_of(name: str, mask: Mask, size: Size) -> Part | None:
    """The part with this mask on the FINE square, in an image of this size."""
    if not (box := mask_box(mask)):
        return None
    x1, y1, x2, y2 = (np.multiply(box, size * 2) / FINE).tolist()
    return Part(
        "", name, box=(x1, y1, x2, y2), mask=moved_mask(encode_mask(mask), (FINE, FINE), size)
    )


def _around(values: NDArray, pick: np.ufunc) -> NDArray:
    """The least or greatest of each 3x3 square, ten times as fast as SciPy's filters."""
    for _ in range(2):
        values, before = values.copy("K"), values
        pick(values[1:], before[:-1], out=values[1:])
        pick(values[:-1], before[1:], out=values[:-1])
        values = values.swapaxes(0, 1)
    return values


def _strips(pixels: NDArray[np.uint8], patches: Floats) -> Mask:
    """A border: on each side that has one, the lines of one colour, or else of its patches.

    Features may take a bar at the top for the sky. It has the colour of the bar below.
    """
    bars = [_bar(np.rot90(pixels, turn)) for turn in range(4)]
    sides = [np.rot90(patches, turn)[:4, 2:-2] for turn in range(4)]
    colours = [
        colour
        for (depth, colour), along in zip(bars, sides, strict=True)
        if depth and along[:2].max(0).mean() > 0.1
    ]
    mask = np.zeros((FINE, FINE), bool)
    for turn, ((depth, colour), along) in enumerate(zip(bars, sides, strict=True)):
        if depth and any(np.abs(colour - other).max() < FLAT for other in colours):
            np.rot90(mask, turn)[: depth + 1] = True
        elif thick := (along.mean(1) > 0.75).sum():
            np.rot90(mask, turn)[: thick * FINE // GRID] = True
    return mask


def _bar(pixels: NDArray[np.uint8]) -> tuple[int, Floats]:
    """The depth and colour of a plain bar along the top. With none, the depth is 0."""
    lines = pixels[: FINE // 4].astype(np.int16)
    colour = np.median(lines[0], 0)
    depth = int((np.quantile(np.abs(lines - colour).max(2), 0.75, axis=1) < FLAT).argmin())
    # A plain sky ends too, but not all at once along a straight line.
    step = np.median(np.abs(lines[min(depth + 1, len(lines) - 1)] - lines[depth - 1]).max(1))
    return depth if step > FLAT else 0, colour


@cache
def _stretch(blur: float) -> Floats:
    """A matrix that takes a row of patches to a row of points, smoothly."""
    return _gaussian((np.arange(FINE) + 0.5) * GRID / FINE - 0.5, GRID, blur)


@cache
def _soften() -> Floats:
    return _gaussian(np.arange(FINE), FINE, 1.0)


def _gaussian(places: NDArray, length: int, deviation: float) -> Floats:
    weights = np.exp(-0.5 * ((places[:, None] - np.arange(length)) / deviation) ** 2)
    weights[weights < 1e-6] = 0  # Subnormal numbers are very slow.
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)
