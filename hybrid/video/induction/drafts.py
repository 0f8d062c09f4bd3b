"""Clips as the learner sees them, and from the conditions that it chose to a rule about tracks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hybrid.logic.bridge import call
from hybrid.logic.evidence import Evidence
from hybrid.logic.rules import Rules
from hybrid.scene import Part, Scene
from hybrid.statistics import Flags
from hybrid.video.chains.stories import DETAIL, rule_of
from hybrid.video.induction.conditions import Condition

LONGEST = 6
"""The length of a rule that is still easy to read: four or five chains."""
KINDS: dict[str, Any] = {"conditions": ["untyped", "property"], "negation": False}
"""The learner's options for such scenes."""


def as_scenes(conditions: Sequence[Condition], deniable: Sequence[bool], clips: int) -> list[Scene]:
    """Each clip as one object with a property for each condition that it meets, or does not.

    The learner then finds in one step a chain with both its types, among hundreds. Of equally
    good conditions it takes the first by name, so what happens is named before what never does.
    """
    answers: list[dict[str, str]] = [{} for _ in range(clips)]
    for number, (condition, either) in enumerate(zip(conditions, deniable, strict=True)):
        names = f"never{number:04}", f"chain{number:04}"
        for own, holds in zip(answers, condition.holds.tolist(), strict=True):
            if holds or either:
                own[names[holds]] = "yes"
    return [Scene(str(n), (Part("clip", "clip", properties=a),)) for n, a in enumerate(answers)]


@dataclass(frozen=True)
class Draft:
    """A rule that gives `action` where some conditions hold and others do not."""

    action: str
    probability: float
    shown: tuple[Condition, ...]
    denied: tuple[Condition, ...]

    @classmethod
    def all_in(cls, learned: Rules, conditions: Sequence[Condition]) -> list["Draft"]:
        """The rules that were learned from `as_scenes`."""

        def named(kind: str, names: Sequence[str]) -> tuple[Condition, ...]:
            return tuple(conditions[int(n.removeprefix(kind))] for n in names if n.startswith(kind))

        return [
            cls(action, probability, named("chain", names), named("never", names))
            for action, probability, names in call("api/video", "rule_answers", learned.term)
        ]

    @property
    def only_objects(self) -> bool:
        """Whether it asks which objects are there, and nothing of what they do."""
        return all(condition.story.only_objects for condition in self.shown + self.denied)

    @property
    def chains(self) -> int:
        return sum(len(condition.story.links) for condition in self.shown + self.denied)

    @property
    def length(self) -> float:
        return sum(c.story.length for c in self.shown + self.denied) + DETAIL * len(self.denied)

    def holds(self, clips: int) -> Flags:
        met = (*(c.holds for c in self.shown), *(~c.holds for c in self.denied))
        return np.all([np.ones(clips, bool), *met], 0)

    def shortened(self, given: Flags, among: Flags) -> "Draft":
        """Without the conditions that matter least `among` some clips, until it can be read."""
        if self.length <= LONGEST or len(self.shown + self.denied) == 1:
            return self
        shorter = (self._with(dropped, None) for dropped in self.shown + self.denied)
        best = max(
            shorter, key=lambda d: Evidence.of(d.holds(len(given)), given, among).fbeta_score
        )
        return best.shortened(given, among)

    def plainer(self, conditions: Sequence[Condition], among: Flags) -> "Draft":
        """With the shortest `conditions` by which it holds in the same clips `among` some.

        The learner takes one condition at a time, and so cannot see that a later one has made an
        earlier one's details needless.
        """
        wanted = self.holds(len(among))[among]
        for own in self.shown + self.denied:
            shorter = (c for c in conditions if c.story.length < own.story.length)
            for other in sorted(shorter, key=lambda c: c.story.length):
                rival = self._with(own, other)
                if (rival.holds(len(among))[among] == wanted).all():
                    return rival.plainer(conditions, among)
        return self

    def rules(self, travel: Mapping[str, float]) -> Rules:
        """The rule, told of the types that `travel` furthest."""
        sides = ([c.story.movers_first(travel) for c in side] for side in (self.shown, self.denied))
        return rule_of(self.action, *sides, probability=self.probability)

    def _with(self, old: Condition, new: Condition | None) -> "Draft":
        sides = ((new if c is old else c for c in side) for side in (self.shown, self.denied))
        shown, denied = (tuple(filter(None, side)) for side in sides)
        return replace(self, shown=shown, denied=denied)
