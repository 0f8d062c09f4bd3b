"""From a network's rough boxes and masks to the pixels of each object."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from hybrid.perception.masks import Mask, Size, Window, encode_patch, mask_box, window
from hybrid.scene import MIN_SCORE, Box, Part

Floats = NDArray[np.float32]

SAME_COLOUR = 28
"""Colours that lie closer than this in RGB cannot tell two objects apart."""


@dataclass(frozen=True, slots=True, eq=False)
class Guess:
    """A detection as it leaves the network."""

    type: str
    box: Box
    score: float
    mask: Floats | None
    """A small grid of probabilities, stretched over the box."""

    def chances(self, area: Window) -> Floats:
        """For each pixel of `area`, the chance that it belongs to the object."""
        assert self.mask is not None
        x1, y1, x2, y2 = self.box
        rows, columns = self.mask.shape
        return _stretch(area[0], y1, y2, rows) @ self.mask @ _stretch(area[1], x1, x2, columns).T

    def claim(self, area: Window) -> Floats:
        """Like `chances`, but falling in a straight line across the box's edges, and on beyond.

        Two claims are thus equal along a straight seam, midway between the edges of their boxes.
        """
        x1, y1, x2, y2 = self.box
        depth = np.minimum(_depth(area[0], y1, y2)[:, None], _depth(area[1], x1, x2))
        edge = 0.5 + depth / (1 + 0.15 * max(x2 - x1, y2 - y1))
        return np.minimum(edge, np.minimum(2 * self.chances(area), 1) + np.minimum(edge, 0))


def ground_colour(pixels: NDArray) -> Floats:
    """The usual colour along an image's border."""
    return _median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]))


def pasted(image: Image.Image, guesses: list[Guess]) -> list[Part]:
    """Parts with the boxes and masks that the network gave."""
    parts = []
    for guess in guesses:
        area = window(guess.box, image.size)
        mask = (
            None
            if guess.mask is None
            else encode_patch(guess.chances(area) > 0.5, area, image.size)
        )
        parts.append(Part("", guess.type, box=guess.box, score=guess.score, mask=mask))
    return parts


@dataclass(frozen=True, slots=True, eq=False)
class _Patch:
    """A guess with the pixels around it."""

    guess: Guess
    area: Window
    pixels: Floats
    rough: Mask
    colour: Floats


def snapped(image: Image.Image, guesses: list[Guess]) -> list[Part]:
    """Parts whose masks and boxes follow the edges of flat colour to the pixel.

    The network says what is where. The pixels say where each object ends, except between objects
    of one colour, where only the network can. Guesses come best first.
    """
    pixels = np.asarray(image)
    patches = [patch for guess in guesses if (patch := _patch(guess, pixels, image.size))]
    distinct: list[_Patch] = []
    for patch in patches:
        if not _is_fragment(patch, distinct):
            distinct.append(patch)

    ground = ground_colour(pixels)
    confident = [patch for patch in distinct if patch.guess.score >= MIN_SCORE]
    parts = []
    for patch in distinct:
        mask = _own_pixels(patch, _neighbours(patch, confident), ground)
        x1, y1, x2, y2 = mask_box(mask) or (0, 0, 0, 0)
        top, left = patch.area[0].start, patch.area[1].start
        box = (left + x1, top + y1, left + x2, top + y2)
        counts = encode_patch(mask, patch.area, image.size)
        parts.append(Part("", patch.guess.type, box=box, score=patch.guess.score, mask=counts))
    return parts


def _patch(guess: Guess, pixels: NDArray, size: Size) -> _Patch | None:
    x1, y1, x2, y2 = guess.box
    margin = 1.5 + 0.1 * max(x2 - x1, y2 - y1)
    area = window((x1 - margin, y1 - margin, x2 + margin, y2 + margin), size)
    chances = guess.chances(area)
    rough = chances > 0.5
    if not rough.any():
        return None
    around = pixels[area].astype(np.float32)
    return _Patch(guess, area, around, rough, _median(around[chances >= 0.9 * chances.max()]))


def _neighbours(patch: _Patch, others: list[_Patch]) -> list[_Patch]:
    def meet(a: slice, b: slice) -> bool:
        return a.start < b.stop and b.start < a.stop

    return [o for o in others if o is not patch and all(map(meet, patch.area, o.area))]


def _alike(patch: _Patch, colour: Floats) -> bool:
    return bool(_gap(patch.colour, colour) < SAME_COLOUR**2)


def _is_fragment(patch: _Patch, better: list[_Patch]) -> bool:
    """Whether better guesses of the same colour already account for most of this one."""
    rivals = [other for other in _neighbours(patch, better) if _alike(patch, other.colour)]
    if not rivals:
        return False
    taken = np.max([other.guess.chances(patch.area) for other in rivals], 0) > 0.3
    return bool(taken[patch.rough].mean() > 0.6)


def _own_pixels(patch: _Patch, neighbours: list[_Patch], ground: Floats) -> Mask:
    rough = patch.rough
    gap = _gap(patch.pixels, patch.colour)
    mask = gap < _gap(patch.pixels, ground)
    for other in neighbours:
        if _alike(patch, other.colour):
            mask &= patch.guess.claim(patch.area) > other.guess.claim(patch.area)
        else:
            mask &= gap < _gap(patch.pixels, other.colour)
    regions, count = ndimage.label(mask)
    if count > 1:
        votes = np.bincount(regions[rough], minlength=count + 1)[1:]
        mask = np.append(False, votes > 0.2 * votes.max())[regions]
    # Where the colours disagree with the network, the object or its ground is not flat.
    return mask if (mask & rough).sum() >= 0.55 * (mask | rough).sum() else rough


def _gap(pixels: Floats, colour: Floats) -> Floats:
    difference = pixels - colour
    return np.einsum("...c,...c->...", difference, difference)


def _median(colours: NDArray) -> Floats:
    some = colours[:: 1 + len(colours) // 512]
    return np.sort(some, 0)[len(some) // 2].astype(np.float32)


def _centres(span: slice) -> Floats:
    return np.arange(span.start + 0.5, span.stop, dtype=np.float32)


def _stretch(span: slice, start: float, end: float, cells: int) -> Floats:
    """The matrix that interpolates `cells` values between start and end at each pixel."""
    places = (_centres(span) - start) * (cells / max(end - start, 1e-3)) - 0.5
    return np.maximum(1 - np.abs(places[:, None] - np.arange(cells, dtype=np.float32)), 0)


def _depth(span: slice, start: float, end: float) -> Floats:
    return np.minimum(_centres(span) - np.float32(start), np.float32(end) - _centres(span))
