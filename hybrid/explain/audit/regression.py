"""Comparing an audit with the saved one of an earlier model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from hybrid.errors import HybridError
from hybrid.explain.audit.findings import EXPECTED, SHORTCUT, Finding
from hybrid.explain.reference import Reference
from hybrid.files import StrPath, read_text
from hybrid.logic.rules import Rules
from hybrid.statistics import Rate

FORMAT = 1
"""Of a saved audit."""
METHOD = 2
"""Raised when audits can find more. The first did not alter backgrounds or name qualities."""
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
    method: int = 1


@dataclass(frozen=True)
class Record:
    """What a comparison needs of a saved audit."""

    source: str
    rules: Rules | None
    fidelity: float
    accuracy: float | None
    findings: tuple[tuple[_SavedFinding, Rules | None], ...]
    method: int


@dataclass(frozen=True)
class Comparison:
    """What is worse in a model than in the one before it, and what is better."""

    source: str
    regressions: tuple[str, ...]
    improvements: tuple[str, ...]
    remarks: tuple[str, ...] = ()
    """Findings that the saved audit could not have made."""

    @property
    def passed(self) -> bool:
        """Whether nothing is worse."""
        return not self.regressions

    def to_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "regressions": list(self.regressions),
            "improvements": list(self.improvements),
            "remarks": list(self.remarks),
        }

    def __str__(self) -> str:
        lines = [f"{'No regression' if self.passed else 'Regression'} against {self.source}."]
        for word, texts in (
            ("Worse", self.regressions),
            ("Better", self.improvements),
            ("Note", self.remarks),
        ):
            lines += [f"  {word}: " + text.replace("\n", "\n    ") for text in texts]
        return "\n".join(lines)


def read_audit(path: StrPath) -> Record:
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
    return Record(str(path), rules(saved.lpad), saved.fidelity, accuracy, findings, saved.method)


def compare(
    reference: Reference,
    findings: Sequence[Finding],
    accuracy: Rate | None,
    old: Record,
    tolerance: float,
    style: str,
) -> Comparison:
    """A regression is a new or grown finding, lost accuracy, or a change that nothing excuses."""
    if old.accuracy is not None and accuracy is None:
        raise HybridError(f"{old.source}: this audit was made with --labels. Give them again.")
    worse, better, remarks = [], [], []

    def fell(now: Rate, before: float) -> bool:
        return now.interval[1] < before - tolerance

    if old.accuracy is not None and accuracy:
        change = f"from {old.accuracy:.0%} to {accuracy}."
        if fell(accuracy, old.accuracy):
            worse.append(f"Accuracy fell {change}")
        elif accuracy.interval[0] > old.accuracy + tolerance:
            better.append(f"Accuracy rose {change}")
    comparable = old.method == METHOD
    for finding in findings:
        if finding.kind == EXPECTED or (old.accuracy is None and finding.kind != SHORTCUT):
            continue  # Without labels, the saved audit could not have had it.
        rates = [one.rate for one, rules in old.findings if _same(reference, finding, one, rules)]
        # Every release has found a shortcut that is an object, with a detector that the user named.
        findable = finding.kind == SHORTCUT and not finding.trait and not reference.words
        if not rates and (comparable or findable):
            worse.append(f"A new finding. {finding.claim}")
        elif not rates:
            remarks.append(f"The saved audit's release did not look for this. {finding.claim}")
        elif comparable and finding.rate.interval[0] > max(rates) + tolerance:
            worse.append(f"From {max(rates):.0%} to {finding.rate}. {finding.claim}")
    for saved, rules in old.findings:
        if not any(_same(reference, finding, saved, rules) for finding in findings):
            what = reference.say(rules, style) if rules else saved.trait
            better.append(f"A finding ({saved.kind}) is gone: {what}")
    # A model that was put right is bound to leave its old rules.
    if old.rules and not better:
        kept = Rate.of(reference.unseen.labels(old.rules) == reference.unseen.said)
        if fell(kept, old.fidelity):
            worse.append(
                f"The model has left its old rules: their fidelity fell from {old.fidelity:.0%} "
                f"to {kept}.\n{reference.say(old.rules, style)}"
            )
    return Comparison(old.source, tuple(worse), tuple(better), tuple(remarks))


def _same(reference: Reference, new: Finding, saved: _SavedFinding, rules: Rules | None) -> bool:
    """Two models rarely get the very same rule, so rules are compared by the images they cover."""
    if new.kind != saved.kind:
        return False
    if new.trait or saved.trait:
        return bool(new.trait and new.trait in (saved.trait or ""))
    if not new.rules or not rules or new.label != saved.label:
        return False
    now, before = reference.seen.holds(new.rules), reference.seen.holds(rules)
    return Rate.of(now & before, now | before).value > 0.5
