"""Tracks made fit for the calculi: on one time axis, without glitches, with motion and jitter.

Tracks need no frame rate or image size, so scales come from the data: lengths from the objects'
sizes and jitter, and times from the pace at which they move. Only speeds need a clock.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import median_filter

from hybrid.scene import Box
from hybrid.tracks import Track, Video

HOLD = 3
"""A state that comes and goes in fewer steps is a flicker, if noise could have made it."""
CLEAR = 8
"""A box that moves this many times its jitter in a step is not moved by noise."""
ROUNDING = 12**-0.5
"""The jitter of a box that is rounded to whole pixels."""
STRIDE = 0.5
"""A video's pace is the time in which its objects typically travel this much of their size."""
LEAST_MOVE = 0.12
"""An object moves if it travels this much of its size in one pace."""
ABSENCE = 4
"""An object is out of sight, and not just lost, after this many paces without a box."""
ABSENT_SECONDS = 1.5
"""Or after this long, where the video has a clock."""
SPEED_SECONDS = 1.0
"""Speed is measured over this long, which evens out a person's gait."""
LEAST_TURNS = 5
"""The turns, over a box's four sides, that show noise: going there and back makes up to four."""
LONGEST_PAUSE = 1000
"""The steps that stand for any longer stretch in which no track has a box."""


class Poses:
    """Boxes and their motion, as rows of numbers with a column for each moment."""

    ROWS = 17

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows
        self.x1, self.y1, self.x2, self.y2, self.x, self.y, self.size = rows[:7]
        self.dx, self.dy, self.growth, self.least, self.jitter, self.sight = rows[7:13]
        # Pixels a step; the object's lengths a second; and the part of that which may be noise.
        self.shift, self.speed, self.speed_noise = rows[13:16]
        self.roam = rows[16]
        """How far the track ranges over the whole video."""

    @classmethod
    def of(cls, boxes: np.ndarray) -> "Poses":
        """Exact boxes at rest, from a row x1, y1, x2, y2 each."""
        poses = cls(np.zeros((cls.ROWS, len(boxes)), boxes.dtype))
        poses.rows[:4] = boxes.T
        poses.x[:], poses.y[:] = (poses.x1 + poses.x2) / 2, (poses.y1 + poses.y2) / 2
        poses.size[:] = (poses.x2 - poses.x1 + poses.y2 - poses.y1) / 2
        poses.sight[:] = IN_SIGHT
        return poses


IN_SIGHT, LOST, ABSENT = 1, 0, -1


@dataclass(frozen=True, eq=False)
class Timeline:
    """A video on an axis of evenly spaced steps."""

    video: Video
    frames: np.ndarray
    """The frame number of each step."""
    starts: tuple[int, ...]
    """The step of the first column of each track's poses."""
    poses: tuple[Poses, ...]
    hold: int
    pace: int

    @classmethod
    def of(cls, video: Video) -> "Timeline":
        known, steps, unit = _axis(video)
        frames = np.interp(np.arange(steps[-1] + 1), steps, known).round().astype(np.int64)
        # In a handful of frames, nothing tells a flicker from an event.
        hold, patience = min(HOLD, 1 + len(frames) // 8), len(frames) + 5 * HOLD
        seconds = video.seconds(frames) if video.clock and len(frames) > 1 else None
        if seconds is not None:
            # Nor is a whole second a flicker, however seldom the frames come.
            hold = min(hold, max(2, int(1 / unit + 0.5)))
            patience = max(hold, round(ABSENT_SECONDS / unit))
        at = [steps[np.searchsorted(known, track.frames)] for track in video.tracks]
        paths = [_path(t, when, hold, patience) for t, when in zip(video.tracks, at, strict=True)]
        paced = _pace(paths, len(frames))
        pace = paced or max(1, min(len(frames) // 4, 512))
        absence = min(max(ABSENCE * (paced or 0), 5 * hold), patience)
        starts, poses = [], []
        for when, path in zip(at, paths, strict=True):
            _add_motion(path, max(pace, hold))
            if seconds is not None:
                _add_speed(path, seconds[when[0] : when[-1] + 1], round(SPEED_SECONDS / unit))
            before, after = min(when[0], absence), min(len(frames) - 1 - when[-1], absence)
            # Room on either side shows an object coming into sight and going out of it.
            columns = np.arange(-before, len(path.x) + after)
            padded = Poses(path.rows.take(columns, axis=1, mode="clip"))
            _mark_gaps(padded, when - when[0] + before, absence, hold)
            starts.append(int(when[0] - before))
            poses.append(padded)
        return cls(video, frames, tuple(starts), tuple(poses), hold, pace)

    @cached_property
    def seconds(self) -> np.ndarray:
        """When each step begins, and when the last one ends. Refused without a clock."""
        return self.video.seconds(np.append(self.frames, self.frames[-1] + 1))

    @cached_property
    def ticks(self) -> tuple[np.ndarray, float | None]:
        """Each step's time as rules compare it, and how many of those make a second.

        That is its frame, or its microsecond where frames are not evenly spaced.
        """
        if (fps := self.video.fps) is None:
            return self.frames, None
        seconds = self.seconds[:-1]
        if np.ptp(seconds * fps - self.frames) < 0.5:
            return self.frames, fps
        return (seconds * 1e6).round().astype(np.int64), 1e6

    @cached_property
    def places(self) -> list[Box]:
        """Each track's median box."""
        return [tuple(np.median(track.boxes, 0).tolist()) for track in self.video.tracks]

    @cached_property
    def absences(self) -> list[list[list[int]]]:
        """For each track, the first and last step of each stretch in which it is out of sight."""
        edges = (np.diff(p.sight == ABSENT, prepend=False, append=False) for p in self.poses)
        return [
            (np.flatnonzero(changes).reshape(-1, 2) + np.array([start, start - 1])).tolist()
            for start, changes in zip(self.starts, edges, strict=True)
        ]


def _axis(video: Video) -> tuple[np.ndarray, np.ndarray, float]:
    """The frames that have boxes, the step of each, and a step's length: trackers skip frames."""
    known = video.frames
    gaps = np.diff(known)
    if not len(gaps):
        return known, np.zeros(1, np.int64), 1.0
    lengths = np.diff(video.seconds(known)) if video.clock else gaps
    # Where a recording slows down, every frame is looked at, which says nothing of the sampling.
    unit = float(min(np.median(lengths), np.median(lengths[gaps >= min(gaps.max(), 2)])))
    # A recording may hold one frame for seconds, during which nothing is missing from it.
    steps = np.minimum((lengths / unit).round(), gaps).clip(1, LONGEST_PAUSE)
    return known, np.concatenate([[0], np.cumsum(steps)]).astype(np.int64), unit


def _path(track: Track, steps: np.ndarray, hold: int, patience: int) -> Poses:
    """A pose for every step from a track's first to its last.

    The boxes on either side of a gap of over `patience` steps say nothing of each other.
    """
    boxes = track.boxes.astype(np.float32)
    jitter = _jitter(boxes)
    shifts = np.zeros_like(boxes)
    if hold > 1 and len(boxes) > 3:
        # A glitch is two jumps, so this median of the moves ignores two glitches.
        moves = np.abs(np.diff(boxes, axis=0))
        shifts[:-1] = median_filter(moves, (3 * HOLD, 1), mode="mirror")
        shifts[-1] = shifts[-2]
        # The median would also cut off the turning point of a swift move there and back.
        visits = np.split(boxes, 1 + np.flatnonzero(np.diff(steps) > patience))
        smooth = np.concatenate([_without_glitches(v, hold) if len(v) > 3 else v for v in visits])
        noise = max(jitter, ROUNDING * np.array_equal(boxes, boxes.round()))
        swift = (shifts > CLEAR * noise) & (np.abs(boxes - smooth) <= 2 * shifts)
        boxes = np.where(swift, boxes, smooth)
    shift = shifts.max(1)
    if len(steps) <= steps[-1] - steps[0]:
        every = np.arange(steps[0], steps[-1] + 1)
        boxes = np.stack([np.interp(every, steps, side) for side in boxes.T], 1, dtype=np.float32)
        shift = np.interp(every, steps, shift).astype(np.float32)
    poses = Poses.of(boxes)
    poses.jitter[:], poses.shift[:] = jitter, shift
    poses.roam[:] = np.hypot(np.ptp(poses.x), np.ptp(poses.y))
    return poses


def _without_glitches(boxes: np.ndarray, hold: int) -> np.ndarray:
    """A running median, which leaves steady movement exactly as it was, with Tukey's end rule."""
    boxes = boxes.copy()
    for end, inner, further in (0, 1, 2), (-1, -2, -3):
        trend = 3 * boxes[inner] - 2 * boxes[further]
        boxes[end] = np.sort([boxes[end], boxes[inner], trend], axis=0)[1]
    window = np.arange(len(boxes))[:, None] + np.arange(1 - hold, hold)
    return np.sort(boxes[window.clip(0, len(boxes) - 1)], axis=1)[:, hold - 1]


def _jitter(boxes: np.ndarray) -> float:
    """The standard deviation of the noise on a box's noisiest side.

    Third differences cancel smooth movement, and their median ignores a few starts and stops.
    Frequent jumps would still pass for noise, but noise also turns back from one box to the next,
    so it can be no greater than the size of those turns allows.
    """
    if len(boxes) < 12:
        return 0.0
    roughness = np.median(np.abs(np.diff(boxes, 3, axis=0)), axis=0) * 1.4826 / 20**0.5
    moves = np.diff(boxes, axis=0)
    sizes = np.minimum(np.abs(moves[1:]), np.abs(moves[:-1]))
    turns = sizes[moves[1:] * moves[:-1] < 0]
    if len(turns) < LEAST_TURNS:
        return 0.0
    return float(min(roughness.max(), 3 * np.median(turns)))


def _pace(paths: list[Poses], length: int) -> int | None:
    """The median, by distance travelled, of the steps that a stride takes, if anything moves."""
    slowest = max(1, length // 4)
    lags = np.unique(np.geomspace(1, min(slowest, 512), 16).round().astype(int))
    distance = np.zeros(len(lags))
    for path in paths:
        stride = STRIDE * path.size + 6 * path.jitter
        if path.roam[0] <= stride.min():
            continue
        start = np.arange(0, len(path.x), 1 + len(path.x) // 4096)
        end = np.minimum(start + lags[:, None], len(path.x) - 1)
        done = np.hypot(path.x[end] - path.x[start], path.y[end] - path.y[start]) > stride[start]
        first = done.argmax(0)[done.any(0)]
        distance += np.bincount(first, minlength=len(lags)) / lags * len(path.x) / len(start)
    if not distance.any():
        return None
    return int(lags[np.searchsorted(distance.cumsum(), distance.sum() / 2)])


def _add_motion(path: Poses, window: int) -> None:
    now = np.arange(len(path.x))
    earlier = np.maximum(now - (window + 1) // 2, 0)
    later = np.minimum(now + window // 2, now[-1])
    stretch = window / np.maximum(later - earlier, 1)
    for change, value in (path.dx, path.x), (path.dy, path.y), (path.growth, path.size):
        change[:] = (value[later] - value[earlier]) * stretch
    path.least[:] = LEAST_MOVE * path.size + 2 * path.jitter * stretch


def _add_speed(path: Poses, seconds: np.ndarray, window: int) -> None:
    now, reach = np.arange(len(path.x)), max(1, window // 2)
    earlier, later = np.maximum(now - reach, 0), np.minimum(now + reach, now[-1])
    length = np.maximum(path.x2 - path.x1, path.y2 - path.y1)
    unit = np.maximum(length * (seconds[later] - seconds[earlier]), 1e-9)
    moved = np.hypot(path.x[later] - path.x[earlier], path.y[later] - path.y[earlier])
    path.speed[:], path.speed_noise[:] = moved / unit, path.jitter / unit


def _mark_gaps(poses: Poses, seen: np.ndarray, absence: int, hold: int) -> None:
    poses.sight[:] = LOST
    poses.sight[seen] = IN_SIGHT
    edges = np.concatenate([[-1], seen, [len(poses.sight)]])
    lengths = np.diff(edges) - 1
    absent = lengths >= absence
    # The video's ends cut these two gaps short, so they need only outlast the track's own losses.
    longest_loss = lengths[1:-1][~absent[1:-1]].max(initial=0)
    absent[[0, -1]] |= lengths[[0, -1]] >= max(hold, longest_loss + 1)
    for gap in np.flatnonzero(absent):
        poses.sight[edges[gap] + 1 : edges[gap + 1]] = ABSENT
