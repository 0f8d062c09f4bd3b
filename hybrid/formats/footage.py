"""Video files, through PyAV: their frames as a player shows them, and when it shows them."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from hybrid.errors import HybridError, require
from hybrid.notes import note

INSTANT = 0.001
"""The seconds given to a frame that shares its timestamp with the next."""


@dataclass(frozen=True, slots=True)
class Frame:
    """A frame, counted from 1, and the seconds between which it is shown."""

    number: int
    start: float
    end: float
    decoded: Any


class Footage:
    """A video file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._stream() as stream:
            first = next(_decoded(stream, []), None)
            if first is None:
                raise HybridError(f"{path}: this video has no frames.")
            self._stored = first.width, first.height
            self._mirrored, self._rotation = _orientation(first)
            self.size: tuple[int, int] = self._upright(first).size
            stated = stream.duration and stream.duration * stream.time_base
            self.duration = float(stated or (stream.container.duration or 0) / 1e6) or None
            """The seconds that the file claims to last, which a recording may not know."""

    def frames(self) -> Generator[Frame, None, None]:
        """Every frame, timed by its timestamp: the rate that a file states is often false."""
        with self._stream() as stream:
            damaged: list[Any] = []
            timed = _timed(stream, _decoded(stream, damaged))
            start, decoded = next(timed)
            number, spacing = 1, INSTANT
            for end, following in timed:
                yield Frame(number, start, end, decoded)
                number, spacing, start, decoded = number + 1, end - start, end, following
            end = start + max(float((decoded.duration or 0) * stream.time_base), spacing)
            yield Frame(number, start, end, decoded)
            if damaged:
                note(f"{self.path}: {len(damaged):,} damaged frames were skipped.")
            if stream.frames > number and self.duration and self.duration > end + 1:
                note(f"{self.path} is cut short: it has {end:.1f} of its {self.duration:.1f} s.")

    def image(self, frame: Frame) -> Image.Image:
        """A frame as an upright RGB image."""
        return self._upright(frame.decoded)

    def pick(self, numbers: Iterable[int]) -> Iterator[tuple[int, Image.Image]]:
        """The frames with these numbers, in order, from one pass that stops at the last."""
        wanted = set(numbers)
        last = max(wanted, default=0)
        with closing(self.frames()) as frames:
            for frame in frames:
                if frame.number in wanted:
                    yield frame.number, self.image(frame)
                if frame.number >= last:
                    return

    def _upright(self, decoded: Any) -> Image.Image:
        # A recording of a call changes its size with the connection; boxes need one scale.
        image = decoded.to_image(width=self._stored[0], height=self._stored[1])
        image = ImageOps.flip(image) if self._mirrored else image
        return image.rotate(self._rotation, expand=True)

    @contextmanager
    def _stream(self) -> Iterator[Any]:
        av = require("av", "video", "Reading a video file")
        try:
            # A playlist in disguise could otherwise make FFmpeg open other files and addresses.
            settings: dict[str, Any] = {"options": {"protocol_whitelist": "none"}}
            if int(av.__version__.split(".")[0]) < 19:  # These fail on a title that is not UTF-8.
                settings["metadata_errors"] = "replace"
            with self.path.open("rb") as file, av.open(file, **settings) as container:
                if not container.streams.video:
                    raise HybridError(f"{self.path}: this file has no pictures.")
                yield container.streams.best("video")
        except (av.FFmpegError, OSError) as error:
            raise HybridError(f"{self.path}: cannot read this video: {error.strerror}.") from error


def sample(frames: Iterable[Frame], rate: float) -> Iterator[Frame]:
    """About `rate` frames a second: evenly many apart, if the frames are evenly spaced."""
    due = 0.0
    for frame in frames:
        # Nearer to the due time than the next frame is, allowing for rounded timestamps.
        if (frame.start + frame.end) / 2 + INSTANT >= due:
            due = frame.start + 1 / rate
            yield frame


def _orientation(decoded: Any) -> tuple[bool, int]:
    """Whether to flip a frame from top to bottom, and then the degrees to turn it anticlockwise."""
    matrix = decoded.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, 0
    # FFmpeg shows the point (x, y) at (ax + cy, bx + dy).
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
    return a * d < b * c, -round(np.degrees(np.arctan2(b, a)))


def _decoded(stream: Any, damaged: list[Any]) -> Iterator[Any]:
    """The frames that can be decoded, as a player goes on past a glitch in a recording."""
    from av.error import InvalidDataError

    for packet in stream.container.demux(stream):
        try:
            yield from packet.decode()
        except InvalidDataError:
            damaged.append(packet.pts)


def _timed(stream: Any, frames: Iterable[Any]) -> Iterator[tuple[float, Any]]:
    """Each decoded frame, after the time at which a player shows it. The times increase."""
    container = stream.container
    # AVI stores no presentation times, and FFmpeg's guesses at them are out of order.
    stamp = "dts" if container.format.name == "avi" else "pts"
    late = float((stream.start_time or 0) * stream.time_base) - (container.start_time or 0) / 1e6
    shift, now, spacing = None, None, 1 / float(stream.guessed_rate or 25)
    for decoded in frames:
        due = max(round(late, 5), 0.0) if now is None else now + spacing
        if (ticks := getattr(decoded, stamp)) is not None:
            stated = float(ticks * stream.time_base)
            if shift is None or stated + shift < due - spacing - 1:  # Joined files start again.
                shift = due - stated
            due = stated + shift
        if now is not None:
            due = due if due > now else now + INSTANT
            spacing = due - now
        now = due
        yield now, decoded
