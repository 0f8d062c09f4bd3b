"""CVAT for images 1.1 (XML)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from hybrid.errors import HybridError
from hybrid.formats.annotations.shapes import (
    Shape,
    Sheet,
    Size,
    ellipse,
    extent,
    points,
    reading,
    rotate,
    sheet,
    size_of,
    turned_box,
)


def recognises(document: Any) -> bool:
    """VOC's root is the singular."""
    return isinstance(document, Element) and document.tag == "annotations"


def read(file: Path, document: Element) -> Iterator[Sheet]:
    """A sheet for each image. Tags, which have no place in the image, are not objects."""
    if document.find("track") is not None:
        raise HybridError(f'{file}: these are tracks. Export them as "CVAT for images".')
    for index, image in enumerate(document.findall("image"), 1):
        with reading(f"{file}: image {image.get('name', index)}"):
            size = size_of(image.get("width"), image.get("height"))
            # A track that has left the picture keeps its last shape.
            seen = (e for e in image if e.tag != "tag" and e.get("outside") != "1")
            shapes = [_shape(entry, size) for entry in seen]
            yield sheet(file, image.attrib["name"], size, shapes)


def _shape(entry: Element, size: Size | None) -> Shape:
    def numbers(*names: str) -> list[float]:
        return [float(entry.attrib[name]) for name in names]

    label = entry.attrib["label"]
    attributes = {a.attrib["name"]: a.text for a in entry.findall("attribute")}
    degrees = float(entry.get("rotation", 0))
    if entry.tag == "box":
        x1, y1, x2, y2 = numbers("xtl", "ytl", "xbr", "ybr")
        return turned_box(label, (x1, y1, x2, y2), attributes | {"rotation": degrees})
    if entry.tag == "ellipse":
        x, y, rx, ry = numbers("cx", "cy", "rx", "ry")
        outline = rotate(ellipse((x, y), rx, ry), (x, y), degrees)
    elif entry.tag == "mask":
        x, y, width, height = numbers("left", "top", "width", "height")
        box = (x, y, x + width, y + height)
        return Shape(label, box, rle=size and _rle(entry, size), attributes=attributes)
    elif entry.tag == "cuboid":
        names = [a + b + c for c in "12" for b in ("tl", "bl", "tr", "br") for a in "xy"]
        return Shape(label, extent(points(numbers(*names))), attributes=attributes)
    else:
        # A skeleton's joint that is out of view keeps a place that means nothing.
        drawn = [e for e in entry.iter() if "points" in e.attrib]
        texts = [e.attrib["points"] for e in [e for e in drawn if e.get("outside") != "1"] or drawn]
        outline = points(",".join(texts).replace(";", ",").split(","))
        if entry.tag != "polygon":
            return Shape(label, extent(outline), attributes=attributes)
    return Shape(label, polygons=[outline], attributes=attributes)


def _rle(entry: Element, size: Size) -> Any:
    """CVAT's runs go along the rows of the box; COCO's go down the columns of the image."""
    import numpy as np
    from pycocotools import mask as coco

    left, top, width, height = (int(entry.attrib[k]) for k in ("left", "top", "width", "height"))
    runs = [int(run) for run in entry.attrib["rle"].split(",")]
    if sum(runs) != width * height or left + width > size[0] or top + height > size[1]:
        raise ValueError("a mask does not fit its box or its image")
    mask = np.zeros(size[::-1], np.uint8, order="F")
    inside = np.repeat(np.arange(len(runs), dtype=np.uint8) % 2, runs)
    mask[top : top + height, left : left + width] = inside.reshape(height, width)
    return coco.encode(mask)
