"""What an audit reports."""

import json
from dataclasses import dataclass, field
from typing import Any

from hybrid.display import Displayed
from hybrid.explain.audit.findings import SHORTCUT, Finding
from hybrid.explain.audit.regression import FORMAT, METHOD, Comparison, Record, compare, read_audit
from hybrid.explain.reference import Reference
from hybrid.files import StrPath, write_text
from hybrid.formats import outputs
from hybrid.logic.rules import Rules
from hybrid.perception.classifiers import Classifier
from hybrid.statistics import Rate

TOLERANCE = 0.02
"""A rate may worsen by this much, beyond its interval, before it counts as a regression."""


@dataclass(frozen=True)
class Audit(Displayed):
    """A whole model as a few rules, and what is wrong with it."""

    text: str
    """The rules in English, or "No rule fits" with the reason."""
    rules: Rules | None = field(repr=False)
    agreement: Rate
    """Of the rules with the model, on distinct images that the learner did not see."""
    base_rate: float
    """The fidelity of always naming the model's commonest class."""
    findings: tuple[Finding, ...]
    reference: Reference = field(repr=False, compare=False)
    classifier: Classifier = field(repr=False, compare=False)
    style: str
    checked: tuple[str, ...] = ()
    """What was altered and did not sway the model, each with its counts."""
    unchecked: tuple[str, ...] = ()
    """What could not be tested, and why."""
    accuracy: Rate | None = None
    """Of the model, on the distinct images that have a true label."""
    label_rules: Rules | None = field(default=None, repr=False)
    """The rules that the true labels follow, where some fit."""
    label_agreement: Rate | None = None
    notes: tuple[str, ...] = ()
    """What this audit could not tell."""
    seconds: float = field(default=0.0, compare=False)

    @property
    def model(self) -> str:
        """Its name."""
        return self.classifier.name

    @property
    def images(self) -> int:
        """In the reference set."""
        return len(self.reference)

    @property
    def distinct(self) -> int:
        """Those that are not copies of others."""
        return len(self.reference.distinct)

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
        return self.reference.say(self.label_rules, self.style) if self.label_rules else None

    def save(self, path: StrPath) -> None:
        """Write the audit as JSON, for `against` to compare the next model with."""
        outputs.AUDIT.check(path)
        write_text(path, json.dumps(self.to_json(), indent=1, ensure_ascii=False) + "\n")

    def against(self, saved: StrPath | Record, tolerance: float = TOLERANCE) -> Comparison:
        """How this model differs from the one whose audit was saved."""
        old = saved if isinstance(saved, Record) else read_audit(saved)
        return compare(self.reference, self.findings, self.accuracy, old, tolerance, self.style)

    def to_json(self) -> dict[str, Any]:
        """What `hybrid audit --json` prints."""
        return {
            "format": FORMAT,
            "text": self.text,
            "method": METHOD,
            "lpad": self.lpad,
            "fidelity": self.fidelity,
            "agreement": self.agreement.to_json(),
            "base_rate": self.base_rate,
            "findings": [finding.to_json() for finding in self.findings],
            "checked": list(self.checked),
            "unchecked": list(self.unchecked),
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
                f"On images that they were not learned from, these rules give the model's answer "
                f"in {self.agreement}. Always naming its commonest class would give "
                f"{self.base_rate:.0%}."
            )
        if self.distinct < self.images:
            lines.append(f"Of {self.images:,} images, {self.distinct:,} are distinct and counted.")
        if self.accuracy:
            lines.append(f"The model agrees with the labels on {self.accuracy}.")
        blocks = ["\n".join(lines), *map(str, self.findings)]
        if not self.findings:
            blocks.append(
                "No findings." if self.checked or not self.unchecked else "Nothing was tested."
            )
        more = "other " * any(finding.kind == SHORTCUT for finding in self.findings)
        for title, items in (
            (f"Checked, and no {more}shortcut", self.checked),
            ("Could not check", self.unchecked),
        ):
            if items:
                blocks.append("\n  ".join([f"{title}:", *items]))
        return "\n\n".join([*blocks, *self.notes])
