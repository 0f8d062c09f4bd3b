"""LabelMe JSON: one file for each image."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hybrid.formats.annotations.shapes import (
    Point,
    Shape,
    Sheet,
    corners,
    ellipse,
    extent,
    reading,
    sheet,
    size_of,
)
from hybrid.formats.names import stem


def recognises(document: Any) -> bool:
    """AnyLabeling writes the same keys."""
    return isinstance(document, dict) and {"shapes", "imagePath"} <= document.keys()


def read(file: Path, document: Any) -> Iterator[Sheet]:
    """The file's one sheet. Shapes with the same label and group are pieces of one object."""
    with reading(str(file)):
        groups: dict[object, list[Any]] = {}
        for index, entry in enumerate(document["shapes"]):
            group = entry.get("group_id")
            groups.setdefault(index if group is None else (entry["label"], group), []).append(entry)
        size = size_of(document.get("imageWidth"), document.get("imageHeight"))
        name = document["imagePath"].replace("\\", "/")
        # As in VOC, the stored name goes stale when the image and its file are renamed together.
        own = name if stem(name) == file.stem or (file.parent / name).is_file() else file.stem
        shapes = [_shape(pieces) for pieces in groups.values()]
        yield sheet(file, own, size, shapes, other_name=name)


def _shape(pieces: list[Any]) -> Shape:
    outlines = [_outline(piece) for piece in pieces]
    kinds = {piece.get("shape_type") or "polygon" for piece in pieces}
    first = pieces[0]
    return Shape(
        first["label"],
        extent(point for outline in outlines for point in outline),
        outlines if kinds & {"polygon", "circle", "rotation", "oriented_rectangle"} else (),
        score=first.get("score"),
        attributes={**(first.get("flags") or {}), **(first.get("attributes") or {})},
    )


def _outline(piece: Any) -> list[Point]:
    outline = [(float(x), float(y)) for x, y in piece["points"]]
    if not outline:
        raise ValueError(f'a "{piece["label"]}" has no points')
    if piece.get("shape_type") == "circle":
        radius = math.dist(*outline)
        return ellipse(outline[0], radius, radius)
    return corners(extent(outline)) if piece.get("shape_type") == "rectangle" else outline
