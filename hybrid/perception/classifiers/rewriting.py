"""Writing changed weights in the form that the user's own had, so that their code loads them."""

import argparse
import copy
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from hybrid.perception.classifiers.checkpoints import class_lists
from hybrid.perception.classifiers.classes import BY_NAME
from hybrid.perception.classifiers.network import NetworkClassifier
from hybrid.perception.classifiers.saved import Skipped, read_checkpoint
from hybrid.perception.classifiers.states import find_states
from hybrid.perception.hub import quiet

FOLDER = "checkpoint"


def write_checkpoint(
    original: NetworkClassifier, repaired: NetworkClassifier, folder: Path
) -> Path:
    """Write `repaired` under `folder` as `original.source` holds `original`, and return the file.

    A network with no such file gets a bare state dict.
    """
    out = folder / FOLDER
    out.mkdir(parents=True, exist_ok=True)
    state = repaired.network.state_dict()
    for key, tensor in state.items():  # In place, which keeps the layers' versions.
        state[key] = tensor.detach().cpu().clone(memory_format=torch.contiguous_format)
    if repaired.architecture and repaired.architecture.library == "transformers":
        return _write_pretrained(repaired, state, out)
    if (source := original.source) is None or not source.is_file():
        torch.save(state, out / "weights.pt")
        return out / "weights.pt"
    saved = read_checkpoint(source)
    # Every copy is replaced, such as an average, since the user's code may load any of them.
    for found in find_states(saved, original.network.state_dict()):
        place: Any = saved
        for key in found.place:
            place = place[key]
        for own, key in found.keys.items():
            place[key] = state[own].to(place[key].dtype, copy=True) if own in state else place[key]
    grown = repaired.classes if _width(repaired) != _width(original) else None
    for place, key, names in list(class_lists(saved)):
        if grown and len(names) == max(_width(original), 2):
            place[key] = _renamed(place[key], key, names, grown)
    if source.suffix == ".safetensors":
        with safe_open(source, "pt") as file:
            save_file(dict(saved), out / source.name, file.metadata())
    else:
        torch.save(_plain(saved), out / source.name)
    if original.config:
        config = json.loads(original.config.read_bytes())
        changes = {"num_classes": _width(repaired), "label_names": grown} if grown else {}
        (out / original.config.name).write_text(json.dumps(config | changes, indent=2), "utf-8")
    return out / source.name


def _write_pretrained(model: NetworkClassifier, state: dict[str, Any], out: Path) -> Path:
    network: Any = model.network
    config = copy.deepcopy(network.config)
    if model.classes and len(model.classes) == _width(model):
        config.id2label = dict(enumerate(model.classes))
        config.label2id = {name: index for index, name in config.id2label.items()}
    with quiet():
        network.save_pretrained(out, state_dict=state)
        config.architectures = [type(network).__name__]
        config.save_pretrained(out)
        model.preprocessing.image_processor.save_pretrained(out)
    return next(out.glob("model.safetensors*"))  # The index, for a model in several files.


def _width(model: NetworkClassifier) -> int:
    return len(model.head()[1].weight)


def _renamed(stored: Any, key: str, old: tuple[str, ...], new: tuple[str, ...]) -> Any:
    """Stored class names with the new ones after them."""
    added = list(enumerate(new))[len(old) :]
    if not isinstance(stored, Mapping):
        return [*stored, *(name for _, name in added)]
    by_name = key in BY_NAME or not all(str(index).isdecimal() for index in stored)
    return {**stored, **{(name if by_name else i): (i if by_name else name) for i, name in added}}


def _plain(value: Any) -> Any:
    """With None for what could not be read without running code."""
    if isinstance(value, argparse.Namespace):
        _plain(vars(value))
    elif isinstance(value, dict):
        value.update({key: _plain(inner) for key, inner in value.items()})
        for key in [key for key in value if _plain(key) is None and key is not None]:
            del value[key]
    elif type(value) in (list, tuple, set):
        return type(value)(map(_plain, value))
    return None if isinstance(value, Skipped) or value is Skipped else value
