"""Scenes as Prolog facts, and what rules decide about them."""

import itertools
import json
import math
import weakref
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import msgspec

from hybrid.logic.bridge import Raw, atom, call
from hybrid.logic.rules import Rules
from hybrid.scene import Numbered, Part, Properties, Scene

_JSON = msgspec.json.Encoder(enc_hook=lambda value: value.tolist())  # NumPy's numbers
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
    """Scenes loaded into Prolog once, to learn from and to decide many times.

    Without `boxes`, which are most of the loading, nothing can be derived from them.
    """

    def __init__(self, scenes: Iterable[Scene], *, boxes: bool = True) -> None:
        self.scenes = tuple(scenes)
        self.handle = f"hybrid_facts_{next(_HANDLES)}"
        # A finaliser can run in the middle of a query, so it leaves the freeing to the next load.
        released = [_RELEASED.popleft() for _ in range(len(_RELEASED))]
        call("api/packing", "store_packed", self.handle, _packed(self.scenes, boxes), released)
        weakref.finalize(self, _RELEASED.append, self.handle)

    def __reduce__(self) -> tuple[type["Facts"], tuple[tuple[Scene, ...]]]:
        return Facts, (self.scenes,)

    def __len__(self) -> int:
        return len(self.scenes)

    def decide(self, rules: Rules, *, uncertain: bool = False) -> list[Decision]:
        """What `rules` decide about each scene.

        With `uncertain`, a detection's score is the probability that the object is there.
        """
        if not (uncertain or rules.has_uncertain_concepts):
            return self._certain(rules)
        from hybrid.logic.problog import decide_uncertain

        if rules.has_uncertain_concepts:
            return decide_uncertain(rules, self.scenes, scores=uncertain)
        # ProbLog takes a thousand times as long, so it gets only the scenes that need it.
        decisions = self._certain(rules)
        doubtful = {
            index: scene
            for index, scene in enumerate(self.scenes)
            if any(part.score not in (None, 1) for part in scene.objects)
        }
        for index, decision in zip(
            doubtful, decide_uncertain(rules, doubtful.values()), strict=True
        ):
            decisions[index] = decision
        return decisions

    def _certain(self, rules: Rules) -> list[Decision]:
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


def without(rule: Rules, positions: list[int]) -> Rules:
    """One rule, less the literals at these positions of its body."""
    return replace(rule, term=Raw(call("api/inference", "without", rule.term, positions)))


def scene_term(scene: Scene) -> Raw:
    """`scene` as the term that prolog/hybrid/facts/ontology.pl describes."""
    parts = [
        f"part({index},{_box(part)},{_attributes(*_kind(part))})"
        for index, part in enumerate(scene.objects)
    ]
    relations = scene.numbered
    stated = zip(relations.names, _bits(relations, len(parts)), strict=True)
    given = [f"-({atom(name)},{bits:#x})" for name, bits in stated]
    given += _chains(scene) + _measures(scene)
    return Raw(f"scene({atom(scene.id)},{_size(scene)},[{','.join(parts)}],[{','.join(given)}])")


def _packed(scenes: Sequence[Scene], boxes: bool) -> Raw:
    """`scenes` as the term that prolog/hybrid/api/packing.pl describes."""
    kinds: defaultdict[tuple, int] = defaultdict(itertools.count(1).__next__)
    names: defaultdict[Sequence[str], int] = defaultdict(itertools.count(1).__next__)
    terms = []
    parts: list[Part] = []
    for scene in scenes:
        relations, rows = scene.numbered, scene.rows
        parts += rows
        bits = ",".join(map(hex, _bits(relations, len(rows))))
        rest = ",".join(_chains(scene) + _measures(scene))
        head = f"{atom(scene.id)},{_size(scene)},{len(rows)}"
        terms.append(f"s({head},{names[relations.names]},[{bits}],[{rest}])")
    numbers = _numbers([kinds[_kind(part)] for part in parts])
    edges = _numbers([part.box for part in parts if boxes])
    attributes = ",".join([_attributes(*kind) for kind in kinds])
    stated = ",".join([f"[{','.join(map(atom, some))}]" for some in names])
    return Raw(f"packed([{attributes}],[{stated}],{numbers},{edges},[{','.join(terms)}])")


def _numbers(items: object) -> str:
    """JSON's lists of numbers are Prolog's too. Whole numbers become integers."""
    return _JSON.encode(items).decode().replace(".0,", ",").replace(".0]", "]")


def _box(part: Part) -> str:
    return f"box({_numbers(part.box)[1:-1]})" if part.box else "none"


def _size(scene: Scene) -> str:
    return f"size({scene.size[0]},{scene.size[1]})" if scene.size else "none"


def _kind(part: Part) -> tuple:
    """What `part` is, in words."""
    return (
        (part.type, part.colour, *_words(part.properties))
        if part.properties
        else (part.type, part.colour)
    )


def _words(properties: Properties) -> list[tuple[str, str]]:
    """A short number is a word as well, since it may be a count, a code or a size such as 2.5."""
    return [
        (key, str(value))
        for key, value in properties.items()
        if isinstance(value, str) or round(value, 2) == value
    ]


def _numeric(properties: Properties) -> dict[str, float]:
    return {
        key: value
        for key, value in properties.items()
        if not isinstance(value, str | bool) and math.isfinite(value)
    }


def _measures(scene: Scene) -> list[str]:
    """The scene's qualities, and the numbers that are stated of it and of its parts."""
    terms = []
    if scene.properties:
        words = [(k, str(v)) for k, v in scene.properties.items() if isinstance(v, str | Integral)]
        terms += [f"quality({atom(k)})-({atom(word)})" for k, word in words]
        terms += [
            f"measure({atom(key)})-({_number(value)})"
            for key, value in _numeric(scene.properties).items()
        ]
    if not any(part.properties or part.mask for part in scene.rows):
        return terms
    columns: dict[str, list[float | None]] = {}
    if any(part.mask for part in scene.objects):
        from hybrid.logic.shares import mask_shares  # NumPy is slow to import.

        columns["share"], types = mask_shares(scene)
        terms += [f"measure(share({atom(name)}))-({_number(n)})" for name, n in types.items()]
    for index, part in enumerate(scene.objects):
        for key, value in _numeric(part.properties).items():
            columns.setdefault(key, [None] * len(scene.objects))[index] = value
    return terms + [
        f"measures({atom(key)})-[{','.join('none' if n is None else _number(n) for n in column)}]"
        for key, column in columns.items()
    ]


def _number(value: float) -> str:
    return str(int(value)) if isinstance(value, Integral) else f"{float(value):.17e}"


def _attributes(type: str, colour: str | None, *properties: tuple[str, str]) -> str:
    pairs = [("type", type), *([] if colour is None else [("colour", colour)]), *properties]
    terms = [f"-({atom(attribute)},{atom(value)})" for attribute, value in pairs]
    return f"[{','.join(terms)}]"


def _bits(relations: Numbered, count: int) -> list[int]:
    """Of each relation. Setting digits in text is quicker than shifting long integers."""
    if not relations.pairs:
        return [0] * len(relations.names)
    each = count * count
    if len(relations.names) > 1 and each * len(relations.names) > 2**14:  # Most will be empty.
        own: list[list[int]] = [[] for _ in relations.names]
        for pair in relations.pairs:
            own[pair // each].append(pair % each)
        return [_bits(Numbered([""], pairs), count)[0] for pairs in own]
    digits = bytearray(b"0") * (each * len(relations.names))
    for pair in relations.pairs:
        digits[pair] = 49
    digits.reverse()
    return [int(digits[end - each : end], 2) for end in range(len(digits), 0, -each)]


def _chains(scene: Scene) -> list[str]:
    if not scene.chains:
        return []
    index = {part.id: number for number, part in enumerate(scene.objects)}
    occurrences = defaultdict(list)
    for chain in scene.chains:
        at = f"at({index[chain.subject]},{index[chain.object]},{chain.start})"
        occurrences[chain.states].append(at)
    return [
        f"chain([{','.join(map(atom, states))}])-[{','.join(places)}]"
        for states, places in occurrences.items()
    ]
