"""Scene: the one type that perception makes and logic reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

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


@dataclass(frozen=True, slots=True)
class Scene:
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
        doubtful = {p.id for p in self.objects if p.score is not None and p.score < min_score}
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
