"""Video networks from torchvision and Hugging Face, as functions of a clip's frames."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hybrid.errors import HybridError
from hybrid.notes import note
from hybrid.perception.classifiers.architectures import Architecture
from hybrid.perception.classifiers.base import distinct
from hybrid.perception.classifiers.checkpoints import restore, stored_classes
from hybrid.perception.classifiers.options import ModelOptions
from hybrid.perception.classifiers.pretrained import torchvision_state
from hybrid.perception.classifiers.saved import read_checkpoint
from hybrid.perception.device import best_device
from hybrid.perception.hub import load_pretrained, model_folder

BATCH = 4
"""On a CPU, torch convolves one short clip by a fallback that is several times slower."""


@dataclass(frozen=True)
class VideoNetwork:
    """`run` gives the logits of `length` frames; with a `batch`, of each clip in a list."""

    run: Callable[[Any], Any]
    length: int
    classes: tuple[str, ...] | None
    batch: int | None = None


def load_network(spec: str, options: ModelOptions, frames: int | None) -> VideoNetwork:
    """torchvision:NAME, hf:NAME, a transformers folder, or a torchvision network's checkpoint."""
    if Path(spec).is_file():
        network = _checkpoint(Path(spec), options)
    else:
        options.refuse(("arch",), f"{spec} names its own architecture")
        stock = spec.startswith("torchvision:")
        network = _stock(spec) if stock else _transformers(spec)
    return replace(
        network, length=frames or network.length, classes=options.classes or network.classes
    )


def _weights(name: str) -> tuple[Architecture, Any]:
    from torchvision import models

    name, _, version = name.removeprefix("torchvision:").partition(".")
    if name.lower() not in (known := models.list_models(models.video)):
        raise HybridError(f'torchvision has no video network "{name}". It has {", ".join(known)}.')
    versions = models.get_model_weights(name).__members__
    if (weights := versions.get(version.upper() or "DEFAULT")) is None:
        raise HybridError(f"{name}: its weights are {', '.join(versions)}.")
    return Architecture("torchvision", name.lower()), weights


def _stock(spec: str) -> VideoNetwork:
    architecture, weights = _weights(spec)
    classes = distinct(weights.meta["categories"])
    network, _ = restore(architecture, torchvision_state(weights, spec), spec, len(classes))
    return _torchvision(network, weights, classes)


def _checkpoint(path: Path, options: ModelOptions) -> VideoNetwork:
    if not options.arch:
        raise HybridError(f"{path}: a checkpoint needs its architecture, such as --arch r3d_18.")
    (architecture, weights), saved = _weights(options.arch), read_checkpoint(path)
    network, outputs = restore(architecture, saved, path)
    note(
        f"{path} gets its frames as torchvision prepares them for {architecture.name}. If it was "
        "trained otherwise, give a function of frames."
    )
    return _torchvision(network, weights, stored_classes(saved, outputs))


def _torchvision(
    network: torch.nn.Module, weights: Any, classes: tuple[str, ...] | None
) -> VideoNetwork:
    prepare, device = weights.transforms(), best_device()
    network = network.to(device)

    @torch.inference_mode()
    def run(clips: list[np.ndarray]) -> tuple[torch.Tensor, ...]:
        inputs = [prepare(torch.from_numpy(c).permute(0, 3, 1, 2).contiguous()) for c in clips]
        return network(torch.stack(inputs).to(device)).split(1)

    # torchvision states the length of the clips that it tested on in prose alone.
    stated = re.search(r"clip_len=(\d+)", weights.meta.get("_docs", ""))
    return VideoNetwork(run, int(stated[1]) if stated else 16, classes, BATCH)


def _transformers(spec: str) -> VideoNetwork:
    folder, device = model_folder(spec.removeprefix("hf:")), best_device()
    # Newer architectures have a processor for video, and older ones use that for images.
    own = (folder / "video_preprocessor_config.json").is_file()
    processor = "AutoVideoProcessor" if own else "AutoImageProcessor"
    network, prepare = load_pretrained(spec, folder, "AutoModelForVideoClassification", processor)
    network, config = network.to(device), network.config

    @torch.inference_mode()
    def run(frames: np.ndarray) -> torch.Tensor:
        return network(**prepare(list(frames), return_tensors="pt").to(device)).logits

    length = getattr(config, "num_frames", None) or getattr(config, "frames_per_clip", 16)
    return VideoNetwork(
        run, length, distinct([config.id2label[i] for i in sorted(config.id2label)])
    )
