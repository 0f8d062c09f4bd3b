"""What a correction changes in the reference images or videos, and what might surprise."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.formats.answers import spelt_as
from hybrid.logic.effects import idle_rules
from hybrid.logic.facts import Facts
from hybrid.logic.layer import UNCLAIMED, Layer, Verdict, taken_over
from hybrid.logic.rules import Rules
from hybrid.notes import quoted, some

LISTED = 8
"""The most changed cases that a person is shown; JSON has them all."""


@dataclass(frozen=True)
class Cases:
    """Parallel sequences, with an item for each reference image or video."""

    noun: str
    """What one is called: image or video."""
    names: Sequence[Any]
    """Their paths, or their ids."""
    before: Sequence[str]
    """The model's answers."""
    truths: Sequence[str | None]
    chances: Sequence[Mapping[str, float]]
    """The probabilities of the model beneath any earlier rules."""
    classes: Sequence[str]
    """All that the model is known to give."""
    foreign: Mapping[int, str] = field(default_factory=dict)
    """By their place, the labels that are no class of the model, and so not among `truths`."""

    def counting(self, classes: Sequence[str]) -> "Cases":
        """These cases, where rules give `classes`, so that labels with those names count."""
        spelt = {at: spelt_as(label, classes) for at, label in self.foreign.items()}
        added = {at: label for at, label in spelt.items() if label in classes}
        if not added:
            return self
        return replace(self, truths=[added.get(at, old) for at, old in enumerate(self.truths)])

    @cached_property
    def said(self) -> list[str]:
        """The likeliest class in each of `chances`."""
        return [max(chances, key=chances.__getitem__) for chances in self.chances]


@dataclass(frozen=True, slots=True)
class Reclassified:
    """A case whose class changes."""

    index: int
    """Its place in the reference set."""
    name: Any
    before: str
    after: str
    label: str | None
    """The true one, where the user gave it."""

    @property
    def image(self) -> Path:
        """An image's path."""
        return Path(self.name)

    @property
    def video(self) -> str:
        """A video's id."""
        return str(self.name)

    def to_json(self, noun: str = "image") -> dict[str, Any]:
        """The case, and its classes."""
        classes = {"before": self.before, "after": self.after, "label": self.label}
        return {noun: str(self.name), **classes}

    def __str__(self) -> str:
        verdict = {self.before: " (broken)", self.after: " (fixed)"}.get(self.label or "", "")
        return f"{self.name}: {self.before} -> {self.after}{verdict}"


@dataclass(frozen=True, slots=True)
class Conflict:
    """The cases in which rules for the same several classes hold."""

    winner: str
    losers: tuple[str, ...]
    by_order: bool
    """Whether the winner's rule is no more probable, and only comes first."""
    names: tuple[Any, ...]

    def to_json(self) -> dict[str, Any]:
        """The classes, and the cases."""
        classes = {"winner": self.winner, "losers": list(self.losers), "by_order": self.by_order}
        return {**classes, "cases": list(map(str, self.names))}

    def describe(self, noun: str) -> str:
        """For a person, who calls a case `noun`."""
        why = "as its rule is more probable."
        if self.by_order:
            why = "only because its rule comes first. Add a condition or a veto to choose."
        return (
            f"Rules for {self.winner} and for {some(self.losers)} hold together in "
            f"{len(self.names):,} of the reference {noun}s, such as {self.names[0]}. "
            f"There {self.winner} wins, {why}"
        )


@dataclass(frozen=True)
class Preview:
    """The class of each case under a correction. Without labels, counts are None."""

    cases: Cases = field(repr=False)
    after: tuple[str, ...] = field(repr=False)
    layer: Layer = field(repr=False)
    """All the rules of the corrected model, those of earlier corrections among them."""
    classes: tuple[str, ...]
    """Those whose rules this correction changes."""
    notes: tuple[str, ...] = ()
    """What the counts do not show, such as a sentence that has no effect."""
    conflicts: tuple[Conflict, ...] = ()

    @staticmethod
    def of(
        cases: Cases,
        facts: Facts,
        rules: Rules,
        since: Rules | None = None,
        over: Layer | None = None,
    ) -> "Preview":
        """What `Layer.of(rules, since=since, over=over)` does to `cases`, which `facts` hold."""
        taken, layer = taken_over(rules, since), Layer.of(rules, since=since, over=over)
        verdicts = layer.verdicts(facts, cases.classes)
        rows = zip(verdicts, cases.chances, cases.said, strict=True)
        after = tuple([verdict.label(chances, said) for verdict, chances, said in rows])
        conflicts = _conflicts(verdicts, cases.names)
        notes = (
            *(conflict.describe(cases.noun) for conflict in conflicts),
            *_idle(rules, since or Rules(), taken, facts, layer, cases.noun),
            *_outcomes(cases, verdicts, after, layer, taken),
        )
        return Preview(cases.counting(layer.given), after, layer, taken, notes, conflicts)

    def require_effect(self) -> None:
        """Refuse rules that speak of no class."""
        if not self.classes:
            raise HybridError("These rules neither give nor take a class, so they correct nothing.")

    @cached_property
    def indexes(self) -> tuple[int, ...]:
        """The places in the reference set of the cases whose class changes."""
        pairs = zip(self.cases.before, self.after, strict=True)
        return tuple([index for index, (old, new) in enumerate(pairs) if old != new])

    @cached_property
    def changes(self) -> tuple[Reclassified, ...]:
        """Those cases, before and after."""
        cases = self.cases
        return tuple(
            Reclassified(i, cases.names[i], cases.before[i], self.after[i], cases.truths[i])
            for i in self.indexes
        )

    @property
    def changed(self) -> int:
        """How many there are."""
        return len(self.indexes)

    @property
    def fixed(self) -> int | None:
        """How many were wrong and become right."""
        return self._right(self.after, self.indexes)

    @property
    def broken(self) -> int | None:
        """How many were right and become wrong."""
        return self._right(self.cases.before, self.indexes)

    @property
    def accuracy_before(self) -> float | None:
        """On the labelled cases."""
        return self._accuracy(self.cases.before)

    @property
    def accuracy_after(self) -> float | None:
        """On the same cases."""
        return self._accuracy(self.after)

    @cached_property
    def _labelled(self) -> int:
        return len(self.after) - self.cases.truths.count(None)

    def _right(self, classes: Sequence[str], indexes: Iterable[int]) -> int | None:
        truths = self.cases.truths
        return sum([classes[i] == truths[i] for i in indexes]) if self._labelled else None

    def _accuracy(self, classes: Sequence[str]) -> float | None:
        right = self._right(classes, range(len(classes)))
        return None if right is None else right / self._labelled

    def to_json(self) -> dict[str, Any]:
        """The counts, and each changed case."""
        return {
            "changed": self.changed,
            "fixed": self.fixed,
            "broken": self.broken,
            f"{self.cases.noun}s": len(self.after),
            "accuracy_before": self.accuracy_before,
            "accuracy_after": self.accuracy_after,
            "classes": list(self.classes),
            "changes": [change.to_json(self.cases.noun) for change in self.changes],
            "conflicts": [conflict.to_json() for conflict in self.conflicts],
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        moves = Counter(f"from {c.before} to {c.after}" for c in self.changes).most_common()
        counts = some([f"{count:,} {move}" for move, count in moves], 4)
        lines = [
            f"{self.changed:,} of {len(self.after):,} reference {self.cases.noun}s "
            f"change{'s' * (self.changed == 1)} class{': ' * bool(moves)}{counts}."
        ]
        if self._labelled:
            lines.append(
                f"{self.fixed:,} fixed and {self.broken:,} broken: accuracy goes from "
                f"{self.accuracy_before:.1%} to {self.accuracy_after:.1%}."
            )
        broken_first = sorted(self.changes, key=lambda change: change.label != change.before)
        lines += [f"  {change}" for change in broken_first[:LISTED]]
        if self.changed > LISTED:
            lines.append(f"  and {self.changed - LISTED:,} more.")
        return "\n".join([*lines, *self.notes])


def _conflicts(verdicts: Sequence[Verdict], names: Sequence[Any]) -> tuple[Conflict, ...]:
    found = defaultdict(list)
    for verdict, name in zip(verdicts, names, strict=True):
        if len(verdict.scores) > 1 and verdict.given:
            (winner, best), *rest = verdict.scores.items()
            found[winner, tuple(loser for loser, _ in rest), best == rest[0][1]].append(name)
    return tuple(Conflict(*key, tuple(members)) for key, members in found.items())


def _idle(
    rules: Rules, since: Rules, taken: Sequence[str], facts: Facts, layer: Layer, noun: str
) -> Iterator[str]:
    """A note for each new sentence that will do nothing."""
    if rules.otherwise not in (None, since.otherwise):
        yield 'The sentence with "Otherwise" has no effect: where no rule holds, the model decides.'
    new = [rule for rule in rules if not any(map(rule.equivalent, since))]
    givers = Counter(head.name for head in rules.heads if head.gives)
    step = layer.steps[0] if layer and set(layer.steps[0].classes) <= set(taken) else None
    held = step.held(facts) if step else []
    if not all(rule.classes for rule in new):
        yield from (one.reason for one in idle_rules(rules, taken, layer.rules) if one.rule in new)
    for rule in (rule for rule in new if rule.classes):
        if all(h.gives and h.probability < 0.5 and givers[h.name] == 1 for h in rule.heads):
            yield f"With a probability under 0.5, this never gives its class: {quoted(rule.text)}"
        elif step and not any(map(rule.equivalent, held)):
            text = quoted(rule.text)
            yield f"This holds in no reference {noun}, so the counts do not test it: {text}"


def _outcomes(
    cases: Cases,
    verdicts: Sequence[Verdict],
    after: Sequence[str],
    layer: Layer,
    taken: Sequence[str],
) -> Iterator[str]:
    """Notes on what becomes of whole classes."""
    if released := [name for name in taken if name not in layer.classes]:
        yield f"With no rules left, {some(released)} is for the model to decide."
    if never := sorted(set(taken).intersection(layer.classes).difference(after)):
        yield f"No reference {cases.noun} would have the class {some(never)}."
    rows = zip(verdicts, cases.chances, cases.said, strict=True)
    denied = ((v, chances) for v, chances, said in rows if not v.given and said in v.kept)
    if tied := sorted({name for v, chances in islice(denied, 200) for name in v.tied(chances)}):
        yield (
            f"Where the rules deny its answer, the model has no second choice between "
            f"{some(tied)}, and the first is taken. Write rules for these classes too."
        )
    if set(cases.classes) <= set(layer.closed):
        unclaimed = sum(not verdict.given for verdict in verdicts)
        yield (
            "Every class is closed, so the model has no say. Where no rule gives a class, as in "
            f'{unclaimed:,} of the reference {cases.noun}s, the answer is "{UNCLAIMED}".'
        )
