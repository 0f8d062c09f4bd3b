"""Qualities of a whole image, such as blur and brightness: how to measure and to change each."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageFilter

from hybrid.perception.colour import colour_name

REVISION = "qualities 2"
"""Part of the key of every cached scene."""
SIDE = 256
"""A larger image is measured at this size, which is about what a network sees of it."""
GROUND = ("background", "shade")
"""The properties that describe what the image's border shows."""

Plane = NDArray[np.float32]


class _View:
    """An image as the measures need it, each form made on first use."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image

    @cached_property
    def reduced(self) -> Image.Image:
        scale = SIDE / max(self.image.size)
        size = max(round(self.image.width * scale), 1), max(round(self.image.height * scale), 1)
        if scale >= 1:
            return self.image
        return self.image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)

    @cached_property
    def colours(self) -> Plane:
        """Red, green and blue in 0..1, each a plane of at most about a hundred pixels a side."""
        pixels = np.asarray(self.reduced)
        step = 1 + max(pixels.shape) // 128
        return (pixels[::step, ::step].transpose(2, 0, 1) / 255).astype(np.float32, order="C")

    @cached_property
    def grey(self) -> Plane:
        return np.asarray(self.reduced.convert("L"), np.float32)


@dataclass(frozen=True)
class Quality:
    """A number that describes an image, the words for its ends, and a way to change it."""

    name: str
    read: Callable[[_View], float] = field(repr=False)
    shift: Callable[[Image.Image, float], Image.Image] = field(repr=False)
    """Gives an image less of it, down to -1, or more, up to 1."""
    changed: tuple[str | None, str]
    """An image that was given less, and more. None where the change cannot be undone."""
    attribute: str | None = None
    words: tuple[tuple[str, float, float], ...] = ()
    """The values of `attribute`, each with the range of the number in which it is true."""
    fades: bool = False
    """Whether an image can lose it for good, so that giving it more is only an imitation."""

    def of(self, image: Image.Image) -> float:
        """Its value for an RGB image."""
        return self.read(_View(image))

    def word(self, value: float) -> str | None:
        """What a person would call an image that has this value, if anything."""
        return next((word for word, low, high in self.words if low <= value < high), None)

    def amount(self, image: Image.Image, target: float) -> float:
        """The least shift that takes `image` to `target`; 0 where that would undo damage."""
        way = 1.0 if target > self.of(image) else -1.0
        if way < 0 and self.changed[0] is None:
            return 0.0
        short, enough = 0.0, 1.0
        for _ in range(6):
            middle = (short + enough) / 2
            # Squared, as small changes need the finer steps.
            if (self.of(self.shift(image, way * middle**2)) - target) * way >= 0:
                enough = middle
            else:
                short = middle
        return way * enough**2

    def set(self, image: Image.Image, target: float) -> Image.Image:
        """`image`, changed just enough to reach `target`, or as far as it can be."""
        return self.shift(image, amount) if (amount := self.amount(image, target)) else image


def measure(image: Image.Image) -> dict[str, str | float]:
    """The properties of an RGB image, for its scene: each quality's number, and the words."""
    view = _View(image)
    found: dict[str, str | float] = {}
    for quality in QUALITIES.values():
        found[quality.name] = value = round(float(quality.read(view)), 4)
        if quality.attribute and (word := quality.word(value)):
            found[quality.attribute] = word
    return found | _ground(view.colours)


def _ground(planes: Plane) -> dict[str, str]:
    """A background has a colour only where most of the border is near that colour."""
    border = np.hstack([planes[:, 0], planes[:, -1], planes[:, :, 0], planes[:, :, -1]])
    usual = np.sort(border)[:, border.shape[1] // 2]
    if (np.abs(border - usual[:, None]).max(0) < 0.15).mean() < 2 / 3:
        return {}
    shade = "pale" if usual.mean() >= 0.5 else "dark"
    return {"background": colour_name(*(255 * usual).tolist()), "shade": shade}


def _sharpness(view: _View) -> float:
    """Curvature against slope, which is the same for a faint picture as for a bold one."""
    slopes = [np.diff(view.grey, axis=axis) for axis in (0, 1)]
    bends = [np.diff(slope, axis=axis) for axis, slope in enumerate(slopes)]
    bend, slope = (sum(float(np.vdot(one, one)) for one in pair) for pair in (bends, slopes))
    return (bend / slope) ** 0.5 / 2 if slope else 0.0


def _noise(view: _View) -> float:
    """Immerkaer's filter, in the quietest blocks, where texture is not taken for noise."""
    rest = np.abs(np.diff(np.diff(view.grey, 2, axis=0), 2, axis=1))
    rows, columns = (side // 8 for side in rest.shape)
    if not rows or not columns:
        return 0.0
    blocks = rest[: rows * 8, : columns * 8].reshape(rows, 8, columns, 8).mean((1, 3))
    deviation = float(np.sort(blocks, axis=None)[blocks.size // 20]) / 4
    return min(deviation / 64, 1.0)


def _blockiness(view: _View) -> float:
    """How much larger the steps are at the edges of JPEG's blocks than inside them."""
    left, top = (max(side - SIDE, 0) // 16 * 8 for side in view.image.size)
    box = left, top, min(left + SIDE, view.image.width), min(top + SIDE, view.image.height)
    grey = np.asarray(view.image.crop(box).convert("L"), np.int16)
    if min(grey.shape) < 16:
        return 0.0
    steps = [np.minimum(np.abs(np.diff(one, axis=0)), 16).mean(1) for one in (grey, grey.T)]
    edge, every = (sum(step[at].mean() for step in steps) for at in (np.s_[7::8], np.s_[:]))
    return max(float((edge - every) / (edge + 1)), 0.0)


def _saturation(view: _View) -> float:
    value = view.colours.max(0)
    return float(((value - view.colours.min(0)) / np.maximum(value, 0.1)).mean())


def _cast(weights: tuple[float, ...], view: _View) -> float:
    return 0.5 + float(view.colours.mean((1, 2)) @ weights) / 2


def _lit(image: Image.Image, amount: float) -> Image.Image:
    levels = np.arange(256.0)
    lit = levels * (1 + amount) if amount < 0 else levels * (1 + 3 * amount) + 255 * amount**3
    return image.point(lit.round().clip(0, 255).astype(int).tolist() * 3)


def _tinted(weights: tuple[float, ...], image: Image.Image, amount: float) -> Image.Image:
    table = np.arange(256) + 128 * amount * np.array(weights)[:, None]
    return image.point(table.round().clip(0, 255).astype(int).ravel().tolist())


def _contrasted(image: Image.Image, amount: float) -> Image.Image:
    return ImageEnhance.Contrast(image).enhance(8**amount)


def _saturated(image: Image.Image, amount: float) -> Image.Image:
    return ImageEnhance.Color(image).enhance(1 + 6 * amount if amount > 0 else (1 + amount) ** 4)


def _focused(image: Image.Image, amount: float) -> Image.Image:
    scale = max(max(image.size) / SIDE, 1)
    if amount < 0:
        return image.filter(ImageFilter.GaussianBlur(-5 * amount * scale))
    return image.filter(ImageFilter.UnsharpMask(scale, round(600 * amount), 0))


@cache
def _grain() -> Plane:
    return np.random.default_rng(0).standard_normal((SIDE, SIDE, 3), np.float32)


def _noised(image: Image.Image, amount: float) -> Image.Image:
    tiles = 1 + (image.height - 1) // SIDE, 1 + (image.width - 1) // SIDE, 1
    grain = np.tile(_grain(), tiles)[: image.height, : image.width]
    return Image.fromarray((np.asarray(image) + 120 * amount * grain).clip(0, 255).astype(np.uint8))


def _compressed(image: Image.Image, amount: float) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=round(90 ** (1 - amount**0.5)))
    return Image.open(file).convert("RGB")


def _stretched(powers: tuple[float, float], image: Image.Image, amount: float) -> Image.Image:
    width, height = (
        max(round(side * 4 ** (power * amount)), 1)
        for side, power in zip(image.size, powers, strict=True)
    )
    return image.resize((width, height), Image.Resampling.BILINEAR)


_WARM, _GREEN, _ANY = (1.0, 0.0, -1.0), (-0.5, 1.0, -0.5), float("inf")

QUALITIES: Mapping[str, Quality] = {
    quality.name: quality
    for quality in (
        Quality("noise", _noise, _noised, (None, "made noisy"), "grain", (("noisy", 0.06, _ANY),)),
        Quality(
            "brightness",
            lambda view: float(view.colours.mean()),
            _lit,
            ("darkened", "brightened"),
            "lighting",
            (("dark", 0, 0.28), ("bright", 0.65, _ANY)),
        ),
        Quality(
            "saturation",
            _saturation,
            _saturated,
            ("drained of colour", "made more colourful"),
            "palette",
            (("grey", 0, 0.01), ("colourful", 0.1, _ANY)),
            fades=True,
        ),
        Quality(
            "sharpness",
            _sharpness,
            _focused,
            ("blurred", "sharpened"),
            "focus",
            (("blurred", 0, 0.47), ("sharp", 0.47, _ANY)),
            fades=True,
        ),
        Quality(
            "blockiness",
            _blockiness,
            _compressed,
            (None, "heavily compressed"),
            "compression",
            (("compressed", 0.22, _ANY),),
        ),
        Quality(
            "contrast",
            lambda view: 2 * float(view.colours.mean(0).std()),
            _contrasted,
            ("given less contrast", "given more contrast"),
        ),
        Quality(
            "warmth", partial(_cast, _WARM), partial(_tinted, _WARM), ("tinted blue", "tinted red")
        ),
        Quality(
            "greenness",
            partial(_cast, _GREEN),
            partial(_tinted, _GREEN),
            ("tinted purple", "tinted green"),
        ),
        Quality(
            "aspect_ratio",
            lambda view: view.image.width / view.image.height,
            partial(_stretched, (0.5, -0.5)),
            ("made taller", "made wider"),
            "shape",
            (("tall", 0, 0.95), ("square", 0.95, 1.05), ("wide", 1.05, _ANY)),
        ),
        Quality(
            "resolution",
            lambda view: (view.image.width * view.image.height) ** 0.5,
            partial(_stretched, (1, 1)),
            ("made smaller", "made larger"),
        ),
    )
}
"""One change to an image moves several. Of those that fit alike, the earlier is its cause."""
ATTRIBUTES = frozenset(
    {*QUALITIES, *GROUND, *(q.attribute for q in QUALITIES.values() if q.attribute)}
)
"""Every property that `measure` may give."""
