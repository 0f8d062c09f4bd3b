"""A classifier that is the user's own function of Pillow images."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hybrid.errors import HybridError
from hybrid.perception.classifiers.base import Classifier, Prediction
from hybrid.perception.classifiers.options import PIXEL_OPTIONS, ModelOptions
from hybrid.perception.classifiers.scores import SLACK, Scores, as_scores, named, probabilities
from hybrid.perception.plugins import users_code

BATCH = 32


class FunctionClassifier(Classifier):
    """It may read any file or state, so it has no fingerprint and is never cached."""

    def __init__(self, function: Callable[..., Any], name: str, options: ModelOptions) -> None:
        options.refuse(("arch", *PIXEL_OPTIONS), f"{name} gets Pillow images, as they are")
        self.function, self.name = function, name
        self.classes, self.outputs = options.classes, options.outputs

    def predict(
        self, images: Sequence[Image.Image], paths: Sequence[Path] | None = None
    ) -> list[Prediction]:
        predictions = []
        for start in range(0, len(images), BATCH):
            # `convert` copies, so a function that draws on its input spoils nothing.
            batch = [image.convert("RGB") for image in images[start : start + BATCH]]
            count = len(batch)
            with users_code(self.name):
                result = self.function(batch)
                result = list(result) if isinstance(result, Iterator) else result
            predictions += self._read(result, count)
        return predictions

    def _read(self, result: Any, count: int) -> list[Prediction]:
        if not (isinstance(result, list | tuple) and any(isinstance(r, Mapping) for r in result)):
            # Unnamed numbers are as likely to be class indexes or a mistake as to be scores.
            scores = as_scores(result, count, self.name)
            if self.classes is None:
                raise HybridError(
                    f"{self.name} returned numbers of the shape {np.shape(result)}. Return one "
                    "{class: probability} for each image, or name the columns with --classes."
                )
            rows = [
                self._probabilities(row, row.sum() - 1 if len(row) > 1 else 0) for row in scores
            ]
            return named(self, np.vstack(rows))
        if len(result) != count:
            raise HybridError(f"{self.name} returned {len(result)} results for {count} images.")
        return [self._mapping(answer) for answer in result]

    def _mapping(self, answer: Any) -> Prediction:
        try:
            scores = {str(label): float(score) for label, score in answer.items()}
        except (AttributeError, TypeError, ValueError, RuntimeError):
            scores = {}
        if not scores:
            raise HybridError(
                f"{self.name} returned {answer!r:.80} for an image, not {{class: probability}}."
            )
        if self.outputs != "logits" and all(0 <= score <= 1 for score in scores.values()):
            return scores
        row = np.array(list(scores.values()))
        if self.outputs is None and len(row) > 1 and row.min() >= 0 and abs(row.sum() - 100) < 0.01:
            row /= 100
        outside = max(-row.min(), row.max() - 1, 0) if len(row) > 1 else 0
        return dict(
            zip(scores, self._probabilities(row, outside)[-len(row) :].tolist(), strict=True)
        )

    def _probabilities(self, row: Scores, excess: float) -> Scores:
        """`excess` is how far the row is from being probabilities."""
        logits = abs(excess) > SLACK or (len(row) > 1 and row.min() < -SLACK)
        outputs = self.outputs or ("logits" if logits else "probabilities")
        return probabilities(row[None], outputs, self.name)[0]
