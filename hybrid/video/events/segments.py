"""Labelled events in long videos: training on them, and scoring found events against them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching

from hybrid.errors import HybridError
from hybrid.formats.videos import Segment
from hybrid.notes import note, some
from hybrid.tracks import Video
from hybrid.video.events.event import BACKGROUND, Event

NOTHING = "none"
"""The class of the stretches between segments."""


@dataclass(frozen=True)
class EventScore:
    """Each true event is matched by at most one found event."""

    found: int
    true: int
    matched: int

    @property
    def precision(self) -> float:
        return self.matched / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.matched / max(self.true, 1)

    @property
    def f1(self) -> float:
        return 2 * self.matched / max(self.found + self.true, 1)


def score_events(
    found: Sequence[Event], truth: Sequence[Segment], *, ignore: Collection[str] = BACKGROUND
) -> EventScore:
    """An event is right if it has a true one's action, shares a frame, and has no other tracks."""
    skipped = {name.casefold() for name in ignore}
    true = [segment for segment in truth if segment.action.casefold() not in skipped]
    by_action = defaultdict(list)
    for number, segment in enumerate(true):
        by_action[segment.video, segment.action.casefold()].append((number, segment))
    fits = sparse.lil_array((len(found), len(true)), dtype=bool)
    for row, event in enumerate(found):
        for column, segment in by_action[event.video, event.action.casefold()]:
            cast = not segment.tracks or set(event.tracks) <= set(segment.tracks)
            if cast and event.start <= segment.end and segment.start <= event.end:
                fits[row, column] = True
    matched = int((maximum_bipartite_matching(fits.tocsr()) >= 0).sum())
    return EventScore(len(found), len(true), matched)


def checked(videos: Sequence[Video], segments: Sequence[Segment]) -> Sequence[Segment]:
    """Segments to learn from, refused if they name a video, track or frame that is not there."""
    by_id = {video.id: video for video in videos}
    if all(segment.action.casefold() in BACKGROUND for segment in segments):
        raise HybridError("The segments have no event to learn from.")
    if strangers := sorted({segment.video for segment in segments} - by_id.keys()):
        raise HybridError(f"There are segments of {some(strangers)}, but no tracks.")
    ids = {video.id: [part.id for part in video.tracks] for video in videos}
    for s in segments:
        video, place = by_id[s.video], f"{s.video}: the segment of frames {s.start}-{s.end}"
        if s.end < video.first or s.start > video.last:
            raise HybridError(f"{place} is outside its frames, {video.first}-{video.last}.")
        if unknown := [name for name in s.tracks if name not in ids[s.video]]:
            raise HybridError(
                f"{place} names the track {unknown[0]}. Its tracks are {some(ids[s.video], 8)}."
            )
    if quiet := sorted(by_id.keys() - {segment.video for segment in segments}):
        note(f"nothing is taken to happen in the videos that have no segment: {some(quiet)}.")
    return segments


def cut_segments(
    videos: Sequence[Video], segments: Sequence[Segment], seed: int = 0
) -> list[Video]:
    """A labelled clip for each segment and, unless some show it, clips of nothing happening."""
    by_id = {video.id: video for video in videos}
    if segments and not any(segment.action.casefold() in BACKGROUND for segment in segments):
        segments = [*segments, *_quiet(videos, segments, Random(seed))]
    return [
        replace(
            by_id[s.video].cut(s.start, s.end, s.tracks or None),
            id=f"{s.video}_{s.start}_{s.end}",
            label=s.action,
            # Clips of one video are alike, so they stay together; one long video goes in parts.
            group=by_id[s.video].group or (s.video if len(videos) > 1 else None),
        )
        for s in segments
    ]


def _quiet(videos: Sequence[Video], like: Sequence[Segment], random: Random) -> Iterator[Segment]:
    """Stretches as long as the segments, with as many tracks, that no segment covers."""
    by_video = defaultdict(list)
    for segment in like:
        by_video[segment.video].append(segment)
    lengths = np.array([video.last - video.first + 1 for video in videos])
    for model in [*like, *like]:
        (video,) = random.choices(videos, lengths.tolist())
        start = random.randint(video.first, max(video.first, video.last - model.end + model.start))
        end = start + model.end - model.start
        present = [part.id for part in video.cut(start, end).tracks]
        cast = tuple(random.sample(present, min(len(present), len(model.tracks))))
        if present and not any(
            s.start <= end and start <= s.end and (not s.tracks or set(cast) & set(s.tracks))
            for s in by_video[video.id]
        ):
            yield Segment(video.id, NOTHING, start, end, cast)
