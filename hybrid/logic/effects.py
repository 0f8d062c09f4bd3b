"""Rules that could change no answer, and the class rules that were probably meant."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from hybrid.logic.bridge import Raw, call
from hybrid.logic.reading import MOST_SUGGESTIONS, Reading
from hybrid.logic.rules import Rules
from hybrid.logic.syntax import Offers, RuleError
from hybrid.logic.vocabulary import Vocabulary, names_used


@dataclass(frozen=True, slots=True)
class IdleRule:
    """A rule about a part, whose conclusion no rule for a class uses."""

    rule: Rules
    reason: str
    suggestions: tuple[str, ...]
    """English to stand in its place, which does give a class."""


def idle_rules(rules: Rules, classes: Iterable[str], beside: Rules | None = None) -> list[IdleRule]:
    """Those of `rules` that do nothing to a model with these `classes` and the rules `beside`."""
    everything = [*rules, *(beside or ())]
    concepts = [rule for rule in everything if not rule.classes]
    needed = [rule for rule in everything if rule.classes]
    used = {("type", item.name) for item in rules.ignored if item.kind == "type"}
    for rule in needed:  # Grows by the concepts that it uses.
        used |= names_used(rule)
        needed += [c for c in concepts if c not in needed and used & _defined(c)]
    names = Vocabulary(classes=frozenset(classes))
    return [_idle(r, names) for r in rules if not r.classes and not used & _defined(r)]


def refuse_idle(
    rules: Rules,
    vocabulary: Vocabulary,
    text: str | None = None,
    *,
    source: str = "rules",
    beside: Rules | None = None,
) -> None:
    """Raise a `RuleError` with suggestions for the first of `idle_rules`, if there is one.

    `vocabulary` has the model's classes, and `text` is the English that `rules` were read from.
    """
    for idle in idle_rules(rules.knowing(vocabulary), vocabulary.classes, beside):
        typed = rules.text if text is None else text
        span = next(
            span
            for span, said, _ in Reading.of(typed, source, vocabulary).sentences()
            if said.resolve(vocabulary).equivalent(idle.rule.resolve(vocabulary))
        )
        raise RuleError.at(source, typed, span, idle.reason).offering(
            Offers(idle.suggestions, True), typed, span
        )


def _defined(rule: Rules) -> set[tuple[str, str]]:
    return {(head.kind, head.name) for head in rule.heads}


def _idle(rule: Rules, vocabulary: Vocabulary) -> IdleRule:
    head = rule.heads[0]
    classes = sorted(vocabulary.classes)

    def giving(name: str) -> Rules:
        term = call("api/reading", "class_rule", rule.term, name)
        return Rules(Raw(term), rule.background, rule.words)

    meant = giving(head.name).resolve(vocabulary)
    if head.kind == "type" and meant.classes[0] in classes:
        reason = f'This makes a part "{head.name}", and not the image, so it changes no answer.'
        return IdleRule(rule, reason, (meant.text,))
    nearest = difflib.get_close_matches(head.name, classes, MOST_SUGGESTIONS, cutoff=0)
    reason = f'This defines "{head.name}", which no rule for a class uses, so it changes no answer.'
    return IdleRule(rule, reason, tuple(giving(name).text for name in nearest))
