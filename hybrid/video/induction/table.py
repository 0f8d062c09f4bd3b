"""Every chain of some clips, as a table in which a story is matched in all of them at once."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hybrid.notes import note, some
from hybrid.progress import track
from hybrid.statistics import Flags
from hybrid.tracks import Video
from hybrid.video.arrays import ranges
from hybrid.video.chains.calculi import EVERYDAY, Calculus, find_calculi, find_calculus
from hybrid.video.chains.durations import ROUND_SECONDS, SLACK, bare, limit_of
from hybrid.video.chains.notation import ANY, Pattern, views_of
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import Occurrence, Runs, all_runs, pattern_of
from hybrid.video.chains.stories import Link, Story, is_presence, length_of, travel_in


class Matches(NamedTuple):
    """The ways in which a story holds, in order of clip."""

    clip: np.ndarray
    tracks: np.ndarray
    """By match and role."""
    first: np.ndarray
    """The time of the story's first link."""
    last: np.ndarray
    """That of the last one that is in order."""

    def take(self, kept: np.ndarray) -> "Matches":
        return Matches(*(column[kept] for column in self))

    def beside(self, clips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each position in `clips` with each match in that clip."""
        counts = np.bincount(self.clip, minlength=clips.max(initial=0) + 1)
        return ranges((counts.cumsum() - counts)[clips], counts[clips])


class ChainTable:
    """A row for each occurrence of a chain, with its types and with any in their place.

    Rows are in order of chain and then of clip. Times are in seconds where every clip has a clock.
    """

    def __init__(self, videos: Sequence[Video]) -> None:
        self.clips, self.timed = len(videos), all(video.clock for video in videos)
        if not self.timed and any(video.clock for video in videos):
            lacking = some([video.id for video in videos if video.clock is None])
            note(f"no duration or speed is tried, as there is no frame rate for {lacking}.")
        calculi = find_calculi(f"{EVERYDAY},sight,presence,entry{',speed' * self.timed}")
        self._numbers: dict[Pattern, int] = {}
        parts = [self._rows(Timeline.of(v), calculi) for v in track(videos, "Finding chains")]
        self.travel = travel_in(videos)
        self.patterns = list(self._numbers)
        pattern, *columns = (np.concatenate(column) for column in zip(*parts, strict=True))
        order = np.argsort(pattern, kind="stable")
        self.pattern = pattern[order]
        self.clip = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])[order]
        self.tracks, self.time, self.seconds, self.whole, self.opens = (c[order] for c in columns)
        self._starts = np.searchsorted(self.pattern, np.arange(len(self.patterns) + 1))

    @cached_property
    def shown(self) -> sparse.csr_array:
        """By chain and clip, 1 where that clip shows it."""
        cells = np.ones(len(self.clip), np.float32), self.clip.copy(), self._starts.copy()
        table = sparse.csr_array(cells, shape=(len(self.patterns), self.clips))
        table.sum_duplicates()
        return table.sign()

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([length_of(pattern) for pattern in self.patterns])

    @cached_property
    def types(self) -> np.ndarray:
        """The first and last type of each chain."""
        return np.array([(p.types[0], p.types[-1]) for p in self.patterns], str).reshape(-1, 2)

    @cached_property
    def beginnings(self) -> np.ndarray:
        """The time of each clip's first chain."""
        times = np.full(self.clips, np.inf)
        np.minimum.at(times, self.clip, self.time)
        return times

    @cached_property
    def presences(self) -> Flags:
        return np.array([is_presence(pattern) for pattern in self.patterns], bool)

    @cached_property
    def arities(self) -> np.ndarray:
        return np.array([len(pattern.types) for pattern in self.patterns], np.int64)

    @cached_property
    def levels(self) -> np.ndarray:
        """For each row, how many of ROUND_SECONDS it lasts more than, and how many less."""
        seconds = np.nan_to_num(self.seconds.round(6))
        over, until = (np.searchsorted(ROUND_SECONDS, seconds, s) for s in ("left", "right"))
        return np.array([over, self.whole * (len(ROUND_SECONDS) - until)], np.int8)

    @property
    def objects(self) -> list[Story]:
        """That there is an object of each type."""
        return [Story.of(p) for p in sorted(self.patterns) if is_presence(p) and p.types != (ANY,)]

    def rows(self, patterns: np.ndarray) -> np.ndarray:
        """Those of the chains with these numbers."""
        return ranges(self._starts[patterns], np.diff(self._starts)[patterns])[1]

    def holds(self, story: Story) -> Flags:
        """In which clips a story holds."""
        return np.bincount(self.matches(story).clip, minlength=self.clips) > 0

    def matches(self, story: Story) -> Matches:
        times = np.zeros((2, self.clips))
        found = Matches(np.arange(self.clips), np.full((self.clips, len(story.types)), -1), *times)
        for position, link in enumerate(story.links):
            rows = self._showing(link.pattern)
            own, match = found.beside(self.clip[rows])
            rows, joined = rows[own], found.take(match)
            fits = self._agreeing(link, rows, joined)
            if link.denied:
                found = found.take(np.bincount(match[fits], minlength=len(found.clip)) == 0)
                continue
            rows, found = rows[fits], joined.take(fits)
            found.tracks[:, np.array(link.roles)] = self.tracks[rows, : len(link.roles)]
            if position == 0:
                found.first[:] = self.time[rows]
            if position == 0 or link.deadline is not None:
                found.last[:] = self.time[rows]
        for one, other in story.distinct:
            found = found.take(found.tracks[:, one] != found.tracks[:, other])
        return found

    def _agreeing(self, link: Link, rows: np.ndarray, matches: Matches) -> Flags:
        fits = np.ones(len(rows), bool)
        for side, role in enumerate(link.roles):
            if role is not None:
                known = matches.tracks[:, role]
                fits &= (known < 0) | (known == self.tracks[rows, side])
        if link.deadline is not None:
            wait = self.time[rows] - matches.last
            fits &= (wait > 0) & (wait <= link.deadline + SLACK)
        return fits

    def _showing(self, pattern: Pattern) -> np.ndarray:
        number = self._numbers[pattern._replace(states=tuple(map(bare, pattern.states)))]
        rows = np.arange(*self._starts[number : number + 2])
        limit = limit_of(pattern.states[0])
        return rows[
            limit.admits(self.seconds[rows], self.whole[rows]) if limit else self.opens[rows]
        ]

    def _rows(self, timeline: Timeline, calculi: Sequence[Calculus]) -> tuple[np.ndarray, ...]:
        """A clip's chain numbers, tracks, times, seconds, wholes and opens."""
        ticks, rate = timeline.ticks
        facts: list[tuple[Any, ...]] = []
        cells, numbers = [], self._numbers
        for runs in all_runs(timeline, calculi, converses=False):
            for chain, *lasting in _occurrences(runs, self.timed):
                for view, turned in _views(pattern_of(timeline.video, chain)):
                    cells.append((numbers.setdefault(view, len(numbers)), len(facts), turned))
                facts.append((chain.subject, chain.object, chain.start, *lasting))
        pattern, fact, second = np.array(cells, np.int32).reshape(-1, 3).T
        table = np.array(facts, float).reshape(-1, 6)[fact]
        tracks = np.where(second[:, None], table[:, 1::-1], table[:, :2]).astype(np.int32)
        time = ticks[table[:, 2].astype(int)] / (rate if rate and self.timed else 1)
        return pattern, tracks, time, table[:, 3].copy(), table[:, 4] > 0, table[:, 5] > 0


def _occurrences(runs: Runs, timed: bool) -> Iterator[tuple[Occurrence, float, bool, bool]]:
    """Each chain, its seconds if it is a state, whether both its ends show, and if it opens a run.

    Time out of sight parts a run, and only a duration tells the later parts from the first.
    """
    timed = timed and not runs.calculus.instants
    opening = set()
    for chain in runs.chains(runs.useful_length):
        if timed and chain.lasting:
            opening.add((chain.subject, chain.object, chain.start))
        else:
            yield chain, np.nan, False, True
    if timed:
        seconds, whole = (column.tolist() for column in runs.unbroken.durations)
        for chain, lasts, shown in zip(runs.unbroken.chains(1), seconds, whole, strict=True):
            yield chain, lasts, shown, (chain.subject, chain.object, chain.start) in opening


@lru_cache(1 << 16)
def _views(pattern: Pattern) -> tuple[tuple[Pattern, bool], ...]:
    """A chain's views, each with whether it is told of the second track. One may be of either."""
    reversible = len(pattern.types) == 2 and find_calculus(pattern.calculus).converses
    sides = [(pattern, False), (pattern.converse(), True)] if reversible else [(pattern, False)]
    return tuple(
        (view, turned)
        for view in views_of(pattern)
        for side, turned in sides
        if view.states == side.states
        and all(own in (ANY, kind) for own, kind in zip(view.types, side.types, strict=True))
    )
