"""Scenes as Prolog facts, and what rules decide about them."""

import itertools
import json
import weakref
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from hybrid.logic.bridge import Raw, atom, call
from hybrid.logic.rules import Rules
from hybrid.scene import Part, Scene

_HANDLES = itertools.count()
_RELEASED: deque[str] = deque()


@dataclass(frozen=True, slots=True)
class Decision:
    """The class that rules give a scene."""

    label: str
    probability: float
    scores: Mapping[str, float]
    """Of the Otherwise class and of each class with a rule that fires, the best first."""
    fired: tuple[int, ...] = ()
    """The positions, from 0, of the class rules and vetoes that hold."""


@dataclass(frozen=True, slots=True)
class Grounding:
    """How one rule meets one scene."""

    unmet: tuple[int, ...]
    """The positions of the body's literals that keep it from holding; none if it holds."""
    parts: tuple[tuple[Part, ...], ...]
    """For each variable, its object in one match, or all that a count or negation finds."""
    involved: tuple[Part, ...]
    """The objects that take part in any match."""


class Facts:
    """Scenes loaded into Prolog once, to learn from and to decide many times."""

    def __init__(self, scenes: Iterable[Scene]) -> None:
        self.scenes = tuple(scenes)
        self.handle = f"hybrid_facts_{next(_HANDLES)}"
        # A finaliser can run in the middle of a query, so it leaves the freeing to the next load.
        released = [_RELEASED.popleft() for _ in range(len(_RELEASED))]
        terms = ",".join([scene_term(scene).text for scene in self.scenes])
        call("api/store", "store", self.handle, Raw(f"[{terms}]"), released)
        weakref.finalize(self, _RELEASED.append, self.handle)

    def __reduce__(self) -> tuple[type["Facts"], tuple[tuple[Scene, ...]]]:
        return Facts, (self.scenes,)

    def __len__(self) -> int:
        return len(self.scenes)

    def decide(self, rules: Rules, *, uncertain: bool = False) -> list[Decision]:
        """What `rules` decide about each scene.

        With `uncertain`, a detection's score is the probability that the object is there.
        """
        if uncertain or rules.has_uncertain_concepts:
            from hybrid.logic.problog import decide_uncertain

            return decide_uncertain(rules, self.scenes, scores=uncertain)
        reply = call("api/inference", "decisions", self.handle, rules.term)
        outcomes = {
            tuple(fired): Decision(scores[0][0], scores[0][1], dict(scores), tuple(fired))
            for fired, scores in reply["outcomes"]
        }
        return [outcomes[tuple(fired)] for fired in json.loads(reply["fired"])]


def ground(rules: Rules, position: int, scene: Scene) -> Grounding:
    """How the rule at `position` meets `scene`."""
    reply = call("api/inference", "grounding", rules.term, position, scene_term(scene))
    return Grounding(
        tuple(reply["unmet"]),
        tuple(tuple(scene.objects[i] for i in indexes) for indexes in reply["parts"]),
        tuple(scene.objects[i] for i in reply["involved"]),
    )


def asks_for_absence(rules: Rules) -> bool:
    """Whether a body has a negation, or a count that nothing at all would satisfy."""
    return bool(call("api/inference", "asks_for_absence", rules.term))


def weighted(rules: Rules, probability: float | None = None, otherwise: str | None = None) -> Rules:
    """`rules`, with another probability on every head or another Otherwise class."""
    default = [] if otherwise is None else [otherwise]
    term = call("api/inference", "weighted", rules.term, probability, default)
    return replace(rules, term=Raw(term))


def scene_term(scene: Scene) -> Raw:
    """`scene` as the term that prolog/hybrid/ontology.pl describes."""
    size = f"size({scene.size[0]},{scene.size[1]})" if scene.size else "none"
    parts = ",".join([_part(index, part) for index, part in enumerate(scene.objects)])
    return Raw(f"scene({atom(scene.id)},{size},[{parts}],[{','.join(_given(scene))}])")


def _part(index: int, part: Part) -> str:
    attributes = f"type-({atom(part.type)})"
    if part.colour is not None:
        attributes += f",colour-({atom(part.colour)})"
    for attribute, value in part.properties.items():
        attributes += f",-({atom(attribute)},{atom(value)})"
    box = "box({:.10g},{:.10g},{:.10g},{:.10g})".format(*part.box) if part.box else "none"
    return f"part({index},{box},[{attributes}])"


def _given(scene: Scene) -> list[str]:
    index = {part.id: number for number, part in enumerate(scene.objects)}
    count = len(index)
    given = []
    for name, pairs in scene.relations.items():
        bits = 0
        for subject, object in pairs:
            bits |= 1 << (index[subject] * count + index[object])
        given.append(f"-({atom(name)},{bits:#x})")
    occurrences = defaultdict(list)
    for chain in scene.chains:
        at = f"at({index[chain.subject]},{index[chain.object]},{chain.start})"
        occurrences[chain.states].append(at)
    for states, places in occurrences.items():
        given.append(f"chain([{','.join(map(atom, states))}])-[{','.join(places)}]")
    return given
