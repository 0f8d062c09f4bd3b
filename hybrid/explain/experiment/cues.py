"""Cues: what goes with a class in the learning images, and so may be what the model reads."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hybrid.explain.experiment.changes import Adjust
from hybrid.explain.experiment.options import ADDING, MOVING, RECOLOURING, exchange
from hybrid.explain.experiment.planner import Design, Planner
from hybrid.explain.experiment.sample import share
from hybrid.explain.experiment.stock import Stock
from hybrid.explain.reference import LINKED, NEGATIVE, Pattern, Subset, strengths
from hybrid.logic.bridge import atom, call
from hybrid.logic.rules import Rules
from hybrid.perception.qualities import GROUND, QUALITIES
from hybrid.statistics import Flags

TRIED = 4
"""For each class, so many of the objects that go with it most are tested."""

OBJECT, QUALITY, BACKGROUND = "object", "quality", "background"


@dataclass(frozen=True, eq=False)
class Cue(ABC):
    """Something that is commoner where the model says `label`."""

    stock: Stock = field(repr=False)
    label: str
    has: Flags = field(repr=False)
    """For each learning image."""

    kind = OBJECT
    removable = False
    """Whether it can be taken from an image, as well as given."""
    damages = False
    """Whether giving it alters the subject too, which no control can match."""

    @property
    def of_subject(self) -> bool:
        """Whether it is known to be the subject, or a part of it."""
        reference = self.stock.images.reference
        return (
            self.kind == OBJECT
            and bool(reference.words)
            and self.words[0] not in reference.background
        )

    @property
    def topic(self) -> str:
        """What is changed, whatever the class and the direction."""
        return self.kind

    @cached_property
    def strength(self) -> float:
        """How closely it goes with the class."""
        return float(strengths(self.has[None], self.stock.images.said == self.label)[0])

    @property
    @abstractmethod
    def words(self) -> tuple[str, ...]:
        """The types, values or qualities that it is about."""

    @property
    @abstractmethod
    def rule(self) -> Rules | None:
        """The rule that gives the class wherever the cue is, if words can say where."""

    @abstractmethod
    def design(self, at: int, turn: int, staying: frozenset[str]) -> Design | None:
        """How to give it to the image at `at`, or take it away. Types `staying` are left alone."""


@dataclass(frozen=True, eq=False)
class ObjectCue(Cue):
    """Objects of some type, colour or position, or a number of them."""

    pattern: Pattern
    removable = True

    @property
    def topic(self) -> str:
        return repr(self.pattern)

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(value for _, value in self.pattern[1])

    @cached_property
    def rule(self) -> Rules:
        return pattern_rule(self.pattern, self.label)

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self.rule, 0, self.stock)

    def design(self, at: int, turn: int, staying: frozenset[str]) -> Design | None:
        scene, planner = self.stock.scene(at), self._planner
        if self.of_subject and {part.type for part in self.stock.subject(scene)} == {*self.words}:
            return None  # An image with no subject must still get some class, which shows nothing.
        if self.has[at]:  # The last condition is the one that tells it from plainer cues.
            design = next(planner.breaking(scene, planner.conditions[-1], turn), None)
            gone = design.plan[0].parts if design else ()
            return design if sum(share(part, scene) for part in gone) < 0.5 else None
        return next(planner.meeting(scene, (RECOLOURING, MOVING, ADDING), turn), None)


@dataclass(frozen=True, eq=False)
class QualityCue(Cue):
    """A quality of the whole image, on one side of a threshold."""

    name: str
    above: bool
    threshold: float
    kind = QUALITY
    damages = True

    @property
    def topic(self) -> str:
        return self.name

    @property
    def words(self) -> tuple[str, ...]:
        word = QUALITIES[self.name].word(self._usual[self.label])
        return (self.name, word) if word else (self.name,)

    @property
    def rule(self) -> Rules:
        test = f"measure(A,{self.name},{'>' if self.above else '<'},{self.threshold:.9f})"
        return class_rule(test, self.label)

    @cached_property
    def _usual(self) -> dict[str, float]:
        said, values = self.stock.images.said, self.stock.images.values(self.name)
        return {label: float(np.median(values[said == label])) for label in set(said.tolist())}

    def design(self, at: int, turn: int, staying: frozenset[str]) -> Design | None:
        """No further than to what is usual in the class, or any model would give way."""
        scene, own = self.stock.images.scenes[at], self.stock.images.said[at]
        change, like = (Adjust.of(scene, self.name, self._usual[of]) for of in (self.label, own))
        imitation = self.above and QUALITIES[self.name].fades
        if change is None or change.raises != self.above or imitation:
            return None
        return Design((change,), (like,) if like else None)


@dataclass(frozen=True, eq=False)
class BackgroundCue(Cue):
    """The backgrounds of the images that get a class."""

    types: tuple[str, ...]
    """The words that go with those, the closest first."""
    ground: tuple[str, str] | None
    """Where there are none, perhaps a property of the ground, and its value."""
    kind = BACKGROUND

    @property
    def words(self) -> tuple[str, ...]:
        return self.types or ("background", *(self.ground or ())[1:])

    @property
    def rule(self) -> Rules | None:
        if self.types:
            return pattern_rule((1, (("type", self.types[0]),)), self.label)
        return self.ground and class_rule(
            f"quality(A,{atom(self.ground[1])},{self.ground[0]})", self.label
        )

    def design(self, at: int, turn: int, staying: frozenset[str]) -> Design | None:
        """The control has a background of the image's own class, and so the same seam."""
        stock, said = self.stock, self.stock.images.said
        others = stock.outlined & (np.arange(len(said)) != at)
        sides = self.has & (said == self.label), ~self.has & (said == said[at])
        donors = [np.flatnonzero(side & others) for side in sides]
        scene = stock.scene(at)
        if not all(map(len, donors)) or not stock.outlined[at]:
            return None
        plan, control = (exchange(stock, scene, int(d[turn % len(d)]), staying) for d in donors)
        return Design((plan,), (control,))


def cues_for(stock: Stock, label: str) -> Iterator[Cue]:
    """What is worth testing for one class."""
    yield from _objects(stock, label)
    yield from quality_cues(stock, label, stock.images.said == label)
    yield _background(stock, label)


def pattern_rule(pattern: Pattern, label: str) -> Rules:
    """The rule that gives `label` wherever the pattern holds."""
    return Rules.from_term(call("api/cues", "rule", *pattern, label))


def quality_cues(stock: Stock, label: str, wanted: Flags) -> Iterator[QualityCue]:
    """For each quality, the threshold that best tells `wanted`, if any does."""
    for name in QUALITIES:
        values = stock.images.values(name)
        if np.isnan(values).any() or len(levels := np.unique(values)) < 2:
            continue
        cuts = ((levels[1:] + levels[:-1]) / 2)[:: 1 + len(levels) // 256]
        found = strengths(values > cuts[:, None], wanted)
        if abs(found[best := np.abs(found).argmax()]) >= LINKED:
            above = bool(found[best] > 0)
            cut = rounded_between(
                values[values < cuts[best]].max(), values[values > cuts[best]].min()
            )
            yield QualityCue(stock, label, (values > cut) == above, name, above, cut)


def _objects(stock: Stock, label: str) -> Iterator[ObjectCue]:
    images, given = stock.images, stock.images.said == label
    patterns: list[Pattern]
    if images.reference.words:
        types = images.types_with(given)
        marks = [name for name in types if name in stock.background - stock.surroundings]
        subject = [name for name in types if name not in stock.background]
        patterns = [(1, (("type", name),)) for name in (*marks[:TRIED], *subject[: TRIED // 2])]
    elif label.casefold() == NEGATIVE:
        patterns = []
    else:
        # The cue that a true concept hides shows among the images of one true label.
        strata = [images.labelled & ((images.truth == label) == true) for true in (False, True)]
        ranked = [
            ranked_patterns(images, given, among) for among in ([np.ones_like(given)], strata)
        ]
        patterns = list(dict.fromkeys([*ranked[0][:TRIED], *ranked[1][: TRIED // 2]]))
    return (ObjectCue(stock, label, images.patterns[p], p) for p in patterns)


def ranked_patterns(images: Subset, wanted: Flags, strata: list[Flags]) -> list[Pattern]:
    """The patterns that go with `wanted`, the closest first, less those that only add detail."""
    if not (patterns := list(images.patterns)):
        return []
    matrix = np.array(list(images.patterns.values()))
    strength = sum(strengths(matrix[:, among], wanted[among]) for among in strata)
    length = np.array([len(description) + (count > 1) for count, description in patterns])
    length = length - 0.5 * np.array(["type" in dict(description) for _, description in patterns])
    order = np.argsort(-strength * (1 - 0.02 * length), kind="stable")[: 10 * TRIED]
    kept: list[int] = []
    for row in order[np.asarray(strength)[order] >= LINKED].tolist():
        count, description = patterns[row]
        plainer = (patterns[other] for other in kept)
        if not any(fewer <= count and set(said) <= set(description) for fewer, said in plainer):
            kept.append(row)
    return [patterns[row] for row in kept]


def _background(stock: Stock, label: str) -> BackgroundCue:
    images, given = stock.images, stock.images.said == label
    if types := [name for name in images.types_with(given) if name in stock.surroundings][:TRIED]:
        has = images.patterns[1, (("type", types[0]),)]
        return BackgroundCue(stock, label, has, tuple(types), None)
    grounds = [
        {(a, str(s.properties[a])) for a in GROUND if a in s.properties} for s in images.scenes
    ]
    cues = [
        BackgroundCue(stock, label, np.array([ground in one for one in grounds]), (), ground)
        for ground in sorted(set().union(*grounds), reverse=True)
    ]
    best = max(cues, key=lambda cue: cue.strength, default=None)
    return (
        best if best and best.strength >= LINKED else BackgroundCue(stock, label, given, (), None)
    )


def class_rule(literal: str, label: str) -> Rules:
    """The rule that gives `label` where some literals about the scene A hold."""
    return Rules.from_term(f"[rule([type(A,{atom(label)}):1.0],[object(A),{literal}])]")


def rounded_between(one: float, other: float) -> float:
    """Their middle, with as few digits as keep it between them."""
    middle, rounded = (one + other) / 2, (round(float(one + other) / 2, n) for n in range(9))
    return next((x for x in rounded if abs(x - middle) < abs(one - middle)), middle)
