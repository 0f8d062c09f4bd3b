"""Every form that a video INPUT takes."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from hybrid.errors import HybridError
from hybrid.files import StrPath, walk
from hybrid.formats.class_folders import read_class_folders
from hybrid.formats.footage import Footage
from hybrid.formats.mot import is_mot, read_mot, read_types
from hybrid.formats.names import VIDEO_SUFFIXES, file_in, match_names, scene_ids
from hybrid.formats.tracks import Types, read_tracks
from hybrid.formats.videos import (
    read_video_folder,
    read_zones,
    tracks_file,
    with_tables,
    with_zones,
)
from hybrid.notes import note, some
from hybrid.scene import MIN_SCORE
from hybrid.tracks import Video, Zone
from hybrid.video import RATE

if TYPE_CHECKING:
    from hybrid.perception.detectors import Detector

Source = StrPath | Video | Iterable[StrPath | Video]

USUAL_DETECTOR = "hf:facebook/detr-resnet-50"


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
    """The videos in a folder, a tracks file, a MOT file or a video file, or in a list of those.

    `types` names tracks: a mapping, a CSV of track,type, one type for all, or a MOT file's classes
    as "0=person,2=car". Each of `zones` is a Zone, a CSV of them, or `TYPE=X1,Y1,X2,Y2`. A video
    file is seen by a `detector`, or one for things to `look_for`. `fps` is the frame rate of
    tracks that state no times.
    """
    specs = [zones] if isinstance(zones, str | PathLike) else zones
    fixed = [z for spec in specs for z in ([spec] if isinstance(spec, Zone) else read_zones(spec))]
    reader = _Reader(_types(types), detector, look_for, rate, min_score)
    items = [source] if isinstance(source, str | PathLike | Video) else source
    found = [(item, video) for item in items for video in reader.read(item)]
    videos = with_zones(_told_apart(found), fixed, "--zones")
    if fps and (own := [v for v in videos if v.fps and abs(v.fps / fps - 1) > 0.02]):
        rates = [f"{video.id} ({video.fps:.4g} a second)" for video in own]
        note(f"--fps is not used for {some(rates)}, whose own times come first.")
    return [video.with_fps(fps) for video in videos]


@dataclass(frozen=True)
class _Reader:
    types: Types
    spec: StrPath | Callable | None
    look_for: str | Sequence[str] | None
    rate: float
    min_score: float

    def read(self, item: StrPath | Video) -> list[Video]:
        if isinstance(item, Video):
            return [item]
        path = Path(item)
        if path.is_dir():
            return self._folder(path)
        if _is_footage(path):
            return [self._tracked(path)]
        if is_mot(path):
            videos = [read_mot(path, self.types, self.min_score)]
        else:
            videos = read_tracks(path, self.types)
        return self._with_footage(videos, sorted(path.parent.glob("*")), path)

    def _folder(self, folder: Path) -> list[Video]:
        if tracks_file(folder):
            return self._with_footage(read_video_folder(folder, self.types), walk(folder), folder)
        if (truth := folder / "gt" / "gt.txt").is_file():
            return [replace(self.read(truth)[0], id=folder.resolve().name)]
        root = folder.resolve()
        if not (clips := list(filter(_is_footage, walk(root)))):
            raise HybridError(
                f"{folder}: not a video folder, which holds tracks.csv and videos.csv, or clips."
            )
        sorted_in = not file_in(root, "videos.csv").exists() and all(
            c.parent != root for c in clips
        )
        labels = read_class_folders(folder, clips) if sorted_in else {}
        videos = [
            replace(self._tracked(clip), id=name, label=labels.get(clip))
            for clip, name in zip(clips, scene_ids(clips), strict=True)
        ]
        return with_tables(videos, folder)

    def _tracked(self, path: Path) -> Video:
        from hybrid.video.inputs.tracking import track_video

        if self.types is not None:
            raise HybridError(f"{path}: --types is for tracks. A detector names its own types.")
        return track_video(Footage(path), self._detector, self.rate, self.min_score)

    @cached_property
    def _detector(self) -> "Detector":
        from hybrid.perception.detectors import load_detector

        usual = self.spec is None and self.look_for is None
        return load_detector(USUAL_DETECTOR if usual else self.spec, look_for=self.look_for)

    def _with_footage(self, videos: list[Video], files: list[Path], source: Path) -> list[Video]:
        """Videos that have tracks already, each with the one video file that has its name."""
        if self.spec is not None or self.look_for is not None:
            note(f"{source}: the detector is not used, as the tracks are given.")
        clips = list(filter(_is_footage, files))
        try:
            found = match_names([video.id for video in videos], clips, source)
        except HybridError as error:
            note(f"{error} Until then, they have no footage.")
            return videos
        pairs = zip(videos, found, strict=True)
        return [v if index is None else replace(v, footage=clips[index]) for v, index in pairs]


def _is_footage(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _told_apart(found: Sequence[tuple[StrPath | Video, Video]]) -> list[Video]:
    """Videos of one name from different files, such as each sequence's gt.txt, gain their paths."""
    counts = Counter(video.id for _, video in found)
    paths = sorted({str(i) for i, v in found if counts[v.id] > 1 and not isinstance(i, Video)})
    prefixes = dict(zip(paths, scene_ids(paths), strict=True))
    videos = []
    for item, video in found:
        if counts[video.id] > 1 and not isinstance(item, Video):
            prefix = prefixes[str(item)]
            named = Path(item).stem == video.id
            video = replace(video, id=prefix if named else f"{prefix}/{video.id}")
        videos.append(video)
    return videos


def _types(types: StrPath | Mapping[str, str] | None) -> Types:
    if types is None:
        return None
    if isinstance(types, Mapping):
        return {str(track): name for track, name in types.items()}
    is_file = Path(types).is_file() or (Path(types).suffix and "=" not in str(types))
    return read_types(types) if is_file else str(types)
