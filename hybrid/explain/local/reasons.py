"""Finding the rule behind one prediction. Held-out images check it, and never choose it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from hybrid.explain.behaviour import Behaviour
from hybrid.explain.examples import LEVELS, clearly_better, scale
from hybrid.explain.experiment.dependence import Dependence
from hybrid.explain.experiment.planner import Planner
from hybrid.explain.local.brevity import gist, is_brief, is_short
from hybrid.explain.local.neighbours import Neighbours, near_and_far
from hybrid.explain.reference import NEGATIVE
from hybrid.logic.evidence import FEW, Evidence
from hybrid.logic.facts import Decision, Facts, asks_for_absence, weighted
from hybrid.logic.rules import Rules
from hybrid.logic.vocabulary import names_used
from hybrid.scene import Scene
from hybrid.statistics import Flags, Rate

SHOWN = 3
"""Of the rules that hold in an image."""
DENIALS, CONDITIONS = 2, 6
GOOD = 0.9
"""A rule with more of either, and a lower F-score, only lists what some images happened to have."""
REMEMBERED = 256


@dataclass(frozen=True)
class Reasoner:
    """Learns from a model's behaviour, and measures on the held-out images."""

    behaviour: Behaviour
    samples: int
    by_probability: bool

    def __post_init__(self) -> None:
        kept = (
            "class_rules",
            "_leads",
            "_needs_lead",
            "_contrast",
            "_outcomes",
            "_told",
            "refutation",
            "failure",
        )
        for name in (*kept, "planner"):
            vars(self)[name] = lru_cache(REMEMBERED)(getattr(self, name))

    def __reduce__(self) -> tuple[Any, ...]:
        return Reasoner, (self.behaviour, self.samples, self.by_probability)

    def prepare(self) -> None:
        """Do now what the first explanation would otherwise wait for."""
        for label in self.behaviour.reference.classes:
            if rules := self._contrast(label) or self.class_rules(label):
                self.measure(rules, label)
                self._told(rules, label)

    def reason(self, scene: Scene, label: str, probability: float) -> Rules | None:
        """Rules that give `scene` the class `label`: its own, or else others and an Otherwise."""
        if (contrast := self._contrast(label)) and self._decide(contrast, scene).label == label:
            return contrast
        rules = Rules() if self.by_probability else self.class_rules(label)
        if not (rules and self.fired(rules, scene)):
            rules = self._for_scene(scene, label, probability)
        if not rules:
            return None
        told = self._told(rules, label)
        holding = self.joined([*map(list(told).__getitem__, self.fired(told, scene))][:SHOWN])
        if self._needs_lead(holding, label) and (leads := self._leads(label)):
            first = [list(leads)[at] for at in self.fired(leads, scene)[:1]]
            return self.joined([*first, *holding][:SHOWN])
        return holding

    def closest(self, scene: Scene, label: str) -> list[Rules]:
        """The strongest rule that holds in `scene`, of those that fit best, plain or not."""
        rules = self.class_rules(label, LEVELS[-1:])
        return [list(rules)[at] for at in self.fired(rules, scene)[:1]] if rules else []

    def by_default(self, scene: Scene, label: str) -> Rules | None:
        """The other class's rules and an Otherwise, if there are two and none holds in `scene`."""
        classes = self.behaviour.reference.classes
        rules = self._otherwise(label) if len(classes) == 2 and label in classes else None
        return rules if rules and not self.fired(rules, scene) else None

    def measure(self, rules: Rules, label: str, leave_out: int | None = None) -> Evidence:
        """How well `rules` foretell `label` on the held-out images, less the one at `leave_out`."""
        unseen = self.behaviour.reference.unseen
        kept = unseen.indexes != leave_out
        return Evidence.of(self._outcomes(rules, label), unseen.said == label, kept)

    def refutation(self, rules: Rules, label: str) -> Dependence | None:
        """What the model was shown to follow for `label`, if `rules` miss it."""
        return self.behaviour.refutation(rules, [label])

    def failure(self, rules: Rules, label: str) -> Rate | None:
        """How seldom `rules` are right about `label` on altered images, if mostly wrong."""
        return self.behaviour.failure(rules, [label])

    def fired(self, rules: Rules, scene: Scene) -> tuple[int, ...]:
        """The positions of the rules that hold in `scene`."""
        return self._decide(rules, scene).fired

    def planner(self, rules: Rules, position: int) -> Planner:
        """For testing one of `rules` on the model."""
        known = self.behaviour
        return Planner(known.reference.runnable(rules), position, known.stock, known.marks)

    def class_rules(self, label: str, levels: Sequence[int] = LEVELS) -> Rules:
        """The rules for `label` that are convincing on the examples, the strongest first."""
        examples = self.behaviour.examples
        given = examples.labels == label
        if label not in self.behaviour.reference.classes:
            return Rules()
        rules = examples.rules_for(label, given, ~given, levels=levels)
        found = [(rule, self._seen(rule, label)) for rule in rules]
        found.sort(key=lambda entry: -entry[1].fbeta_score)
        kept = (weighted(r, round(seen.precision, 2)) for r, seen in found if _tellable(r, seen))
        return self.joined(kept)

    def _told(self, rules: Rules, label: str) -> Rules:
        """Each in its brief form, unless the whole is clearly better; the brief ones first."""
        examples, told = self.behaviour.examples, []
        given = examples.labels == label
        for rule in rules:
            if not is_brief(rule, examples) and (short := gist(rule, examples)):
                whole, part = (examples.holds(one) != given for one in (rule, short))
                rule = rule if clearly_better(whole, part, scale(given, ~given)) else short
            told.append(rule)
        told = list({rule.lpad: rule for rule in told}.values())
        return self.joined(sorted(told, key=lambda rule: not is_brief(rule, examples)))

    def _needs_lead(self, rules: Rules, label: str) -> bool:
        """A long concept is told as it is. A long rule that is only one of many reasons is not."""
        first, examples = next(iter(rules)), self.behaviour.examples
        long = not is_short(first, examples) and self._seen(first, label).fbeta_score < GOOD
        return long or asks_for_absence(first)

    def _leads(self, label: str) -> Rules:
        """Brief rules on what is there, to go before those that are long or on what is not."""
        examples = self.behaviour.examples
        given = examples.labels == label
        tries = (
            examples.rules_for(label, given, ~given, levels=[n], denying=False) for n in LEVELS
        )
        gists = filter(None, (gist(rule, examples) for rules in tries for rule in rules))
        # "A dog" is no other reason than "a dog and no cat", only a worse account of it.
        named = [names_used(rule) for rule in self.class_rules(label) if is_short(rule, examples)]
        leads = (rule for rule in gists if not any(names_used(rule) <= names for names in named))
        return self.joined(sorted(leads, key=lambda rule: -self._seen(rule, label).fbeta_score))

    def joined(self, rules: Iterable[Rules]) -> Rules:
        """As one program, with the user's concepts."""
        return sum(rules, Rules()).given(self.behaviour.reference.concepts)

    def _outcomes(self, rules: Rules, label: str) -> Flags:
        unseen = self.behaviour.reference.unseen
        return unseen.labels(rules) == label if rules.otherwise == label else unseen.holds(rules)

    def _seen(self, rules: Rules, label: str) -> Evidence:
        examples = self.behaviour.examples
        return Evidence.of(examples.holds(rules), examples.labels == label)

    def _decide(self, rules: Rules, scene: Scene) -> Decision:
        return Facts([scene]).decide(self.behaviour.reference.runnable(rules))[0]

    def _contrast(self, label: str) -> Rules | None:
        """The other classes' rules, where `label` is what the model says for want of those."""
        examples, classes = self.behaviour.examples, self.behaviour.reference.classes
        named = label.casefold() == NEGATIVE
        if label not in classes or not (named or len(classes) == 2):
            return None
        if not (rivals := self._otherwise(label)):
            return None
        given = examples.labels == label
        if not named:
            own = self.class_rules(label)
            mistakes, others = examples.holds(rivals) == given, examples.holds(own) != given
            plain = bool(own) and not asks_for_absence(own)
            if asks_for_absence(rivals) and (own or NEGATIVE in map(str.casefold, classes)):
                return None
            # One exact rule for the other class says more than several for this one.
            neater = not mistakes.any() and len(rivals) < len(own)
            if plain and not neater and not clearly_better(mistakes, others, scale(given, ~given)):
                return None
        return rivals

    def _otherwise(self, label: str) -> Rules | None:
        reference = self.behaviour.reference
        rivals = self.joined(self.class_rules(name) for name in reference.classes if name != label)
        return weighted(rivals, otherwise=label).given(reference.concepts) if rivals else None

    def _for_scene(self, scene: Scene, label: str, probability: float) -> Rules:
        """One rule for `label` that holds in `scene`, learned from the scenes most like it."""
        examples, reference = self.behaviour.examples, self.behaviour.reference
        given = examples.labels == label
        if given.sum() < FEW:
            return Rules()
        wanted, usable = given.copy(), np.ones_like(given)
        if self.by_probability:
            real = len(reference.seen)
            scores = (reference.scores[index] for index in reference.seen.indexes)
            wanted[:real] = [score.get(label, 0.0) >= probability for score in scores]
            usable[real:] = ~given[real:]
        ranked = np.array([at for at in self._neighbours.nearest(scene) if usable[at]])
        positives = near_and_far(ranked[wanted[ranked]].tolist(), self.samples // 2)
        negatives = near_and_far(ranked[~wanted[ranked]].tolist(), self.samples - len(positives))
        near, far = (np.isin(np.arange(len(given)), side) for side in (positives, negatives))
        # Enough denials can stretch a rule over any image, but no example bears them out.
        denying = asks_for_absence(self.class_rules(label))
        rules = examples.rules_for(label, near, far, holds_in=scene, denying=denying)
        if not len(rules) or not _tellable(rules, seen := self._seen(rules, label)):
            return Rules()
        # Samples hold more near misses than the images at large, so their rate would mislead.
        return weighted(rules, round(seen.precision, 2)).given(reference.concepts)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.behaviour.examples.scenes)


def _tellable(rule: Rules, seen: Evidence) -> bool:
    """A rule with a probability of a half or less would not give its class."""
    kinds = [condition.kind for condition in rule.conditions()[0]]
    long = kinds.count("negation") > DENIALS or len(kinds) > CONDITIONS
    listing = long and seen.fbeta_score < GOOD
    return seen.convincing and round(seen.precision, 2) > 0.5 and not listing
