"""How an image looks, apart from its objects: a thumbnail and a few overall measures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.perception.observe import measure_images

REVISION = "looks 2"
"""Names these results in the cache."""
THUMBNAIL = 24
MEASURES = (
    *("red", "green", "blue", "ground red", "ground green", "ground blue"),
    *("value", "contrast", "spread", "saturation", "sharpness", "width", "height"),
)
SAMPLED = 256
"""Of a larger image, about this many rows and columns are measured."""
FEW_COLOURS = 24


@dataclass(frozen=True, slots=True)
class Look:
    """What is kept of an image's pixels."""

    size: tuple[int, int]
    measures: tuple[float, ...]
    """In the order of MEASURES."""
    thumbnail: bytes
    hard_edged: bool
    """It has few colours, so it is a drawing that has never been resampled."""

    @property
    def pixels(self) -> NDArray[np.float32]:
        """The thumbnail, by row, column and channel."""
        flat = np.frombuffer(self.thumbnail, np.uint8)
        return flat.reshape(THUMBNAIL, THUMBNAIL, 3).astype(np.float32)


def look_at(paths: Sequence[Path], jobs: int = 1, scheduler: str | None = None) -> tuple[Look, ...]:
    """The look of each image file."""
    looks = measure_images(look, Look, REVISION, paths, jobs=jobs, scheduler=scheduler)
    return tuple(looks[path] for path in paths)


def look(image: Image.Image) -> Look:
    """Measure an RGB image."""
    thumbnail = image.resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BILINEAR, reducing_gap=4)
    hard_edged = image.getcolors(FEW_COLOURS) is not None
    return Look(image.size, measures(image), thumbnail.tobytes(), hard_edged)


def measures(image: Image.Image) -> tuple[float, ...]:
    """The MEASURES of an RGB image. Sizes are logarithms, and the rest are in levels of 255."""
    pixels = np.asarray(image)
    step = 1 + max(image.size) // SAMPLED
    planes = np.ascontiguousarray(pixels[::step, ::step].transpose(2, 0, 1), np.float32)
    grey, value = planes.mean(0), planes.max(0)
    border = np.hstack([planes[:, 0], planes[:, -1], planes[:, :, 0], planes[:, :, -1]])
    # Neighbouring pixels, as blur and noise vanish from a reduced image.
    steps = np.abs(np.diff(pixels[::step, :, 1].astype(np.float32)))
    return (
        *planes.mean((1, 2)).tolist(),
        *np.sort(border)[:, border.shape[1] // 2].tolist(),
        float(value.mean()),
        float(grey.std()),
        float(planes.std()),
        float((255 * (value - planes.min(0)) / np.maximum(value, 1)).mean()),
        float(steps.mean()) if steps.size else 0.0,
        *map(math.log, image.size),
    )
