"""For a model whose weights are out of reach: remove what must not matter, and then ask it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from hybrid.errors import HybridError
from hybrid.explain.correction.nuisances import Nuisance
from hybrid.explain.correction.refitting import Head, Matrix
from hybrid.explain.correction.tones import measures
from hybrid.explain.experiment.changes import Erase, Exchange, Move
from hybrid.explain.experiment.sample import Sample
from hybrid.explain.scene_source import SceneSource
from hybrid.logic.rules import Ignored
from hybrid.perception.classifiers import Classifier, Prediction
from hybrid.perception.qualities import QUALITIES
from hybrid.perception.retouching import box_of
from hybrid.scene import Part, Scene

FLOOR = 1e-9
"""A probability of nothing counts as this, so that it has a logarithm."""
REACHABLE = {
    name: min if quality.fades else max
    for name, quality in QUALITIES.items()
    if quality.fades or not quality.changed[0]
}
"""These can be spoilt but not restored, so every image is brought to the worst class's level."""


class Neutral(msgspec.Struct, frozen=True):
    """How one thing is removed."""

    ignored: Ignored
    types: tuple[str, ...] = ()
    """The type to erase, or else those that are background."""
    levels: dict[str, float] = {}
    """The value that each quality is given."""

    @classmethod
    def of(cls, nuisance: Nuisance) -> "Neutral":
        """The state of `nuisance` to which all its images can be brought."""
        ignored, pool = nuisance.ignored, nuisance.pool
        if ignored.kind != "quality":
            types = [ignored.name] if ignored.name else sorted(pool.background)
            return cls(ignored, tuple(types))
        table, classes = nuisance.table(), np.array(pool.classes)
        usual = np.array([np.median(table[classes == name], 0) for name in set(pool.classes)])
        columns = zip(measures(ignored), usual.T, strict=True)
        return cls(ignored, (), {n: float(REACHABLE.get(n, np.mean)(v)) for n, v in columns})

    @property
    def needs_objects(self) -> bool:
        """Whether it takes a detector."""
        return self.ignored.kind not in ("quality", "colour")

    def apply(self, sample: Sample) -> Sample:
        """`sample`, without the thing."""
        return _REMOVALS[self.ignored.kind](self, sample)


class Wrapper(msgspec.Struct, frozen=True):
    """What is done before and after the model is asked."""

    neutrals: tuple[Neutral, ...]
    classes: tuple[str, ...]
    weights: list[list[float]]
    bias: list[float]
    """A model that reads a mark would give one class to all images without it. These put the
    boundaries between its scores back where the rest of the image draws them."""


class NeutralisedClassifier(Classifier):
    """`inner`, asked only about images from which something has been removed."""

    def __init__(
        self,
        inner: Classifier,
        wrapper: Wrapper,
        scene_source: Callable[[], SceneSource],
    ) -> None:
        self.inner, self.wrapper, self._scene_source = inner, wrapper, scene_source
        self.name, self.classes, self.multilabel = inner.name, wrapper.classes, inner.multilabel

    @cached_property
    def scene_source(self) -> SceneSource:
        """Where it finds what to remove."""
        return self._scene_source()

    @property
    def ignored(self) -> tuple[Ignored, ...]:
        """What it removes."""
        return tuple(neutral.ignored for neutral in self.wrapper.neutrals)

    @property
    def needs_objects(self) -> bool:
        """Whether it takes a detector."""
        return any(neutral.needs_objects for neutral in self.wrapper.neutrals)

    @property
    def sees_pixels(self) -> bool:  # type: ignore[override]
        """Annotations say nothing of an edited image."""
        return not (self.needs_objects and self.scene_source.annotated)

    def predict(
        self, images: Sequence[Image.Image], paths: Sequence[Path] | None = None
    ) -> list[Prediction]:
        wrapper = self.wrapper
        if self.needs_objects:
            scenes = self.scene_source.scenes_of(images, paths)
        else:
            scenes = [Scene("", size=image.size) for image in images]
        samples = list(map(Sample, images, scenes))
        head = Head(np.array(wrapper.weights), np.array(wrapper.bias), self.inner.multilabel)
        scores = head.scores(neutral_logits(self.inner, wrapper.neutrals, wrapper.classes, samples))
        return [dict(zip(wrapper.classes, r, strict=True)) for r in head.chances(scores).tolist()]


def neutral_logits(
    model: Classifier, neutrals: Sequence[Neutral], classes: Sequence[str], samples: list[Sample]
) -> Matrix:
    """The model's scores for some images, once each thing has been removed from them."""
    for neutral in neutrals:
        if neutral.needs_objects and not all(sample.alterable for sample in samples):
            raise HybridError(f"{model.name} needs a box for each object, in the image's pixels.")
        samples = list(map(neutral.apply, samples))
    return logits(model.predict([sample.image for sample in samples]), classes, model.multilabel)


def logits(answers: Sequence[Mapping[str, float]], classes: Collection[str], odds: bool) -> Matrix:
    """Probabilities as a row of scores for each image; with `odds`, as independent ones."""
    chances = np.array([[answer.get(name, 0.0) for name in classes] for answer in answers])
    scores = np.log(chances + FLOOR)
    return scores - (np.log(1 - chances + FLOOR) if odds else scores.mean(1, keepdims=True))


def _others(neutral: Neutral, sample: Sample) -> tuple[Part, ...]:
    return tuple(part for part in sample.scene.objects if part.type not in neutral.types)


def _on_grey(neutral: Neutral, sample: Sample) -> Sample:
    size, kept = sample.image.size, _others(neutral, sample)
    grey = Sample(Image.new("RGB", size, "grey"), Scene("", size=size))
    return Exchange(kept, grey.scene, lambda: grey).apply(sample) if kept else sample


def _erased(neutral: Neutral, sample: Sample) -> Sample:
    parts = tuple(part for part in sample.scene.objects if part.type in neutral.types)
    return Erase(parts).apply(sample) if parts else sample


def _levelled(neutral: Neutral, sample: Sample) -> Sample:
    for name, level in neutral.levels.items():
        if (
            name not in REACHABLE
            or REACHABLE[name](QUALITIES[name].of(sample.image), level) == level
        ):
            sample = sample.showing(QUALITIES[name].set(sample.image, level))
    return sample


def _drained(neutral: Neutral, sample: Sample) -> Sample:
    return sample.showing(sample.image.convert("L").convert("RGB"))


def _centred(neutral: Neutral, sample: Sample) -> Sample:
    if not (parts := _others(neutral, sample)):
        return sample
    x1, y1, x2, y2 = box_of(*parts)
    dx, dy = (sample.image.width - x1 - x2) // 2, (sample.image.height - y1 - y2) // 2
    return Move(parts, (x1 + dx, y1 + dy, x2 + dx, y2 + dy)).apply(sample)


_REMOVALS: Mapping[str, Callable[[Neutral, Sample], Sample]] = {
    "background": _on_grey,
    "type": _erased,
    "quality": _levelled,
    "colour": _drained,
    "position": _centred,
}
