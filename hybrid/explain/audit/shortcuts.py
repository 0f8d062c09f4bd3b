"""Which of a model's dependences are shortcuts: those on anything but the subject."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hybrid.explain.audit.findings import EXPECTED, NOTABLE, SHORTCUT, Finding
from hybrid.explain.audit.intent import unintended
from hybrid.explain.behaviour import Behaviour
from hybrid.explain.correction import refusal
from hybrid.explain.experiment.cues import BACKGROUND, OBJECT, QUALITY, pattern_rule
from hybrid.explain.experiment.dependence import ROUND, Dependence
from hybrid.explain.reference import Reference, idle
from hybrid.logic.facts import weighted
from hybrid.logic.rules import Ignored, Rules
from hybrid.notes import some
from hybrid.statistics import Flags, Rate

ALIKE = 0.85
"""Two qualities that part this share of the images in the same way are one."""
_IGNORED_AS = {"aspect_ratio": "shape", "greenness": "warmth", "resolution": "sharpness"}
"""The qualities whose repair is another's."""


def shortcuts(behaviour: Behaviour, style: str) -> list[Finding]:
    """A finding for each thing that sways the model and is not its subject, the strongest first."""
    reference = behaviour.reference
    found = [one for one in behaviour.confirmed if _foreign(reference, one)]
    if any(one.kind == QUALITY for one in found):  # A background brings its image's qualities.
        found = [one for one in found if one.kind != BACKGROUND or one.rule]
    groups: list[list[Dependence]] = []
    for one in sorted(found, key=_weight, reverse=True):
        if group := next((g for g in groups if _same(reference, g[0], one)), None):
            group.append(one)
        else:
            groups.append([one])
    return [_finding(behaviour, group, style) for group in groups]


def checks(behaviour: Behaviour) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What was tested and did not sway the model, and what could not be tested."""
    reference = behaviour.reference
    if behaviour.obstacle:
        return (), (f"what the model depends on, as {behaviour.obstacle}",)
    tried: dict[str, list[Dependence]] = {}
    for one in behaviour.dependences:
        if one.kind != OBJECT or not reference.words or one.words[0] in reference.background:
            tried.setdefault(_about(one), []).append(one)
    checked, unchecked = [], []
    for name, tests in tried.items():
        turned, control = (
            sum(rates, Rate(0, 0))
            for rates in zip(*((t.turned, t.control) for t in tests), strict=True)
        )
        if any(one.confirmed for one in tests) or not turned.total:
            continue
        if turned.total < ROUND:
            unchecked.append(f"{name}, as too few images could be altered")
        elif not all(one.settled for one in tests):
            unchecked.append(f"{name}, as the experiments went to larger effects")
        elif control.value >= NOTABLE:
            unchecked.append(f"{name}, as changes that should not matter turned {control} answers")
        else:
            checked.append(f"{name}: changing it turned {turned} answers")
    if rare := sorted(set(reference.predictions) - set(reference.classes)):
        unchecked.append(f"the classes that have few images: {some(rare)}")
    return tuple(checked), tuple(unchecked)


def _weight(one: Dependence) -> float:
    """Of cues that go together, the weightiest is named. A bare count says least."""
    if one.pattern is None:
        return one.strength * one.effect
    return one.strength * (1 if one.pattern[1] else 0.8)


def _foreign(reference: Reference, one: Dependence) -> bool:
    if one.kind == QUALITY:
        return True
    if reference.words:
        return one.kind == BACKGROUND or one.words[0] in reference.background
    # Nothing says what the subject is, and a detector may miss much of it.
    return one.decisive and (one.kind == BACKGROUND or unintended(reference, one))


def _holds(reference: Reference, one: Dependence) -> Flags:
    seen = reference.seen
    return seen.holds(Rules.from_term(one.rule)) if one.rule else seen.said == one.label


def _same(reference: Reference, one: Dependence, other: Dependence) -> bool:
    if one.kind != other.kind:
        return False
    if one.kind == BACKGROUND or one.words[:1] == other.words[:1]:
        return True
    has, too = _holds(reference, one), _holds(reference, other)
    if one.kind == OBJECT:  # Two marks that go together must each be repaired.
        return not reference.words and idle(too, reference.seen.said == other.label, has)
    return bool(abs(np.mean(has == too) - 0.5) >= ALIKE - 0.5)


def _finding(behaviour: Behaviour, group: Sequence[Dependence], style: str) -> Finding:
    reference = behaviour.reference
    first, seen = _most_telling(reference, group), reference.seen
    own = [one for one in group if _about(one) == _about(group[0])]
    named = [first] if first.kind == OBJECT else group
    words = tuple(dict.fromkeys(word for one in named for word in one.words))
    claim, rules = f"The model depends on {_about(first)}.", None
    if first.rule:
        alike = (one for one in behaviour.dependences if one.topic == first.topic and one.gives)
        given = next((one.turned for one in alike if one.label == first.label), Rate(0, 0))
        rate = given if given.total else Rate.of(seen.said == first.label, _holds(reference, first))
        rules = weighted(Rules.from_term(first.rule), round(rate.value, 2))
        where = " and ".join(
            one.text for one in reference.conditions(rules)[0] if one.kind != "object"
        )
        leaning = f"It leans to {first.label} where {where}."
        claim += f"\n{reference.say(rules, style) if rate.value > 0.5 or not where else leaning}"
    if others := list(
        dict.fromkeys(_about(one) for one in group if one not in own and one.kind == QUALITY)
    ):
        claim += f"\nIt also responds to {some(others)}, which in these images goes with that."
    expected = any(_named_after(one.label, one.words) for one in own)
    cases = tuple(case for one in own for case in one.cases)
    ignored = None if expected else _ignored(first)
    shown = _holds(reference, first) & (seen.said == first.label)
    return Finding(
        EXPECTED if expected else SHORTCUT,
        first.label,
        claim,
        "\n".join(_support(own[:2])),
        first.turned,
        first.control,
        seen.examples(shown & seen.wrong, shown),
        rules,
        None if first.kind == OBJECT else first.words[0] if first.kind == QUALITY else BACKGROUND,
        True,
        words,
        reference.say(Rules.ignoring(ignored), "plain") if ignored else None,
        cases,
        refusal(reference, ignored) if ignored else None,
    )


def _most_telling(reference: Reference, group: Sequence[Dependence]) -> Dependence:
    """The first, with the others' attributes: where all that is red is a circle, "a red circle"."""
    first, patterns = group[0], reference.seen.patterns
    if not first.pattern:
        return first
    shown = {item for one in group if one.pattern for item in one.pattern[1]}
    fuller = (
        pattern
        for pattern, has in patterns.items()
        if pattern[0] == first.pattern[0]
        and set(first.pattern[1]) <= set(pattern[1]) <= shown
        and (has == patterns[first.pattern]).all()
    )
    pattern = max(fuller, key=lambda pattern: len(pattern[1]))
    rule, words = pattern_rule(pattern, first.label), tuple(value for _, value in pattern[1])
    return replace(first, pattern=pattern, rule=rule.term.text, words=words)


def _about(one: Dependence) -> str:
    if one.kind != OBJECT:
        return (
            f"the image's {one.words[0].replace('_', ' ')}"
            if one.kind == QUALITY
            else "the background"
        )
    assert one.pattern
    count, values = one.pattern[0], dict(one.pattern[1])
    name, place = values.pop("type", "object").replace("_", " "), values.pop("position", None)
    thing = " ".join([*map(str, values.values()), name])
    named = thing if thing[-1].isdigit() and not values else f"the {thing}"
    return f"the number of {thing}s" if count > 1 else f"{'the place of ' * bool(place)}{named}"


def _support(found: Sequence[Dependence]) -> Iterator[str]:
    for one in found:
        changes = f'Changes such as "{one.cases[0].change}"' if one.cases else "Changes to it"
        if one.kind == BACKGROUND:  # Any one of them may show what is usual in another class.
            shown = f" ({one.words[0].replace('_', ' ')})" * (one.words[0] != BACKGROUND)
            changes = f"Backgrounds{shown} from images that it calls {one.label}"
        turn = f"images {'to' if one.gives else 'away from'} {one.label}"
        like = f" Like changes that should not matter turned {one.control}." * bool(
            one.control.total
        )
        yield f"{changes} turned {one.turned} {turn}.{like}"


def _ignored(one: Dependence) -> Ignored | None:
    if one.kind != OBJECT:
        name = _IGNORED_AS.get(one.words[0], one.words[0])
        return (
            Ignored("quality", name, ()) if one.kind == QUALITY else Ignored(BACKGROUND, None, ())
        )
    assert one.pattern
    values = dict(one.pattern[1])
    if kind := next((name for name in ("position", "colour") if name in values), None):
        return Ignored(kind, None, ())
    return Ignored("type", values["type"], ()) if "type" in values else None


def _named_after(label: str, words: Sequence[str]) -> bool:
    """By their stems, as "blurry" explains "blurred"."""

    def stems(text: str) -> set[str]:
        found = re.findall(r"[^\W_]+", text.casefold().replace("gray", "grey"))
        return {re.sub(r"(.)\1?(ed|y|ness|e?s|e)$", r"\1", word) for word in found}

    return any(stems(word) <= stems(label) for word in words)
