"""Learning the plainest rules that fit some labelled scenes."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hybrid.explain.reference import Reference
from hybrid.logic.facts import Decision, Facts, weighted
from hybrid.logic.learning import CONDITIONS, MAX_RULES, learn, learn_rules_for
from hybrid.logic.rules import Rules
from hybrid.perception.qualities import ATTRIBUTES
from hybrid.scene import Scene
from hybrid.statistics import Flags, Rate, sign_pvalue, significant

PLAIN, RICH, DENYING = LEVELS = range(3)
"""Rules of types alone; with colours, places and relations too; and with sizes and absences too."""
WORTHWHILE = 0.08
"""The share of the examples that a longer account must put right, unless it is flawless."""


@dataclass(frozen=True)
class Examples:
    """Scenes to learn from. Each has a label."""

    reference: Reference
    scenes: Sequence[Scene]
    hidden: Collection[str] = ()
    """Types that no rule may name."""
    qualities: Collection[str] | None = None
    """The image's properties that rules may name; None for any that is clearly needed."""

    @cached_property
    def labels(self) -> np.ndarray:
        """Of each scene."""
        return np.array([scene.label for scene in self.scenes], str)

    @cached_property
    def facts(self) -> Facts:
        """The scenes, with nothing hidden."""
        return Facts(self.scenes)

    def decide(self, rules: Rules) -> list[Decision]:
        """What `rules` decide about each scene."""
        return self.facts.decide(self.reference.runnable(rules))

    def holds(self, rules: Rules) -> Flags:
        """Whether any of `rules` holds in each scene."""
        return np.array([bool(decision.fired) for decision in self.decide(rules)], bool)

    def program(self, classes: Collection[str]) -> Rules:
        """Rules for these classes, with an Otherwise."""
        among = np.isin(self.labels, list(classes))

        def mistakes(rules: Rules) -> Flags:
            return (self.labels != [one.label for one in self.decide(rules)])[among]

        def attempt(level: int) -> tuple[Rules, Flags]:
            scenes = (scene for scene in self._visible.scenes if scene.label in classes)
            options = self._options(level)
            rules = learn(scenes, every_class=bool(self.reference.words), **options).rules
            return rules, mistakes(rules)

        best = _plainest(attempt, int(among.sum()), LEVELS)
        # A vote for a class that seldom wins would read as a false statement about the model.
        for rule in best if len(classes) > 2 else ():
            if Rate.of(np.isin(self.labels, rule.classes), self.holds(rule) & among).value <= 0.5:
                kept = sum((one for one in best if one.lpad != rule.lpad), Rules())
                fewer = weighted(kept, otherwise=best.otherwise).given(self.reference.concepts)
                if not significant(sign_pvalue(mistakes(fewer).astype(int) - mistakes(best))):
                    best = fewer
        return best

    def rules_for(
        self,
        label: str,
        positive: Flags,
        negative: Flags,
        holds_in: Scene | None = None,
        levels: Sequence[int] = LEVELS,
        denying: bool = True,
        max_rules: int = MAX_RULES,
    ) -> Rules:
        """Rules for `label` that tell two sets of the scenes apart, or the one that `holds_in`."""
        sides = np.flatnonzero(positive).tolist(), np.flatnonzero(negative).tolist()

        def attempt(level: int) -> tuple[Rules, Flags]:
            rules = learn_rules_for(
                self._visible,
                *sides,
                label,
                holds_in=holds_in and self._view(holds_in),
                max_rules=max_rules,
                **self._options(level, denying),
            ).rules.given(self.reference.concepts)
            return rules, (self.holds(rules) != positive)[positive | negative]

        return _plainest(attempt, scale(positive, negative), levels) if all(sides) else Rules()

    @cached_property
    def _visible(self) -> Facts:
        return Facts(map(self._view, self.scenes))

    def _options(self, level: int, denying: bool = True) -> dict[str, Any]:
        kinds = ({"type"}, set(CONDITIONS) - {"size", "share"}, set(CONDITIONS))[level]
        if self.qualities:
            kinds |= {"quality", "measure"}
        if self.reference.words:  # A region has no natural number, and "an object" says nothing.
            kinds = (kinds | {"share"}) - {"untyped", "count"}
        return {
            "conditions": sorted(kinds),
            "negation": denying and level == DENYING,
            "relations": self.reference.relations,
            "background": self.reference.concepts,
        }

    def _view(self, scene: Scene) -> Scene:
        allowed = ATTRIBUTES if self.qualities is None else self.qualities
        kept = {n: v for n, v in scene.properties.items() if n in allowed or n not in ATTRIBUTES}
        scene = scene.without({part.id for part in scene.objects if part.type in self.hidden})
        return replace(scene, properties=kept)


def scale(positive: Flags, negative: Flags) -> int:
    """The examples that a class's mistakes are a share of. A rare class must not be lost in all."""
    return int(min((positive | negative).sum(), 3 * positive.sum()))


def clearly_better(mistakes: Flags, others: Flags, size: int, longer: int = 0) -> bool:
    """Whether one account of so many examples is worth `longer` more conditions.

    Photographs offer so many colours and relations that some always remove a few errors, by chance
    or as stand-ins for a type, and make a sentence that nobody recognises in the picture.
    """
    gain = int(others.sum()) - int(mistakes.sum()) - max(longer, 0)
    if mistakes.any():
        return gain > max(WORTHWHILE * size, mistakes.sum() / 2)
    return gain > WORTHWHILE * size or significant(sign_pvalue([1] * gain))


def _plainest(
    attempt: Callable[[int], tuple[Rules, Flags]], size: int, levels: Sequence[int]
) -> Rules:
    """The rules of the lowest level, unless those of a higher one do clearly better."""
    best, others = attempt(levels[0])
    for level in levels[1:]:
        if len(best) and not clearly_better(np.zeros_like(others), others, size):
            break
        rules, mistakes = attempt(level)
        longer = sum(map(len, rules.conditions())) - sum(map(len, best.conditions()))
        if not len(best) or clearly_better(mistakes, others, size, longer):
            best, others = rules, mistakes
    return best
