"""Rates, intervals, tests and splits. Every claim about a model is tested here, at one level."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Flags = NDArray[np.bool_]
"""One for each example."""

ERROR_RATE = 0.01
"""The chance that a search makes any claim that is only luck, however many it tried."""
HELD_OUT_EVERY = 3
"""One example in so many is kept from all that chooses a rule, to measure it."""
_Z = 1.96


@dataclass(frozen=True, slots=True)
class Rate:
    """So many out of so many."""

    count: int
    total: int

    @classmethod
    def of(cls, event: ArrayLike, among: Flags | None = None) -> "Rate":
        """How often `event` is true, perhaps only `among` some examples."""
        flags = np.asarray(event, bool)
        flags = flags if among is None else flags[among]
        return cls(int(flags.sum()), len(flags))

    @property
    def value(self) -> float:
        """The fraction; 0 of none."""
        return self.count / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        if not self.total:
            return 0.0, 1.0
        spread = _Z * math.sqrt(self.count * (1 - self.value) + _Z**2 / 4)
        low, high = ((self.count + _Z**2 / 2 + s) / (self.total + _Z**2) for s in (-spread, spread))
        return min(max(low, 0.0), self.value), max(min(high, 1.0), self.value)

    def to_json(self) -> dict[str, Any]:
        counts = {"count": self.count, "total": self.total}
        return {**counts, "rate": self.value, "interval": list(self.interval)}

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(self.count + other.count, self.total + other.total)

    def __str__(self) -> str:
        return f"{self.count:,} of {self.total:,} ({self.value:.0%})"


def mean_interval(values: NDArray[np.float64]) -> tuple[float, float]:
    """Student's 95% interval."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return -math.inf, math.inf
    spread = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values))
    return float(values.mean() - spread), float(values.mean() + spread)


def significant(pvalue: float, tests: float = 1) -> bool:
    """Whether one of so many `tests` is beyond chance, by Bonferroni's correction."""
    return pvalue * tests <= ERROR_RATE


def fisher_pvalue(higher: Rate, lower: Rate) -> float:
    """Fisher's exact test that the first of two independent rates is the higher."""
    # scipy.stats has these tests too, and takes a second to import.
    from scipy.special import gammaln

    def log_choose(n: ArrayLike, k: ArrayLike) -> NDArray[np.float64]:
        return gammaln(np.add(n, 1)) - gammaln(np.add(k, 1)) - gammaln(np.subtract(n, k) + 1)

    events, total = higher.count + lower.count, higher.total + lower.total
    counts = np.arange(higher.count, min(events, higher.total) + 1)
    ways = log_choose(higher.total, counts) + log_choose(lower.total, events - counts)
    return min(float(np.exp(ways - log_choose(total, events)).sum()), 1.0)


def sign_pvalue(differences: ArrayLike) -> float:
    """The sign test that paired differences tend to be positive. Ties are left out."""
    from scipy.special import bdtrc

    signs = np.sign(np.asarray(differences, float))
    return float(bdtrc(int((signs > 0).sum()) - 1, int((signs != 0).sum()), 0.5))


def association(
    hits: ArrayLike, covered: ArrayLike, positives: ArrayLike, total: ArrayLike
) -> NDArray[np.float64]:
    """The G statistic of two-by-two tables, negative where hits are fewer than chance gives."""
    from scipy.special import xlogy

    a, rows, columns, n = (np.asarray(x, float) for x in (hits, covered, positives, total))
    cells = a, rows - a, columns - a, n - rows - columns + a, n
    margins = rows, n - rows, columns, n - columns
    g = 2 * (sum(xlogy(x, x) for x in cells) - sum(xlogy(x, x) for x in margins))
    return np.asarray(np.maximum(g, 0) * np.sign(a * n - rows * columns))


def split(
    indexes: Sequence[int], classes: Sequence[str], seed: int = 0
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """`indexes` to learn from, and those held out: a third of each of their `classes`."""
    held_out = set(_in_turn(indexes, classes, seed)[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY])
    return tuple(sorted(set(indexes) - held_out)), tuple(sorted(held_out))


def thinned(
    indexes: Sequence[int], classes: Sequence[str], most: int, seed: int = 0
) -> tuple[int, ...]:
    """At most `most` of `indexes`, with each of their `classes` keeping its share."""
    return tuple(sorted(spaced(_in_turn(indexes, classes, seed), most)))


def spaced(indexes: Sequence[int] | NDArray[np.intp], most: int) -> list[int]:
    """At most `most` of `indexes`, from all along them."""
    count = min(most, len(indexes))
    return [int(indexes[step * len(indexes) // count]) for step in range(count)]


def _in_turn(indexes: Sequence[int], classes: Sequence[str], seed: int) -> list[int]:
    members = defaultdict(list)
    for index in indexes:
        members[classes[index]].append(index)
    chance = random.Random(seed)
    return [i for _, some in sorted(members.items()) for i in chance.sample(some, len(some))]
