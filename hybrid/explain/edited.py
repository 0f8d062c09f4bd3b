"""An explanation whose rules a person has edited."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.explain.correction import correct
from hybrid.explain.editing import Change, Preview, describe, edit_json, preview, vocabulary
from hybrid.explain.evidence import Evidence
from hybrid.explain.explanation import Explanation
from hybrid.explain.reasons import MOST_IMAGES, Reason
from hybrid.explain.wording import Written, read_rules
from hybrid.logic.changes import Difference
from hybrid.logic.layer import UNCLAIMED, Layer
from hybrid.logic.rules import Rules


@dataclass(frozen=True, kw_only=True)
class Edit(Explanation):
    """An explanation with other rules. `prediction` is still the uncorrected model's."""

    since: Rules | None = field(repr=False)
    """The rules that were edited."""
    difference: Difference = field(repr=False)
    preview: Preview = field(repr=False)
    new_words: tuple[str, ...] = field(default=(), repr=False)

    @property
    def added(self) -> tuple[str, ...]:
        """The English of the conditions that are new."""
        return self.difference.added

    @property
    def removed(self) -> tuple[str, ...]:
        """The English of the conditions that are gone."""
        return self.difference.removed

    @property
    def changes(self) -> tuple[Change, ...]:
        """The reference images whose class `correct` would change."""
        return self.preview.changes

    @property
    def changed(self) -> int:
        """How many there are."""
        return self.preview.changed

    def correct(self, out: Any = None, **options: Any) -> Any:
        """Make the corrected model; the options are those of `correction.correct`."""
        options = {"since": self.since, "new_words": self.new_words, **options}
        return correct(self.explainer, self.rules or Rules(), out, **options)

    def to_json(self) -> dict[str, Any]:
        """That of an explanation, with the conditions and the images that change."""
        wording = edit_json(self.since, self.difference, self.explainer.style)
        return super().to_json() | wording | self.preview.to_json()

    def __str__(self) -> str:
        return "\n".join([super().__str__(), *describe(self.difference), str(self.preview)])


def edit(explanation: Explanation, text: Written, *, new_words: Iterable[str] = ()) -> Edit:
    """`explanation` with the rules in `text`. An edit of an edit is compared with the first."""
    started = time.perf_counter()
    explainer, label = explanation.explainer, explanation.prediction
    rules = read_rules(text, vocabulary(explainer), new_words).given(explainer.background)
    if not len(rules):
        raise HybridError('The edit has no rule. One starts "If an object contains".')
    since = explanation.since if isinstance(explanation, Edit) else explanation.rules
    evidence = _evidence(explanation, rules)
    bare = Explanation(
        explanation.image, label, explanation.probability, "", explanation.scene, explainer
    )
    grounded = explainer._grounded(bare, Reason(rules, False, evidence))
    shared = {item.name: getattr(grounded, item.name) for item in fields(Explanation)}
    shared.update(evidence=evidence, seconds=time.perf_counter() - started)
    return Edit(
        **shared,
        since=since,
        difference=(since or Rules()).diff(rules),
        preview=preview(explainer, rules, since=since, new_words=new_words),
        new_words=tuple(new_words),
    )


def _evidence(explanation: Explanation, rules: Rules) -> Evidence:
    """As the explainer measures its own, for rules that may also veto, or give other classes."""
    explainer, label, image = explanation.explainer, explanation.prediction, explanation.image
    reference = explainer.reference
    program = explainer.reasoner.runnable(rules)
    verdicts = Layer.of(program).verdicts(reference.facts)
    by_default = rules.otherwise == label or (label == UNCLAIMED and label not in rules.classes)
    own = explainer._groups.get(image.absolute()) if isinstance(image, Path) else None
    return Evidence.of(
        (
            verdicts[i].given in (None, label) if by_default else label in verdicts[i].scores,
            reference.predictions[i] == label,
        )
        for i in reference.thinned(reference.held_out, MOST_IMAGES)
        if i != own
    )
