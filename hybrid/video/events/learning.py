"""Learning when events start and end, from the segments of long videos."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, combinations_with_replacement

import numpy as np

from hybrid.formats.videos import Segment
from hybrid.logic.rules import Rules
from hybrid.notes import note, some
from hybrid.tracks import Video
from hybrid.video.chains.calculi import CALCULI, Calculus
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import pairs_of
from hybrid.video.events.bounds import learn_bounds
from hybrid.video.events.event import BACKGROUND, overlap
from hybrid.video.events.fitting import fit_segmenter
from hybrid.video.events.segmenter import PHASES, Layout, Segmenter
from hybrid.video.events.streams import Moments

MOMENTS = 2 * len(PHASES)
"""In an event of median length. The segmenter also looks at half and at twice as many."""


def learn_events(
    videos: Sequence[Video], segments: Sequence[Segment], calculi: Sequence[Calculus]
) -> tuple[tuple[Segmenter, ...], Rules]:
    """A segmenter for each group of actions that have as many tracks and seldom coincide.

    With them come the few rules that best start and end the same events.
    """
    timelines = {video.id: Timeline.of(video) for video in videos}
    names = tuple(dict.fromkeys(c.name for c in (*calculi, CALCULI["presence"])))
    events = [segment for segment in segments if segment.action.casefold() not in BACKGROUND]
    segmenters, rules = [], Rules()
    for size, own in _groups(events):
        layout = _layout(timelines, own, size, names)
        if segmenter := fit_segmenter(list(timelines.values()), own, layout):
            segmenters.append(segmenter)
            rules += learn_bounds(list(timelines.values()), own, layout)
        else:
            actions = some(list(layout.actions))
            note(f"the tracks of {actions} are never in sight during their segments.")
    return tuple(segmenters), rules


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


def _layout(
    timelines: Mapping[str, Timeline],
    segments: Sequence[Segment],
    size: int,
    calculi: tuple[str, ...],
) -> Layout:
    actions, idle = tuple(sorted({s.action for s in segments})), _idle(timelines, segments, size)
    layout = Layout(actions, size, *_moment(timelines, segments), 1.0, calculi, idle)
    if size < 2:
        return layout
    by_video = defaultdict(list)
    for segment in segments:
        by_video[segment.video].append(segment)
    farthest = max(_farthest(layout, timelines[name], own) for name, own in by_video.items())
    return replace(layout, reach=max(1.0, farthest))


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
