"""Comparing an audit with the saved one of an earlier model."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np

from hybrid.errors import HybridError
from hybrid.explain.census import Census, rate
from hybrid.explain.findings import FORMAT, SHORTCUT, Audit, Finding, Rate
from hybrid.files import StrPath, read_text
from hybrid.logic.rules import Rules

MAX_BYTES = 2**24

Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _SavedRate(msgspec.Struct):
    rate: Fraction


class _SavedFinding(msgspec.Struct):
    kind: str
    label: str = msgspec.field(name="class")
    rate: Fraction
    lpad: str | None
    trait: str | None


class _SavedAudit(msgspec.Struct):
    lpad: str | None
    fidelity: Fraction
    accuracy: _SavedRate | None
    findings: list[_SavedFinding]


@dataclass(frozen=True)
class Baseline:
    """What a comparison needs of a saved audit."""

    source: str
    rules: Rules | None
    fidelity: float
    accuracy: float | None
    findings: tuple[tuple[_SavedFinding, Rules | None], ...]


@dataclass(frozen=True)
class Comparison:
    """What is worse in a model than in the one before it, and what is better."""

    source: str
    regressions: tuple[str, ...]
    improvements: tuple[str, ...]

    @property
    def passed(self) -> bool:
        """Whether nothing is worse."""
        return not self.regressions

    def to_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "regressions": list(self.regressions),
            "improvements": list(self.improvements),
        }

    def __str__(self) -> str:
        lines = [f"{'No regression' if self.passed else 'Regression'} against {self.source}."]
        for word, texts in (("Worse", self.regressions), ("Better", self.improvements)):
            lines += [f"  {word}: " + text.replace("\n", "\n    ") for text in texts]
        return "\n".join(lines)


def read_audit(path: StrPath) -> Baseline:
    """The audit that `Audit.save` wrote."""
    try:
        document = msgspec.json.decode(read_text(path, MAX_BYTES), type=dict)
        if (version := document.get("format", FORMAT)) != FORMAT:
            raise HybridError(
                f"{path}: this audit has format {version!r:.20}, and this version of Hybrid "
                f"reads format {FORMAT}. Save it again with `hybrid audit --save`."
            )
        saved = msgspec.convert(document, _SavedAudit)
    except (msgspec.DecodeError, RecursionError) as error:
        raise HybridError(
            f"{path}: this is not an audit from `hybrid audit --save`: {error}."
        ) from error

    def rules(lpad: str | None) -> Rules | None:
        return Rules.from_lpad(lpad, source=str(path)) if lpad else None

    findings = tuple((finding, rules(finding.lpad)) for finding in saved.findings)
    accuracy = saved.accuracy.rate if saved.accuracy else None
    return Baseline(str(path), rules(saved.lpad), saved.fidelity, accuracy, findings)


def compare(audit: Audit, old: Baseline, tolerance: float) -> Comparison:
    """A regression is a new or grown finding, lost accuracy, or a change that nothing excuses."""
    if old.accuracy is not None and audit.accuracy is None:
        raise HybridError(f"{old.source}: this audit was made with --labels. Give them again.")
    census = Census(audit.explainer)
    worse, better = [], []

    def fell(now: Rate, before: float) -> bool:
        return now.interval[1] < before - tolerance

    if old.accuracy is not None and audit.accuracy:
        change = f"from {old.accuracy:.0%} to {audit.accuracy}."
        if fell(audit.accuracy, old.accuracy):
            worse.append(f"Accuracy fell {change}")
        elif audit.accuracy.interval[0] > old.accuracy + tolerance:
            better.append(f"Accuracy rose {change}")
    for finding in audit.findings:
        if old.accuracy is None and audit.accuracy and finding.kind != SHORTCUT:
            continue  # Without labels, the saved audit could not have had it.
        rates = [
            saved.rate for saved, rules in old.findings if _same(census, finding, saved, rules)
        ]
        if not rates:
            worse.append(f"A new finding. {finding.claim}")
        elif finding.rate.interval[0] > max(rates) + tolerance:
            worse.append(f"From {max(rates):.0%} to {finding.rate}. {finding.claim}")
    for saved, rules in old.findings:
        if not any(_same(census, finding, saved, rules) for finding in audit.findings):
            what = census.say(rules) if rules else saved.trait
            better.append(f"A finding ({saved.kind}) is gone: {what}")
    # A model that was put right is bound to leave its old rules.
    if old.rules and not better:
        decided = np.array([decision.label for decision in census.decide(old.rules)])
        if fell(kept := rate(decided == census.said, census.unseen), old.fidelity):
            worse.append(
                f"The model has left its old rules: their fidelity fell from {old.fidelity:.0%} "
                f"to {kept}.\n{census.say(old.rules)}"
            )
    return Comparison(old.source, tuple(worse), tuple(better))


def _same(census: Census, finding: Finding, saved: _SavedFinding, rules: Rules | None) -> bool:
    """Two models rarely get the very same rule, so rules are compared by the images they cover."""
    if finding.kind != saved.kind or finding.trait != saved.trait:
        return False
    if not finding.rules or not rules:
        return finding.trait is not None
    now, before = census.holds(finding.rules), census.holds(rules)
    return finding.label == saved.label and rate(now & before, now | before).value >= 0.6
