"""What a layer of rules makes of a network's probabilities, for images and for video.

A class that has rules is closed: it is given exactly when they give it. The other classes are
open and stay with the network, except where a veto on one fires.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from hybrid.logic.bridge import atom
from hybrid.logic.facts import Facts, weighted
from hybrid.logic.rules import Rules

UNCLAIMED = "other"
"""The class where no rule gives one and no open class is left, as in `check`."""
_NO_CLASS = "\0"


@dataclass(frozen=True, eq=False)
class Verdict:
    """What a layer's rules say of one scene, whatever the network says."""

    scores: Mapping[str, float]
    """Of the closed classes whose rules fire, the best first."""
    kept: Mapping[str, float]
    """The share of the network's probability that each closed or vetoed class keeps."""
    classes: Sequence[str] = field(default=(), repr=False)
    """The network's, for a model that names only its best class."""

    @cached_property
    def _unruled(self) -> float:
        return math.prod(1 - score for score in self.scores.values())

    @cached_property
    def given(self) -> str | None:
        """The closed class that the rules give, if they give one."""
        best = next(iter(self.scores), None)
        return best if best and self.scores[best] >= round(self._unruled, 12) else None

    def apply(self, chances: Mapping[str, float]) -> dict[str, float]:
        """The network's probabilities as the rules change them, the prediction first."""
        result = self._shared(chances, {name: 0.0 for name, kept in self.kept.items() if not kept})
        if self._soft:
            result = self._shared(result, self.kept)
        if self.given:
            total = self._unruled + sum(self.scores.values())
            share = self._unruled / total / (sum(result.values()) or 1)
            result = {name: score / total for name, score in self.scores.items()} | {
                name: chance * share for name, chance in result.items() if name not in self.scores
            }
        return dict(sorted(result.items(), key=lambda item: -item[1]))

    def label(self, chances: Mapping[str, float], said: str) -> str:
        """The first class of `apply(chances)`, quickly, where the network's own is `said`."""
        if self.given or said not in self.kept:
            return self.given or said
        if not self._soft:
            best, most = None, 0.0
            for name, chance in chances.items():
                if chance > most and name not in self.kept:
                    best, most = name, chance
            if best is not None:
                return best
        return next(iter(self.apply(chances)))

    def tied(self, chances: Mapping[str, float]) -> list[str]:
        """The classes that share the first place in `apply(chances)`, if several do."""
        result = self.apply(chances)
        best = max(result.values())
        first = [name for name, chance in result.items() if chance == best]
        return first if len(first) > 1 else []

    @cached_property
    def _soft(self) -> bool:
        return any(self.kept.values())

    def _shared(self, chances: Mapping[str, float], kept: Mapping[str, float]) -> dict[str, float]:
        """What the classes in `kept` lose goes to the others, in proportion."""
        result = {name: chance * kept.get(name, 1.0) for name, chance in chances.items()}
        lost = sum(chances[name] - result[name] for name in kept if name in chances)
        heirs = {name: chance for name, chance in chances.items() if name not in kept}
        if not any(heirs.values()):
            # The network has no second choice, so the class that means none of them comes first.
            names = [name for name in (*chances, *self.classes) if name not in kept]
            heirs = dict.fromkeys([UNCLAIMED] if UNCLAIMED in names or not names else names, 1.0)
            lost = lost if any(chances.values()) else 1.0
        total = sum(heirs.values())
        for name, chance in heirs.items():
            result[name] = result.get(name, 0.0) + lost * chance / total
        return result


@dataclass(frozen=True)
class Layer:
    """Rules that have taken over some of a network's classes. False if there are none."""

    rules: Rules = field(default_factory=Rules)
    """With the concepts that they use, and without Otherwise."""
    classes: tuple[str, ...] = ()
    """Those taken over. A disjunction in `rules` may name others, which are not."""

    @classmethod
    def of(
        cls, rules: Rules, *, since: Rules | None = None, over: "Layer | None" = None
    ) -> "Layer":
        """The layer that takes over the classes of `rules`, or only those changed `since`.

        `over` is the layer of a model that is corrected again. New rules for a class replace
        its earlier ones, but a veto alone is added to them.
        """
        taken = taken_over(rules, since)
        layer = cls._about(list(rules), taken)
        if not over:
            return layer
        replaced = {*layer.closed, *(name for name in taken if since and name in since.classes)}
        defined = {head.name for rule in layer.rules if not rule.classes for head in rule.heads}
        earlier = [r for r in over.rules if r.classes or r.heads[0].name not in defined]
        kept = cls._about(earlier, [name for name in over.classes if name not in replaced])
        # The newer rules come first, as the earlier rule breaks a tie.
        return cls(layer.rules + kept.rules, tuple(dict.fromkeys(layer.classes + kept.classes)))

    @classmethod
    def _about(cls, rules: Sequence[Rules], classes: Collection[str]) -> "Layer":
        wanted = [r for r in rules if not r.classes or any(name in classes for name in r.classes)]
        program = sum(wanted, Rules())
        return cls(program, tuple(name for name in program.classes if name in classes))

    @cached_property
    def closed(self) -> tuple[str, ...]:
        """The classes that are given exactly when the rules give them."""
        given = {h.name for r in self.rules if r.classes for h in r.heads if h.kind == "type"}
        return tuple(name for name in self.classes if name in given)

    @cached_property
    def vetoed(self) -> tuple[str, ...]:
        """The classes that have only vetoes."""
        return tuple(name for name in self.classes if name not in self.closed)

    def verdicts(self, facts: Facts, classes: Iterable[str] = ()) -> list[Verdict]:
        """What the rules say of each scene. `classes` are the network's, if they are known."""
        known = tuple(classes)
        decisions = facts.decide(self._program)
        # Scenes in which the same rules fire share one decision, and so one verdict.
        distinct = {id(decision): decision.scores for decision in decisions}
        verdicts = {key: self._verdict(scores, known) for key, scores in distinct.items()}
        return [verdicts[id(decision)] for decision in decisions]

    @cached_property
    def _program(self) -> Rules:
        """A class that always holds scores the chance that no veto on it fires."""
        always = ",".join(
            f"rule([type(A{n},{atom(name)}):1.0],[object(A{n})])"
            for n, name in enumerate(self.vetoed)
        )
        return weighted(self.rules + Rules.from_term(f"[{always}]"), otherwise=_NO_CLASS)

    def _verdict(self, scores: Mapping[str, float], classes: Sequence[str]) -> Verdict:
        vetoes = {name: kept for name in self.vetoed if (kept := scores.get(name, 0.0)) < 1}
        ruled = {name: score for name, score in scores.items() if score and name in self.closed}
        return Verdict(ruled, dict.fromkeys(self.closed, 0.0) | vetoes, classes)

    def __bool__(self) -> bool:
        return bool(self.classes)


@lru_cache(maxsize=8)
def taken_over(rules: Rules, since: Rules | None = None) -> tuple[str, ...]:
    """The classes that `rules` give or veto, or else those whose rules differ from `since`."""
    if since is None:
        return rules.classes
    return weighted(since).diff(weighted(rules)).classes
