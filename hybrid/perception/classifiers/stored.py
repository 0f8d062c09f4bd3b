"""A classifier that is a CSV of predictions made elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from hybrid.errors import HybridError
from hybrid.formats.namesakes import ImageMatcher
from hybrid.formats.predictions import are_independent, read_scores
from hybrid.notes import note, some
from hybrid.perception.classifiers.base import Classifier, Prediction
from hybrid.perception.classifiers.options import CHECKPOINT_OPTIONS, SETTINGS, ModelOptions


class StoredClassifier(Classifier):
    """It knows images by name, so it has no answer for an edited one."""

    sees_pixels = False

    def __init__(self, path: Path, options: ModelOptions) -> None:
        options.refuse((*CHECKPOINT_OPTIONS, *SETTINGS), f"{path} holds predictions")
        self.name = str(path)
        rows = read_scores(path)
        self._scores = list(rows.values())
        self._matcher = ImageMatcher(list(rows), self.name)
        self._unreported = [image.name for image in rows]
        self.classes = tuple(dict.fromkeys(label for scores in self._scores for label in scores))
        self.multilabel = are_independent(self._scores)

    def lookup(self, paths: Sequence[Path]) -> list[Prediction | HybridError]:
        """For each image its prediction, or the error that says that there is none."""
        found = self._matcher.find(paths)
        # The first set of images is the one that the file is for. Later ones are questions.
        if len(paths) > 1 and self._unreported:
            used = set(found)
            spare = [name for index, name in enumerate(self._unreported) if index not in used]
            if spare and used != {None}:
                note(f"{self.name}: {len(spare):,} predictions match no image: {some(spare)}.")
            self._unreported = []
        return [
            HybridError(f"{path}: {self.name} has no row for it.")
            if index is None
            else dict(self._scores[index])
            for path, index in zip(paths, found, strict=True)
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
