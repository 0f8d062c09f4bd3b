"""What an audit reports."""

import json
import math
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_bytes, write_text
from hybrid.logic.rules import Rules

if TYPE_CHECKING:
    from hybrid.explain.explainer import Explainer
    from hybrid.explain.regression import Comparison

FORMAT = 1
"""Of a saved audit."""
SHORTCUT, ERRORS, DISAGREEMENT = "shortcut", "errors", "disagreement"
TITLES = {
    SHORTCUT: "Likely shortcut",
    ERRORS: "Where the model errs",
    DISAGREEMENT: "Differs from the labels' rules",
}
EXAMPLES = 6
TOLERANCE = 0.02
"""A rate may worsen by this much, beyond its interval, before it counts as a regression."""
_Z = 1.96


@dataclass(frozen=True, slots=True)
class Rate:
    """So many distinct images out of so many."""

    count: int
    total: int

    @property
    def value(self) -> float:
        """The fraction; 0 of none."""
        return self.count / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        if not self.total:
            return 0.0, 1.0
        spread = _Z * math.sqrt(self.count * (1 - self.value) + _Z**2 / 4)
        low, high = ((self.count + _Z**2 / 2 + s) / (self.total + _Z**2) for s in (-spread, spread))
        return min(max(low, 0.0), self.value), max(min(high, 1.0), self.value)

    def to_json(self) -> dict[str, Any]:
        counts = {"count": self.count, "total": self.total}
        return {**counts, "rate": self.value, "interval": list(self.interval)}

    def __str__(self) -> str:
        low, high = self.interval
        span = f"{math.floor(100 * low + 1e-9)}% to {math.ceil(100 * high - 1e-9)}%"
        return f"{self.count:,} of {self.total:,} ({self.value:.0%}; {span})"


@dataclass(frozen=True)
class Finding:
    """Something about the model that its owner should look at."""

    kind: str
    """shortcut, errors or disagreement."""
    label: str
    """The class that the model gives."""
    claim: str
    """What was found, in English; a rule has a line to itself."""
    support: str
    """The counts behind it, in English."""
    rate: Rate
    """How often the model does what is claimed."""
    baseline: Rate | None
    """The same, on the images that it is compared with."""
    examples: tuple[Path, ...]
    rules: Rules | None = field(default=None, repr=False)
    trait: str | None = None
    """What the model reads, where that is no object: "brightness"."""
    confirmed: bool | None = None
    """Whether altering images bore it out; None where that was not tried."""

    @property
    def title(self) -> str:
        """The kind, in words."""
        return TITLES[self.kind]

    @property
    def text(self) -> str:
        """The claim and its support."""
        return f"{self.claim}\n{self.support}"

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "class": self.label,
            "text": self.text,
            "lpad": self.rules.lpad if self.rules else None,
            "trait": self.trait,
            **self.rate.to_json(),
            "baseline": self.baseline and self.baseline.to_json(),
            "confirmed": self.confirmed,
            "examples": list(map(str, self.examples)),
        }

    def __str__(self) -> str:
        examples = f"For example: {', '.join(map(str, self.examples[:3]))}"
        return f"{self.title}\n" + textwrap.indent(f"{self.text}\n{examples}", "  ")


@dataclass(frozen=True)
class Audit:
    """A whole model as a few rules, and what is wrong with it."""

    text: str
    """The rules in English, or "No rule fits" with the reason."""
    rules: Rules | None = field(repr=False)
    agreement: Rate
    """Of the rules with the model, on distinct images that the learner did not see."""
    base_rate: float
    """The fidelity of always naming the model's commonest class."""
    findings: tuple[Finding, ...]
    images: int
    distinct: int
    explainer: "Explainer" = field(repr=False, compare=False)
    accuracy: Rate | None = None
    """Of the model, on the distinct images that have a true label."""
    label_rules: Rules | None = field(default=None, repr=False)
    """The rules that the true labels follow, where some fit."""
    label_agreement: Rate | None = None
    notes: tuple[str, ...] = ()
    """What this audit could not tell."""
    seconds: float = field(default=0.0, compare=False)

    @property
    def lpad(self) -> str | None:
        """The rules as a logic program."""
        return self.rules.lpad if self.rules else None

    @property
    def fidelity(self) -> float:
        """The share of unseen, distinct images that the rules give the model's class."""
        return self.agreement.value

    @property
    def label_text(self) -> str | None:
        """The labels' rules in English."""
        return self.label_rules.say(self.explainer.style) if self.label_rules else None

    def save(self, path: StrPath) -> None:
        """Write the audit as JSON, for `against` to compare the next model with."""
        check_savable(path)
        write_text(path, json.dumps(self.to_json(), indent=1, ensure_ascii=False) + "\n")

    def against(self, path: StrPath, tolerance: float = TOLERANCE) -> "Comparison":
        """How this model differs from the one whose audit was saved at `path`."""
        from hybrid.explain.regression import compare, read_audit

        return compare(self, read_audit(path), tolerance)

    def to_json(self) -> dict[str, Any]:
        """What `hybrid audit --json` prints."""
        return {
            "format": FORMAT,
            "text": self.text,
            "lpad": self.lpad,
            "fidelity": self.fidelity,
            "agreement": self.agreement.to_json(),
            "base_rate": self.base_rate,
            "findings": [finding.to_json() for finding in self.findings],
            "images": self.images,
            "distinct": self.distinct,
            "accuracy": self.accuracy and self.accuracy.to_json(),
            "label_text": self.label_text,
            "label_lpad": self.label_rules.lpad if self.label_rules else None,
            "label_agreement": self.label_agreement and self.label_agreement.to_json(),
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        lines = [self.text]
        if self.rules:
            lines.append(
                f"Fidelity on unseen images: {self.agreement}, against {self.base_rate:.0%} "
                "for the commonest class."
            )
        if self.distinct < self.images:
            lines.append(f"Of {self.images:,} images, {self.distinct:,} are distinct and counted.")
        if self.accuracy:
            lines.append(f"The model agrees with the labels on {self.accuracy}.")
        findings = list(map(str, self.findings)) or ["No findings."]
        return "\n\n".join(["\n".join(lines), *findings, *self.notes])


def check_savable(path: StrPath) -> None:
    """Refuse to put an audit in the place of anything but another audit."""
    if Path(path).exists() and (content := read_bytes(path)) and b'"findings"' not in content:
        raise HybridError(f"{path}: this file exists, and is not an audit. Choose another name.")
