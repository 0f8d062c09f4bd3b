"""Making a model ignore something: the last layer first, and deeper only where that fails."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from hybrid.errors import HybridError
from hybrid.explain.correction.assessment import Assessment, assess, dependences, retention
from hybrid.explain.correction.choosing import PAIRS, choose
from hybrid.explain.correction.heads import AddedLayer, LastLayer, NetworkLayer
from hybrid.explain.correction.labelling import Question, margins, questions, suggestions
from hybrid.explain.correction.neutralising import Neutral, NeutralisedClassifier, logits
from hybrid.explain.correction.pool import Pool
from hybrid.explain.correction.refitting import Indexes, Matrix
from hybrid.explain.correction.trials import Observations, Trial, Trials
from hybrid.explain.reference import Reference
from hybrid.explain.scene_source import SceneSource
from hybrid.logic.rules import Ignored
from hybrid.notes import note, some
from hybrid.perception.classifiers import Classifier
from hybrid.statistics import Flags, sign_pvalue, significant, thinned

FEWEST = 10
"""Reference images. With fewer, none could be held out to test a repair."""
MOST = 4000
"""Of those without labels, and again of those with them."""
HELD_OUT, MOST_HELD_OUT = 6, 300
"""One in so many measures the repair, up to so many. A small set gives a little more."""
COPIES, FEWEST_COPIES, MOST_COPIES = 1.6, 400, 2000
"""Altered copies of each image for each ignored thing, and the bounds on their number."""
ENOUGH = 0.5
"""A last layer whose mean `retention` is less has too little to go on."""


@dataclass(frozen=True)
class Repair:
    """A model that ignores something, and what is known of it."""

    model: Classifier = field(repr=False)
    depth: str
    """What was changed: `last layer`, `network` or `wrapper`."""
    method: str
    """What it was fitted to."""
    steps: int | None
    assessment: Assessment
    questions: tuple[Question, ...]
    chances: Mapping[int, Mapping[str, float]] = field(repr=False)
    """Its answers for the reference images, by their place, as far as they came free."""

    def to_json(self) -> dict[str, Any]:
        return {"depth": self.depth, "method": self.method, "held_out": self.assessment.to_json()}

    def __str__(self) -> str:
        if self.depth == "wrapper":
            return "a wrapper removes what does not matter, and then asks the model"
        if self.steps:
            return f"the network was trained on altered images for {self.steps:,} steps"
        return f"the network's last layer was refitted to {self.method}"


class Lessons:
    """The reference images, split to repair a model and to test it, and their altered copies.

    `said` are the model's answers, and `classes` all that it can give.
    """

    def __init__(
        self,
        reference: Reference,
        said: Sequence[str],
        classes: Sequence[str],
        ignored: Sequence[Ignored],
        side: int,
        seed: int,
        multilabel: bool = False,
    ) -> None:
        self.classes, self.seed, self.multilabel = tuple(classes), seed, multilabel
        numbers = {name: number for number, name in enumerate(classes)}
        if foreign := sorted(set(filter(None, reference.truths)) - set(classes)):
            note(f"the model has no class {some(foreign)}, so the repair leaves those labels out.")
        self.labels = np.array([numbers.get(truth or "", -1) for truth in reference.truths])
        if multilabel and (self.labels >= 0).any():
            note("one label an image cannot judge a multi-label model, so the repair uses none.")
            self.labels[:] = -1
        names = [classes[n] if n >= 0 else s for n, s in zip(self.labels, said, strict=True)]
        self.numbers = np.array([numbers[name] for name in names])
        self.learning, self.held_out = split(reference.distinct, names, self.labels >= 0, seed)
        self.pool = Pool(
            reference, names, side, [one.name for one in ignored if one.kind == "type" and one.name]
        )
        self.ignored = {one: np.isin(classes, one.classes or classes) for one in ignored}
        self.training = Trials(self.pool, ignored, self.learning, seed)
        self.testing = Trials(self.pool, ignored, self.learning + self.held_out, seed)
        for nuisance in self.testing.nuisances:
            nuisance.check()

    @cached_property
    def planned(self) -> list[Trial]:
        """The trials to learn from."""
        count = np.clip(COPIES * len(self.learning), FEWEST_COPIES, MOST_COPIES)
        copies = self.training.planned(self.learning, min(int(count), 8 * len(self.learning)))
        return [*map(Trial, self.learning), *copies]

    @cached_property
    def tests(self) -> list[Trial]:
        """Each held-out image, a changed copy for each ignored thing, and its control."""
        copies = self.testing.planned(self.held_out, 2 * len(self.held_out))
        return [*map(Trial, self.held_out), *copies]

    @cached_property
    def suggested(self) -> Indexes:
        """The class that the ignored things alone suggest for each image."""
        table = np.hstack([nuisance.table() for nuisance in self.testing.nuisances])
        return suggestions(table, self.numbers, len(self.classes)).argmax(1)

    @cached_property
    def hinted(self) -> Matrix:
        """How far the words of its subject alone suggest each class for each image."""
        return suggestions(self.pool.showing(background=False), self.numbers, len(self.classes))

    def observe(self, layer: LastLayer | Classifier, held_out: bool) -> Observations:
        """Put the trials to a last layer, or else to a model that has none to refit."""
        trials: list[Trial] = []
        rows = []
        maker, doing = (self.testing, "Testing") if held_out else (self.training, "Altering images")
        for chunk in maker.made(self.tests if held_out else self.planned, doing):
            trials += chunk
            if isinstance(layer, LastLayer):
                rows.append(layer.observe(list(chunk.values())))
            else:
                answers = layer.predict([sample.image for sample in chunk.values()])
                rows.append((scores := logits(answers, self.classes, layer.multilabel), scores))
        named, indexes = list(self.ignored.values()), [trial.index for trial in trials]
        binds = [named[0] & False if t.nuisance is None else named[t.nuisance] for t in trials]
        features, scores = (np.vstack(column) for column in zip(*rows, strict=True))
        known = self.labels[indexes], self.suggested[indexes], self.hinted[indexes]
        return Observations(trials, features, scores, np.array(binds), *known, self.multilabel)


def split(
    indexes: Sequence[int], classes: Sequence[str], labelled: Flags, seed: int
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The images to learn from, and those to hold out. A class's few labels are learned from."""
    if len(indexes) < FEWEST:
        raise HybridError(
            f"Changing a model takes at least {FEWEST} different reference images, and there are "
            f"{len(indexes)}. A few hundred are best."
        )
    sides = [[i for i in indexes if labelled[i] == side] for side in (False, True)]
    count = min(max(len(indexes) // HELD_OUT, min(len(indexes) // 4, 20)), MOST_HELD_OUT)
    labels, sizes = Counter(classes[i] for i in sides[1]), Counter(classes[i] for i in indexes)
    larger = [i for i in indexes if labelled[i] == (2 * labels[classes[i]] > sizes[classes[i]])]
    held_out = thinned(larger, classes, count, seed)
    rest = (sorted(set(side) - set(held_out)) for side in sides)
    return tuple(sorted(i for side in rest for i in thinned(side, classes, MOST, seed))), held_out


def repair(model: Classifier, lessons: Lessons, scene_source: SceneSource) -> Repair:
    """A new model like `model`, on which the ignored things have no effect."""
    if not getattr(model, "inner", model).sees_pixels:
        raise HybridError(
            f"{model.name} has only stored predictions, so it cannot learn to ignore anything. "
            "Give the model itself, or write the altered images with --export and train on those."
        )
    layer = _last_layer(model, lessons, scene_source)
    seen = lessons.observe(layer or model, held_out=False)
    for number, one in enumerate(lessons.ignored):
        if not any(trial.nuisance == number for trial in seen.trials):
            raise HybridError(
                f"The {one.name or one.kind} could be changed in no reference image. "
                "Their objects need boxes or masks, in the images' own pixels."
            )
    tests = lessons.observe(layer or model, held_out=True)
    if layer is None:
        return _deepened(model, model, lessons, seen, tests)[0]
    lossy = any(nuisance.lossy for nuisance in lessons.training.nuisances)
    choice = choose(layer.head, seen, lossy, lessons.seed)
    head, firmest, jury = choice.best.head, choice.firmest.unseen, choice.jury
    repaired, after = layer.model(head), head.scores(tests.features)
    wrapped, chances = isinstance(layer, AddedLayer), {}
    if wrapped and repaired.sees_pixels:
        # It is measured with what its own detector finds in the altered images.
        after = lessons.observe(repaired, held_out=True).scores
    for real in () if wrapped else (seen[seen.real], tests[tests.real]):
        rows = head.chances(head.scores(real.features)).tolist()
        for trial, row in zip(real.trials, rows, strict=True):
            chances[trial.index] = dict(zip(lessons.classes, row, strict=True))
    folded = seen, choice.best.unseen
    assessment = assess((tests, after), folded, lessons.ignored, lessons.classes)
    # Where the subject's words deny an old answer, the layer is not to blame for losing it.
    upheld = seen.real & (margins(seen.hinted, seen.classes) > 0)
    retained = np.fmax(*(retention(seen, firmest, rows) for rows in (seen.real, upheld)))
    sure = bool(np.isnan(retained).all() or np.nanmean(retained) >= ENOUGH)
    judged = (seen, jury.unseen), (tests, jury.head.scores(tests.features))
    asked = questions(lessons.pool.paths, judged, sure)
    enough = sure and not any(one.remains for one in dependences(seen, firmest, lessons.ignored))
    # A few labels are outvoted in training, and could not show whether it had helped.
    if not (wrapped or enough or assessment.cross_validated):
        deeper, answers = _deepened(repaired, model, lessons, seen, tests)
        if significant(sign_pvalue(1.0 * tests.right(answers) - tests.right(after))):
            return replace(deeper, questions=asked)
    depth = "wrapper" if wrapped else "last layer"
    return Repair(repaired, depth, choice.method, None, assessment, asked, chances)


def _deepened(
    start: Classifier, old: Classifier, lessons: Lessons, seen: Observations, tests: Observations
) -> tuple[Repair, Matrix]:
    """The repair of more than the last layer, and its logits for `tests`."""
    from hybrid.explain.correction.deepening import deepen

    data = (lessons.training, seen), (lessons.testing, tests)
    model, steps = deepen(start, old, *data, lessons.seed)
    after = lessons.observe(model, held_out=True).scores
    assessment = assess((tests, after), None, lessons.ignored, lessons.classes)
    asked = questions(lessons.pool.paths, [(seen, seen.scores), (tests, after)], sure=True)
    return Repair(model, "network", PAIRS, steps, assessment, asked, {}), after


def _last_layer(model: Classifier, lessons: Lessons, source: SceneSource) -> LastLayer | None:
    if hasattr(model, "network"):
        samples = [lessons.pool.sample(index) for index in lessons.learning[:2]]
        return NetworkLayer.of(model, samples)  # type: ignore[arg-type]
    if limited := [one for one in lessons.ignored if one.classes]:
        note(f"a wrapper removes the {limited[0].name or limited[0].kind} for every class alike.")
    inner = model.inner if isinstance(model, NeutralisedClassifier) else model
    neutrals = list(map(Neutral.of, lessons.testing.nuisances))
    return AddedLayer(inner, neutrals, lessons.classes, source)
