"""Finding the simple cues that a model follows in place of what its classes are about.

Where the reference images break the bias, the model's errors line up with the cue. Where they
share it, nothing is wrong on them; but two rules fit, and altered images show which is followed.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hybrid.explain.census import Census, Cue, rate, spaced
from hybrid.explain.evidence import FEW, Evidence, Flags
from hybrid.explain.findings import SHORTCUT, Finding
from hybrid.explain.probes import IMAGES, probe
from hybrid.explain.reasons import NEGATIVE
from hybrid.logic.rules import Rules
from hybrid.scene import Scene

FALSE_ALARMS = 0.01
"""The chance that any of all the cues and classes lines up with a model's errors by accident."""
MIN_LIFT = 0.25
"""How much more often a class must be given with a cue than without, at the same true label."""
NOISE = 0.2
"""Wrong labels may explain this many errors."""
FITS = 0.88
"""The precision and coverage from which a rule is a full account of a class."""
CLASSES, CANDIDATES, ROUNDS = 12, 4, 3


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
    for row in _best(strength, cues):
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


def _best(strength: NDArray[np.float64], cues: list[Cue]) -> list[int]:
    """The rows of the strongest cues. Of equals, the one that says most about its object."""
    plain = np.array([len(cue.description) + (cue.count > 1) for cue in cues])
    worth = strength * (1 - 0.02 * plain)
    best: dict[float, int] = {}
    for row in np.argsort(-worth, kind="stable")[: 10 * CANDIDATES].tolist():
        first = best.setdefault(strength[row], row)
        cue, known = cues[row], cues[first]
        if set(known.description) < set(cue.description) and "position" not in cue.attributes:
            best[strength[row]] = row if cue.count == known.count else first
    return [row for value, row in best.items() if value > 0][:CANDIDATES]


def _sways(census: Census, cue: Cue, has: Flags, label: str, among: Flags) -> Finding | None:
    given, true = census.said == label, census.truth == label
    drawn, missed = has & among & given & ~true, ~has & among & ~given & true
    if max(rate(drawn, has & among).value, rate(missed, ~has & among).value) < NOISE:
        # The cue nearly gives the labels. It may be the very concept, and they the ones to err.
        others = (census.holds(rules) for rules in _alternatives(census, cue, true, label))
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


def hidden_by_bias(census: Census, label: str) -> Finding | None:
    """A cue that the model needs for `label`, though another rule, which it ignores, fits too."""
    cues, matrix = census.cues
    given = census.said == label
    if not census.explainer.model.sees_pixels or min(given.sum(), (~given).sum()) < 2 * FEW:
        return None
    hits = matrix @ given.astype(np.int32)
    fit = np.minimum(hits / given.sum(), hits / np.maximum(matrix.sum(1, np.int64), 1))
    # The labels say what the class is about; without them, the model's answers stand in.
    wanted = np.where(census.labelled, census.truth == label, given)
    for row in _best(fit * (fit >= FITS), cues):
        cue, has = cues[row], census.having(row)
        if _named_after(label, cue):
            return None
        rule = cue.rule(label)
        for other in _alternatives(census, cue, wanted, label):
            holds = census.holds(other)
            theirs, ours = (Evidence.of_flags(f, wanted, census.unseen) for f in (holds, has))
            if min(theirs.precision, theirs.coverage) < FITS or _depth(other) < _depth(rule):
                continue
            if census.labelled.any() and theirs.mistakes > ours.mistakes + 0.03 * ours.total:
                continue
            images = spaced(has & holds & given, IMAGES)
            tested = probe(census, rule, images, other)
            if not tested or not tested.needed or tested.turned.interval[0] < 0.5:
                continue
            ignored = probe(census, other, images, rule)
            if ignored is None or ignored.turned.value > 0.3:
                continue
            return Finding(
                SHORTCUT,
                label,
                f"The model follows this rule:\n{census.say(rule)}\n"
                f"These images fit another as well, which the model ignores:\n{census.say(other)}",
                f"The first holds in {rate(has, given)} images that it calls {label}. {tested} "
                f"Breaking the second turns it in {ignored.turned}.",
                tested.turned,
                ignored.turned,
                census.examples(has & holds & given),
                rule,
                confirmed=True,
            )
    return None


def _alternatives(census: Census, cue: Cue, wanted: Flags, label: str) -> Iterator[Rules]:
    """The first rule learned for `wanted` from scenes in which the cue cannot be seen."""
    known = census.labelled if census.labelled.any() else np.ones_like(wanted)
    attributes = [attribute for attribute in cue.attributes if attribute != "type"]
    most = max(len(scene.objects) for scene in census.scenes)
    ways = attributes if "position" in attributes else ["type", *attributes]
    for way in ways if cue.description else ["count"]:
        rules = census.learn(
            known & wanted, known & ~wanted, label, lambda s, w=way: _blinded(s, cue, w, most)
        )
        yield from list(rules)[:1]


def _blinded(scene: Scene, cue: Cue, way: str, most: int) -> Scene:
    parts = scene.objects
    if way == "type":
        return scene.without({part.id for part in parts if cue.fits(part)})
    if way == "count":
        copies = (replace(parts[n % len(parts)], id=f"copy {n}") for n in range(len(parts), most))
        return replace(scene, objects=(*parts, *copies)) if parts else scene
    if way == "colour":
        return replace(scene, objects=tuple(replace(part, colour=None) for part in parts))
    same = (replace(part, properties={**part.properties, way: "any"}) for part in parts)
    return replace(scene, objects=tuple(same))


def _depth(rule: Rules) -> int:
    """People mean an arrangement or a kind of object by a class, sooner than a colour or count."""
    conditions = rule.conditions()[0]
    if any(condition.kind == "relation" for condition in conditions):
        return 2
    return int(any("type(" in c.key and c.kind != "negation" for c in conditions))


def _named_after(label: str, cue: Cue) -> bool:
    words = {word.removesuffix("s") for word in re.findall(r"[^\W_]+", label.casefold())}
    values = [value.casefold().removesuffix("s") for _, value in cue.description]
    return any(value in words for value in values)
