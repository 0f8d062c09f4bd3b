"""From probabilities on the grid of patches to masks that follow the image's edges."""

from collections.abc import Sequence
from functools import cache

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
FRAGMENT = 0.25
"""A piece with less than this share of its word's largest piece is no object of its own."""


def outline(image: Image.Image, shares: Floats, marks: Sequence[bool]) -> NDArray[np.intp]:
    """For each point of the FINE square, the column of `shares` that it belongs to.

    As in GrabCut, each region's colours are learned from where it is thought to be, and then
    decide the points near its edge.
    """
    spread = _stretch() @ shares.T.reshape(-1, GRID, GRID) @ _stretch().T
    if len(spread) == 1:
        return np.zeros((FINE, FINE), np.intp)
    pixels = np.asarray(image.resize((FINE, FINE), Image.Resampling.BILINEAR, reducing_gap=2))
    colours = (pixels.astype(np.intp) * LEVELS >> 8) @ (LEVELS**2, LEVELS, 1)
    # A colour says which side of an edge a point is on only where both sides are near.
    doubt = (1.05 - spread.max(0)).ravel()
    belief = spread
    for _ in range(ROUNDS):
        counts = np.stack(
            [np.bincount(colours.ravel(), b.ravel() * doubt, LEVELS**3) for b in belief]
        ).astype(np.float32)
        counts = ndimage.gaussian_filter(counts.reshape(-1, *[LEVELS] * 3), 0.5, axes=(1, 2, 3))
        counts = counts.reshape(len(belief), -1)
        fit = counts / (counts.sum(1, keepdims=True) + 1e-6) + 0.1 / LEVELS**3
        belief = spread * fit[:, colours]
        belief = _soften() @ (belief / belief.sum(0)) @ _soften().T
    labels = belief.argmax(0)
    # Text is thin and often translucent, and a mark that is half erased still works.
    for column in np.flatnonzero(marks):
        labels[spread[column] > 0.3] = column
    return labels


def parts_of(name: str, mask: Mask, countable: bool, size: Size) -> list[Part]:
    """The objects in one word's mask on the FINE square, for an image of this size."""
    parts = []
    for piece in _objects(mask) if countable and mask.any() else [mask]:
        if box := mask_box(piece):
            x1, y1, x2, y2 = np.multiply(box, size * 2) / FINE
            counts = moved_mask(encode_mask(piece), (FINE, FINE), size)
            parts.append(Part("", name, box=(*map(float, (x1, y1, x2, y2)),), mask=counts))
    return parts


def _objects(mask: Mask) -> list[Mask]:
    """The large pieces, each with the fragments that are nearest to it, such as a leg."""
    pieces, count = ndimage.label(ndimage.maximum_filter(mask, FINE // GRID))
    areas = np.bincount(pieces[mask], minlength=count + 1)
    large = areas >= FRAGMENT * areas.max()
    if large.sum() == 1:
        return [mask]
    nearest = ndimage.distance_transform_edt(~large[pieces], return_indices=True)[1]
    return [mask & (pieces[tuple(nearest)] == piece) for piece in np.flatnonzero(large)]


@cache
def _stretch() -> Floats:
    """A matrix that takes a row of patches to a row of points, smoothly."""
    return _gaussian((np.arange(FINE) + 0.5) * GRID / FINE - 0.5, GRID, 0.6)


@cache
def _soften() -> Floats:
    return _gaussian(np.arange(FINE), FINE, 1.0)


def _gaussian(places: NDArray, length: int, deviation: float) -> Floats:
    weights = np.exp(-0.5 * ((places[:, None] - np.arange(length)) / deviation) ** 2)
    weights[weights < 1e-6] = 0  # Subnormal numbers are very slow.
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)
