"""From the numbers that a network gives to the probabilities of named classes."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.errors import HybridError
from hybrid.notes import note
from hybrid.perception.classifiers.base import Classifier, Prediction, distinct
from hybrid.perception.classifiers.depth import Depths
from hybrid.perception.classifiers.preprocessing import BATCH_PIXELS, Array, Preprocessing

Scores = NDArray[np.float64]
SLACK = 5e-3
"""How far half-precision arithmetic can take probabilities from their bounds."""
SUM_SLACK = 0.05
"""How far rounding, or 8-bit arithmetic, can take their sum from 1."""
OTHER = "other"
"""The class of images that lack the one class of a model with one output."""
BLANK = (224, 224)
"""The size of a made-up image, for a model that has not yet been given a real one."""


class ArrayClassifier(Classifier):
    """A model that takes a batch of numbers, and gives a row of scores for each image."""

    preprocessing: Preprocessing
    outputs: str | None = None
    """Logits (log-probabilities are such) or probabilities; None until it has been found out."""
    scores: str | None = None
    """Which of several outputs holds the class scores; None until it has been found out."""
    batch_pixels: int = BATCH_PIXELS
    _multilabel: bool | None = None
    _shape: tuple[int, ...] | None = None

    @abstractmethod
    def run(self, batch: Array) -> Any:
        """What the model returns for preprocessed images."""

    @abstractmethod
    def ends_in_layer(self, batch: Array) -> bool:
        """Whether its scores come straight from a layer, with no softmax, sigmoid or the like."""

    @property
    def multilabel(self) -> bool:
        # Where every answer came from the cache or from workers, it has not been run here.
        with suppress(HybridError):
            self.settle_outputs()
        return bool(self._multilabel)

    @multilabel.setter
    def multilabel(self, value: bool) -> None:
        self._multilabel = value

    def predict(
        self, images: Sequence[Image.Image], paths: Sequence[Path] | None = None
    ) -> list[Prediction]:
        for image in images if self.preprocessing.bits is None else ():
            self._depths.check(image)
        predictions = []
        for batch in self.preprocessing.batches(images, self.batch_pixels):
            self._shape = batch.shape[1:]
            outputs = self.settle_outputs()
            scores = as_scores(self.run(batch), len(batch), self.name)
            rows = probabilities(scores, outputs, self.name, bool(self._multilabel))
            predictions += named(self, rows, scores.shape[1] == 1)
        return predictions

    def noise(self) -> Array:
        """A batch of one made-up input, shaped like the last real one."""
        shape = self._shape or self.preprocessing(Image.new("RGB", BLANK)).shape
        return np.random.default_rng(0).standard_normal((1, *shape), np.float32)

    def settle_outputs(self) -> str:
        """Whether the model gives logits or probabilities, and with that `multilabel`.

        One image cannot tell, as 0.3 may be either. A score outside 0..1 for some made-up input
        does, but layer normalisation can keep logits inside whatever the input. So scores that
        stay inside are probabilities if they add up to 1, or else if something has squashed them.
        """
        if self.outputs is None or (self.outputs != "logits" and self._multilabel is None):
            noise, rows = self.noise(), []
            for probe in (noise, noise * 300, noise * 0 + 300, noise * 0 - 300, noise * 0):
                rows.append(as_scores(self.run(probe), 1, self.name))
                if unbounded(rows[-1]):
                    self.outputs = self.outputs or "logits"
                    break
            scores = np.vstack(rows)
            single = scores.shape[1] == 1
            if self.outputs is None:
                raw = (single or independent(scores)) and self.ends_in_layer(noise)
                self.outputs = "logits" if raw else "probabilities"
            if self._multilabel is None:
                self._multilabel = self.outputs != "logits" and independent(scores)
                if self._multilabel:
                    note_independent(self.name)
        return self.outputs

    @cached_property
    def _depths(self) -> Depths:
        advice = "If it was trained otherwise, pass --bits 16, say, or --bits stored."
        return Depths(self.name, advice)


def unbounded(scores: Scores) -> bool:
    """Whether a score is no probability. NaN, which made-up inputs can cause, says nothing."""
    return bool(((scores < -SLACK) | (scores > 1 + SLACK)).any())


def independent(scores: Scores) -> bool:
    """Whether some row of several probabilities does not add up to 1."""
    return scores.shape[1] > 1 and bool((abs(scores.sum(1) - 1) > SUM_SLACK).any())


def note_independent(name: str) -> None:
    """Say that a model has turned out to be multi-label."""
    note(
        f"the scores of {name} do not add up to 1, so it is taken for a multi-label model and "
        "they are left as they are. If they are logits, pass --outputs logits."
    )


def as_scores(result: Any, count: int, name: str) -> Scores:
    """A model's result as one row for each of `count` images."""
    try:
        result = result.detach().cpu().double() if hasattr(result, "detach") else result
        scores = np.asarray(result, np.float64)
    except (ValueError, TypeError, RuntimeError):
        found = f"a {type(result).__name__} that is no table of numbers"
    else:
        if scores.ndim == 0 and count == 1 and result is not None:
            return scores.reshape(1, 1)
        if count == 1 and scores.ndim == 1 and scores.size:  # After a bare .squeeze().
            return scores[None]
        if (
            scores.shape[:1] == (count,)
            and scores.size
            and sum(n > 1 for n in scores.shape[1:]) < 2
        ):
            return scores.reshape(count, -1)
        found = "None" if result is None else f"the shape {scores.shape}"
    raise HybridError(
        f"{name} returned {found} for {count} image{'s' * (count != 1)}. "
        "A classifier gives one row of class scores, or one {class: probability}, for each image."
    )


def probabilities(scores: Scores, outputs: str, name: str, multilabel: bool) -> Scores:
    """Scores as probabilities. A single score is that of the second of two classes."""
    if np.isnan(scores).any() or not np.isfinite(scores.max(axis=1)).all():
        raise HybridError(f"{name} returned a score that is not a finite number.")
    if outputs == "logits" and multilabel and scores.shape[1] > 1:
        return np.exp(-np.logaddexp(0, -scores))
    if outputs == "logits":
        if scores.shape[1] == 1:
            scores = np.hstack([np.zeros_like(scores), scores])
        powers = np.exp(scores - scores.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)
    if (wrong := scores[(scores < -SLACK) | (scores > 1 + SLACK)]).size:
        raise HybridError(
            f"{name} returned {wrong[0]:g}, which is no probability. "
            "If it gives logits, pass --outputs logits."
        )
    scores = scores.clip(0, 1)
    return np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores


def both_classes(own: tuple[str, ...]) -> tuple[str, ...]:
    """The two classes of a model with one output, of which the second may be all that is named."""
    return distinct((*own, OTHER))[::-1] if len(own) == 1 else own


def named(classifier: Classifier, rows: Scores, single: bool) -> list[Prediction]:
    """Rows of probabilities under the classifier's class names, or else under numbers.

    `single` says that they were made from one score for each image.
    """
    count = rows.shape[1]
    if classifier.classes is None:
        note(f"{classifier.name} does not name its classes, so they are numbered. See --classes.")
        classifier.classes = tuple(map(str, range(count)))
    if len(classifier.classes) == 1 and count == 2 and single:
        classifier.classes = both_classes(classifier.classes)
    if len(classifier.classes) != count:
        raise HybridError(
            f"{classifier.name} scores {count} classes, but {len(classifier.classes)} are named."
        )
    return [dict(zip(classifier.classes, row, strict=True)) for row in rows.tolist()]
