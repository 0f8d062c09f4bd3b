"""Where a model errs, and where its rules part from those of the true labels."""

from collections import Counter

import numpy as np

from hybrid.explain.census import Census, rate
from hybrid.explain.evidence import Evidence, Flags
from hybrid.explain.findings import DISAGREEMENT, ERRORS, Finding
from hybrid.logic.facts import weighted
from hybrid.logic.rules import Rules

SIGNIFICANCE = 0.002
"""On the held-out images, for each of the few groups that are tried."""
MIN_RATE = 0.3
"""The least that the interval of a group's error rate may reach down to."""
MIN_SHARE = 0.02
"""Of the labelled images, that a group's errors must be. No model is perfect."""
MIN_ERRORS = 8
CLASSES = 5


def error_groups(census: Census, explained: Flags) -> list[Finding]:
    """Describable groups of images that wrongly get one class, but for the `explained` errors."""
    findings = []
    left, right = census.wrong & ~explained, census.labelled & ~census.wrong
    for label, count in Counter(census.said[left].tolist()).most_common(CLASSES):
        errors = left & (census.said == label)
        if count < _fewest(census):
            break
        # No image of the class itself can wrongly get it, so any rule for the labels would stand
        # out against those, even for a model that guesses.
        exposed = census.labelled & (census.truth != label)
        for rule in census.learn(errors, right, label, max_rules=3):
            holds = census.holds(rule) & census.labelled & ~explained
            if not all(_stands_out(census, holds, errors, of) for of in (census.labelled, exposed)):
                continue
            inside, outside = rate(errors, exposed & holds), rate(errors, exposed & ~holds)
            truth = Counter(census.truth[errors & holds].tolist()).most_common(1)[0][0]
            rule = weighted(rule, round(inside.value, 2))
            findings.append(
                Finding(
                    ERRORS,
                    label,
                    f"The model does this, against the labels:\n{census.say(rule)}",
                    f"Of the images with another label, it says {label} for {inside} where the "
                    f"rule holds, mostly of those labelled {truth}, and for {outside} elsewhere.",
                    inside,
                    outside,
                    census.examples(errors & holds),
                    rule,
                )
            )
            errors = errors & ~holds
    return findings


def disagreements(census: Census, rules: Rules, label_rules: Rules) -> list[Finding]:
    """For each class, whether the model errs by its own rules where the labels' say otherwise."""
    ours, theirs = (np.array([d.label for d in census.decide(r)]) for r in (rules, label_rules))
    parted = census.labelled & (ours != theirs)
    findings = []
    for label in dict.fromkeys((*rules.classes, *label_rules.classes)):
        group = parted & ((ours == label) | (theirs == label))
        errors = census.wrong & (census.said == ours)
        if not _stands_out(census, group, errors, census.labelled):
            continue
        parted &= ~group
        own, true = (_about(label, program) for program in (rules, label_rules))
        inside, outside = rate(errors, group), rate(census.wrong, census.labelled & ~group)
        findings.append(
            Finding(
                DISAGREEMENT,
                label,
                f"The model follows:\n{census.say(own)}\nThe labels follow:\n{census.say(true)}",
                f"Where the two differ, the model keeps to its own rules and is wrong for "
                f"{inside}. Elsewhere it is wrong for {outside}.",
                inside,
                outside,
                census.examples(errors & group),
                own,
            )
        )
    return findings


def _about(label: str, program: Rules) -> Rules:
    """The rules for `label`; or all of them, where it is what is left over."""
    return sum((rule for rule in program if label in rule.classes), Rules()) or program


def _stands_out(census: Census, group: Flags, errors: Flags, among: Flags) -> bool:
    """The group was described from the other images, so only held-out ones can confirm it."""
    unseen = census.unseen & among
    return (
        int((errors & group).sum()) >= _fewest(census)
        and rate(errors, group).interval[0] >= MIN_RATE
        and Evidence.of_flags(group, errors, unseen).chance <= SIGNIFICANCE
    )


def _fewest(census: Census) -> float:
    return max(MIN_ERRORS, MIN_SHARE * census.labelled.sum())
