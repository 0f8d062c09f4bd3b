"""Planning alterations that reverse a rule, and like ones that do not. Prolog judges each plan."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hybrid.explain.alterations import (
    PATCH,
    Add,
    Alteration,
    Move,
    Recolour,
    Remove,
    altered_scene,
    hidden,
    places,
    resized,
)
from hybrid.explain.reference import Reference
from hybrid.explain.retouching import cut, overlap
from hybrid.formats.images import open_image
from hybrid.logic.facts import Facts, Grounding, ground
from hybrid.logic.rules import Condition, Rules
from hybrid.perception.drawing import PALETTE
from hybrid.scene import Box, Part, Scene

Plan = tuple[Alteration, ...]

TESTABLE = ("type", "property", "relation", "count", "negation")
MOST_STEPS = 20
"""Objects that may be altered before a rule stops finding others to hold by."""
MOST_PARTS = 6
TRIED = 8
DONORS = 200
"""Reference images in which colours, and objects to add, are looked for."""


class Stock:
    """Colours and objects from the reference images, so that altered images stay like them."""

    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self.indexes = [
            index
            for index in reference.thinned(reference.distinct, DONORS)
            if (scene := reference.scenes[index]).size and all(part.box for part in scene.objects)
        ]
        self._paints: dict[str, NDArray[np.float64]] = {}

    @cached_property
    def facts(self) -> Facts:
        """The scenes at `indexes`."""
        return Facts(self.reference.scenes[index] for index in self.indexes)

    @cached_property
    def _kinds(self) -> Counter[tuple[str, str]]:
        return Counter((p.type, p.colour) for s in self.facts.scenes for p in s.objects if p.colour)

    def colours(self, part: Part) -> list[str]:
        """Other colours for `part`: first those that its type has in the reference images."""
        kinds = sorted(self._kinds.most_common(), key=lambda entry: entry[0][0] != part.type)
        names = dict.fromkeys([*(colour for (_, colour), _ in kinds), "blue", "orange"])
        return [name for name in names if part.colour not in (None, name)]

    def paint(self, colour: str) -> NDArray[np.float64]:
        """Red, green and blue, as the reference images have this colour."""
        if colour not in self._paints:
            self._paints[colour] = self._find(colour)
        return self._paints[colour]

    def _find(self, colour: str) -> NDArray[np.float64]:
        for index, scene in zip(self.indexes, self.facts.scenes, strict=True):
            for part in scene.objects:
                if part.colour == colour:
                    pixels = np.asarray(open_image(self.reference.paths[index]))
                    if (cutout := cut(pixels, scene, part)).trace.any():
                        return cutout.colour
        return np.array(PALETTE.get(colour, PALETTE["grey"]), float)


@dataclass(frozen=True)
class Planner:
    """Plans for the rule at `position` of `program`."""

    program: Rules
    position: int
    stock: Stock
    keeping: Rules | None = None
    """Other rules, of which one must still hold once this one is broken."""
    in_place: bool = False
    """Whether a moved object should stay in its quarter of the image, as far as it can."""

    @cached_property
    def conditions(self) -> list[Condition]:
        """Those that an image can be made to break."""
        conditions = self.program.conditions("brief")[self.position]
        typed = {v for c in conditions if c.kind in ("type", "property") for v in c.variables}
        found = [c for c in conditions if c.kind in TESTABLE]
        bare = [c for c in conditions if c.kind == "object" and typed.isdisjoint(c.variables)]
        return found or bare[-1:]

    def ground(self, scene: Scene) -> Grounding:
        """How the rule meets `scene`."""
        return ground(self.program, self.position, scene)

    def breaking(self, scene: Scene, condition: Condition) -> Plan | None:
        """Alterations after which the rule fails for want of `condition`, in every match."""
        if condition.kind == "property" and (together := self._shift(scene, condition)):
            return together
        for family in self._families(condition):
            plan: Plan = ()
            now = scene
            while len(plan) < MOST_STEPS and (step := self._step(now, condition, family)):
                plan, now = (*plan, step), step.of_scene(now)
                if self.ground(now).unmet:
                    return plan
        return None

    def meeting(self, scene: Scene) -> Iterator[Plan]:
        """A plan of each kind after which the rule, which fails in `scene`, holds."""
        named = [part for group in self.ground(scene).parts for part in group]
        parts = list({part.id: part for part in (*named, *scene.objects)}.values())[:MOST_PARTS]
        for family in (Recolour, Move, Remove, Add):
            options = list(self._options(family, scene, parts, None))
            plans: list[Plan] = [(option,) for option in options]
            if family is Remove:
                plans += [tuple(options[:count]) for count in range(2, len(options) + 1)]
            yield from self._where(scene, plans, holds=True)[:1]
        # A model may never have seen so many objects, so the new ones can take others' place.
        spare = tuple(Remove(part) for part in scene.objects if part not in named)
        if 0 < len(spare) <= 2:
            emptier = altered_scene(scene, spare)
            plans = [(*spare, addition) for addition in self._additions(emptier, None)]
            yield from self._where(scene, plans, holds=True)[:1]

    def control(self, scene: Scene, plan: Plan) -> Plan | None:
        """Like `plan`, but done to what the rule does not mention, and leaving it as it was."""
        grounding = self.ground(scene)
        holds = not grounding.unmet
        taken = {part.id for part in grounding.involved}
        taken |= {step.part.id for step in plan if not isinstance(step, Add)}
        control: Plan = ()
        for step in plan:
            if isinstance(step, Add):
                return None
            assert step.part.box
            now = altered_scene(scene, control)
            area = _area(step.part)
            spare = [p for p in now.objects if p.id not in taken and 0.25 < _area(p) / area < 4]
            spare.sort(key=lambda part: abs(math.log(_area(part) / area)))
            patches = [done.part for done in control if not isinstance(done, Add)]
            mentioned = [part for part in scene.objects if part.id in taken]
            if not isinstance(step, Recolour):  # A painted patch would be a new object.
                spare += _patch(step.part.box, now, [*scene.objects, *patches], len(control))
            clear = [p for p in spare if hidden(_box(p), [_box(m) for m in mentioned]) < 0.3]
            likes = [(like,) for part in clear for like in _like(step, part, now, self.stock)]
            if not (found := self._where(now, self._kept(now, likes), holds=holds)):
                break
            control += found[0]
            assert not isinstance(control[-1], Add)
            taken.add(control[-1].part.id)
        return control or None

    def _families(self, condition: Condition) -> tuple[type, ...]:
        return {
            "property": (Recolour, Move, Remove),
            "relation": (Recolour, Move),
            "count": (Remove, Add),
            "negation": (Recolour, Move, Add),
        }.get(condition.kind, (Remove,))

    def _shift(self, scene: Scene, condition: Condition) -> Plan | None:
        """Break a position by moving a whole arrangement, as moving one object would wreck it."""
        group = list(self.ground(scene).involved)
        for member in group:  # It grows, by whatever touches it.
            x1, y1, x2, y2 = _box(member)
            reach = x1 - 2, y1 - 2, x2 + 2, y2 + 2
            group += [p for p in scene.objects if p not in group and overlap(reach, _box(p))]
        if not 1 < len(group) <= MOST_PARTS or "position" not in condition.key:
            return None
        plans = [tuple(map(Move, group, boxes)) for boxes in _layouts(group, scene, scene)]
        for plan in self._where(scene, self._kept(scene, plans), holds=False)[:TRIED]:
            if set(self.ground(altered_scene(scene, plan)).unmet) & set(condition.positions):
                return plan
        return None

    def _kept(self, scene: Scene, plans: Sequence[Plan]) -> Sequence[Plan]:
        if self.keeping is None or not plans:
            return plans
        decisions = Facts(altered_scene(scene, plan) for plan in plans).decide(self.keeping)
        return [plan for plan, decision in zip(plans, decisions, strict=True) if decision.fired]

    def _step(self, scene: Scene, condition: Condition, family: type) -> Alteration | None:
        """An alteration that breaks the condition or else, as other matches remain, one match."""
        before = self.ground(scene)
        parts = self._subjects(scene, before, condition)
        options = self._kept(scene, [(o,) for o in self._options(family, scene, parts, condition)])
        breakers = self._where(scene, options, holds=False)
        for (option,) in breakers[:TRIED]:
            unmet = set(self.ground(option.of_scene(scene)).unmet)
            if condition.kind in ("type", "object") or unmet & set(condition.positions):
                return option
        if breakers or family is Add or condition.kind == "negation":
            return None
        for (option,) in options[:TRIED]:
            after = option.of_scene(scene)
            if len(self.ground(after).involved) < len(before.involved) and (
                # Moving or painting an object to no purpose must not pass for progress.
                family is Remove or self._alone_fails(option, scene, before, condition)
            ):
                return option
        return None

    def _alone_fails(
        self, option: Alteration, scene: Scene, before: Grounding, condition: Condition
    ) -> bool:
        matched = {part.id for group in before.parts for part in group}
        alone = scene.without({part.id for part in before.involved} - matched)
        return bool(set(self.ground(option.of_scene(alone)).unmet) & set(condition.positions))

    def _subjects(self, scene: Scene, grounding: Grounding, condition: Condition) -> list[Part]:
        """The objects whose alteration may bear on `condition`."""
        if condition.kind == "negation":
            return list(scene.objects)[:MOST_PARTS]
        variables = condition.variables
        if condition.kind == "count":
            shared = {v for c in self.program.conditions()[self.position] for v in c.variables}
            variables = tuple(v for v in range(len(grounding.parts)) if v not in shared)
        parts = {part.id: part for v in variables for part in grounding.parts[v]}
        if condition.kind == "count":
            # What the rule also names stays, or it would fail for another reason.
            named = {part.id for v in shared for part in grounding.parts[v]}
            parts = {key: part for key, part in parts.items() if key not in named} or parts
        return sorted(parts.values(), key=_area)[: 2 * MOST_PARTS]

    def _options(
        self, family: type, scene: Scene, parts: Sequence[Part], condition: Condition | None
    ) -> Iterator[Alteration]:
        if family is Remove:
            yield from map(Remove, parts)
        elif family is Recolour:
            for part in parts:
                yield from (Recolour(part, c, self.stock.paint) for c in self.stock.colours(part))
        elif family is Move:
            moves = []
            for part in parts:
                others = [other for other in scene.objects if other.id != part.id]
                boxes = [_box(other) for other in others]
                for rank, box in enumerate(places(_box(part), scene, others)):
                    strays = self.in_place and _halves_crossed(_box(part), box, scene)
                    moves.append((hidden(box, boxes), strays, rank, Move(part, box)))
            yield from (move for *_, move in sorted(moves, key=lambda entry: entry[:3]))
            yield from (Move(part, box) for part in parts for box in resized(_box(part)))
        else:
            yield from self._additions(scene, condition)

    def _additions(self, scene: Scene, condition: Condition | None) -> list[Add]:
        """Objects by which other images break `condition` or, without one, meet the rule."""
        groups: list[tuple[tuple[Part, ...], int, Scene]] = []
        donors = zip(self.stock.indexes, self.stock.facts.scenes, self._fires, strict=True)
        for index, donor, fires in donors:
            if fires == (condition is None) and len(groups) < 2 * TRIED:
                grounding = self.ground(donor)
                if condition is None or set(grounding.unmet) & set(condition.positions):
                    parts = {part.id: part for group in grounding.parts for part in group}
                    few = tuple(sorted(parts.values(), key=_area)[:MOST_PARTS])
                    groups += [((part,), index, donor) for part in few[:3]]
                    groups += [(few[:count], index, donor) for count in range(2, len(few) + 1)]
        taken = [_box(part) for part in scene.objects]
        covered = sum(map(_area, scene.objects))
        additions = [
            Add(parts_, boxes, self.stock.reference.paths[index], donor)
            for parts_, index, donor in groups
            for boxes in _layouts(parts_, donor, scene)
            # Whatever covers much of an image turns the model, and shows nothing.
            if sum(overlap(box, other) for box in boxes for other in taken) <= covered / 3
        ]
        return sorted(
            additions, key=lambda a: (max(hidden(b, taken) for b in a.boxes), len(a.parts))
        )

    @cached_property
    def _fires(self) -> list[bool]:
        return [self.position in d.fired for d in self.stock.facts.decide(self.program)]

    def _where(self, scene: Scene, plans: Sequence[Plan], *, holds: bool) -> list[Plan]:
        """The plans after which the rule holds, or after which it does not."""
        if not plans:
            return []
        decisions = Facts(altered_scene(scene, plan) for plan in plans).decide(self.program)
        return [
            p for p, d in zip(plans, decisions, strict=True) if (self.position in d.fired) == holds
        ]


def _layouts(parts: Sequence[Part], donor: Scene, scene: Scene) -> Iterator[tuple[Box, ...]]:
    """Boxes in `scene` for `parts`, which keep their arrangement and their share of the image."""
    assert donor.size and scene.size
    scale = min(new / old for new, old in zip(scene.size, donor.size, strict=True))
    boxes = np.array([_box(part) for part in parts]) * scale
    hull = (*boxes[:, :2].min(0).tolist(), *boxes[:, 2:].max(0).tolist())
    for x, y, *_ in (hull, *places(hull, scene, scene.objects)):
        yield tuple(map(tuple, (boxes + (x - hull[0], y - hull[1]) * 2).tolist()))


def _patch(box: Box, scene: Scene, avoid: Sequence[Part], number: int) -> list[Part]:
    return [Part(f"{PATCH} {number}", PATCH, box=at) for at in places(box, scene, avoid)[:1]]


def _halves_crossed(old: Box, new: Box, scene: Scene) -> int:
    assert scene.size
    return sum(
        (old[axis] + old[axis + 2] < side) != (new[axis] + new[axis + 2] < side)
        for axis, side in enumerate(scene.size)
    )


def _like(
    step: Remove | Recolour | Move, part: Part, scene: Scene, stock: Stock
) -> Iterator[Alteration]:
    if isinstance(step, Remove):
        yield Remove(part)
        return
    if isinstance(step, Recolour):
        # Not the very colour, which may be the cue for another class wherever it appears.
        colours = sorted(stock.colours(part)[:3], key=lambda colour: colour == step.colour)
        yield from (Recolour(part, colour, stock.paint) for colour in colours)
        return
    growth = overlap(step.box, step.box) / _area(step.part)
    if abs(growth - 1) > 0.3:
        boxes = sorted(resized(_box(part)), key=lambda b: abs(overlap(b, b) / _area(part) - growth))
    else:
        boxes = places(_box(part), scene, [p for p in scene.objects if p.id != part.id])
    yield from (Move(part, box) for box in boxes[:TRIED])


def _box(part: Part) -> Box:
    assert part.box
    return part.box


def _area(part: Part) -> float:
    return max(overlap(_box(part), _box(part)), 1)
