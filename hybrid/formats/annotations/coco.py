"""COCO JSON, as COCO itself, CVAT, Roboflow and others write it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from hybrid.formats.annotations.shapes import (
    Shape,
    Sheet,
    points,
    reading,
    sheet,
    size_of,
    turned_box,
)
from hybrid.formats.scenes import as_name


def recognises(document: Any) -> bool:
    """Captions files have images and annotations too, but no categories."""
    return isinstance(document, dict) and {"images", "categories"} <= document.keys()


def read(file: Path, document: Any) -> Iterator[Sheet]:
    """A sheet for each image, also for one with nothing on it."""
    with reading(f"{file}: categories"):
        names = {as_name(entry["id"]): entry["name"] for entry in document["categories"]}
        if any(names[as_name(entry["id"])] != entry["name"] for entry in document["categories"]):
            raise ValueError("two of them have the same id")
    with reading(f"{file}: images"):
        shapes: dict[str, list[Shape]] = {as_name(entry["id"]): [] for entry in document["images"]}
        if len(shapes) < len(document["images"]):
            raise ValueError("two of them have the same id")
    with reading(str(file)):
        annotations = list(document["annotations"])
    for index, entry in enumerate(annotations):
        with reading(f"{file}: annotations[{index}]"):
            for key, known in (("image_id", shapes), ("category_id", names)):
                if as_name(entry[key]) not in known:
                    raise ValueError(f"its {key} {entry[key]} is not listed in the file")
            shape = _shape(entry, names[as_name(entry["category_id"])])
            shapes[as_name(entry["image_id"])].append(shape)
    for index, entry in enumerate(document["images"]):
        with reading(f"{file}: images[{index}]"):
            size = size_of(entry.get("width"), entry.get("height"))
            name = str(entry.get("file_name") or entry.get("coco_url") or entry["file_name"])
            yield sheet(file, name, size, shapes[as_name(entry["id"])])


def _shape(entry: dict[str, Any], name: Any) -> Shape:
    outline = entry.get("segmentation") or []
    box = None
    if any(entry.get("bbox") or ()) or not outline:
        if len(entry["bbox"]) != 4:
            raise ValueError("a bbox is [x, y, width, height]")
        x, y, width, height = map(float, entry["bbox"])
        box = (x, y, x + width, y + height)
    rle = outline if isinstance(outline, dict) else None
    if not rle and outline and not isinstance(outline[0], list):
        outline = [outline]
    polygons = [] if rle else [points(polygon) for polygon in outline]
    score = None if entry.get("score") is None else float(entry["score"])
    attributes = entry.get("attributes")
    attributes = dict(attributes) if isinstance(attributes, dict) else {}
    if "colour" in entry:  # Not "color": COCO Annotator keeps the colour of its overlay there.
        attributes["colour"] = entry["colour"]
    if box and not outline:
        return replace(turned_box(name, box, attributes), score=score)
    return Shape(name, box, polygons, rle, score, attributes)
