"""Published models: torchvision's, and those on the Hugging Face hub or saved from it."""

import json
import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import torch

from hybrid.errors import HybridError, require
from hybrid.notes import some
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

HUB_TWINS = {name: f"timm/{name}.a1_in1k" for name in ("resnet18", "resnet34", "resnet50")}
"""ImageNet weights on the Hugging Face hub that fit torchvision's network of the same name."""

Loaded = tuple[Any, Architecture, Preprocessing, tuple[str, ...] | None]


def from_torchvision(name: str, options: ModelOptions) -> NetworkClassifier:
    """`resnet50` with its default weights, or `resnet50.IMAGENET1K_V1`."""
    from torchvision.models import get_model, get_model_weights

    spec = f"torchvision:{name}"
    name, _, version = name.partition(".")
    architecture = named_architecture(f"torchvision:{name}")
    versions = get_model_weights(architecture.name).__members__
    if (weights := versions.get(version.upper() or "DEFAULT")) is None:
        raise HybridError(f"{spec}: its weights are {', '.join(versions)}.")
    twin = f" Others are at hf:{HUB_TWINS[name]}." if name in HUB_TWINS else ""
    with _fetching(spec, twin):
        # By hand, since torchvision would unpickle the download without weights_only.
        state = torch.hub.load_state_dict_from_url(
            weights.url,
            map_location="cpu",
            progress=sys.stderr.isatty(),
            check_hash=True,
            weights_only=True,
        )
    if "SWAG" in weights.name or name.startswith("densenet"):
        # Their loaders change the input size, or rename old keys.
        network = get_model(architecture.name, weights=weights).eval()
    else:
        network, _ = restore(architecture, state, spec, len(weights.meta["categories"]))
    classes = distinct(weights.meta["categories"])
    return _classifier(
        (network, architecture, torchvision_preprocessing(weights), classes), spec, options
    )


def from_hub(name: str, options: ModelOptions) -> NetworkClassifier:
    """A transformers or timm image classifier, by its name on the hub or its folder."""
    spec = f"hf:{name}"
    with _fetching(spec):
        config = json.loads(_file(name, "config.json").read_bytes())
        loaded = _transformers(name) if "architecture" not in config else _timm(name, config)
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


def _file(name: str, file: str) -> Path:
    if Path(name).is_dir():
        return Path(name, file)
    hub = require("huggingface_hub", "hf", "A Hugging Face model")
    return Path(hub.hf_hub_download(name, file))


def _timm(name: str, config: dict[str, Any]) -> Loaded:
    kind, own = config["architecture"], config.get("pretrained_cfg", config)
    settings = config.get("model_args", {})
    if not (outputs := config.get("num_classes", own.get("num_classes"))):
        raise HybridError(f"hf:{name}: this model gives features, not classes.")
    twin = kind in HUB_TWINS and not settings
    architecture = Architecture("torchvision" if twin else "timm", kind, settings)
    weights, _ = read_checkpoint(_file(name, "model.safetensors"))
    network, _ = restore(architecture, weights, f"hf:{name}", outputs)
    names = listed_classes(config.get("label_names") or own.get("label_names"))
    classes = distinct(names) if names else imagenet_classes() if outputs == 1000 else None
    return network, architecture, timm_preprocessing(own), classes


def _transformers(name: str) -> Loaded:
    transformers = require("transformers", "hf", "A Hugging Face model")
    transformers.logging.disable_progress_bar()
    network, report = transformers.AutoModelForImageClassification.from_pretrained(
        name, trust_remote_code=False, weights_only=True, output_loading_info=True
    )
    if missing := [key for key in sorted(report["missing_keys"]) if "num_batches" not in key]:
        raise HybridError(f"hf:{name}: this is no trained classifier: it lacks {some(missing)}.")
    processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
    settings = json.loads(network.config.to_json_string(use_diff=False))
    return (
        network.eval(),
        Architecture("transformers", network.config.model_type, settings),
        Preprocessing(processor=json.loads(processor.to_json_string())),
        distinct(listed_classes(network.config.id2label) or ()),
    )


@contextmanager
def _fetching(spec: str, advice: str = "") -> Iterator[None]:
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
            yield
    except HybridError:
        raise
    except Exception as error:  # The network, the hub and each library have their own kinds.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise HybridError(f"{spec}: cannot load this model: {cause}.{advice}") from error
    finally:
        logging.disable(level)
