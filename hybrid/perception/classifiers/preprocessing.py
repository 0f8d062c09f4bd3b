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
from hybrid.notes import note
from hybrid.perception.classifiers.options import PIXEL_OPTIONS, ModelOptions

Array = NDArray[np.float32]
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
BATCH_PIXELS = 16 * 224 * 224
"""A batch of this many takes a ResNet-50 about 200 MB, and larger ones are no faster on a CPU."""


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

    def __call__(self, image: Image.Image) -> Array:
        """One image as channels, rows and columns."""
        image = image if image.mode == "RGB" else image.convert("RGB")
        if self.processor:
            return self._processor(image, return_tensors="pt")["pixel_values"][0].float().numpy()
        image = self._resized(image.convert("L") if self.grey else image)
        values = np.atleast_3d(np.asarray(image)).transpose(2, 0, 1).astype(np.float32, order="C")
        mean, std = np.array([self.mean, self.std], np.float32)[:, : len(values), None, None]
        return (values / 255 - mean) / std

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
        size = options.size or self.size
        resize = options.resize or (None if options.size else self.resize)
        if options.resize and (not size or options.resize < min(size)):
            raise HybridError("--resize needs a --size, no larger, to cut from the centre.")
        mean, std = options.mean or self.mean, options.std or self.std
        squash = self.squash and not (options.size or options.resize)
        return replace(self, size=size, resize=resize, mean=mean, std=std, squash=squash)

    def announce(self, model: str, options: ModelOptions, sized: bool = False) -> None:
        """Say what is assumed for a model that states no preprocessing, unless `options` do."""
        if not ((sized or options.size) and (options.mean or options.std)):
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
        mean, std = (",".join(f"{v:g}" for v in values) for values in (self.mean, self.std))
        return f"{shape}, scaled to 0..1, with mean {mean} and std {std}"

    def _resized(self, image: Image.Image) -> Image.Image:
        if self.size is None:
            return image
        method = Image.Resampling[self.interpolation.upper()]
        if self.resize is None:
            return image.resize(self.size, method)
        shape = self.size if self.squash else image.size
        width, height = (int(self.resize * side / min(shape)) for side in shape)
        left, top = round((width - self.size[0]) / 2), round((height - self.size[1]) / 2)
        box = (left, top, left + self.size[0], top + self.size[1])
        return image.resize((width, height), method).crop(box)

    @cached_property
    def _processor(self) -> Any:
        assert self.processor
        transformers = require("transformers", "hf", "A Hugging Face model")
        kind = getattr(transformers, str(self.processor.get("image_processor_type")), None)
        if not (isinstance(kind, type) and issubclass(kind, transformers.BaseImageProcessor)):
            raise HybridError("The model names an image processor that transformers does not have.")
        return kind.from_dict(self.processor)  # type: ignore[attr-defined]


def torchvision_preprocessing(weights: Any) -> Preprocessing:
    """The preprocessing that goes with a member of one of torchvision's weight enums."""
    preset = weights.transforms()
    side = preset.crop_size[0]
    mean, std = tuple(preset.mean), tuple(preset.std)
    return Preprocessing((side, side), preset.resize_size[0], preset.interpolation.value, mean, std)


def timm_preprocessing(config: Mapping[str, Any]) -> Preprocessing:
    """The preprocessing in a timm model's `pretrained_cfg`."""
    channels, height, width = config["input_size"]
    resize = math.floor(min(width, height) / (config.get("crop_pct") or 0.875))
    return Preprocessing(
        (width, height),
        resize,
        config.get("interpolation", "bicubic"),
        tuple(config["mean"]),
        tuple(config["std"]),
        grey=channels == 1,
        squash=config.get("crop_mode") == "squash",
    )
