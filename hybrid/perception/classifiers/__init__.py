"""Classifiers of every form. Only those that need torch import it."""

import os
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.perception.classifiers.base import LABELLED, Classifier, Prediction, top
from hybrid.perception.classifiers.folder import (
    DESCRIPTION,
    FOLDER_KINDS,
    read_description,
    save_model,
)
from hybrid.perception.classifiers.function import FunctionClassifier
from hybrid.perception.classifiers.onnx import OnnxClassifier
from hybrid.perception.classifiers.options import CHECKPOINT_OPTIONS, SETTINGS, ModelOptions
from hybrid.perception.classifiers.stored import StoredClassifier
from hybrid.perception.plugins import absolute_spec, is_callable_spec, load_callable

__all__ = ["LABELLED", "Classifier", "Prediction", "load_model", "save_model", "top"]

Loader = Callable[..., Classifier]


def load_model(model: Any, **options: Any) -> Classifier:
    """A classifier from anything that --model takes, a callable or a `torch.nn.Module`.

    The keywords are those of `ModelOptions.of`, named as the options of the commands are.
    """
    settings = ModelOptions.of(**options)
    if isinstance(model, Classifier):
        settings.refuse((*CHECKPOINT_OPTIONS, *SETTINGS), f"{model.name} is loaded already")
        return model
    if not isinstance(model, str | os.PathLike):
        if not callable(model):
            raise HybridError(
                f"A model is a path, a name, a torch.nn.Module or a function from a list of Pillow "
                f"images to one {{class: probability}} for each, not {model!r:.80}."
            )
        return _from_object(model, getattr(model, "__name__", type(model).__name__), settings)
    load, (where, *rest) = _form(os.fspath(model))
    classifier = load(where, *rest, settings)
    # Workers may start in another folder.
    if settings.arch and is_callable_spec(settings.arch):
        settings = replace(settings, arch=absolute_spec(settings.arch))
    if isinstance(where, Path):
        where = where.absolute()
    elif load is _from_hub and Path(where).is_dir():
        where = str(Path(where).absolute())
    elif load is _from_code:
        where = absolute_spec(where)
    classifier.recipe = load, (where, *rest, settings)
    return classifier


def _form(spec: str) -> tuple[Loader, tuple[Any, ...]]:
    path = Path(spec).expanduser()
    prefix, colon, name = spec.partition(":")
    if colon and prefix in PREFIXES:
        return PREFIXES[prefix], (name,)
    if path.name == DESCRIPTION:
        path = path.parent
    if (path / "saved_model.pb").is_file():
        path = path / "saved_model.pb"
    if path.is_dir():
        if not (path / DESCRIPTION).exists() and (path / "config.json").is_file():
            return _from_hub, (str(path.absolute()),)
        description = read_description(path)
        return pkgutil.resolve_name(FOLDER_KINDS[description["kind"]]), (path, description)
    if path.exists():
        if path.suffix == ".py":
            raise HybridError(f"{spec}: name the function in it too, as {spec}:predict.")
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        return SUFFIXES.get(suffix, _from_checkpoint), (path,)
    if is_callable_spec(spec):
        return _from_code, (spec,)
    raise HybridError(
        f"{spec}: no such file or folder. A model is a model folder, file.py:name, module:name, "
        "a CSV of predictions, a checkpoint with --arch, torchvision:NAME, hf:NAME or an ONNX file."
    )


def _from_code(spec: str, options: ModelOptions) -> Classifier:
    return _from_object(load_callable(spec), spec, options)


def _from_object(model: Callable[..., Any], name: str, options: ModelOptions) -> Classifier:
    # Whoever made a module has imported torch; a plain function need not wait for that.
    if "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module):
        from hybrid.perception.classifiers.network import from_module

        return from_module(model, name, options)
    return FunctionClassifier(model, name, options)


def _from_checkpoint(path: Path, options: ModelOptions) -> Classifier:
    from hybrid.perception.classifiers.checkpoints import from_checkpoint

    return from_checkpoint(path, options)


def _from_torchvision(name: str, options: ModelOptions) -> Classifier:
    from hybrid.perception.classifiers.pretrained import from_torchvision

    return from_torchvision(name, options)


def _from_hub(name: str, options: ModelOptions) -> Classifier:
    from hybrid.perception.classifiers.pretrained import from_hub

    return from_hub(name, options)


PREFIXES: dict[str, Loader] = {"torchvision": _from_torchvision, "hf": _from_hub}
SUFFIXES: dict[str, Loader] = {
    ".csv": StoredClassifier,
    ".tsv": StoredClassifier,
    ".txt": StoredClassifier,
    ".xlsx": StoredClassifier,  # Which says to save it as CSV.
    ".onnx": OnnxClassifier,
}
"""Any other file is a checkpoint."""
