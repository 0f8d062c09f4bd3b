"""From a video file to tracks: a detector sees some of its frames, and the boxes are linked."""

from collections.abc import Iterator
from contextlib import closing

import msgspec
import numpy as np
from PIL import Image

from hybrid.errors import HybridError
from hybrid.formats.footage import Footage, Frame, sample
from hybrid.notes import note
from hybrid.perception.cache import Cache, key
from hybrid.perception.detectors import Detector
from hybrid.progress import progress
from hybrid.scene import Part
from hybrid.tracks import Clock, Video
from hybrid.video.inputs.linking import Linker


def track_video(footage: Footage, detector: Detector, rate: float, min_score: float) -> Video:
    """The tracks in a video file, from `rate` frames a second. Frames count from 1."""
    if not rate > 0:
        raise HybridError("The rate, in frames a second, must be above 0.")
    times: list[float] = []

    def clocked() -> Iterator[Frame]:
        for frame in footage.frames():
            times[-1:] = frame.start, frame.end
            yield frame

    linker, last = Linker(min_score), 1
    with (
        closing(Cache(detector.fingerprint is not None)) as cache,
        progress(f"Detecting objects in {footage.path.name}", footage.duration) as update,
    ):
        seen = b""
        for frame in sample(clocked(), rate):
            image, last = footage.image(frame), frame.number
            name = key(f"frame {detector.fingerprint} {image.size}".encode(), image.tobytes())
            if name != seen:  # Any lesser likeness could hide a small or faint object.
                seen, parts = name, _parts(image, name, detector, cache)
            linker.add(frame.number, frame.start, image, parts)
            update(frame.end)
    if not (tracks := linker.tracks()):
        note(f"{footage.path}: no object was found in two frames. Try a lower --min-score.")
    clock = Clock(np.arange(1, len(times) + 1), np.array(times))
    return Video(footage.path.stem, tracks, span=(1, last), footage=footage.path, clock=clock)


def _parts(image: Image.Image, name: bytes, detector: Detector, cache: Cache) -> tuple[Part, ...]:
    if stored := cache.get(name):
        return msgspec.msgpack.decode(stored, type=tuple[Part, ...])
    (parts,) = detector.detect([image])
    cache.update([(name, msgspec.msgpack.encode(parts, enc_hook=float))])
    return parts
