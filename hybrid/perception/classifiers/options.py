"""What users tell us about a model whose files do not."""

import csv
import json
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_text
from hybrid.perception.classifiers.base import distinct
from hybrid.scene import MIN_SCORE

OUTPUTS = ("logits", "probabilities")
MAX_SIDE = 8192
PIXEL_OPTIONS = ("size", "resize", "mean", "std")
CLASS_KEYS = (
    "classes",
    "class_names",
    "class_to_idx",
    "idx_to_class",
    "id2label",
    "names",
    "labels",
)
"""Where people keep class names: in a checkpoint, in metadata, or on a module."""


@dataclass(frozen=True)
class ModelOptions:
    """Checked options; None leaves a matter to the model."""

    arch: str | None = None
    classes: tuple[str, ...] | None = None
    size: tuple[int, int] | None = None
    resize: int | None = None
    mean: tuple[float, ...] | None = None
    std: tuple[float, ...] | None = None
    outputs: str | None = None
    annotations: Path | None = None
    """With `min_score`, for a model that looks at objects as well as pixels."""
    min_score: float = MIN_SCORE

    @staticmethod
    def of(
        *,
        arch: str | None = None,
        classes: StrPath | Sequence[object] | None = None,
        size: int | str | Sequence[int] | None = None,
        resize: int | None = None,
        mean: float | str | Sequence[float] | None = None,
        std: float | str | Sequence[float] | None = None,
        outputs: str | None = None,
        annotations: StrPath | None = None,
        min_score: float = MIN_SCORE,
    ) -> "ModelOptions":
        """Options from values as they are typed on a command line or passed in Python."""
        if outputs not in (None, *OUTPUTS):
            raise HybridError(f'--outputs is {" or ".join(OUTPUTS)}, not "{outputs}".')
        spread = _numbers("std", std, 3, "0.229,0.224,0.225")
        if spread and min(spread) <= 0:
            raise HybridError(f"--std {std}: each value must be above 0.")
        centre = _numbers("mean", mean, 3, "0.485,0.456,0.406")
        if centre and max(centre) > 10:
            raise HybridError(
                f"--mean {mean}: pixels run from 0 to 1 here, so divide --mean and --std by 255."
            )
        if resize is not None and not 1 <= resize <= MAX_SIDE:
            raise HybridError(f"--resize {resize}: a side is from 1 to {MAX_SIDE} pixels.")
        return ModelOptions(
            arch,
            None if classes is None else _classes(classes),
            image_size(size),
            resize,
            centre,
            spread,
            outputs,
            None if annotations is None else Path(annotations).absolute(),
            min_score,
        )

    def refuse(self, names: Sequence[str], reason: str) -> None:
        """Stop if any of these options is given, rather than ignore it."""
        if given := [name for name in names if getattr(self, name) is not None]:
            raise HybridError(f"--{given[0]} does not apply: {reason}.")


def image_size(size: int | str | Sequence[int] | None) -> tuple[int, int] | None:
    """Width and height from 224, "224", "320x240" or a pair."""
    sides = _numbers("size", size, 2, "320x240")
    if sides and not all(side.is_integer() and 1 <= side <= MAX_SIDE for side in sides):
        raise HybridError(f"--size {size}: a side is from 1 to {MAX_SIDE} pixels.")
    return (int(sides[0]), int(sides[1])) if sides else None


def listed_classes(names: Any) -> list[str] | None:
    """Class names in the order of the outputs, from a list, {name: index} or {index: name}."""
    if isinstance(names, Mapping) and "id2label" in names:
        names = names["id2label"]
    if isinstance(names, Mapping) and names:
        if all(isinstance(index, int) for index in names.values()):
            return [str(name) for name in sorted(names, key=names.__getitem__)]
        if all(str(index).isdecimal() for index in names):
            names = [names[index] for index in sorted(names, key=int)]
    if isinstance(names, list | tuple) and names:
        return [str(name[-1] if isinstance(name, list) and name else name) for name in names]
    return None


def _classes(classes: Any) -> tuple[str, ...]:
    names: list[str] | None
    if not isinstance(classes, str | os.PathLike):
        names = listed_classes(classes if isinstance(classes, Mapping) else list(classes))
    elif classes and os.path.isdir(classes):  # noqa: PTH112
        # As torchvision's ImageFolder numbers them.
        names = sorted(entry.name for entry in Path(classes).iterdir() if entry.is_dir())
    elif str(classes).lower().endswith(".json"):
        try:
            names = listed_classes(json.loads(read_text(classes)))
        except (ValueError, RecursionError) as error:
            raise HybridError(f"{classes}: bad JSON: {error}.") from error
    elif str(classes).lower().endswith((".txt", ".names")) or os.path.isfile(classes):  # noqa: PTH113
        names = [line.strip() for line in read_text(classes).splitlines() if line.strip()]
    else:
        names = [name.strip() for name in next(csv.reader([str(classes)], skipinitialspace=True))]
    if not names or "" in names:
        raise HybridError(f'--classes {classes}: give "cat,dog", or a file with a name a line.')
    return distinct(names)


def _numbers(option: str, value: Any, count: int, example: str) -> tuple[float, ...] | None:
    if value is None:
        return None
    items = re.split(r"[\s,x×]+", value.strip("[]() ")) if isinstance(value, str) else value
    try:
        numbers = tuple(map(float, [items] if isinstance(items, int | float) else items))
    except (ValueError, TypeError):
        numbers = ()
    if len(numbers) not in (1, count) or not all(map(math.isfinite, numbers)):
        raise HybridError(f"--{option} {value}: give one number or {count}, as in {example}.")
    return numbers * (count // len(numbers))
