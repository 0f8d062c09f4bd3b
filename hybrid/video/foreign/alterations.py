"""Ways to alter a clip, each of which changes its tracks and its frames together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import Protocol

import numpy as np

from hybrid.perception import retouching
from hybrid.scene import Part, Scene
from hybrid.tracks import Clock, Track, Video

NEARBY = 3
"""A track is in a frame that is within so many of its usual gaps from one of its boxes."""


@dataclass(frozen=True, eq=False)
class Frames:
    """Some frames of a video, evenly spread: their numbers, and RGB by frame, row and column."""

    numbers: np.ndarray
    pixels: np.ndarray


class Alteration(Protocol):
    @property
    def name(self) -> str:
        """What was done, to follow "With"."""

    def tracks(self, video: Video) -> Video: ...

    def frames(self, video: Video, frames: Frames) -> np.ndarray: ...

    def control(self, video: Video, frames: Frames) -> np.ndarray | None:
        """The frames with the same marks of retouching, away from the tracks, if it leaves any."""


@dataclass(frozen=True)
class Reversal:
    name: str = "the clip reversed"

    def tracks(self, video: Video) -> Video:
        ends, clock = video.first + video.last, video.clock
        turned = (
            replace(t, frames=ends - t.frames[::-1], boxes=t.boxes[::-1]) for t in video.tracks
        )
        if clock:
            edges = np.union1d(video.frames, video.frames + 1)
            times = clock.seconds(edges)
            clock = Clock(ends + 1 - edges[::-1], times[0] + times[-1] - times[::-1])
        return replace(video, tracks=tuple(turned), span=(video.first, video.last), clock=clock)

    def frames(self, video: Video, frames: Frames) -> np.ndarray:
        return frames.pixels[::-1]

    def control(self, video: Video, frames: Frames) -> None:
        return None


@dataclass(frozen=True)
class Stillness:
    """The whole clip as its fullest frame. Every track stays, where it was nearest to then."""

    name: str = "the clip frozen"

    def tracks(self, video: Video) -> Video:
        every, moment = video.frames, _fullest(video)
        return replace(video, tracks=tuple(_held(t, moment, every) for t in video.tracks))

    def frames(self, video: Video, frames: Frames) -> np.ndarray:
        nearest = np.abs(frames.numbers - _fullest(video)).argmin()
        return np.repeat(frames.pixels[nearest][None], len(frames.numbers), 0)

    def control(self, video: Video, frames: Frames) -> None:
        return None


@dataclass(frozen=True)
class Erasure:
    """Some tracks taken out. In frames, their place is filled from its surroundings."""

    ids: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{' and '.join(self.ids)} erased"

    def tracks(self, video: Video) -> Video:
        kept = tuple(track for track in video.tracks if track.id not in self.ids)
        return replace(video, tracks=kept, span=(video.first, video.last))

    def frames(self, video: Video, frames: Frames) -> np.ndarray:
        pixels = frames.pixels.copy()
        for image, number in zip(pixels, frames.numbers.tolist(), strict=True):
            if cutout := _cutout(image, video, number, self.ids):
                retouching.erase(image, cutout)
        return pixels

    def control(self, video: Video, frames: Frames) -> np.ndarray:
        height, width = frames.pixels.shape[1:3]
        own = [track for track in video.tracks if track.id in self.ids]
        moves = [(x * width / 4, y * height / 4) for x in range(4) for y in range(4) if x or y]
        decoys = [tuple(_moved(t, move, (width, height)) for t in own) for move in moves]
        clear = min(decoys, key=lambda tracks: _covering(tracks, video.tracks, frames.numbers))
        beside = replace(video, tracks=video.tracks + clear)
        return Erasure(tuple(track.id for track in clear)).frames(beside, frames)


@dataclass(frozen=True)
class Freezing:
    """One track kept where it is first seen."""

    id: str

    @property
    def name(self) -> str:
        return f"{self.id} frozen"

    def tracks(self, video: Video) -> Video:
        every = video.frames
        held = (_held(t, video.first, every) if t.id == self.id else t for t in video.tracks)
        return replace(video, tracks=tuple(held))

    def frames(self, video: Video, frames: Frames) -> np.ndarray:
        pixels = Erasure((self.id,)).frames(video, frames)
        shown = zip(frames.pixels, frames.numbers.tolist(), strict=True)
        cutouts = (_cutout(image, video, number, (self.id,)) for image, number in shown)
        if first := next(filter(None, cutouts), None):
            for image in pixels:
                np.copyto(image[first.window], first.pixels, where=first.trace[..., None])
        return pixels

    def control(self, video: Video, frames: Frames) -> np.ndarray:
        return Erasure((self.id,)).control(video, frames)


@dataclass(frozen=True)
class Reordering:
    """The clip in stretches, which come in another order."""

    stretches: tuple[tuple[int, int], ...]
    """The first frame of each, and the one after its last. Together they are the whole clip."""
    name: str = "the clip reordered"

    @classmethod
    def at_random(cls, video: Video, random: Random) -> "Reordering":
        frames = video.frames.tolist()
        cuts = sorted(random.sample(frames[1:], min(random.randint(1, 2), len(frames) - 1)))
        first, *later = pairwise([video.first, *cuts, video.last + 1])
        random.shuffle(later)
        later.insert(random.randint(bool(later), len(later)), first)
        return cls(tuple(later))

    def tracks(self, video: Video) -> Video:
        moved = []
        for track in video.tracks:
            order = (frames := self._places(track.frames, video)).argsort()
            moved.append(replace(track, frames=frames[order], boxes=track.boxes[order]))
        span = video.first, video.last
        return replace(video, tracks=tuple(moved), span=span, clock=None).with_fps(video.fps)

    def frames(self, video: Video, frames: Frames) -> np.ndarray:
        return frames.pixels[self._places(frames.numbers, video).argsort()]

    def control(self, video: Video, frames: Frames) -> None:
        return None

    def _places(self, frames: np.ndarray, video: Video) -> np.ndarray:
        places, at = frames.copy(), video.first
        for start, stop in self.stretches:
            places[(start <= frames) & (frames < stop)] += at - start
            at += stop - start
        return places


def _fullest(video: Video) -> int:
    """Of the frames that have the most tracks, the one nearest to the middle."""
    if not video.tracks:
        return (video.first + video.last) // 2
    frames, counts = np.unique(np.concatenate([t.frames for t in video.tracks]), return_counts=True)
    full = frames[counts == counts.max()]
    return int(full[np.abs(2 * full - video.first - video.last).argmin()])


def _held(track: Track, moment: int, frames: np.ndarray) -> Track:
    box = track.boxes[np.abs(track.frames - moment).argmin()]
    return replace(track, frames=frames, boxes=np.tile(box, (len(frames), 1)))


def _part(track: Track, frame: int) -> Part | None:
    usual = np.median(np.diff(track.frames)) if len(track.frames) > 1 else 1
    if np.abs(track.frames - frame).min() >= NEARBY * usual:
        return None
    x1, y1, x2, y2 = (float(np.interp(frame, track.frames, side)) for side in track.boxes.T)
    return Part(track.id, track.type, box=(x1, y1, x2, y2))


def _cutout(
    image: np.ndarray, video: Video, frame: int, ids: Sequence[str]
) -> retouching.Cutout | None:
    size = image.shape[1], image.shape[0]
    found = (part for track in video.tracks if (part := _part(track, frame)))
    parts = tuple(p for p in found if retouching.overlap(retouching.box_of(p), (0, 0, *size)) >= 1)
    own = [part for part in parts if part.id in ids]
    return retouching.cut(image, Scene(video.id, parts, size=size), own) if own else None


def _moved(track: Track, move: tuple[float, float], size: tuple[int, int]) -> Track:
    """A decoy that has a track's boxes elsewhere, wrapping round the picture's edges."""
    extent = track.boxes[:, 2:] - track.boxes[:, :2]
    corner = (track.boxes[:, :2] + move) % np.maximum(size - extent, 1)
    return replace(track, id=f"\0{track.id}", boxes=np.hstack([corner, corner + extent]))


def _covering(decoys: Sequence[Track], tracks: Sequence[Track], frames: np.ndarray) -> float:
    """The area that decoys share with tracks, over some frames."""
    total = 0.0
    for frame in frames[:: max(1, len(frames) // 4)].tolist():
        ours, theirs = (
            [retouching.box_of(p) for t in some if (p := _part(t, frame))]
            for some in (decoys, tracks)
        )
        total += sum(retouching.overlap(a, b) for a in ours for b in theirs)
    return total
