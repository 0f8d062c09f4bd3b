"""The chain extractor: from tracks to runs of one state, and from runs to chains."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hybrid.errors import HybridError
from hybrid.tracks import Video
from hybrid.video.arrays import ranges
from hybrid.video.chains.calculi import Calculus
from hybrid.video.chains.durations import bare, limit_of
from hybrid.video.chains.notation import Pattern
from hybrid.video.chains.poses import CLEAR, IN_SIGHT, LOST, Poses, Timeline

LENGTH = 3
"""The most states in a chain, unless the user says otherwise."""
MOST_CLIPS = 1000
BATCH = 1 << 15
"""The pair-moments related at once: enough to hide NumPy's overhead, few enough for the cache."""

Pair = tuple[int, int]
"""Two positions in a video's tracks; the same one twice for a calculus of one track."""


class Occurrence(NamedTuple):
    """A chain between two tracks, from the last step of its first state to the first of its last.

    A chain of one state lasts as long as that state.
    """

    subject: int
    object: int
    calculus: Calculus
    states: tuple[str, ...]
    start: int
    end: int
    onset: int
    """The step at which the second state begins, or else the only one."""

    @property
    def lasting(self) -> bool:
        """Whether this is a state that holds for a while, and not a change."""
        return len(self.states) == 1 and not self.calculus.instants


@dataclass(frozen=True, eq=False)
class Runs:
    """The successive states of some pairs in one calculus, in order of pair and then of time."""

    timeline: Timeline
    calculus: Calculus
    pairs: Sequence[Pair]
    table: np.ndarray
    """A row for each run: its pair, its state, and its first and last step."""

    @property
    def useful_length(self) -> int:
        """Outside topology, chains of more than one change are too rare to learn from."""
        return LENGTH if self.calculus.topological else 2

    def chains(self, longest: int = LENGTH) -> Iterator[Occurrence]:
        """Every chain of up to `longest` states."""
        pair, codes, first, last = self.table.T.tolist()
        states, calculus = tuple(self.calculus.states[code] for code in codes), self.calculus
        for i, number in enumerate(pair):
            a, b = self.pairs[number]
            yield Occurrence(a, b, calculus, states[i : i + 1], first[i], last[i], first[i])
            for j in range(i + 1, min(i + longest, len(pair))):
                if pair[j] != number:
                    break
                yield Occurrence(a, b, calculus, states[i : j + 1], last[i], first[j], first[i + 1])

    def find(self, states: tuple[str, ...]) -> Iterator[Occurrence]:
        """Every occurrence of one chain, of any length. Its states may limit their duration."""
        timed = any(map(limit_of, states))
        runs = self.unbroken if timed and len(states) == 1 else self
        pair, code, first, last = runs.table.T
        at = np.arange(len(pair) - len(states) + 1)
        for offset, state in enumerate(states):
            same = code[at + offset] == self.calculus.states.index(bare(state))
            at = at[same & (pair[at + offset] == pair[at])]
            if limit := limit_of(state):
                seconds, whole = runs.durations
                at = at[limit.admits(seconds[at + offset], whole[at + offset])]
        single = len(states) == 1
        start, end = (first[at], last[at]) if single else (last[at], first[at + len(states) - 1])
        onset = start if single else first[at + 1]
        for number, *times in np.stack([pair[at], start, end, onset], 1).tolist():
            a, b = self.pairs[number]
            yield Occurrence(a, b, self.calculus, states, *times)

    @cached_property
    def unbroken(self) -> "Runs":
        """These runs, parted wherever a track is out of sight: that time is no part of a state."""
        if self.calculus.heeds_absence:
            return self
        rows = [(*row[:2], *piece) for row in self.table.tolist() for piece in self._pieces(row)]
        return replace(self, table=np.array(rows, np.int64).reshape(-1, 4))

    @cached_property
    def durations(self) -> tuple[np.ndarray, np.ndarray]:
        """The seconds that each run lasts unbroken, and whether the video shows both its ends."""
        seconds, final = self.timeline.seconds, len(self.timeline.frames) - 1
        pair, _, first, last = self.table.T
        if self.calculus.instants:
            closes = np.diff(pair, append=-1) != 0
            first, last = last, np.where(closes, final, np.roll(first, -1))
        elif not self.calculus.heeds_absence:
            longest = [
                max(self._pieces(row), key=lambda piece: piece[1] - piece[0])
                for row in self.table.tolist()
            ]
            first, last = np.array(longest, np.int64).reshape(-1, 2).T
        return seconds[last + 1] - seconds[first], (first > 0) & (last < final)

    def _pieces(self, row: Sequence[int]) -> Iterator[tuple[int, int]]:
        number, _, first, last = row
        absences = [gap for track in self.pairs[number] for gap in self.timeline.absences[track]]
        for start, end in sorted(absences):
            if first < start <= last:
                yield first, start - 1
            if start <= last:
                first = max(first, end + 1)
        yield first, last


def pattern_of(video: Video, chain: Occurrence) -> Pattern:
    """A chain between tracks as a chain between their types."""
    types = video.tracks[chain.subject].type, video.tracks[chain.object].type
    return Pattern(types[: chain.calculus.arity], chain.states, chain.calculus.name)


def pairs_of(timeline: Timeline, arity: int) -> list[Pair]:
    """The ordered pairs of tracks whose lives overlap, or for arity 1 each track with itself."""
    starts = np.array(timeline.starts, np.int64)
    if arity == 1:
        return [(a, a) for a in range(len(starts))]
    ends = starts + [len(poses.x) for poses in timeline.poses]
    return [
        (a, b)
        for a in range(len(starts))
        for b in np.flatnonzero((starts < ends[a]) & (ends > starts[a])).tolist()
        if a != b
    ]


def find_runs(timeline: Timeline, calculi: Sequence[Calculus], pairs: Sequence[Pair]) -> list[Runs]:
    """The runs of these pairs in each calculus, without doubtful moments and flickers."""
    if any(calculus.clocked for calculus in calculi):
        timeline.video.seconds(0)  # Refuses a video that has no clock.
    tables: list[list[np.ndarray]] = [[np.zeros((0, 4), np.int64)] for _ in calculi]
    for a, b, pair, step in _batches(timeline, pairs):
        seen = np.flatnonzero((a.sight == IN_SIGHT) & (b.sight == IN_SIGHT))
        swift = np.maximum(a.shift, b.shift) > CLEAR * np.hypot(a.jitter, b.jitter)
        for calculus, parts in zip(calculi, tables, strict=True):
            known = seen
            if calculus.heeds_absence:
                other = True if calculus.arity == 1 else b.sight == IN_SIGHT
                known = np.flatnonzero((a.sight != LOST) & other)
            state = calculus.relate(a, b, -1)
            sure = known[(state == calculus.relate(a, b, 1))[known]]
            if not len(sure):
                continue
            runs, length = _runs(pair[sure], state[sure], sure, sure)
            # A run at either end of a pair's time together may have been cut short.
            first = known[np.searchsorted(known, np.searchsorted(pair, runs[:, 0]))]
            last = known[np.searchsorted(known, np.searchsorted(pair, runs[:, 0], "right")) - 1]
            cut_short = (runs[:, 2] == first) | (runs[:, 3] == last)
            # But there a speed rests on half a window, of a box that the picture's edge may cut.
            long = (length >= timeline.hold) | (cut_short & (not calculus.clocked))
            if calculus.positional:
                long |= swift[runs[:, 2]] & swift[runs[:, 3]]
            runs[:, 2:] = step[runs[:, 2:]]
            if long.any():
                parts.append(_runs(*runs[_real(runs, long)].T)[0])
    joined = zip(calculi, map(np.concatenate, tables), strict=True)
    return [
        Runs(timeline, c, pairs, _finished(table, c, len(timeline.frames))) for c, table in joined
    ]


def all_runs(timeline: Timeline, calculi: Sequence[Calculus], converses: bool = True) -> list[Runs]:
    """The runs of every track and pair; without `converses`, not those that follow from others."""
    alike = defaultdict(list)
    for calculus in calculi:
        alike[calculus.arity, converses or calculus.converses is None].append(calculus)
    found: dict[Calculus, Runs] = {}
    for (arity, both_ways), group in alike.items():
        pairs = [(a, b) for a, b in pairs_of(timeline, arity) if both_ways or a < b]
        found |= {runs.calculus: runs for runs in find_runs(timeline, group, pairs)}
    return [found[calculus] for calculus in calculi]


def check_clips(clips: int) -> None:
    """Refuse a number of clips that makes no sense."""
    if not 1 <= clips <= MOST_CLIPS:
        raise HybridError(f"A video is divided into 1 to {MOST_CLIPS:,} clips, not {clips:,}.")


def clips_of(chain: Occurrence, clips: int, steps: int) -> range:
    """The clips, of `clips` equal ones, that show a chain: all of its changes, or its one state."""
    first, last = chain.onset * clips // steps, chain.end * clips // steps
    return range(first, last + 1) if len(chain.states) == 1 else range(last, first + 1)


def _batches(
    timeline: Timeline, pairs: Iterable[Pair]
) -> Iterator[tuple[Poses, Poses, np.ndarray, np.ndarray]]:
    """The poses of whole pairs laid end to end, with the pair and the step of each column."""
    batch: list[tuple[np.ndarray, np.ndarray, int, int]] = []

    def joined() -> tuple[Poses, Poses, np.ndarray, np.ndarray]:
        a, b, numbers, starts = zip(*batch, strict=True)
        lengths = np.array([rows.shape[1] for rows in a])
        own, step = ranges(np.array(starts), lengths)
        a, b = (Poses(np.concatenate(side, 1) if len(side) > 1 else side[0]) for side in (a, b))
        return a, b, np.array(numbers)[own], step

    size = 0
    for number, pair in enumerate(pairs):
        lives = [(timeline.starts[track], timeline.poses[track].rows) for track in pair]
        first = max(start for start, _ in lives)
        end = min(start + rows.shape[1] for start, rows in lives)
        a, b = (rows[:, first - start : end - start] for start, rows in lives)
        batch.append((a, b, number, first))
        size += end - first
        if size >= BATCH:
            yield joined()
            batch, size = [], 0
    if batch:
        yield joined()


def _runs(
    pair: np.ndarray, state: np.ndarray, first: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Merge neighbours of one pair and state; also say how many went into each run."""
    heads = np.flatnonzero(np.append(True, (state[1:] != state[:-1]) | (pair[1:] != pair[:-1])))
    ends = np.append(heads[1:], len(pair))
    return np.stack([pair[heads], state[heads], first[heads], last[ends - 1]], 1), ends - heads


def _finished(runs: np.ndarray, calculus: Calculus, steps: int) -> np.ndarray:
    opens, closes = np.diff(runs[:, 0], prepend=-1) != 0, np.diff(runs[:, 0], append=-1) != 0
    if calculus.instants:
        # Each run that follows another becomes the moment from that one's end to its own start.
        return np.column_stack([runs[:, :2], np.roll(runs[:, 3], 1), runs[:, 2]])[~opens]
    if calculus.heeds_absence:
        # Poses reach only a little beyond a track's life, but its absence goes on.
        gone = runs[:, 1] == calculus.states.index("unseen")
        runs[opens & gone, 2], runs[closes & gone, 3] = 0, steps - 1
        return runs[~(opens & closes & gone)]  # What was only a flicker is never missed.
    return runs


def _real(runs: np.ndarray, long: np.ndarray) -> np.ndarray:
    """Which runs are real: the long ones, and short ones on the way from one state to another."""
    real, anchors = long.copy(), np.flatnonzero(long)
    for gap in np.flatnonzero((np.diff(anchors) > 1) & (np.diff(runs[anchors, 0]) == 0)).tolist():
        states = runs[anchors[gap] : anchors[gap + 1] + 1, 1].tolist()
        # Going on from each state's last visit erases every return to it.
        last_visit = {state: run for run, state in enumerate(states)}
        run = last_visit[states[0]] + 1
        while run < len(states) and states[run] != states[-1]:
            real[anchors[gap] + run] = True
            run = last_visit[states[run]] + 1
    return real
