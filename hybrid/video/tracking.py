"""From a video file to tracks: a detector on sampled frames, and ByteTrack for each type."""

import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from types import ModuleType

import msgspec
import numpy as np
from PIL import Image

from hybrid.errors import HybridError, require
from hybrid.files import StrPath
from hybrid.formats.footage import PURPOSE, Footage
from hybrid.perception.cache import Cache, key
from hybrid.perception.detectors import Detector, load_detector
from hybrid.progress import progress
from hybrid.scene import Part
from hybrid.tracks import Clock, Track, Video

USUAL_DETECTOR = "hf:facebook/detr-resnet-50"
PATIENCE = 1.5
"""The seconds for which a lost object keeps its track."""
THUMBNAIL = (96, 96)
UNCHANGED = 24
"""A frame whose thumbnail is everywhere within this of the last one detected is not detected."""

Sighting = tuple[int, Sequence[Part]]


def track_video(
    path: Path,
    detector: StrPath | Callable | None,
    look_for: str | Sequence[str] | None,
    rate: float,
    min_score: float,
) -> Video:
    """The tracks in a video file, from `rate` frames a second. Frames count from 1."""
    if not rate > 0:
        raise HybridError("The rate, in frames a second, must be above 0.")
    footage = Footage(path)
    _libraries()  # If one is missing, say so before minutes of detection.
    step = max(1, round(footage.fps / rate))
    spec = USUAL_DETECTOR if detector is None and look_for is None else detector
    sightings = list(_detect(footage, step, load_detector(spec, look_for=look_for)))
    if not sightings:
        raise HybridError(f"{path}: this video has no frames.")
    types = sorted({part.type for _, parts in sightings for part in parts})
    tracks = (t for kind in types for t in _link(sightings, kind, footage.fps / step, min_score))
    span = sightings[0][0], sightings[-1][0]
    clock = Clock.steady(footage.fps)
    return Video(path.stem, tuple(tracks), span=span, footage=path, clock=clock)


def _libraries() -> tuple[ModuleType, ModuleType]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return require("trackers", "video", PURPOSE), require("supervision", "video", PURPOSE)
        except ImportError as error:  # OpenCV's wheel links to libraries that servers often lack.
            raise HybridError(
                f"{PURPOSE} needs OpenCV, which cannot load: {error}.\n"
                "Run: apt install libgl1 libglib2.0-0\n"
                f"or, without root: {sys.executable} -m pip install --force-reinstall --no-deps "
                "opencv-python-headless"
            ) from error


def _detect(footage: Footage, step: int, detector: Detector) -> Iterator[Sighting]:
    last = None
    parts: tuple[Part, ...] = ()
    with (
        closing(Cache(detector.fingerprint is not None)) as cache,
        progress("Detecting objects", footage.length) as update,
    ):
        for number, image in footage.frames(lambda number: (number - 1) % step == 0):
            small = np.asarray(image.resize(THUMBNAIL, Image.Resampling.BOX), np.int16)
            if last is None or np.abs(small - last).max() > UNCHANGED:
                last, parts = small, _parts(image, detector, cache)
            yield number, parts
            update(number)


def _parts(image: Image.Image, detector: Detector, cache: Cache) -> tuple[Part, ...]:
    name = key(f"frame {detector.fingerprint} {image.size}".encode(), image.tobytes())
    if stored := cache.get(name):
        return msgspec.msgpack.decode(stored, type=tuple[Part, ...])
    (parts,) = detector.detect([image])
    cache.update([(name, msgspec.msgpack.encode(parts, enc_hook=float))])
    return parts


def _link(sightings: Iterable[Sighting], kind: str, rate: float, min_score: float) -> list[Track]:
    """The tracks of one type. Weak detections can continue a track, but not begin one."""
    trackers, supervision = _libraries()
    tracker = trackers.ByteTrackTracker(
        lost_track_buffer=round(PATIENCE * 30),  # It counts in frames at 30 a second.
        frame_rate=rate,
        track_activation_threshold=min_score,
        high_conf_det_threshold=min_score,
        # Between sampled frames an object can move clear of its last box.
        iou=trackers.BIoU(buffer_ratio=0.5),
    )
    rows = defaultdict(list)
    for number, parts in sightings:
        own = [
            (*p.box, 1 if p.score is None else p.score) for p in parts if p.box and p.type == kind
        ]
        found = np.array([row for row in own if row[4] >= min_score / 2]).reshape(-1, 5)
        detections = supervision.Detections(found[:, :4], confidence=found[:, 4])
        linked = tracker.update(detections.with_nms(0.5, class_agnostic=True))
        for box, identity in zip(linked.xyxy.tolist(), linked.tracker_id.tolist(), strict=True):
            if identity >= 0:
                rows[identity].append((number, *box))
    tables = (np.array(table) for table in rows.values())
    return [
        Track(
            f"{kind.replace(' ', '_')}_{number}", kind, table[:, 0].astype(np.int64), table[:, 1:]
        )
        for number, table in enumerate(tables, 1)
    ]
