"""Qualities of a whole image that a model may read in place of its objects."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageFilter

from hybrid.explain.looks import MEASURES, measures

Shift = Callable[[Image.Image, float], Image.Image]
"""Gives an image less of a trait, down to -1, or more, up to 1."""


@dataclass(frozen=True)
class Trait:
    """A weighted sum of an image's measures, and a way to change it."""

    name: str
    weights: Mapping[str, float]
    shift: Shift
    of_objects: bool = False
    """Objects can carry it by themselves, as a red one makes an image redder."""

    def of(self, measured: NDArray[np.float64]) -> NDArray[np.float64]:
        """Its value for each row of MEASURES."""
        return (measured @ [self.weights.get(name, 0.0) for name in MEASURES]).round(6)

    def shifted(self, image: Image.Image, target: float) -> Image.Image:
        """`image`, changed just enough to reach `target`, or as far as it can be."""

        def value(image: Image.Image) -> float:
            return float(self.of(np.array(measures(image))))

        way = 1.0 if target > value(image) else -1.0
        short, enough = 0.0, 1.0
        for _ in range(9):
            middle = (short + enough) / 2
            if (value(self.shift(image, way * middle)) - target) * way >= 0:
                enough = middle
            else:
                short = middle
        return self.shift(image, way * enough)


def _tint(direction: tuple[float, ...], image: Image.Image, amount: float) -> Image.Image:
    table = np.arange(256) + 255 * amount * np.array(direction)[:, None]
    return image.point(table.round().clip(0, 255).astype(int).ravel().tolist())


def _contrast(image: Image.Image, amount: float) -> Image.Image:
    return ImageEnhance.Contrast(image).enhance(8**amount)


def _saturation(image: Image.Image, amount: float) -> Image.Image:
    return ImageEnhance.Color(image).enhance(1 + amount * (6 if amount > 0 else 1))


def _sharpness(image: Image.Image, amount: float) -> Image.Image:
    if amount < 0:
        return image.filter(ImageFilter.GaussianBlur(-5 * amount))
    tile = np.random.default_rng(0).normal(0, 60 * amount, (64, 64, 3)).astype(np.int16)
    grain = np.tile(tile, (1 + image.height // 64, 1 + image.width // 64, 1))
    grainy = np.asarray(image) + grain[: image.height, : image.width]
    return Image.fromarray(grainy.clip(0, 255).astype(np.uint8))


def _stretch(powers: tuple[float, float], image: Image.Image, amount: float) -> Image.Image:
    width, height = (
        max(round(side * 3 ** (power * amount)), 1)
        for side, power in zip(image.size, powers, strict=True)
    )
    return image.resize((width, height), Image.Resampling.BILINEAR)


def _colour(name: str, where: str, weights: tuple[float, ...], of_objects: bool) -> Trait:
    channels = (f"{where}{channel}" for channel in ("red", "green", "blue"))
    direction = tuple(float(np.sign(weight)) for weight in weights)
    named = dict(zip(channels, weights, strict=True))
    return Trait(name, named, partial(_tint, direction), of_objects)


_GREYS = ((1 / 3, 1 / 3, 1 / 3), (0.299, 0.587, 0.114))
_HUES = (
    *((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, -1, 0), (1, 0, -1), (0, 1, -1)),
    *((1, -0.5, -0.5), (-0.5, 1, -0.5), (-0.5, -0.5, 1)),
)

TRAITS = (
    *(_colour("overall brightness", "", grey, False) for grey in _GREYS),
    Trait("overall brightness", {"value": 1}, partial(_tint, (1, 1, 1))),
    *(_colour("background colour", "ground ", mix, False) for mix in (_GREYS[0], *_HUES)),
    Trait("size", {"width": 1, "height": 1}, partial(_stretch, (1, 1))),
    Trait("aspect ratio", {"width": 1, "height": -1}, partial(_stretch, (0.5, -0.5))),
    *(_colour("mean colour", "", hue, True) for hue in _HUES),
    *(Trait("contrast", {name: 1}, _contrast, True) for name in ("contrast", "spread")),
    Trait("saturation", {"saturation": 1}, _saturation, True),
    Trait("sharpness or grain", {"sharpness": 1}, _sharpness, True),
)
"""Of two that fit alike, the earlier is named."""
