"""Video files, through PyAV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from hybrid.errors import HybridError, require

PURPOSE = "Reading a video file"


class Footage:
    """A video file, whose frames count from 1."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._stream() as stream:
            self.fps = float(stream.average_rate or stream.guessed_rate or 30)
            self.length: int | None = stream.frames or None

    def frames(self, wanted: Callable[[int], bool]) -> Iterator[tuple[int, Image.Image]]:
        """The frames whose numbers are wanted, upright as a player shows them."""
        with self._stream() as stream:
            for number, frame in enumerate(stream.container.decode(stream), 1):
                if wanted(number):
                    yield number, frame.to_image().rotate(frame.rotation, expand=True)

    @contextmanager
    def _stream(self) -> Iterator[Any]:
        av = require("av", "video", PURPOSE)
        try:
            # A playlist in disguise could otherwise make FFmpeg open other files and addresses.
            options = {"protocol_whitelist": "none"}
            with self.path.open("rb") as file, av.open(file, options=options) as container:
                if not container.streams.video:
                    raise HybridError(f"{self.path}: this file has no pictures.")
                yield container.streams.video[0]
        except (av.FFmpegError, OSError) as error:
            raise HybridError(f"{self.path}: cannot read this video: {error.strerror}.") from error
