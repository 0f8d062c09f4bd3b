"""Casts: the lives of some tracks and pairs laid end to end, with when each fact holds of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from hybrid.video.chains.calculi import Calculus, calculus_of
from hybrid.video.chains.durations import Limit
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import Occurrence, Pair, find_runs
from hybrid.video.events.spans import Spans


class Fact(NamedTuple):
    """A chain of the first track (0), of the second (1) or of both; or with no states, a type."""

    roles: tuple[int, ...]
    states: tuple[str, ...]
    name: str
    """Of its calculus, or the type."""
    lasting: bool = True


class Life(NamedTuple):
    """The steps in which all of a cast are there. A lone track is in its cast twice."""

    timeline: Timeline
    cast: Pair
    start: int
    stop: int
    shift: int
    """From the video's steps to those of the axis."""


class Casts:
    """The axis is there twice: from `length` on, each pair is the other way round.

    A state is also a fact where it lasts for more than each of `seconds`.
    """

    def __init__(
        self,
        chosen: Iterable[tuple[Timeline, Sequence[Pair]]],
        calculi: Sequence[Calculus],
        seconds: Collection[float],
    ) -> None:
        self.lives: list[Life] = []
        self.length, numbers, tables = 0, dict[Fact, int](), [np.zeros((0, 4), np.int64)]
        for timeline, casts in chosen:
            chains = _chains(timeline, calculi, casts, seconds)
            for cast in casts:
                gone = min(timeline.video.tracks[part].frames[-1] for part in cast)
                start = max(timeline.starts[part] for part in cast)
                stop = int(np.searchsorted(timeline.frames, gone)) + 1
                if start < stop:
                    self.lives.append(Life(timeline, cast, start, stop, self.length - start))
                    rows = [
                        (numbers.setdefault(fact, len(numbers)), *when)
                        for fact, *when in _facts(timeline, cast, chains)
                    ]
                    tables.append(np.array(rows))
                    tables[-1][:, 2:] = tables[-1][:, 2:].clip(start, stop) + self.length - start
                    self.length += stop - start + 1
        fact, way, start, stop = np.concatenate(tables).T
        self.facts = list(numbers)
        spans = Spans(fact, start + way * self.length, stop + way * self.length)
        self.spans = spans.take(start < stop).merged()
        """For each fact, when it holds."""
        self.ends = np.array([life.stop + life.shift for life in self.lives], np.int64)

    def where(self, body: Sequence[int]) -> Spans:
        """When all of some facts hold."""
        found = Spans.of([(0, 0, 2 * self.length)])
        for fact in body:
            own = np.arange(*np.searchsorted(self.spans.owner, [fact, fact + 1]))
            found = self.spans.take(own).within(found)[0]
        return found

    def folded(self, spans: Spans) -> Spans:
        """When each set holds, whichever track comes first."""
        shift = self.length * (spans.start >= self.length)
        return Spans(spans.owner, spans.start - shift, spans.stop - shift).merged()


def _chains(
    timeline: Timeline,
    calculi: Sequence[Calculus],
    casts: Sequence[Pair],
    seconds: Collection[float],
) -> dict[Pair, list[Occurrence]]:
    """The chains of some casts, each way round, and of their tracks."""
    alone = sorted({(part, part) for cast in casts for part in cast})
    pairs = [way for a, b in casts if a != b for way in ((a, b), (b, a))]
    found = defaultdict(list)
    for arity, own in (1, alone), (2, pairs):
        for runs in find_runs(timeline, [c for c in calculi if c.arity == arity], own):
            chains = list(runs.chains(1 if runs.calculus.instants else runs.useful_length))
            for state, least in product(
                () if runs.calculus.instants else runs.calculus.states, seconds
            ):
                chains += runs.find((Limit("over", least).on(state),))
            for chain in chains:
                if calculus_of(chain.states) is runs.calculus:  # Or a rule would mean another.
                    found[chain.subject, chain.object].append(chain)
    return found


def _facts(
    timeline: Timeline, cast: Pair, chains: dict[Pair, list[Occurrence]]
) -> Iterator[tuple[Fact, int, int, int]]:
    """Each fact, which track comes first in it, its first step and the one after its last."""
    for way, parts in enumerate([cast, cast[::-1]] if cast[0] != cast[1] else [cast[:1]]):
        for roles in [(0,), (1,), (0, 1)][: 2 * len(parts) - 1]:
            for chain in chains[parts[roles[0]], parts[roles[-1]]]:
                fact = Fact(roles, chain.states, chain.calculus.name, chain.lasting)
                yield fact, way, chain.start, chain.end + 1
        for role, part in enumerate(parts):
            yield Fact((role,), (), timeline.video.tracks[part].type), way, 0, len(timeline.frames)
