"""From the numbers that a network gives to the probabilities of named classes."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.errors import HybridError
from hybrid.notes import note
from hybrid.perception.classifiers.base import Classifier, Prediction
from hybrid.perception.classifiers.preprocessing import BATCH_PIXELS, Array, Preprocessing

Scores = NDArray[np.float64]
SLACK = 5e-3
"""How far half-precision arithmetic can take probabilities from their bounds and their sum."""


class ArrayClassifier(Classifier):
    """A model that takes a batch of numbers, and gives a row of scores for each image."""

    preprocessing: Preprocessing
    outputs: str | None = None
    """Logits (log-probabilities are such) or probabilities; None until it has been found out."""
    batch_pixels: int = BATCH_PIXELS

    @abstractmethod
    def run(self, batch: Array) -> Any:
        """What the model returns for preprocessed images."""

    def predict(
        self, images: Sequence[Image.Image], paths: Sequence[Path] | None = None
    ) -> list[Prediction]:
        predictions = []
        for batch in self.preprocessing.batches(images, self.batch_pixels):
            outputs = self.settle_outputs(batch[0])
            scores = as_scores(self.run(batch), len(batch), self.name)
            predictions += named(self, probabilities(scores, outputs, self.name))
        return predictions

    def settle_outputs(self, example: Array) -> str:
        """Whether the model gives logits or probabilities.

        One image cannot tell, as 0.3 may be either. But a softmax or sigmoid holds the scores
        within 0..1 whatever the input, and nothing else does for inputs far out of range.
        """
        if self.outputs is None:
            noise = np.random.default_rng(0).standard_normal(example.shape, np.float32)
            probes = (noise, noise * 300, noise * 0 + 300, noise * 0 - 300, noise * 0)
            # NaN, which such inputs can cause, fails both comparisons and so says nothing.
            rows = (as_scores(self.run(probe[None]), 1, self.name) for probe in probes)
            unbounded = any(((row < -SLACK) | (row > 1 + SLACK)).any() for row in rows)
            self.outputs = "logits" if unbounded else "probabilities"
        return self.outputs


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


def probabilities(scores: Scores, outputs: str, name: str) -> Scores:
    """Scores as probabilities. A single score is that of the second of two classes."""
    if np.isnan(scores).any() or not np.isfinite(scores.max(axis=1)).all():
        raise HybridError(f"{name} returned a score that is not a finite number.")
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


def named(classifier: Classifier, rows: Scores) -> list[Prediction]:
    """Rows of probabilities under the classifier's class names, or else under numbers."""
    count = rows.shape[1]
    if classifier.classes is None:
        note(f"{classifier.name} does not name its classes, so they are numbered. See --classes.")
        classifier.classes = tuple(map(str, range(count)))
    if len(classifier.classes) != count:
        raise HybridError(
            f"{classifier.name} scores {count} classes, but {len(classifier.classes)} are named."
        )
    return [dict(zip(classifier.classes, row, strict=True)) for row in rows.tolist()]
