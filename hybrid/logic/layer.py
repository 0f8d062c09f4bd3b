"""What a layer of rules makes of a network's probabilities, for images and for video.

"If" means if: a rule gives its class, and takes it from nothing. A class is taken away only by
"Nothing else is ...", by a veto, or by an edit, where the old rule held and no new one does.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

import msgspec

from hybrid.errors import HybridError
from hybrid.logic.bridge import atom
from hybrid.logic.facts import Decision, Facts, weighted
from hybrid.logic.rules import Rules

UNCLAIMED = "other"
"""The class where no rule gives one and no open class is left, as in `check`."""
RULES = "rules.pl"
_NO_CLASS = "\0"
_SILENT = Decision(_NO_CLASS, 1.0, {})


@dataclass(frozen=True, eq=False)
class Verdict:
    """What a layer's rules say of one scene, whatever the network says."""

    scores: Mapping[str, float]
    """Of the classes whose rules fire, the best first."""
    kept: Mapping[str, float]
    """The share of the network's probability that a class keeps, where it loses any."""
    classes: Sequence[str] = field(default=(), repr=False)
    """The network's, for a model that names only its best class."""

    @cached_property
    def _unruled(self) -> float:
        return math.prod(1 - score for score in self.scores.values())

    @cached_property
    def given(self) -> str | None:
        """The class that the rules give, if they give one."""
        best = next(iter(self.scores), None)
        return best if best and self.scores[best] >= round(self._unruled, 12) else None

    def apply(self, chances: Mapping[str, float], multilabel: bool = False) -> dict[str, float]:
        """The network's probabilities as the rules change them, the prediction first."""
        if multilabel:  # No class gains what another loses.
            missed = {
                n: 1 - chances.get(n, 0.0) * self.kept.get(n, 1.0)
                for n in {**self.scores, **chances}
            }
            own = {name: 1 - p * (1 - self.scores.get(name, 0.0)) for name, p in missed.items()}
            return dict(sorted(own.items(), key=lambda item: -item[1]))
        result = self._shared(chances, {name: 0.0 for name, kept in self.kept.items() if not kept})
        if self._soft:
            result = self._shared(result, self.kept)
        if self.given:
            total = self._unruled + sum(self.scores.values())
            rest = {n: p for n, p in result.items() if n == self.given or n not in self.scores}
            share = self._unruled / total / (sum(rest.values()) or 1)
            result = {name: score / total for name, score in self.scores.items()}
            for name, chance in rest.items():
                result[name] = result.get(name, 0.0) + chance * share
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


class StoredStep(msgspec.Struct, frozen=True):
    """A `Step`, in a model's description."""

    rules: str
    """The name of a file beside the description, as `since` is."""
    classes: tuple[str, ...]
    since: str | None = None


@dataclass(frozen=True)
class Step:
    """One correction."""

    rules: Rules
    """With the concepts that they use and the classes that they close, and without Otherwise."""
    classes: tuple[str, ...]
    """Those that it speaks for. A disjunction in `rules` may name others."""
    since: Rules = field(default_factory=Rules)
    """The rules that were edited."""

    @classmethod
    def of(
        cls,
        rules: Iterable[Rules],
        classes: Iterable[str],
        closed: Iterable[str] = (),
        since: Iterable[Rules] = (),
    ) -> "Step":
        """What some rules, and those that they replace, say of `classes`."""
        names = tuple(classes)
        new, old = _about(rules, names), _about(since, names)
        new += Rules.closing([name for name in closed if name in names])
        spoken = {*new.classes, *new.closed, *_given(old)}
        return cls(new, tuple(n for n in names if n in spoken), old if _given(old) else Rules())

    def decide(self, facts: Facts) -> list[list[Decision]]:
        """For each scene: its scores by the rules, by the vetoes alone, and by the old rules."""
        silent = [_SILENT] * len(facts)
        return [_decide(facts, rules) if rules.classes else silent for rules in self._programs]

    def read(self, *decisions: Decision) -> tuple[dict[str, float], dict[str, float]]:
        """From one scene's decisions: the scores that it gives, and what each class keeps."""
        new, unvetoed, old = (decision.scores for decision in decisions)
        scores = {name: score for name, score in new.items() if score and name in self.classes}
        kept = {name: share for name in self.vetoed if (share := unvetoed.get(name, 0.0)) < 1}
        lost = (name for name in self.classes if old.get(name) and name not in scores)
        return scores, kept | dict.fromkeys(lost, 0.0)

    def held(self, facts: Facts) -> list[Rules]:
        """The rules and vetoes that hold in some scene."""
        fired = set().union(*{decision.fired for decision in self.decide(facts)[0]})
        return [rule for position, rule in enumerate(self.rules) if position in fired]

    @cached_property
    def vetoed(self) -> tuple[str, ...]:
        """The classes that have vetoes."""
        named = {head.name for head in self.rules.heads if head.kind == "veto"}
        return tuple(name for name in self.classes if name in named)

    @cached_property
    def _programs(self) -> list[Rules]:
        # A class that always holds scores the chance that no veto on it fires.
        always = ",".join(
            f"rule([type(A{n},{atom(name)}):1.0],[object(A{n})])"
            for n, name in enumerate(self.vetoed)
        )
        vetoes = sum((rule for rule in self.rules if not _given(rule)), Rules())
        programs = self.rules, vetoes + Rules.from_term(f"[{always}]"), self.since
        return [weighted(rules, otherwise=_NO_CLASS) for rules in programs]


@dataclass(frozen=True)
class Layer:
    """The corrections of a network, each overruling those after it. False if there are none."""

    steps: tuple[Step, ...] = ()
    """The newest first."""

    @classmethod
    def of(
        cls, rules: Rules, *, since: Rules | None = None, over: "Layer | None" = None
    ) -> "Layer":
        """The layer of `rules`, or of only the classes whose rules changed `since`.

        `over` is the layer of a model that is corrected again. Its rules stand, but for those
        that were edited, and those of a class that `rules` give and close.
        """
        taken, over, since = taken_over(rules, since), over or Layer(), since or Rules()
        defined = {head.name for rule in rules if not rule.classes for head in rule.heads}
        concepts = [r for r in over.rules if not r.classes and r.heads[0].name not in defined]
        edited = [rule for rule in since if set(rule.classes) & set(taken)]
        own = {n for r in over.rules if any(map(r.equivalent, edited)) for n in r.classes}
        # To delete one's own rule is to undo it, not to deny what it gave.
        undone = own - {*rules.classes, *rules.closed}
        opened = undone | (set(since.closed) - set(rules.closed))
        replaced = _given(rules).intersection(rules.closed, taken)
        steps = [
            Step.of(
                [*rules, *concepts], (n for n in taken if n not in undone), rules.closed, since
            ),
            *(
                Step.of(
                    [rule for rule in step.rules if not any(map(rule.equivalent, edited))],
                    (name for name in step.classes if name not in replaced),
                    (name for name in step.rules.closed if name not in opened),
                    step.since,
                )
                for step in over.steps
            ),
        ]
        return cls(tuple(step for step in steps if step.classes))

    @classmethod
    def closing(cls, rules: Rules, classes: Sequence[str]) -> "Layer":
        """A layer as format 1 stored it, in which every class that has rules is closed."""
        step = Step.of(rules, classes, [name for name in classes if name in _given(rules)])
        return cls((step,) if step.classes else ())

    @classmethod
    def load(cls, folder: Path, steps: Sequence[StoredStep]) -> "Layer":
        """What `save` wrote."""

        def read(name: str | None) -> Rules:
            if name is not None and Path(name).name != name:
                raise HybridError(f"{folder}: its description names a file outside it.")
            return Rules() if name is None else Rules.load(folder / name)

        return cls(tuple(Step(read(s.rules), s.classes, read(s.since)) for s in steps))

    def save(self, folder: Path) -> tuple[StoredStep, ...]:
        """Write the rules into `folder`, and return what its description must hold."""
        stored = []
        for age, step in enumerate(self.steps):
            name = f"earlier-{age}.pl" if age else RULES
            since = f"edited-{name}" if step.since else None
            step.rules.save(folder / name)
            if since:
                step.since.save(folder / since)
            stored.append(StoredStep(name, step.classes, since))
        return tuple(stored)

    @cached_property
    def rules(self) -> Rules:
        """Those of all the steps, for a reader."""
        distinct = dict.fromkeys(rule for step in self.steps for rule in step.rules)
        return sum(distinct, Rules()) + Rules.closing(self.closed)

    @cached_property
    def tested(self) -> Rules:
        """All that `verdicts` runs: those, and the rules that were edited."""
        return sum((step.since for step in self.steps), self.rules)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """Those that the layer can give or take."""
        return tuple(dict.fromkeys(name for step in self.steps for name in step.classes))

    @cached_property
    def given(self) -> tuple[str, ...]:
        """Those that it can give."""
        names = (n for step in self.steps for n in step.classes if n in _given(step.rules))
        return tuple(dict.fromkeys(names))

    @cached_property
    def closed(self) -> tuple[str, ...]:
        """Those that only its rules give."""
        return tuple(dict.fromkeys(name for step in self.steps for name in step.rules.closed))

    def verdicts(self, facts: Facts, classes: Iterable[str] = ()) -> list[Verdict]:
        """What the rules say of each scene. `classes` are the network's, if they are known."""
        known = tuple(classes)
        columns = [column for step in self.steps for column in step.decide(facts)]
        if not columns:
            return [Verdict({}, {}, known)] * len(facts)
        # Scenes in which the same rules fire share their decisions, and so one verdict.
        keys = list(zip(*(map(id, column) for column in columns), strict=True))
        verdicts = {
            key: self._verdict([column[index] for column in columns], known)
            for key, index in dict(zip(keys, range(len(keys)), strict=True)).items()
        }
        return [verdicts[key] for key in keys]

    def _verdict(self, decisions: Sequence[Decision], classes: Sequence[str]) -> Verdict:
        verdict = Verdict({}, dict.fromkeys(self.closed, 0.0), classes)
        for age, step in reversed(list(enumerate(self.steps))):
            scores, kept = step.read(*decisions[3 * age : 3 * age + 3])
            shares = {name: share * verdict.kept.get(name, 1.0) for name, share in kept.items()}
            newer = Verdict(scores, {**verdict.kept, **shares}, classes)
            left = {name: s * kept.get(name, 1.0) for name, s in verdict.scores.items()}
            best = sorted((item for item in left.items() if item[1]), key=lambda item: -item[1])
            verdict = newer if newer.given else replace(newer, scores=dict(best))
        return verdict

    def __bool__(self) -> bool:
        return bool(self.steps)


@lru_cache(maxsize=8)
def taken_over(rules: Rules, since: Rules | None = None) -> tuple[str, ...]:
    """The classes that `rules` speak of, or else those whose rules differ from `since`."""
    if since is None:
        return tuple(dict.fromkeys(rules.classes + rules.closed))
    old, new = (sum(program, Rules()) for program in (since, rules))
    closed = sorted(set(since.closed) ^ set(rules.closed))
    return tuple(dict.fromkeys([*old.diff(new).classes, *closed]))


@lru_cache(maxsize=8)
def _decide(facts: Facts, rules: Rules) -> list[Decision]:
    """As a person types, the old rules and those of earlier corrections stay the same."""
    return facts.decide(rules)


def _about(rules: Iterable[Rules], classes: Collection[str]) -> Rules:
    return sum((r for r in rules if not r.classes or any(n in classes for n in r.classes)), Rules())


def _given(rules: Rules) -> set[str]:
    """The classes that some rule gives."""
    return {head.name for head in rules.heads if head.gives}.intersection(rules.classes)
