"""Tracks files: a row for each box, as video,frame,track,type,x1,y1,x2,y2."""

import io
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from unicodedata import normalize

import numpy as np

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_bytes
from hybrid.formats.table import Table, read_table, write_table
from hybrid.notes import note, some
from hybrid.tracks import Track, Video

SIDES = ("x1", "y1", "x2", "y2")
COLUMNS = ("video", "frame", "track", "type", *SIDES)
ALIASES = {
    "video": ["video_id", "clip"],
    "frame": ["frame_id", "frame_number"],
    "track": ["track_id", "id"],
    "type": ["class", "category", "label"],
    "x1": ["xmin", "left"],
    "y1": ["ymin", "top"],
    "x2": ["xmax", "right"],
    "y2": ["ymax", "bottom"],
}
LARGEST = 1e15
"""Of a frame number or a coordinate; microseconds since 1970 would just pass it."""

Names = tuple[Sequence[str], np.ndarray]
"""The distinct names in a column, and each row's position among them."""


@dataclass(frozen=True)
class Rows:
    """Boxes in the order of a file, with a way to blame one of its lines."""

    videos: Names
    tracks: Names
    types: Names
    frames: np.ndarray
    boxes: np.ndarray
    error: Callable[[int, str], HybridError]


def read_tracks(path: StrPath) -> list[Video]:
    """The videos in a tracks file, which may be gzipped. Without a video column, it holds one."""
    return group_rows(_plain_rows(path) or _table_rows(path))


def write_tracks(path: StrPath, videos: Iterable[Video]) -> None:
    """Write a tracks file."""
    rows = (
        (video.id, frame, track.id, track.type, *box)
        for video in videos
        for track in video.tracks
        for frame, box in zip(track.frames.tolist(), _rounded(track.boxes).tolist(), strict=True)
    )
    write_table(path, COLUMNS, rows)


def _rounded(boxes: np.ndarray) -> np.ndarray:
    """To a hundredth of a pixel, or as finely in smaller units such as fractions of the image."""
    size = float(np.median(boxes[:, 2:] - boxes[:, :2]))
    return boxes.round(max(2, 3 - math.floor(math.log10(max(size, 1e-12)))))


def file_id(path: StrPath) -> str:
    """The id of a video that a file does not name."""
    return Path(Path(path).name.removesuffix(".gz")).stem


def names(cells: Sequence[str]) -> Names:
    """A column of text, numbered."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(numbers.__getitem__, cells), np.int64, len(cells))
    return list(numbers), codes


def group_rows(rows: Rows) -> list[Video]:
    """Check rows, and gather them into tracks. A box of four zeros is a lost box."""
    frames, boxes = rows.frames, rows.boxes
    columns = map(_one_spelling, (rows.videos, rows.tracks, rows.types))
    (video_ids, video), (track_ids, track), (types, kind) = columns

    def refuse(faulty: np.ndarray, cause: Callable[[int], str]) -> None:
        if len(faulty):
            raise rows.error(int(faulty.min()), cause(int(faulty.min())))

    huge = (np.abs(frames) > LARGEST) | (np.abs(boxes).max(1, initial=0) > LARGEST / 1e6)
    refuse(np.flatnonzero(huge), lambda _: "a number is too large for a frame or a coordinate.")
    refuse(np.flatnonzero(frames % 1), lambda i: f"the frame {frames[i]} is not a whole number.")
    refuse(
        np.flatnonzero((boxes[:, 2:] < boxes[:, :2]).any(1)),
        lambda _: "the box ends before it begins. x2,y2 is its bottom right corner, not its size.",
    )
    owner = video * len(track_ids) + track
    order = np.lexsort((frames, owner))
    order = order[boxes.any(1)[order]]
    before, after = order[:-1], order[1:]
    continued = owner[before] == owner[after]
    refuse(
        after[continued & (kind[before] != kind[after])],
        lambda i: (
            f"the track {track_ids[track[i]]} changes its type to {types[kind[i]]}. "
            "Give each track one type, and each object its own track."
        ),
    )
    repeated = np.flatnonzero(continued & (frames[before] == frames[after]))
    refuse(
        after[repeated][(boxes[before[repeated]] != boxes[after[repeated]]).any(1)],
        lambda i: f"the track {track_ids[track[i]]} has a second box in frame {frames[i]:.0f}.",
    )
    order = np.delete(order, repeated + 1)
    found: list[list[Track]] = [[] for _ in video_ids]
    for own in np.split(order, np.flatnonzero(np.diff(owner[order])) + 1) if len(order) else ():
        name, first = track_ids[track[own[0]]], own[0]
        found[video[first]].append(
            Track(name, types[kind[first]], frames[own].astype(np.int64), boxes[own])
        )
    return [
        Video(name, tuple(sorted(tracks, key=lambda track: track.id)))
        for name, tracks in zip(video_ids, found, strict=True)
    ]


def _one_spelling(column: Names) -> Names:
    """Join names that Unicode counts as one. Those that a slip may have parted get a note."""
    spellings, codes = column
    first: dict[str, str] = {}
    joined, places = names([first.setdefault(normalize("NFKC", name), name) for name in spellings])
    alike = defaultdict(list)
    for name in joined:
        alike[name.casefold().rstrip(".")].append(name)
    if doubtful := [" and ".join(group) for group in alike.values() if len(group) > 1]:
        note(f"these are taken as different names: {some(doubtful)}.")
    return joined, places[codes]


def _table(path: StrPath) -> Table:
    return read_table(path, COLUMNS[1:], COLUMNS[:1], aliases=ALIASES)


def _table_rows(path: StrPath) -> Rows:
    table = _table(path)
    if not table:
        raise HybridError(f"{path}: there are no rows under the header.")
    sides = [table.columns[side] for side in SIDES]
    for row, box in enumerate(zip(*sides, strict=True)):
        if all(cell.lower() in ("", "nan", "na") for cell in box):  # A tracker lost this box.
            for side in sides:
                side[row] = "0"
    return Rows(
        names(table.texts("video") if "video" in table else [file_id(path)] * len(table)),
        names(table.texts("track")),
        names(table.texts("type")),
        np.array(table.numbers("frame")),
        np.array([table.numbers(side) for side in SIDES]).T,
        table.error,
    )


def _plain_rows(path: StrPath) -> Rows | None:
    """A file exactly as programs write it, read much faster: an hour is millions of rows."""
    data = io.BytesIO(read_bytes(path))
    if data.readline().strip() != ",".join(COLUMNS).encode() or not data.readline().strip():
        return None
    data.seek(0)
    seen: dict[int, dict[str, int]] = {c: defaultdict(count().__next__) for c in (0, 2, 3)}
    try:
        cells = np.loadtxt(
            data,
            delimiter=",",
            comments=None,
            skiprows=1,
            converters={column: numbers.__getitem__ for column, numbers in seen.items()},
            encoding="utf-8",
            ndmin=2,
        )
    except ValueError:
        return None
    words = (word for numbers in seen.values() for word in numbers)
    bare = all(word and word == word.strip() and word[0] not in "\"'" for word in words)
    if not bare or cells.shape[1] != len(COLUMNS) or not np.isfinite(cells).all():
        return None
    videos, tracks, types = ((list(seen[c]), cells[:, c].astype(np.int64)) for c in seen)
    return Rows(
        videos, tracks, types, cells[:, 1], cells[:, 4:], lambda *at: _table(path).error(*at)
    )
