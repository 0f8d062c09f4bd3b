"""Label Studio's JSON export, whose coordinates are percentages."""

import re
from collections import defaultdict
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

_UPLOAD = re.compile(r"^.*/upload/(\d+/)?")
_PREFIX = re.compile(r"^[0-9a-f]{8}-")
"""What an upload's name gains, and the user's own copy does not have."""
_MEASURES = ("x", "y", "width", "height", "radiusX", "radiusY", "rotation")

Doubts = dict[str, list[str]]
"""For each thing that the user must be told, the images that it is true of."""


def recognises(document: Any) -> bool:
    """A list of tasks, or one task; in full, or as JSON-MIN."""
    task = document[0] if isinstance(document, list) and document else document
    return isinstance(task, dict) and (
        {"annotation_id", "annotator"} <= task.keys()
        or (
            "data" in task
            and not task.keys().isdisjoint(("annotations", "completions", "predictions"))
        )
    )


def read(file: Path, document: Any) -> Iterator[Sheet]:
    """A sheet for each task: its ground truth, or else its first annotation or prediction."""
    doubts: Doubts = defaultdict(list)
    for index, task in enumerate(document if isinstance(document, list) else [document], 1):
        with reading(f"{file}: task {index}"):
            stored = _image(task.get("data", task))
            upload = _UPLOAD.sub("", stored)
            name = _PREFIX.sub("", upload) if upload != stored else stored
            results = _results(task, name, doubts) if "data" in task else _flat_results(task)
            if results is None:
                continue
            # Imported predictions often leave the size out. Percentages fit any size.
            regions = _regions(results, name, doubts)
            sized: Any = next((r for r in results if r.get("original_width")), {})
            size = size_of(sized.get("original_width"), sized.get("original_height"))
            size = size or (NOMINAL_SIZE if regions else None)
            shapes = [_shape(region, size) for region in regions if size]
            yield sheet(file, name, size, shapes, other_name=upload)
    for doubt, names in doubts.items():
        note(f"{file}: {doubt}: {some(list(dict.fromkeys(names)))}.")


def _results(task: dict[str, Any], name: str, doubts: Doubts) -> list[Any] | None:
    done = task.get("annotations") or task.get("completions") or []
    done = [entry for entry in done if not entry.get("was_cancelled")]
    guesses = [entry for entry in task.get("predictions") or [] if isinstance(entry, dict)]
    found = [entry for entry in done if entry.get("ground_truth")] or done or guesses
    if not found:
        doubts["left out tasks that nobody has annotated"].append(name)
        return None
    if any(entry["result"] != found[0]["result"] for entry in found):
        doubts["took the first of several annotations; mark one as the ground truth"].append(name)
    if not done:
        doubts["took a model's prediction, as nobody has annotated these"].append(name)
        return list(found[0]["result"])
    # A region keeps the score of the prediction that it began as, though a person has accepted it.
    return [result | {"score": None} for result in found[0]["result"]]


def _flat_results(task: dict[str, Any]) -> list[Any]:
    """JSON-MIN has a list of values for each control. The nth of each is one region."""
    lists = {key: values for key, values in task.items() if isinstance(values, list)}
    return [
        value
        | {
            "id": (place, value.get("x"), value.get("y")),
            "from_name": key,
            "value": value,
            "score": None,
        }
        for key, values in lists.items()
        for place, value in enumerate(values)
        if isinstance(value, dict)
    ]


def _regions(results: list[Any], name: str, doubts: Doubts) -> list[list[Any]]:
    """A region's outline, its label and its choices may be separate results with one id."""
    regions: dict[object, list[Any]] = {}
    for place, result in enumerate(results):
        if {"x", "points", "rle"} & set(result.get("value", ())) or result.get("id") in regions:
            regions.setdefault(result.get("id") or place, []).append(result)
    if len({(r[0].get("to_name"), r[0].get("item_index")) for r in regions.values()}) > 1:
        raise ValueError("it has regions on several images. Make a task of each")
    kept = []
    for region in regions.values():
        values = [(key, item) for result in region for key, item in result["value"].items()]
        labels = [names for key, names in values if key.endswith("labels")]
        if labels and not any(labels):
            doubts["left out regions that have no label"].append(name)
            continue
        if any(len(names) > 1 for key, names in values if key.endswith(("labels", "choices"))):
            doubts["took the first of a region's labels or choices"].append(name)
        kept.append(region)
    return kept


def _image(data: dict[str, Any]) -> str:
    texts = [value for value in (data.get("image"), *data.values()) if isinstance(value, str)]
    for url in map(urlsplit, texts):
        name = parse_qs(url.query).get("d", [unquote(url.path)])[0]
        if is_image_name(name) or (data.get("image") and url == urlsplit(texts[0])):
            return name
    raise ValueError("its data name no image")


def _shape(region: list[Any], size: Size) -> Shape:
    value = {key: item for result in region for key, item in result["value"].items()}
    value |= {key: float(value[key]) for key in _MEASURES if value.get(key) is not None}
    sx, sy = size[0] / 100, size[1] / 100
    labels = [name for key, names in value.items() if key.endswith("labels") for name in names]
    choices = {
        result["from_name"]: answer[0] if isinstance(answer, list) else answer
        for result in region
        for key, answer in result["value"].items()
        if key in ("choices", "number", "rating") and answer != []
    }
    box, outline = None, []
    if "rle" in value:
        raise ValueError("brush strokes cannot be read. Export boxes or polygons, or COCO")
    if "points" in value:
        outline = [(float(x) * sx, float(y) * sy) for x, y in value["points"]]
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
