"""A video folder, and the small tables that go with tracks: labels, zones and segments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.answers import read_label_table
from hybrid.formats.names import file_in, match_names, report_unmatched
from hybrid.formats.rows import names as numbered
from hybrid.formats.rows import one_spelling
from hybrid.formats.table import plain_name, read_table, write_table
from hybrid.formats.tracks import ALIASES, SIDES, Types, read_tracks, write_tracks
from hybrid.notes import note, some
from hybrid.scene import Box
from hybrid.tracks import Video, Zone

_ALIASES = {
    **ALIASES,
    "label": ["action", "activity", "event", "class"],
    "group": ["subject", "subject_id", "actor", "actor_id"],
    "start": ["start_frame", "frame_start", "first_frame", "begin"],
    "end": ["end_frame", "frame_end", "last_frame", "stop", "stop_frame"],
    "type": ["class", "category", "label"],
    "zone": ["zone_id", "zone_name", "name", "id", "track"],
}


@dataclass(frozen=True, slots=True)
class Segment:
    """An action from frame `start` to frame `end`, inclusive, between `tracks` where known."""

    video: str
    action: str
    start: int
    end: int
    tracks: tuple[str, ...] = ()


def tracks_file(folder: StrPath) -> Path | None:
    """The tracks file of a video folder, if it has one."""
    found = [
        path
        for name in ("tracks.csv", "tracks.csv.gz")
        if (path := file_in(folder, name)).is_file()
    ]
    if len(found) > 1:
        raise HybridError(f"{folder}: holds both tracks.csv and tracks.csv.gz. Remove one.")
    return found[0] if found else None


def read_video_folder(folder: StrPath, types: Types = None) -> list[Video]:
    """The videos of a folder's tracks file, as `with_tables` completes them."""
    if not (path := tracks_file(folder)):
        raise HybridError(f"{folder}: not a video folder, which holds tracks.csv and videos.csv.")
    return with_tables(read_tracks(path, types), Path(folder))


def with_tables(videos: Sequence[Video], folder: Path) -> list[Video]:
    """Videos with the labels, groups and rates of a folder's videos.csv, and its zones.csv."""
    if (listing := file_in(folder, "videos.csv")).exists():
        videos = _listed(videos, listing)
    zones = file_in(folder, "zones.csv")
    return with_zones(videos, read_zones(zones) if zones.exists() else [], zones)


def with_zones(videos: Sequence[Video], zones: Sequence[Zone], source: StrPath) -> list[Video]:
    """Each video with the zones that name it, and those that name none."""
    named = [zone.video for zone in zones if zone.video]
    ids = _own_names([video.id for video in videos], named, source, "zone") if named else {}
    zones = [replace(z, video=ids.get(z.video, z.video)) if z.video else z for z in zones]
    return [video.with_zones(zones) for video in videos]


def _listed(videos: Sequence[Video], path: Path) -> list[Video]:
    """A listed video with no tracks is one in which nothing was found, and is kept."""
    ids = [video.id for video in videos]
    more = ["group", "fps"]
    table = read_label_table(path, of="video", names=ids, optional=more, aliases=_ALIASES)
    rows: dict[str, tuple[str | None, str | None, float | None]] = {}
    for row, name in enumerate(table.names("video")):
        label, group, fps = (table.columns[c][row] if c in table else "" for c in ("label", *more))
        cells = label or None, plain_name(group) or None, table.number(row, "fps") if fps else None
        if rows.setdefault(name, cells) != cells:
            raise table.error(row, f"the video {name} is listed twice, differently.")
    names = list(rows)
    found = match_names(ids, names, path)
    if set(found) == {None}:
        raise HybridError(f"{path}: it names {some(names)}, but the tracks are of {some(ids)}.")
    if bare := [name for name, index in zip(ids, found, strict=True) if index is None]:
        note(f"{path}: {len(bare):,} of {len(ids):,} videos are not listed: {some(bare)}.")
    if empty := sorted(set(range(len(names))).difference(found)):
        note(f"{path}: there are no tracks for {some([names[index] for index in empty])}.")
    listed = []
    for video, index in [*zip(videos, found, strict=True), *((Video(names[i]), i) for i in empty)]:
        own = (None, None, None) if index is None else rows[names[index]]
        listed.append(replace(video, label=own[0], group=own[1]).with_fps(own[2]))
    return listed


def _own_names(
    ids: Sequence[str], cells: Sequence[str], path: StrPath, what: str
) -> dict[str, str]:
    """For each way in which a table names a video, the video's id."""
    names = list(dict.fromkeys(cells))
    found = match_names(ids, names, path)
    report_unmatched(ids, names, found, path, of="video", what=what)
    return {names[index]: name for name, index in zip(ids, found, strict=True) if index is not None}


def write_video_folder(folder: Path, videos: Sequence[Video]) -> None:
    """Write tracks.csv and videos.csv."""
    write_tracks(folder / "tracks.csv", videos)
    rows = [(video.id, video.label, video.group) for video in videos]
    write_table(folder / "videos.csv", ["video", "label", "group"], rows)


def read_segments(path: StrPath, ids: Sequence[str] | None = None) -> list[Segment]:
    """Events in long videos: video,start,end,label[,tracks], with spaces between the tracks.

    With `ids`, the segments of those videos, under those names. One video need not be named.
    """
    alone = ids is not None and len(ids) == 1
    required, optional = ["start", "end", "label"], ["tracks"]
    (optional if alone else required).append("video")
    table = read_table(path, required, optional, aliases=_ALIASES)
    cells = table.columns.get("tracks", [""] * len(table))
    tracks = (tuple(map(plain_name, cell.split())) for cell in cells)
    videos = table.names("video") if "video" in table else list(ids or ()) * len(table)
    spellings, codes = one_spelling(numbered(table.names("label")))
    columns = videos, [spellings[c] for c in codes], table.integers("start"), table.integers("end")
    segments = [Segment(*row) for row in zip(*columns, tracks, strict=True)]
    for row, segment in enumerate(segments):
        if segment.end < segment.start:
            raise table.error(row, "the segment ends before it starts.")
    if ids is None or not segments:
        return segments
    own = _own_names(ids, videos, path, "segment")
    return [replace(s, video=own[s.video]) for s in segments if s.video in own]


def read_zones(spec: StrPath) -> list[Zone]:
    """A CSV of type,x1,y1,x2,y2 with optional zone and video columns, or `TYPE=X1,Y1,X2,Y2`."""
    kind, _, corners = str(spec).rpartition("=")
    if kind.strip() and not Path(spec).exists():
        try:
            box = _box([float(cell) for cell in corners.split(",")])
        except ValueError as error:
            raise HybridError(f"{spec}: write a zone as TYPE=X1,Y1,X2,Y2; {error}.") from error
        return [Zone(None, kind.strip(), box)]
    table = read_table(spec, SIDES, ["type", "zone", "video"], aliases=_ALIASES)
    if "type" not in table and "zone" not in table:
        raise HybridError(f"{spec}: needs a column for the type of each zone.")
    if not table:
        raise HybridError(f"{spec}: there are no rows under the header.")
    zones = []
    for row, kind in enumerate(table.names("type" if "type" in table else "zone")):
        name, video = (table.columns[c][row] if c in table else "" for c in ("zone", "video"))
        try:
            box = _box([table.number(row, side) for side in SIDES])
        except ValueError as error:
            raise table.error(row, f"{error}.") from error
        zones.append(Zone(name or None, kind, box, plain_name(video) or None))
    return zones


def _box(corners: Sequence[float]) -> Box:
    if len(corners) != 4:
        raise ValueError("a box has four numbers")
    x1, y1, x2, y2 = corners
    if not (-1e9 < x1 < x2 < 1e9 and -1e9 < y1 < y2 < 1e9):
        raise ValueError("x2,y2 must lie right of and below x1,y1")
    return x1, y1, x2, y2
