"""Making the draft a model, and the record of what that model, loaded afresh, really says."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import msgspec

from hybrid.errors import HybridError
from hybrid.explain.correction import Correction, correct
from hybrid.explain.correction.storage import check_storable
from hybrid.explain.explainer import Explainer
from hybrid.files import read_bytes, write_bytes
from hybrid.formats.images import open_image
from hybrid.notes import note, some
from hybrid.perception.classifiers import Classifier, load_model, top
from hybrid.perception.observe import Annotated, predict_images
from hybrid.statistics import Rate
from hybrid.web.gallery import Item, key_of
from hybrid.web.portrait import exhibits
from hybrid.web.scores import Tally
from hybrid.web.workshop import Outcome, Workshop

SAVED = "corrected-"
"""Saved models are numbered, so none is ever replaced and no request names a folder."""
RECORDS = "results"

Answer = tuple[str, float]


class Measure(msgspec.Struct, frozen=True):
    """A rate under the old model and the new, on images that the correction did not train on."""

    title: str
    before: Rate
    after: Rate


class Retrial(msgspec.Struct, frozen=True):
    """An image, and an altered copy that turned the old model's answer, shown to both models."""

    key: str
    picture: bytes
    change: str
    old: tuple[Answer, Answer]
    """For the image, and for the copy."""
    new: tuple[Answer, Answer]


class Record(msgspec.Struct, frozen=True):
    """What is known of one corrected model. Images go by their keys."""

    made: str
    """What was done to the model."""
    text: str
    """All that it has been told."""
    answers: dict[str, str]
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    dependences: tuple[Measure, ...] = ()
    """How often changing each ignored thing turns the answer."""
    accuracies: tuple[Measure, ...] = ()
    agreements: tuple[Measure, ...] = ()
    """Of a fine-tuned network with the rules."""
    questions: tuple[str, ...] = ()
    """The images whose labels would help most."""
    retrials: tuple[Retrial, ...] = ()
    checkpoint: str | None = None
    original: str = ""
    """Tells the model that was corrected from others that share the folder."""
    order: str = ""
    """A digest of all that it was made from."""

    @property
    def took(self) -> bool:
        """Whether each ignored thing was seen to matter less than it did."""
        shifts = [(one.before, one.after) for one in self.dependences]
        return bool(shifts) and all(new.total and new.value < old.value for old, new in shifts)

    def tally(self, items: Sequence[Item]) -> Tally:
        """Its answers for those of `items` that it was asked about."""
        asked = [item for item in items if item.key in self.answers]
        return Tally(asked, [self.answers[item.key] for item in asked])


def record_of(result: Correction) -> Record:
    """What a correction says of itself."""
    made, more = [], {}
    if repair := result.repair:
        held = repair.assessment
        groups = {held.described(name): shift for name, shift in held.groups.items()}
        rows = {"All labelled images": held.accuracy, **groups} if held.accuracy else {}
        made.append(str(repair))
        more["accuracies"] = tuple(Measure(name, s.before, s.after) for name, s in rows.items())
        more["dependences"] = tuple(
            Measure(one.sentence, one.turned.before, one.turned.after) for one in held.dependences
        )
    if tuning := result.tuning:
        made.append(f"the network was fine-tuned for {tuning.steps:,} steps, and needs no detector")
        shifts = {"Real images": tuning.real, "Altered images": tuning.altered}
        more["agreements"] = tuple(Measure(name, s.before, s.after) for name, s in shifts.items())
    elif result.layer:
        made.append("your rules are a layer over the model, and overrule it where they hold")
    keys = [key_of(path) for path in result.cases.names]
    return Record(
        "; ".join(made) or "no rules are left over the model",
        result.rules.text,
        dict(zip(keys, result.after, strict=True)),
        result.problems,
        result.notes,
        questions=tuple(keys[question.index] for question in result.questions),
        checkpoint=str(result.checkpoint) if result.checkpoint else None,
        **more,  # type: ignore[arg-type]
    )


class Shelf:
    """The models that have been saved in a workshop's folder."""

    def __init__(self, workshop: Workshop) -> None:
        self.workshop, model = workshop, workshop.explainer.model
        self._original = model.fingerprint or f"{workshop.base.fingerprint} {model.name}"
        self.model = lru_cache(1)(self._load)
        check_storable(model, self._vacant())

    def folder(self, number: int) -> Path:
        """Where a model is."""
        return self.workshop.out / f"{SAVED}{number}"

    def numbers(self) -> list[int]:
        """Of the models saved so far, the newest first."""
        names = (path.name.removeprefix(SAVED) for path in self.workshop.out.glob(f"{SAVED}*"))
        return sorted((int(name) for name in names if name.isdecimal()), reverse=True)

    def record(self, number: int) -> Record | None:
        """None for a model that is gone, or that is a correction of another than this one."""
        with suppress(HybridError, msgspec.DecodeError):
            record = msgspec.json.decode(read_bytes(self._record_file(number)), type=Record)
            if record.original == self._original and self.folder(number).is_dir():
                return record
        return None

    def records(self) -> Iterator[tuple[int, Record | None]]:
        """Each model, the newest first."""
        return ((number, self.record(number)) for number in self.numbers())

    def order(self, outcome: Outcome, fine_tune: bool) -> str:
        """The same for two saves that would make the same model. Refuses an unfinished draft."""
        if outcome.faulty:
            raise HybridError(f"Finish or discard the rules for {', '.join(outcome.faulty)} first.")
        if not outcome.ready:
            raise HybridError(outcome.problem or "There is nothing to save yet.")
        workshop = self.workshop
        explainer, images = workshop.explainer, [(one.key, one.truth) for one in workshop.items]
        source = getattr(explainer.scene_source.source, "fingerprint", None)
        about = outcome.rules, outcome.since, fine_tune, images, source, explainer.reference.words
        return hashlib.sha256(ascii((about, explainer.seed)).encode()).hexdigest()

    def save(self, outcome: Outcome, fine_tune: bool) -> int:
        """Write the model, unless the same is already there, and give its number."""
        workshop, order = self.workshop, self.order(outcome, fine_tune)
        with workshop.drafts.locked("save"):
            for number, record in self.records():
                if record and record.order == order:
                    return number
            items = [item for item in workshop.items if item.path.is_file()]
            explainer, notes = _without_missing(workshop.labelled_explainer())
            out = self._vacant()
            number = int(out.name.removeprefix(SAVED))
            options = {"since": outcome.since, "new_words": workshop.new_words}
            result = correct(explainer, outcome.rules, out, fine_tune=fine_tune, **options)  # type: ignore[arg-type]
            try:
                self.model.cache_clear()
                model, record = self.model(number), record_of(result)
                answers = predict_images(model, [item.path for item in items])
                record = msgspec.structs.replace(
                    record,
                    answers={i.key: top(answers[i.path])[0] for i in items if i.path in answers},
                    notes=(*notes, *record.notes),
                    retrials=tuple(self._retrials(model, outcome)),
                    original=self._original,
                    order=order,
                )
                write_bytes(self._record_file(number), [msgspec.json.encode(record)])
            except KeyboardInterrupt:
                shutil.rmtree(out)
                raise
            return number

    def _load(self, number: int) -> Classifier:
        source = self.workshop.explainer.scene_source.source
        # A folder remembers only the reference images' annotations.
        given = {"annotations": source.source} if isinstance(source, Annotated) else {}
        return load_model(self.folder(number), **given)

    def _retrials(self, model: Classifier, outcome: Outcome) -> Iterator[Retrial]:
        """The evidence for the findings that the draft answers, put to both models."""
        workshop, audit = self.workshop, self.workshop.audit
        if not (audit and model.sees_pixels):
            return
        for exhibit in exhibits(workshop.items, audit):
            if not answers(workshop, outcome, exhibit.finding.repair):
                continue
            for item, case in exhibit.cases:
                pair = [open_image(item.path), open_image(item.path, case.picture)]
                old, new = (
                    tuple(map(top, one.predict(pair))) for one in (workshop.explainer.model, model)
                )
                if old[0][0] != old[1][0]:  # It is only a thumbnail of what was first asked about.
                    yield Retrial(item.key, case.picture, case.change, old, new)  # type: ignore[arg-type]

    def _record_file(self, number: int) -> Path:
        return self.workshop.out / RECORDS / f"{SAVED}{number}.json"

    def _vacant(self) -> Path:
        return self.folder(max(self.numbers(), default=0) + 1)


def answers(workshop: Workshop, outcome: Outcome, sentence: str | None) -> bool:
    """Whether the draft already says what a finding's repairing sentence does."""
    ignored = workshop.rules_in(sentence or "").ignored
    return bool(ignored) and set(ignored) <= set(outcome.rules.ignored)


def _without_missing(explainer: Explainer) -> tuple[Explainer, list[str]]:
    """Leave out the reference images whose files have gone since they were read."""
    reference = explainer.reference
    kept = [index for index, path in enumerate(reference.paths) if path.is_file()]
    if len(kept) == len(reference):
        return explainer, []
    gone = [path.name for path in reference.paths if not path.is_file()]
    if not kept:
        raise HybridError(f"None of the reference images is there any more: {some(gone)}.")
    text = f"Left out {len(gone):,} of {len(reference):,} images, which are gone: {some(gone)}."
    note(text)
    names = "paths", "scenes", "scores", "truths", "withheld"
    columns = {name: tuple(getattr(reference, name)[index] for index in kept) for name in names}
    firsts: dict[int, int] = {}
    groups = tuple(firsts.setdefault(reference.groups[index], at) for at, index in enumerate(kept))
    return explainer.over(replace(reference, groups=groups, **columns)), [text]  # type: ignore[arg-type]
