"""The distinct reference images as arrays, for an audit to count. Prolog gets a batch at a time."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hybrid.explain.evidence import Flags
from hybrid.explain.findings import EXAMPLES, Rate
from hybrid.logic.bridge import call
from hybrid.logic.facts import Decision, Facts
from hybrid.logic.learning import learn_rules_for
from hybrid.logic.rules import Rules
from hybrid.parallel import chunks
from hybrid.scene import Part, Scene

if TYPE_CHECKING:
    from hybrid.explain.explainer import Explainer

BATCH = 4000
LEARNED_FROM = 400
"""Images of each side from which the rule of a finding is learned."""
CANDIDATES = 4
RARE = 5
"""A cue in fewer images could never be significant."""


@dataclass(frozen=True, order=True)
class Cue:
    """A scene has at least `count` objects with these attributes and values."""

    count: int
    description: tuple[tuple[str, str], ...]

    @property
    def attributes(self) -> list[str]:
        """Those that it names: type, colour, position or another."""
        return [attribute for attribute, _ in self.description]

    def fits(self, part: Part) -> bool:
        """Whether `part` has its values, position apart."""
        values = {"type": part.type, "colour": part.colour, **part.properties}
        return all(values.get(a) == value for a, value in self.description if a != "position")

    def rule(self, label: str) -> Rules:
        """The rule that gives `label` wherever this holds."""
        return Rules.from_term(call("api/cues", "rule", self.count, self.description, label))


class Census:
    """Each array has an item for each distinct image, or for at `most` so many."""

    def __init__(self, explainer: "Explainer", most: int | None = None) -> None:
        self.explainer = explainer
        reference = explainer.reference
        indexes = reference.thinned(reference.distinct, most) if most else reference.distinct
        self.indexes = np.array(indexes)
        self.paths = [reference.paths[index] for index in indexes]
        self.scenes = [reference.scenes[index] for index in indexes]
        self.said = np.array([reference.predictions[index] for index in indexes])
        self.truth = np.array([reference.truths[index] or "" for index in indexes])
        self.labelled: Flags = self.truth != ""
        self.wrong: Flags = self.labelled & (self.said != self.truth)
        self.unseen: Flags = np.isin(self.indexes, reference.held_out)

    def decide(self, rules: Rules) -> list[Decision]:
        """What `rules` decide about each image."""
        program = self.explainer.reasoner.runnable(rules)
        return [decision for facts in self._batches() for decision in facts.decide(program)]

    def holds(self, rules: Rules) -> Flags:
        """Whether any of `rules` holds in each image."""
        return np.array([bool(decision.fired) for decision in self.decide(rules)])

    @cached_property
    def cues(self) -> tuple[list[Cue], Any]:
        """Every cue that is not rare, and a sparse matrix of the images that have each."""
        from scipy.sparse import csr_array

        found: defaultdict[Cue, list[NDArray[np.int32]]] = defaultdict(list)
        for number, facts in enumerate(self._batches()):
            for count, description, indexes in call("api/cues", "cues", facts.handle):
                cue = Cue(count, tuple(map(tuple, description)))
                found[cue].append(np.array(json.loads(indexes), np.int32) + number * BATCH)
        rows = {cue: np.concatenate(found[cue]) for cue in sorted(found)}
        rows = {cue: row for cue, row in rows.items() if len(row) >= RARE}
        starts = np.cumsum([0, *map(len, rows.values())])
        columns = np.concatenate([np.zeros(0, np.int32), *rows.values()])
        shape = len(rows), len(self.scenes)
        return list(rows), csr_array((np.ones(len(columns), np.int8), columns, starts), shape)

    def having(self, row: int) -> Flags:
        """Whether each image has the cue at `row`."""
        return self.cues[1][[row]].toarray()[0] > 0

    def strongest(self, strength: NDArray[np.float64]) -> list[int]:
        """The rows of the few cues of most `strength`, the plainer of near equals first."""
        cues = self.cues[0]
        length = np.array([len(cue.description) + (cue.count > 1) for cue in cues])
        order = np.argsort(-strength * (1 - 0.02 * length), kind="stable")[: 10 * CANDIDATES]
        rows: list[int] = []
        for row in order[strength[order] > 0].tolist():
            twins = (at for at, kept in enumerate(rows) if strength[kept] == strength[row])
            related = (
                at for at in twins if set(cues[rows[at]].description) <= set(cues[row].description)
            )
            if (at := next(related, None)) is None:
                rows.append(row)
            elif self._same_objects(cues[rows[at]], cues[row]):
                rows[at] = row  # Where all that is red is a circle, "a red circle" says more.
        return rows[:CANDIDATES]

    def _same_objects(self, one: Cue, other: Cue) -> bool:
        parts = (part for scene in self.scenes[:LEARNED_FROM] for part in scene.objects)
        placed = "position" in one.attributes, "position" in other.attributes
        alike = one.count == other.count and placed[0] == placed[1]
        return alike and all(one.fits(part) == other.fits(part) for part in parts)

    def learn(
        self,
        positive: Flags,
        negative: Flags,
        label: str,
        seen_as: Callable[[Scene], Scene] = lambda scene: scene,
        **options: Any,
    ) -> Rules:
        """Rules for `label` from the images that are not held out, each `seen_as` another."""
        sides = [spaced(side & ~self.unseen, LEARNED_FROM) for side in (positive, negative)]
        if not all(sides):
            return Rules()
        facts = Facts(seen_as(self.scenes[at]) for side in sides for at in side)
        split, explainer = len(sides[0]), self.explainer
        learned = learn_rules_for(
            facts,
            list(range(split)),
            list(range(split, len(facts))),
            label,
            relations=explainer.relations,
            background=explainer.background,
            **options,
        )
        return learned.rules.given(explainer.background)

    def examples(self, *preferred: Flags) -> tuple[Path, ...]:
        """A few images from the first of these sets, and from the next where it is too small."""
        found = dict.fromkeys(at for flags in preferred for at in spaced(flags, EXAMPLES))
        return tuple(self.paths[at] for at in list(found)[:EXAMPLES])

    def say(self, rules: Rules) -> str:
        """The English, in the user's style."""
        return rules.say(self.explainer.style)

    def _batches(self) -> Iterator[Facts]:
        return map(Facts, chunks(self.scenes, BATCH))


def rate(event: Flags, among: Flags) -> Rate:
    """How often `event` is true among some images."""
    return Rate(int((event & among).sum()), int(among.sum()))


def spaced(flags: Flags, most: int) -> list[int]:
    """At most `most` of the places that are true, from all along the array."""
    places = np.flatnonzero(flags)
    count = min(most, len(places))
    return places[np.arange(count) * len(places) // max(count, 1)].tolist()
