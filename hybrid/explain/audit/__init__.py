"""Auditing a model as a whole."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hybrid.explain.audit.errors import disagreements, error_groups
from hybrid.explain.audit.findings import Finding
from hybrid.explain.audit.result import Audit
from hybrid.explain.audit.shortcuts import checks, shortcuts
from hybrid.explain.behaviour import Behaviour
from hybrid.explain.examples import Examples
from hybrid.explain.local.refusals import failed, no_rules, refuted
from hybrid.explain.reference import NEGATIVE, Reference
from hybrid.logic.evidence import FEW, Evidence
from hybrid.logic.facts import weighted
from hybrid.logic.rules import Rules
from hybrid.notes import some
from hybrid.statistics import Rate

MOST_CLASSES = 30
"""That get rules."""

NO_LABELS = "With --labels, the audit also shows where the model's errors gather."
NO_USABLE_LABELS = "No label is a class of the model, so its errors were not looked for."


@dataclass(frozen=True)
class _Account:
    """Rules for the model's answers, or for the true labels."""

    rules: Rules | None
    """None where they do not beat the base rate."""
    agreement: Rate
    base_rate: float


def audit(behaviour: Behaviour, style: str) -> Audit:
    """The rules that the model follows, and what is wrong with them."""
    started, reference = time.perf_counter(), behaviour.reference
    seen, unseen = reference.seen, reference.unseen
    model = _account(behaviour.examples, seen.said, unseen.said)
    rules = model.rules
    if rules and (refutation := behaviour.refutation(rules, reference.classes)):
        rules, text = None, refuted(refutation)
    elif rules and (failure := behaviour.failure(rules, reference.classes)):
        rules, text = None, failed(failure)
    elif rules:
        text = reference.say(rules, style)
    else:
        text = no_rules(reference, model.agreement, model.base_rate)

    findings = shortcuts(behaviour, style)
    pairs = [(reference.truths[i], reference.predictions[i]) for i in reference.distinct]
    accuracy = Rate.of([true == said for true, said in pairs if true is not None])
    truth = model if accuracy.count == len(pairs) else None
    if accuracy.count < accuracy.total:
        true = zip(seen.scenes, seen.truth.tolist(), strict=True)
        scenes = [replace(scene, label=label) for scene, label in true if label]
        truth = _account(Examples(reference, scenes), seen.truth, unseen.truth)
        findings += error_groups(reference, findings, style)
        if rules and truth.rules:
            findings += disagreements(reference, rules, truth.rules, style)
    unlabelled = NO_USABLE_LABELS if reference.foreign else NO_LABELS
    notes = _unaccounted(reference, accuracy, findings) if accuracy.total else [unlabelled]
    if behaviour.obstacle and rules:
        notes.insert(0, "These rules are only a correlation: they were not tested on the model.")
    return Audit(
        text,
        rules,
        model.agreement,
        model.base_rate,
        tuple(findings),
        reference,
        behaviour.model,
        style,
        *checks(behaviour),
        accuracy if accuracy.total else None,
        truth.rules if truth else None,
        truth.agreement if truth and truth.rules else None,
        tuple(notes),
        time.perf_counter() - started,
    )


def _account(examples: Examples, given: np.ndarray, wanted: np.ndarray) -> _Account:
    """`given` and `wanted` have the class of each learning and held-out image, or else ""."""
    known, counts = wanted != "", Counter(given[given != ""].tolist())
    common = [name for name, n in counts.most_common(MOST_CLASSES) if 2 * n + 1 >= FEW]
    real = Counter(wanted[known].tolist())
    base = Rate(max(real.values(), default=0), real.total())
    if len(common) < 2:
        return _Account(None, base, base.value)
    rules = examples.program(common)
    left = given[(given != "") & ~examples.reference.seen.holds(rules)]
    if (~np.isin(left, common)).sum() > (left == rules.otherwise).sum():
        rules = weighted(rules, otherwise=NEGATIVE)
    decided = examples.reference.unseen.labels(rules)
    agreement = Rate.of(decided == wanted, known)
    evidence = (Evidence.of(decided == name, wanted == name, known) for name in common)
    fits = agreement.value > base.value and any(counts.convincing for counts in evidence)
    return _Account(rules if fits else None, agreement, base.value)


def _unaccounted(reference: Reference, accuracy: Rate, findings: Sequence[Finding]) -> list[str]:
    """So that "No findings" is not read as praise for a model that is often wrong."""
    said, true = sorted(set(reference.predictions)), sorted(set(filter(None, reference.truths)))
    if set(said).isdisjoint(true):
        return [
            f"The labels ({some(true)}) share no name with the model's answers ({some(said)}). "
            "Spell them alike, or name the model's outputs with --classes."
        ]
    wrong = Rate(accuracy.total - accuracy.count, accuracy.total)
    if findings or not wrong.count:
        return []
    if wrong.count < FEW:
        return [f"The model is wrong on {wrong}: too few errors to show a cause."]
    return [f"The model is wrong on {wrong}, but no rule about objects says where."]
