"""Planning changes that reverse a rule, and like ones that do not. Prolog judges each plan."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from hybrid.explain.experiment.changes import Change, Plan
from hybrid.explain.experiment.options import (
    BREAKING,
    DONORS,
    MEETING,
    Group,
    Occasion,
    Way,
    by_type,
    unique,
)
from hybrid.explain.experiment.placing import patch_like
from hybrid.explain.experiment.stock import Stock
from hybrid.logic.facts import Facts, Grounding, ground
from hybrid.logic.rules import Condition, Rules
from hybrid.perception.retouching import area, box_of
from hybrid.scene import Part, Scene
from hybrid.statistics import Flags

MOST_PARTS = 6
"""Objects that are each tried by themselves."""
MOST_OPTIONS = 256


@dataclass(frozen=True)
class Design:
    """A change to test, and a like change that should not matter."""

    plan: Plan
    control: Plan | None


@dataclass(frozen=True)
class Planner:
    """Plans for the rule at `position` of `program`."""

    program: Rules
    position: int
    stock: Stock
    staying: frozenset[str] = frozenset()
    """The marks that the model is known to depend on."""

    @cached_property
    def conditions(self) -> list[Condition]:
        """Those that an image can be made to break."""
        found = [c for c in self._conditions if c.kind in BREAKING]
        return [c for c in found if c.kind != "object"] or found[-1:]

    @cached_property
    def _conditions(self) -> tuple[Condition, ...]:
        return self.stock.images.reference.conditions(self.program)[self.position]

    @cached_property
    def _holds(self) -> Flags:
        decisions = self.stock.images.facts.decide(self.program)
        return np.array([self.position in decision.fired for decision in decisions], bool)

    def ground(self, scene: Scene) -> Grounding:
        """How the rule meets `scene`."""
        return ground(self.program, self.position, scene)

    def breaking(self, scene: Scene, condition: Condition, turn: int = 0) -> Iterator[Design]:
        """Of each way, one that breaks the rule for want of `condition`; `turn` picks donors."""
        grounding = self.ground(scene)
        groups = self._groups(scene, grounding, condition)
        occasion = self._occasion(scene, groups, False, turn)
        for way in BREAKING[condition.kind]:
            for change in islice(self._where(scene, way.options(occasion), False), MOST_PARTS):
                unmet = set(self.ground(change.of_scene(scene)).unmet)
                if condition.kind in ("type", "object") or unmet & set(condition.positions):
                    yield self._design(way, occasion, change, grounding)
                    break

    def meeting(
        self, scene: Scene, ways: Sequence[Way] = MEETING, turn: int = 0
    ) -> Iterator[Design]:
        """A design of each of the `ways`, after which the rule, which fails in `scene`, holds."""
        grounding = self.ground(scene)
        named = [part for group in grounding.parts for part in group]
        few = _distinct([*named, *scene.objects])[:MOST_PARTS]
        groups = unique([*[(part,) for part in few], *by_type(scene.objects), scene.objects])
        occasion = self._occasion(scene, groups, True, turn)
        for way in ways:
            for change in islice(self._where(scene, way.options(occasion), True), 1):
                yield self._design(way, occasion, change, grounding)

    def _design(self, way: Way, occasion: Occasion, change: Change, before: Grounding) -> Design:
        """The control is done to what the rule does not mention, and leaves it as it was."""
        scene, spare = occasion.scene, list[Group]()
        if change.parts:
            taken = [*before.involved, *change.parts]
            # Where regions fill the image, each may matter; a patch is of no one region.
            others = () if self._regions else scene.objects
            size = area(box_of(change.parts[0]))
            unlike = {p.id: abs(math.log(area(box_of(p)) / size)) for p in others if p not in taken}
            alike = sorted(
                (p for p in others if unlike.get(p.id, 9) < 1.4), key=lambda p: unlike[p.id]
            )
            spare += [tuple(alike[: len(change.parts)])] * bool(alike)
            if patch := patch_like(change.parts, scene, taken):
                spare.append((patch,))
        occasion = replace(occasion, groups=spare)
        options = way.controls(occasion, change) if way.controls else way.options(occasion)
        control = next(self._where(scene, options, not before.unmet), None)
        return Design((change,), (control,) if control else None)

    def _groups(self, scene: Scene, grounding: Grounding, condition: Condition) -> list[Group]:
        """The objects that may bear on `condition`: each, and with all that could stand in."""
        variables: Iterable[int] = condition.variables
        if condition.kind == "count":  # Those that it counts are its own.
            shared = {v for c in self._conditions for v in c.variables}
            variables = set(range(len(grounding.parts))) - shared
        parts = _distinct([part for v in variables for part in grounding.parts[v]])
        if not parts or condition.kind == "negation":
            return unique([*by_type(scene.objects), *[(p,) for p in scene.objects[:MOST_PARTS]]])
        parts.sort(key=lambda part: area(box_of(part)))
        involved = _distinct([*parts, *grounding.involved])
        return unique(
            [
                *[(part,) for part in parts[:MOST_PARTS]],
                *[tuple(parts[:count]) for count in range(2, len(parts) + 1)],
                *[tuple(p for p in involved if p.type == part.type) for part in parts],
                *[tuple(p for p in involved if p.colour == part.colour) for part in parts],
                tuple(involved),
            ]
        )

    def _occasion(self, scene: Scene, groups: list[Group], holds: bool, turn: int) -> Occasion:
        wanted, alike = (
            np.roll(np.flatnonzero(side & self.stock.usable), -turn * DONORS // 2)[:DONORS].tolist()
            for side in (self._holds == holds, self._holds != holds)
        )
        return Occasion(self.stock, scene, groups, wanted, alike, self._lent, self.staying)

    def _lent(self, at: int) -> list[Group]:
        """The parts by which a donor meets the rule, or breaks a negation: few, and then more."""
        grounding = self.ground(self.stock.scene(at))
        parts = _distinct([part for group in grounding.parts for part in group])[:MOST_PARTS]
        wholes = by_type(_distinct([*parts, *grounding.involved])) if self._regions else []
        counted = [tuple(parts[:count]) for count in range(2, len(parts) + 1)]
        return unique([*wholes, *[(part,) for part in parts], *counted])

    @property
    def _regions(self) -> bool:
        """Whether one thing may be several parts, and the parts may fill the image."""
        return bool(self.stock.images.reference.words)

    def _where(self, scene: Scene, changes: Iterable[Change], holds: bool) -> Iterator[Change]:
        """The changes after which the rule holds, or after which it does not."""
        changes, count = islice(changes, MOST_OPTIONS), 2
        while batch := list(islice(changes, count)):
            decisions = Facts(change.of_scene(scene) for change in batch).decide(self.program)
            for change, decision in zip(batch, decisions, strict=True):
                if (self.position in decision.fired) == holds:
                    yield change
            count *= 4


def _distinct(parts: Iterable[Part]) -> list[Part]:
    return list({part.id: part for part in parts}.values())
