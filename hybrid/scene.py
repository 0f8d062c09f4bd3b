"""Scene: the one type that perception makes and logic reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

Box = tuple[float, float, float, float]
"""x1, y1, x2, y2 in pixels; y grows downwards."""

Properties = Mapping[str, str | float]
"""An attribute's name to a word or a number."""

MIN_SCORE = 0.5
"""Detections that score less are left out, unless the user says otherwise."""


@dataclass(frozen=True, slots=True)
class Part:
    """One object in an image, or one track in a video."""

    id: str
    type: str
    colour: str | None = None
    box: Box | None = None
    score: float | None = None
    properties: Properties = field(default_factory=dict)
    mask: str | None = field(default=None, compare=False, repr=False)
    """The `counts` of a compressed COCO run-length encoding, at the scene's size."""


@dataclass(frozen=True, slots=True)
class Chain:
    """The successive relations between two tracks, or the states of one.

    `start` is the last frame of the first state, just before the first change: the time that
    `T1 < T2` compares. A chain of one state has no change, and starts when that state does.
    """

    subject: str
    object: str
    states: tuple[str, ...]
    start: int


class Numbered(NamedTuple):
    """A scene's stated relations as numbers."""

    names: Sequence[str]
    pairs: Sequence[int]
    """(R * N + I) * N + J where relation R holds from object I to object J, of N objects."""


class Deferred:
    """Lets a scene from a file leave `objects` and `relations` unbuilt until they are asked for.

    Building them takes longer than learning a rule, which needs only `rows` and `numbered`.
    """

    __slots__ = ("_numbered", "_rows")
    _numbered: Numbered
    _rows: Sequence[Any]
    objects: tuple[Part, ...]
    relations: Mapping[str, tuple[tuple[str, str], ...]]

    def defer(self, rows: Sequence[Any], numbered: Numbered) -> None:
        """Give a new scene its contents. Each of `rows` has the attributes of a `Part`."""
        object.__setattr__(self, "_rows", rows)
        object.__setattr__(self, "_numbered", numbered)
        object.__delattr__(self, "objects")
        object.__delattr__(self, "relations")

    @property
    def rows(self) -> Sequence[Part]:
        """`objects`, or stand-ins to read their attributes from."""
        return getattr(self, "_rows", None) or self.objects

    @property
    def numbered(self) -> Numbered:
        """`relations`, as numbers."""
        if deferred := getattr(self, "_numbered", None):
            return deferred
        count = len(self.objects)
        index = {part.id: at for at, part in enumerate(self.objects)} if self.relations else {}
        pairs = [
            (number * count + index[subject]) * count + index[target]
            for number, own in enumerate(self.relations.values())
            for subject, target in own
        ]
        return Numbered(tuple(self.relations), pairs)

    def _built(self, name: str) -> Any:
        if name == "objects":
            return tuple(
                Part(r.id, r.type, r.colour, r.box, r.score, r.properties or {}, r.mask)
                for r in self._rows
            )
        (names, pairs), ids = self._numbered, [row.id for row in self._rows]
        found: list[list[tuple[str, str]]] = [[] for _ in names]
        for pair in pairs:
            row, target = divmod(pair, len(ids))
            found[row // len(ids)].append((ids[row % len(ids)], ids[target]))
        return dict(zip(names, map(tuple, found), strict=True))

    if not TYPE_CHECKING:  # Or any misspelt attribute would pass.

        def __getattr__(self, name):
            if name in ("objects", "relations"):
                object.__setattr__(self, name, self._built(name))
            return object.__getattribute__(self, name)


@dataclass(frozen=True, slots=True)
class Scene(Deferred):
    """An image or a video, as the objects in it."""

    id: str
    objects: tuple[Part, ...] = ()
    label: str | None = None
    size: tuple[int, int] | None = None
    relations: Mapping[str, tuple[tuple[str, str], ...]] = field(default_factory=dict)
    """Name to (subject, object) ids. A name given here, even with no pairs, is not derived."""
    chains: tuple[Chain, ...] = ()
    properties: Properties = field(default_factory=dict)
    """Of the whole image, such as its brightness."""

    def confident(self, min_score: float = MIN_SCORE) -> "Scene":
        """This scene without the detections that score under `min_score`."""
        doubtful = {p.id for p in self.rows if p.score is not None and p.score < min_score}
        return self.without(doubtful) if doubtful else self

    def without(self, ids: set[str]) -> "Scene":
        """This scene without some objects, and without all that relates to them."""
        return replace(
            self,
            objects=tuple(part for part in self.objects if part.id not in ids),
            relations={
                name: tuple(pair for pair in pairs if ids.isdisjoint(pair))
                for name, pairs in self.relations.items()
            },
            chains=tuple(c for c in self.chains if ids.isdisjoint((c.subject, c.object))),
        )
