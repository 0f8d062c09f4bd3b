"""Finding the simple cues with which a model's errors line up."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from hybrid.explain.census import Census, Cue, rate, spaced
from hybrid.explain.confounds import alternatives
from hybrid.explain.evidence import Evidence, Flags
from hybrid.explain.findings import SHORTCUT, Finding
from hybrid.explain.probes import IMAGES, probe
from hybrid.explain.reasons import NEGATIVE

FALSE_ALARMS = 0.01
"""The chance that any of all the cues and classes lines up with a model's errors by accident."""
MIN_LIFT = 0.25
"""How much more often a class must be given with a cue than without, at the same true label."""
NOISE = 0.2
"""Wrong labels may explain this many errors."""
CLASSES, ROUNDS = 12, 3


def against_labels(census: Census) -> list[tuple[Finding, Flags]]:
    """The cues that sway the model whatever the true label, each with the errors it explains."""
    found: list[tuple[Finding, Flags]] = []
    among, explained = census.labelled.copy(), np.zeros_like(census.wrong)
    for _ in range(ROUNDS):
        left = census.wrong & among & ~explained
        mixed_up = Counter([*census.said[left].tolist(), *census.truth[left].tolist()])
        labels = [label for label, count in mixed_up.most_common(CLASSES) if count >= 5]
        candidates = [c for label in labels for c in _swaying(census, label, among, len(labels))]
        # Of two classes, a cue for one is the want of a cue for the other: "other" yields.
        candidates.sort(key=lambda c: -c[0] * (0.8 if c[2].casefold() == NEGATIVE else 1))
        before, done = len(found), set()
        for _, row, label in candidates:
            has, given = census.having(row), census.said == label
            errors = census.wrong & np.where(has, given, census.truth == label)
            if label in done or rate(explained, errors).value > 0.5:
                continue
            if finding := _sways(census, census.cues[0][row], has, label, among):
                found.append((finding, errors))
                done.add(label)
                explained |= errors
                among &= ~has
        if len(found) == before:
            break
    return found


def _swaying(census: Census, label: str, among: Flags, tests: int) -> list[tuple[float, int, str]]:
    """The strength, row and class of the cues that add most to the true label in foretelling it."""
    cues, matrix = census.cues
    given, true = census.said == label, census.truth == label
    cells = np.stack([among & t & g for t in (~true, true) for g in (~given, given)], 1)
    present = (matrix @ cells.astype(np.int32)).reshape(-1, 2, 2)
    tables = np.stack([cells.sum(0).reshape(2, 2) - present, present], 2)
    shares = tables[..., 1] / np.maximum(tables.sum(-1), 1)
    lifts = np.where(tables.sum(-1).min(-1) > 0, shares[..., 1] - shares[..., 0], 0)
    strength = (_likelihood_ratio(tables) * np.sign(lifts)).sum(1) * (lifts.max(1) >= MIN_LIFT)
    found = []
    for row in census.strongest(strength):
        strata = (
            Evidence(int(t.sum()), int(t[:, 1].sum()), int(t[1].sum()), int(t[1, 1]))
            for t in tables[row]
        )
        product = max(float(np.prod([stratum.chance for stratum in strata])), 1e-300)
        # Fisher's combination of the two, and Bonferroni's correction.
        if product * (1 - np.log(product)) * len(cues) * tests <= FALSE_ALARMS:
            found.append((float(strength[row]), row, label))
    return found


def _likelihood_ratio(tables: NDArray[np.int64]) -> NDArray[np.float64]:
    """G, for each table of two by two in the last axes."""
    total = np.maximum(tables.sum((-1, -2), keepdims=True), 1)
    expected = tables.sum(-1, keepdims=True) * tables.sum(-2, keepdims=True).astype(float) / total
    return 2 * (tables * np.log(np.maximum(tables, 1) / np.maximum(expected, 1e-9))).sum((-1, -2))


def _sways(census: Census, cue: Cue, has: Flags, label: str, among: Flags) -> Finding | None:
    given, true = census.said == label, census.truth == label
    drawn, missed = has & among & given & ~true, ~has & among & ~given & true
    if max(rate(drawn, has & among).value, rate(missed, ~has & among).value) < NOISE:
        # The cue nearly gives the labels. It may be the very concept, and they the ones to err.
        others = (
            census.holds(rules) for rules in alternatives(census, cue, true, label, census.labelled)
        )
        if not any(rate(holds == true, drawn | missed).value >= 0.7 for holds in others):
            return None
    rule = cue.rule(label)
    images = [*spaced(drawn, IMAGES), *spaced(has & given & ~drawn, IMAGES)]
    # Where the model has also learned the true concept, only its errors rest on the cue.
    tested = probe(census, rule, images[: max(int(drawn.sum()), 6)] if drawn.any() else images)
    sides = [
        (rate(given, among & stratum & has), rate(given, among & stratum & ~has), words)
        for stratum, words in ((~true, "not labelled"), (true, "labelled"))
    ]
    sides = [side for side in sides if side[0].total and side[1].total]
    with_cue, without, words = max(sides, key=lambda s: s[0].interval[0] - s[1].interval[1])
    if not (tested.needed if tested else with_cue.interval[0] - without.interval[1] >= MIN_LIFT):
        return None
    return Finding(
        SHORTCUT,
        label,
        f"The model follows this rule, and the labels do not:\n{census.say(rule)}",
        f"Of the images {words} {label}, it says {label} for {with_cue} where the rule holds, and "
        f"for {without} where it does not.{f' {tested}' if tested else ''}",
        with_cue,
        without,
        census.examples(drawn, missed),
        rule,
        confirmed=True if tested else None,
    )
