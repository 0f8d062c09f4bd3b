"""Published models: torchvision's, and those on the Hugging Face hub or saved from it."""

import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from hybrid.errors import HybridError
from hybrid.perception.classifiers.architectures import (
    Architecture,
    imagenet_classes,
    named_architecture,
)
from hybrid.perception.classifiers.base import distinct
from hybrid.perception.classifiers.checkpoints import restore
from hybrid.perception.classifiers.classes import listed_classes
from hybrid.perception.classifiers.network import NetworkClassifier, transformers_options
from hybrid.perception.classifiers.options import CHECKPOINT_OPTIONS, ModelOptions
from hybrid.perception.classifiers.preprocessing import (
    Preprocessing,
    torchvision_preprocessing,
)
from hybrid.perception.classifiers.saved import read_checkpoint
from hybrid.perception.classifiers.scores import both_classes
from hybrid.perception.classifiers.timm_config import HUB_TWINS, TimmConfig
from hybrid.perception.hub import attempt, load_pretrained, model_folder


@dataclass(frozen=True)
class _Loaded:
    network: Any
    architecture: Architecture
    preprocessing: Preprocessing
    classes: tuple[str, ...] | None
    source: Path | None = None


def from_torchvision(name: str, options: ModelOptions) -> NetworkClassifier:
    """`resnet50` with its default weights, or `resnet50.IMAGENET1K_V1`."""
    from torchvision.models import get_model_weights

    spec = f"torchvision:{name}"
    name, _, version = name.partition(".")
    architecture = named_architecture(f"torchvision:{name}")
    versions = get_model_weights(architecture.name).__members__
    if (weights := versions.get(version.upper() or "DEFAULT")) is None:
        raise HybridError(f"{spec}: its weights are {', '.join(versions)}.")
    twin = f" Others are at hf:{HUB_TWINS[name]}." if name in HUB_TWINS else ""
    state = torchvision_state(weights, spec, twin)
    if architecture.name.startswith("vit_"):  # Its weights differ in the size that they take.
        architecture = replace(architecture, settings={"image_size": weights.meta["min_size"][0]})
    network, _ = restore(architecture, state, spec, len(weights.meta["categories"]))
    classes = distinct(weights.meta["categories"])
    loaded = _Loaded(network, architecture, torchvision_preprocessing(weights), classes)
    return _classifier(loaded, spec, options)


def torchvision_state(weights: Any, spec: str, advice: str = "") -> Any:
    """The state dict of a member of one of torchvision's enums of weights."""
    with attempt(spec, "load", advice):
        # By hand, since torchvision would unpickle the download without weights_only.
        return torch.hub.load_state_dict_from_url(
            weights.url,
            map_location="cpu",
            progress=sys.stderr.isatty(),
            check_hash=True,
            weights_only=True,
        )


def from_hub(name: str, options: ModelOptions) -> NetworkClassifier:
    """A transformers or timm image classifier, by its name on the hub or its folder."""
    spec = f"hf:{name}"
    folder = model_folder(name)
    with attempt(spec, "load"):
        config = json.loads((folder / "config.json").read_bytes())
        timm = "architecture" in config
        loaded = _timm(spec, folder, TimmConfig.of(config)) if timm else _transformers(spec, folder)
    if not timm:
        options = transformers_options(loaded.network.config, spec, options)
    return _classifier(loaded, spec, options)


def _classifier(loaded: _Loaded, spec: str, options: ModelOptions) -> NetworkClassifier:
    options.refuse(CHECKPOINT_OPTIONS, f"{spec} names its own architecture")
    return NetworkClassifier(
        loaded.network,
        loaded.preprocessing.adjusted(options),
        options.classes or loaded.classes,
        name=spec,
        architecture=loaded.architecture,
        options=options,
        source=loaded.source,
        config=loaded.source and loaded.source.with_name("config.json"),
    )


def _timm(spec: str, folder: Path, config: TimmConfig) -> _Loaded:
    if not config.outputs:
        raise HybridError(f"{spec}: this model gives features, not classes.")
    file = folder / "model.safetensors"
    file = file if file.exists() else folder / "pytorch_model.bin"
    network, _ = restore(config.architecture, read_checkpoint(file), spec, config.outputs)
    classes = config.classes or (imagenet_classes() if config.outputs == 1000 else None)
    return _Loaded(network, config.architecture, config.preprocessing, classes, file)


def _transformers(spec: str, folder: Path) -> _Loaded:
    kinds = "AutoModelForImageClassification", "AutoImageProcessor"
    network, processor = load_pretrained(spec, folder, *kinds)
    settings = json.loads(network.config.to_json_string(use_diff=False))
    classes = listed_classes(network.config.id2label, "id2label")
    return _Loaded(
        network,
        Architecture("transformers", network.config.model_type, settings),
        Preprocessing(processor=json.loads(processor.to_json_string())),
        classes and both_classes(classes),
    )
