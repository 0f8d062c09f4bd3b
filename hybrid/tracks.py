"""Video: a video as the tracks of its objects, which readers make and the chain extractor reads."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hybrid.errors import HybridError
from hybrid.scene import Box


@dataclass(frozen=True, eq=False)
class Clock:
    """The times of two or more frames, both increasing. Other frames are evenly spaced."""

    frames: np.ndarray
    times: np.ndarray

    @classmethod
    def steady(cls, fps: float, first: int = 1) -> "Clock":
        """`fps` frames a second, with frame `first` at 0 s."""
        if not 0 < fps < np.inf:
            raise HybridError(f"The frame rate (--fps) must be above 0, not {fps:g}.")
        return cls(np.array([first, first + 1]), np.array([0, 1 / fps]))

    @property
    def fps(self) -> float:
        """The mean frame rate."""
        return float(np.ptp(self.frames) / np.ptp(self.times))

    def seconds(self, frames: ArrayLike) -> np.ndarray:
        """When each of these frames begins."""
        known = np.clip(frames, self.frames[0], self.frames[-1])
        return np.interp(known, self.frames, self.times) + (frames - known) / self.fps


@dataclass(frozen=True, eq=False)
class Track:
    """One object: increasing frame numbers, which may have gaps, and a row x1, y1, x2, y2 each."""

    id: str
    type: str
    frames: np.ndarray
    boxes: np.ndarray
    fixed: bool = False
    """Whether this is a zone, which is there also in the frames that have no box at all."""

    @property
    def name(self) -> str:
        """The id, after the type unless the id tells it."""
        told = self.type.replace(" ", "_") in self.id.replace(" ", "_")
        return self.id if told else f"{self.type} {self.id}"

    def between(self, first: int, last: int) -> "Track":
        """The part of this track from frame `first` to frame `last`, inclusive."""
        part = slice(*np.searchsorted(self.frames, [first, last + 1]))
        return replace(self, frames=self.frames[part], boxes=self.boxes[part])


@dataclass(frozen=True, eq=False)
class Video:
    """The tracks of one video, none of them empty."""

    id: str
    tracks: tuple[Track, ...] = ()
    label: str | None = None
    group: str | None = None
    """Videos of one group, such as one actor's, are never split between training and testing."""
    span: tuple[int, int] | None = None
    """The first and last frame, where more is known of them than the tracks show."""
    footage: Path | None = None
    """The video file that the tracks came from."""
    clock: Clock | None = None
    """From a video file's timestamps, a time column or a frame rate; None if there was none."""

    def seconds(self, frames: ArrayLike) -> np.ndarray:
        """When a frame, or each of an array of them, begins. `frame + 1` gives its end."""
        if self.clock is None:
            raise HybridError(
                f"{self.id}: these tracks do not say how long a frame lasts. "
                "Give their frame rate with --fps, or add a column named fps or seconds."
            )
        return self.clock.seconds(frames)

    def with_fps(self, fps: float | None) -> "Video":
        """This video at `fps` frames a second, unless it has a clock already."""
        steady = None if fps is None else Clock.steady(fps, min(self.first, 1))
        return replace(self, clock=self.clock or steady)

    @property
    def fps(self) -> float | None:
        return self.clock.fps if self.clock else None

    @property
    def first(self) -> int:
        if self.span:
            return self.span[0]
        return min((int(track.frames[0]) for track in self.tracks), default=1)

    @property
    def last(self) -> int:
        if self.span:
            return self.span[1]
        return max((int(track.frames[-1]) for track in self.tracks), default=1)

    def cut(self, first: int, last: int, ids: Collection[str] | None = None) -> "Video":
        """The frames from `first` to `last`, inclusive, of all tracks or of some."""
        parts = (t.between(first, last) for t in self.tracks if ids is None or t.id in ids)
        return replace(self, tracks=tuple(t for t in parts if len(t.frames)), span=None)

    def with_zones(self, zones: Sequence["Zone"]) -> "Video":
        """This video with each zone as a track that never moves."""
        zones = [zone for zone in zones if zone.video in (None, self.id)]
        if not zones:
            return self
        frames, tracks = self.frames, {track.id: track for track in self.tracks}
        for zone in zones:
            stem = zone.id or zone.type
            numbered = (f"{stem}_{number}" for number in count(2))
            name = next(name for name in chain([stem], numbered) if name not in tracks)
            boxes = np.broadcast_to(np.array(zone.box, float), (len(frames), 4))
            tracks[name] = Track(name, zone.type, frames, boxes, fixed=True)
        return replace(self, tracks=tuple(tracks.values()))

    @property
    def frames(self) -> np.ndarray:
        """The first and last frame, and all between that have a box."""
        return np.unique(
            np.concatenate([[self.first, self.last], *(t.frames for t in self.tracks)])
        )

    @property
    def step(self) -> int:
        """The usual number of frames from one that has boxes to the next."""
        gaps = np.diff(self.frames)
        return int(np.median(gaps)) if len(gaps) else 1

    @property
    def types(self) -> set[str]:
        return {track.type for track in self.tracks}


@dataclass(frozen=True)
class Zone:
    """A fixed region, such as a parking space or a door, in one video or in all."""

    id: str | None
    type: str
    box: Box
    video: str | None = None


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The intersection over union of each of the first boxes with each of the second."""
    a, b = first[:, None], second[None]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(2)
    areas = (a[..., 2:] - a[..., :2]).prod(2) + (b[..., 2:] - b[..., :2]).prod(2)
    return shared / np.maximum(areas - shared, 1e-12)
