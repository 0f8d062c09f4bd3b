"""Whether the model depends on a cue: it is given to many images, or taken, beside a control."""

import io
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from hybrid.explain.experiment.changes import Plan
from hybrid.explain.experiment.cues import OBJECT, QUALITY, Cue, ObjectCue, cues_for
from hybrid.explain.experiment.planner import Design
from hybrid.explain.experiment.stock import Stock
from hybrid.explain.experiment.trials import Outcome, run
from hybrid.explain.reference import LINKED, Pattern, idle, strengths
from hybrid.perception.classifiers import Classifier
from hybrid.progress import progress
from hybrid.scene import Scene
from hybrid.statistics import Flags, Rate, fisher_pvalue, mean_interval, sign_pvalue, significant

LEAST_EFFECT = 0.15
"""A dependence takes the model's log odds this share of the way to another class, on average.

Counting turned answers would miss most of it on the images that the model was trained on.
"""
IMITATION = 0.1
"""So much of that way a change of quality takes a sound model too, by being unlike a photograph."""
ROUND, MOST = 8, 72
"""Images altered at a time, and in one test."""
MOST_CUES = 48
BUDGET = 48
"""Rounds beyond each test's first, for the objects and again for the other cues."""
SHOWN = 3
THUMBNAIL = 320


@dataclass(frozen=True)
class Case:
    """A learning image whose answer a change turned."""

    index: int
    """Its place in the reference set."""
    change: str
    prediction: str
    """After the change."""
    probability: float
    picture: bytes
    """The altered image, as a small JPEG."""


@dataclass(frozen=True)
class Dependence:
    """What giving a cue to images of other classes did, or taking it from those of `label`."""

    kind: str
    """object, quality or background."""
    label: str
    words: tuple[str, ...]
    pattern: Pattern | None
    topic: str
    """The same for every test of one thing, whatever the class and the direction."""
    rule: str | None
    """The term of the rule that gives `label` wherever the cue is."""
    gives: bool
    strength: float
    """How closely the cue goes with `label` in the learning images."""
    turned: Rate
    control: Rate
    effect: float
    """The share of the way between the classes that it moves the model, beyond its control."""
    confirmed: bool
    settled: bool
    """False where the budget ran out while it might still have been confirmed."""
    scenes: tuple[Scene, ...]
    """The altered ones, each labelled with the model's answer."""
    cases: tuple[Case, ...]

    @property
    def decisive(self) -> bool:
        """Whether the answer goes with the cue sooner than with all the rest of the image."""
        return self.confirmed and self.turned.value - self.control.value > 0.5


def dependences(model: Classifier, stock: Stock) -> list[Dependence]:
    """Test the cues of every common class."""
    reference = stock.images.reference
    classes = [label for label in reference.classes if (stock.images.said != label).any()]
    cues = [cue for label in classes for cue in cues_for(stock, label)]
    strongest = sorted(cues, key=lambda cue: -cue.strength)[:MOST_CUES]
    # Of the subject's words, a class's rules would rest on the closest, so only that one is given.
    leading = {cue.label: cue for cue in reversed(strongest) if cue.of_subject}.values()
    pairs = [
        (cue, gives)
        for cue in cues
        for gives in (True, False)
        if cue in strongest and (cue in leading or not cue.of_subject if gives else cue.removable)
    ]
    done: list[_Test] = []
    # A mark is tested first, and then left in place, or the background would get its blame.
    for objects in (True, False):
        marks = frozenset(word for test in done if test.confirmed for word in test.cue.words)
        some = (pair for pair in pairs if (pair[0].kind == OBJECT) == objects)
        done += _carried_out([_Test(model, *pair, marks, len(pairs)) for pair in some])
    return _without_proxies([(test.cue, test.result()) for test in done])


def _carried_out(tests: list["_Test"]) -> list["_Test"]:
    """Each has one round. The budget goes to the largest effects, and what is left to examples."""
    with progress("Testing the model on altered images", len(tests) + BUDGET) as show:
        for rounds in range(len(tests) + BUDGET):
            # Where a cue counts, the images that it does not turn are the other half of the rule.
            counting = {test.cue.topic for test in tests if test.confirmed} | _unmissed(tests)
            going = [test for test in tests if not test.exhausted]
            if doubtful := [test for test in going if test.in_doubt]:
                max(doubtful, key=lambda test: (not test.outcomes, test.effect)).advance()
            elif telling := [test for test in going if test.cue.topic in counting]:
                min(telling, key=lambda test: len(test.outcomes)).advance()
            show(rounds + 1)
    return tests


def _unmissed(tests: Sequence["_Test"]) -> set[str]:
    """The subject's words that the model did not miss, until giving one is seen to move it.

    A stray part of something else can pass for the subject, and fit the real images best. It takes
    many examples to outweigh those.
    """
    shifts = [(test.cue.topic, np.mean(test.shifts)) for test in tests if test.shifts]
    weak = {topic for topic, _ in shifts} - {t for t, shift in shifts if shift >= LEAST_EFFECT}
    return weak & {test.cue.topic for test in tests if test.gives and test.cue.of_subject}


def _without_proxies(found: list[tuple[Cue, Dependence]]) -> list[Dependence]:
    """Less the qualities that objects account for, and then whatever a quality accounts for.

    Objects make an image darker, and draining an image's colour takes a red object's too. Either
    change turns answers, but only one of the two cues foretells them once the other is known.
    """
    objects: dict[str, Flags] = {}
    for cue, one in sorted(found, key=lambda pair: -pair[0].strength):
        if one.decisive and one.kind == OBJECT:
            so_far = objects.get(cue.label, cue.has)
            either = np.array([so_far, so_far | cue.has])
            objects[cue.label] = either[
                strengths(either, cue.stock.images.said == cue.label).argmax()
            ]
    sides = list(objects.values())
    found = [pair for pair in found if pair[0].kind != QUALITY or not _accounted(pair[0], sides)]
    sides = [cue.has for cue, one in found if one.decisive and one.kind == QUALITY]
    return [one for cue, one in found if not _accounted(cue, sides)]


def _accounted(cue: Cue, sides: Sequence[Flags]) -> bool:
    """Whether another way to part the images fits the class better, and leaves it idle."""
    given = cue.stock.images.said == cue.label
    return any(
        abs(strengths(has[None], given)[0]) > cue.strength + LINKED and idle(cue.has, given, has)
        for has in sides
    )


class _Test:
    """One cue, given or taken, a round of images at a time. It is one of so many `tests`."""

    def __init__(
        self, model: Classifier, cue: Cue, gives: bool, staying: frozenset[str], tests: int
    ) -> None:
        self.model, self.cue, self.gives, self.tests = model, cue, gives, tests
        images, self.designs = cue.stock.images, _designs(cue, gives, staying)
        self.odds = _log_odds([images.reference.scores[i] for i in images.indexes], cue.label)
        given = images.said == cue.label
        own, others = (self.odds[given == side].mean() for side in (True, False))
        self.gap = (own - others) * (1 if gives else -1)
        # Blur makes any model less sure. It leans to the class only once the blurred images of
        # other classes are less sure than the class's own, which are blurred already.
        self.damage = 0.0
        if cue.damages:
            sides = (self.odds[(given == side) & (cue.has == side)] for side in (True, False))
            self.damage = max(-sum(odds.mean() for odds in sides) / self.gap, IMITATION)
        self.outcomes: list[tuple[int, Outcome]] = []
        self.shifts: list[float] = []
        self.effects, self.exhausted = np.zeros(0), False
        self.turned = self.control = Rate(0, 0)

    def advance(self) -> None:
        batch, label = dict(islice(self.designs, ROUND)), self.cue.label
        in_doubt = self.in_doubt
        self.exhausted = len(batch) < ROUND or len(self.outcomes) + ROUND >= MOST
        outcomes = self._run({at: one.plan for at, one in batch.items()})
        before, after = self.odds[list(batch)], _log_odds([one.scores for one in outcomes], label)
        self.outcomes += zip(batch, outcomes, strict=True)
        self.turned += self._flipped(outcomes)
        self.shifts += ((after - before) / self.gap).tolist()
        # Only a test that is in doubt needs controls, and the subject is no shortcut in any case.
        if not (batch and in_doubt) or self.cue.of_subject:
            return
        if len(self.effects) or (after - before).mean() / self.gap - self.damage > LEAST_EFFECT / 2:
            plans = {at: one.control for at, one in batch.items() if one.control}
            controls = self._run(plans)
            before[[at in plans for at in batch]] = _log_odds([c.scores for c in controls], label)
            self.control += self._flipped(controls)
            self.effects = np.append(self.effects, (after - before) / self.gap - self.damage)

    @property
    def in_doubt(self) -> bool:
        if not len(self.effects):
            # A second subject makes an odd image, so one is given only if it was not missed.
            return not self.outcomes and not (self.gives and self.cue.of_subject)
        low, high = mean_interval(self.effects)
        return high >= LEAST_EFFECT and not (low > LEAST_EFFECT and self.confirmed)

    @property
    def effect(self) -> float:
        return float(self.effects.mean()) if len(self.effects) else 0.0

    @property
    def confirmed(self) -> bool:
        # Where a cue is given with no control, the unaltered image is one. Erasing does damage of
        # its own, so where no control shows how much, most answers must turn.
        control = Rate(self.control.count, len(self.effects)) if self.gives else self.control
        turns = significant(fisher_pvalue(self.turned, control))
        return (
            self.effect >= LEAST_EFFECT
            and (turns if control.total else self.turned.value > 0.5)
            and significant(sign_pvalue(self.effects), self.tests)
        )

    def result(self) -> Dependence:
        cue, confirmed = self.cue, self.confirmed
        cases = [case for case in self.outcomes if confirmed and self._flipped([case[1]]).count]
        cases.sort(key=lambda case: -case[1].scores[case[1].prediction])
        return Dependence(
            cue.kind,
            cue.label,
            cue.words,
            cue.pattern if isinstance(cue, ObjectCue) else None,
            cue.topic,
            cue.rule.term.text if cue.rule else None,
            self.gives,
            cue.strength,
            self.turned,
            self.control,
            self.effect,
            confirmed,
            confirmed or self.exhausted or not self.in_doubt,
            tuple(replace(one.sample.scene, label=one.prediction) for _, one in self.outcomes),
            tuple(_case(int(cue.stock.images.indexes[at]), one) for at, one in cases[:SHOWN]),
        )

    def _run(self, plans: Mapping[int, Plan]) -> list[Outcome]:
        return list(run(self.model, ((self.cue.stock.sample(at), p) for at, p in plans.items())))

    def _flipped(self, outcomes: Sequence[Outcome]) -> Rate:
        return Rate.of([(one.prediction == self.cue.label) == self.gives for one in outcomes])


def _log_odds(answers: Sequence[Mapping[str, float]], label: str) -> np.ndarray:
    """They are cut off where single precision ends, which is also where a bare label lies."""
    chances = np.array([answer.get(label, 0.0) for answer in answers]).clip(1e-6, 1 - 1e-6)
    return np.asarray(np.log(chances / (1 - chances)))


def _designs(cue: Cue, gives: bool, staying: frozenset[str]) -> Iterator[tuple[int, Design]]:
    images = cue.stock.images
    suited = (cue.has != gives) & ((images.said == cue.label) != gives) & cue.stock.usable
    places = np.flatnonzero(suited).tolist()
    random.Random(f"{images.reference.seed} {cue.words}").shuffle(places)
    for turn, at in enumerate(places[: 2 * MOST]):
        if (design := cue.design(at, turn, staying)) and cue.stock.sample(at).alterable:
            yield at, design


def _case(index: int, outcome: Outcome) -> Case:
    picture = outcome.sample.image.copy()
    picture.thumbnail((THUMBNAIL, THUMBNAIL))
    picture.save(file := io.BytesIO(), "JPEG", quality=90)
    answer = outcome.prediction
    return Case(index, outcome.change, answer, float(outcome.scores[answer]), file.getvalue())
