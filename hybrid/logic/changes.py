"""What an edit changes: the rules that differ, paired off, and their conditions."""

from collections import Counter
from dataclasses import dataclass, replace

from hybrid.logic.rules import Condition, Ignored, Rules
from hybrid.logic.vocabulary import names_used

_SYMMETRIC = ("\\=", "relation(_,_,same(", "relation(_,_,different(", "measure(_,_,distance")


@dataclass(frozen=True, slots=True)
class Change:
    """One rule, before and after. Either is None where the rule is new or gone."""

    before: Rules | None
    after: Rules | None
    added: tuple[str, ...]
    removed: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Difference:
    """False when the two programs say the same."""

    changes: tuple[Change, ...]
    classes: tuple[str, ...]
    """Those whose rules or vetoes changed, also through a concept, a changed Otherwise, and
    those of the statements that changed."""
    stated: tuple[str, ...] = ()
    """The sentences "Nothing else is ..." and "Ignore ..." that are new."""
    withdrawn: tuple[str, ...] = ()
    """Those that are gone."""

    @property
    def added(self) -> tuple[str, ...]:
        """The English of the conditions and statements that are new."""
        return tuple(text for change in self.changes for text in change.added) + self.stated

    @property
    def removed(self) -> tuple[str, ...]:
        """The English of the conditions and statements that are gone."""
        return tuple(text for change in self.changes for text in change.removed) + self.withdrawn

    def __bool__(self) -> bool:
        return bool(self.changes or self.classes or self.stated or self.withdrawn)


def difference(before: Rules, after: Rules, style: str) -> Difference:
    """What changes from `before` to `after`."""
    old = list(zip(before, before.conditions(style), strict=True))
    new = list(zip(after, after.conditions(style), strict=True))
    for item in list(old):
        twins = (o for o in new if o[0].heads == item[0].heads and o[0].equivalent(item[0]))
        if twin := next(twins, None):
            old.remove(item)
            new.remove(twin)
    changes = []
    for rule, conditions in new:
        options = [
            (Change(earlier, rule, *_compare(had, conditions)), (earlier, had))
            for earlier, had in old
            if _concludes(earlier) == _concludes(rule)
        ]
        if options:
            change, used = min(options, key=lambda o: len(o[0].added) + len(o[0].removed))
            old.remove(used)
        else:
            change = Change(None, rule, *_compare((), conditions))
        changes.append(change)
    changes += [Change(rule, None, *_compare(had, ())) for rule, had in old]
    stated, withdrawn = _beyond(after, before), _beyond(before, after)
    named = [
        name
        for rules in (stated, withdrawn)
        for name in (*rules.closed, *(name for item in rules.ignored for name in item.classes))
    ]
    return Difference(
        tuple(changes),
        tuple(dict.fromkeys([*_classes(before, after, changes), *named])),
        *(tuple(rules.say(style).splitlines()) for rules in (stated, withdrawn)),
    )


def _beyond(rules: Rules, other: Rules) -> Rules:
    """The statements of `rules` that those of `other` do not make."""

    def each(program: Rules) -> list[Ignored]:
        everywhere = {(item.kind, item.name) for item in program.ignored if not item.classes}
        return [
            replace(item, classes=item.classes[index : index + 1])
            for item in program.ignored
            if not (item.classes and (item.kind, item.name) in everywhere)
            for index in range(len(item.classes) or 1)
        ]

    had = each(other)
    ignored = Rules.ignoring(*(item for item in each(rules) if item not in had))
    closed = Rules.closing(name for name in rules.closed if name not in other.closed)
    return (closed + ignored).knowing(rules.words)


def _concludes(rule: Rules) -> set[tuple[str, str, bool]]:
    return {(head.kind, head.name, bool(rule.classes)) for head in rule.heads}


def _classes(before: Rules, after: Rules, changes: list[Change]) -> tuple[str, ...]:
    changed = [rule for change in changes for rule in (change.before, change.after) if rule]
    unchanged = [rule for rule in after if rule not in changed]
    for rule in changed:  # Grows, as a concept's change reaches the rules that use it.
        if not rule.classes:
            defined = {(head.kind, head.name) for head in rule.heads}
            users = [other for other in unchanged if defined & names_used(other)]
            unchanged = [other for other in unchanged if other not in users]
            changed += users
    classes = [name for rule in changed for name in rule.classes]
    defaults = [rules.otherwise or "other" for rules in (before, after)]
    return tuple(dict.fromkeys(classes + (defaults if defaults[0] != defaults[1] else [])))


def _compare(
    old: tuple[Condition, ...], new: tuple[Condition, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The English of the conditions added and removed, once like variables are paired."""
    pairs = _pair_variables(old, new)
    had = {_signature(c, pairs): c for c in old}
    has = {_signature(c, {v: v for v in c.variables}): c for c in new}
    return (
        _texts([c for signature, c in has.items() if signature not in had]),
        _texts([c for signature, c in had.items() if signature not in has]),
    )


def _pair_variables(old: tuple[Condition, ...], new: tuple[Condition, ...]) -> dict[int, int]:
    """Each variable goes with the one that has the most conditions like its own."""
    votes = Counter[tuple[int, int]]()
    for first in old:
        for second in new:
            if first.key == second.key:
                for pair in zip(first.variables, second.variables, strict=True):
                    votes[pair] += {"type": 4, "object": 1}.get(first.kind, 2)
    pairs: dict[int, int] = {}
    for (one, other), _ in votes.most_common():
        if one not in pairs and other not in pairs.values():
            pairs[one] = other
    return pairs


def _signature(condition: Condition, pairs: dict[int, int]) -> tuple[str, tuple[int, ...]]:
    variables = [pairs.get(variable, -1 - variable) for variable in condition.variables]
    symmetric = condition.key.startswith(_SYMMETRIC)
    return condition.key, tuple(sorted(variables) if symmetric else variables)


def _texts(conditions: list[Condition]) -> tuple[str, ...]:
    """Their English. To say that there is a wheel is also to say that there is an object."""
    typed = {c.variables for c in conditions if c.kind == "type"}
    return tuple(c.text for c in conditions if not (c.kind == "object" and c.variables in typed))
