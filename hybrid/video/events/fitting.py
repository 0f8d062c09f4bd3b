"""Fitting a segmenter to marked streams, with every moment outside an event as a negative."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from hybrid.formats.videos import Segment
from hybrid.progress import track
from hybrid.video.chains.notation import Pattern
from hybrid.video.chains.poses import Timeline
from hybrid.video.events.segmenter import PHASES, SCALES, Layout, Segmenter
from hybrid.video.events.streams import WINDOWS, Stream, around

PENALTIES = (25, 5, 1)
"""On the squares of the weights, where an event counts as one."""
MOST_CHAINS = 400
"""A bound on the cost, as are the next two."""
MOST_MOMENTS = 15_000
"""To fit on, within events and again between them; of more, an even sample stands for all."""
ITERATIONS = 30


def fit_segmenter(
    timelines: Sequence[Timeline], segments: Sequence[Segment], layout: Layout
) -> Segmenter | None:
    """The mean of a regression for each of SCALES and PENALTIES; None if no event is in sight.

    A few dozen events are too few to choose among those, and the mean needs no choice.
    """
    by_video = defaultdict(list)
    for segment in segments:
        by_video[segment.video].append(segment)
    streams = [s for t in track(timelines, "Finding chains") for s in layout.streams(t)]
    scaled = [_Marked([s.scaled(scale) for s in streams], layout, by_video) for scale in SCALES]
    if not scaled[0].states.any():
        return None
    chains, relevance = _telling_chains(scaled[0], layout)
    layout, scales = replace(layout, chains=chains), np.tile(relevance, len(WINDOWS))
    slopes, biases = [], []
    for marked in track(scaled, "Learning events"):
        weights = _sampled(marked.states, marked.weights)
        rows = [
            around(stream.shown(layout.vocabulary), layout.changes, np.flatnonzero(own))
            for stream, own in zip(marked.streams, marked.by_stream(weights), strict=True)
            if own.any()
        ]
        states, weights = marked.states[weights > 0], weights[weights > 0]
        penalties = np.multiply(PENALTIES, weights[states > 0].sum() / len(segments))
        own, bias = _regression(
            np.concatenate(rows) * scales, states, weights, layout.states, penalties
        )
        counts = np.bincount(states, weights, layout.states)
        slopes.append(own * scales[:, None])
        biases.append(bias - np.log((counts + 1e-3) / counts.sum()))
    # A state that no moment has would gain, without end, by being so rare.
    bias = np.where(
        np.bincount(scaled[0].states, minlength=layout.states), np.mean(biases, 0), -1e3
    )
    return Segmenter(layout, np.array(slopes), bias, _transitions(scaled[0].paths, layout.states))


class _Marked:
    """Some streams, end to end, with the true state and the weight of each moment."""

    def __init__(
        self, streams: Sequence[Stream], layout: Layout, by_video: Mapping[str, Sequence[Segment]]
    ) -> None:
        marked = [_marked(s, layout, by_video[s.moments.timeline.video.id]) for s in streams]
        self.streams, self.paths = streams, [path for path, _ in marked]
        self.states = np.concatenate([np.zeros(0, np.int64), *self.paths])
        self.weights = np.concatenate([np.zeros(0), *(weights for _, weights in marked)])
        if (inside := self.states > 0).any():
            # Every event counts alike, however long it is, and all as much as their moments.
            self.weights[inside] /= self.weights[inside].mean()

    def by_stream(self, values: np.ndarray) -> list[np.ndarray]:
        """Something of each moment, parted among the streams."""
        return np.split(values, np.cumsum([stream.length for stream in self.streams])[:-1])


def _marked(
    stream: Stream, layout: Layout, segments: Sequence[Segment]
) -> tuple[np.ndarray, np.ndarray]:
    """The true state of each moment of a stream, and its weight: its share of its event."""
    states, weights = np.zeros(stream.length, np.int64), np.ones(stream.length)
    cast = {stream.moments.timeline.video.tracks[i].id for i in stream.cast}
    own = (segment for segment in segments if cast.issubset(segment.tracks))
    # The shorter is written last, so that it is not lost in the longer.
    for segment in sorted(own, key=lambda segment: segment.start - segment.end):
        first, last = (stream.moments.at(f) - stream.first for f in (segment.start, segment.end))
        if last < 0 or first >= stream.length:
            continue
        lacking = max(0, len(PHASES) - (last - first + 1))
        span = np.arange(max(first - lacking // 2, 0), min(last + 1 - -lacking // 2, stream.length))
        phases = (np.arange(len(span)) + 0.5) * len(PHASES) // len(span)
        states[span] = 1 + len(PHASES) * layout.actions.index(segment.action) + phases
        weights[span] = 1 / len(span)
    return states, weights


def _telling_chains(marked: _Marked, layout: Layout) -> tuple[tuple[Pattern, ...], np.ndarray]:
    """The chains that tell states apart best, and their relevance.

    Relevance scales a chain's input, so the penalty falls hardest on those that tell least.
    """
    streams, paths, weights = marked.streams, marked.paths, marked.by_stream(marked.weights)
    every = list(dict.fromkeys(pattern for stream in streams for pattern in stream.views.patterns))
    number = {pattern: position for position, pattern in enumerate(every)}
    sums = np.zeros((layout.states, len(every)))
    for stream, path, own in zip(streams, paths, weights, strict=True):
        columns, shown = (
            [number[p] for p in stream.views.patterns],
            stream.shown(stream.views.patterns),
        )
        for state in np.unique(path):
            sums[state, columns] += own[path == state] @ shown[path == state]
    counts = np.bincount(marked.states, marked.weights, layout.states)[:, None]
    mean, usual = sums.sum(0) / counts.sum(), sums / counts.clip(1e-9)
    between = (counts * (usual - mean) ** 2).sum(0)
    # Adding to the variance mistrusts a chain that is seen in few moments.
    share = between / (counts.sum() * mean * (1 - mean) + 10)
    best = np.argsort(-share, kind="stable")[:MOST_CHAINS]
    relevance = np.sqrt(share[best] / max(share[best].mean(), 1e-9))
    chains = tuple(every[i] for i in best)
    return chains, relevance.astype(np.float32)


def _sampled(states: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weights of a sample of the moments, which add up as before; 0 for the others."""
    sampled, random = np.zeros_like(weights), np.random.default_rng(0)
    for every in np.flatnonzero(states == 0), np.flatnonzero(states > 0):
        kept = random.permutation(every)[:MOST_MOMENTS]
        sampled[kept] = weights[kept] * len(every) / max(len(kept), 1)
    return sampled


def _regression(
    rows: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray,
    count: int,
    penalties: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and intercepts of a multinomial logistic regression, averaged over penalties."""
    mean = rows.mean(0)
    rows -= mean
    targets = np.eye(count, dtype=np.float32)[states]
    weights = weights.astype(np.float32)[:, None]
    base = np.log((targets * weights).sum(0) + 1e-3)

    # As if each weight were its action's plus its phase's, so that phases learn from each other.
    action = (np.arange(count) + len(PHASES) - 1) // len(PHASES)
    mixing = (np.eye(count) + np.equal.outer(action, action) / len(PHASES)).astype(np.float32)

    def loss(flat: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        table = flat.reshape(-1, count).astype(np.float32)
        logs = log_softmax(rows @ (table[1:] @ mixing) + table[0] + base, 1)
        errors = (np.exp(logs) - targets) * weights
        value = penalty / 2 * (flat[count:] ** 2).sum() - (logs * targets * weights).sum(
            dtype=float
        )
        slopes = rows.T @ errors @ mixing + penalty * table[1:]
        return value, np.vstack([errors.sum(0), slopes]).ravel().astype(float)

    fits, options = [np.zeros((rows.shape[1] + 1) * count)], {"maxiter": ITERATIONS, "maxcor": 4}
    for penalty in penalties.tolist():
        fits.append(minimize(loss, fits[-1], (penalty,), "L-BFGS-B", jac=True, options=options).x)
    table = np.mean(fits[1:], 0, np.float32).reshape(-1, count)
    return table[1:] @ mixing, table[0] + base - mean @ table[1:] @ mixing


def _transitions(paths: Sequence[np.ndarray], states: int) -> np.ndarray:
    """An event goes through its phases in order, and any may follow the end of another."""
    counts = np.full((states, states), 0.1)
    for path in paths:
        np.add.at(counts, (path[:-1], path[1:]), 1)
    every = np.arange(states)
    over, opening = every % len(PHASES) == 0, (every == 0) | (every % len(PHASES) == 1)
    allowed = np.eye(states, dtype=bool) | np.outer(over, opening)
    # An action follows itself without a pause only where an example did, or it would stutter.
    ends = every[over][1:]
    allowed[ends, ends + 1 - len(PHASES)] = counts[ends, ends + 1 - len(PHASES)] >= 1
    allowed |= np.eye(states, k=1, dtype=bool) & ~over[:, None]
    chances = counts * allowed / (counts * allowed).sum(1, keepdims=True)
    return np.where(allowed, np.log(chances.clip(1e-300)), -1e9)
