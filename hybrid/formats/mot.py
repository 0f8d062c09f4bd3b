"""MOTChallenge files: frame, id, left, top, width, height, confidence and more, with no header."""

import math
import re
from collections.abc import Mapping

import numpy as np

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_bytes, read_text
from hybrid.formats.table import read_table
from hybrid.formats.tracks import Rows, file_id, group_rows, names
from hybrid.notes import note, some
from hybrid.scene import MIN_SCORE
from hybrid.tracks import Video

UNNAMED = "track"
"""The type of a track that the map leaves out."""

_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")


def read_types(path: StrPath) -> dict[str, str]:
    """A map from tracks to types: a CSV of track,type."""
    table = read_table(path, ["track", "type"], aliases={"track": ["id"], "type": ["class"]})
    types: dict[str, str] = {}
    for row, (track, kind) in enumerate(
        zip(table.integers("track"), table.texts("type"), strict=True)
    ):
        if types.setdefault(str(track), kind) != kind:
            raise table.error(row, f"the track {track} already has the type {types[str(track)]}.")
    return types


def read_mot(
    path: StrPath, types: Mapping[str, str] | str | None = None, min_score: float = MIN_SCORE
) -> Video:
    """A MOT file as one video. `types` gives each track's type, or one type for all.

    Rows with a confidence from 0 to under `min_score` are left out: ground truth marks what to
    ignore with 0, and trackers that have no confidence write -1.
    """
    lines, rows = [], []
    for line, text in enumerate(read_text(path).splitlines(), 1):
        if text.strip(" \t,;") and not text.startswith("#"):
            row = _row(text, f"{path}:{line}")
            if not 0 <= row[6] < min_score:
                lines.append(line)
                rows.append(row)
    cells = np.array(rows).reshape(-1, 7)
    ids = [f"{number:.0f}" for number in cells[:, 1].tolist()]
    if types is None or isinstance(types, str):
        kinds = [types or UNNAMED] * len(ids)
    else:
        kinds = [types.get(track, UNNAMED) for track in ids]
        if missing := [track for track in dict.fromkeys(ids) if track not in types]:
            note(f"{path}: the map has no type for the tracks {some(missing)}.")
    (video,) = group_rows(
        Rows(
            ([file_id(path)], np.zeros(len(ids), np.int64)),
            names(ids),
            names(kinds),
            cells[:, 0],
            np.hstack([cells[:, 2:4], cells[:, 2:4] + cells[:, 4:6]]),
            lambda row, cause: HybridError(f"{path}:{lines[row]}: {cause}"),
        )
    )
    return video


def is_mot(path: StrPath) -> bool:
    """Whether a file begins with a frame and an id, where a tracks file has its header."""
    # Only ASCII matters here, so it is enough to drop the bytes that Unicode's encodings add.
    start = read_bytes(path)[:4096].translate(None, b"\0\xef\xbb\xbf\xfe\xff")
    rows = (line for line in start.splitlines() if line.strip(b" \t,;") and line[:1] != b"#")
    return bool(re.match(rb'[\s"]*\d[\d.eE+]*[,;\s"]+-?\d', next(rows, b"")))


def _row(text: str, place: str) -> list[float]:
    try:
        cells = _SEPARATOR.split(text.strip(" \t,;"))
        row = [float(cell.strip('"')) for cell in cells]
    except ValueError:
        row = []
    if not 6 <= len(row) <= 10 or not all(map(math.isfinite, row)):
        raise HybridError(
            f"{place}: a MOT row is six to ten numbers, with decimal points: "
            "frame, id, left, top, width, height, confidence and so on."
        )
    if row[1] < 0 or not row[1].is_integer():
        raise HybridError(f"{place}: {cells[1]} is no track's id. Run a tracker on detections.")
    if min(row[4:6]) < 0:
        raise HybridError(f"{place}: the box has a negative width or height.")
    return [*row, -1.0][:7]
