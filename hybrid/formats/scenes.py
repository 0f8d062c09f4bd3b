"""Scene files: JSON Lines, one scene a line."""

import gc
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from numbers import Integral
from typing import Annotated, Any

import msgspec

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_text, write_bytes
from hybrid.notes import note, some
from hybrid.scene import Chain, Part, Properties, Scene

MAX_OBJECTS = 10_000
"""In one scene. The relations between them grow with the square of this."""

_Name = str | int | float
_Value = str | int | float | bool | None


class _Object(msgspec.Struct, gc=False):
    type: _Name
    id: _Name | None = None
    colour: _Name | None = None
    color: _Name | None = None
    box: tuple[float, float, float, float] | None = None
    score: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    properties: dict[str, _Value] | None = None
    mask_rle: str | None = None


_Side = Annotated[int, msgspec.Meta(gt=0, le=1_000_000)]


class _Line(msgspec.Struct, gc=False):
    id: _Name
    objects: Annotated[list[_Object], msgspec.Meta(max_length=MAX_OBJECTS)]
    label: _Value = None
    size: tuple[_Side, _Side] | None = None
    relations: list[tuple[_Name, _Name, _Name]] | None = None
    chains: tuple[Chain, ...] = ()
    properties: dict[str, _Value] | None = None


class _ExactObject(_Object, forbid_unknown_fields=True):
    pass


class _ExactLine(_Line, forbid_unknown_fields=True):
    objects: Annotated[list[_ExactObject], msgspec.Meta(max_length=MAX_OBJECTS)]  # type: ignore[assignment]


_EXACT, _LENIENT = (msgspec.json.Decoder(kind, strict=False) for kind in (_ExactLine, _Line))
_KEYS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_OBJECT_KEYS = msgspec.json.Decoder(list[dict[str, msgspec.Raw]])


@contextmanager
def _without_collection() -> Iterator[None]:
    """Scenes hold no cycles, and looking for them among millions of pairs doubles the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_without_collection()
def read_scenes(path: StrPath) -> list[Scene]:
    """The scenes in a file. A relation name that one scene gives counts as given in all."""
    scenes: dict[str, Scene] = {}
    relations = []
    ignored: dict[str, None] = {}
    decode = _decoder(ignored)
    for place, text in _entries(read_text(path), path):
        try:
            line = decode(text)
            parts = tuple([_part(entry, index) for index, entry in enumerate(line.objects, 1)])
            given = _relations(line, parts)
            name = as_name(line.id)
            if name in scenes:
                raise ValueError(f'an earlier scene also has the id "{name}"')
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise HybridError(f"{path}:{place}: {_cause(error)}.") from error
        label = None if line.label is None else as_name(line.label) or None
        properties = _properties(line.properties)
        scenes[name] = Scene(name, parts, label, line.size, given, line.chains, properties)
        relations.append(given)
    if not scenes:
        raise HybridError(f"{path}: there are no scenes in this file.")
    if ignored:
        note(f"{path}: ignoring keys that a scene file does not have: {some(list(ignored), 10)}.")
    names = dict.fromkeys(name for given in relations for name in given)
    for given in relations:
        if len(given) < len(names):
            given.update({name: () for name in names if name not in given})
    return list(scenes.values())


def write_scenes(path: StrPath, scenes: Iterable[Scene], *, masks: bool = False) -> None:
    """Write scenes atomically, with their masks if asked."""
    lines = (msgspec.json.encode(scene_json(scene, masks)) for scene in scenes)
    write_bytes(path, (msgspec.json.format(line, indent=0) + b"\n" for line in lines))


def scene_json(scene: Scene, masks: bool = False) -> dict[str, Any]:
    """A scene as it stands in a file."""
    objects = [
        _without_none(
            id=part.id,
            type=part.type,
            colour=part.colour,
            box=part.box and [_number(edge) for edge in part.box],
            score=None if part.score is None else float(part.score),
            properties=_written(part.properties),
            mask_rle=part.mask if masks else None,
        )
        for part in scene.objects
    ]
    relations = [[*pair, name] for name, pairs in scene.relations.items() for pair in pairs]
    return _without_none(
        id=scene.id,
        label=scene.label,
        size=scene.size and [int(side) for side in scene.size],
        objects=objects,
        properties=_written(scene.properties),
        relations=relations or None,
        chains=scene.chains or None,
    )


def as_name(value: _Value) -> str:
    """A JSON value as a name: 3, 3.0 and "3" are the same one."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower()


def _decoder(ignored: dict[str, None]) -> Callable[[str | msgspec.Raw], _Line]:
    """Other keys are allowed, but are added to `ignored`: one may be "bbox" for "box"."""

    def decode(text: str | msgspec.Raw) -> _Line:
        try:
            return _EXACT.decode(text)
        except msgspec.ValidationError:
            line, keys = _LENIENT.decode(text), _KEYS.decode(text)
            ignored.update((key, None) for key in keys if key not in _Line.__struct_fields__)
            used = (key for entry in _OBJECT_KEYS.decode(keys["objects"]) for key in entry)
            ignored.update((key, None) for key in used if key not in _Object.__struct_fields__)
            return line

    return decode


def _entries(text: str, path: StrPath) -> Iterator[tuple[int | str, str | msgspec.Raw]]:
    if text.lstrip().startswith("["):
        try:
            entries = msgspec.json.decode(text, type=list[msgspec.Raw])
        except (msgspec.DecodeError, RecursionError) as error:
            raise HybridError(f"{path}: {_cause(error)}.") from error
        yield from ((f" scene {number}", entry) for number, entry in enumerate(entries, 1))
    else:
        lines = io.StringIO(text, None) if "\r" in text else text.split("\n")
        for number, line in enumerate(lines, 1):
            if line and not line.isspace():
                yield number, line


def _part(entry: _Object, index: int) -> Part:
    name = f"o{index}" if entry.id is None else as_name(entry.id)
    kind, box = as_name(entry.type), entry.box
    if not kind:
        raise ValueError(f'object "{name}" has an empty type')
    if box and not (-1e9 < box[0] <= box[2] < 1e9 and -1e9 < box[1] <= box[3] < 1e9):
        raise ValueError(
            f'object "{name}" has the box {[_number(edge) for edge in box]}, '
            "but a box is [x1, y1, x2, y2] with x1 <= x2 and y1 <= y2"
        )
    colour = entry.color if entry.colour is None else entry.colour
    properties = {}
    if entry.properties:  # A whole number serves as a name too, however it is written.
        given = _properties(entry.properties).items()
        properties = {k: v if isinstance(v, str) else _number(v) for k, v in given}
    if colour is None:
        colour = properties.pop("colour", None)
    colour = None if colour is None else as_name(colour) or None
    return Part(name, kind, colour, box, entry.score, properties, entry.mask_rle)


def _relations(line: _Line, parts: tuple[Part, ...]) -> dict[str, tuple[tuple[str, str], ...]]:
    ids = dict.fromkeys([part.id for part in parts])
    if len(ids) < len(parts):
        names = [part.id for part in parts]
        raise ValueError(f'two objects have the id "{max(names, key=names.count)}"')
    for chain in line.chains:
        if chain.subject not in ids or chain.object not in ids:
            raise ValueError(f'a chain joins "{chain.subject}" and "{chain.object}", not both here')
    if not line.relations:
        return {}
    known = _pairs_among(tuple(ids))
    pairs = defaultdict(list)
    for subject, target, name in line.relations:
        try:
            pairs[name].append(known[subject][target])
        except KeyError:
            pair = as_name(subject), as_name(target)
            if pair[0] in ids and pair[1] in ids:
                pairs[name].append(known.setdefault(subject, {}).setdefault(target, pair))
            elif (pair[0], name) != (as_name(line.id), "contain") or pair[1] not in ids:
                raise ValueError(
                    f'the relation {[subject, target, name]} names "{pair[pair[0] in ids]}", which '
                    "is no object of this scene; a relation is [subject, object, name]"
                ) from None
    given: dict[str, tuple[tuple[str, str], ...]] = {}
    for name, found in pairs.items():
        if found:
            given[as_name(name)] = (*given.get(as_name(name), ()), *found)
    return given


@lru_cache(maxsize=64)
def _pairs_among(ids: tuple[str, ...]) -> dict[_Name, dict[_Name, tuple[str, str]]]:
    """The pairs met so far. Most files number each scene's objects alike, so scenes share them."""
    return {}


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    if isinstance(error, msgspec.DecodeError) and not isinstance(error, msgspec.ValidationError):
        return f"{error}; a scene file has one whole JSON object on each line"
    return str(error).replace("`$.", "`")


def _without_none(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _number(value: float) -> float:
    """Exactly, whatever the unit: rounding would change which boxes touch."""
    return int(value) if float(value).is_integer() else float(value)


def _written(properties: Properties) -> dict[str, str | float] | None:
    return {  # As Python's own types: a detector may have given NumPy's.
        name: str(v) if isinstance(v, str) else int(v) if isinstance(v, Integral) else float(v)
        for name, v in properties.items()
    } or None


def _properties(given: dict[str, _Value] | None) -> dict[str, str | float]:
    """Numbers stay numbers, and all else is a word."""
    return {
        name: as_name(value) if isinstance(value, str | bool) else value
        for name, value in (given or {}).items()
        if value is not None and value != ""
    }
