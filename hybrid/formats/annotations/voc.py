"""PASCAL VOC and ImageNet XML, and LabelMe's old XML: one file for each image."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from hybrid.formats.annotations.shapes import (
    Shape,
    Sheet,
    extent,
    points,
    reading,
    sheet,
    size_of,
    turned_box,
)
from hybrid.formats.names import stem


def recognises(document: Any) -> bool:
    """CVAT's root is the plural."""
    return isinstance(document, Element) and document.tag == "annotation"


def read(file: Path, document: Element) -> Iterator[Sheet]:
    """The file's one sheet. The parts of an object (head, hand, foot) are objects too."""
    shapes = []
    objects = [entry for entry in document.findall("object") if entry.findtext("deleted") != "1"]
    entries = [entry for top in objects for entry in (top, *top.findall("part"))]
    # VOC counts pixels from 1 and includes the last one. CVAT, which signs so, counts from 0.
    first = 0 if document.findtext("source/annotation") == "Unknown" else 1
    for index, entry in enumerate(entries, 1):
        with reading(f"{file}: object {index}"):
            shapes.append(_shape(entry, first))
    # Tools pair the files by name, so <filename> is often left stale when both are renamed.
    name = (document.findtext("filename") or "").strip()
    with reading(str(file)):
        size = size_of(
            document.findtext("size/width") or document.findtext("imagesize/ncols"),
            document.findtext("size/height") or document.findtext("imagesize/nrows"),
        )
        own = name if stem(name) == file.stem else file.stem
        yield sheet(file, own, size, shapes, other_name=name)


def _shape(entry: Element, first: int) -> Shape:
    name, attributes = entry.findtext("name"), _attributes(entry)
    corners = (e.text for e in entry.findall("polygon//*") if e.tag[0] in "xy")
    outline = points(corners)
    if (turned := entry.find("robndbox")) is not None:  # From roLabelImg.
        x, y, w, h, angle = _numbers(turned, "cx", "cy", "w", "h", "angle")
        box = (x - w / 2, y - h / 2, x + w / 2, y + h / 2)
        shape = turned_box(name, box, attributes | {"rotation": math.degrees(angle)})
    elif (edges := entry.find("bndbox")) is not None or (
        not outline and entry.find("segm") is None
    ):
        x1, y1, x2, y2 = _numbers(entry if edges is None else edges, "xmin", "ymin", "xmax", "ymax")
        box = (max(x1 - 1, 0), max(y1 - 1, 0), x2, y2) if first else (x1, y1, x2, y2)
        shape = Shape(name, box, [outline]) if outline else turned_box(name, box, attributes)
    elif (edges := entry.find("segm/box")) is not None:
        shape = Shape(name, extent(points(_numbers(edges, "xmin", "ymin", "xmax", "ymax"))))
    elif entry.findtext("type") == "bounding_box":
        shape = turned_box(name, extent(outline), attributes)
    else:
        shape = Shape(name, extent(outline), [outline])
    score = entry.findtext("score") or entry.findtext("confidence")
    return replace(shape, score=float(score) if score else None, attributes=attributes)


def _numbers(entry: Element, *tags: str) -> list[float]:
    texts = {child.tag: child.text or "" for child in entry}
    return [float(texts[tag]) for tag in tags]


def _attributes(entry: Element) -> dict[str, Any]:
    """CVAT writes elements in VOC, and "name=value, name=value" in LabelMe's XML."""
    pairs = (text.partition("=") for text in (entry.findtext("attributes") or "").split(","))
    return {name.strip(): value for name, _, value in pairs} | {
        attribute.findtext("name", ""): attribute.findtext("value")
        for attribute in entry.findall("attributes/attribute")
    }
