"""PASCAL VOC and ImageNet XML: one file for each image."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from hybrid.formats.annotations.shapes import Shape, Sheet, points, reading, sheet, size_of
from hybrid.formats.names import stem


def recognises(document: Any) -> bool:
    """CVAT's root is the plural."""
    return isinstance(document, Element) and document.tag == "annotation"


def read(file: Path, document: Element) -> Iterator[Sheet]:
    """The file's one sheet. The parts of an object (head, hand, foot) are objects too."""
    shapes = []
    entries = [e for top in document.findall("object") for e in (top, *top.findall("part"))]
    for index, entry in enumerate(entries, 1):
        with reading(f"{file}: object {index}"):
            shapes.append(_shape(entry))
    # Tools pair the files by name, so <filename> is often left stale when both are renamed.
    name = (document.findtext("filename") or "").strip()
    with reading(str(file)):
        size = size_of(document.findtext("size/width"), document.findtext("size/height"))
        yield sheet(file, name if stem(name) == file.stem else file.stem, size, shapes)


def _shape(entry: Element) -> Shape:
    edges = {edge.tag: edge.text or "" for edge in entry.findall("bndbox/*")}
    x1, y1, x2, y2 = (float(edges[tag]) for tag in ("xmin", "ymin", "xmax", "ymax"))
    # VOC counts pixels from 1 and includes the last one.
    box = (max(x1 - 1, 0), max(y1 - 1, 0), x2, y2)
    outline = points(e.text for e in entry.findall("polygon/*") if e.tag[0] in "xy")
    attributes = {
        attribute.findtext("name", ""): attribute.findtext("value")
        for attribute in entry.findall("attributes/attribute")
        if attribute.findtext("name") not in ("rotation", "track_id")
    }
    score = entry.findtext("score") or entry.findtext("confidence")
    return Shape(
        entry.findtext("name"), box, [outline], None, float(score) if score else None, attributes
    )
