"""What the numbers of a YOLO row are.

After the class, Ultralytics writes a box, a polygon, or a box and key points of two or three
numbers each; then perhaps a score; then perhaps a track's id. Nothing marks which. One run writes
one folder, so all of a folder's rows are the evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from hybrid.formats.annotations.shapes import Point, points

Numbers = Sequence[float]
SAMPLE = 50
"""The rows whose geometry is looked at."""
LONGEST_POSE = 4 + 3 * 200
"""Whole bodies have 133 key points."""


@dataclass(frozen=True)
class Form:
    """How the rows of one folder are laid out."""

    keypoints: int | None = None
    """How many numbers follow the box, in a pose."""
    tracked: bool = False

    def split(self, numbers: Numbers) -> tuple[Numbers, float | None]:
        """A row's box or polygon, and its score."""
        if self.keypoints is not None and len(numbers) >= 4 + self.keypoints:
            shape, rest = numbers[:4], numbers[4 + self.keypoints :]
            if len(rest) > 2:
                raise ValueError(f"a pose is a box and {self.keypoints} numbers, not more")
        else:
            end = len(numbers) - (self.tracked and len(numbers) > 4 and _is_id(numbers[-1]))
            shape, rest = numbers[: end - end % 2], numbers[end - end % 2 : end]
        if rest and not (rest[0] <= 1 or _is_id(rest[0])):
            raise ValueError(f"{rest[0]:g} is neither a score from 0 to 1 nor a track's id")
        return shape, rest[0] if rest and rest[0] <= 1 else None


def form_of(rows: Sequence[Numbers], *, frames: bool = False) -> Form:
    """The form of rows without their classes. `frames` says that each is a frame of one video."""
    if keypoints := _keypoints([row for row in rows if len(row) > 6]):
        return Form(keypoints)
    ends = [row[-1] for row in rows if len(row) > 4]
    # No coordinate is a whole number above 1. A lone track's id is 1, as an image's edge is.
    lone = set(ends) == {1} and (frames or all(len(row) <= 6 for row in rows))
    return Form(tracked=lone or any(_is_id(end) and end > 1 for end in ends))


def _is_id(number: float) -> bool:
    return number >= 1 and number.is_integer()


def _keypoints(rows: Sequence[Numbers]) -> int | None:
    """Poses are equally long, lie in their boxes, and make no sense as outlines."""
    lengths = set(map(len, rows))
    if not rows or max(lengths) - min(lengths) > 1 or max(lengths) > LONGEST_POSE:
        return None
    count = min(lengths) - 4
    triples, pairs = count - count % 3, count - count % 2
    flags = {number for row in rows for number in row[6 : 4 + triples : 3]}
    if flags <= {0, 1, 2} and (triples > 3 or count == 3) and (2 in flags or count % 2):
        return triples
    if all(_is_id(row[-1]) for row in rows):
        pairs = (count - 1) // 2 * 2
    sample = rows[:: len(rows) // SAMPLE + 1]
    fit, _, keypoints = max(
        (fmean(_inside(row, total, width) for row in sample), width, total)
        for total, width in ((triples, 3), (pairs, 2))
    )
    outlines = (points(row[: 4 + pairs]) for row in sample)
    return keypoints if fit >= 0.8 and not all(map(_is_simple, outlines)) else None


def _inside(row: Numbers, total: int, width: int) -> float:
    """The share of a row's visible key points that lie in its box, if that lies in the image."""
    x, y, w, h = row[:4]
    if min(x - w / 2, y - h / 2) < -0.02 or max(x + w / 2, y + h / 2) > 1.02:
        return 0
    joints = [row[start : start + width] for start in range(4, 4 + total, width)]
    seen = [joint for joint in joints if any(joint[:2]) and (width == 2 or joint[2] >= 0.5)]
    near = [abs(joint[0] - x) <= 0.6 * w and abs(joint[1] - y) <= 0.6 * h for joint in seen]
    return fmean(near) if near else 0.8


def _is_simple(outline: Sequence[Point]) -> bool:
    """Whether a polygon neither crosses itself nor mostly retraces its steps."""

    def side(a: Point, b: Point, c: Point) -> float:
        return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])

    edges = list(zip(outline, [*outline[1:], outline[0]], strict=True))
    return 2 * len(set(outline)) > len(outline) and not any(
        side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0
        for (a, b), (c, d) in combinations(edges, 2)
    )
