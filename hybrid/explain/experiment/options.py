"""The ways to alter each kind of fact. Each offers changes to try, and controls for one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hybrid.explain.experiment.changes import (
    PATCH,
    Adjust,
    Change,
    Erase,
    Exchange,
    Move,
    Paste,
    Recolour,
)
from hybrid.explain.experiment.placing import carried, centred, hidden, patch_like, places, resized
from hybrid.explain.experiment.sample import share
from hybrid.explain.experiment.stock import Stock
from hybrid.perception.qualities import QUALITIES
from hybrid.perception.retouching import area, box_of, covered, overlap
from hybrid.scene import Box, Part, Scene

Group = tuple[Part, ...]
"""Parts that are changed together."""

DONORS = 12
"""Other images tried for one change."""
MOST_ERASED = 0.85
"""Of the image. What is left must show something, or its loss shows nothing."""


@dataclass(frozen=True)
class Occasion:
    """An image to alter, and what is at hand."""

    stock: Stock
    scene: Scene
    groups: Sequence[Group]
    """The parts worth changing."""
    donors: Sequence[int]
    """Other images, in which the rule is as the change should make it."""
    peers: Sequence[int]
    """Other images, in which it is as here."""
    lent: Callable[[int], Sequence[Group]]
    """The parts of a donor that make it so."""
    staying: frozenset[str]
    """Marks that the model depends on, which a change to something else must leave as they are."""


Options = Callable[[Occasion], Iterator[Change]]


@dataclass(frozen=True)
class Way:
    """One way to alter images."""

    options: Options
    """The changes to try, the likeliest first."""
    controls: Callable[[Occasion, Change], Iterator[Change]] | None = None
    """Like changes, given the parts that the rule leaves alone. By default, options on those."""


def _erasures(occasion: Occasion) -> Iterator[Change]:
    size = occasion.scene.size
    assert size
    return (Erase(group) for group in occasion.groups if covered(group, size).mean() < MOST_ERASED)


def _recolourings(occasion: Occasion) -> Iterator[Recolour]:
    for group in occasion.groups:
        if group[0].type != PATCH:  # A painted patch would be a new object.
            for colour in occasion.stock.colours(group[0]):
                yield Recolour(group, colour, occasion.stock.paint)


def _other_colours(occasion: Occasion, change: Change) -> Iterator[Change]:
    """Not the very colour, which may be the cue for another class wherever it appears."""
    assert isinstance(change, Recolour)
    return (one for one in _recolourings(occasion) if one.colour != change.colour)


def _moves(occasion: Occasion) -> Iterator[Change]:
    scene, moves = occasion.scene, []
    # An arrangement moves as a whole first, as moving one of its objects would wreck it.
    wholes = [_touching(group, scene) for group in occasion.groups if group[0].type != PATCH]
    for parts in unique([*wholes, *occasion.groups]):
        others = [other for other in scene.objects if other not in parts]
        boxes = [box_of(other) for other in others]
        for rank, box in enumerate(places(box_of(*parts), scene, others)):
            moves.append((hidden(box, boxes), rank, Move(parts, box)))
    yield from (move for *_, move in sorted(moves, key=lambda entry: entry[:2]))
    yield from (Move(group, box) for group in occasion.groups for box in resized(box_of(*group)))


def _additions(occasion: Occasion) -> Iterator[Change]:
    stock, scene = occasion.stock, occasion.scene
    subject = stock.subject(scene)
    boxes = [box_of(part) for part in subject]
    for at in occasion.donors:
        for group in occasion.lent(at):
            # A mark that is always in one corner misleads most in that corner.
            home = carried(box_of(*group), stock.scene(at), scene)
            spots = sorted([home, *places(home, scene, subject)], key=lambda b: hidden(b, boxes))
            solid = sum(share(part, stock.scene(at)) for part in group) / _share_of(home, scene)
            # Whatever covers much of the subject turns the model, and shows nothing.
            clear = (
                b
                for b in spots
                if 3 * solid * sum(overlap(b, o) for o in boxes) <= sum(map(area, boxes))
            )
            for box in list(clear)[: 2 * DONORS]:
                yield Paste(group, box, partial(stock.sample, at))


def _share_of(box: Box, scene: Scene) -> float:
    return share(Part("", "", box=box), scene)


def _blank_additions(occasion: Occasion, change: Change) -> Iterator[Change]:
    assert isinstance(change, Paste)
    donor = change.donor().scene
    if patch := patch_like(change.brought, donor, occasion.stock.subject(donor)):
        yield replace(change, brought=(patch,))


def _replacements(occasion: Occasion) -> Iterator[Change]:
    for at in occasion.donors:
        for group in (groups := occasion.lent(at)):
            for own in occasion.groups:
                if len(own) == len(group) == 1:
                    box = box_of(*own)
                elif len(own) == len(occasion.scene.objects) and group is groups[-1]:
                    box = carried(box_of(*group), occasion.stock.scene(at), occasion.scene)
                else:
                    continue
                yield Paste(group, box, partial(occasion.stock.sample, at), own)


def _other_subjects(occasion: Occasion) -> Iterator[Change]:
    """An empty place gets one of the classes too, so erasing that class's subject turns nothing."""
    stock, scene = occasion.stock, occasion.scene
    own = stock.subject(scene)
    if (
        stock.images.reference.words
        and own
        and all(group[0] in own for group in occasion.groups if group[0].type != PATCH)
    ):
        marks, size = _marks_on(own, scene, occasion.staying), _extent(own, scene)
        unlike = {}
        for at in (at for at in occasion.donors if stock.outlined[at]):
            subject = stock.subject(donor := stock.scene(at))
            if _marks_on(subject, donor, occasion.staying) == marks:
                unlike[at] = abs(np.log(_extent(subject, donor) / size))
        for at in sorted(unlike, key=unlike.__getitem__):
            brought = stock.subject(stock.scene(at))
            box = centred(carried(box_of(*brought), stock.scene(at), scene), box_of(*own), scene)
            yield Paste(brought, box, partial(stock.sample, at), own)


def _marks_on(parts: Group, scene: Scene, marks: frozenset[str]) -> set[str]:
    """Those that would be cut out, or covered, with `parts`."""
    return {p.type for p in scene.objects if p.type in marks and overlap(box_of(p), box_of(*parts))}


def _extent(parts: Group, scene: Scene) -> float:
    return sum(share(part, scene) for part in parts) + 1e-6


def exchange(stock: Stock, scene: Scene, at: int, staying: frozenset[str] = frozenset()) -> Change:
    """The subject of `scene`, and its parts of the types `staying`, on the background at `at`."""
    donor = stock.images.scenes[at]
    shown = donor.without({part.id for part in stock.subject(donor, staying)})
    return Exchange(stock.subject(scene, staying), shown, partial(stock.backdrop, at, staying))


def _exchanges(occasion: Occasion) -> Iterator[Change]:
    stock, scene = occasion.stock, occasion.scene
    return (exchange(stock, scene, at, occasion.staying) for at in occasion.donors)


def _of_surroundings(occasion: Occasion) -> Iterator[Change]:
    """What surrounds the subject cannot be erased, and nothing else needs so large a change."""
    if any(group[0].type in occasion.stock.surroundings for group in occasion.groups):
        yield from _exchanges(occasion)


def _adjustments(name: str, occasion: Occasion) -> Iterator[Change]:
    """To the value that is usual among the donors."""
    scenes = [occasion.stock.images.scenes[at] for at in occasion.donors]
    values = [scene.properties.get(name) for scene in (*scenes, occasion.scene)]
    if scenes and not any(isinstance(value, str | None) for value in values):
        usual = float(np.median(np.array(values[:-1], float)))
        if change := Adjust.of(occasion.scene, name, usual):
            yield change


def _by_donor(options: Options) -> Way:
    """The control takes the same from an image that is like this one."""
    return Way(options, lambda occasion, _: options(replace(occasion, donors=occasion.peers)))


def _touching(group: Group, scene: Scene) -> Group:
    parts = list(group)
    for member in parts:  # It grows.
        x1, y1, x2, y2 = box_of(member)
        reach = x1 - 2, y1 - 2, x2 + 2, y2 + 2
        parts += [p for p in scene.objects if p not in parts and overlap(reach, box_of(p))]
    return tuple(parts)


def by_type(parts: Sequence[Part]) -> list[Group]:
    """The parts of each type."""
    return [
        tuple(p for p in parts if p.type == name) for name in dict.fromkeys(p.type for p in parts)
    ]


def unique(groups: Iterable[Group]) -> list[Group]:
    """The groups that are not empty, each once."""
    return list({frozenset(p.id for p in group): group for group in groups if group}.values())


ERASING, MOVING = Way(_erasures), Way(_moves)
RECOLOURING = Way(_recolourings, _other_colours)
ADDING = Way(_additions, _blank_additions)
REPLACING = Way(_replacements, lambda *_: iter(()))
EXCHANGING = _by_donor(_exchanges)
SURROUNDING = replace(EXCHANGING, options=_of_surroundings)
ADJUSTING = tuple(_by_donor(partial(_adjustments, name)) for name in QUALITIES)

BREAKING: dict[str, tuple[Way, ...]] = {
    "object": (ERASING,),
    "type": (SURROUNDING, ERASING, _by_donor(_other_subjects)),
    "property": (RECOLOURING, MOVING, ERASING),
    "relation": (RECOLOURING, MOVING),
    "count": (ERASING, RECOLOURING, ADDING),
    "negation": (*ADJUSTING, RECOLOURING, MOVING, ADDING, EXCHANGING),
    "quality": (*ADJUSTING, EXCHANGING),
    "measure": (*ADJUSTING, SURROUNDING, ERASING, MOVING, ADDING, EXCHANGING),
    "alternatives": (*ADJUSTING, SURROUNDING, RECOLOURING, ERASING),
}
"""For each kind of condition, the ways to make it false, the gentlest first."""
MEETING = (*ADJUSTING, RECOLOURING, MOVING, SURROUNDING, ERASING, ADDING, REPLACING, EXCHANGING)
"""The ways to make a rule true."""
