"""Training a network on ever new altered images, until its loss on held-out ones settles."""

import copy
import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import torch
from PIL import Image

from hybrid.errors import HybridError
from hybrid.perception.classifiers.fitting import Schedule, Trainer, cross_entropy, training
from hybrid.perception.classifiers.network import NetworkClassifier
from hybrid.progress import progress

Lesson = Sequence[tuple[Image.Image, Mapping[str, float]]]
"""Images that are trained on together, each with the probabilities that it should get."""

SMALL_NETWORK = 1_000_000
"""With fewer weights, a network has few general features to keep and must learn new ones."""
REPEATS = 4
"""How often each lesson is seen. Making one costs about as much as that many passes."""
GAIN = 0.05
"""A round that takes less than this share from the lowest loss so far has gained nothing."""
NEGLIGIBLE = 0.004
"""A loss at which nothing is left to learn."""
EASY = 0.1
"""How often a lesson that is mastered is drawn, where one that is quite wrong gains 1."""
MOST_ROUNDS = 80
STATISTICS = 12
"""Batches from which the means and variances of batch normalisation are taken."""


@dataclass(frozen=True)
class Course:
    """How a network is trained."""

    schedule: Schedule
    round: int
    """The steps between two measurements."""
    patience: int
    """Training ends after at least so many rounds without a gain."""
    steps: int | None = None
    """Where the user has set them."""

    @classmethod
    def of(
        cls, model: NetworkClassifier, steps: int | None = None, learning_rate: float | None = None
    ) -> "Course":
        """What suits a network's size, but for what the user has set."""
        if (steps is not None and steps < 1) or not (learning_rate is None or learning_rate > 0):
            raise HybridError("The steps and the learning rate must be above 0.")
        small = sum(tensor.numel() for tensor in model.network.parameters()) < SMALL_NETWORK
        course = replace(SMALL if small else LARGE, steps=steps)
        return course.but(learning_rate=learning_rate) if learning_rate else course

    def but(self, **settings: float) -> "Course":
        """With some of the schedule's settings changed."""
        return replace(self, schedule=replace(self.schedule, **settings))  # type: ignore[arg-type]


SMALL = Course(Schedule(learning_rate=4e-3, batch_size=32, shift=0.03), 100, 8)
LARGE = Course(
    Schedule(learning_rate=3e-4, batch_size=16, shift=0.05, zoom=0.1, freeze_norm=True, frozen=0.5),
    40,
    3,
)
"""Its early layers and its statistics come from far more images than these, and so stay."""
WHOLE = Course(Schedule(learning_rate=1e-3, batch_size=16, shift=0.05, zoom=0.1), 80, 3)
"""For where those do not serve, as photographs' features do not for small drawn shapes."""


def settle(
    model: NetworkClassifier,
    lessons: Callable[[int], Sequence[Lesson]],
    held_out: Sequence[Lesson],
    course: Course,
    seed: int,
    penalty: Callable[[torch.Tensor], torch.Tensor] | None = None,
) -> tuple[NetworkClassifier, int]:
    """A trained copy of `model`, and its steps. `lessons` makes so many new ones at each call.

    The result is a running average of the weights. That does what a falling learning rate would,
    and needs no end to be fixed beforehand.
    """
    with training(seed), progress("Training the network", course.steps) as update:
        names = [name for lesson in held_out for _, target in lesson for name in target]
        trainer = Trainer(model, names, held_out[0][0][0], course.schedule)
        average = copy.deepcopy(trainer.student.network).eval()
        result = trainer.student.with_network(average)
        tests = [_tensors(trainer, lesson) for lesson in held_out]
        size = course.schedule.batch_size // len(held_out[0])
        recent: deque[tuple[torch.Tensor, torch.Tensor]] = deque(maxlen=course.round * size)
        errors: deque[float] = deque(maxlen=recent.maxlen)
        lowest, gained = math.inf, 0
        for step in count(1):
            if step % course.round == 1:
                recent += (
                    _tensors(trainer, one) for one in lessons(course.round * size // REPEATS)
                )
                errors += [1.0] * (course.round * size // REPEATS)
            # The few cases on the edge of a rule would otherwise drown among the easy ones.
            drawn = torch.multinomial(torch.tensor(errors) + EASY, size).tolist()
            batch, wanted = map(torch.cat, zip(*(recent[index] for index in drawn), strict=True))
            logs = trainer.step(batch, wanted, min(5 * step / course.round, 1), penalty)
            for index, error in zip(
                drawn, _errors(model, logs, wanted).view(size, -1), strict=True
            ):
                errors[index] = min(float(error.mean()) ** 0.5, 1.0)
            _follow(average, trainer.student.network, max(5 / (step + 4), 2 / course.round))
            update(step)
            last = step == (course.steps or MOST_ROUNDS * course.round)
            if last or (course.steps is None and step % course.round == 0):
                if not course.schedule.freeze_norm:
                    _renormalise(result, [images for images, _ in recent], size)
                loss = _loss(result, tests)
                lowest, gained = (loss, step) if loss < (1 - GAIN) * lowest else (lowest, gained)
                # The longer a gain took to come, the longer the next one may.
                idle = step - gained >= max(course.patience * course.round, gained / 2)
                if last or idle or loss < NEGLIGIBLE:
                    break
    average.requires_grad_(True)
    return result, step


def _tensors(trainer: Trainer, lesson: Lesson) -> tuple[torch.Tensor, torch.Tensor]:
    images, targets = zip(*lesson, strict=True)
    return torch.stack(list(map(trainer.tensor, images))), trainer.wanted(targets)


@torch.no_grad()
def _follow(average: torch.nn.Module, network: torch.nn.Module, share: float) -> None:
    for old, new in zip(average.parameters(), network.parameters(), strict=True):
        old.lerp_(new, share)


@torch.no_grad()
def _renormalise(model: NetworkClassifier, images: Sequence[torch.Tensor], size: int) -> None:
    """Averaged weights need batch statistics of their own."""
    kind = torch.nn.modules.batchnorm._BatchNorm
    momenta = {one: one.momentum for one in model.network.modules() if isinstance(one, kind)}
    for layer in momenta:
        layer.reset_running_stats()
        layer.train().momentum = None
    for indexes in torch.randperm(len(images)).split(size)[: STATISTICS * bool(momenta)]:
        if len(batch := torch.cat([images[index] for index in indexes])) > 1:
            model.forward(batch.float())
    for layer, momentum in momenta.items():
        layer.eval().momentum = momentum


@torch.no_grad()
def _loss(model: NetworkClassifier, tests: Sequence[tuple[torch.Tensor, torch.Tensor]]) -> float:
    """The mean squared distance of the probabilities from their targets.

    Cross-entropy would be ruled by the few images whose objects the detector got wrong.
    """
    images, wanted = map(torch.cat, zip(*tests, strict=True))
    outputs = [model.forward(part.float()).reshape(len(part), -1) for part in images.split(16)]
    _, logs = cross_entropy(model, torch.cat(outputs).float().cpu(), wanted)
    return float(_errors(model, logs, wanted).mean())


def _errors(model: NetworkClassifier, logs: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    return ((logs.sigmoid() if model.multilabel else logs.exp()) - wanted).square().sum(1)
