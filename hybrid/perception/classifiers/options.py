"""What users tell us about a model whose files do not."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.perception.classifiers.classes import given_classes
from hybrid.scene import MIN_SCORE

OUTPUTS = ("logits", "probabilities")
MAX_SIDE = 8192
STORED: Literal["stored"] = "stored"
PIXEL_OPTIONS = ("size", "resize", "mean", "std")
CHECKPOINT_OPTIONS = ("arch", "state", "transform_input")
"""Those that say how to make a network of a file of weights."""
SETTINGS = ("classes", "outputs", "multilabel", "scores", "bits", *PIXEL_OPTIONS)
"""Those that say how to run a model, and to read its answers."""

Bits = int | Literal["stored"] | None
"""How many bits of a deep image are in use, or "stored" for its values as they are."""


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
    multilabel: bool | None = None
    scores: str | None = None
    bits: Bits = None
    state: str | None = None
    transform_input: bool | None = None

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
        multilabel: bool | None = None,
        scores: str | int | None = None,
        bits: int | str | None = None,
        state: str | None = None,
        transform_input: bool | None = None,
    ) -> "ModelOptions":
        """Options from values as they are typed on a command line or passed in Python."""
        if outputs not in (None, *OUTPUTS):
            raise HybridError(f'--outputs is {" or ".join(OUTPUTS)}, not "{outputs}".')
        spread = _numbers("std", std, 3, "0.229,0.224,0.225")
        if spread and min(spread) <= 0:
            raise HybridError(f"--std {std}: each value must be above 0.")
        centre = _numbers("mean", mean, 3, "0.485,0.456,0.406")
        if bits != STORED and max((*(centre or ()), *(spread or ()), 0)) > 10:
            raise HybridError("Pixels run from 0 to 1 here, so divide --mean and --std by 255.")
        if resize is not None and not 1 <= resize <= MAX_SIDE:
            raise HybridError(f"--resize {resize}: a side is from 1 to {MAX_SIDE} pixels.")
        return ModelOptions(
            arch,
            None if classes is None else given_classes(classes),
            image_size(size),
            resize,
            centre,
            spread,
            outputs,
            None if annotations is None else Path(annotations).absolute(),
            min_score,
            multilabel,
            None if scores is None else str(scores),
            _bits(bits),
            state,
            transform_input,
        )

    def refuse(self, names: Sequence[str], reason: str) -> None:
        """Stop if any of these options is given, rather than ignore it."""
        if given := [name for name in names if getattr(self, name) is not None]:
            raise HybridError(f"--{given[0].replace('_', '-')} does not apply: {reason}.")


def image_size(size: int | str | Sequence[int] | None) -> tuple[int, int] | None:
    """Width and height from 224, "224", "320x240" or a pair."""
    sides = _numbers("size", size, 2, "320x240")
    if sides and not all(side.is_integer() and 1 <= side <= MAX_SIDE for side in sides):
        raise HybridError(f"--size {size}: a side is from 1 to {MAX_SIDE} pixels.")
    return (int(sides[0]), int(sides[1])) if sides else None


def _bits(bits: int | str | None) -> Bits:
    if bits is None:
        return None
    if bits != STORED and not (str(bits).isdecimal() and 1 <= int(bits) <= 32):
        raise HybridError(f'--bits {bits}: give a number up to 32, such as 12, or "{STORED}".')
    return STORED if bits == STORED else int(bits)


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
