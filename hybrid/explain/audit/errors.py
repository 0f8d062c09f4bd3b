"""Where a model errs, and where its rules part from those of the true labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hybrid.explain.audit.findings import DISAGREEMENT, ERRORS, NOTABLE, Finding
from hybrid.explain.examples import Examples
from hybrid.explain.experiment.cues import pattern_rule, quality_cues, ranked_patterns
from hybrid.explain.experiment.stock import Stock
from hybrid.explain.reference import MOST_CLASSES, Reference, Subset
from hybrid.logic.evidence import Evidence
from hybrid.logic.facts import weighted
from hybrid.logic.rules import Rules
from hybrid.logic.vocabulary import names_used
from hybrid.statistics import Flags, significant


@dataclass(frozen=True)
class _Slice:
    """Some labelled images that a rule picks out."""

    rule: Rules
    words: tuple[str, ...]
    among: Flags
    """The images on which it may be tested."""
    tried: int
    """The slices that it was chosen from, by looking at those images."""


def error_groups(reference: Reference, known: Sequence[Finding], style: str) -> list[Finding]:
    """Describable groups of images that wrongly get one class, unless a shortcut explains them."""
    images, findings = reference.labelled, []
    left = images.wrong.copy()
    for finding in known:
        if finding.rules:
            left &= images.holds(finding.rules) != (images.said == finding.label)
    classes = Counter(images.said[left].tolist()).most_common(MOST_CLASSES)
    for label, _ in classes:
        errors, usable = left & (images.said == label), left | ~images.wrong
        # No image of the class itself can wrongly get it, so any rule for the labels would stand
        # out against those, even for a model that guesses.
        exposed = usable & (images.truth != label)
        slices = [(one, images.holds(one.rule)) for one in _slices(images, label, errors, usable)]
        for one, holds in sorted(
            slices, key=lambda s: -Evidence.of(s[1], errors, usable).fbeta_score
        ):
            tests = one.tried * len(classes)
            if not all(
                _stands_out(holds, errors, of & one.among, tests) for of in (usable, exposed)
            ):
                continue
            counted = exposed & (errors | (images.said != label))
            counts = Evidence.of(holds, errors, counted)
            explained = int((images.truth != label).sum() - counted.sum())
            aside = f", leaving out {explained:,} whose errors another finding explains"
            truth = Counter(images.truth[errors & holds].tolist()).most_common(1)[0][0]
            rule = weighted(one.rule, round(counts.precision, 2))
            findings.append(
                Finding(
                    ERRORS,
                    label,
                    f"The model does this, against the labels:\n{reference.say(rule, style)}",
                    f"Of the images with another label{aside * bool(explained)}, it says {label} "
                    f"for {counts.inside} where the rule holds, most often of those labelled "
                    f"{truth}, and for {counts.outside} elsewhere.",
                    counts.inside,
                    counts.outside,
                    images.examples(errors & holds),
                    rule,
                    words=one.words,
                )
            )
            errors = errors & ~holds
    return findings


def _slices(images: Subset, label: str, errors: Flags, usable: Flags) -> Iterator[_Slice]:
    """One cue can be tested on every image. A learned rule needs images that it has not seen."""
    reference, tried = images.reference, len(images.patterns) + len(images)
    for pattern in ranked_patterns(images, errors, [usable])[:2]:
        words = tuple(value for _, value in pattern[1])
        yield _Slice(pattern_rule(pattern, label), words, usable, tried)
    for cue in quality_cues(Stock(images, None), label, errors):
        yield _Slice(cue.rule, (cue.name,), usable, tried)
    unseen = np.isin(images.indexes, reference.held_out)
    sides = errors & ~unseen, ~images.wrong & ~unseen
    rules = Examples(reference, images.scenes).rules_for(label, *sides, max_rules=3)
    yield from (_Slice(rule, words_of(rule), unseen, len(rules)) for rule in rules)


def disagreements(reference: Reference, rules: Rules, true: Rules, style: str) -> list[Finding]:
    """For each class, whether the model errs by its own rules where the labels' say otherwise."""
    images, findings = reference.labelled, []
    ours, theirs = images.labels(rules), images.labels(true)
    parted, errors = ours != theirs, images.wrong & (images.said == ours)
    unseen = np.isin(images.indexes, reference.held_out)
    classes = dict.fromkeys((*rules.classes, *true.classes))
    for label in classes:
        group = parted & ((ours == label) | (theirs == label))
        if not _stands_out(group, errors, unseen, len(classes)):
            continue
        parted &= ~group
        # An earlier class may have claimed some of these, but the text speaks of them all.
        group = (ours != theirs) & ((ours == label) | (theirs == label))
        own, meant = (_about(label, program) for program in (rules, true))
        inside, outside = (
            Evidence.of(group, errors).inside,
            Evidence.of(group, images.wrong).outside,
        )
        findings.append(
            Finding(
                DISAGREEMENT,
                label,
                f"The model follows:\n{reference.say(own, style)}\n"
                f"The labels follow:\n{reference.say(meant, style)}",
                f"Where the two differ, the model keeps to its own rules and is wrong for "
                f"{inside}. Elsewhere it is wrong for {outside}.",
                inside,
                outside,
                images.examples(errors & group),
                own,
                words=words_of(own),
            )
        )
    return findings


def _about(label: str, program: Rules) -> Rules:
    """The rules for `label`; or all of them, where it is what is left over."""
    return sum((rule for rule in program if label in rule.classes), Rules()) or program


def _stands_out(group: Flags, errors: Flags, among: Flags, tests: int) -> bool:
    counts = Evidence.of(group, errors, among)
    return counts.precision >= NOTABLE + counts.outside.value and significant(counts.pvalue, tests)


def words_of(rules: Rules) -> tuple[str, ...]:
    """The types, values and qualities that some rules ask about."""
    return tuple(
        sorted(
            {
                name
                for kind, name in names_used(rules)
                if kind in ("type", "value", "quality", "measure")
            }
        )
    )
