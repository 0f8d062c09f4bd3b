"""Published models: torchvision's, and those on the Hugging Face hub or saved from it."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from hybrid.errors import HybridError
from hybrid.notes import note
from hybrid.perception.classifiers.architectures import (
    Architecture,
    imagenet_classes,
    named_architecture,
)
from hybrid.perception.classifiers.base import distinct
from hybrid.perception.classifiers.checkpoints import read_checkpoint, restore
from hybrid.perception.classifiers.network import NetworkClassifier
from hybrid.perception.classifiers.options import ModelOptions, listed_classes
from hybrid.perception.classifiers.preprocessing import (
    Preprocessing,
    timm_preprocessing,
    torchvision_preprocessing,
)
from hybrid.perception.hub import attempt, load_pretrained, model_folder

HUB_TWINS = {name: f"timm/{name}.a1_in1k" for name in ("resnet18", "resnet34", "resnet50")}
"""ImageNet weights on the Hugging Face hub that fit torchvision's network of the same name."""

Loaded = tuple[Any, Architecture, Preprocessing, tuple[str, ...] | None]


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
    with attempt(spec, "load", twin):
        # By hand, since torchvision would unpickle the download without weights_only.
        state = torch.hub.load_state_dict_from_url(
            weights.url,
            map_location="cpu",
            progress=sys.stderr.isatty(),
            check_hash=True,
            weights_only=True,
        )
    if architecture.name.startswith("vit_"):  # Its weights differ in the size that they take.
        architecture = replace(architecture, settings={"image_size": weights.meta["min_size"][0]})
    network, _ = restore(architecture, state, spec, len(weights.meta["categories"]))
    classes = distinct(weights.meta["categories"])
    return _classifier(
        (network, architecture, torchvision_preprocessing(weights), classes), spec, options
    )


def from_hub(name: str, options: ModelOptions) -> NetworkClassifier:
    """A transformers or timm image classifier, by its name on the hub or its folder."""
    spec = f"hf:{name}"
    folder = model_folder(name)
    with attempt(spec, "load"):
        config = json.loads((folder / "config.json").read_bytes())
        timm = "architecture" in config
        loaded = _timm(spec, folder, config) if timm else _transformers(spec, folder)
    return _classifier(loaded, spec, options)


def _classifier(loaded: Loaded, spec: str, options: ModelOptions) -> NetworkClassifier:
    options.refuse(("arch",), f"{spec} names its own architecture")
    network, architecture, preprocessing, classes = loaded
    return NetworkClassifier(
        network,
        preprocessing.adjusted(options),
        options.classes or classes,
        name=spec,
        architecture=architecture,
        outputs=options.outputs,
    )


def _timm(spec: str, folder: Path, config: dict[str, Any]) -> Loaded:
    kind, own = config["architecture"], config.get("pretrained_cfg", config)
    settings = config.get("model_args") or {}
    if own.get("fixed_input_size"):
        settings.setdefault("img_size", own["input_size"][1:])
    if not (outputs := config.get("num_classes", own.get("num_classes"))):
        raise HybridError(f"{spec}: this model gives features, not classes.")
    twin = kind in HUB_TWINS and not settings
    architecture = Architecture("torchvision" if twin else "timm", kind, settings)
    file = folder / "model.safetensors"
    weights, _ = read_checkpoint(file if file.exists() else folder / "pytorch_model.bin")
    network, _ = restore(architecture, weights, spec, outputs)
    names = listed_classes(config.get("label_names") or own.get("label_names") or own.get("labels"))
    classes = distinct(names) if names else imagenet_classes() if outputs == 1000 else None
    return network, architecture, timm_preprocessing(own), classes


def _transformers(spec: str, folder: Path) -> Loaded:
    kinds = "AutoModelForImageClassification", "AutoImageProcessor"
    network, processor = load_pretrained(spec, folder, *kinds)
    settings = json.loads(network.config.to_json_string(use_diff=False))
    if settings.get("problem_type") == "multi_label_classification":
        note(f"{spec} allows an image several labels. Here its probabilities add up to 1.")
    return (
        network,
        Architecture("transformers", network.config.model_type, settings),
        Preprocessing(processor=json.loads(processor.to_json_string())),
        distinct(listed_classes(network.config.id2label) or ()),
    )
