"""Shorter forms of a rule, since a sentence that is not read explains nothing."""

from collections.abc import Iterator

from hybrid.explain.examples import Examples
from hybrid.logic.evidence import Evidence
from hybrid.logic.facts import asks_for_absence, weighted, without
from hybrid.logic.rules import Rules

WORDS = 25
"""The most that are taken in at a glance."""


def is_short(rule: Rules, examples: Examples) -> bool:
    """Whether its sentence is."""
    return len(examples.reference.say(rule, "plain").split()) <= WORDS


def is_brief(rule: Rules, examples: Examples) -> bool:
    """Whether it is one short sentence about what is there."""
    return is_short(rule, examples) and not asks_for_absence(rule)


def gist(rule: Rules, examples: Examples) -> Rules | None:
    """`rule` less its least useful conditions, until it is brief; None if too little is left."""
    given = examples.labels == rule.classes[0]
    seen = Evidence.of(examples.holds(rule), given)
    while not is_brief(rule := weighted(rule, round(seen.precision, 2)), examples):
        found = [(one, Evidence.of(examples.holds(one), given)) for one in _wider(rule)]
        if not found:
            return None
        rule, seen = max(found, key=lambda pair: pair[1].fbeta_score)
    return rule if seen.convincing else None


def _wider(rule: Rules) -> Iterator[Rules]:
    """The rule without one of its conditions, or without an object and all that is said of it."""
    (conditions,) = rule.conditions()
    for condition in conditions:
        gone = [condition]
        if condition.kind in ("type", "object"):
            gone = [other for other in conditions if set(condition.variables) & {*other.variables}]
        if 0 < len(gone) < len(conditions):
            yield without(rule, [at for one in gone for at in one.positions])
