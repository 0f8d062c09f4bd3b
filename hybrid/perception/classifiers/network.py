"""A classifier that is a PyTorch module."""

import copy
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import nn

from hybrid.errors import HybridError
from hybrid.files import digest
from hybrid.perception.classifiers.architectures import (
    Architecture,
    guess_preprocessing,
    imagenet_classes,
    unwrapped,
)
from hybrid.perception.classifiers.base import Prediction, distinct
from hybrid.perception.classifiers.options import (
    CLASS_KEYS,
    ModelOptions,
    listed_classes,
)
from hybrid.perception.classifiers.preprocessing import Array, Preprocessing
from hybrid.perception.classifiers.scores import ArrayClassifier
from hybrid.perception.device import best_device, out_of_memory
from hybrid.perception.plugins import users_code

GPU_BATCHES = 8
"""How many of a CPU's batches make one for a GPU."""


class NetworkClassifier(ArrayClassifier):
    """`architecture` is None for a module that we did not build, and cannot build again."""

    def __init__(
        self,
        network: nn.Module,
        preprocessing: Preprocessing,
        classes: tuple[str, ...] | None,
        *,
        name: str,
        architecture: Architecture | None = None,
        outputs: str | None = None,
    ) -> None:
        self.name, self.preprocessing, self.classes = name, preprocessing, classes
        self.architecture, self.outputs = architecture, outputs
        if self.known_code:
            self.outputs = outputs or "logits"
        device, weight = best_device(), first_weight(network)
        if weight.device.type == "cpu" and device.type != "cpu" and weight.numel():
            # `to` works in place, and a module that we did not build is not ours to move.
            network = (network if architecture else copy.deepcopy(network)).to(device)
        # It makes convolutions a third faster, but code that calls .view() can fail on it.
        checked = architecture is not None and architecture.library in ("hybrid", "torchvision")
        self.layout = torch.channels_last if checked else torch.contiguous_format
        self.network = network.to(memory_format=self.layout) if checked else network  # type: ignore[call-overload]
        if first_weight(network).device.type != "cpu":
            self.batch_pixels *= GPU_BATCHES
        self._settings = repr((preprocessing, classes, self.outputs, architecture))

    @property
    def known_code(self) -> bool:
        """Whether the network's behaviour follows from its weights and description alone."""
        return self.architecture is not None and self.architecture.library != "code"

    @cached_property
    def fingerprint(self) -> str | None:
        if not self.known_code:
            return None
        weights = (t.cpu().contiguous().flatten() for t in self.network.state_dict().values())
        library = sys.modules.get(type(self.network).__module__.partition(".")[0])
        versions = f"{torch.__version__} {getattr(library, '__version__', '')}"
        settings = (self._settings, versions, repr(self.network))
        return digest([*settings, *(weight.view(torch.uint8).numpy() for weight in weights)])

    def forward(self, batch: torch.Tensor) -> Any:
        """The network's class scores, out of whatever it wraps them in."""
        weight = first_weight(self.network)
        with users_code(f"{self.name}, given a batch of shape {tuple(batch.shape)},"):
            result = self.network(batch.to(weight.device, weight.dtype))
        if isinstance(result, Mapping):
            keys = ("logits", "out", "output", "scores", "probabilities", "probs")
            return next((result[key] for key in keys if key in result), result)
        return result[0] if isinstance(result, tuple) and result else result

    def run(self, batch: Array) -> Any:
        try:
            with _evaluating(self.network):
                return self.forward(torch.from_numpy(batch))
        except HybridError as error:
            if len(batch) == 1 or not out_of_memory(error.__cause__):
                raise
        halves = np.array_split(batch, 2)
        self.batch_pixels = min(self.batch_pixels, halves[0][:, 0].size)
        return torch.cat([self.run(half).reshape(len(half), -1) for half in halves])

    def embed(self, images: Sequence[Image.Image]) -> tuple[list[Prediction], Array]:
        """Predictions, and from the same pass what enters the last layer, one row an image."""
        self.settle_outputs(self.preprocessing(images[0]))
        rows: list[Array] = []

        def keep(layer: nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
            rows.append(inputs[0].flatten(1).float().cpu().numpy())

        with self.head()[1].register_forward_pre_hook(keep):
            return self.predict(images), np.concatenate(rows)

    def head(self) -> tuple[str, nn.Linear | nn.Conv2d]:
        """The last layer with weights, which scores the classes, and its name in the network."""
        kinds = nn.Linear | nn.Conv2d
        layers = [entry for entry in self.network.named_modules() if isinstance(entry[1], kinds)]
        if not layers:
            raise HybridError(f"{self.name} has no linear or convolutional layer.")
        return layers[-1]


def from_module(network: nn.Module, name: str, options: ModelOptions) -> NetworkClassifier:
    """The user's own module, which is run in evaluation mode and left as it was."""
    options.refuse(("arch",), f"{name} is already a network")
    preprocessing = guess_preprocessing(network).adjusted(options)
    preprocessing.announce(name, options)
    classes = options.classes or _own_classes(network) or _own_classes(unwrapped(network))
    return NetworkClassifier(network, preprocessing, classes, name=name, outputs=options.outputs)


def first_weight(network: nn.Module) -> torch.Tensor:
    """A tensor with the network's device and type of number."""
    tensors = chain(network.parameters(), network.buffers())
    return next((tensor for tensor in tensors if tensor.is_floating_point()), torch.empty(0))


def _own_classes(network: nn.Module) -> tuple[str, ...] | None:
    config = getattr(network, "config", None)
    sources = [getattr(network, key, None) for key in CLASS_KEYS]
    for source in (*sources, getattr(config, "id2label", None)):
        if names := listed_classes(source):
            return distinct(names)
    stock = type(network).__module__.startswith(("torchvision.models", "timm.models"))
    widths = [len(weight) for weight in network.parameters() if weight.ndim]
    return imagenet_classes() if stock and widths[-1:] == [1000] else None


@contextmanager
def _evaluating(network: nn.Module) -> Iterator[None]:
    training = [layer for layer in network.modules() if layer.training]
    for layer in training:
        layer.training = False
    try:
        # Not inference_mode: tensors that a module keeps from it would break its later training.
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for layer in training:
            layer.training = True
