"""The last layer of a model: what enters it, and the model with another in its place."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hybrid.errors import HybridError
from hybrid.explain.correction.layer import Loaded
from hybrid.explain.correction.neutralising import (
    Neutral,
    NeutralisedClassifier,
    Wrapper,
    logits,
    neutral_logits,
)
from hybrid.explain.correction.refitting import Head, Matrix
from hybrid.explain.experiment.sample import Sample
from hybrid.explain.scene_source import SceneSource
from hybrid.perception.classifiers import Classifier

if TYPE_CHECKING:
    from hybrid.perception.classifiers.network import NetworkClassifier


class LastLayer(ABC):
    """One that can be refitted."""

    head: Head

    @abstractmethod
    def observe(self, samples: list[Sample]) -> tuple[Matrix, Matrix]:
        """What enters it for each image, and the old model's logits."""

    @abstractmethod
    def model(self, head: Head) -> Classifier:
        """A new model, with `head` in its place."""


class NetworkLayer(LastLayer):
    """A network's own."""

    def __init__(self, network: "NetworkClassifier") -> None:
        self.network, (self.name, layer) = network, network.head()
        weights = layer.weight.detach().flatten(1).double().cpu().numpy()
        self.biased = layer.bias is not None
        bias = layer.bias.detach().double().cpu().numpy() if layer.bias is not None else 0.0
        table = np.column_stack([weights, np.broadcast_to(bias, len(weights))])
        # A single output scores the second of two classes.
        table = np.vstack([0 * table, table]) if len(table) == 1 else table
        self.head = Head(table[:, :-1], table[:, -1], network.multilabel, self.biased)

    @classmethod
    def of(cls, network: "NetworkClassifier", samples: list[Sample]) -> "NetworkLayer | None":
        """None unless the layer's output is the network's answer, as some images show."""
        try:
            layer, (answers, features) = cls(network), network.embed([s.image for s in samples])
        except HybridError:
            return None
        chances = np.array([list(answer.values()) for answer in answers])
        if (len(features), *layer.head.weights.shape) != (*chances.shape, features.shape[1]):
            return None
        own = layer.head.chances(layer.head.scores(features.astype(float)))
        return layer if np.allclose(own, chances, atol=0.02) else None

    def observe(self, samples: list[Sample]) -> tuple[Matrix, Matrix]:
        features = self.network.embed([sample.image for sample in samples])[1].astype(float)
        return features, self.head.scores(features)

    def model(self, head: Head) -> "NetworkClassifier":
        import torch

        network = copy.deepcopy(self.network.network)
        layer: Any = network.get_submodule(self.name)
        table = np.column_stack([head.weights, head.bias])
        table = table[1:] - table[:1] if len(layer.weight) == 1 else table
        with torch.no_grad():
            layer.weight.copy_(torch.tensor(table[:, :-1]).reshape(layer.weight.shape))
            if self.biased:
                layer.bias.copy_(torch.tensor(table[:, -1]))
        return self.network.with_network(network)


class AddedLayer(LastLayer):
    """One that a wrapper puts after a model's scores for neutralised images."""

    def __init__(
        self,
        inner: Classifier,
        neutrals: Sequence[Neutral],
        classes: Sequence[str],
        scene_source: SceneSource,
    ) -> None:
        self.inner, self.neutrals, self.classes = inner, tuple(neutrals), tuple(classes)
        self.scene_source = scene_source
        self.head = Head(np.eye(len(classes)), np.zeros(len(classes)), inner.multilabel)

    def observe(self, samples: list[Sample]) -> tuple[Matrix, Matrix]:
        answers = self.inner.predict([sample.image for sample in samples])
        features = neutral_logits(self.inner, self.neutrals, self.classes, samples)
        return features, logits(answers, self.classes, self.inner.multilabel)

    def model(self, head: Head) -> NeutralisedClassifier:
        wrapper = Wrapper(self.neutrals, self.classes, head.weights.tolist(), head.bias.tolist())
        return NeutralisedClassifier(self.inner, wrapper, Loaded(self.scene_source))
