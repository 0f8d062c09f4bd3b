"""Drawing flat shapes, with the exact pixels of each."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from hybrid.errors import HybridError
from hybrid.perception.masks import Size, encode_mask, mask_box
from hybrid.scene import Box, Part

Rgb = tuple[int, int, int]

PALETTE: dict[str, Rgb] = {
    "red": (215, 40, 40),
    "orange": (245, 140, 25),
    "yellow": (245, 220, 40),
    "green": (40, 160, 60),
    "cyan": (40, 205, 215),
    "blue": (40, 80, 215),
    "purple": (135, 55, 180),
    "pink": (250, 150, 190),
    "brown": (125, 75, 35),
    "black": (15, 15, 15),
    "grey": (128, 128, 128),
    "white": (250, 250, 250),
}
TYPES = ("circle", "square", "triangle")
SUPERSAMPLING = 3
"""Odd, so that one sample lies at the centre of each pixel and can decide who owns it."""

_CORNERS = {
    "square": ((-1, -1), (1, -1), (1, 1), (-1, 1)),
    "triangle": ((0, -1), (1, 1), (-1, 1)),
}


@dataclass(frozen=True, slots=True)
class Shape:
    """A shape that fills `box`, and is then turned by `angle` degrees about its centre."""

    type: str
    colour: str | Rgb
    """A name in PALETTE, or red, green and blue."""
    box: Box
    angle: float = 0
    outline: Rgb | None = None


@dataclass(frozen=True, slots=True)
class Picture:
    """Shapes on a ground. Later shapes cover earlier ones."""

    shapes: tuple[Shape, ...]
    label: str | None = None
    size: Size = (64, 64)
    ground: str | Rgb | Image.Image = "white"
    """A colour, or an image such as a photograph, which is resized to fit."""
    smoothing: Image.Resampling | None = None
    """The filter that antialiases edges; None leaves them hard."""


def draw(picture: Picture) -> tuple[Image.Image, tuple[Part, ...]]:
    """The image, and a part for each shape that shows, with the box and mask of what shows."""
    scale = 1 if picture.smoothing is None else SUPERSAMPLING
    size = (picture.size[0] * scale, picture.size[1] * scale)
    if isinstance(picture.ground, Image.Image):
        image = picture.ground.convert("RGB").resize(size, Image.Resampling.BILINEAR)
    else:
        image = Image.new("RGB", size, _rgb(picture.ground))
    owners = Image.new("I", size)
    for number, shape in enumerate(picture.shapes, 1):
        _paint(image, shape, scale, _rgb(shape.colour), shape.outline)
        _paint(owners, shape, scale, number, None if shape.outline is None else number)
    owner = np.asarray(owners.resize(picture.size, Image.Resampling.NEAREST))

    parts: list[Part] = []
    for number, shape in enumerate(picture.shapes, 1):
        mask = owner == number
        if box := mask_box(mask):
            colour = shape.colour if isinstance(shape.colour, str) else None
            parts.append(
                Part(f"o{len(parts) + 1}", shape.type, colour, box, mask=encode_mask(mask))
            )
    return image.resize(picture.size, picture.smoothing), tuple(parts)


def _rgb(colour: str | Rgb) -> Rgb:
    if not isinstance(colour, str):
        return colour
    if colour not in PALETTE:
        raise HybridError(f'Cannot draw in "{colour}". The colours are {", ".join(PALETTE)}.')
    return PALETTE[colour]


def _paint(
    image: Image.Image, shape: Shape, scale: int, fill: Rgb | int, outline: Rgb | int | None
) -> None:
    if shape.type not in TYPES:
        raise HybridError(f'Cannot draw a "{shape.type}". The shapes are {", ".join(TYPES)}.')
    x1, y1, x2, y2 = (round(edge * scale) for edge in shape.box)
    x2, y2 = max(x1, x2 - 1), max(y1, y2 - 1)  # Pillow includes the last row and column.
    pen = ImageDraw.Draw(image)
    if shape.type == "circle":
        pen.ellipse((x1, y1, x2, y2), fill, outline, scale)
        return
    cos, sin = math.cos(math.radians(shape.angle)), math.sin(math.radians(shape.angle))
    offsets = [(u * (x2 - x1) / 2, v * (y2 - y1) / 2) for u, v in _CORNERS[shape.type]]
    corners = [
        (round((x1 + x2) / 2 + u * cos - v * sin, 6), round((y1 + y2) / 2 + u * sin + v * cos, 6))
        for u, v in offsets
    ]
    pen.polygon(corners, fill)
    if outline is not None:
        pen.line([*corners, corners[0]], outline, scale)
