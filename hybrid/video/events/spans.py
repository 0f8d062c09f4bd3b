"""Spans: many sets of stretches of one time axis, worked on at once."""

from typing import NamedTuple

import numpy as np

from hybrid.video.arrays import ranges


class Spans(NamedTuple):
    """Each stretch has the number of its set, its first step, and the one after its last."""

    owner: np.ndarray
    start: np.ndarray
    stop: np.ndarray

    @classmethod
    def of(cls, rows: list[tuple[int, int, int]]) -> "Spans":
        return cls(*np.array(rows, np.int64).reshape(-1, 3).T.copy())

    def take(self, kept: np.ndarray) -> "Spans":
        return Spans(*(column[kept] for column in self))

    def beside(self, other: "Spans") -> "Spans":
        """The stretches of both."""
        return Spans(*map(np.concatenate, zip(self, other, strict=True)))

    def merged(self) -> "Spans":
        """In order, with those of one set that meet as one."""
        base = self.owner * (self.stop.max(initial=0) + 1)
        order = np.argsort(base + self.start, kind="stable")
        own, reach = self.take(order), np.maximum.accumulate((base + self.stop)[order])
        heads = np.flatnonzero(base[order] + own.start > np.append(-1, reach[:-1]))
        return Spans(own.owner[heads], own.start[heads], np.maximum.reduceat(own.stop, heads))

    def united(self) -> "Spans":
        """As one set, merged."""
        return self._replace(owner=np.zeros_like(self.owner)).merged()

    def within(self, other: "Spans") -> tuple["Spans", np.ndarray, np.ndarray]:
        """The parts that lie in `other`, whose stretches are in order and apart.

        For each part, also which of these stretches it is from, and which of the others.
        """
        first = np.searchsorted(other.stop, self.start, "right")
        own, theirs = ranges(first, np.searchsorted(other.start, self.stop) - first)
        start = np.maximum(self.start[own], other.start[theirs])
        stop = np.minimum(self.stop[own], other.stop[theirs])
        return Spans(self.owner[own], start, stop), own, theirs
