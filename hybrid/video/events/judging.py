"""The events that a recogniser of clips finds: wherever a cue shows, it judges that stretch."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from hybrid.logic.rules import Rules
from hybrid.progress import track
from hybrid.tracks import Track, Video
from hybrid.video.chains.calculi import CALCULI
from hybrid.video.chains.poses import Poses, Timeline
from hybrid.video.chains.runs import Occurrence, pattern_of
from hybrid.video.chains.scenes import find_patterns
from hybrid.video.events.cues import Cue
from hybrid.video.events.event import LEAST_PROBABILITY, Event, repeats
from hybrid.video.recognisers.observation import Observation


def judged_events(
    timeline: Timeline,
    cues: Sequence[Cue],
    observe: Callable[[Video], Observation],
    probabilities: Callable[[Observation], Mapping[str, float]],
    rule_for: Callable[[Observation, str], Rules | None],
) -> list[Event]:
    """The likeliest reading of each happening, with the sentence that `rule_for` gives it."""
    video, judged = timeline.video, []
    for cue, chain in track(list(_candidates(timeline, cues)), "Judging"):
        before, after = cue.margins(video.fps)
        start = max(video.first, int(timeline.frames[chain.start]) - before)
        end = min(video.last, int(timeline.frames[chain.end]) + after)
        pair = list(dict.fromkeys((chain.subject, chain.object)))
        seen = observe(_cast(video, pair, start, end))
        chance = probabilities(seen)[cue.action]
        if chance >= LEAST_PROBABILITY:
            tracks = tuple(video.tracks[i].id for i in pair)
            judged.append((Event(video.id, cue.action, start, end, tracks, chance, ""), seen))
    events = []
    of_track: dict[str, list[Event]] = defaultdict(list)
    say = cache(lambda rule: rule.text if rule else "")
    for event, seen in sorted(judged, key=lambda item: -item[0].probability):
        if not any(repeats(event, other) for name in event.tracks for other in of_track[name]):
            travel = {t.id: far for t, far in zip(seen.video.tracks, seen.travel, strict=True)}
            tracks = tuple(sorted(event.tracks, key=lambda name: -travel.get(name, 0)))
            events.append(replace(event, tracks=tracks, text=say(rule_for(seen, event.action))))
            for name in tracks:
                of_track[name].append(event)
    return events


def _candidates(timeline: Timeline, cues: Sequence[Cue]) -> Iterator[tuple[Cue, Occurrence]]:
    by_pattern = defaultdict(list)
    for cue in cues:
        by_pattern[cue.pattern].append(cue)
    for chain in find_patterns(timeline, by_pattern):
        pattern = pattern_of(timeline.video, chain)
        if chain.subject <= chain.object or pattern != pattern.converse():
            yield from ((cue, chain) for cue in by_pattern[pattern])


def _cast(video: Video, pair: Sequence[int], start: int, end: int) -> Video:
    """A stretch of a pair, with the tracks of other types that meet it, which are its context."""
    own = [video.tracks[part] for part in pair]
    ids, types = {part.id for part in own}, {part.type for part in own}
    stretch = video.cut(start, end, ids | {t.id for t in video.tracks if t.type not in types})
    members = [part for part in stretch.tracks if part.id in ids]
    return stretch.cut(start, end, ids | {t.id for t in stretch.tracks if _meets(t, members)})


def _meets(other: Track, members: Sequence[Track]) -> bool:
    for member in members:
        _, i, j = np.intersect1d(member.frames, other.frames, True, return_indices=True)
        if CALCULI["rcc2"].relate(Poses.of(member.boxes[i]), Poses.of(other.boxes[j]), 0).any():
            return True
    return False
