"""Weights from files, which never run code, into networks that they must fit exactly."""

import json
import pickle
import re
import warnings
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn

from hybrid.errors import HybridError
from hybrid.notes import some
from hybrid.perception.classifiers.architectures import (
    Architecture,
    imagenet_classes,
    named_architecture,
    usual_preprocessing,
)
from hybrid.perception.classifiers.base import distinct
from hybrid.perception.classifiers.network import NetworkClassifier
from hybrid.perception.classifiers.options import (
    CLASS_KEYS,
    PIXEL_OPTIONS,
    ModelOptions,
    listed_classes,
)
from hybrid.perception.classifiers.preprocessing import Preprocessing, timm_preprocessing

Weights = Mapping[str, torch.Tensor]
_WEIGHT_KEYS = ("state_dict", "model_state_dict", "model", "model_state", "net", "weights")
_AUXILIARY = re.compile(r"(aux\d|AuxLogits)\.")


def from_checkpoint(path: Path, options: ModelOptions) -> NetworkClassifier:
    """A state dict, bare or inside a training checkpoint, in the architecture that --arch names."""
    if not options.arch:
        raise HybridError(f"{path}: a checkpoint needs its architecture, such as --arch resnet18.")
    architecture = named_architecture(options.arch)
    weights, extras = read_checkpoint(path)
    network, outputs = restore(architecture, weights, path)
    stored = next(filter(None, (listed_classes(extras.get(key)) for key in CLASS_KEYS)), None)
    classes = options.classes or (distinct(stored) if stored else None)
    if classes is None and outputs == 1000 and architecture.library != "code":
        classes = imagenet_classes()
    stated = _stated_preprocessing(path)
    preprocessing = (stated or usual_preprocessing(architecture, network)).adjusted(options)
    if not stated and all(getattr(options, option) is None for option in PIXEL_OPTIONS):
        preprocessing.announce(str(path))
    return NetworkClassifier(
        network,
        preprocessing,
        classes,
        name=str(path),
        architecture=architecture,
        outputs=options.outputs,
    )


def read_checkpoint(path: Path) -> tuple[Weights, Mapping[str, Any]]:
    """The tensors in a file, and whatever plain data were saved beside them."""
    if not path.is_file():
        raise HybridError(f"{path}: no such file.")
    try:
        if path.suffix == ".safetensors":
            return load_file(path), {}
        # Training scripts save their arguments, which are a bag of values and no more.
        with (
            warnings.catch_warnings(action="ignore"),
            torch.serialization.safe_globals([Namespace]),
        ):
            saved = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged archive or pickle raises many kinds.
        if isinstance(error, pickle.UnpicklingError) or "TorchScript" in str(error):
            raise HybridError(
                f"{path}: this holds more than weights, and loading it could run code. "
                "Save them alone, with torch.save(model.state_dict(), path)."
            ) from error
        raise HybridError(f"{path}: this is damaged, or is not a checkpoint.") from error
    if isinstance(saved, Mapping):
        for inner in (*(saved.get(key) for key in _WEIGHT_KEYS), saved):
            if isinstance(inner, Mapping) and any(map(torch.is_tensor, inner.values())):
                return {str(k): v for k, v in inner.items() if torch.is_tensor(v)}, saved
    raise HybridError(f"{path}: there is no state dict in this checkpoint.")


def restore(
    architecture: Architecture, weights: Weights, source: object, outputs: int | None = None
) -> tuple[nn.Module, int]:
    """The network with these weights, and its number of outputs."""
    network = architecture.build(outputs or 1)
    wanted = network.state_dict()
    weights = _unwrapped(weights, wanted)
    last = next((key for key in reversed(wanted) if wanted[key].ndim > 1), "")
    if outputs is None and last in weights and weights[last].ndim:
        outputs = len(weights[last])
        network = architecture.build(outputs)
        # The user's own design has a fixed width, but fine-tuning may have added classes.
        head = dict(network.named_modules()).get(name := last.removesuffix(".weight"))
        if isinstance(head, nn.Linear) and head.out_features < outputs:
            network.set_submodule(name, nn.Linear(head.in_features, outputs, head.bias is not None))
        wanted = network.state_dict()
    problems = {
        "it lacks": [k for k in wanted if k not in weights and "num_batches_tracked" not in k],
        "it also has": [k for k in weights if k not in wanted and not _AUXILIARY.match(k)],
        "shapes differ in": [
            k for k in wanted if weights.get(k, wanted[k]).shape != wanted[k].shape
        ],
    }
    if causes := [f"{cause} {some(keys)}" for cause, keys in problems.items() if keys]:
        raise HybridError(
            f"{source}: these weights do not fit {architecture.name}: {'; '.join(causes)}. "
            "For a network of your own design, pass --arch file.py:name, a function that makes it."
        )
    network.load_state_dict(weights, strict=False)
    return network.eval(), outputs or 1


def _unwrapped(weights: Weights, wanted: Weights) -> Weights:
    """Without the prefix that DataParallel, torch.compile or a Lightning module puts on keys."""
    first = next(iter(wanted), "")
    prefixes = [key.removesuffix(first) for key in weights if f".{key}".endswith(f".{first}")]
    prefix = min(prefixes, key=len, default="")
    return {key.removeprefix(prefix): tensor for key, tensor in weights.items()}


def _stated_preprocessing(checkpoint: Path) -> Preprocessing | None:
    """timm keeps it in a config.json beside the weights."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        config = json.loads(checkpoint.with_name("config.json").read_bytes())
        return timm_preprocessing(config["pretrained_cfg"])
    return None
