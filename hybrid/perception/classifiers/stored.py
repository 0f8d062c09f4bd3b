"""A classifier that is a CSV of predictions made elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from hybrid.errors import HybridError
from hybrid.formats.images import match_images
from hybrid.formats.predictions import read_predictions
from hybrid.perception.classifiers.base import Classifier, Prediction
from hybrid.perception.classifiers.options import PIXEL_OPTIONS, ModelOptions


class StoredClassifier(Classifier):
    """It knows images by name, so it has no answer for an edited one."""

    sees_pixels = False

    def __init__(self, path: Path, options: ModelOptions) -> None:
        options.refuse(("arch", "classes", "outputs", *PIXEL_OPTIONS), f"{path} holds predictions")
        self.name = str(path)
        self._rows = read_predictions(path)
        self.classes = tuple(dict.fromkeys(label for label, _ in self._rows.values()))

    def lookup(self, paths: Sequence[Path]) -> list[Prediction | HybridError]:
        """For each image its prediction, or the error that says that there is none."""
        known = list(self._rows)
        rows = [self._rows.get(path.absolute()) for path in paths]
        if None in rows:
            found = match_images(paths, known, self.name)
            rows = [None if index is None else self._rows[known[index]] for index in found]
        return [
            {row[0]: row[1]} if row else HybridError(f"{path}: {self.name} has no row for it.")
            for path, row in zip(paths, rows, strict=True)
        ]

    def predict(
        self, images: Sequence[Image.Image], paths: Sequence[Path] | None = None
    ) -> list[Prediction]:
        if paths is None:
            raise HybridError(f"{self.name} holds predictions for files, and cannot see an image.")
        predictions = []
        for answer in self.lookup([Path(path) for path in paths]):
            if isinstance(answer, HybridError):
                raise answer
            predictions.append(answer)
        return predictions
