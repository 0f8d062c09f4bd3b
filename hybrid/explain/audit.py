"""Auditing a model as a whole."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hybrid.explain.census import Census, rate, spaced
from hybrid.explain.confounds import hidden_shortcut
from hybrid.explain.evidence import Evidence, Flags
from hybrid.explain.findings import SHORTCUT, Audit, Finding, Rate
from hybrid.explain.interventions import NO_PIXELS
from hybrid.explain.mistakes import MIN_ERRORS, disagreements, error_groups
from hybrid.explain.reasons import NEGATIVE
from hybrid.explain.refusals import no_rules, rival_wins
from hybrid.explain.rivals import Rival
from hybrid.explain.shortcuts import CLASSES, against_labels
from hybrid.logic.facts import weighted
from hybrid.logic.learning import learn
from hybrid.logic.rules import Rules
from hybrid.notes import some
from hybrid.progress import track

if TYPE_CHECKING:
    from hybrid.explain.explainer import Explainer

LEARNED_FROM = 1500
"""Images. More would hardly change a few short rules."""
SMALLEST_CLASS = 4
MOST_CLASSES = 30
SOMETIMES_WRONG, OFTEN_WRONG = 0.05, 0.2
OBJECTS_FIT = 0.9
"""The precision and coverage from which a class is plainly about objects."""

NO_LABELS = (
    "Without --labels, errors cannot be seen, and a shortcut shows only where a second rule fits "
    "these images too. Read the rules, and ask whether they are what you meant."
)


@dataclass(frozen=True)
class _Account:
    """Rules for the model's answers, or for the true labels."""

    rules: Rules | None
    """None where they do not beat the base rate."""
    agreement: Rate
    base_rate: float
    evidence: dict[str, Evidence]
    """For each class, on the held-out images."""


def audit(explainer: "Explainer") -> Audit:
    """The rules that the model follows on the reference images, and what is wrong with them."""
    started = time.perf_counter()
    census = Census(explainer)
    labelled = bool(census.labelled.any())
    model = _account(census, census.said, np.ones_like(census.labelled), explainer.reasoner.proven)
    truth = None
    if labelled:
        same = census.labelled.all() and not census.wrong.any()
        truth = model if same else _account(census, census.truth, census.labelled, {})
    classes = [label for label, _ in Counter(census.said.tolist()).most_common(CLASSES)]
    rivals = [
        rival
        for label in classes
        if (rival := explainer.rivals.of(label)) and rival.beats(model.evidence.get(label))
    ]
    notes = [] if labelled else [NO_LABELS]
    if not explainer.model.sees_pixels:
        notes.append(f"{NO_PIXELS} So a shortcut that these images share goes unseen.")
    rules = model.rules
    if np.isin(census.said, [rival.label for rival in rivals]).mean() >= 0.5:
        rules, text = None, rival_wins(rivals[0])
    elif rules:
        text = census.say(rules)
        if rivals:
            names = some([rival.label for rival in rivals])
            notes.append(f"For {names}, the model follows the {rivals[0].name}, and no rule.")
    else:
        text = no_rules(model.agreement, model.base_rate, len(classes))

    findings, explained = _shortcuts(census, classes, rivals, truth or model)
    if truth:
        findings += error_groups(census, explained)
        if rules and truth.rules and truth is not model:
            findings += disagreements(census, rules, truth.rules)
        notes += _unaccounted(census, bool(findings))
    return Audit(
        text,
        rules,
        model.agreement,
        model.base_rate,
        tuple(findings),
        len(explainer.reference),
        len(census.scenes),
        explainer,
        rate(~census.wrong, census.labelled) if labelled else None,
        truth.rules if truth else None,
        truth.agreement if truth and truth.rules else None,
        tuple(notes),
        time.perf_counter() - started,
    )


def _unaccounted(census: Census, found: bool) -> list[str]:
    """So that "No findings" is not read as praise for a model that is often wrong."""
    said, true = (
        sorted(set(names[census.labelled].tolist())) for names in (census.said, census.truth)
    )
    if set(said).isdisjoint(true):
        return [
            f"The labels ({some(true)}) share no name with the model's answers ({some(said)}). "
            "Spell them alike, or name the model's outputs with --classes."
        ]
    wrong = rate(census.wrong, census.labelled)
    if not found and wrong.value >= OFTEN_WRONG:
        return [f"The model is wrong on {wrong}, but no rule about objects says where."]
    if not found and wrong.value >= SOMETIMES_WRONG and census.wrong.sum() < 2 * MIN_ERRORS:
        return [f"The model is wrong on {wrong}: too few errors to show a cause. Add images."]
    return []


def _account(
    census: Census, labels: NDArray[np.str_], among: Flags, proven: Mapping[str, Rules]
) -> _Account:
    chosen = spaced(among & ~census.unseen, LEARNED_FROM)
    counts = Counter(labels[chosen].tolist())
    common = [name for name, n in counts.most_common(MOST_CLASSES) if n >= SMALLEST_CLASS]
    unseen = among & census.unseen
    base = rate(labels == next(iter(common or counts), ""), unseen)
    if len(common) < 2:
        return _Account(None, base, base.value, {})
    explainer = census.explainer
    scenes = [replace(census.scenes[at], label=str(labels[at])) for at in chosen]
    rules = learn(
        [scene for scene in scenes if scene.label in common],
        relations=explainer.relations,
        background=explainer.background,
    ).rules
    if proven:
        rest = rules.otherwise if rules.otherwise not in proven else rules.classes[-1]
        kept = (rule for rule in rules if {*proven, rest}.isdisjoint(rule.classes))
        rules = weighted(sum((*proven.values(), *kept), Rules()), otherwise=rest)
    decided = np.array([decision.label for decision in census.decide(rules)])
    evidence = {name: Evidence.of_flags(decided == name, labels == name, unseen) for name in common}
    agreement = rate(decided == labels, unseen)
    fits = agreement.value > base.value and any(counts.convincing for counts in evidence.values())
    return _Account(rules if fits else None, agreement, base.value, evidence)


def _shortcuts(
    census: Census, classes: list[str], rivals: list[Rival], intended: _Account
) -> tuple[list[Finding], Flags]:
    """The findings, and the errors that they explain."""
    findings: list[Finding] = []
    explained = np.zeros_like(census.wrong)
    for rival in rivals:
        if all(finding.trait != rival.name for finding in findings):
            findings += _reads_trait(census, rival, intended)
    for finding, errors in against_labels(census) if census.wrong.any() else ():
        findings.append(finding)
        explained |= errors
    for label in track(classes, "Looking for shortcuts"):
        # Of two classes, one finding says it all.
        if findings and (len(classes) == 2 or any(f.label == label for f in findings)):
            continue
        if label.casefold() == NEGATIVE:
            continue
        if hidden := hidden_shortcut(census, label):
            findings.append(hidden)
            assert hidden.rules
            explained |= census.wrong & (
                census.holds(hidden.rules) == (census.said == hidden.label)
            )
    if any(finding.trait for finding in findings):
        explained |= census.wrong & np.isin(census.said, [rival.label for rival in rivals])
    return findings, explained


def _reads_trait(census: Census, rival: Rival, intended: _Account) -> list[Finding]:
    """A rival is a shortcut unless it may be what the class is about, as for day and night."""
    label = rival.label
    given, true = census.said == label, census.truth == label
    objects = intended.evidence.get(label)
    suspect = bool(objects and min(objects.precision, objects.coverage) >= OBJECTS_FIT)
    if rival.holds is None:
        assert rival.followed
        counted, baseline, shown = rival.followed, None, given
        support = f"Swapping backgrounds and keeping the objects swaps its answers in {counted}."
    else:
        holds = rival.holds[census.indexes]
        counted, baseline, shown = rate(given, holds), rate(given, ~holds), given & holds
        of_model, of_labels = (rate(holds == side, census.labelled).value for side in (given, true))
        suspect |= of_labels < of_model - 0.1 if census.labelled.any() else bool(rival.followed)
        support = f"It says {label} for {counted} in one range of it, and for {baseline} outside."
        if rival.followed:
            support += f" Changing nothing else turns its answer in {rival.followed}."
    if not suspect:
        return []
    claim = f"For {label}, the model follows the image's {rival.name}, and not its objects."
    examples = census.examples(shown & census.wrong, shown)
    confirmed = True if rival.followed else None
    return [
        Finding(
            SHORTCUT,
            label,
            claim,
            support,
            counted,
            baseline,
            examples,
            None,
            rival.name,
            confirmed,
        )
    ]
