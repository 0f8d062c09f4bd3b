"""Streams: what a track, a pair or a whole video shows in each short moment of a long video."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import maximum_filter1d

from hybrid.video.chains.calculi import Calculus, clearance
from hybrid.video.chains.notation import Pattern, Views
from hybrid.video.chains.poses import ABSENT, Poses, Timeline
from hybrid.video.chains.runs import Occurrence, Pair, find_runs, pairs_of, pattern_of

WINDOWS = ((0, 0), (-3, -1), (1, 3), (-9, -4), (4, 9))
"""The moments around one moment from which it is judged: itself, either side, and further off."""
CONTEXT = max(last for _, last in WINDOWS)


@dataclass(frozen=True, eq=False)
class Moments:
    """A video in moments of equal length."""

    timeline: Timeline
    of_step: np.ndarray
    lengths: tuple[float, float | None]
    """A moment's frames and seconds."""

    @classmethod
    def of(cls, timeline: Timeline, frames: float, seconds: float | None) -> "Moments":
        """Moments of so many `seconds` where both they and the clock are known, else `frames`."""
        if seconds and timeline.video.clock:
            times = timeline.seconds[:-1] / seconds
        else:
            times = timeline.frames / frames
        # A long pause in a recording is one step, and must not become a million moments.
        advances = np.diff((times - times[0] + 1e-6).astype(np.int64)).clip(0, 2 * CONTEXT)
        return cls(timeline, np.concatenate([[0], advances.cumsum()]), (frames, seconds))

    def scaled(self, scale: float) -> "Moments":
        """The same video in moments that are so many times as long."""
        if scale not in self._scaled:
            frames, seconds = self.lengths
            self._scaled[scale] = Moments.of(
                self.timeline, frames * scale, seconds and seconds * scale
            )
        return self._scaled[scale]

    @cached_property
    def _scaled(self) -> dict[float, "Moments"]:
        return {}

    @cached_property
    def steps(self) -> np.ndarray:
        """The first step of each moment, and one beyond the last."""
        return np.searchsorted(self.of_step, np.arange(self.of_step[-1] + 2))

    def at(self, frame: int) -> int:
        """The moment that has a frame."""
        step = int(np.searchsorted(self.timeline.frames, frame, "right")) - 1
        return int(self.of_step[max(step, 0)])

    def frames(self, first: int, end: int) -> tuple[int, int]:
        """The first and last frame of the moments from `first` up to `end`."""
        last = self.steps[end] - 1
        return tuple(self.timeline.frames[[min(self.steps[first], last), last]].tolist())

    def gaps(self, pair: Pair) -> tuple[int, np.ndarray]:
        """A pair's first moment together, and from then on its `clearance`; infinite if absent."""
        starts = [self.timeline.starts[track] for track in pair]
        rows = [self.timeline.poses[track].rows for track in pair]
        begin = max(starts)
        last = min(start + own.shape[1] for start, own in zip(starts, rows, strict=True)) - 1
        first = int(self.of_step[begin])
        steps = self.steps[first : self.of_step[last] + 1].clip(begin, last)
        a, b = (Poses(own[:, steps - start]) for start, own in zip(starts, rows, strict=True))
        return first, np.where((a.sight == ABSENT) | (b.sight == ABSENT), np.inf, clearance(a, b))

    def together(self, pair: Pair, reach: float, margin: int) -> list[tuple[int, int]]:
        """The stretches in which a pair is within `reach`, with a `margin` of moments."""
        first, gaps = self.gaps(pair)
        near = maximum_filter1d(gaps <= reach, 2 * margin + 1, mode="constant") & (gaps < np.inf)
        edges = first + np.flatnonzero(np.diff(near, prepend=False, append=False))
        return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Stream:
    """The chains of a cast of tracks, over `length` moments from `first`."""

    moments: Moments
    cast: tuple[int, ...]
    """Empty for the whole video."""
    first: int
    length: int
    occurrences: Sequence[Occurrence]
    steps: np.ndarray
    """For each occurrence, its first and last step in this stream."""
    views: Views

    @cached_property
    def spans(self) -> np.ndarray:
        """For each occurrence, its first moment in this stream and the one after its last."""
        return (self.moments.of_step[self.steps] + (0, 1) - self.first).clip(0, self.length)

    def scaled(self, scale: float) -> "Stream":
        """The same stream in moments that are so many times as long."""
        moments, steps = self.moments.scaled(scale), self.moments.steps
        ends = steps[self.first], steps[self.first + self.length] - 1
        first, last = moments.of_step[[min(ends), ends[1]]].tolist()
        return replace(self, moments=moments, first=first, length=last + 1 - first)

    def places_in(self, other: "Stream") -> np.ndarray:
        """For each half of each moment, the moment of a scaled stream that has it."""
        edges = self.moments.steps[self.first : self.first + self.length + 1]
        steps = edges[:-1] + np.diff(edges) * np.array([[1], [3]]) // 4
        return (other.moments.of_step.take(steps, mode="clip") - other.first).clip(
            0, other.length - 1
        )

    def columns(self, vocabulary: Mapping[Pattern, int]) -> tuple[np.ndarray, np.ndarray]:
        """The occurrences that show chains of a vocabulary, and the number of each such chain."""
        patterns, occurrence, view = self.views
        column = np.array([vocabulary.get(pattern, -1) for pattern in patterns], np.int64)[view]
        return occurrence[column >= 0], column[column >= 0]

    def shown(self, vocabulary: Mapping[Pattern, int]) -> np.ndarray:
        """A row for each moment, which is true for each chain of the vocabulary that it shows."""
        occurrence, column = self.columns(vocabulary)
        edges = np.zeros((self.length + 1, len(vocabulary)), np.int32)
        np.add.at(edges, (self.spans[occurrence, 0], column), 1)
        np.add.at(edges, (self.spans[occurrence, 1], column), -1)
        return edges.cumsum(0, np.int32)[:-1] > 0


def streams_of(
    moments: Moments,
    calculi: Sequence[Calculus],
    size: int,
    reach: float,
    idle: Collection[tuple[str, ...]],
) -> Iterator[Stream]:
    """A stream for each track and what it meets (`size` 1), each meeting (2), or the video (0).

    A pair counts while its `clearance` is within `reach`, so that a crowd costs by its meetings.
    Casts whose sorted types are among `idle` are left out.
    """

    def busy(*cast: int) -> bool:
        return tuple(sorted(timeline.video.tracks[i].type for i in cast)) not in idle

    timeline, length = moments.timeline, len(moments.steps) - 1
    alone, margin = pairs_of(timeline, 1), CONTEXT if size == 2 else CONTEXT // 3
    pairs = [(a, b) for a, b in pairs_of(timeline, 2) if a < b and (size != 2 or busy(a, b))]
    meetings = {pair: found for pair in pairs if (found := moments.together(pair, reach, margin))}
    chains = _chains(timeline, calculi, alone, list(meetings))

    def stream(cast: tuple[int, ...], first: int, end: int, parts: list[_Part]) -> Stream:
        occurrences, steps = [], [np.zeros((0, 2), np.int64)]
        for pair, start, stop in parts:
            (own, times), (low, high) = chains[pair], moments.steps[[start, stop]]
            kept = np.flatnonzero((times[:, 0] < high) & (times[:, 1] >= low))
            occurrences += [own[i] for i in kept.tolist()]
            steps.append(times[kept].clip(low, high - 1))
        views = Views.of(pattern_of(timeline.video, chain) for chain in occurrences)
        return Stream(moments, cast, first, end - first, occurrences, np.concatenate(steps), views)

    met: dict[int | None, list[_Part]] = defaultdict(list)
    for pair, found in meetings.items():
        for owner in pair if size == 1 else (None,):
            met[owner] += [(pair, *stretch) for stretch in found]
    if size == 0:
        yield stream((), 0, length, [*((pair, 0, length) for pair in alone), *met[None]])
    elif size == 1:
        for a, _ in alone:
            for first, end in moments.together((a, a), 0, CONTEXT) if busy(a) else ():
                parts = [(pair, max(start, first), min(stop, end)) for pair, start, stop in met[a]]
                during = [part for part in parts if part[1] < part[2]]
                yield stream((a,), first, end, [((a, a), first, end), *during])
    else:
        for (a, b), found in meetings.items():
            for stretch in found:
                yield stream((a, b), *stretch, [(p, *stretch) for p in ((a, b), (a, a), (b, b))])


def around(shown: np.ndarray, changes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For some moments, the share of each window that a state fills, or if a change is in it."""
    low, high = max(rows[0] - CONTEXT, 0), min(rows[-1] + CONTEXT + 1, len(shown))
    sums = np.zeros((high - low + 1, shown.shape[1]), np.float32)
    np.cumsum(shown[low:high], 0, out=sums[1:])
    windows = []
    for first, last in WINDOWS:
        begin, end = ((rows + offset).clip(low, high) - low for offset in (first, last + 1))
        count = sums[end] - sums[begin]
        windows.append(np.where(changes, np.minimum(count, 1), count / (last - first + 1)))
    return np.hstack(windows)


_Part = tuple[Pair, int, int]


def _chains(
    timeline: Timeline, calculi: Sequence[Calculus], alone: list[Pair], pairs: list[Pair]
) -> dict[Pair, tuple[list[Occurrence], np.ndarray]]:
    """The states and single changes of each track and pair, with the steps that they span."""
    found: dict[Pair, list[Occurrence]] = defaultdict(list)
    for calculus in calculi:
        own = alone if calculus.arity == 1 else pairs
        if calculus.arity == 2 and calculus.converses is None:
            own = [*pairs, *((b, a) for a, b in pairs)]
        for chain in find_runs(timeline, [calculus], own)[0].chains(2):
            found[min(chain[:2]), max(chain[:2])].append(chain)
    chains = {}
    for pair in (*alone, *pairs):
        steps = np.array([(c.onset, c.end) for c in found[pair]], np.int64).reshape(-1, 2)
        chains[pair] = found[pair], steps
    return chains
