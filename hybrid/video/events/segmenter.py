"""Segmenter: weighted chains that start an event, carry it on and end it.

As in the event calculus, an event lasts from its start until its end. Each moment of a stream is
scored for every phase of every action, and the likeliest whole story is found by Viterbi.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import log_softmax, softmax

from hybrid.video.chains.calculi import Calculus, find_calculi, find_calculus
from hybrid.video.chains.notation import Pattern
from hybrid.video.chains.poses import Timeline
from hybrid.video.events.event import LEAST_PROBABILITY, Event
from hybrid.video.events.streams import WINDOWS, Moments, Stream, around, streams_of
from hybrid.video.recognisers.explanation import SPOKEN, Reason, rule_for

PHASES = ("starts", "continues", "ends")
"""State 0 is that nothing happens, and then come these for each action in turn."""
SCALES = (1, 2, 0.5)
"""Each moment is judged as it is, and in moments so many times as long. The scores are averaged."""
BLOCK = 4096
"""The moments scored at once."""


@dataclass(frozen=True)
class Layout:
    """What a segmenter looks at."""

    actions: tuple[str, ...]
    size: int
    """The tracks in an event: 1, 2, or 0 where the examples named none."""
    frames: float
    """The length of a moment."""
    seconds: float | None
    reach: float
    calculi: tuple[str, ...]
    idle: tuple[tuple[str, ...], ...]
    """The types, or pairs of them, that training showed and that took part in no event."""
    chains: tuple[Pattern, ...] = ()

    def streams(self, timeline: Timeline) -> Iterator[Stream]:
        moments = Moments.of(timeline, self.frames, self.seconds)
        calculi: Sequence[Calculus] = find_calculi(self.calculi)
        return streams_of(moments, calculi, self.size, self.reach, set(self.idle))

    @cached_property
    def vocabulary(self) -> dict[Pattern, int]:
        return {pattern: number for number, pattern in enumerate(self.chains)}

    @cached_property
    def changes(self) -> np.ndarray:
        """Which chains are changes, and not states."""
        flags = [len(c.states) > 1 or find_calculus(c.calculus).instants for c in self.chains]
        return np.array(flags, bool)

    @property
    def states(self) -> int:
        return 1 + len(PHASES) * len(self.actions)


@dataclass(frozen=True, eq=False)
class Segmenter:
    layout: Layout
    weights: np.ndarray
    """By scale, by window and chain, and by state."""
    bias: np.ndarray
    """With each state's frequency taken out, since `transitions` has that."""
    transitions: np.ndarray
    """The log-probability that one state follows another."""

    def __post_init__(self) -> None:
        states, chains = self.layout.states, len(self.layout.chains)
        shapes = [a.shape for a in (self.weights, self.bias, self.transitions)]
        if not (self.layout.frames > 0 and self.layout.size in (0, 1, 2)):
            raise ValueError("the events' description is impossible")
        if shapes != [(len(SCALES), len(WINDOWS) * chains, states), (states,), (states,) * 2]:
            raise ValueError("the events' weights do not fit their description")

    def events(self, timeline: Timeline) -> list[Event]:
        """The events in a video, each with the chains that counted most as its sentence."""
        video, events = timeline.video, []
        say = cache(lambda rule: rule.text if rule else "")
        for stream in self.layout.streams(timeline):
            scaled = [stream.scaled(scale) for scale in SCALES]
            logits = (
                self._logits(*own)[stream.places_in(own[0])]
                for own in zip(scaled, self.weights, strict=True)
            )
            scores = log_softmax(np.mean([*logits], (0, 1)) + self.bias, 1)
            path = viterbi(scores, self.transitions)
            for first, end in _stretches(path):
                if (chance := _chance(scores[first:end], path[first:end])) < LEAST_PROBABILITY:
                    continue
                action = self.layout.actions[(path[first] - 1) // len(PHASES)]
                reasons = self._reasons(stream, scaled, first, path[first:end])
                cast = stream.cast or dict.fromkeys(
                    i for r in reasons[:1] for i in r.occurrence[:2]
                )
                start, last = stream.moments.frames(stream.first + first, stream.first + end)
                tracks = tuple(
                    video.tracks[i].id for i in _movers_first(timeline, cast, start, last)
                )
                text = say(rule_for(timeline, action, reasons))
                events.append(Event(video.id, action, start, last, tracks, chance, text))
        return events

    def _logits(self, stream: Stream, weights: np.ndarray) -> np.ndarray:
        shown, every = stream.shown(self.layout.vocabulary), np.arange(stream.length)
        blocks = (every[start : start + BLOCK] for start in range(0, stream.length, BLOCK))
        return np.concatenate(
            [around(shown, self.layout.changes, rows) @ weights for rows in blocks]
        )

    def _reasons(
        self, stream: Stream, scaled: Sequence[Stream], first: int, states: np.ndarray
    ) -> list[Reason]:
        """The chains during an event, by what each adds to its score over that of no event."""
        occurrence, column = stream.columns(self.layout.vocabulary)
        added = np.zeros(len(occurrence))
        for own, weights in zip(scaled, self.weights, strict=True):
            places = stream.places_in(own)[:, first : first + len(states)]
            counts = np.zeros((np.ptp(places) + 1, self.layout.states))
            np.add.at(counts, (places - places.min(), states), 1 / places.size)
            sums = self._effects(counts, weights).cumsum(0)
            begin, end = (own.spans[occurrence] - places.min()).clip(0, len(counts)).T
            added += sums[end, column] - sums[begin, column]
        scores = np.bincount(occurrence, added)
        best = [i for i in np.argsort(-scores)[: 3 * SPOKEN].tolist() if scores[i] > 0]
        timeline = stream.moments.timeline
        return [Reason.of(timeline, stream.occurrences[i], float(scores[i]), 0) for i in best]

    def _effects(self, counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """What each chain adds from each moment of an event, given how its states count there."""
        length, changes = len(counts), self.layout.changes
        effects = np.zeros((length + 1, len(changes)))
        by_window = weights.reshape(len(WINDOWS), len(changes), self.layout.states)
        for (low, high), own in zip(WINDOWS, by_window, strict=True):
            gains = counts @ (own - own[:, :1]).T / np.where(changes, 1, high - low + 1)
            for offset in range(max(low, 1 - length), min(high, length - 1) + 1):
                kept = np.arange(max(0, -offset), min(length, length - offset))
                effects[1 + kept + offset] += gains[kept]
        return effects


def viterbi(scores: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """The likeliest state of each moment, on a path that begins and ends outside any event."""
    back, states = np.zeros(scores.shape, np.int32), np.arange(scores.shape[1])
    best, into = transitions[0] + scores[0], transitions.T
    for moment in range(1, len(scores)):
        ways = into + best
        back[moment] = ways.argmax(1)
        best = ways[states, back[moment]] + scores[moment]
    path = [int(np.where(states % len(PHASES) == 0, best, -np.inf).argmax())]
    for row in back[:0:-1]:
        path.append(row[path[-1]])
    return np.array(path[::-1])


def _stretches(path: np.ndarray) -> Iterator[tuple[int, int]]:
    """The first moment of each event on a path, and the one after its last."""
    previous, following = np.append(0, path[:-1]), np.append(path[1:], 0)
    starts = (path % len(PHASES) == 1) & (path != previous)
    ends = (path > 0) & (path % len(PHASES) == 0) & (path != following)
    return zip(np.flatnonzero(starts).tolist(), (np.flatnonzero(ends) + 1).tolist(), strict=True)


def _chance(scores: np.ndarray, path: np.ndarray) -> float:
    """An event's probability at its average moment, against no event and each other action."""
    phases = (path - 1) % len(PHASES)
    actions = scores[:, 1:].reshape(len(path), -1, len(PHASES))[np.arange(len(path)), :, phases]
    chances = softmax(np.column_stack([scores[:, 0], actions]).mean(0))
    return round(float(chances[1 + (path[0] - 1) // len(PHASES)]), 4)


def _movers_first(timeline: Timeline, cast: Iterable[int], start: int, end: int) -> list[int]:
    def travel(track: int) -> float:
        boxes = timeline.video.tracks[track].between(start, end).boxes
        return float(np.ptp(boxes, axis=0).sum()) if len(boxes) else 0.0

    return sorted(cast, key=travel, reverse=True)
