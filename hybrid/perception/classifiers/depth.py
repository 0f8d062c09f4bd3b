"""What a model gets of an image with more than 8 bits a channel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.errors import HybridError
from hybrid.formats.images import deep_picture
from hybrid.formats.scans import scan_of
from hybrid.notes import note
from hybrid.perception.classifiers.options import STORED, Bits


def deep_levels(image: Image.Image, bits: Bits) -> NDArray[np.float32] | None:
    """A scan's values, with black as 0 and white as 1; None for an ordinary image."""
    if (scan := scan_of(image)) is None:
        return None
    values = scan.values_of(image).astype(np.float32)
    if bits is None:
        return (values - np.float32(scan.black)) / np.float32(scan.white - scan.black)
    if isinstance(bits, str):
        return values
    if scan.values.max() >= 2**bits:
        raise HybridError(f"--bits {bits} is too few: an image has the value {scan.values.max()}.")
    return values / np.float32(2**bits - 1)


def deep_copy(image: Image.Image, bits: Bits) -> Any:
    """A copy for code that takes Pillow images: RGB, unless a scan is wanted as it is stored."""
    if bits is None or (scan := scan_of(image)) is None:
        return image.convert("RGB")
    if bits == STORED:
        values = scan.values_of(image)
        return deep_picture(values) if values.ndim == 2 else values  # Pillow has no mode for it.
    levels = deep_levels(image, bits)
    assert levels is not None
    return Image.fromarray((levels.clip(0, 1) * 255).round().astype(np.uint8)).convert("RGB")


class Depths:
    """Says how scans are read while --bits does not, and refuses a series that is read unevenly."""

    def __init__(self, model: str, advice: str) -> None:
        self._model, self._advice = model, advice
        self._by_size: dict[tuple[int, ...], int] = {}
        self._said: set[str] = set()

    def check(self, image: Image.Image) -> None:
        """Take note of one image that the model is about to get."""
        if (scan := scan_of(image)) is None or not scan.values.any():
            return
        whole = scan.bits >= 8
        if (kind := f"{scan.bits}-bit" if whole else "floating-point") not in self._said:
            self._said.add(kind)
            note(
                f"{self._model} gets {kind} images with {scan.black:g} as black and "
                f"{scan.white:g} as white. {self._advice}"
            )
        if whole and (bits := self._by_size.setdefault(scan.values.shape, scan.bits)) != scan.bits:
            fewer, more = sorted((bits, scan.bits))
            raise HybridError(
                f"Some of these images fit in {fewer} bits and others need {more}, so they may be "
                f"dark ones or of another kind. Pass --bits {more} to put all on one scale, or "
                "--bits stored for the values as they are."
            )
