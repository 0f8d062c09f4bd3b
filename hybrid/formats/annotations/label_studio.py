"""Label Studio's JSON export, whose coordinates are percentages."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from hybrid.formats.annotations.shapes import (
    NOMINAL_SIZE,
    Shape,
    Sheet,
    Size,
    corners,
    ellipse,
    reading,
    rotate,
    sheet,
    size_of,
)
from hybrid.formats.names import is_image_name
from hybrid.notes import note, some


def recognises(document: Any) -> bool:
    """A list of tasks, or one task."""
    task = document[0] if isinstance(document, list) and document else document
    return (
        isinstance(task, dict)
        and "data" in task
        and not task.keys().isdisjoint(("annotations", "completions", "predictions"))
    )


def read(file: Path, document: Any) -> Iterator[Sheet]:
    """A sheet for each task: its ground truth, or else its first annotation or prediction."""
    undone = []
    for index, task in enumerate(document if isinstance(document, list) else [document], 1):
        with reading(f"{file}: task {index}"):
            name = _image(task["data"])
            done = task.get("annotations") or task.get("completions") or []
            done = [entry for entry in done if not entry.get("was_cancelled")]
            done = done or [e for e in task.get("predictions") or [] if isinstance(e, dict)]
            if not done:
                undone.append(name)
                continue
            results = max(done, key=lambda entry: bool(entry.get("ground_truth")))["result"]
            # A region's outline, its label and its choices may be separate results with one id.
            regions: dict[object, list[Any]] = {}
            for place, result in enumerate(results):
                if "original_width" in result or {"x", "points"} & set(result.get("value", ())):
                    regions.setdefault(result.get("id", place), []).append(result)
            # Imported predictions often leave the size out. Percentages fit any size.
            sized: Any = next((r for r in results if r.get("original_width")), {})
            size = size_of(sized.get("original_width"), sized.get("original_height"))
            size = size or (NOMINAL_SIZE if regions else None)
            yield sheet(file, name, size, [_shape(r, size) for r in regions.values() if size])
    if undone:
        note(f"{file}: left out tasks that nobody has annotated: {some(undone)}.")


def _image(data: dict[str, Any]) -> str:
    texts = [str(value) for value in (data.get("image"), *data.values()) if value]
    for url in map(urlsplit, texts):
        name = parse_qs(url.query).get("d", [unquote(url.path)])[0]
        if is_image_name(name) or (data.get("image") and url == urlsplit(texts[0])):
            # An upload gets a random prefix, which the user's own copy does not have.
            return re.sub(r"^.*/upload/(\d+/)?([0-9a-f]{8}-)?", "", name)
    raise ValueError("its data name no image")


def _shape(region: list[Any], size: Size) -> Shape:
    value = {key: item for result in region for key, item in result["value"].items()}
    sx, sy = size[0] / 100, size[1] / 100
    labels = [name for key, names in value.items() if key.endswith("labels") for name in names]
    choices = {
        r["from_name"]: r["value"]["choices"][0] for r in region if r["value"].get("choices")
    }
    box, outline = None, []
    if "rle" in value:
        raise ValueError("brush strokes cannot be read. Export boxes or polygons, or COCO")
    if "points" in value:
        outline = [(x * sx, y * sy) for x, y in value["points"]]
    else:
        x, y, degrees = value["x"] * sx, value["y"] * sy, value.get("rotation") or 0
        if "radiusX" in value:
            outline = rotate(
                ellipse((x, y), value["radiusX"] * sx, value["radiusY"] * sy), (x, y), degrees
            )
        elif "height" in value:
            upright = (x, y, x + value["width"] * sx, y + value["height"] * sy)
            box, outline = (
                (None, rotate(corners(upright), (x, y), degrees)) if degrees else (upright, [])
            )
        else:
            box = (x, y, x, y)
    label = labels[0] if labels else region[0]["from_name"]
    return Shape(label, box, [outline], None, region[0].get("score", value.get("score")), choices)
