"""Randomised pictures, from which a detector learns shapes however they were drawn."""

import io
import math
from dataclasses import replace
from random import Random

import numpy as np
from PIL import Image, ImageFilter

from hybrid.perception.drawing import TYPES, Picture, Rgb, Shape
from hybrid.perception.masks import Size
from hybrid.scene import Box

SIDES = {32: 22, 48: 28, 64: 32, 96: 15, 160: 3}
"""Image sides and how often each occurs. Small ones are cheap, and the network is scale-free."""
SMALLEST = 4
CONTRAST = 45
"""The least distance in RGB between a shape and its ground, or between two unlike shapes."""

_FILTERS = (Image.Resampling.BOX, Image.Resampling.BILINEAR, Image.Resampling.LANCZOS)


def random_picture(random: Random, size: Size | None = None) -> Picture:
    """Shapes of any size and colour: apart, touching, stacked, overlapping or nested."""
    if size is None:
        (side,) = random.choices(list(SIDES), list(SIDES.values()))
        size = (side, side)
    ground = _colour(random, [])
    colours: list[Rgb] = []
    for _ in range(random.choice((1, 2, 3, 3, 4, 6))):
        colours.append(_colour(random, [ground, *colours]))
    smoothing = random.choice(_FILTERS) if random.random() < 0.5 else None
    whole_pixels = smoothing is None or random.random() < 0.2
    turned = random.random() < 0.12
    outline = _colour(random, [ground]) if random.random() < 0.04 else None

    shapes: list[Shape] = []
    wanted = random.randint(2, 10) if random.random() < 0.98 else 0
    for _ in range(3 * wanted):
        if len(shapes) >= wanted:
            break
        largest = min(size) * (0.95 if not shapes and random.random() < 0.3 else 0.45)
        first = _shape(random, random.choice(colours), size, largest, turned, shapes)
        if whole_pixels:
            first = replace(first, box=_rounded(first.box))
        if outline and first.box[2] - first.box[0] >= 10:
            first = replace(first, outline=outline)
        for shape in _stack(random, first, colours) if random.random() < 0.25 else [first]:
            if not _fits(shape, shapes, size):
                break
            shapes.append(shape)
    backdrop = _uneven(random, ground) if random.random() < 0.12 else ground
    return Picture(tuple(shapes), None, size, backdrop, smoothing)


def degrade(image: Image.Image, random: Random) -> Image.Image:
    """Now and then, the image as it is after JPEG, blur or noise."""
    chance = random.random()
    if chance < 0.1:
        stored = io.BytesIO()
        image.save(stored, "JPEG", quality=random.randint(65, 95))
        return Image.open(stored).convert("RGB")
    if chance < 0.15:
        return image.filter(ImageFilter.GaussianBlur(random.uniform(0.3, 0.8)))
    if chance < 0.22:
        noise = np.random.default_rng(random.getrandbits(32)).normal(
            0, random.uniform(1, 10), (image.height, image.width, 3)
        )
        return Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))
    return image


def _colour(random: Random, others: list[Rgb]) -> Rgb:
    while True:
        chance = random.random()
        if chance < 0.2:
            red = green = blue = random.choice((0, 255, random.randrange(256)))
        elif chance < 0.45:
            red, green, blue = random.choices((0, 128, 255), k=3)
        elif chance < 0.55 and others:
            red, green, blue = (min(max(c + random.randint(-60, 60), 0), 255) for c in others[0])
        else:
            red, green, blue = random.choices(range(256), k=3)
        if all(math.dist((red, green, blue), other) >= CONTRAST for other in others):
            return red, green, blue


def _uneven(random: Random, ground: Rgb) -> Image.Image:
    knots, depth = random.choice((2, 2, 3, 4, 8, 16, 32)), random.uniform(10, 40)
    shifts = np.random.default_rng(random.getrandbits(32)).uniform(-depth, depth, (knots, knots, 3))
    return Image.fromarray((shifts + ground).clip(0, 255).astype(np.uint8))


def _shape(
    random: Random, colour: Rgb, size: Size, largest: float, turned: bool, others: list[Shape]
) -> Shape:
    kind = random.choice(TYPES)
    width = height = SMALLEST * (largest / SMALLEST) ** random.random()
    if kind == "triangle":
        height = max(SMALLEST, width * random.choice((1, 0.866, random.uniform(0.55, 1.25))))
    elif width >= 8 and random.random() < 0.1:
        height *= random.uniform(0.87, 1.15)
    angle = random.choice((90, 180, 270, random.uniform(0, 360))) if turned and width >= 7 else 0

    x, y = random.uniform(-1, size[0] - width + 1), random.uniform(-1, size[1] - height + 1)
    if others and random.random() < 0.45:
        x1, y1, x2, y2 = random.choice(others).box
        gap = random.choice((0, 0, 1, random.uniform(-0.4, 0.2) * min(width, x2 - x1)))
        along = random.choice((0.5, random.uniform(-0.4, 1.4)))
        x, y = x1 + along * (x2 - x1) - width / 2, y1 + along * (y2 - y1) - height / 2
        beside = [(x2 + gap, y), (x1 - width - gap, y), (x, y2 + gap), (x, y1 - height - gap)]
        x, y = random.choice(beside)
    if random.random() < 0.9:
        x, y = min(max(x, 0), size[0] - width), min(max(y, 0), size[1] - height)
    return Shape(kind, colour, (x, y, x + width, y + height), angle)


def _rounded(box: Box) -> Box:
    x, y = round(box[0]), round(box[1])
    return x, y, x + round(box[2] - box[0]), y + round(box[3] - box[1])


def _stack(random: Random, first: Shape, colours: list[Rgb]) -> list[Shape]:
    """Shapes of one size in neighbouring cells, where only their size tells like ones apart."""
    kinds = random.choice((("square",), ("square",), TYPES))
    x1, y1, x2, _ = first.box
    side = x2 - x1
    steps = ((0, side), (0, -side), (side, 0), (-side, 0))
    step = random.choice(steps)
    stack, likeness = [], random.choice((0, 0.5, 1))
    for _ in range(random.choice((2, 2, 3, 3, 3, 4, 5))):
        colour = first.colour if random.random() < likeness else random.choice(colours)
        box = (x1, y1, x1 + side, y1 + side)
        stack.append(Shape(random.choice(kinds), colour, box, outline=first.outline))
        step = step if random.random() < 0.8 else random.choice(steps)
        x1, y1 = x1 + step[0], y1 + step[1]
    return stack


def _fits(shape: Shape, others: list[Shape], size: Size) -> bool:
    """Whether enough of every shape would show for a person to name it."""
    area = _shared(shape.box, shape.box)
    if _shared(shape.box, (0, 0, *size)) < (0.8 if area > 60 else 0.999) * area:
        return False
    for other in others:
        shared = _shared(shape.box, other.box)
        if shared < 1e-6:
            continue
        other_area, alike = _shared(other.box, other.box), shape.colour == other.colour
        nested = not alike and shared > 0.99 * area and area < 0.25 * other_area
        allowed = 0 if min(area, other_area) < 40 else 0.2 if alike else 0.35
        if shared > allowed * min(area, other_area) and not nested:
            return False
    return True


def _shared(a: Box, b: Box) -> float:
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    return max(width, 0) * max(height, 0)
