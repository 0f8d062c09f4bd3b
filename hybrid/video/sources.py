"""Every form that a video INPUT takes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.footage import VIDEO_SUFFIXES, Footage
from hybrid.formats.mot import is_mot, read_mot, read_types
from hybrid.formats.tracks import read_tracks
from hybrid.formats.videos import read_video_folder, read_zones
from hybrid.scene import MIN_SCORE
from hybrid.tracks import Video, Zone
from hybrid.video import RATE

Source = StrPath | Video | Iterable[StrPath | Video]


def load_videos(
    source: Source,
    *,
    types: StrPath | Mapping[str, str] | None = None,
    zones: Iterable[StrPath | Zone] | StrPath = (),
    detector: StrPath | Callable | None = None,
    look_for: str | Sequence[str] | None = None,
    rate: float = RATE,
    min_score: float = MIN_SCORE,
    fps: float | None = None,
) -> list[Video]:
    """The videos in a video folder, a tracks file, a MOT file or a video file, or in a list.

    `types` names a MOT file's tracks: a mapping, a CSV of track,type, or one type for all.
    Each of `zones` is a Zone, a CSV of them, or `TYPE=X1,Y1,X2,Y2`. A video file needs a
    `detector`, or things to `look_for`. `fps` is the frame rate of tracks that state no times.
    """
    specs = [zones] if isinstance(zones, str | PathLike) else zones
    fixed = [z for spec in specs for z in ([spec] if isinstance(spec, Zone) else read_zones(spec))]
    if isinstance(source, Video):
        videos = [source]
    elif isinstance(source, Iterable) and not isinstance(source, str):
        load = partial(
            load_videos,
            types=types,
            detector=detector,
            look_for=look_for,
            rate=rate,
            min_score=min_score,
        )
        videos = [video for item in source for video in load(item)]
    elif types is not None and not _is_mot(Path(source)):
        raise HybridError(f"{source}: --types is for MOT files; this one names its own types.")
    elif Path(source).is_dir():
        videos = read_video_folder(source)
    elif Path(source).suffix.lower() in VIDEO_SUFFIXES:
        from hybrid.perception.detectors import load_detector
        from hybrid.video.tracking import USUAL_DETECTOR, track_video

        footage = Footage(Path(source))
        spec = USUAL_DETECTOR if detector is None and look_for is None else detector
        videos = [track_video(footage, load_detector(spec, look_for=look_for), rate, min_score)]
    elif is_mot(source):
        videos = [read_mot(source, _mot_types(types), min_score)]
    else:
        videos = read_tracks(source)
    return [video.with_zones(fixed).with_fps(fps) for video in videos]


def _is_mot(path: Path) -> bool:
    return not path.is_dir() and path.suffix.lower() not in VIDEO_SUFFIXES and is_mot(path)


def _mot_types(types: StrPath | Mapping[str, str] | None) -> Mapping[str, str] | str | None:
    if types is None or isinstance(types, Mapping):
        return types and {str(track): name for track, name in types.items()}
    return read_types(types) if Path(types).suffix or Path(types).is_file() else str(types)
