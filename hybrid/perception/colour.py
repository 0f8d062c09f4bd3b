"""Basic colour words for the pixels of an object."""

import colorsys
from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.perception.masks import Window, decode_patch, window
from hybrid.scene import Part

COLOURS = (
    *("black", "grey", "white", "red", "orange", "brown"),
    *("yellow", "green", "cyan", "blue", "purple", "pink"),
)
SAMPLES = 1024
"""About this many of an object's pixels vote."""

_LEVEL = np.rint(np.arange(256) * 31 / 255).astype(np.intp)
_HUE_ENDS = (17, 45, 69, 165, 192, 258, 320, 342)
_HUE_NAMES = ("red", "orange", "yellow", "green", "cyan", "blue", "purple", "pink", "red")


def colour_name(red: float, green: float, blue: float) -> str:
    """The word in COLOURS for one sRGB colour, whose channels run from 0 to 255."""
    turn, saturation, value = colorsys.rgb_to_hsv(red / 255, green / 255, blue / 255)
    hue, chroma = 360 * turn, saturation * value
    # The eye discounts a tint in a photograph's greys, but sees it in a bright, flat colour.
    if chroma < (0.11 if value > 0.85 else 0.14):
        return "black" if value < 0.24 else "white" if value - chroma / 2 > 0.86 else "grey"
    match _HUE_NAMES[bisect(_HUE_ENDS, hue)]:
        case "red" if saturation < 0.52 and value > 0.7:
            return "pink"
        case "red" if 6 < hue < 17 and saturation < 0.7 and value < 0.7:
            return "brown"
        case "orange" if value < 0.72 or (saturation < 0.45 and value < 0.9):
            return "brown"
        case "yellow" if value < 0.58:
            return "brown" if hue < 54 else "green"
        case "purple" if hue > 305 and value > 0.75:
            return "pink"
        case "pink" if value < 0.62:
            return "purple" if hue < 335 else "red"
        case name:
            return name


def name_colours(image: Image.Image, parts: Sequence[Part]) -> tuple[Part, ...]:
    """The parts, each with the word that fits most of its pixels.

    Those are the pixels under its mask, or in the middle of its box. A part keeps a colour that
    it has, and gets none if it has no pixels.
    """
    if all(part.colour is not None for part in parts):
        return tuple(parts)
    return tuple(
        part if part.colour is not None else replace(part, colour=prevailing(_under(image, part)))
        for part in parts
    )


def prevailing(pixels: NDArray[np.uint8]) -> str | None:
    """The word for most of these rows of red, green and blue; None if there are none."""
    if not len(pixels):
        return None
    voters = pixels[:: 1 + len(pixels) // SAMPLES]
    word = COLOURS[np.bincount(_words()[tuple(_LEVEL[voters].T)]).argmax()]
    if word == "grey":
        # A white thing in a photograph is mostly in shade; a flat light grey has no shading.
        dark, middle, light = np.percentile(voters.mean(1), (25, 50, 80))
        if middle > 160 and light > 195 and light - dark > 12:
            return "white"
    return word


def _under(image: Image.Image, part: Part) -> NDArray[np.uint8]:
    if part.mask is not None:
        area, mask = decode_patch(part.mask, image.size)
        # Edge pixels are mixed with the ground, and outnumber the others in a small object.
        inner = mask[1:-1, 1:-1] & mask[:-2, 1:-1] & mask[2:, 1:-1]
        inner &= mask[1:-1, :-2] & mask[1:-1, 2:]
        if mask.size:
            pixels = _pixels(image, area)
            return pixels[1:-1, 1:-1][inner] if inner.any() else pixels[mask]
    x1, y1, x2, y2 = part.box or (0, 0, 0, 0)
    dx, dy = (x2 - x1) / 3, (y2 - y1) / 3
    return _pixels(image, window((x1 + dx, y1 + dy, x2 - dx, y2 - dy), image.size)).reshape(-1, 3)


def _pixels(image: Image.Image, area: Window) -> NDArray[np.uint8]:
    rows, columns = area
    return np.asarray(
        image.crop((columns.start, rows.start, columns.stop, rows.stop)).convert("RGB")
    )


@cache
def _words() -> NDArray[np.uint8]:
    """Indexes into COLOURS, for 32 levels of each channel."""
    levels = [level * 255 / 31 for level in range(32)]
    names = (colour_name(r, g, b) for r in levels for g in levels for b in levels)
    return np.array([COLOURS.index(name) for name in names], np.uint8).reshape(32, 32, 32)
