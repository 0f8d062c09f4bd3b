"""How well a rule foretells a model's answers, for images and for video."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hybrid.statistics import Flags, Rate, fisher_pvalue, significant

FEW = 9
"""With fewer examples on either side, no rule can be both learned and confirmed."""
MIN_GAIN = 0.5
"""The share of the way from the base rate to certainty that a rule's precision must go."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """Counts of examples, by whether a rule holds and whether the model gives its class."""

    total: int
    positives: int
    """The model gives the class."""
    covered: int
    """The rule holds."""
    hits: int
    """Both."""

    @classmethod
    def of(cls, holds: ArrayLike, given: ArrayLike, among: Flags | None = None) -> "Evidence":
        """Count two arrays of flags, perhaps only `among` some examples."""
        ruled, said = np.asarray(holds, bool), np.asarray(given, bool)
        if among is not None:
            ruled, said = ruled[among], said[among]
        return cls(len(said), int(said.sum()), int(ruled.sum()), int((ruled & said).sum()))

    @property
    def mistakes(self) -> int:
        """The examples on which the rule and the model differ."""
        return self.positives + self.covered - 2 * self.hits

    @property
    def inside(self) -> Rate:
        """How often the model gives the class where the rule holds."""
        return Rate(self.hits, self.covered)

    @property
    def outside(self) -> Rate:
        """How often it does where the rule fails."""
        return Rate(self.positives - self.hits, self.total - self.covered)

    @property
    def precision(self) -> float:
        """Where the rule holds, how often the model gives the class."""
        return self.inside.value

    @property
    def coverage(self) -> float:
        """Where the model gives the class, how often the rule holds."""
        return Rate(self.hits, self.positives).value

    @property
    def base_rate(self) -> float:
        """How often the model gives the class at all."""
        return Rate(self.positives, self.total).value

    @property
    def fbeta_score(self) -> float:
        """With a beta of a half, which weighs precision twice as much as coverage."""
        return 1.25 * self.hits / (0.25 * self.positives + self.covered) if self.hits else 0.0

    @property
    def pvalue(self) -> float:
        """The chance of this many hits among examples picked blindly."""
        return fisher_pvalue(self.inside, self.outside)

    @property
    def convincing(self) -> bool:
        """Whether the rule beats the base rate, by a wide margin and beyond chance."""
        needed = self.base_rate + MIN_GAIN * (1 - self.base_rate)
        # Narrow rules are many, and each is tested: it takes so many to cover the class.
        return self.hits > 0 and self.precision >= needed and self._beyond_chance

    def allows(self, probability: float) -> bool:
        """Whether the rule is convincing, or at least no accident and as precise as it claims."""
        return self.convincing or (
            self.hits > 0 and self._beyond_chance and probability <= self.inside.interval[1]
        )

    @property
    def _beyond_chance(self) -> bool:
        return significant(self.pvalue, 1 / self.coverage)
