"""States that say how long they last: `still_over_30s` is "is still for more than 30 seconds".

To the logic such a state is a name like any other. grammar/seconds.pl has its English.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

_TIERS = (
    (1, 2, 5, 10, 30, 60, 300, 600, 3600),
    (0.5, 3, 4, 15, 20, 120, 900, 1800),
    (1.5, 6, 8, 12, 25, 40, 45, 90, 180, 1200),
    (0.2, 2.5, 7, 9, 50, 240),
)
ROUND_SECONDS = tuple(sorted(seconds for tier in _TIERS for seconds in tier))
"""The durations and deadlines that a learned rule may have."""
SLACK = 1e-5
"""The seconds by which `within` forgives rounding."""

_TIMED = re.compile(r"(.+)_(over|atleast|under|atmost)_([0-9]+(?:\.[0-9]+)?)s")
_TESTS = {
    "over": np.greater,
    "atleast": np.greater_equal,
    "under": np.less,
    "atmost": np.less_equal,
}


class Limit(NamedTuple):
    """A bound on a state's duration."""

    bound: str
    seconds: float

    def admits(self, seconds: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """Which durations keep the bound. One that the video cuts off is not known to be short."""
        fits = _TESTS[self.bound](seconds.round(6), self.seconds)
        return fits if self.bound in ("over", "atleast") else fits & whole

    def on(self, state: str) -> str:
        """A state with this bound."""
        return f"{state}_{self.bound}_{np.format_float_positional(self.seconds, 3, trim='-')}s"


@lru_cache(1 << 12)
def bare(state: str) -> str:
    """A state without its duration."""
    return match[1] if (match := _TIMED.fullmatch(state)) else state


def limit_of(state: str) -> Limit | None:
    """The duration that a state asks for, if it does."""
    return Limit(match[2], float(match[3])) if (match := _TIMED.fullmatch(state)) else None


def with_state(timed: str, state: str) -> str:
    """Another state with the same duration, if there is one."""
    return state + timed[len(bare(timed)) :]


def roundness(seconds: float) -> int:
    """0 for the numbers that people name first, and more for each of the others."""
    return next(rank for rank, tier in enumerate(_TIERS) if seconds in tier)
