"""Weights from files, which never run code, into networks that they must fit exactly."""

import importlib.util
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from hybrid.errors import HybridError
from hybrid.notes import note, some
from hybrid.perception.classifiers.architectures import (
    CONVERTING,
    Architecture,
    imagenet_classes,
    named_architecture,
    usual_preprocessing,
)
from hybrid.perception.classifiers.classes import CLASS_KEYS, fits, listed_classes
from hybrid.perception.classifiers.network import NetworkClassifier
from hybrid.perception.classifiers.options import ModelOptions
from hybrid.perception.classifiers.preprocessing import IMAGENET_MEAN, IMAGENET_STD
from hybrid.perception.classifiers.saved import read_checkpoint
from hybrid.perception.classifiers.states import (
    Weights,
    choose_state,
    find_states,
    last_layer,
    state_dicts,
)
from hybrid.perception.classifiers.timm_config import TimmConfig

TIMMS_TRIED = 12
"""How many of timm's networks with a like name are tried on weights that do not fit."""


def from_checkpoint(path: Path, options: ModelOptions) -> NetworkClassifier:
    """A state dict, bare or inside a training checkpoint, in the architecture that --arch names."""
    saved = read_checkpoint(path)
    if not options.arch:
        whole = path.stem in ("model", "pytorch_model") and path.with_name("config.json").exists()
        folder = f" Or give its folder, {path.parent}, whose config.json names it." * whole
        raise HybridError(
            f"{path}: a checkpoint needs its architecture, such as --arch resnet18.{folder}"
        )
    architecture = named_architecture(options.arch)
    config = _config_beside(path)
    restored = None
    if config and architecture.library != "code" and config.is_for(architecture.name):
        with suppress(_Misfit):
            restored = restore(config.architecture, saved, path, config.outputs, options.state)
            architecture = config.architecture
    network, outputs = restored or restore(architecture, saved, path, state=options.state)
    if config and not restored:
        made = getattr(network, "pretrained_cfg", {}).get("architecture", "")
        if not (config.is_for(made) and config.outputs == outputs):
            note(f"the config.json beside {path} is for another network, and is not used.")
            config = None
    classes = options.classes or stored_classes(saved, outputs) or (config and config.classes)
    if not classes and outputs == 1000 and architecture.library != "code":
        classes = imagenet_classes()
    usual = config.preprocessing if config else usual_preprocessing(architecture, network)
    preprocessing = usual.adjusted(options)
    if not config:
        preprocessing.announce(str(path), options)
    if architecture.library == "torchvision" and architecture.name in CONVERTING:
        imagenet = (preprocessing.mean, preprocessing.std) == (IMAGENET_MEAN, IMAGENET_STD)
        network.transform_input = converts = _converts(path, imagenet, options)  # type: ignore[assignment]
        architecture = replace(architecture, settings={"transform_input": converts})
    else:
        options.refuse(("transform_input",), "only torchvision's Inception and GoogLeNet have it")
    multilabel = options.multilabel
    if multilabel is None and options.outputs != "probabilities":
        multilabel = outputs > 1 and _trained_for_several(saved, path)
    return NetworkClassifier(
        network,
        preprocessing,
        classes or None,
        name=str(path),
        architecture=architecture,
        options=replace(options, multilabel=multilabel or options.multilabel),
        source=path.absolute(),
        config=path.absolute().with_name("config.json") if config else None,
    )


class _Misfit(HybridError):
    """Weights that are for another network."""


def restore(
    architecture: Architecture,
    saved: Mapping[str, Any],
    source: object,
    outputs: int | None = None,
    state: str | None = None,
) -> tuple[nn.Module, int]:
    """The network with a checkpoint's weights, and its number of outputs, if that is not given."""
    network = architecture.build(outputs or 1, blank=True)
    wanted = network.state_dict()
    last = last_layer(wanted)
    chosen = choose_state(find_states(saved, wanted), state, source)
    weights = chosen.weights
    if outputs is None and last in weights and weights[last].ndim:
        network = architecture.build(len(weights[last]), blank=True)
    _refit_ends(network, weights, last if outputs is None else "")
    wanted = network.state_dict()
    problems = {
        "it lacks": [k for k in wanted if k not in weights and "num_batches_tracked" not in k],
        "it also has": [k for k in weights if k not in wanted],
        "shapes differ in": [
            k for k in wanted if weights.get(k, wanted[k]).shape != wanted[k].shape
        ],
    }
    if causes := [f"{cause} {some(keys)}" for cause, keys in problems.items() if keys]:
        raise _Misfit(
            f"{source}: these weights do not fit {architecture.name}: {'; '.join(causes)}. "
            f"{_timms_instead(architecture, saved)}"
            "For a network or head of your own, pass --arch file.py:name, a function that makes it."
        )
    if chosen.moved:
        note(
            "{}: {} is taken for {}, with nothing but dropout around it.".format(
                source, *chosen.moved
            )
        )
    # Into the network's own state dict, which carries the layers' versions: MNASNet needs its own.
    wanted.update(weights)
    network.load_state_dict(wanted)
    return network.eval(), outputs or (len(wanted[last]) if last else 1)


def class_lists(saved: Mapping[str, Any]) -> Iterator[tuple[Any, str, tuple[str, ...]]]:
    """Where a checkpoint names classes: at the top, or one down, as in Lightning's settings."""
    for place in (saved, *(inner for inner in saved.values() if isinstance(inner, Mapping))):
        for key in (key for key in CLASS_KEYS if place is saved or key not in ("names", "labels")):
            if names := listed_classes(place.get(key), key):
                yield place, key, names


def stored_classes(saved: Mapping[str, Any], outputs: int) -> tuple[str, ...] | None:
    """The first such list that has a name for each output; one with indexes is the surer."""
    found = sorted(class_lists(saved), key=lambda e: not isinstance(e[0][e[1]], Mapping))
    return next((names for _, _, names in found if fits(names, outputs)), None)


def _converts(path: Path, imagenet: bool, options: ModelOptions) -> bool:
    """`transform_input` turns ImageNet's normalisation into -1..1, and makes no sense of others."""
    if options.transform_input is None and imagenet:
        note(
            f"{path} is run with transform_input, as torchvision sets it for its own weights. "
            "If it was not fine-tuned from those, pass --no-transform-input."
        )
    return imagenet if options.transform_input is None else options.transform_input


def _trained_for_several(saved: Mapping[str, Any], path: Path) -> bool:
    """Of torch's losses, only the one with a sigmoid for each class has a `pos_weight`."""
    keys = (key for _, tensors in state_dicts(saved) for key in tensors)
    if key := next((key for key in keys if key.endswith("pos_weight")), None):
        note(f"{path} has {key}, so each class gets a sigmoid of its own. See --no-multilabel.")
    return key is not None


def _timms_instead(architecture: Architecture, saved: Mapping[str, Any]) -> str:
    """timm has networks of its own under many of torchvision's names, or under ones like them."""
    if architecture.library != "torchvision":
        return ""
    name = architecture.name
    if not importlib.util.find_spec("timm"):
        return f"If they are for timm's network of that name, pass --arch timm:{name}. "
    import timm

    own = architecture.build(1, blank=True).state_dict()
    alike = sorted(timm.list_models("*".join(name.replace("_", "")) + "*"), key=len)
    for other in alike[:TIMMS_TRIED]:
        with torch.device("meta"):
            wanted = Architecture("timm", other).build(1).state_dict()
        layers = {key: tensor.shape for key, tensor in wanted.items() if tensor.ndim > 1}
        layers.popitem()
        for state in find_states(saved, wanted) if layers.keys() - own.keys() else ():
            if (
                layers.items()
                <= {key: tensor.shape for key, tensor in state.weights.items()}.items()
            ):
                return f"They look like timm's: pass --arch timm:{other}. "
    return ""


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


def _config_beside(checkpoint: Path) -> TimmConfig | None:
    """Many programs keep a config.json, so one that is not timm's is no error."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        return TimmConfig.of(json.loads(checkpoint.with_name("config.json").read_bytes()))
    return None
