"""From rows of boxes, whatever file they were in, to videos."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from unicodedata import is_normalized, normalize

import numpy as np

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.notes import note, some
from hybrid.tracks import Track, Video, overlaps

LARGEST = 1e15
"""Of a frame number or a coordinate; microseconds since 1970 would just pass it."""
SLIP = 0.2
"""The share of a track, at its start or end, that a detector may well have misnamed."""

Names = tuple[Sequence[str], np.ndarray]
"""The distinct names in a column, and each row's position among them."""


@dataclass(frozen=True)
class Rows:
    """Boxes in the order of a file, with a way to blame one of its lines."""

    path: StrPath
    videos: Names
    tracks: Names
    types: Names
    frames: np.ndarray
    boxes: np.ndarray
    """Four zeros are a lost box, whose row still shows that the video has its frame."""
    error: Callable[[int, str], HybridError]

    def retyped(self, types: Mapping[str, str]) -> "Rows":
        """These rows, with the types that the user has given some tracks."""
        (ids, track), (own, kind) = self.tracks, self.types
        if spare := sorted(types.keys() - ids):
            note(f"{self.path}: --types names {some(spare)}, which are not among its tracks.")
        given = np.array([name in types for name in ids], bool)[track]
        spellings = [*own, *(types.get(name, own[0]) for name in ids)]
        return replace(self, types=(spellings, np.where(given, len(own) + track, kind)))


def file_id(path: StrPath) -> str:
    """The id of a video that a file does not name."""
    return Path(Path(path).name.removesuffix(".gz")).stem


def names(cells: Sequence[str]) -> Names:
    """A column of text, numbered."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(numbers.__getitem__, cells), np.int64, len(cells))
    return list(numbers), codes


def groups(codes: np.ndarray) -> list[np.ndarray]:
    """The rows that have each code, for the codes that occur, in order."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(order) else []


def group_rows(rows: Rows) -> list[tuple[Video, np.ndarray]]:
    """Check rows and gather them into tracks: each video, and the numbers of its rows."""
    _check(rows)
    videos, tracks, types = map(one_spelling, (rows.videos, rows.tracks, rows.types))
    rows = replace(rows, videos=videos, tracks=tracks, types=types)
    boxed, found = rows.boxes.any(1), []
    renamed: list[str] = []
    shared: list[str] = []
    for whole in groups(videos[1]):
        order = whole[boxed[whole]]
        order = order[np.argsort(rows.frames[order], kind="stable")]
        owners = _owners(rows, order, shared)
        own = (_track(rows, order[part], name, renamed) for name, part in owners)
        video = Video(videos[0][videos[1][whole[0]]], tuple(sorted(own, key=lambda t: t.id)))
        span = int(rows.frames[whole].min()), int(rows.frames[whole].max())
        found.append((replace(video, span=None if boxed[whole].all() else span), whole))
    if renamed:
        note(f"{rows.path}: a track that changes type takes its commonest: {some(renamed)}.")
    if shared:
        note(f"{rows.path}: objects of different types share an id, so they are {some(shared)}.")
    return found


def _check(rows: Rows) -> None:
    frames, boxes = rows.frames, rows.boxes
    huge = (np.abs(frames) > LARGEST) | (np.abs(boxes).max(1, initial=0) > LARGEST / 1e6)
    backwards = (boxes[:, 2:] < boxes[:, :2]).any(1)
    for faulty, cause in (
        (huge, "a number is too large for a frame or a coordinate."),
        (frames % 1, "the frame {} is not a whole number."),
        (
            backwards,
            "the box ends before it begins. x2,y2 is its bottom right corner, not its size.",
        ),
    ):
        for row in np.flatnonzero(faulty)[:1]:
            raise rows.error(int(row), cause.format(frames[row]))


def _owners(rows: Rows, order: np.ndarray, shared: list[str]) -> list[tuple[str, np.ndarray]]:
    """The name of each object in one video's rows, which are in order of time, and its rows.

    Some trackers number each type from 1. That shows where an id has two types in one frame, in
    different places; `shared` gains the names that such objects get.
    """
    (ids, track), (types, kind) = rows.tracks, rows.types
    owners = []
    for part in groups(track[order]):
        own, name = order[part], ids[track[order[part[0]]]]
        twins = (np.diff(rows.frames[own]) == 0) & (np.diff(kind[own]) != 0)
        if twins.any() and np.diff(rows.boxes[own], axis=0)[twins].any():
            for same in groups(kind[own]):
                shared.append(f"{types[kind[own[same[0]]]]}_{name}")
                owners.append((shared[-1], part[same]))
        else:
            owners.append((name, part))
    return owners


def _track(rows: Rows, own: np.ndarray, name: str, renamed: list[str]) -> Track:
    """One object, from its rows in order of time. If its type varies, `renamed` gains a remark."""
    repeated = np.flatnonzero(np.diff(rows.frames[own]) == 0)
    for row in own[repeated + 1][
        (rows.boxes[own[repeated]] != rows.boxes[own[repeated + 1]]).any(1)
    ]:
        raise rows.error(
            int(row),
            f"the track {name} has a second box in frame {rows.frames[row]:.0f}. "
            "If the file holds several videos, name their column with --column video=NAME.",
        )
    own = np.delete(own, repeated + 1)
    frames, boxes = rows.frames[own].astype(np.int64), rows.boxes[own]
    types, kinds = rows.types[0], rows.types[1][own]
    usual = int(np.bincount(kinds).argmax())
    changes = np.flatnonzero(np.diff(kinds)) + 1
    if len(changes) + 1 == len(np.unique(kinds)):  # No type comes back, as it would after a slip.
        for at in changes:
            lasting = min(at, len(own) - at) > max(SLIP * len(own), 2)
            waited = frames[at] - frames[at - 1] > np.median(np.diff(frames))
            if lasting or (waited and not overlaps(boxes[[at - 1]], boxes[[at]]).any()):
                raise rows.error(
                    int(own[at]),
                    f"the track {name} changes its type to {types[kinds[at]]} for good. If that is "
                    f"another object, give it its own id; if not, add --types with a CSV of "
                    f"track,type that has the row {name},{types[usual]}.",
                )
    if len(changes):
        renamed.append(
            f"{name} is {types[usual]} in {(kinds == usual).sum():,} of {len(own):,} rows"
        )
    return Track(name, types[usual], frames, boxes)


def one_spelling(column: Names) -> Names:
    """Join names that Unicode counts as one. Those that a slip may have parted get a note."""
    spellings, codes = column
    first = {name: name for name in spellings if is_normalized("NFKC", name)}
    joined, places = names([first.setdefault(normalize("NFKC", name), name) for name in spellings])
    alike = defaultdict(list)
    for name in joined:
        alike[name.casefold().rstrip(".")].append(name)
    if doubtful := [" and ".join(group) for group in alike.values() if len(group) > 1]:
        note(f"these are taken as different names: {some(doubtful)}.")
    return joined, places[codes]
