"""Tracks files: a row for each box, as video,frame,track,type,x1,y1,x2,y2 and perhaps a time."""

import io
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_bytes
from hybrid.formats import columns as roles
from hybrid.formats import times
from hybrid.formats.grid import Column, Grid, read_grid
from hybrid.formats.rows import Rows, file_id, group_rows, groups, names
from hybrid.formats.table import Table, choose, plain_name, write_table
from hybrid.notes import note, some
from hybrid.tracks import Clock, Video

SIDES = ("x1", "y1", "x2", "y2")
COLUMNS = ("video", "frame", "track", "type", *SIDES)
EXTENT = ("video_first_frame", "video_last_frame", "video_first_seconds", "video_last_seconds")
"""Columns for a video that begins before its first box, or goes on after its last."""
ALIASES = {
    "video": ["video_id", "video_name", "video_path", "clip", "clip_id", "clip_name"],
    "frame": ["frame_id", "frame_number", "frame_num", "frame_no", "frame_idx", "frame_index"],
    "time": times.NAMES,
    "fps": ["frame_rate"],
    "track": ["track_id", "tracker_id", "tracking_id", "object_id", "obj_id", "id"],
    "type": ["class", "class_name", "class_id", "cls", "category", "category_id", "label", "name"],
    "x1": ["xmin", "left", "xtl", "bb_left", "bbox_left", "bbox_x1"],
    "y1": ["ymin", "top", "ytl", "bb_top", "bbox_top", "bbox_y1"],
    "x2": ["xmax", "right", "xbr", "bbox_right", "bbox_x2"],
    "y2": ["ymax", "bottom", "ybr", "bbox_bottom", "bbox_y2"],
    "cx": ["xc", "x_center", "x_centre", "center_x", "centre_x"],
    "cy": ["yc", "y_center", "y_centre", "center_y", "centre_y"],
    "width": ["w", "bb_width", "bbox_width", "bbox_w"],
    "height": ["h", "bb_height", "bbox_height", "bbox_h"],
    "outside": ["lost"],
    "visibility": ["visible"],
}
_BOXES = (SIDES, ("x1", "y1", "width", "height"), ("cx", "cy", "width", "height"))
_NO_NUMBER = frozenset({"", "nan", "na", "none", "null"})

Types = Mapping[str, str] | str | None
"""The type of each track that it names, or one type for all."""


@dataclass(frozen=True)
class _Timing:
    """What the rows say of time: each row's seconds, and columns that hold for a whole video."""

    seconds: np.ndarray | None = None
    unsure: str | None = None
    """The name of the time column, if nothing shows its unit."""
    constants: Mapping[str, np.ndarray] = field(default_factory=dict)


def read_tracks(path: StrPath, types: Types = None) -> list[Video]:
    """The videos in a tracks file, which may be gzipped. Without a video column, it holds one."""
    rows, timing = (types is None and _plain_rows(path)) or _table_rows(path, types)
    if isinstance(types, Mapping):
        rows = rows.retyped(types)
    faults: list[str] = []
    videos = [_timed(video, rows, own, timing, faults) for video, own in group_rows(rows)]
    if faults:
        note(f"{path}: {some(list(dict.fromkeys(faults)), 1)}.")
    if untyped := [t.id for video in videos for t in video.tracks if not t.type]:
        raise HybridError(f"{path}: --types gives no type for the tracks {some(untyped)}.")
    return videos


def write_tracks(path: StrPath, videos: Sequence[Video]) -> None:
    """Write a tracks file, with the times and the extent of each video where they are known."""
    timed = any(video.clock for video in videos)
    longer = any((v.first, v.last) != ((c := v.cut(v.first, v.last)).first, c.last) for v in videos)
    rows = []
    for video in videos:
        ends = [video.first, video.last]
        extent = [*ends, *_seconds(video, ends)][: 2 + 2 * timed] * longer
        for track in video.tracks:
            frames = track.frames.tolist()
            cells = zip(frames, _rounded(track.boxes), _seconds(video, frames), strict=True)
            rows += [
                (video.id, frame, track.id, track.type, *box, *[time] * timed, *extent)
                for frame, box, time in cells
            ]
    write_table(path, [*COLUMNS, *["seconds"] * timed, *EXTENT[: 2 + 2 * timed] * longer], rows)


def _seconds(video: Video, frames: Sequence[int]) -> list[float | None]:
    return (
        video.seconds(np.array(frames)).round(5).tolist() if video.clock else [None] * len(frames)
    )


def _rounded(boxes: np.ndarray) -> list[list[float]]:
    """To a hundredth of a pixel, or as finely in smaller units such as fractions of the image."""
    size = float(np.median(boxes[:, 2:] - boxes[:, :2]))
    return boxes.round(max(2, 3 - math.floor(math.log10(max(size, 1e-12))))).tolist()


def _timed(video: Video, rows: Rows, own: np.ndarray, timing: _Timing, faults: list[str]) -> Video:
    """A video with its extent and clock. Times that are in doubt add to `faults`."""
    stated = {name: float(column[own[0]]) for name, column in timing.constants.items()}
    first, last, began, ended = (stated.get(name, np.nan) for name in EXTENT)
    frames, ends = rows.frames[own], np.array([first, last])
    if first <= video.first and video.last <= last:
        video = replace(video, span=(int(first), int(last)))
    clock: Clock | None = None
    if timing.seconds is not None:
        seconds = np.append(timing.seconds[own], np.where(np.isnan(ends), np.nan, [began, ended]))
        try:
            clock = times.clock_of(np.append(frames, ends), seconds)
        except ValueError as error:
            faults.append(f"the times of {video.id} are not used, as {error}")
    if clock and timing.unsure:
        lasts = float(np.median(np.diff(clock.times) / np.diff(clock.frames)))
        clock = clock if times.SHORTEST_FRAME <= lasts <= times.LONGEST_FRAME else None
        if lasts > 1.5 or not clock:
            faults.append(
                f'"{timing.unsure}" rises by {lasts:.2g} a frame, and is '
                + ("taken for seconds" if clock else "not used, as its unit is unknown")
                + ". Name the column seconds, milliseconds or days, or give --fps with "
                "--column time="
            )
    fps = stated.get("fps", np.nan)
    return replace(video, clock=clock).with_fps(fps if fps > 0 else None)


def _columns(grid: Grid, typed: bool) -> dict[str, Column]:
    """The column of each role. Those that others make needless are not looked for."""

    def has(role: str) -> bool:
        return bool(roles.called(grid, roles.named(role) or (role, *ALIASES[role])))

    sized = roles.named("width") and not roles.named("x2")
    box = next((form for form in _BOXES[bool(sized) :] if all(map(has, form))), SIDES)
    if box == SIDES and not has("x1") and has("width") and roles.called(grid, ["x"]):
        raise grid.error(
            "x,y could be the box's top left corner or its centre. "
            "Add --column x1=x --column y1=y, or --column cx=x --column cy=y."
        )
    when = "time" if has("time") and not has("frame") else "frame"
    optional = ["video", "fps", "outside", "visibility", *EXTENT, *["type"] * typed]
    chosen = choose(grid, [when, "track", *["type"] * (not typed), *box], optional, ALIASES)
    if when == "frame" and "" not in roles.named("time"):
        # Several time columns tell the same time, so one that states its unit will do.
        found = roles.called(grid, times.NAMES)
        found.sort(key=lambda column: roles.words(column.name).isdisjoint(times.UNITS))
        if column := roles.given(grid, "time") or next(iter(found), None):
            chosen["time"] = column
    return chosen


def is_header(cells: list[str]) -> bool:
    """Whether a row names several of a tracks file's columns."""
    keys = set(map(roles.key, cells))
    known = (keys & set(map(roles.key, (r, *roles.named(r), *a))) for r, a in ALIASES.items())
    return sum(map(bool, known)) >= 4


def _table_rows(path: StrPath, types: Types) -> tuple[Rows, _Timing]:
    grid = read_grid(path, is_header)
    chosen = _columns(grid, types is not None)
    if not grid.lines:
        raise HybridError(f"{path}: there are no rows under the header.")
    if isinstance(types, str) and "type" in chosen:
        raise grid.error(
            "--types is for MOT files, or a CSV of track,type; this names its own types."
        )
    table = Table.of(grid, chosen)
    table = table.divided("video", ["frame" if "frame" in table else "time", "track"])
    boxes = _boxes(table)
    strays = np.array([plain_name(cell) == "-1" for cell in table.columns["track"]]) & boxes.any(1)
    if strays.all():
        raise table.error(0, "-1 is no track's id. Run a tracker on detections.")
    if strays.any():
        note(f"{path}: left out {strays.sum():,} boxes with the id -1, which are in no track.")
        boxes[strays] = 0
    for role in {"track", "type"} & table.columns.keys():
        for row in np.flatnonzero(~boxes.any(1)):  # A frame with nothing in it names nothing.
            table.columns[role][row] = table.columns[role][row] or "-"
    videos = names(table.names("video") if "video" in table else [file_id(path)] * len(table))
    timing = _timing(table, chosen["time"].name if "time" in table else "")
    frames = np.array(table.integers("frame") if "frame" in table else [0] * len(table), float)
    if "frame" not in table and timing.seconds is not None:
        for own in groups(videos[1]):
            frames[own] = times.frames_at(timing.seconds[own])
    one = types if isinstance(types, str) else ""
    kinds = names(table.names("type") if "type" in table else [one] * len(table))
    rows = Rows(path, videos, names(table.names("track")), kinds, frames, boxes, table.error)
    return rows, timing


def _boxes(table: Table) -> np.ndarray:
    """A row x1, y1, x2, y2 each: zeros where a tracker lost the object, or it is out of view."""
    form = next(form for form in _BOXES if all(role in table for role in form))
    cells = [table.columns[role] for role in form]
    for row, box in enumerate(zip(*cells, strict=True)):
        if box[0].lower() in _NO_NUMBER and all(cell.lower() in _NO_NUMBER for cell in box):
            for column in cells:
                column[row] = "0"
    boxes = np.array([table.numbers(role) for role in form]).T
    if "width" in form:
        for row in np.flatnonzero((boxes[:, 2:] < 0).any(1))[:1]:
            raise table.error(int(row), "the box has a negative width or height.")
        boxes[:, :2] -= boxes[:, 2:] / 2 * ("cx" in form)
        boxes[:, 2:] += boxes[:, :2]
    for role, unseen in ("outside", ("1", "true")), ("visibility", ("0", "false")):
        if role in table:
            boxes[[plain_name(cell).lower() in unseen for cell in table.columns[role]]] = 0
    return boxes


def _timing(table: Table, name: str) -> _Timing:
    constants = {
        role: np.array([table.number(r, role) if c else np.nan for r, c in enumerate(cells)])
        for role, cells in table.columns.items()
        if role in ("fps", *EXTENT)
    }
    if "time" not in table:
        return _Timing(constants=constants)
    if "frame" not in table:
        table.texts("time")
    try:
        seconds, sure = times.read_times(table, name)
    except HybridError as error:
        if "frame" not in table:
            raise
        note(f"{error} The times are not used.")
        return _Timing(constants=constants)
    return _Timing(seconds, None if sure else name, constants)


def _plain_rows(path: StrPath) -> tuple[Rows, _Timing] | None:
    """A file exactly as programs write it, read much faster: an hour is millions of rows."""
    data = io.BytesIO(read_bytes(path))
    header = tuple(data.readline().strip().decode("latin-1").split(","))
    ours = header[:8] == COLUMNS and header[8:] in ((), ("seconds",), ("seconds", *EXTENT))
    if not ours or not data.readline().strip() or any(map(roles.named, ALIASES)):
        return None
    data.seek(0)
    seen: dict[int, dict[str, int]] = {c: defaultdict(count().__next__) for c in (0, 2, 3)}
    cells = np.empty((0, 0))
    with suppress(ValueError):
        cells = np.loadtxt(
            data,
            delimiter=",",
            comments=None,
            skiprows=1,
            converters={column: numbers.__getitem__ for column, numbers in seen.items()},
            encoding="utf-8",
            ndmin=2,
        )
    words = (word for numbers in seen.values() for word in numbers)
    bare = all(w and w == plain_name(w.strip()) != "-1" and w[0] not in "\"'" for w in words)
    if not bare or cells.shape[1] != len(header) or not np.isfinite(cells).all():
        return None
    videos, tracks, types = ((list(seen[c]), cells[:, c].astype(np.int64)) for c in seen)

    def error(row: int, cause: str) -> HybridError:
        return Table.of(read_grid(path, is_header), {}).error(row, cause)

    more = dict(zip(header[8:], cells.T[8:], strict=True))
    rows = Rows(path, videos, tracks, types, cells[:, 1], cells[:, 4:8], error)
    return rows, _Timing(more.pop("seconds", None), constants=more)
