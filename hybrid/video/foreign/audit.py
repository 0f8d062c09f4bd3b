"""Whether a recogniser reads the action or only the scene."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hybrid.logic.evidence import Evidence
from hybrid.notes import some
from hybrid.statistics import Rate
from hybrid.video.foreign.explanation import NO_RULE, measured
from hybrid.video.foreign.search import Fit, RuleSearch, agreement, needed

Outcomes = Mapping[str, Sequence[tuple[str, str]]]
"""For each kind of alteration, the recogniser's answers before and after it."""

ALTERATIONS = {
    "frozen": "the clip is frozen",
    "reversed": "it is reversed",
    "emptied": "every track is erased",
}
READINGS = {
    "action": "the action",
    "objects": "only which objects are present",
    "scene": "only the scene: a still frame is enough",
    "background": "only the background: the tracks are not needed",
}
MOST_RULES = 3
"""Shown for one class."""


@dataclass(frozen=True)
class ClassAudit:
    action: str
    clips: int
    """The reference clips that the recogniser gives this class."""
    reads: str | None
    """A key of READINGS, or None where these clips cannot tell."""
    fits: tuple[Fit, ...]
    kept: Mapping[str, Rate]
    """For each of ALTERATIONS, how often this answer survives it."""

    def __str__(self) -> str:
        reading = f"it reads {READINGS[self.reads]}" if self.reads else "unclear"
        lines = [f"{self.action} ({self.clips:,} clips): {reading}."]
        for fit in self.fits:
            lines += [f"  {fit.rules.text}", f"    {measured(fit.evidence, fit.chosen_on_all)}"]
        lines += [] if self.fits else [f"  {NO_RULE}"]
        lines += [f"  The answer stays in {r} when {ALTERATIONS[k]}." for k, r in self.kept.items()]
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        rules = [
            {
                "text": fit.rules.text,
                "lpad": fit.rules.lpad,
                "precision": fit.evidence.precision,
                "coverage": fit.evidence.coverage,
            }
            for fit in self.fits
        ]
        kept = {kind: rate.to_json() for kind, rate in self.kept.items()}
        about = {"action": self.action, "clips": self.clips, "reads": self.reads}
        return about | {"rules": rules, "kept": kept}


@dataclass(frozen=True)
class VideoAudit:
    classes: tuple[ClassAudit, ...]
    by_experiment: bool

    @property
    def reads(self) -> str | None:
        """What all the classes that can be told have in common: a key of READINGS, or "mixed"."""
        readings = {found.reads for found in self.classes if found.reads}
        if len(readings) > 1:
            return "mixed" if "action" in readings else "scene"
        return next(iter(readings), None)

    @property
    def text(self) -> str:
        if self.reads is None:
            return "These clips cannot tell what the recogniser reads."
        if self.reads == "mixed":
            still = [c.action for c in self.classes if c.reads not in (None, "action")]
            verdict = f"The recogniser needs no action to say {some(still, 8)}."
        else:
            verdict = f"The recogniser reads {READINGS[self.reads]}."
        if unclear := [found.action for found in self.classes if not found.reads]:
            verdict += f" These clips cannot tell for {some(unclear, 8)}."
        untested = " That is judged by its answers alone; give it as --model to test it."
        return verdict + untested * (not self.by_experiment)

    def __str__(self) -> str:
        return "\n\n".join([self.text, *map(str, self.classes)])

    def to_json(self) -> dict[str, Any]:
        about = {"text": self.text, "reads": self.reads, "by_experiment": self.by_experiment}
        return about | {"classes": [found.to_json() for found in self.classes]}


def audit_of(search: RuleSearch, outcomes: Outcomes) -> VideoAudit:
    """Judge each class by the experiments, or where there are none by its best rule."""
    names, counts = np.unique(search.answers[search.real], return_counts=True)
    classes = []
    for action, count in zip(names.tolist(), counts.tolist(), strict=True):
        fits = _distinct(search.fits(action), (search.answers == action) & search.real)
        tests = {
            kind: Evidence.of(*(np.array(outcomes[kind], object) == action).T[::-1])
            for kind in ALTERATIONS
            if kind in outcomes
        }
        kept = {kind: Rate(test.hits, test.positives) for kind, test in tests.items()}
        reads = _reading(fits, search.by_objects(action), tests)
        classes.append(ClassAudit(action, count, reads, fits, kept))
    return VideoAudit(tuple(classes), bool(outcomes))


def _distinct(fits: Sequence[Fit], left: np.ndarray) -> tuple[Fit, ...]:
    """The best rules, without those that cover no further clip."""
    kept = []
    for fit in fits:
        if (left & fit.holds).any():
            kept.append(fit)
            left = left & ~fit.holds
    return tuple(kept[:MOST_RULES])


def _reading(fits: Sequence[Fit], objects: bool, tests: Mapping[str, Evidence]) -> str | None:
    if not tests:
        acting = any(not fit.only_objects for fit in fits)
        return "objects" if objects else "action" if acting else None
    survives = {kind: _survives(test) for kind, test in tests.items()}
    if False in (survives["frozen"], survives["reversed"]):
        return "action"
    if not (survives["frozen"] and survives["reversed"]):
        return None
    return "background" if survives.get("emptied") else "objects" if objects else "scene"


def _survives(test: Evidence) -> bool | None:
    """Whether an alteration leaves a class to the same clips, if the 95% interval can tell.

    Clips that gain the class count against it too: frozen clips may all look like doing nothing.
    """
    low, high = agreement(test).interval
    return True if low > needed(test) else False if high < needed(test) else None
