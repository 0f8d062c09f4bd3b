"""Learning rules from labelled scenes. The search itself is in prolog/hybrid/learning."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from hybrid.errors import HybridError
from hybrid.logic.bridge import call
from hybrid.logic.facts import Facts, scene_term
from hybrid.logic.rules import Rules
from hybrid.notes import note, some
from hybrid.progress import progress
from hybrid.scene import Scene

TIME_BUDGET = 600.0
"""Seconds. Far above what ordinary data takes, so that results do not depend on the machine."""
MAX_RULES = 5
MAX_CLASSES = 1000
CONDITIONS = {
    "type": "a dog",
    "untyped": "an object, or a red object, of whatever type",
    "colour": "a red ball",
    "property": "a part's other words and numbers",
    "count": "at least two dogs; more dogs than cats",
    "position": "a dog in the left half",
    "relation": "a dog on a sofa; same and different; distances and lines; a video's chains",
    "size": "a part's width, height, shape and share of the image",
    "share": "more than half of the image is forest",
    "quality": "the image is blurred",
    "measure": "the image has a brightness of more than 0.4",
}
"""The kinds of condition that rules can have, each with an example."""


@dataclass(frozen=True, slots=True)
class Learned:
    """What a run of the learner gives."""

    rules: Rules
    training_accuracy: float
    cut_short: bool
    """Whether the time budget ran out, so that these are only the best rules so far."""
    seconds: float


def learn(
    scenes: Iterable[Scene],
    *,
    target: str | None = None,
    every_class: bool = False,
    relations: Sequence[str] | None = None,
    conditions: Sequence[str] | None = None,
    background: Rules | None = None,
    negation: bool = True,
    max_rules: int = MAX_RULES,
    time_budget: float = TIME_BUDGET,
) -> Learned:
    """Learn rules that give `scenes` their labels, with an Otherwise class.

    With `target`, only that class gets rules; with `every_class`, the Otherwise class gets them
    like the rest. `relations` names the only relations to use, and `conditions` the only kinds of
    `CONDITIONS`. The concept rules of `background` add types and relations, and those used join
    the result. Without `negation`, rules only ask for what is present.
    """
    started = time.perf_counter()
    scenes = list(scenes)
    labelled = [scene for scene in scenes if scene.label is not None]
    labels = [scene.label for scene in labelled]
    _check_labels(labels)
    if len(labelled) < len(scenes):
        unlabelled = [scene.id for scene in scenes if scene.label is None]
        note(f"leaving out the scenes with no label: {some(unlabelled)}.")
    options = _options(
        labelled, relations, conditions, background, negation, max_rules, time_budget
    )
    options["every_class"] = every_class
    if target is not None:
        options["target"] = target
    facts = Facts(labelled, boxes=bool(background) or _needs_boxes(labelled, relations, conditions))
    concepts = (background or Rules()).term
    with progress("Learning rules", 1) as show:
        reply = call(
            "api/learning", "program", facts.handle, labels, concepts, options, progress=show
        )
    return _learned(reply, background, started)


def learn_rules_for(
    facts: Facts,
    positives: Sequence[int],
    negatives: Sequence[int],
    label: str,
    *,
    holds_in: Scene | None = None,
    precision: float = 0.0,
    relations: Sequence[str] | None = None,
    conditions: Sequence[str] | None = None,
    background: Rules | None = None,
    negation: bool = True,
    max_rules: int = MAX_RULES,
    time_budget: float = TIME_BUDGET,
) -> Learned:
    """Learn rules for `label` that tell two lists of indexes into `facts` apart.

    With `holds_in`, the result is the one best rule that is true in that scene and has at least
    `precision`. It has no rules where none does better than chance, no Otherwise, and none of
    `background`'s rules.
    """
    started = time.perf_counter()
    reply = call(
        "api/learning",
        "rules_for",
        facts.handle,
        [positives, negatives],
        label,
        None if holds_in is None else scene_term(holds_in),
        (background or Rules()).term,
        _options(facts.scenes, relations, conditions, background, negation, max_rules, time_budget)
        | {"precision": precision},
    )
    return _learned(reply, background, started)


def start() -> None:
    """Start Prolog and load the learner, so that a timed run does not include it."""
    Facts([])
    call("api/learning", "relation_names", [])


def _needs_boxes(
    scenes: Sequence[Scene], relations: Sequence[str] | None, conditions: Sequence[str] | None
) -> bool:
    if conditions is None or not {"position", "size", "share"}.isdisjoint(conditions):
        return True
    if "relation" not in conditions:
        return False
    if relations is None or not {"distance", "in_line"}.isdisjoint(relations):
        return True
    return not all(map(set(relations).issubset, _stated(scenes)))


def _stated(scenes: Sequence[Scene]) -> set[Sequence[str]]:
    return {scene.numbered.names for scene in scenes}


def _check_labels(labels: Sequence[str | None]) -> None:
    classes = sorted(set(map(str, labels)))
    if not classes:
        raise HybridError('No scene has a label. Add --labels, or a "label" to each scene.')
    if len(classes) == 1:
        raise HybridError(
            f'Every scene is labelled "{classes[0]}". Learning needs at least two classes.'
        )
    if len(classes) > MAX_CLASSES:
        raise HybridError(
            f"The scenes have {len(classes):,} different labels ({some(classes)}), "
            f"and the learner takes at most {MAX_CLASSES:,}."
        )


def _options(
    scenes: Sequence[Scene],
    relations: Sequence[str] | None,
    conditions: Sequence[str] | None,
    background: Rules | None,
    negation: bool,
    max_rules: int,
    time_budget: float,
) -> dict[str, Any]:
    if not time_budget >= 0:
        raise HybridError(f"The time budget is {time_budget}, but it is a number of seconds.")
    if max_rules < 1:
        raise HybridError(f"The most rules for a class is {max_rules}, but it must be at least 1.")
    options: dict[str, Any] = {
        "negation": negation,
        "max_rules": max_rules,
        "time_budget": float(min(time_budget, 1e9)),
    }
    if conditions is not None:
        if unknown := [name for name in conditions if name not in CONDITIONS]:
            raise HybridError(
                f'There is no kind of condition "{unknown[0]}". '
                f"Choose from: {', '.join(CONDITIONS)}."
            )
        options["conditions"] = list(conditions)
    if relations is not None:
        known: set[str] = set().union(*_stated(scenes))
        if not known.issuperset(relations):
            known.update(call("api/learning", "relation_names", (background or Rules()).term))
        if unknown := [name for name in relations if name not in known]:
            raise HybridError(
                f'There is no relation "{unknown[0]}". Choose from: {some(sorted(known), 40)}.'
            )
        options["relations"] = list(relations)
    return options


def _learned(reply: dict[str, Any], background: Rules | None, started: float) -> Learned:
    rules = Rules.from_term(reply["program"]).given(background)
    return Learned(rules, reply["accuracy"], reply["cut_short"], time.perf_counter() - started)
