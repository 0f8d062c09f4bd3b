"""Building an untrained network from a description that can be stored as JSON."""

import copy
import difflib
import importlib.util
import warnings
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from hybrid.errors import HybridError, require
from hybrid.perception.classifiers.preprocessing import (
    Preprocessing,
    timm_preprocessing,
    torchvision_preprocessing,
)
from hybrid.perception.plugins import is_callable_spec, load_callable, users_code

SMALL = "small"
CONVERTING = ("googlenet", "inception_v3")
"""torchvision's networks that have `transform_input`, which its own weights for them need."""


@dataclass(frozen=True)
class Architecture:
    """A network without its weights."""

    library: str
    """A key of BUILDERS."""
    name: str
    settings: dict[str, Any] = field(default_factory=dict)

    def build(self, outputs: int, blank: bool = False) -> nn.Module:
        """The network with this many outputs, and random weights.

        A caller that replaces them all says `blank`: drawing them is most of the work.
        """
        drawing = _NoDrawing() if blank and self.library == "torchvision" else nullcontext()
        with torch.random.fork_rng([]), warnings.catch_warnings(action="ignore"), drawing:
            return BUILDERS[self.library](self.name, outputs, self.settings)


class _NoDrawing(TorchFunctionMode):
    """Leaves a tensor as it is where it would be filled with random numbers."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in ("normal_", "uniform_", "kaiming_uniform_"):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **kwargs or {})


def named_architecture(name: str) -> Architecture:
    """What --arch names: ours, torchvision's, timm's, or file.py:name that makes a network."""
    library, _, inner = name.partition(":")
    if name == SMALL:
        return Architecture("hybrid", SMALL)
    if library != "timm" and is_callable_spec(name) and library != "torchvision":
        return Architecture("code", name)
    from torchvision import models

    known = models.list_models(models)
    if library != "timm" and (inner or name).lower() in known:
        return Architecture("torchvision", (inner or name).lower())
    if library == "timm" or (not inner and importlib.util.find_spec("timm")):
        timm = require("timm", "hf", "A timm architecture")
        if timm.is_model(inner or name):
            return Architecture("timm", inner or name)
    close = difflib.get_close_matches((inner or name).lower(), known, 3, 0.5) or ["resnet18"]
    raise HybridError(f'There is no architecture "{name}". Did you mean {" or ".join(close)}?')


def usual_preprocessing(architecture: Architecture, network: nn.Module) -> Preprocessing:
    """What networks of this kind are usually trained with."""
    if architecture.library == "torchvision":
        from torchvision.models import get_model_weights

        weights = list(get_model_weights(architecture.name))
        return replace(torchvision_preprocessing(weights[0]), grey=_takes_grey(network))
    return guess_preprocessing(network)


def guess_preprocessing(network: nn.Module) -> Preprocessing:
    """timm's own, ImageNet's for torchvision's networks, and plain 0..1 pixels for any other."""
    network = unwrapped(network)
    config = getattr(network, "pretrained_cfg", None)
    if isinstance(config, Mapping) and "input_size" in config:
        return replace(timm_preprocessing(config), grey=_takes_grey(network))
    if type(network).__module__.startswith("torchvision.models"):
        name = "inception_v3" if type(network).__name__ == "Inception3" else "resnet18"
        return usual_preprocessing(Architecture("torchvision", name), network)
    return Preprocessing(grey=_takes_grey(network))


def unwrapped(network: nn.Module) -> nn.Module:
    """The network inside DataParallel, DistributedDataParallel or torch.compile."""
    while (children := list(dict(network.named_children()))) in (["module"], ["_orig_mod"]):
        network = network.get_submodule(children[0])
    return network


def _takes_grey(network: nn.Module) -> bool:
    first = next((layer for layer in network.modules() if isinstance(layer, nn.Conv2d)), None)
    return first is not None and first.in_channels == 1


def imagenet_classes() -> tuple[str, ...]:
    """ImageNet's 1,000 classes, under torchvision's short names."""
    from torchvision.models import ResNet18_Weights

    return tuple(ResNet18_Weights.IMAGENET1K_V1.meta["categories"])


def _small(name: str, outputs: int, settings: Mapping[str, Any]) -> nn.Module:
    """Its last layers see the whole of a 64-pixel image, as relations between objects need."""
    from torchvision.ops import Conv2dNormActivation

    layers = [(3, 16, 2), (16, 32, 2), (32, 48, 2), (48, 64, 2), (64, 64, 1), (64, 64, 1)]
    return nn.Sequential(
        *(Conv2dNormActivation(inputs, width, stride=stride) for inputs, width, stride in layers),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(layers[-1][1], outputs),
    )


def _torchvision(name: str, outputs: int, settings: Mapping[str, Any]) -> nn.Module:
    from torchvision.models import get_model

    if name in CONVERTING:
        converts = settings.get("transform_input", True)
        extra = {"transform_input": converts, "init_weights": False, "aux_logits": False}
        return get_model(name, num_classes=outputs, **extra)
    size = {key: value for key, value in settings.items() if key == "image_size"}
    return get_model(name, num_classes=outputs, **size)


def _timm(name: str, outputs: int, settings: Mapping[str, Any]) -> nn.Module:
    timm = require("timm", "hf", "A timm model")
    if not timm.is_model(name):
        raise HybridError(f'timm has no architecture "{name}".')
    # Settings come from a model's files, which may not send timm to load other files.
    own = {"num_classes": outputs, "pretrained": False, "checkpoint_path": None}
    return timm.create_model(name, **{**settings, **own})


def _transformers(name: str, outputs: int, settings: Mapping[str, Any]) -> nn.Module:
    transformers = require("transformers", "hf", "A Hugging Face model")
    labels = (
        "model_type",
        "id2label",
        "label2id",
        "num_labels",
        "auto_map",
        "dtype",
        "torch_dtype",
    )
    kept = {key: value for key, value in settings.items() if key not in labels}
    # A network is first built with one output, to learn its keys, and this setting refuses that.
    if outputs == 1 and kept.get("problem_type") == "single_label_classification":
        del kept["problem_type"]
    config = transformers.AutoConfig.for_model(name, num_labels=outputs, **kept)
    kind = transformers.AutoModelForImageClassification
    return kind.from_config(config, trust_remote_code=False)


def _code(name: str, outputs: int, settings: Mapping[str, Any]) -> nn.Module:
    made = load_callable(name)
    with users_code(name):
        network = copy.deepcopy(made) if isinstance(made, nn.Module) else made()
    if not isinstance(network, nn.Module):
        raise HybridError(f"--arch {name} made a {type(network).__name__}, not a torch.nn.Module.")
    return network


BUILDERS: dict[str, Callable[[str, int, Mapping[str, Any]], nn.Module]] = {
    "hybrid": _small,
    "torchvision": _torchvision,
    "timm": _timm,
    "transformers": _transformers,
    "code": _code,
}
