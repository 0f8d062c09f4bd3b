"""Scene files: JSON Lines, one scene a line."""

import gc
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from numbers import Integral
from typing import Annotated, Any

import msgspec

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_text, write_bytes
from hybrid.formats.names import spelt
from hybrid.notes import note, some
from hybrid.scene import Chain, Numbered, Properties, Scene

MAX_OBJECTS = 10_000
"""In one scene. The relations between them grow with the square of this."""

_Name = str | int | float
_Triple = tuple[_Name, _Name, _Name]
_Value = str | int | float | bool | None


class _Object(msgspec.Struct, gc=False):
    type: _Name
    id: _Name | None = None
    colour: _Name | None = None
    color: _Name | None = None
    box: tuple[float, float, float, float] | None = None
    score: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    properties: dict[str, _Value] | None = None
    mask: str | None = msgspec.field(default=None, name="mask_rle")


_Side = Annotated[int, msgspec.Meta(gt=0, le=1_000_000)]


class _Line(msgspec.Struct, gc=False):
    id: _Name
    objects: Annotated[list[_Object], msgspec.Meta(max_length=MAX_OBJECTS)]
    label: _Value = None
    size: tuple[_Side, _Side] | None = None
    relations: msgspec.Raw = msgspec.Raw()
    chains: tuple[Chain, ...] = ()
    properties: dict[str, _Value] | None = None


class _Related(msgspec.Struct):
    relations: list[_Triple] | None


class _ExactObject(_Object, forbid_unknown_fields=True):
    pass


class _ExactLine(_Line, forbid_unknown_fields=True):
    objects: Annotated[list[_ExactObject], msgspec.Meta(max_length=MAX_OBJECTS)]  # type: ignore[assignment]


_EXACT, _LENIENT = (msgspec.json.Decoder(kind, strict=False) for kind in (_ExactLine, _Line))
_TRIPLE, _RELATED = msgspec.json.Decoder(_Triple), msgspec.json.Decoder(_Related)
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
    contents = []
    ignored: dict[str, None] = {}
    decode, names = _decoder(ignored), _Names()
    relations: dict[str, int] = defaultdict(count().__next__)
    triples = _Triples()
    among = lru_cache(64)(lambda ids: _Pairs(ids, names, relations, triples))
    for place, text in _entries(read_text(path), path):
        try:
            line = decode(text)
            name = as_name(line.id)
            _tidy(line.objects, names)
            ids, stated = _ids(line), bytes(line.relations)
            pairs = among(ids).read(stated, name) if stated else []
            if name in scenes:
                raise ValueError(f'an earlier scene also has the id "{name}"')
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise HybridError(f"{path}:{place}: {_cause(error)}.") from error
        label = None if line.label is None else as_name(line.label) or None
        properties = _properties(line.properties) if line.properties else {}
        scenes[name] = Scene(name, (), label, line.size, {}, line.chains, properties)
        contents.append((line.objects, pairs))
    if not scenes:
        raise HybridError(f"{path}: there are no scenes in this file.")
    if ignored:
        note(f"{path}: ignoring keys that a scene file does not have: {some(list(ignored), 10)}.")
    given = tuple(relations)
    for scene, (rows, pairs) in zip(scenes.values(), contents, strict=True):
        scene.defer(rows, Numbered(given, pairs))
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
        return spelt(value.strip())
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
            ignored.update(
                (key, None) for key in used if key not in _Object.__struct_encode_fields__
            )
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


def _tidy(objects: list[_Object], names: "_Names") -> None:
    """Check `objects`, and give them the attributes of the parts that they stand for."""
    for index, entry in enumerate(objects, 1):
        entry.id = f"o{index}" if entry.id is None else names[entry.id]
        entry.type, box = names[entry.type], entry.box
        if not entry.type:
            raise ValueError(f'object "{entry.id}" has an empty type')
        if box and not (-1e9 < box[0] <= box[2] < 1e9 and -1e9 < box[1] <= box[3] < 1e9):
            raise ValueError(
                f'object "{entry.id}" has the box {[_number(edge) for edge in box]}, '
                "but a box is [x1, y1, x2, y2] with x1 <= x2 and y1 <= y2"
            )
        colour: _Value = entry.color if entry.colour is None else entry.colour
        if entry.properties:  # A whole number serves as a name too, however it is written.
            given = _properties(entry.properties).items()
            entry.properties = {k: v if isinstance(v, str) else _number(v) for k, v in given}
            if colour is None:
                colour = entry.properties.pop("colour", None)
        entry.colour = None if colour is None else names[colour] or None


def _ids(line: _Line) -> tuple[Any, ...]:
    names = tuple([entry.id for entry in line.objects])
    ids = set(names)
    if len(ids) < len(names):
        raise ValueError(f'two objects have the id "{max(names, key=names.count)}"')
    for chain in line.chains:
        if chain.subject not in ids or chain.object not in ids:
            raise ValueError(f'a chain joins "{chain.subject}" and "{chain.object}", not both here')
    return names


class _Names(dict[_Value, str]):
    """`as_name`, remembered."""

    def __missing__(self, value: _Value) -> str:
        name = self[value] = as_name(value)
        return name


class _Triples(dict[bytes, _Triple]):
    """A relation's text, as `_Pairs` cuts it out, decoded."""

    def __missing__(self, text: bytes) -> _Triple:
        triple = self[text] = _TRIPLE.decode(text.lstrip(b", \t\r\n") + b"]")
        return triple


class _Pairs(dict[bytes, int]):
    """The relations among objects with certain ids, as the pairs of `Numbered`.

    Relations are most of a file, and scenes that name their objects alike repeat the same few
    hundred. So their JSON is only cut into triples, and each text is decoded when first met.
    """

    def __init__(
        self, ids: Sequence[str], names: _Names, relations: dict[str, int], triples: _Triples
    ) -> None:
        self._index = {name: at for at, name in enumerate(ids)}
        self._names, self._relations, self._triples = names, relations, triples
        self._familiar = False

    def read(self, text: bytes, scene: str) -> list[int]:
        """The pairs in a scene's `text`."""
        if self._familiar and text.startswith(b"["):
            triples = text.split(b"]")
            if not (triples.pop() or triples.pop().strip()):
                triples[:1] = [first[1:] for first in triples[:1]]
                try:
                    return list(map(self.__getitem__, triples))
                except (KeyError, msgspec.DecodeError):
                    pass  # A name has a bracket in it, or not all are triples of these objects.
        self._familiar = True
        return list(self._whole(text, scene))

    def __missing__(self, text: bytes) -> int:
        pair = self[text] = self._pair(*self._triples[text])
        return pair

    def _whole(self, text: bytes, scene: str) -> Iterator[int]:
        for triple in _RELATED.decode(b'{"relations":%b}' % text).relations or ():
            try:
                yield self._pair(*triple)
            except KeyError as error:
                subject, target, name = map(as_name, triple)
                if (subject, name) != (scene, "contain") or target not in self._index:
                    raise ValueError(
                        f'the relation {list(triple)} names "{error.args[0]}", which is no object '
                        "of this scene; a relation is [subject, object, name]"
                    ) from None

    def _pair(self, subject: _Name, target: _Name, name: _Name) -> int:
        index, names, size = self._index, self._names, len(self._index)
        within = index[names[subject]] * size + index[names[target]]
        return self._relations[names[name]] * size * size + within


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
