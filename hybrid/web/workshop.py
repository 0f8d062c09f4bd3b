"""What the editor works on: the images, the model's reasons, and the correction so far."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.explain.audit.result import Audit
from hybrid.explain.editing import all_classes, baseline, preview, unlayered
from hybrid.explain.experiment.stock import Stock
from hybrid.explain.experiment.trials import working_side
from hybrid.explain.explainer import Explainer
from hybrid.explain.explanation import Explanation
from hybrid.explain.wording import read_correction, read_original, widened
from hybrid.files import StrPath
from hybrid.formats.images import find_images
from hybrid.formats.labels import labels_for, set_aside
from hybrid.logic.changes import Difference
from hybrid.logic.facts import Facts
from hybrid.logic.preview import Preview
from hybrid.logic.rules import Rules
from hybrid.perception.classifiers import top
from hybrid.perception.observe import predict_images
from hybrid.scene import Scene
from hybrid.web.drafts import Draft, Drafts, Sheet, Version
from hybrid.web.gallery import Item
from hybrid.web.jobs import model_turn
from hybrid.web.labels import LabelFile
from hybrid.web.portrait import earlier_rules
from hybrid.web.scores import Tally

GENERAL = ""
"""The name of the sheet that belongs to no one class."""


@dataclass(frozen=True)
class Reading:
    """One class's sheet, as the grammar reads it."""

    name: str
    sheet: Sheet
    rules: Rules
    difference: Difference | None = None
    """From the model's sentence, where the sheet is an edit of one."""
    error: HybridError | None = None
    origin: Rules | None = None
    """That sentence."""


@dataclass(frozen=True)
class Outcome:
    """What all the sheets together would do. One that cannot be read does nothing."""

    draft: Draft
    readings: tuple[Reading, ...]
    """Of the sheets that are not blank, or that have rivals."""
    rules: Rules
    since: Rules | None
    """The model's sentences that were edited."""
    preview: Preview | None
    """None with no rules to count, as where the sheets only say what does not matter."""
    tally: Tally
    problem: str | None = None
    """Why sheets that can each be read cannot be run together."""

    @property
    def faulty(self) -> list[str]:
        """The classes whose sheets cannot be read."""
        return [reading.name or "every class" for reading in self.readings if reading.error]

    @property
    def ready(self) -> bool:
        """Whether it could be saved."""
        return bool(self.preview or self.rules.ignored) and not self.faulty


class Workshop:
    """A fitted explainer, further `images` to look at, and the folder `out` for all edits.

    `labels` are matched with all the images, in place of those that the explainer was given.
    """

    def __init__(
        self,
        explainer: Explainer,
        out: StrPath,
        images: Sequence[StrPath] = (),
        new_words: Sequence[str] = (),
        labels: StrPath | None = None,
    ) -> None:
        self.explainer, self.out, self.new_words = explainer, Path(out), tuple(new_words)
        self.drafts = Drafts(self.out)
        self.label_file = LabelFile(self.drafts)
        self.base = unlayered(explainer.model)[0]
        self.earlier = earlier_rules(explainer.model)
        self.audit: Audit | None = None
        self.studied = False
        """Whether the experiments are done, without which the model's rules are not known."""
        self._changing = threading.Lock()
        self._further, self._chances = Facts(()), list[Mapping[str, float]]()

        reference = explainer.reference
        rows = zip(reference.paths, reference.scenes, reference.scores, strict=True)
        self.items = [Item.of(n, *row, truth=reference.truths[n]) for n, row in enumerate(rows)]
        if images:
            self.add(images)
        self._take_labels(labels)

        known = baseline(self.explainer).vocabulary
        classes = known.classes.union(item.truth for item in self.items if item.truth)
        known = replace(known, classes=classes, mass=reference.vocabulary.mass)
        self.vocabulary = widened(known, new_words)
        self.classes = sorted(self.vocabulary.classes, key=str.casefold)

        self._explain = lru_cache(256)(self._explained)
        self.read = lru_cache(256)(self._read)
        self._preview = lru_cache(8)(self._previewed)

    def _take_labels(self, labels: StrPath | None) -> None:
        self._stated = [item.truth for item in self.items]
        if labels is not None:
            said = (name for item in self.items for name in item.scores)
            classes = self.explainer.model.classes or dict.fromkeys(said)
            paths = [item.path for item in self.items]
            known = all_classes(self.explainer.model, [item.scores for item in self.items])
            self._stated, foreign = set_aside(
                labels_for(paths, labels, classes=(*classes, *self.new_words)),
                known and (*known, *self.new_words),
                labels,
            )
            aside = {paths[index]: label for index, label in foreign.items()}
            if aside != (reference := self.explainer.reference).foreign:
                self.explainer = self.explainer.over(replace(reference, foreign=aside))
        self.typed = self.label_file.read()
        """The labels that were given here, by the images' keys."""
        rows = zip(self.items, self._stated, strict=True)
        self.items = [replace(one, truth=self.typed.get(one.key, truth)) for one, truth in rows]
        self.explainer = self.labelled_explainer()

    def labelled_explainer(self) -> Explainer:
        """The explainer, with the labels as they are now."""
        reference = self.explainer.reference
        truths = tuple(item.truth for item in self.items[: len(reference)])
        if truths == reference.truths:
            return self.explainer
        return self.explainer.over(replace(reference, truths=truths))

    def add(self, images: Sequence[StrPath]) -> list[Item]:
        """Show further images. One that is already there is only marked as the user's."""
        paths, named = find_images(images), set(map(Path, images))
        scores = predict_images(self.explainer.model, paths, required=named)
        scenes = self.explainer.scene_source.scenes(list(scores), required=named)
        chances = predict_images(self.base, list(scenes), required=set(scenes))
        with self._changing:
            items, added = list(self.items), []
            places = {item.key: item.index for item in items}
            for path, scene in scenes.items():
                item = Item.of(len(items), path, scene, scores[path], given=True)
                if item.key in places:
                    item = items[places[item.key]] = replace(items[places[item.key]], given=True)
                else:
                    places[item.key] = item.index
                    items.append(item)
                    self._chances.append(chances[path])
                added.append(item)
            self._further = Facts(item.scene for item in items[len(self.explainer.reference) :])
            self.items = items
        return added

    def label(self, item: Item, label: str | None) -> None:
        """Give an image its true class, or take that back."""
        with self._changing:
            self.label_file.write(item.path, label)
            self.typed = {k: v for k, v in (self.typed | {item.key: label}).items() if v}
            stated = self._stated[item.index] if item.index < len(self._stated) else None
            self.items[item.index] = replace(self.items[item.index], truth=label or stated)

    @property
    def labelled(self) -> bool:
        """Whether any image has a label."""
        return any(item.truth for item in self.items)

    @cached_property
    def stock(self) -> Stock:
        """The images that a what-if borrows from."""
        return Stock(self.explainer.reference.seen, working_side(self.explainer.model))

    def explain(self, index: int) -> Explanation | None:
        """The model's reason for an image; None until the model has been studied."""
        return self._explain(index) if self.studied else None

    def _explained(self, index: int) -> Explanation:
        with model_turn:
            return self.explainer.explain(self.items[index].path)

    def say(self, rules: Rules) -> str:
        """In the user's style, with these images' words."""
        return rules.knowing(self.vocabulary).say(self.explainer.style)

    def rules_in(self, text: str) -> Rules:
        """What a text says; nothing, if it cannot be read."""
        return self.read(GENERAL, Sheet(Version(text))).rules

    def _read(self, name: str, sheet: Sheet) -> Reading:
        try:
            rules = read_correction(sheet.text, self.vocabulary, (), self.earlier)
            rules = rules.given(self.explainer.background)
        except HybridError as error:
            return Reading(name, sheet, Rules(), error=error)
        try:
            origin = read_original(sheet.origin, self.vocabulary)
        except HybridError:
            origin = Rules()
        # An edit takes the class from images. A veto or an "Ignore" typed over a rule is no edit.
        given = {head.name for head in rules.heads if head.kind == "type"}
        if given.intersection(origin.classes):
            known = origin.knowing(self.vocabulary)
            if difference := known.diff(rules, self.explainer.style):
                return Reading(name, sheet, rules, difference, origin=origin)
        return Reading(name, sheet, rules)

    def outcome(self) -> Outcome:
        """The correction as it stands on disk."""
        draft, items, problem = self.drafts.read(), self.items, None
        readings = tuple(
            self.read(name, sheet)
            for name, sheet in draft.sheets.items()
            if sheet.text or sheet.rivals
        )
        parts = tuple(reading.rules for reading in readings)
        since = sum((reading.origin for reading in readings if reading.origin), Rules()) or None
        try:
            rules, counted, after = self._preview(parts, since, len(items))
        except HybridError as error:
            # Every page needs an outcome, also the one on which these rules can be mended.
            (rules, counted, after), problem = self._preview((), None, len(items)), str(error)
        return Outcome(draft, readings, rules, since, counted, Tally(items, after), problem)

    def _previewed(
        self, parts: tuple[Rules, ...], since: Rules | None, count: int
    ) -> tuple[Rules, Preview | None, tuple[str, ...]]:
        rules = counted = sum(parts, Rules())
        if not (rules.classes or rules.closed):
            return rules, None, tuple(item.prediction for item in self.items[:count])
        if any(not rule.classes for rule in rules):
            # Definitions that are sound in each sheet can still form a cycle between them.
            Rules.from_lpad(rules.lpad, source="Your rules")
        if rules.ignored:
            counted = sum(rules, Rules()) + Rules.closing(rules.closed)
        result = preview(self.explainer, counted, since=since, new_words=self.new_words)
        further = self._ruled(result, self._further, self._chances)
        return rules, result, (*result.after, *further)

    def ruled(self, counted: Preview, scene: Scene, scores: Mapping[str, float]) -> str:
        """The class that the draft gives another scene, for which the model gave `scores`."""
        return self._ruled(counted, Facts([scene]), [scores])[0]

    def _ruled(
        self, counted: Preview, facts: Facts, chances: Sequence[Mapping[str, float]]
    ) -> list[str]:
        verdicts = counted.layer.verdicts(facts, counted.cases.classes)
        return [v.label(own, top(own)[0]) for v, own in zip(verdicts, chances, strict=False)]
