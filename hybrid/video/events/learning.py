"""Learning when events start and end, with every other moment of the videos as a negative."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, combinations_with_replacement

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from hybrid.formats.videos import Segment
from hybrid.notes import note, some
from hybrid.progress import track
from hybrid.tracks import Video
from hybrid.video.chains.calculi import CALCULI, Calculus
from hybrid.video.chains.notation import Pattern
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import pairs_of
from hybrid.video.events.event import BACKGROUND, overlap
from hybrid.video.events.segmenter import PHASES, Layout, Segmenter
from hybrid.video.events.streams import WINDOWS, Moments, Stream, around

MOMENTS = 6
"""In an event of median length."""
MOST_CHAINS = 400
MOST_MOMENTS = 15_000
"""To fit on, within events and again between them; of more, an even sample stands for all."""
PENALTY = 100.0
"""On the squares of the weights."""
ITERATIONS = 60
REACH = 1.5
"""Pairs are looked at up to this many times as far apart as in any example."""


def learn_segmenters(
    videos: Sequence[Video], segments: Sequence[Segment], calculi: Sequence[Calculus]
) -> tuple[Segmenter, ...]:
    """A segmenter for each group of actions that have as many tracks and seldom coincide."""
    timelines = {video.id: Timeline.of(video) for video in videos}
    names = tuple(dict.fromkeys(c.name for c in (*calculi, CALCULI["presence"])))
    events = [segment for segment in segments if segment.action.casefold() not in BACKGROUND]
    fitted = (_fit(timelines, own, size, names) for size, own in _groups(events))
    return tuple(segmenter for segmenter in fitted if segmenter)


def _groups(segments: Sequence[Segment]) -> Iterator[tuple[int, list[Segment]]]:
    """A stream shows one event at a time, so actions that often coincide are learnt apart."""
    by_action = defaultdict(list)
    for segment in segments:
        by_action[segment.action].append(segment)
    groups: list[tuple[int, list[Segment]]] = []
    crowded = []
    for action, own in sorted(by_action.items()):
        size = min(2, *(len(segment.tracks) for segment in own))
        if size == 0 and _coincide(own, own, size):
            crowded.append(action)
            continue
        fitting = (g for s, g in groups if s == size and not _coincide(own, g, size))
        if (group := next(fitting, None)) is None:
            groups.append((size, list(own)))
        else:
            group += own
    if crowded:
        note(
            f"several events of {some(crowded)} happen at once, so they will be looked for by "
            "cues alone. Name each segment's tracks to learn when they start and end."
        )
    return iter(groups)


def _coincide(own: Sequence[Segment], others: Sequence[Segment], size: int) -> bool:
    """Whether one stream would lose a fifth of some segments, or of the others."""
    by_video = defaultdict(list)
    for other in others:
        by_video[other.video].append(other)
    hidden = sum(
        any(
            other is not segment
            and len({*segment.tracks} & {*other.tracks}) >= size
            and 2 * overlap(segment, other) > min(s.end - s.start + 1 for s in (segment, other))
            for other in by_video[segment.video]
        )
        for segment in own
    )
    return 5 * hidden > min(len(own), len(others))


def _fit(
    timelines: Mapping[str, Timeline],
    segments: Sequence[Segment],
    size: int,
    calculi: tuple[str, ...],
) -> Segmenter | None:
    by_video = defaultdict(list)
    for segment in segments:
        by_video[segment.video].append(segment)
    actions = tuple(sorted({segment.action for segment in segments}))
    idle = _idle(timelines, segments, size)
    layout = Layout(actions, size, *_moment(timelines, segments), 1.0, calculi, idle)
    if size == 2:
        farthest = max(_farthest(layout, timelines[name], own) for name, own in by_video.items())
        layout = replace(layout, reach=max(1.0, REACH * farthest))
    streams = [
        s for t in track(list(timelines.values()), "Finding chains") for s in layout.streams(t)
    ]
    marked = [_marked(s, layout, by_video[s.moments.timeline.video.id]) for s in streams]
    paths = [path for path, _ in marked]
    if not any(path.any() for path in paths):
        note(f"the tracks of {some(list(actions))} are never in sight during their segments.")
        return None
    states, weights = map(np.concatenate, zip(*marked, strict=True))
    # Every event counts alike, however long it is, and all of them as much as their moments.
    weights[states > 0] /= weights[states > 0].mean()
    ends = np.cumsum([stream.length for stream in streams])[:-1]
    chains, usual, relevance = _telling_chains(streams, paths, np.split(weights, ends), layout)
    layout = replace(layout, chains=chains)
    weights = _sampled(states, weights)
    rows = [
        around(stream.shown(layout.vocabulary), layout.changes, np.flatnonzero(own))
        for stream, own in zip(streams, np.split(weights, ends), strict=True)
        if own.any()
    ]
    kept = weights > 0
    scales = np.tile(relevance, len(WINDOWS))
    inputs = np.concatenate(rows) * scales
    slopes, bias = _regression(inputs, states[kept], weights[kept], layout.states)
    slopes *= scales[:, None]
    counts = np.bincount(states, weights, layout.states)
    # A state that no moment has would gain, without end, by being so rare.
    bias = np.where(counts > 0, bias - np.log(counts.clip(1e-9) / counts.sum()), -1e3)
    return Segmenter(layout, slopes, bias, _transitions(paths, layout.states), usual)


def _idle(
    timelines: Mapping[str, Timeline], segments: Sequence[Segment], size: int
) -> tuple[tuple[str, ...], ...]:
    types = {name: {t.id: t.type for t in own.video.tracks} for name, own in timelines.items()}
    every = sorted({kind for own in types.values() for kind in own.values()})
    casts = (sorted(types[s.video][name] for name in s.tracks) for s in segments)
    busy = {cast for kinds in casts for cast in combinations(kinds, size)}
    return tuple(cast for cast in combinations_with_replacement(every, size) if cast not in busy)


def _moment(
    timelines: Mapping[str, Timeline], segments: Sequence[Segment]
) -> tuple[float, float | None]:
    """A moment's length in frames, and in seconds if every video has a clock."""
    lengths, rates = [], []
    for segment in segments:
        timeline = timelines[segment.video]
        step = (np.ptp(timeline.frames) + 1) / len(timeline.frames)
        frames = segment.end - segment.start + 1
        # A frame or two only marks an event, which is then judged by the movement around it.
        marked = frames < len(PHASES) * step
        lengths.append(step * timeline.pace if marked else max(step, frames / MOMENTS))
        rates.append(timeline.video.fps)
    seconds = float(np.median(np.divide(lengths, np.array(rates)))) if all(rates) else None
    return float(np.median(lengths)), seconds


def _farthest(layout: Layout, timeline: Timeline, segments: Sequence[Segment]) -> float:
    """The widest usual gap between two tracks during one of their events."""
    moments = Moments.of(timeline, layout.frames, layout.seconds)
    number = {part.id: position for position, part in enumerate(timeline.video.tracks)}
    alive, farthest = set(pairs_of(timeline, 2)), 0.0
    for segment in segments:
        for pair in alive.intersection(combinations((number[t] for t in segment.tracks), 2)):
            first, gaps = moments.gaps(pair)
            start, end = (moments.at(frame) - first for frame in (segment.start, segment.end))
            during = gaps[max(start, 0) : max(end + 1, 0)]
            if np.isfinite(during).any():
                farthest = max(farthest, float(np.median(during[np.isfinite(during)])))
    return farthest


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


def _telling_chains(
    streams: Sequence[Stream],
    paths: Sequence[np.ndarray],
    weights: Sequence[np.ndarray],
    layout: Layout,
) -> tuple[tuple[Pattern, ...], np.ndarray, np.ndarray]:
    """The chains that tell states apart best, how often each state shows them, and their relevance.

    Relevance scales a chain's input, so the penalty falls hardest on those that tell least.
    """
    every = list(dict.fromkeys(pattern for stream in streams for pattern in stream.patterns))
    number = {pattern: position for position, pattern in enumerate(every)}
    sums = np.zeros((layout.states, len(every)))
    for stream, path, own in zip(streams, paths, weights, strict=True):
        columns, shown = [number[p] for p in stream.patterns], stream.shown(stream.patterns)
        for state in np.unique(path):
            sums[state, columns] += own[path == state] @ shown[path == state]
    counts = np.bincount(np.concatenate(paths), np.concatenate(weights), layout.states)[:, None]
    mean, usual = sums.sum(0) / counts.sum(), sums / counts.clip(1e-9)
    between = (counts * (usual - mean) ** 2).sum(0)
    # Adding to the variance mistrusts a chain that is seen in few moments.
    share = between / (counts.sum() * mean * (1 - mean) + 10)
    best = np.argsort(-share, kind="stable")[:MOST_CHAINS]
    relevance = np.sqrt(share[best] / max(share[best].mean(), 1e-9))
    chains = tuple(every[i] for i in best)
    return chains, usual[:, best].astype(np.float32), relevance.astype(np.float32)


def _sampled(states: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weights of a sample of the moments, which add up as before; 0 for the others."""
    sampled, random = np.zeros_like(weights), np.random.default_rng(0)
    for every in np.flatnonzero(states == 0), np.flatnonzero(states > 0):
        kept = random.permutation(every)[:MOST_MOMENTS]
        sampled[kept] = weights[kept] * len(every) / max(len(kept), 1)
    return sampled


def _regression(
    rows: np.ndarray, states: np.ndarray, weights: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and intercepts of a multinomial logistic regression."""
    mean = rows.mean(0)
    rows -= mean
    targets = np.eye(count, dtype=np.float32)[states]
    weights = weights.astype(np.float32)[:, None]
    base = np.log((targets * weights).sum(0) + 1e-3)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        table = flat.reshape(-1, count).astype(np.float32)
        logs = log_softmax(rows @ table[1:] + table[0] + base, 1)
        errors = (np.exp(logs) - targets) * weights
        value = PENALTY / 2 * (flat[count:] ** 2).sum() - (logs * targets * weights).sum(
            dtype=float
        )
        slopes = rows.T @ errors + PENALTY * table[1:]
        return value, np.vstack([errors.sum(0), slopes]).ravel().astype(float)

    start = np.zeros((rows.shape[1] + 1) * count)
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS})
    table = found.x.reshape(-1, count).astype(np.float32)
    return table[1:], table[0] + base - mean @ table[1:]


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
