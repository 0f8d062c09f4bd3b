"""What the editor works on: the images, the model's reasons, and the correction so far."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.explain.correction import Correction, correct
from hybrid.explain.correction.storage import check_storable
from hybrid.explain.editing import baseline, preview, unlayered
from hybrid.explain.experiment.verdicts import Interventions
from hybrid.explain.explainer import Explainer
from hybrid.explain.explanation import Explanation
from hybrid.explain.wording import read_original, read_rules, widened
from hybrid.files import StrPath
from hybrid.logic.changes import Difference
from hybrid.logic.facts import Facts
from hybrid.logic.preview import Preview
from hybrid.logic.rules import Rules
from hybrid.perception.classifiers import top
from hybrid.perception.observe import predict_images
from hybrid.web.drafts import Draft, Drafts, Sheet
from hybrid.web.gallery import Item

SAVED = "corrected-"
"""Saved models are numbered, so none is ever replaced and no request names a folder."""


@dataclass(frozen=True)
class Reading:
    """One class's sheet, as the grammar reads it."""

    name: str
    sheet: Sheet
    rules: Rules
    difference: Difference | None = None
    """From the model's sentence, where the sheet began as one."""
    error: HybridError | None = None
    origin: Rules | None = None
    """That sentence, where the rules are an edit of it."""


@dataclass(frozen=True)
class Outcome:
    """What all the sheets together would do. One that cannot be read does nothing."""

    draft: Draft
    readings: tuple[Reading, ...]
    """Of the sheets that are not blank, or that have rivals."""
    rules: Rules
    preview: Preview | None
    after: tuple[str, ...]
    """The class of each image."""
    problem: str | None = None
    """Why sheets that can each be read cannot be run together."""

    @property
    def faulty(self) -> list[str]:
        """The classes whose sheets cannot be read."""
        return [reading.name for reading in self.readings if reading.error]


class Workshop:
    """A fitted explainer, further `images` to look at, and the folder `out` for all edits."""

    def __init__(
        self,
        explainer: Explainer,
        out: StrPath,
        images: Sequence[StrPath] = (),
        new_words: Sequence[str] = (),
    ) -> None:
        self.explainer, self.out, self.new_words = explainer, Path(out), tuple(new_words)
        check_storable(explainer.model, self._vacant())
        self.drafts = Drafts(self.out)
        self.vocabulary = widened(baseline(explainer).vocabulary, new_words)
        self.classes = sorted(self.vocabulary.classes, key=str.casefold)

        reference = explainer.reference
        given = explainer.explain_all(images) if images else []
        named = {Path(str(explanation.image)).absolute(): explanation for explanation in given}
        self.items = [
            Item(index, path, *top(scores), truth, named.pop(path.absolute(), None) is not None)
            for index, (path, scores, truth) in enumerate(
                zip(reference.paths, reference.scores, reference.truths, strict=True)
            )
        ]
        self.items += [
            Item(index, path, explanation.prediction, explanation.probability, given=True)
            for index, (path, explanation) in enumerate(named.items(), len(reference))
        ]
        self._further = Facts(explanation.scene for explanation in named.values())
        base, _ = unlayered(explainer.model)
        self._chances = predict_images(base, list(named), required=set(named)) if named else {}
        self.labelled = any(reference.truths)
        self.can_fine_tune = hasattr(base, "architecture")

        self._model_turn = threading.Lock()
        self.explain = lru_cache(256)(self._explain)
        self.read = lru_cache(256)(self._read)
        self._preview = lru_cache(8)(self._previewed)

    def _explain(self, index: int) -> Explanation:
        with self._model_turn:
            return self.explainer.explain(self.items[index].path)

    def test(self, index: int) -> Interventions:
        """What altering an image shows of the conditions of its rule."""
        explanation = self.explain(index)
        with self._model_turn:
            return explanation.interventions

    def _read(self, name: str, sheet: Sheet) -> Reading:
        try:
            rules = read_rules(sheet.text, self.vocabulary).given(self.explainer.background)
        except HybridError as error:
            return Reading(name, sheet, Rules(), error=error)
        try:
            origin = read_original(sheet.origin, self.vocabulary)
        except HybridError:
            origin = Rules()
        if not (origin and rules):
            return Reading(name, sheet, rules)
        return Reading(name, sheet, rules, origin.diff(rules), origin=origin)

    def outcome(self) -> Outcome:
        """The correction as it stands on disk."""
        draft = self.drafts.read()
        readings = tuple(
            self.read(name, sheet)
            for name, sheet in draft.sheets.items()
            if sheet.text or sheet.rivals
        )
        try:
            return Outcome(
                draft, readings, *self._preview(tuple(r.rules for r in readings), _since(readings))
            )
        except HybridError as error:
            # Every page needs an outcome, also the one on which these rules can be mended.
            return Outcome(draft, readings, *self._preview((), None), str(error))

    def _previewed(
        self, parts: tuple[Rules, ...], since: Rules | None
    ) -> tuple[Rules, Preview | None, tuple[str, ...]]:
        rules = sum(parts, Rules())
        if not (rules.classes or rules.closed or rules.ignored):
            return rules, None, tuple(item.prediction for item in self.items)
        if any(not rule.classes for rule in rules):
            # Definitions that are sound in each sheet can still form a cycle between them.
            Rules.from_lpad(rules.lpad, source="Your rules")
        result = preview(self.explainer, rules, since=since, new_words=self.new_words)
        verdicts = result.layer.verdicts(self._further, baseline(self.explainer).cases.classes)
        further = [
            verdict.label(chances, top(chances)[0])
            for verdict, chances in zip(verdicts, self._chances.values(), strict=True)
        ]
        return rules, result, (*result.after, *further)

    def save(self, revision: int, fine_tune: bool = False) -> Correction:
        """Write the draft as a new model, if it is still the `revision` that was reviewed."""
        outcome = self.outcome()
        if outcome.draft.revision != revision:
            raise HybridError("The rules have changed in another tab. Reload, and look again.")
        if outcome.faulty:
            raise HybridError(f"Finish or discard the rules for {', '.join(outcome.faulty)} first.")
        if outcome.problem:
            raise HybridError(outcome.problem)
        with self.drafts.locked("save"):
            return correct(
                self.explainer,
                outcome.rules,
                self._vacant(),
                since=_since(outcome.readings),
                fine_tune=fine_tune,
                new_words=self.new_words,
            )

    def saved(self) -> list[Path]:
        """The models saved so far, the newest first."""
        found = {
            int(number): path
            for path in self.out.glob(f"{SAVED}*")
            if (number := path.name.removeprefix(SAVED)).isdecimal()
        }
        return [found[number] for number in sorted(found, reverse=True)]

    def _vacant(self) -> Path:
        last = next((int(path.name.removeprefix(SAVED)) for path in self.saved()), 0)
        return self.out / f"{SAVED}{last + 1}"


def _since(readings: Sequence[Reading]) -> Rules | None:
    """The model's sentences that were edited."""
    return sum((reading.origin for reading in readings if reading.origin), Rules()) or None
