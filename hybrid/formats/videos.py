"""A video folder, and the small tables that go with tracks: labels, zones and segments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.table import Table, read_table, write_table
from hybrid.formats.tracks import ALIASES, SIDES, read_tracks, write_tracks
from hybrid.notes import note, some
from hybrid.scene import Box
from hybrid.tracks import Video, Zone

_ALIASES = {
    **ALIASES,
    "label": ["action", "prediction", "class"],
    "group": ["subject", "actor"],
    "probability": ["score", "confidence"],
    "type": ["class", "category"],
}


@dataclass(frozen=True, slots=True)
class Segment:
    """An action from frame `start` to frame `end`, inclusive, between `tracks` where known."""

    video: str
    action: str
    start: int
    end: int
    tracks: tuple[str, ...] = ()


def tracks_file(folder: StrPath) -> Path:
    """The tracks file of a video folder."""
    for name in ("tracks.csv", "tracks.csv.gz"):
        if Path(folder, name).is_file():
            return Path(folder, name)
    raise HybridError(f"{folder}: not a video folder, which holds tracks.csv and videos.csv.")


def read_video_folder(folder: StrPath) -> list[Video]:
    """The videos of a folder, with the labels of videos.csv and the zones of zones.csv."""
    videos = {video.id: video for video in read_tracks(tracks_file(folder))}
    if (listing := Path(folder, "videos.csv")).exists():
        table = _by_video(listing, ["group"])
        ids = table.texts("video")
        if videos.keys().isdisjoint(ids):
            raise HybridError(
                f"{listing}: it names {some(ids)}, but the tracks are of {some(list(videos))}."
            )
        if empty := [name for name in ids if name not in videos]:
            note(f"{listing}: there are no tracks for {some(empty)}.")
        groups = table.columns.get("group", [""] * len(ids))
        for name, label, group in zip(ids, table.columns["label"], groups, strict=True):
            video = videos.get(name, Video(name))
            videos[name] = replace(video, label=label or None, group=group or None)
    zones = read_zones(Path(folder, "zones.csv")) if Path(folder, "zones.csv").exists() else []
    return [video.with_zones(zones) for video in videos.values()]


def write_video_folder(folder: Path, videos: Sequence[Video]) -> None:
    """Write tracks.csv and videos.csv."""
    write_tracks(folder / "tracks.csv", videos)
    rows = [(video.id, video.label, video.group) for video in videos]
    write_table(folder / "videos.csv", ["video", "label", "group"], rows)


def read_predictions(path: StrPath) -> dict[str, tuple[str, float]]:
    """Another recogniser's label and probability for each video: video,label[,probability]."""
    table = _by_video(path, ["probability"])
    chances = table.numbers("probability") if "probability" in table else [1.0] * len(table)
    for row, chance in enumerate(chances):
        if not 0 <= chance <= 1:
            raise table.error(row, f"the probability {chance:g} is not between 0 and 1.")
    predictions = zip(table.texts("label"), chances, strict=True)
    return dict(zip(table.texts("video"), predictions, strict=True))


def read_segments(path: StrPath) -> list[Segment]:
    """Events in long videos: video,start,end,label[,tracks], with spaces between the tracks."""
    table = read_table(path, ["video", "start", "end", "label"], ["tracks"], aliases=_ALIASES)
    tracks = (tuple(cell.split()) for cell in table.columns.get("tracks", [""] * len(table)))
    names = table.texts("video"), table.texts("label")
    frames = table.integers("start"), table.integers("end")
    segments = [Segment(*cells) for cells in zip(*names, *frames, tracks, strict=True)]
    for row, segment in enumerate(segments):
        if segment.end < segment.start:
            raise table.error(row, "the segment ends before it starts.")
    return segments


def write_segments(path: StrPath, segments: Iterable[Segment]) -> None:
    """Write events as `read_segments` reads them."""
    rows = ((s.video, s.start, s.end, s.action, " ".join(s.tracks)) for s in segments)
    write_table(path, ["video", "start", "end", "label", "tracks"], rows)


def read_zones(spec: StrPath) -> list[Zone]:
    """A CSV of type,x1,y1,x2,y2 with optional zone and video columns, or `TYPE=X1,Y1,X2,Y2`."""
    kind, _, corners = str(spec).rpartition("=")
    if kind.strip() and not Path(spec).exists():
        try:
            box = _box([float(cell) for cell in corners.split(",")])
        except ValueError as error:
            raise HybridError(f"{spec}: write a zone as TYPE=X1,Y1,X2,Y2; {error}.") from error
        return [Zone(None, kind.strip(), box)]
    aliases = {**_ALIASES, "zone": ["name", "id", "track"], "type": ["class", "zone", "name"]}
    table = read_table(spec, ["type", *SIDES], ["zone", "video"], aliases=aliases)
    zones = []
    for row, kind in enumerate(table.texts("type")):
        name, video = (table.columns[c][row] if c in table else "" for c in ("zone", "video"))
        try:
            box = _box([table.number(row, side) for side in SIDES])
        except ValueError as error:
            raise table.error(row, f"{error}.") from error
        zones.append(Zone(name or None, kind, box, video or None))
    return zones


def _box(corners: Sequence[float]) -> Box:
    if len(corners) != 4:
        raise ValueError("a box has four numbers")
    x1, y1, x2, y2 = corners
    if not (-1e9 < x1 < x2 < 1e9 and -1e9 < y1 < y2 < 1e9):
        raise ValueError("x2,y2 must lie right of and below x1,y1")
    return x1, y1, x2, y2


def _by_video(path: StrPath, optional: Sequence[str]) -> Table:
    """A table of video,label in which no video has two different rows."""
    table = read_table(path, ["video", "label"], optional, aliases=_ALIASES)
    seen: dict[str, tuple[str, ...]] = {}
    for row, cells in enumerate(zip(*table.columns.values(), strict=True)):
        if seen.setdefault(cells[0], cells) != cells:
            raise table.error(row, f"the video {cells[0]} is listed twice, differently.")
    return table
