"""The paper's two baselines, which score a chain by how much more often an action shows it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy.special import softmax

from hybrid.video.chains.notation import Pattern
from hybrid.video.recognisers.observation import INNER_FOLDS, Examples, Observation, Salient

ETAS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
TAUS = np.linspace(0, 0.9, 10)
SHARPNESS = 8.0
"""The paper gives the baselines no probabilities; these are a softmax of their scores."""


@dataclass(frozen=True, eq=False)
class Maximum:
    """The action of the most salient chain."""

    vocabulary: Mapping[Pattern, int]
    scores: np.ndarray
    """Equation 5, by chain and class."""

    calculi: ClassVar[str] = "rcc4"
    seeded: ClassVar[bool] = False

    @classmethod
    def fit(cls, examples: Examples, seed: int) -> Self:
        vocabulary = examples.vocabulary()
        shown = np.array([seen.k_hot(vocabulary).max(0) for seen in examples.observations])
        targets = np.eye(examples.classes)[examples.labels]
        right = sum(
            np.array([
                (cls._totals(shown[fold], scores).argmax(1) == examples.labels[fold]).sum()
                for scores in cls._grid(shown[~fold], targets[~fold])
            ])
            for fold in examples.folds(INNER_FOLDS)
        )  # fmt: skip
        return cls(vocabulary, list(cls._grid(shown, targets))[np.argmax(right)])

    def probabilities(self, observation: Observation) -> np.ndarray:
        shown = observation.k_hot(self.vocabulary).max(0, keepdims=True)
        return softmax(SHARPNESS * self._totals(shown, self.scores)[0])

    def saliency(self, observation: Observation, label: int) -> list[Salient]:
        return [
            Salient(clip, pattern, float(self.scores[self.vocabulary[pattern], label]), numbers)
            for (clip, pattern), numbers in observation.changes.items()
            if pattern in self.vocabulary
        ]

    @classmethod
    def _grid(cls, shown: np.ndarray, targets: np.ndarray) -> Iterator[np.ndarray]:
        """The scores under each setting. The last row is the classes' share, to settle ties."""
        positive, negative = (shown.T @ t / t.sum(0).clip(1) for t in (targets, 1 - targets))
        for eta in ETAS:
            yield np.vstack([positive - eta * negative, 1e-3 * targets.mean(0)])

    @staticmethod
    def _totals(shown: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return np.array([scores[:-1][row > 0].max(0, initial=0) for row in shown]) + scores[-1]


class Threshold(Maximum):
    """Every chain that scores above a threshold is a cause of its action.

    The paper lets a video have many actions, or none. To give one, the causes' scores are summed.
    """

    @classmethod
    def _grid(cls, shown: np.ndarray, targets: np.ndarray) -> Iterator[np.ndarray]:
        for scores in super()._grid(shown, targets):
            for tau in TAUS:
                yield np.vstack([np.where(scores[:-1] > tau, scores[:-1], 0), scores[-1]])

    @staticmethod
    def _totals(shown: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return shown @ scores[:-1] + scores[-1]
