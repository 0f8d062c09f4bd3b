"""MOTChallenge files: frame, id, left, top, width, height, confidence and more, with no header."""

import configparser
import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

import numpy as np

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_bytes, read_text
from hybrid.formats.lists import read_names
from hybrid.formats.names import file_in
from hybrid.formats.rows import Rows, file_id, group_rows, names
from hybrid.formats.table import read_table
from hybrid.formats.tracks import ALIASES, Types, is_header
from hybrid.notes import note, some
from hybrid.scene import MIN_SCORE
from hybrid.tracks import Video

UNNAMED = "track"
"""The type of a track that nothing names."""
OFFICIAL = (
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non motorized vehicle"),
    *("static person", "distractor", "occluder", "occluder on the ground", "occluder full"),
    *("reflection", "crowd"),
)
"""The classes of ground truth from MOT16 on, from 1, unless a labels.txt lists others."""

_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
_NUMBERS = re.compile(r'[\s"]*\d[\d.eE+]*([,;\s"]+-?[\d.eE+-]+){3}')
_REMARKS = ("#", "```")
_CLASS_NAMES = re.compile(r"\s*\d+\s*=[^,=]+(,\s*\d+\s*=[^,=]+)*")
FRAME, ID, CONFIDENCE, CLASS, VISIBILITY, TENTH = 0, 1, 6, 7, 8, 9


def read_types(path: StrPath) -> dict[str, str]:
    """A map from tracks to types: a CSV of track,type."""
    table = read_table(path, ["track", "type"], aliases=ALIASES)
    types: dict[str, str] = {}
    for row, (track, kind) in enumerate(zip(*map(table.names, ("track", "type")), strict=True)):
        if types.setdefault(track, kind) != kind:
            raise table.error(row, f"the track {track} already has the type {types[track]}.")
    return types


def read_mot(path: StrPath, types: Types = None, min_score: float = MIN_SCORE) -> Video:
    """A MOT file as one video. `types` may also name the file's classes, as "0=person,2=car".

    Rows with a confidence from 0 to under `min_score` are left out: ground truth marks what to
    ignore with 0, and trackers that have no confidence write -1. So are wholly hidden objects.
    """
    texts = dropwhile(lambda row: _is_title(row[1]), enumerate(read_text(path).splitlines(), 1))
    lines = {n: text for n, text in texts if text.strip(" \t,;") and not text.startswith(_REMARKS)}
    cells = np.array([_row(text, f"{path}:{line}") for line, text in lines.items()])
    boxes = np.hstack([cells[:, 2:4], cells[:, 2:4] + cells[:, 4:6]])
    weak = (cells[:, CONFIDENCE] >= 0) & (cells[:, CONFIDENCE] < min_score)
    if weak.all():
        raise HybridError(f"{path}: every confidence is under {min_score:g}. Lower --min-score.")
    if weak.any():
        note(
            f"{path}: left out {weak.sum():,} of {len(weak):,} rows, whose confidence is under "
            f"{min_score:g}. --min-score 0 keeps them."
        )
    if (hidden := (cells[:, VISIBILITY] == 0) & ~weak & _is_truth(cells)).any():
        note(f"{path}: {hidden.sum():,} rows have a visibility of 0, and count as out of sight.")
    boxes[weak | hidden] = 0
    ids = names([f"{number:.0f}" for number in cells[:, ID].tolist()])
    rows = Rows(
        path,
        ([file_id(path)], np.zeros(len(cells), np.int64)),
        ids,
        names(_types(Path(path), cells, ~weak, types)),
        cells[:, FRAME],
        boxes,
        lambda row, cause: HybridError(f"{path}:{list(lines)[row]}: {cause}"),
    )
    if isinstance(types, Mapping):
        rows = rows.retyped({n.lstrip("0") or "0": kind for n, kind in types.items()})
    ((video, _),) = group_rows(rows)
    if isinstance(types, Mapping) and (bare := [t.id for t in video.tracks if t.type == UNNAMED]):
        note(f"{path}: the map has no type for the tracks {some(bare)}.")
    return _in_sequence(video, Path(path))


def is_mot(path: StrPath) -> bool:
    """Whether a file begins with a frame and an id, where a tracks file has its header."""
    # Only ASCII matters here, so it is enough to drop the bytes that Unicode's encodings add.
    start = read_bytes(path)[:4096].translate(None, b"\0\xef\xbb\xbf\xfe\xff")
    rows = dropwhile(_is_title, start.decode("latin-1").splitlines())
    first, second = next(rows, ""), next(rows, "")
    # A first row with a bad cell in it is no header.
    return bool(_NUMBERS.match(first) or (first[:1].isdigit() and _NUMBERS.match(second)))


def _is_title(line: str) -> bool:
    """Whether a line is neither a row of numbers nor the header of a tracks file."""
    cells = [cell for cell in re.split(r"[\t,;|]", line) if cell.strip()]
    wide = len(cells) >= 6 or is_header(line.split())
    return line.startswith(_REMARKS) or not (wide or _NUMBERS.match(line))


def _is_truth(cells: np.ndarray) -> bool:
    """Whether rows end as ground truth does: a flag, a class from 1, and a visibility."""
    visibility = cells[:, VISIBILITY]
    return bool(
        np.isnan(cells[:, TENTH]).all()
        and np.isin(cells[:, CONFIDENCE], (0, 1)).all()
        and (cells[:, CLASS] >= 1).all()
        and (visibility <= 1).all()
        and visibility.any()
    )


def _has_classes(cells: np.ndarray) -> bool:
    """Whether the eighth column is a class. In MOT15 it is a place on the ground, or -1."""
    classes = cells[:, CLASS]
    if not ((classes >= 0) & (classes % 1 == 0)).all():
        return False
    most: dict[float, int] = {}
    for (track, _), rows in Counter(map(tuple, cells[:, [ID, CLASS]].tolist())).items():
        most[track] = max(most.get(track, 0), rows)
    return bool(np.isnan(cells[:, TENTH]).all()) or 2 * sum(most.values()) >= len(cells)


def _types(path: Path, cells: np.ndarray, kept: np.ndarray, types: Types) -> list[str]:
    """The type of each row, by what the user said and by its class."""
    classes = cells[:, CLASS].astype(int).tolist() if _has_classes(cells) else []
    present = sorted(set(np.array(classes)[kept].tolist())) if classes else []
    known = _class_names(path, cells)
    if isinstance(types, str) and _CLASS_NAMES.fullmatch(types):
        if not classes:
            raise HybridError(f"{path}: has no class in its eighth column. Give --types one type.")
        pairs = (pair.split("=") for pair in types.split(","))
        known |= {int(number): name.strip() for number, name in pairs}
    elif isinstance(types, str):
        if len(present) > 1:
            example = ",".join(f"{number}={known.get(number, 'NAME')}" for number in present[:8])
            raise HybridError(
                f"{path}: its eighth column has {len(present)} classes, but --types gives one type "
                f'for all. Name each, as in --types "{example}".'
            )
        return [types] * len(cells)
    if len(present) < 2 and known.keys().isdisjoint(present):
        return [UNNAMED] * len(cells)
    if not isinstance(types, Mapping) and (bare := [n for n in present if n not in known]):
        note(
            f"{path}: nothing names the classes {some(bare)}, so the types are class_{bare[0]} "
            f"and so on. Name them with --types {bare[0]}=NAME,..."
        )
    return [known.get(number, f"class_{number}") for number in classes]


def _class_names(path: Path, cells: np.ndarray) -> dict[int, str]:
    """Those of ground truth. A tracker's classes are its detector's, which no file lists."""
    if not _is_truth(cells):
        return {}
    if (listing := file_in(path.parent, "labels.txt")).is_file() and not listing.samefile(path):
        return dict(enumerate(read_names(listing), 1))
    return dict(enumerate(OFFICIAL, 1)) if cells[:, CLASS].max() <= len(OFFICIAL) else {}


def _in_sequence(video: Video, path: Path) -> Video:
    """With the frame rate and length that the seqinfo.ini of its sequence states."""
    folder = path.absolute().parent
    info = file_in(folder.parent if folder.name in ("gt", "det") else folder, "seqinfo.ini")
    if not info.is_file():
        return video
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_file(read_text(info).splitlines(), info.name)
        fps = parser.getfloat("Sequence", "frameRate", fallback=None)
        length = parser.getint("Sequence", "seqLength", fallback=0)
    except (configparser.Error, ValueError) as error:
        raise HybridError(f"{info}: {error}") from error
    if path.name == "gt.txt":  # Others, such as gt_val_half.txt, may cover only a part.
        video = replace(video, span=(min(video.first, 1), max(video.last, length)))
    return video.with_fps(fps or None)


def _row(text: str, place: str) -> list[float]:
    """Ten numbers, with NaN for those that the row lacks."""
    try:
        # Where semicolons separate cells, a comma is the decimal mark.
        cells = _SEPARATOR.split(
            (text.replace(",", ".") if ";" in text[:20] else text).strip(" \t,;")
        )
        row = [float(cell.strip('"')) for cell in cells]
    except ValueError:
        row = []
    if not 6 <= len(row) <= 10 or not all(map(math.isfinite, row)):
        raise HybridError(
            f"{place}: a MOT row is six to ten numbers, with decimal points: "
            "frame, id, left, top, width, height, confidence and so on."
        )
    if row[ID] < 0 or not row[ID].is_integer():
        raise HybridError(f"{place}: {cells[ID]} is no track's id. Run a tracker on detections.")
    if min(row[4:6]) < 0:
        raise HybridError(f"{place}: the box has a negative width or height.")
    return row + [math.nan] * (10 - len(row))
