"""One label of a multi-label model, as a model of two classes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from hybrid.explain.reference import NEGATIVE, Reference
from hybrid.perception.classifiers import Classifier, Prediction, top


class OneLabel(Classifier):
    """Says `label` where `base` gives it, and "other" where it does not."""

    def __init__(self, base: Classifier, label: str) -> None:
        self.base, self.label = base, label
        self.name, self.sees_pixels = base.name, base.sees_pixels
        self.classes = label, NEGATIVE if label != NEGATIVE else f"not {label}"

    @property
    def fingerprint(self) -> str | None:
        return self.base.fingerprint and f"{self.base.fingerprint} {self.label}"

    def predict(
        self, images: Sequence[Image.Image], paths: Sequence[Path] | None = None
    ) -> list[Prediction]:
        return [self.answer(scores) for scores in self.base.predict(images, paths)]

    def answer(self, scores: Mapping[str, float]) -> Prediction:
        """From the answer of `base`."""
        assert self.classes
        score = scores.get(self.label, 0.0)
        return dict(zip(self.classes, (score, 1 - score), strict=True))

    def reference(self, whole: Reference) -> Reference:
        """The same images, with these answers. One true label an image cannot judge them."""
        scores = tuple(map(self.answer, whole.scores))
        pairs = zip(whole.scenes, scores, strict=True)
        scenes = tuple(replace(scene, label=top(answer)[0]) for scene, answer in pairs)
        return replace(whole, scenes=scenes, scores=scores, truths=(None,) * len(whole))
