"""How well a rule foretells the model's answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import exp, lgamma

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
"""One for each image."""

FEW = 9
"""With fewer images on either side, no rule can be both learned and confirmed."""
SIGNIFICANCE = 0.02
"""A rule that picks images blindly does this well at most so often."""
MIN_GAIN = 0.5
"""The share of the way from the base rate to certainty that a rule's precision must go."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """Counts of images, by whether a rule holds and whether the model gives its class."""

    total: int
    positives: int
    """The model gives the class."""
    covered: int
    """The rule holds."""
    hits: int
    """Both."""

    @classmethod
    def of(cls, outcomes: Iterable[tuple[bool, bool]]) -> "Evidence":
        """Count pairs of (the rule holds, the model gives the class)."""
        pairs = list(outcomes)
        return cls(
            len(pairs),
            sum(given for _, given in pairs),
            sum(holds for holds, _ in pairs),
            pairs.count((True, True)),
        )

    @classmethod
    def of_flags(cls, holds: Flags, given: Flags, among: Flags | None = None) -> "Evidence":
        """The same from two arrays, perhaps only `among` some images."""
        if among is not None:
            holds, given = holds[among], given[among]
        return cls(len(given), int(given.sum()), int(holds.sum()), int((holds & given).sum()))

    @property
    def mistakes(self) -> int:
        """The images on which the rule and the model differ."""
        return self.positives + self.covered - 2 * self.hits

    @property
    def precision(self) -> float:
        """Where the rule holds, how often the model gives the class."""
        return self.hits / self.covered if self.covered else 0.0

    @property
    def coverage(self) -> float:
        """Where the model gives the class, how often the rule holds."""
        return self.hits / self.positives if self.positives else 0.0

    @property
    def base_rate(self) -> float:
        """How often the model gives the class at all."""
        return self.positives / self.total if self.total else 0.0

    @property
    def merit(self) -> float:
        """The F-score that weighs precision twice as much as coverage."""
        return 1.25 * self.hits / (0.25 * self.positives + self.covered) if self.hits else 0.0

    @property
    def chance(self) -> float:
        """Fisher's one-sided p: the chance of this many hits among images picked blindly."""
        negatives = self.total - self.positives
        return sum(
            exp(
                _log_choose(self.positives, hits)
                + _log_choose(negatives, self.covered - hits)
                - _log_choose(self.total, self.covered)
            )
            for hits in range(self.hits, min(self.positives, self.covered) + 1)
        )

    @property
    def convincing(self) -> bool:
        """Whether the rule beats the base rate, by a wide margin and beyond chance."""
        needed = self.base_rate + MIN_GAIN * (1 - self.base_rate)
        # There are many more narrow rules than broad ones, so one is likelier to be lucky.
        return self.precision >= needed and self.chance <= SIGNIFICANCE * self.coverage**2


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
