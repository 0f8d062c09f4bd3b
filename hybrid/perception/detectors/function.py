"""A user's own function as a detector."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any

import msgspec
import numpy as np
from PIL import Image

from hybrid.errors import HybridError
from hybrid.perception.detectors.base import Detector
from hybrid.perception.masks import encode_mask, mask_box
from hybrid.perception.plugins import absolute_spec, load_callable, users_code
from hybrid.scene import Part

_EXPECTED = (
    "A detector takes a list of images, and returns for each a list such as "
    '[{"type": "wheel", "box": [x1, y1, x2, y2], "score": 0.9}].'
)
_COLUMNS = {"boxes": "box", "labels": "type", "scores": "score", "masks": "mask"}
_Edge = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
_Name = Annotated[str, msgspec.Meta(min_length=1)]


class _Object(msgspec.Struct):
    type: _Name | int
    box: tuple[_Edge, _Edge, _Edge, _Edge]
    score: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    colour: _Name | None = None
    properties: dict[str, str] = {}


def load(spec: str) -> Detector:
    """The function that file.py:name or module:name names."""
    return wrap(load_callable(spec), absolute_spec(spec))


def wrap(function: Callable[..., Any], spec: str | None = None) -> Detector:
    """A detector with no fingerprint, since code can read weights that we know nothing of."""
    name = spec or f"The detector {getattr(function, '__name__', type(function).__name__)}"

    def find(images: list[Image.Image]) -> list[list[Part]]:
        with users_code(name):
            found = function([image.copy() for image in images])
        if _is_list(found):
            found = [_rows(answer) if isinstance(answer, Mapping) else answer for answer in found]
        if not _is_list(found) or len(found) != len(images) or not all(map(_is_list, found)):
            raise HybridError(f"{name} did not return {len(images)} lists of objects. {_EXPECTED}")
        try:
            return list(map(_parts, found, images))
        except (msgspec.ValidationError, ValueError) as error:
            raise HybridError(f"{name} returned a bad object: {error}. {_EXPECTED}") from error

    return Detector(spec, None, find)


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)


def _rows(columns: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """torchvision and transformers answer with a list of boxes, one of labels, and so on."""
    present = {name: columns[key] for key, name in _COLUMNS.items() if key in columns}
    with suppress(TypeError, ValueError):
        if "box" in present:
            rows = zip(*present.values(), strict=True)
            return [dict(zip(present, row, strict=True)) for row in rows]
    return None


def _parts(entries: list[object], image: Image.Image) -> list[Part]:
    parts = [_part(entry, image) for entry in entries]
    edges = [edge for part in parts for edge in part.box or ()]
    if min(image.size) > 8 and any(edge % 1 for edge in edges) and max(edges) <= 1:
        raise ValueError("its box is in fractions of the image, not in pixels")
    return parts


def _part(entry: object, image: Image.Image) -> Part:
    if isinstance(entry, Part):
        entry = {name: getattr(entry, name) for name in (*_Object.__struct_fields__, "mask")}
    if not isinstance(entry, Mapping):
        raise ValueError(f"it is a {type(entry).__name__}")
    fields = {key: _plain(value) for key, value in entry.items() if key != "mask"}
    fields.setdefault("colour", fields.get("color"))
    if "label" in fields:
        fields.setdefault("type", fields["label"])
    if isinstance(box := fields.get("box"), Mapping):  # As a transformers pipeline gives it.
        fields["box"] = [_plain(box.get(edge)) for edge in ("xmin", "ymin", "xmax", "ymax")]
    mask = entry.get("mask")
    if mask is not None and not isinstance(mask, str):
        mask = mask.detach().cpu().float() if hasattr(mask, "cpu") else mask
        pixels = np.asarray(mask, float) > 0.5
        pixels = pixels[0] if pixels.shape[:-2] == (1,) else pixels
        if pixels.shape != image.size[::-1]:
            raise ValueError(f"its mask has the shape {pixels.shape}, not {image.size[::-1]}")
        fields.setdefault("box", mask_box(pixels) or (0, 0, 0, 0))
        mask = encode_mask(pixels)
    found = msgspec.convert(fields, _Object)
    if found.box[2] < found.box[0] or found.box[3] < found.box[1]:
        raise ValueError(f"its box {list(found.box)} ends before it starts")
    return Part("", str(found.type), found.colour, found.box, found.score, found.properties, mask)


def _plain(value: Any) -> Any:
    """Python's own numbers and lists in place of NumPy's and torch's."""
    if _is_list(value):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value
