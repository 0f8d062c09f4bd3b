"""One thing that an audit found."""

import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hybrid.explain.experiment.dependence import Case
from hybrid.logic.rules import Rules
from hybrid.notes import quoted
from hybrid.statistics import Rate

SHORTCUT, EXPECTED, ERRORS, DISAGREEMENT = "shortcut", "expected", "errors", "disagreement"
NOTABLE = 0.25
"""The share of some images that must err, or turn, for them to be worth a finding."""
TITLES = {
    SHORTCUT: "Shortcut",
    EXPECTED: "Expected from the class's name",
    ERRORS: "Where the model errs",
    DISAGREEMENT: "Differs from the labels' rules",
}


@dataclass(frozen=True)
class Finding:
    """Something about the model that its owner should look at."""

    kind: str
    """shortcut, expected, errors or disagreement."""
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
    words: tuple[str, ...] = ()
    """The types, values or qualities that it is about."""
    repair: str | None = None
    """The sentence that `correct` takes to end it."""
    cases: tuple[Case, ...] = field(default=(), repr=False)
    """Altered images whose answers turned."""
    refusal: str | None = None
    """Why `correct` would refuse `repair` with these images and words."""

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
            "words": list(self.words),
            "repair": self.repair,
            "refusal": self.refusal,
            **self.rate.to_json(),
            "baseline": self.baseline and self.baseline.to_json(),
            "confirmed": self.confirmed,
            "examples": list(map(str, self.examples)),
        }

    def __str__(self) -> str:
        lines = [self.text, f"For example: {', '.join(map(str, self.examples[:3]))}"]
        if self.repair and self.refusal:
            lines.append(f"`hybrid correct` would refuse {quoted(self.repair)} {self.refusal}")
        elif self.repair:
            lines.append(f"To repair it, give `hybrid correct` the sentence {quoted(self.repair)}")
        return f"{self.title}\n" + textwrap.indent("\n".join(lines), "  ")
