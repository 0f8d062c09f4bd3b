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
from hybrid.video.chains.notation import ANY, Pattern, views_of, write_chain
from hybrid.video.chains.poses import Timeline
from hybrid.video.events.event import Event
from hybrid.video.events.streams import WINDOWS, Moments, Stream, around, streams_of
from hybrid.video.recognisers.explanation import SPOKEN, Reason, rule_for

PHASES = ("starts", "continues", "ends")
"""State 0 is that nothing happens, and then come these for each action in turn."""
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
    """By window and chain, and by state."""
    bias: np.ndarray
    """With each state's frequency taken out, since `transitions` has that."""
    transitions: np.ndarray
    """The log-probability that one state follows another."""
    usual: np.ndarray
    """By state and chain, how often training showed it."""

    def __post_init__(self) -> None:
        states, chains = self.layout.states, len(self.layout.chains)
        shapes = [a.shape for a in (self.weights, self.bias, self.transitions, self.usual)]
        if not (self.layout.frames > 0 and self.layout.size in (0, 1, 2)):
            raise ValueError("the events' description is impossible")
        if shapes != [(len(WINDOWS) * chains, states), (states,), (states,) * 2, (states, chains)]:
            raise ValueError("the events' weights do not fit their description")

    def events(self, timeline: Timeline) -> list[Event]:
        """The events in a video, each with the chains that counted most as its sentence."""
        video, events = timeline.video, []
        say = cache(lambda rule: rule.text if rule else "")
        for stream in self.layout.streams(timeline):
            scores = self._scores(stream)
            path = viterbi(scores, self.transitions)
            for first, end in _stretches(path):
                number = (path[first] - 1) // len(PHASES)
                action = self.layout.actions[number]
                reasons = self._reasons(stream, first, path[first:end])
                cast = stream.cast or dict.fromkeys(
                    i for r in reasons[:1] for i in r.occurrence[:2]
                )
                start, last = stream.moments.frames(stream.first + first, stream.first + end)
                tracks = tuple(
                    video.tracks[i].id for i in _movers_first(timeline, cast, start, last)
                )
                chance = _chance(scores[first:end], path[first:end])
                text = say(rule_for(timeline, action, reasons))
                events.append(Event(video.id, action, start, last, tracks, chance, text))
        return events

    def summary(self) -> dict[str, dict[str, list[str]]]:
        """For each action and each of PHASES, the chains that did most for it in training."""
        return {
            action: {
                phase: list(map(write_chain, self._telling(action, phase))) for phase in PHASES
            }
            for action in self.layout.actions
        }

    def _telling(self, action: str, phase: str) -> list[Pattern]:
        start = 1 + len(PHASES) * self.layout.actions.index(action)
        state, known = start + PHASES.index(phase), self.layout.vocabulary
        # A start or an end is told from the other phases too, and not only from nothing.
        rivals = [0] if phase == "continues" else [0, start + 1]
        gain = self._by_window[0, :, state] - self._by_window[0][:, rivals].mean(1)
        lift = self.usual[state] - self.usual[rivals].mean(0)
        scores = {
            chain: sum(gain[known[view]] for view in views_of(chain) if view in known)
            * lift[number]
            for chain, number in known.items()
            if ANY not in chain.types and lift[number] > 0
        }
        return [c for c in sorted(scores, key=lambda c: -scores[c])[:SPOKEN] if scores[c] > 0]

    @property
    def _by_window(self) -> np.ndarray:
        return self.weights.reshape(len(WINDOWS), len(self.layout.chains), self.layout.states)

    def _scores(self, stream: Stream) -> np.ndarray:
        shown, every = stream.shown(self.layout.vocabulary), np.arange(stream.length)
        blocks = (every[start : start + BLOCK] for start in range(0, stream.length, BLOCK))
        logits = [around(shown, self.layout.changes, rows) @ self.weights for rows in blocks]
        return log_softmax(np.concatenate(logits) + self.bias, 1)

    def _reasons(self, stream: Stream, first: int, states: np.ndarray) -> list[Reason]:
        """The chains during an event, by what each adds to its score over that of no event."""
        length, changes = len(states), self.layout.changes
        effects = np.zeros((length + 1, len(changes)))
        for (low, high), weights in zip(WINDOWS, self._by_window, strict=True):
            gains = (weights[:, states] - weights[:, :1]).T / np.where(changes, 1, high - low + 1)
            for offset in range(max(low, 1 - length), min(high, length - 1) + 1):
                kept = np.arange(max(0, -offset), min(length, length - offset))
                effects[1 + kept + offset] += gains[kept]
        sums = effects.cumsum(0)
        occurrence, column = stream.columns(self.layout.vocabulary)
        begin, end = (stream.spans[occurrence] - first).clip(0, length).T
        scores = np.bincount(occurrence, sums[end, column] - sums[begin, column])
        best = [i for i in np.argsort(-scores)[: 3 * SPOKEN].tolist() if scores[i] > 0]
        timeline = stream.moments.timeline
        return [Reason.of(timeline, stream.occurrences[i], float(scores[i]), 0) for i in best]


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
