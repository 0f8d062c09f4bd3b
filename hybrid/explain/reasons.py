"""Finding the rule behind one prediction."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from hybrid.explain.evidence import FEW, Evidence, Flags
from hybrid.explain.neighbours import Neighbours, near_and_far
from hybrid.explain.reference import Reference
from hybrid.logic.facts import Decision, Facts, asks_for_absence, weighted
from hybrid.logic.learning import learn_rules_for
from hybrid.logic.rules import Rules
from hybrid.scene import Scene

MOST_IMAGES = 2000
"""Of each split. More would slow every explanation, and move its figures by under a point."""
PREPARED_CLASSES = 10
REMEMBERED = 256
GOOD = 0.9
"""A rule of this merit that asks only for what is present needs no rival."""
PRECISE = 0.95
"""The precision on its samples that a plain rule must have, to stand in for a richer one."""
SLACK_OF_ALL, SLACK_OF_CLASS = 0.1, 0.35
"""Colours and relations must put right this share of all images, or of the class's."""
DENIALS = 4
"""A rule that denies more things, and still errs, only lists what other images had."""
NEGATIVE = "other"
"""The class that means none of the others."""


@dataclass(frozen=True, slots=True)
class Reason:
    """Rules that give an image its predicted class."""

    rules: Rules
    negative: bool
    """The rules are other classes', and none holds: the image gets its class by Otherwise."""
    seen: Evidence
    """On the images that the learner could draw on."""


@dataclass(frozen=True)
class Reasoner:
    """Learns from one part of the reference images, and measures on the other."""

    reference: Reference
    samples: int
    by_probability: bool
    relations: Sequence[str] | None
    background: Rules | None
    proven: dict[str, Rules] = field(default_factory=dict)
    """For some classes, the rule that the model was shown to follow of two that both fit."""

    @cached_property
    def _learning(self) -> tuple[tuple[int, ...], Facts]:
        return self._loaded(self.reference.learning)

    @cached_property
    def _held_out(self) -> tuple[tuple[int, ...], Facts]:
        return self._loaded(self.reference.held_out)

    @cached_property
    def _colourless(self) -> Facts:
        return Facts(map(_without_colours, self._learning[1].scenes))

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self._learning[1].scenes)

    @cached_property
    def _contrasts(self) -> dict[str, Reason | None]:
        return {}

    @cached_property
    def _general(self) -> dict[str, Rules]:
        return {}

    @cached_property
    def _standing(self) -> dict[str, Reason | None]:
        return {}

    @cached_property
    def _measured(self) -> dict[tuple[Rules, str], tuple[Flags, Flags]]:
        return {}

    @cached_property
    def _two_classes(self) -> bool:
        return len(set(self.reference.predictions)) == 2

    def __reduce__(self) -> tuple[type["Reasoner"], tuple[object, ...]]:
        settings = self.samples, self.by_probability, self.relations, self.background, self.proven
        return Reasoner, (self.reference, *settings)

    def _loaded(self, split: Sequence[int]) -> tuple[tuple[int, ...], Facts]:
        indexes = self.reference.thinned(split, MOST_IMAGES)
        return indexes, Facts(self.reference.scenes[index] for index in indexes)

    def prepare(self) -> None:
        """Do now what the first explanation would otherwise wait for."""
        for _, facts in (self._learning, self._held_out):
            facts.decide(Rules())
        self._neighbours.nearest(Scene(""))
        for label, _ in Counter(self.reference.predictions).most_common(PREPARED_CLASSES):
            if settled := self._settled(label):
                settled.rules.say()  # The grammar loads on first use.

    def reason(self, scene: Scene, label: str, probability: float) -> Reason | None:
        """The best rules that give `scene` the class `label`, if the learner finds any."""
        if (settled := self._settled(label)) and self._decide(settled.rules, scene).fired:
            return settled
        if label.casefold() == NEGATIVE or (self.proven and self._two_classes):
            contrast = self._contrast(scene, label)
            if contrast and contrast.seen.convincing:
                return contrast
            return _best(contrast, self._direct(scene, label, probability))
        direct = self._direct(scene, label, probability)
        if not self._two_classes:
            return direct
        # Of two classes, either may be the one that means "not the other".
        if direct and asks_for_absence(direct.rules):
            return _best(self._contrast(scene, label), direct)
        if direct and direct.seen.merit >= GOOD:
            return direct
        return _best(direct, self._contrast(scene, label))

    def measure(self, rules: Rules, label: str, leave_out: int | None = None) -> Evidence:
        """How well `rules` foretell `label` on the held-out images, less the one at `leave_out`."""
        if (rules, label) not in self._measured:
            if len(self._measured) == REMEMBERED:
                self._measured.clear()
            self._measured[rules, label] = self._outcomes(self._held_out[1], rules, label)
        kept = np.array(self._held_out[0]) != leave_out
        return Evidence.of_flags(*self._measured[rules, label], kept)

    def _seen(self, rules: Rules, label: str) -> Evidence:
        return Evidence.of_flags(*self._outcomes(self._learning[1], rules, label))

    def _outcomes(self, facts: Facts, rules: Rules, label: str) -> tuple[Flags, Flags]:
        """For each scene, whether the rules give it `label`, and whether the model does."""
        decisions, left_over = facts.decide(self.runnable(rules)), rules.otherwise == label
        holds = [one.label == label if left_over else bool(one.fired) for one in decisions]
        return np.array(holds, bool), np.array([s.label == label for s in facts.scenes], bool)

    def _decide(self, rules: Rules, scene: Scene) -> Decision:
        return Facts([scene]).decide(self.runnable(rules))[0]

    def _settled(self, label: str) -> Reason | None:
        """A rule for `label` that learning for each image would not improve on."""
        if label in self.proven:
            return Reason(self.proven[label], False, self._seen(self.proven[label], label))
        if label not in self._standing:
            self._standing[label] = self._standing_rule(label)
        return self._standing[label]

    def _standing_rule(self, label: str) -> Reason | None:
        """It makes no mistake, or it is good and every image would have the same samples."""
        few = len(self._learning[0]) <= self.samples
        if self.by_probability or label.casefold() == NEGATIVE or not (few or self._two_classes):
            return None
        if len(self._sides(label)[0]) < FEW:
            return None
        rule = next(iter(self._class_rules(label)), None)
        if rule is None or (self._two_classes and asks_for_absence(rule)):
            return None
        seen = self._seen(rule, label)
        if seen.mistakes and few:
            rule = next(iter(self._plainer(*self._sides(label), label, None, seen) or rule))
            seen = self._seen(rule, label)
        if seen.mistakes and not (few and seen.merit >= GOOD):
            return None
        return Reason(weighted(rule, round(seen.precision, 2)).given(self.background), False, seen)

    def runnable(self, rules: Rules) -> Rules:
        """`rules`, followed by the concepts that they may use."""
        return rules + self.background if self.background else rules

    def _direct(self, scene: Scene, label: str, probability: float) -> Reason | None:
        """One rule for `label` that holds in `scene`, learned from the scenes most like it."""
        indexes, _ = self._learning
        positives, negatives = [], []
        for at in self._neighbours.nearest(scene):
            if self._positive(indexes[at], label, probability):
                positives.append(at)
            else:
                negatives.append(at)
        if not positives or not negatives:
            return None
        positives = near_and_far(positives, self.samples // 2)
        negatives = near_and_far(negatives, self.samples - len(positives))
        rules = self._learn(positives, negatives, label, scene)
        if not len(rules):
            return None
        seen = self._seen(rules, label)
        if seen.mistakes or asks_for_absence(rules):
            rules = self._plainer(positives, negatives, label, scene, seen) or rules
            seen = self._seen(rules, label)
        if asks_for_absence(rules) and self._is_exception(scene, label, seen):
            return None
        if seen.mistakes and [c.kind for c in rules.conditions()[0]].count("negation") > DENIALS:
            return None
        # Samples hold more near misses than the images at large, so their rate would mislead.
        chance = round(seen.precision, 2)
        return Reason(weighted(rules, chance), False, seen) if chance > 0.5 else None

    def _plainer(
        self,
        positives: list[int],
        negatives: list[int],
        label: str,
        scene: Scene | None,
        rich: Evidence,
    ) -> Rules | None:
        """A precise rule with no relations, and if possible no colours, where those add little.

        Photographs offer so many of both that some always remove a few errors, as stand-ins for
        a type or by chance, and make a sentence that nobody recognises in the picture.
        """
        slack = min(SLACK_OF_ALL * rich.total, SLACK_OF_CLASS * rich.positives)
        views = [(self._learning[1], scene)]
        if not self.background:  # A concept may depend on a colour.
            views.insert(0, (self._colourless, scene and _without_colours(scene)))
        for facts, seed in views:
            learn = partial(
                learn_rules_for,
                facts,
                sorted(positives),
                sorted(negatives),
                label,
                holds_in=seed,
                relations=[],
                background=self.background,
            )
            rules = learn().rules
            if (
                not len(rules)
                or (seen := self._seen(rules, label)).mistakes > rich.mistakes + slack
            ):
                continue
            if seen.precision < PRECISE:
                rules = learn(precision=PRECISE).rules
            if len(rules):
                return rules.given(self.background)
        return None

    def _is_exception(self, scene: Scene, label: str, seen: Evidence) -> bool:
        """Whether plain rules for `label` match the evidence `seen`, and yet fail in `scene`.

        Enough negations can stretch a rule over any image, but no reference image bears them out.
        """
        rules = self._class_rules(label)
        return (
            not asks_for_absence(rules)
            and self._seen(rules, label).merit >= seen.merit
            and not self._decide(rules, scene).fired
        )

    def _positive(self, index: int, label: str, probability: float) -> bool:
        if self.by_probability:
            scores: Mapping[str, float] = self.reference.scores[index]
            return scores.get(label, 0.0) >= probability
        return self.reference.predictions[index] == label

    def _contrast(self, scene: Scene, label: str) -> Reason | None:
        """The other classes' rules, if they leave `scene` to Otherwise."""
        if label not in self._contrasts:
            self._contrasts[label] = self._other_classes(label)
        reason = self._contrasts[label]
        if reason and self._decide(reason.rules, scene).label == label:
            return reason
        return None

    def _other_classes(self, label: str) -> Reason | None:
        rivals = {scene.label or "" for scene in self._learning[1].scenes} - {label}
        rules = sum(map(self._class_rules, sorted(rivals)), Rules())
        if not len(rules):
            return None
        rules = weighted(rules, otherwise=label)
        return Reason(rules, True, self._seen(rules, label))

    def _class_rules(self, label: str) -> Rules:
        """The rules for `label` on all the learning images, whatever is being explained."""
        if label in self.proven:
            return self.proven[label]
        if label not in self._general:
            positives, negatives = self._sides(label)
            learned = self._learn(positives, negatives, label, None) if negatives else Rules()
            self._general[label] = learned
        return self._general[label]

    def _sides(self, label: str) -> tuple[list[int], list[int]]:
        """The places of the learning scenes that have `label`, and of those that do not."""
        given = np.array([scene.label == label for scene in self._learning[1].scenes], bool)
        return np.flatnonzero(given).tolist(), np.flatnonzero(~given).tolist()

    def _learn(
        self, positives: list[int], negatives: list[int], label: str, scene: Scene | None
    ) -> Rules:
        return learn_rules_for(
            self._learning[1],
            sorted(positives),
            sorted(negatives),
            label,
            holds_in=scene,
            relations=self.relations,
            background=self.background,
        ).rules.given(self.background)


def _without_colours(scene: Scene) -> Scene:
    return replace(scene, objects=tuple(replace(part, colour=None) for part in scene.objects))


def _best(preferred: Reason | None, rival: Reason | None) -> Reason | None:
    if preferred and rival:
        return rival if rival.seen.merit > preferred.seen.merit + 0.02 else preferred
    return preferred or rival
