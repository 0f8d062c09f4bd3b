"""The training loop, for new networks and for continuing any that torch backs."""

import copy
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from PIL import Image
from torch import nn
from torch.nn import functional

from hybrid.errors import HybridError
from hybrid.formats.images import open_image
from hybrid.perception.classifiers.base import Classifier
from hybrid.perception.classifiers.network import NetworkClassifier, first_weight
from hybrid.perception.classifiers.preprocessing import Preprocessing
from hybrid.perception.device import fast_training, within_memory
from hybrid.progress import progress

Example = Path | Image.Image
Target = str | Mapping[str, float]
"""A class, or the probabilities to imitate."""

MEMORY = 2**30
"""Bytes of preprocessed images kept between epochs; the rest are read again."""


@dataclass(frozen=True)
class Schedule:
    """How to train. Images are never flipped or recoloured: either can change their class."""

    epochs: int = 6
    learning_rate: float = 3e-4
    batch_size: int = 32
    shift: float = 0.04
    """Images move by up to this share of their side."""
    zoom: float = 0.0
    """Images grow or shrink by up to this share."""
    smoothing: float = 0.0
    weight_decay: float = 0.01
    freeze_norm: bool = False
    """Keep the statistics of batch normalisation, which a few images would skew."""


def fine_tune(
    classifier: Classifier,
    images: Sequence[Example],
    targets: Sequence[Target],
    schedule: Schedule | None = None,
    *,
    weights: Sequence[float] | None = None,
    seed: int = 0,
) -> NetworkClassifier:
    """A copy of a torch-backed classifier, trained further; `save_model` stores it.

    A class that it lacks gets a new output. `weights` says how much each image counts.
    """
    if not isinstance(classifier, NetworkClassifier):
        raise HybridError(f"{classifier.name} is not a PyTorch network, so it cannot be trained.")
    if not images or len(images) != len(targets):
        raise HybridError(f"Cannot train on {len(images)} images with {len(targets)} labels.")
    schedule = schedule or Schedule()
    first = _open(images[0])
    classifier.predict([first])  # Settles its classes and outputs, and checks that it runs.
    assert classifier.classes
    preprocessing = classifier.preprocessing
    if not preprocessing.processor and not preprocessing.size:
        preprocessing = replace(preprocessing, size=first.size)
    mixes = [{target: 1.0} if isinstance(target, str) else target for target in targets]
    classes = tuple(dict.fromkeys([*classifier.classes, *(name for mix in mixes for name in mix)]))
    student = _like(classifier, copy.deepcopy(classifier.network).float(), classes)
    wanted = torch.tensor([[mix.get(name, 0.0) for name in classes] for mix in mixes])
    wanted = wanted / wanted.sum(1, keepdim=True)
    wanted = wanted * (1 - schedule.smoothing) + schedule.smoothing / len(classes)
    if weights is not None:
        wanted *= torch.tensor(weights)[:, None] * len(weights) / sum(weights)
    with torch.random.fork_rng([]), warnings.catch_warnings(action="ignore"), torch.enable_grad():
        torch.manual_seed(seed)
        if len(classes) > len(classifier.classes):
            _grow_head(student, len(classifier.classes), len(classes))
        _train(student, _loader(images, preprocessing), wanted, schedule)
    return student


def _like(
    model: NetworkClassifier, network: nn.Module, classes: tuple[str, ...]
) -> NetworkClassifier:
    return NetworkClassifier(
        network,
        model.preprocessing,
        classes,
        name=model.name,
        architecture=model.architecture,
        outputs=model.outputs,
    )


@within_memory("Train with a smaller --batch-size or --size.")
def _train(
    model: NetworkClassifier,
    load: Callable[[int], torch.Tensor],
    wanted: torch.Tensor,
    schedule: Schedule,
) -> None:
    network, device = model.network, first_weight(model.network).device
    network.train().requires_grad_(True)
    for layer in network.modules():
        if isinstance(layer, nn.modules.batchnorm._BatchNorm):
            layer.train(not schedule.freeze_norm and len(wanted) > 1)
    if not list(network.parameters()):
        raise HybridError(f"{model.name} has no weights to train.")
    optimiser = torch.optim.AdamW(
        network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    batches = max(1, round(len(wanted) / schedule.batch_size))
    steps = schedule.epochs * batches
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda step: min((step + 1) / (0.1 * steps), (1 + math.cos(math.pi * step / steps)) / 2),
    )
    with progress("Training the classifier", steps) as update:
        for epoch in range(schedule.epochs):
            for number, indexes in enumerate(torch.randperm(len(wanted)).tensor_split(batches), 1):
                batch = torch.stack([load(index) for index in indexes.tolist()])
                # On Apple's GPU, torch 2.6 cannot sample a grid with border padding.
                batch = batch.to("cpu" if device.type == "mps" else device).float()
                batch = _jitter(batch, schedule).to(device).contiguous(memory_format=model.layout)
                with fast_training(device):
                    scores = model.forward(batch).reshape(len(batch), -1)
                logs = _log_probabilities(scores.float(), model.outputs)
                loss = -(wanted[indexes].to(device) * logs).sum(1).mean()
                if not loss.isfinite():
                    raise HybridError("Training diverged. Try a lower --learning-rate.")
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                rates.step()
                update(epoch * batches + number)
    optimiser.zero_grad()
    network.eval()


def _log_probabilities(scores: torch.Tensor, outputs: str | None) -> torch.Tensor:
    single = scores.shape[1] == 1
    if outputs == "logits":
        return (functional.pad(scores, (1, 0)) if single else scores).log_softmax(1)
    scores = (torch.cat([1 - scores, scores], 1) if single else scores) + 1e-7
    return (scores / scores.sum(1, keepdim=True)).log()


def _jitter(batch: torch.Tensor, schedule: Schedule) -> torch.Tensor:
    count, _, height, width = batch.shape
    if schedule.zoom:
        moves = torch.eye(2, 3) * (1 + schedule.zoom * (2 * torch.rand(count, 1, 1) - 1))
        moves[:, :, 2] = 2 * schedule.shift * (2 * torch.rand(count, 2) - 1)
        grid = functional.affine_grid(moves.to(batch.device), list(batch.shape), False)
        return functional.grid_sample(batch, grid, padding_mode="border", align_corners=False)
    # Whole pixels, which leave the edges of small drawn shapes as sharp as they will be in use.
    reach = round(schedule.shift * min(width, height))
    padded = functional.pad(batch, (reach,) * 4, "replicate")
    starts = torch.randint(2 * reach + 1, (count, 2)).tolist()
    return torch.stack(
        [padded[i, :, y : y + height, x : x + width] for i, (x, y) in enumerate(starts)]
    )


def _loader(
    images: Sequence[Example], preprocessing: Preprocessing
) -> Callable[[int], torch.Tensor]:
    kept: dict[int, torch.Tensor] = {}

    def load(index: int) -> torch.Tensor:
        if index in kept:
            return kept[index]
        tensor = torch.from_numpy(preprocessing(_open(images[index]))).half()
        if len(kept) * tensor.nbytes < MEMORY:
            kept[index] = tensor
        return tensor

    return load


def _open(example: Example) -> Image.Image:
    return example if isinstance(example, Image.Image) else open_image(example)


def _grow_head(model: NetworkClassifier, old: int, new: int) -> None:
    name, head = model.head()
    if not isinstance(head, nn.Linear) or head.out_features != old:
        raise HybridError(f"{model.name} has no last linear layer to which a class can be added.")
    grown = nn.Linear(head.in_features, new, head.bias is not None, head.weight.device)
    with torch.no_grad():
        # A new class starts as the mean of the old ones, so no answer changes before training.
        for target, source in zip(grown.parameters(), head.parameters(), strict=True):
            target[:old], target[old:] = source, source.mean(0)
    model.network.set_submodule(name, grown)
