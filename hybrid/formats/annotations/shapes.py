"""What every annotation reader makes: an image's name and size, and the shapes drawn on it."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from hybrid.errors import HybridError
from hybrid.formats.names import spelt
from hybrid.formats.scenes import MAX_OBJECTS, as_name
from hybrid.scene import Box, Part

Size = tuple[int, int]
Point = tuple[float, float]
NOMINAL_SIZE = (1000, 1000)
"""For coordinates that are shares of an image whose size is not known."""
MAX_PIXELS = 2**31
"""COCO's run lengths are 32-bit numbers."""

_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,2})?")
_UNSET = ("", "__undefined__")
"""CVAT writes the second for a choice that nobody made."""
_OF_THE_ANNOTATING = frozenset(
    {"rotation", "track_id", "keyframe", "outside", "z_order", "group_id", "label_id", "username"}
    | {"occluded", "truncated", "difficult", "is_crowd", "iscrowd", "score", "source"}
)
"""Attributes that tools add, and that say nothing of the object."""


@dataclass(frozen=True)
class Shape:
    """One annotated object, in pixels. Without a box, it is as large as its outline."""

    type: Any
    box: Box | None = None
    polygons: Sequence[Sequence[Point]] = ()
    rle: Mapping[str, Any] | None = None
    """A COCO run-length encoding, compressed or not."""
    score: float | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Sheet:
    """One image's annotations, as a file gives them."""

    file: Path
    name: str
    size: Size | None
    parts: tuple[Part, ...]
    image: Path | None = None
    """Where the format itself says that the image is."""
    other_name: str | None = None
    """What the image may be called, if there is none by its name."""


def sheet(
    file: Path,
    name: str,
    size: Size | None,
    shapes: Sequence[Shape],
    image: Path | None = None,
    other_name: str | None = None,
) -> Sheet:
    """Check shapes, and turn them into parts."""
    if len(shapes) > MAX_OBJECTS:
        raise ValueError(f"more than the limit of {MAX_OBJECTS:,} objects in an image")
    if size and are_fractions([number for shape in shapes for number in _coordinates(shape)]):
        shapes = [_scaled(shape, size) for shape in shapes]
    parts = tuple(_part(shape, f"o{index}", size) for index, shape in enumerate(shapes, 1))
    return Sheet(file, name, size, parts, image, other_name)


def are_fractions(coordinates: Sequence[float]) -> bool:
    """Whether these are shares of an image. In pixels, all would lie within its first."""
    return bool(coordinates) and max(coordinates) <= 1.05 and any(c % 1 for c in coordinates)


def turned_box(name: Any, box: Box, attributes: Mapping[str, Any]) -> Shape:
    """A box from CVAT, which every export writes unturned, with its rotation as an attribute."""
    degrees = 0.0
    with suppress(ValueError):  # A user's own attribute of this name may be a word.
        degrees = float(attributes.get("rotation") or 0)
    if not degrees % 180:
        return Shape(name, box, attributes=attributes)
    outline = rotate(corners(box), ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2), degrees)
    return Shape(name, polygons=[outline], attributes=attributes)


def size_of(width: Any, height: Any) -> Size | None:
    """An image's size; tools write 0 or nothing where they do not know it."""
    size = round(float(width or 0)), round(float(height or 0))
    if size[0] * size[1] > MAX_PIXELS or max(size) > 1_000_000:
        raise ValueError(f"an image of {size[0]} x {size[1]} pixels is beyond the limit")
    return size if min(size) > 0 else None


def points(numbers: Iterable[Any]) -> list[Point]:
    """x1, y1, x2, y2, ... as points."""
    values = list(map(float, numbers))
    if len(values) % 2:
        raise ValueError("an outline has an odd number of coordinates")
    return list(zip(values[::2], values[1::2], strict=True))


def extent(outline: Iterable[Point]) -> Box:
    """The box round some points."""
    xs, ys = zip(*outline, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def corners(box: Box) -> list[Point]:
    """A box as a polygon."""
    return [(box[0], box[1]), (box[2], box[1]), (box[2], box[3]), (box[0], box[3])]


def ellipse(centre: Point, rx: float, ry: float) -> list[Point]:
    """An ellipse as a polygon."""
    angles = (step * math.tau / 48 for step in range(48))
    return [(centre[0] + rx * math.cos(a), centre[1] + ry * math.sin(a)) for a in angles]


def rotate(outline: Iterable[Point], about: Point, degrees: float) -> list[Point]:
    """Turn a polygon clockwise, as seen on the screen."""
    turn, pivot = (
        complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees))),
        complex(*about),
    )
    turned = ((complex(*point) - pivot) * turn + pivot for point in outline)
    return [(point.real, point.imag) for point in turned]


@contextmanager
def reading(place: str) -> Iterator[None]:
    """Turn what goes wrong with a malformed entry into a message that says where it is."""
    try:
        yield
    except KeyError as error:
        raise HybridError(f"{place}: {error} is missing.") from error
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError) as error:
        cause = "a value that is needed is null" if "NoneType" in str(error) else error
        raise HybridError(f"{place}: {cause}.") from error


def _part(shape: Shape, name: str, size: Size | None) -> Part:
    if shape.type is None or not (kind := as_name(shape.type)):
        raise ValueError("an object has no class name")
    outline = [point for polygon in shape.polygons for point in polygon]
    if not all(abs(value) < 1e7 for value in _coordinates(shape)):
        raise ValueError(f'a "{kind}" has a coordinate that is not a number of pixels')
    if shape.score is not None and not 0 <= shape.score <= 1:
        raise ValueError(f'a "{kind}" has the score {shape.score}, which is not from 0 to 1')
    mask, mask_box = _mask(shape, size) if size and (shape.rle or outline) else (None, None)
    box = shape.box or (extent(outline) if outline else mask_box)
    if box and (box[0] > box[2] or box[1] > box[3]):
        raise ValueError(f'a "{kind}" has a box of negative width or height')
    properties = {
        key: _value(value)
        for key, value in shape.attributes.items()
        if isinstance(value, str | int | float) and str(value).strip() not in _UNSET
        if key not in _OF_THE_ANNOTATING and value == value  # NaN is no value.
    }
    colours = [
        str(properties.pop(key)) for key in list(properties) if key.lower() in ("colour", "color")
    ]
    digits = 9 if are_fractions(box or ()) else 2
    box = box and cast(Box, tuple(round(edge, digits) for edge in box))
    return Part(name, kind, colours[0] if colours else None, box, shape.score, properties, mask)


def _value(value: str | float) -> str | float:
    """The same in XML, where all is text, as in JSON."""
    text = spelt(str(value).strip())
    if not _NUMBER.fullmatch(text):
        return text.lower() if text.lower() in ("true", "false") else text
    return int(float(text)) if float(text).is_integer() and len(text) < 16 else float(text)


def _coordinates(shape: Shape) -> list[float]:
    return [*(shape.box or ()), *(v for polygon in shape.polygons for p in polygon for v in p)]


def _scaled(shape: Shape, size: Size) -> Shape:
    def pixels(outline: Iterable[Point]) -> list[Point]:
        return [(x * size[0], y * size[1]) for x, y in outline]

    box = shape.box and extent(pixels(points(shape.box)))
    return replace(shape, box=box, polygons=list(map(pixels, shape.polygons)))


def _mask(shape: Shape, size: Size) -> tuple[str | None, Box | None]:
    from pycocotools import mask as coco

    width, height = size
    rle: Any
    if shape.rle:
        rle = dict(shape.rle)
        if list(rle["size"]) != [height, width]:
            if shape.box is None:
                raise ValueError("a mask has another size than its image, and there is no box")
            return None, None
        if isinstance(rle["counts"], list):
            if sum(rle["counts"]) != width * height or min(rle["counts"]) < 0:
                raise ValueError("a mask's run lengths do not add up to the image's size")
            rle = coco.frPyObjects(rle, height, width)
    else:
        # pycocotools walks each edge pixel by pixel, however far it leads out of the image.
        polygons = [
            [min(max(v, -side), 2 * side) for p in polygon for v, side in zip(p, size, strict=True)]
            for polygon in shape.polygons
            if len(polygon) >= 3
        ]
        if not polygons:
            return None, None
        rle = coco.merge(coco.frPyObjects(polygons, height, width))
    x, y, w, h = map(float, coco.toBbox(rle))
    counts = rle["counts"]
    if not w:
        return None, None
    return counts if isinstance(counts, str) else counts.decode(), (x, y, x + w, y + h)
