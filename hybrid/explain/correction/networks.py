"""A network whose weights were corrected."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from hybrid.explain.scene_source import SceneSource
from hybrid.logic.rules import Ignored
from hybrid.perception.classifiers.network import NetworkClassifier


class CorrectedNetwork(NetworkClassifier):
    """It needs no detector, but remembers one for explanations and further corrections."""

    ignored: tuple[Ignored, ...]
    """What it was taught to ignore, which a further repair must not let it learn again."""
    _scene_source: Callable[[], SceneSource]

    @classmethod
    def of(
        cls, model: Any, scene_source: Callable[[], SceneSource], ignored: tuple[Ignored, ...]
    ) -> "CorrectedNetwork":
        """The network `model`, with a function that loads its detector if it is asked for."""
        corrected = cls.__new__(cls)
        vars(corrected).update(vars(model), _scene_source=scene_source, ignored=ignored)
        return corrected

    @cached_property
    def scene_source(self) -> SceneSource:
        """Where the sentences that corrected it got their objects from."""
        return self._scene_source()
