"""A classifier that is a layer of rules over another."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from hybrid.explain.scene_source import SceneSource
from hybrid.logic.facts import Facts
from hybrid.logic.layer import Layer
from hybrid.perception.classifiers import Classifier, Prediction
from hybrid.perception.observe import Probabilities, predict_images
from hybrid.scene import Scene


class LayeredClassifier(Classifier):
    """`base`, overruled by `layer`.

    It and the source of scenes come as functions, so that neither is loaded before it is needed.
    """

    def __init__(
        self,
        layer: Layer,
        base: Callable[[], Classifier],
        scene_source: Callable[[], SceneSource],
        classes: Sequence[str],
        name: str,
        folder: Path | None = None,
    ) -> None:
        self.layer, self._base, self._scene_source, self.name = layer, base, scene_source, name
        self.classes, self.folder = tuple(classes), folder

    @classmethod
    def over(
        cls,
        base: Classifier,
        layer: Layer,
        scene_source: SceneSource,
        classes: Sequence[str],
        name: str,
    ) -> "LayeredClassifier":
        """A layer over a model that is already loaded."""
        return cls(layer, Loaded(base), Loaded(scene_source), classes, name)

    @cached_property
    def base(self) -> Classifier:
        """The model as it was before any layer."""
        return self._base()

    @cached_property
    def scene_source(self) -> SceneSource:
        """Where the rules get their objects from."""
        return self._scene_source()

    @property
    def sees_pixels(self) -> bool:  # type: ignore[override]
        """Annotations, like stored predictions, say nothing of an edited image."""
        return self.base.sees_pixels and not self.scene_source.annotated

    @property
    def multilabel(self) -> bool:  # type: ignore[override]
        return self.base.multilabel

    def seeing(self, scene_source: SceneSource) -> "LayeredClassifier":
        """This model, with its objects from elsewhere."""
        return LayeredClassifier(
            self.layer, self._base, Loaded(scene_source), self.classes or (), self.name, self.folder
        )

    def predict(
        self, images: Sequence[Image.Image], paths: Sequence[Path] | None = None
    ) -> list[Prediction]:
        scenes = self.scene_source.scenes_of(images, paths)
        return self._overruled(scenes, self.base.predict(images, paths))

    def predict_files(
        self, paths: Sequence[Path], *, required: Collection[Path] = (), **work: Any
    ) -> dict[Path, Prediction]:
        """As `predict_images`. The base and the detector each keep their own cached results."""
        scenes = self.scene_source.scenes(paths, required=required, **work)
        chances = predict_images(self.base, list(scenes), required=set(required), **work)
        answers = self._overruled([scenes[path] for path in chances], list(chances.values()))
        return dict(zip(chances, answers, strict=True))

    def _overruled(
        self, scenes: Sequence[Scene], chances: Sequence[Prediction]
    ) -> list[Prediction]:
        verdicts = self.layer.verdicts(Facts(scenes), self.classes or ())
        return [
            Probabilities(v.apply(c, self.multilabel))
            for v, c in zip(verdicts, chances, strict=True)
        ]


def with_scene_source(model: Classifier, scene_source: SceneSource) -> Classifier:
    """`model`, as an explainer with this source of scenes runs it.

    Rules keep the detector that they were written for, unless the user has given annotations.
    Rules that have only annotations take whatever the user has given.
    """
    if not isinstance(model, LayeredClassifier):
        return model
    return (
        model.seeing(scene_source)
        if scene_source.annotated or model.scene_source.annotated
        else model
    )


class Loaded:
    """A function that gives one value, and can be sent to a worker."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value
