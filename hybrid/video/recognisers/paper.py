"""The paper's saliency network, as its equations 1 to 4 give it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from hybrid.errors import HybridError
from hybrid.video.chains.notation import Pattern
from hybrid.video.recognisers.observation import INNER_FOLDS, Examples, Observation, Salient

# The paper gives none of these.
HIDDEN = 64
RATE, SALIENCY_RATE = 0.01, 0.001
EPOCHS_A_CHECK, CHECKS = 10, 15
MOST_CHAINS = 5000


@dataclass(frozen=True, eq=False)
class PaperNetwork:
    vocabulary: Mapping[Pattern, int]
    cooccurrence: np.ndarray
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    calculi: ClassVar[str] = "rcc4"
    seeded: ClassVar[bool] = True

    @classmethod
    def fit(cls, examples: Examples, seed: int) -> "PaperNetwork":
        vocabulary = examples.vocabulary()
        if len(vocabulary) > MOST_CHAINS:
            raise HybridError(
                f"The paper's network has a weight for each two chains, and takes {MOST_CHAINS:,} "
                f"chains; these videos show {len(vocabulary):,}. Use fewer calculi."
            )
        x = torch.from_numpy(np.array([seen.k_hot(vocabulary) for seen in examples.observations]))
        y = torch.from_numpy(examples.labels)
        right = np.zeros(CHECKS)
        for fold in examples.folds(INNER_FOLDS):
            stages = islice(_training(x[~fold], y[~fold], examples.classes, seed), CHECKS)
            right += [(_logits(x[fold], *w).argmax(1) == y[fold]).sum().item() for w in stages]
        weights = next(islice(_training(x, y, examples.classes, seed), int(right.argmax()), None))
        return cls(vocabulary, *(weight.numpy() for weight in weights))

    def probabilities(self, observation: Observation) -> np.ndarray:
        x = torch.from_numpy(observation.k_hot(self.vocabulary))
        weights = self.cooccurrence, self.hidden, self.hidden_bias, self.output, self.output_bias
        return _logits(x[None], *map(torch.from_numpy, weights))[0].double().softmax(0).numpy()

    def saliency(self, observation: Observation, label: int) -> list[Salient]:
        x = torch.from_numpy(observation.k_hot(self.vocabulary))
        scores = _saliency(x, torch.from_numpy(self.cooccurrence)).numpy()
        return [
            Salient(clip, pattern, float(scores[clip, self.vocabulary[pattern]]), numbers)
            for (clip, pattern), numbers in observation.changes.items()
            if pattern in self.vocabulary
        ]


def _saliency(x: Tensor, cooccurrence: Tensor) -> Tensor:
    """Equations 1 and 2: the softmax is over all chains, present or not."""
    return (x @ cooccurrence.T).softmax(-1)


def _logits(x: Tensor, cooccurrence: Tensor, *layers: Tensor) -> Tensor:
    hidden, hidden_bias, output, output_bias = layers
    weighted = (_saliency(x, cooccurrence) * x).flatten(1)  # Equation 3.
    # Saliencies are near 1/N, so the first layer is stored in units that undo that.
    return (weighted @ hidden * (x.shape[-1] / 8) + hidden_bias).relu() @ output + output_bias


def _training(x: Tensor, y: Tensor, classes: int, seed: int) -> Iterator[list[Tensor]]:
    """Train on the whole batch without end, giving the weights at each check."""
    random = torch.Generator().manual_seed(seed)

    def layer(inputs: int, outputs: int) -> list[Tensor]:
        uniform = torch.rand(inputs, outputs, generator=random) * 2 - 1
        return [uniform / max(inputs, 1) ** 0.5, torch.zeros(outputs)]

    _, clips, chains = x.shape
    weights = [torch.zeros(chains, chains), *layer(clips * chains, HIDDEN), *layer(HIDDEN, classes)]
    for weight in weights:
        weight.requires_grad_()
    groups = [{"params": weights[:1], "lr": SALIENCY_RATE}, {"params": weights[1:], "lr": RATE}]
    optimiser = torch.optim.Adam(groups, fused=True)
    while True:
        for _ in range(EPOCHS_A_CHECK):
            optimiser.zero_grad()
            cross_entropy(_logits(x, *weights), y).backward()
            optimiser.step()
        yield [weight.detach() for weight in weights]
