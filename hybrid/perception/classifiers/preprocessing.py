"""From an image to the numbers that a network takes."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.errors import HybridError, require
from hybrid.formats.images import as_shown
from hybrid.notes import note
from hybrid.perception.classifiers.depth import deep_copy, deep_levels
from hybrid.perception.classifiers.options import PIXEL_OPTIONS, STORED, Bits, ModelOptions

Array = NDArray[np.float32]
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""How Pillow makes grey of red, green and blue."""
BATCH_PIXELS = 4 * 224 * 224
"""Larger batches are slower on a CPU, as their feature maps no longer fit in its cache."""


@dataclass(frozen=True)
class Preprocessing:
    """Resize, crop, scale to 0..1 and normalise, as torchvision's transforms do."""

    size: tuple[int, int] | None = None
    """The width and height that the network gets; None leaves each image as it is."""
    resize: int | None = None
    """The shorter side is made this long and `size` is cut from the centre; None cuts nothing."""
    interpolation: Literal["nearest", "bilinear", "bicubic", "lanczos"] = "bilinear"
    mean: tuple[float, ...] = (0.0, 0.0, 0.0)
    std: tuple[float, ...] = (1.0, 1.0, 1.0)
    grey: bool = False
    processor: dict[str, Any] | None = None
    """The settings of a Hugging Face image processor, which then does all the work."""
    squash: bool = False
    """`resize` gives the image the shape of `size`, in place of keeping its own."""
    fit: Literal["shorter", "cover", "border"] = "shorter"
    """As timm does: the image covers that shape, or lies within it on a border of the mean."""
    bits: Bits = None

    def __call__(self, image: Image.Image) -> Array:
        """One image as channels, rows and columns."""
        image = image if image.mode == "RGB" else as_shown(image)
        if self.processor:
            batch = self.image_processor(deep_copy(image, self.bits), return_tensors="pt")
            return batch["pixel_values"][0].float().numpy()
        mean, std = self._moments[:, :, None, None]
        if (levels := deep_levels(image, self.bits)) is None:
            fill = tuple(round(255 * value) for value in mean.ravel().tolist())
            pixels = np.asarray(self._resized(image.convert("L") if self.grey else image, fill))
            values = np.atleast_3d(pixels).transpose(2, 0, 1).astype(np.float32, order="C") / 255
        else:
            levels = np.atleast_3d(levels @ LUMA if self.grey and levels.ndim == 3 else levels)
            planes = zip(levels.transpose(2, 0, 1), mean.ravel().tolist(), strict=False)
            values = np.array([self._resized(Image.fromarray(p), fill) for p, fill in planes])
        return (values - mean) / std

    def batches(self, images: Iterable[Image.Image], pixels: int = BATCH_PIXELS) -> Iterator[Array]:
        """The images in order, in batches of one shape and a bounded size."""
        batch: list[Array] = []
        for array in map(self, images):
            if batch and (
                array.shape != batch[0].shape or (len(batch) + 1) * array[0].size > pixels
            ):
                yield np.stack(batch)
                batch = []
            batch.append(array)
        if batch:
            yield np.stack(batch)

    def adjusted(self, options: ModelOptions) -> "Preprocessing":
        """This preprocessing, with whatever the user has set in place of its own."""
        if self.processor:
            options.refuse(PIXEL_OPTIONS, "this model comes with its own image processor")
            if options.bits == STORED:
                raise HybridError("--bits stored does not apply: an image processor takes 8 bits.")
        size = options.size or self.size
        resize = options.resize or (None if options.size else self.resize)
        if options.resize and (not size or options.resize < min(size)):
            raise HybridError("--resize needs a --size, no larger, to cut from the centre.")
        # Nobody means ImageNet's mean on pixels of 0..255, or its std on pixels with no mean.
        mean = options.mean or ((0.0,) * 3 if _only_scales(options.std) else self.mean)
        uncentred = options.mean is not None and not any(options.mean) and any(self.mean)
        std = options.std or ((1.0,) * 3 if uncentred else self.std)
        own = replace(self, squash=False, fit="shorter") if options.size or options.resize else self
        bits = options.bits or self.bits
        return replace(own, size=size, resize=resize, mean=mean, std=std, bits=bits)

    def announce(self, model: str, options: ModelOptions, sized: bool = False) -> None:
        """Say what is assumed for a model that states no preprocessing, unless `options` do."""
        if not (
            (sized or options.size) and options.std and (options.mean or _only_scales(options.std))
        ):
            note(
                f"{model} does not state its preprocessing. It gets images {self}. "
                "If it was trained otherwise, pass --size, --resize, --mean and --std."
            )

    def __str__(self) -> str:
        if self.processor:
            return "prepared by the model's own image processor"
        shape = "at their own size"
        if self.size:
            cut = f"resized to {self.resize} and cut" if self.resize else "resized"
            shape = f"{cut} to {self.size[0]}x{self.size[1]}"
        mean, std = (",".join(f"{v:g}" for v in values) for values in self._moments)
        return f"{shape}, {'grey, ' * self.grey}scaled to 0..1, with mean {mean} and std {std}"

    @cached_property
    def _moments(self) -> Array:
        both = [np.resize(values, 1 if self.grey else 3) for values in (self.mean, self.std)]
        return np.array(both, np.float32)

    def _resized(self, image: Image.Image, fill: Any) -> Image.Image:
        if self.size is None:
            return image
        method = Image.Resampling[self.interpolation.upper()]
        if self.resize is None:
            return image.resize(self.size, method)
        shape = self.size if self.squash or self.fit != "shorter" else image.size
        width, height = (int(self.resize * side / min(shape)) for side in shape)
        if not self.squash and self.fit != "shorter":
            scale = (min if self.fit == "border" else max)(
                width / image.width, height / image.height
            )
            width, height = (max(round(side * scale), 1) for side in image.size)
        spare = width - self.size[0], height - self.size[1]
        left, top = (round(gap / 2) if gap >= 0 else -(-gap // 2) for gap in spare)
        ground = Image.new(image.mode, self.size, fill)
        ground.paste(image.resize((width, height), method), (-left, -top))
        return ground

    @cached_property
    def image_processor(self) -> Any:
        """What `processor` describes."""
        assert self.processor
        transformers = require("transformers", "hf", "A Hugging Face model")
        kind = getattr(transformers, str(self.processor.get("image_processor_type")), None)
        if not (isinstance(kind, type) and issubclass(kind, transformers.BaseImageProcessor)):
            raise HybridError("The model names an image processor that transformers does not have.")
        return kind.from_dict(self.processor)  # type: ignore[attr-defined]


def _only_scales(std: tuple[float, ...] | None) -> bool:
    """Whether --std leaves pixels at 0..1, or takes them to 0..255."""
    return std is not None and all(s == 1 or math.isclose(s, 1 / 255, rel_tol=0.03) for s in std)


def torchvision_preprocessing(weights: Any) -> Preprocessing:
    """The preprocessing that goes with a member of one of torchvision's weight enums."""
    preset = weights.transforms()
    side = preset.crop_size[0]
    mean, std = tuple(preset.mean), tuple(preset.std)
    return Preprocessing((side, side), preset.resize_size[0], preset.interpolation.value, mean, std)


def timm_preprocessing(config: Mapping[str, Any]) -> Preprocessing:
    """The preprocessing in a timm model's `pretrained_cfg`."""
    channels, height, width = config["input_size"]
    mode = config.get("crop_mode")
    resize = math.floor(min(width, height) / (config.get("crop_pct") or 0.875))
    return Preprocessing(
        (width, height),
        resize,
        config.get("interpolation", "bicubic"),
        tuple(config["mean"]),
        tuple(config["std"]),
        grey=channels == 1,
        squash=mode == "squash",
        fit="border" if mode == "border" else "shorter" if width == height else "cover",
    )
