"""Weights from files, which never run code, into networks that they must fit exactly."""

import json
import pickle
import re
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn

from hybrid.errors import HybridError
from hybrid.notes import note, some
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
    ModelOptions,
    listed_classes,
)
from hybrid.perception.classifiers.preprocessing import Preprocessing, timm_preprocessing

Weights = Mapping[str, torch.Tensor]
_WEIGHT_KEYS = ("state_dict", "model_state_dict", "model", "model_state", "net", "weights")
_FOR_TRAINING = re.compile(
    r"(aux\d|AuxLogits|\w*criterion|loss\w*|\w*_loss)\.|n_averaged$|(.*\.)?total_(ops|params)$"
)
"""Keys that play no part in a prediction: auxiliary heads, a loss's weights, and counters."""
_OLD_KEYS = (
    (re.compile(r"(denselayer\d+\.(?:norm|relu|conv))\.([12]\.)"), r"\1\2"),
    (re.compile(r"\.mlp\.linear_1\."), ".mlp.0."),
    (re.compile(r"\.mlp\.linear_2\."), ".mlp.3."),
)
"""torchvision's published DenseNets and ViTs have keys that it has since renamed."""
_DICTS = re.compile(r"collections\.defaultdict|[\w.]+\.(AttributeDict|EasyDict|CfgNode)")
_VALUES = re.compile(
    r"numpy\.(dtype|ndarray|_?core\.multiarray\.(scalar|_reconstruct))"
    r"|builtins\.(dict|list|tuple|int|float|str|bool|range|slice)|typing\.Any"
    r"|argparse\.Namespace|types\.SimpleNamespace|torch\.torch_version\.TorchVersion"
    r"|(pathlib|datetime|omegaconf)\.[\w.]+"
)
"""What training scripts save beside the weights: metrics, paths, arguments and settings."""


class _Skipped:
    """Unpickled in place of one of _VALUES, so that none of its code runs."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


class _Dict:
    """Unpickled in place of one of _DICTS."""

    def __new__(cls, *arguments: object) -> Any:
        return OrderedDict()


def from_checkpoint(path: Path, options: ModelOptions) -> NetworkClassifier:
    """A state dict, bare or inside a training checkpoint, in the architecture that --arch names."""
    if not options.arch:
        raise HybridError(f"{path}: a checkpoint needs its architecture, such as --arch resnet18.")
    architecture = named_architecture(options.arch)
    weights, extras = read_checkpoint(path)
    network, outputs = restore(architecture, weights, path)
    classes = options.classes or _stored_classes(extras)
    if classes is None and outputs == 1000 and architecture.library != "code":
        classes = imagenet_classes()
    stated = _stated_preprocessing(path)
    preprocessing = (stated or usual_preprocessing(architecture, network)).adjusted(options)
    if not stated:
        preprocessing.announce(str(path), options)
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
        with (
            warnings.catch_warnings(action="ignore"),
            torch.serialization.safe_globals(_stand_ins(path)),
        ):
            saved = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged archive or pickle raises many kinds.
        code = re.search(r"GLOBAL ([\w.]+)|TorchScript", str(error))
        if code or (isinstance(error, pickle.UnpicklingError) and zipfile.is_zipfile(path)):
            what = f" ({code[1] or code[0]})" if code else ""
            raise HybridError(
                f"{path}: this holds more than weights{what}, and loading it could run code. "
                "Save them alone, with torch.save(model.state_dict(), path). Or load it in a file "
                "of your own, and give the module as file.py:name."
            ) from error
        raise HybridError(f"{path}: this is damaged, or is not a PyTorch checkpoint.") from error
    if isinstance(saved, Mapping):
        found = {key: tensors for key, inner in saved.items() if (tensors := _tensors(inner))}
        if key := next((key for key in _WEIGHT_KEYS if key in found), None):
            return found[key], saved
        if weights := max((_tensors(saved), *found.values()), key=len):
            if len(rivals := [k for k in found if len(found[k]) == len(weights)]) > 1:
                note(f'{path} holds the networks {some(rivals)}. "{rivals[0]}" is used.')
            return weights, saved
    raise HybridError(f"{path}: there is no state dict in this checkpoint.")


def restore(
    architecture: Architecture, weights: Weights, source: object, outputs: int | None = None
) -> tuple[nn.Module, int]:
    """The network with these weights, and its number of outputs."""
    network = architecture.build(outputs or 1)
    wanted = network.state_dict()
    last = next((key for key in reversed(wanted) if wanted[key].ndim > 1), "")
    weights = _with_head(_unwrapped(weights, wanted), wanted, last, source)
    if outputs is None and last in weights and weights[last].ndim:
        outputs = len(weights[last])
        network = architecture.build(outputs)
    _refit_ends(network, weights, last)
    wanted = network.state_dict()
    problems = {
        "it lacks": [k for k in wanted if k not in weights and "num_batches_tracked" not in k],
        "it also has": [k for k in weights if k not in wanted],
        "shapes differ in": [
            k for k in wanted if weights.get(k, wanted[k]).shape != wanted[k].shape
        ],
    }
    if causes := [f"{cause} {some(keys)}" for cause, keys in problems.items() if keys]:
        raise HybridError(
            f"{source}: these weights do not fit {architecture.name}: {'; '.join(causes)}. "
            "For a network or head of your own, pass --arch file.py:name, a function that makes it."
        )
    # Into the network's own state dict, which carries the layers' versions: MNASNet needs its own.
    wanted.update(weights)
    network.load_state_dict(wanted)
    return network.eval(), outputs or 1


def _stand_ins(path: Path) -> list[Any]:
    try:
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    except ValueError:  # It reads neither TorchScript nor the format from before torch 1.6.
        names = ["argparse.Namespace"]
    kinds = (_DICTS, _Dict), (_VALUES, _Skipped)
    return [(kind, name) for name in names for known, kind in kinds if known.fullmatch(name)]


def _tensors(saved: object) -> dict[str, torch.Tensor]:
    entries = saved.items() if isinstance(saved, Mapping) else ()
    return {str(key): value for key, value in entries if torch.is_tensor(value)}


def _stored_classes(saved: Mapping[str, Any]) -> tuple[str, ...] | None:
    """At the top, or one level down, as in Lightning's hyper_parameters."""
    for place in (saved, *(inner for inner in saved.values() if isinstance(inner, Mapping))):
        for key in (key for key in CLASS_KEYS if place is saved or "class" in key):
            names = listed_classes(place.get(key))
            if names and not any(_Skipped.__name__ in name for name in names):
                return distinct(names)
    return None


def _unwrapped(weights: Weights, wanted: Weights) -> Weights:
    """Under the network's own keys, without what DataParallel, torch.compile or Lightning add."""
    first = next(iter(wanted), "")
    plain = {key.replace("_orig_mod.", ""): tensor for key, tensor in weights.items()}
    weights = weights if any("_orig_mod." in key for key in wanted) else plain
    prefixes = [key.removesuffix(first) for key in weights if f".{key}".endswith(f".{first}")]
    prefix = min(prefixes, key=len, default="")
    kept = {}
    for key, tensor in weights.items():
        key = key.removeprefix(prefix)
        for old, new in _OLD_KEYS:
            key = key if key in wanted else old.sub(new, key)
        if key in wanted or not _FOR_TRAINING.match(key):
            kept[key] = tensor
    return kept


def _with_head(weights: Weights, wanted: Weights, last: str, source: object) -> Weights:
    """A last layer that has moved within its block, as in `fc = Sequential(Dropout, Linear)`."""
    block = last.partition(".")[0]
    strays = {key.rpartition(".")[0] for key in weights if key not in wanted}
    if last in weights or len(strays) != 1 or (old := strays.pop()).partition(".")[0] != block:
        return weights
    new = last.rpartition(".")[0]
    note(f"{source}: {old} is taken for {new}, with nothing but dropout around it.")
    return {
        new + key.removeprefix(old) if key not in wanted else key: tensor
        for key, tensor in weights.items()
    }


def _refit_ends(network: nn.Module, weights: Weights, last: str) -> None:
    """Follow the weights where they take grey images, or score other classes than the code does."""
    layers = dict(network.named_modules())
    head = layers.get(name := last.removesuffix(".weight"))
    if isinstance(head, nn.Linear) and weights.get(last, torch.empty(0)).ndim == 2:
        rows, bias = len(weights[last]), f"{name}.bias" in weights
        if (rows, bias) != (head.out_features, head.bias is not None):
            network.set_submodule(name, nn.Linear(head.in_features, rows, bias))
    name, first = next((e for e in layers.items() if isinstance(e[1], nn.Conv2d)), ("", None))
    stored = weights.get(f"{name}.weight", torch.empty(0))
    if first and first.in_channels == 3 and first.groups == 1 and stored.shape[1:2] == (1,):
        first.in_channels, first.weight = 1, nn.Parameter(first.weight[:, :1].clone())


def _stated_preprocessing(checkpoint: Path) -> Preprocessing | None:
    """timm keeps it in a config.json beside the weights."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        config = json.loads(checkpoint.with_name("config.json").read_bytes())
        return timm_preprocessing(config["pretrained_cfg"])
    return None
