"""The training loop, for new networks and for continuing any that torch backs."""

import copy
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import torch
from PIL import Image
from torch import nn
from torch.nn import functional

from hybrid.errors import HybridError
from hybrid.formats.images import as_shown, open_image
from hybrid.perception.classifiers.base import Classifier
from hybrid.perception.classifiers.network import NetworkClassifier, first_weight
from hybrid.perception.device import fast_training, within_memory
from hybrid.progress import track

Example = Path | Image.Image
Target = str | Mapping[str, float]
"""A class, or the probabilities to imitate."""

DOING = "Training the classifier"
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
    frozen: float = 0.0
    """The share of the network's tensors, from its input on, that stay as they are."""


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
    if not images or len(images) != len(targets):
        raise HybridError(f"Cannot train on {len(images)} images with {len(targets)} labels.")
    schedule = schedule or Schedule()
    names = [name for t in targets for name in ([t] if isinstance(t, str) else t)]
    with training(seed):
        trainer = Trainer(classifier, names, _open(images[0]), schedule)
        wanted = trainer.wanted(targets)
        if weights is not None:
            wanted *= torch.tensor(weights)[:, None] * len(weights) / sum(weights)
        batches = max(1, round(len(wanted) / schedule.batch_size))
        steps, load = schedule.epochs * batches, _loader(images, trainer)
        epochs = (torch.randperm(len(wanted)).tensor_split(batches) for _ in range(schedule.epochs))
        for step, indexes in enumerate(track(chain.from_iterable(epochs), DOING, steps)):
            rate = min((step + 1) / (0.1 * steps), (1 + math.cos(math.pi * step / steps)) / 2)
            trainer.step(torch.stack(list(map(load, indexes.tolist()))), wanted[indexes], rate)
    return trainer.finished()


@contextmanager
def training(seed: int) -> Iterator[None]:
    """Seeded, quiet, and with gradients on, whatever the caller has set."""
    with torch.random.fork_rng([]), warnings.catch_warnings(action="ignore"), torch.enable_grad():
        torch.manual_seed(seed)
        yield


class Trainer:
    """Steps of gradient descent on `student`, a copy of `classifier` that also has `classes`."""

    def __init__(
        self, classifier: Classifier, classes: Iterable[str], first: Image.Image, schedule: Schedule
    ) -> None:
        if not isinstance(classifier, NetworkClassifier):
            raise HybridError(
                f"{classifier.name} is not a PyTorch network, so it cannot be trained."
            )
        classifier.predict([first])  # Settles its classes and outputs, and checks that it runs.
        assert classifier.classes
        self.schedule, self.preprocessing = schedule, classifier.preprocessing
        if not self.preprocessing.processor and not self.preprocessing.size:
            self.preprocessing = replace(self.preprocessing, size=first.size)
        self.classes = tuple(dict.fromkeys([*classifier.classes, *classes]))
        network = copy.deepcopy(classifier.network).float()
        if len(self.classes) > len(classifier.classes):
            _grow_head(classifier, network, len(self.classes))
        self.student = classifier.with_network(network, self.classes)
        if not (weights := list(self.student.network.requires_grad_(True).parameters())):
            raise HybridError(f"{classifier.name} has no weights to train.")
        self._frozen = weights[: int(schedule.frozen * len(weights))]
        for weight in self._frozen:
            weight.requires_grad_(False)
        self._optimiser = torch.optim.AdamW(
            weights[len(self._frozen) :], weight_decay=schedule.weight_decay, fused=True
        )

    def tensor(self, image: Image.Image) -> torch.Tensor:
        """An image as `step` takes it, in half the memory."""
        return torch.from_numpy(self.preprocessing(image)).half()

    def wanted(self, targets: Sequence[Target]) -> torch.Tensor:
        """A row of probabilities for each target."""
        mixes = [{target: 1.0} if isinstance(target, str) else target for target in targets]
        rows = torch.tensor([[mix.get(name, 0.0) for name in self.classes] for mix in mixes])
        if self.student.multilabel:
            return rows
        smoothing = self.schedule.smoothing
        return rows / rows.sum(1, keepdim=True) * (1 - smoothing) + smoothing / len(self.classes)

    @within_memory("Train with a smaller --batch-size or --size.")
    def step(
        self,
        batch: torch.Tensor,
        wanted: torch.Tensor,
        rate: float,
        penalty: Callable[[torch.Tensor], torch.Tensor] | None = None,
    ) -> torch.Tensor:
        """At this share of the learning rate. It returns what `penalty` gets: the logarithms."""
        network, device = self.student.network, first_weight(self.student.network).device
        for layer in network.modules():
            norm = isinstance(layer, nn.modules.batchnorm._BatchNorm)
            layer.training = not (norm and (self.schedule.freeze_norm or len(batch) == 1))
        # On Apple's GPU, torch 2.6 cannot sample a grid with border padding.
        batch = _jitter(batch.to("cpu" if device.type == "mps" else device).float(), self.schedule)
        with fast_training(device):
            batch = batch.to(device).contiguous(memory_format=self.student.layout)
            scores = self.student.forward(batch).reshape(len(batch), -1)
        loss, logs = cross_entropy(self.student, scores.float(), wanted.to(device))
        if not loss.isfinite():
            raise HybridError("Training diverged. Try a lower --learning-rate.")
        self._optimiser.param_groups[0]["lr"] = rate * self.schedule.learning_rate
        (loss + penalty(logs) if penalty else loss).backward()
        self._optimiser.step()
        self._optimiser.zero_grad()
        return logs.detach().cpu()

    def finished(self) -> NetworkClassifier:
        """The student, ready to answer."""
        self.student.network.eval().requires_grad_(True)
        return self.student


def cross_entropy(
    model: NetworkClassifier, scores: torch.Tensor, wanted: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Its mean for a model's outputs; and their log-probabilities, or independent log-odds."""
    if model.multilabel:
        odds = scores if model.outputs == "logits" else scores.logit(1e-7)
        return functional.binary_cross_entropy_with_logits(odds, wanted) * odds.shape[1], odds
    logs = _log_probabilities(scores, model.outputs)
    return -(wanted * logs).sum(1).mean(), logs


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


def _loader(images: Sequence[Example], trainer: Trainer) -> Callable[[int], torch.Tensor]:
    kept: dict[int, torch.Tensor] = {}

    def load(index: int) -> torch.Tensor:
        if index in kept:
            return kept[index]
        tensor = trainer.tensor(_open(images[index]))
        if len(kept) * tensor.nbytes < MEMORY:
            kept[index] = tensor
        return tensor

    return load


def _open(example: Example) -> Image.Image:
    return as_shown(example) if isinstance(example, Image.Image) else open_image(example)


def _grow_head(model: NetworkClassifier, network: nn.Module, new: int) -> None:
    """`network` is a copy of the model's."""
    head, old = network.get_submodule(name := model.head()[0]), len(model.classes or ())
    if not isinstance(head, nn.Linear) or head.out_features != old:
        raise HybridError(f"{model.name} has no last linear layer to which a class can be added.")
    grown = nn.Linear(head.in_features, new, head.bias is not None, head.weight.device)
    with torch.no_grad():
        # A new class starts as the mean of the old ones, so no answer changes before training.
        for target, source in zip(grown.parameters(), head.parameters(), strict=True):
            target[:old], target[old:] = source, source.mean(0)
    network.set_submodule(name, grown)
