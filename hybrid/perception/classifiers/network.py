"""A classifier that is a PyTorch module."""

import copy
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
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
from hybrid.perception.classifiers.base import Prediction
from hybrid.perception.classifiers.classes import CLASS_KEYS, listed_classes
from hybrid.perception.classifiers.graphs import Graph, scores_output
from hybrid.perception.classifiers.options import CHECKPOINT_OPTIONS, ModelOptions
from hybrid.perception.classifiers.preprocessing import Array, Preprocessing
from hybrid.perception.classifiers.scores import ArrayClassifier, as_scores
from hybrid.perception.classifiers.tracing import tensors_in, trace
from hybrid.perception.device import best_device, out_of_memory
from hybrid.perception.plugins import users_code

GPU_BATCHES = 32
"""How many of a CPU's batches make one for a GPU."""


class NetworkClassifier(ArrayClassifier):
    """`architecture` is None for a module that we did not build, and cannot build again.

    `source` is the user's file of its weights, and `config` timm's description beside that.
    Of `options`, it heeds those about its scores.
    """

    _head: str | None = None

    def __init__(
        self,
        network: nn.Module,
        preprocessing: Preprocessing,
        classes: tuple[str, ...] | None,
        *,
        name: str,
        architecture: Architecture | None = None,
        outputs: str | None = None,
        options: ModelOptions = ModelOptions(),  # noqa: B008
        source: Path | None = None,
        config: Path | None = None,
    ) -> None:
        self.name, self.preprocessing, self.classes = name, preprocessing, classes
        self.architecture, self.source, self.config = architecture, source, config
        self.outputs = options.outputs or outputs or ("logits" if self.known_code else None)
        self._multilabel, self.scores = options.multilabel, options.scores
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
        reading = self.outputs, bool(self._multilabel), self.scores
        self._settings = repr((preprocessing, classes, reading, architecture))

    def with_network(
        self, network: nn.Module, classes: tuple[str, ...] | None = None
    ) -> "NetworkClassifier":
        """A classifier like this one around a changed copy of its network."""
        return NetworkClassifier(
            network,
            self.preprocessing,
            classes or self.classes,
            name=self.name,
            architecture=self.architecture,
            options=ModelOptions(
                outputs=self.outputs, multilabel=self._multilabel, scores=self.scores
            ),
            source=self.source,
            config=self.config,
        )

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
        """The network's class scores, out of whatever else it returns."""
        result = self._call(self.network, batch)
        tensors = dict(tensors_in(result))
        if self.scores is None and len(tensors) < 2:
            return next(iter(tensors.values()), result)
        if self.scores not in tensors:
            widths = {}
            for name, tensor in tensors.items():
                with suppress(HybridError):
                    if tensor.is_floating_point():
                        widths[name] = as_scores(tensor, len(batch), self.name).shape[1]
            graph = partial(self._graph, batch[:1])
            self.scores = scores_output(self.name, widths, self.classes, self.scores, graph)
        return tensors[self.scores]

    def ends_in_layer(self, batch: Array) -> bool:
        graph = self._graph(torch.from_numpy(batch))
        return graph.ends_in_layer(self.scores or next(iter(graph.outputs), ""))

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
        if self._shape is None:
            self.predict(images[:1])  # The passes that settle its outputs must leave no rows.
        rows: list[Array] = []

        def keep(layer: nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
            rows.append(inputs[0].flatten(1).float().cpu().numpy())

        with self.head()[1].register_forward_pre_hook(keep):
            return self.predict(images), np.concatenate(rows)

    def head(self) -> tuple[str, nn.Linear | nn.Conv2d]:
        """The last layer with weights, which scores the classes, and its name in the network."""
        kinds = nn.Linear | nn.Conv2d
        layers = {n: layer for n, layer in self.network.named_modules() if isinstance(layer, kinds)}
        if not layers:
            raise HybridError(f"{self.name} has no linear or convolutional layer.")
        if self._head is None and not self.known_code:
            with suppress(HybridError):  # It may take no image of the size that we make up.
                self._head = self._find_head(layers)
        name = self._head or list(layers)[-1]
        return name, layers[name]

    def _find_head(self, layers: Mapping[str, nn.Module]) -> str | None:
        """Users define layers in any order, and some for other outputs or for training alone."""
        results: dict[str, torch.Tensor] = {}
        batch = torch.from_numpy(self.noise())
        self.run(batch.numpy())  # This finds the output with the scores, by a trace of its own.

        def run(batch: torch.Tensor) -> Any:
            with ExitStack() as hooks:
                for name, layer in layers.items():
                    keep = partial(
                        lambda n, _layer, _inputs, result: results.update({n: result}), name
                    )
                    hooks.enter_context(layer.register_forward_hook(keep))
                return {".": self.forward(batch), **results}

        with _evaluating(self.network):
            graph = trace(run, batch)
        return next((name for name in reversed(results) if graph.feeds(name, ".")), None)

    def _graph(self, batch: torch.Tensor) -> Graph:
        with _evaluating(self.network):
            return trace(partial(self._call, unwrapped(self.network)), batch.clone())

    def _call(self, network: nn.Module, batch: torch.Tensor) -> Any:
        weight = first_weight(network)
        batch = batch.to(weight.device, weight.dtype).contiguous(memory_format=self.layout)
        with users_code(f"{self.name}, given a batch of shape {tuple(batch.shape)},"):
            return network(batch)


def from_module(network: nn.Module, name: str, options: ModelOptions) -> NetworkClassifier:
    """The user's own module, which is run in evaluation mode and left as it was."""
    options.refuse(CHECKPOINT_OPTIONS, f"{name} is already a network")
    preprocessing = guess_preprocessing(network).adjusted(options)
    preprocessing.announce(name, options)
    classes = options.classes or _own_classes(network) or _own_classes(unwrapped(network))
    options = transformers_options(getattr(unwrapped(network), "config", None), name, options)
    return NetworkClassifier(network, preprocessing, classes, name=name, options=options)


def transformers_options(config: Any, name: str, options: ModelOptions) -> ModelOptions:
    """`options`, and what a transformers model's configuration says about its scores."""
    problem = getattr(config, "problem_type", None)
    if problem == "regression" and not options.outputs:
        raise HybridError(
            f"{name} was trained for regression, so its numbers may be no class scores at all. "
            "If it learned to give 0 and 1, pass --outputs probabilities; or --outputs logits."
        )
    several = problem == "multi_label_classification" and config.num_labels > 1
    return replace(options, multilabel=True) if several and options.multilabel is None else options


def first_weight(network: nn.Module) -> torch.Tensor:
    """A tensor with the network's device and type of number."""
    tensors = chain(network.parameters(), network.buffers())
    return next((tensor for tensor in tensors if tensor.is_floating_point()), torch.empty(0))


def _own_classes(network: nn.Module) -> tuple[str, ...] | None:
    config = getattr(network, "config", None)
    timms = getattr(network, "pretrained_cfg", None) or {}
    sources = [(getattr(network, key, None), key) for key in CLASS_KEYS]
    sources += [(getattr(config, "id2label", None), "id2label")]
    sources += [(timms.get("label_names"), "label_names")] if isinstance(timms, dict) else []
    for source, key in sources:
        if names := listed_classes(source, key):
            return names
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
