"""Whether the model depends on a cue: it is given to many images, or taken, beside a control."""

import io
import random
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from hybrid.explain.experiment.cues import OBJECT, QUALITY, Cue, ObjectCue, cues_for
from hybrid.explain.experiment.planner import Design
from hybrid.explain.experiment.stock import Stock
from hybrid.explain.experiment.trials import Outcome, run
from hybrid.explain.reference import LINKED, Pattern, idle, strengths
from hybrid.perception.classifiers import Classifier
from hybrid.progress import track
from hybrid.scene import Scene
from hybrid.statistics import Flags, Rate, mean_interval, sign_pvalue, significant

LEAST_EFFECT = 0.15
"""A dependence takes the model's log odds this share of the way to another class, on average.

Counting turned answers would miss most of it on the images that the model was trained on.
"""
ROUND, ENOUGH, MOST = 8, 32, 72
"""Images altered at a time; for a dependence that is plain; and for one that is in doubt."""
MOST_CUES = 48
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
    scenes: tuple[Scene, ...]
    """The altered ones, each labelled with the model's answer."""
    cases: tuple[Case, ...]

    @property
    def topic(self) -> Hashable:
        """The same for every test of one thing, whatever the class and the direction."""
        return self.pattern or (self.words[0] if self.kind == QUALITY else self.kind)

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
    # A mark is tested first, and then left in place, or the background would get its blame.
    tests = [(cue, gives) for cue in cues for gives in (True, False) if cue in strongest]
    tests = sorted((t for t in tests if _sensible(*t)), key=lambda test: test[0].kind != OBJECT)
    found: list[Dependence] = []
    marks: frozenset[str] = frozenset()
    for cue, gives in track(tests, "Testing the model on altered images"):
        found.append(one := _test(model, cue, gives, marks, len(tests), ROUND))
        marks |= set(one.words if one.confirmed and one.pattern else ())
    # Where a cue counts, the images that it does not turn are the other half of the rule.
    counting = {one.topic for one in found if one.confirmed}
    for at, (cue, gives) in enumerate(track(tests, "Testing the model further")):
        if found[at].topic in counting and found[at].turned.total == ROUND:
            found[at] = _test(model, cue, gives, marks, len(tests), ENOUGH)
    return _without_proxies([(cue, one) for (cue, _), one in zip(tests, found, strict=True)])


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


def _sensible(cue: Cue, gives: bool) -> bool:
    """A second subject, pasted beside the first, would make an image that has no right answer."""
    return not gives if cue.of_subject else gives or cue.removable


def _test(
    model: Classifier, cue: Cue, gives: bool, staying: frozenset[str], tests: int, least: int
) -> Dependence:
    """`least` images are altered, and more while the cue may count; `tests` are made in all."""
    stock, images = cue.stock, cue.stock.images
    odds = _log_odds([images.reference.scores[index] for index in images.indexes], cue.label)
    own = images.said == cue.label
    gap = (odds[own].mean() - odds[~own].mean()) * (1 if gives else -1)
    # Blur makes any model less sure. It leans to the class only once the blurred images of other
    # classes are less sure than the class's own, which are blurred already.
    damage = max(-(odds[own].mean() + odds[~own].mean()) / gap, 0) if cue.damages else 0
    designs, effects = _designs(cue, gives, staying), np.zeros(0)
    done: list[tuple[int, Outcome]] = []
    turned = control = Rate(0, 0)

    def flipped(outcomes: Sequence[Outcome]) -> Rate:
        return Rate.of([(outcome.prediction == cue.label) == gives for outcome in outcomes])

    while len(done) < MOST and (batch := dict(islice(designs, ROUND))):
        outcomes = list(run(model, ((stock.sample(at), one.plan) for at, one in batch.items())))
        before, after = odds[list(batch)], _log_odds([one.scores for one in outcomes], cue.label)
        done += zip(images.indexes[list(batch)].tolist(), outcomes, strict=True)
        turned += flipped(outcomes)
        # Most cues end here, and need no control. So does the subject, which is no shortcut.
        if cue.of_subject or (
            not len(effects) and (after - before).mean() / gap - damage < LEAST_EFFECT / 2
        ):
            if len(done) >= least:
                break
            continue
        plans = {at: one.control for at, one in batch.items() if one.control}
        controls = list(run(model, ((stock.sample(at), plan) for at, plan in plans.items())))
        before[[at in plans for at in batch]] = _log_odds([c.scores for c in controls], cue.label)
        control += flipped(controls)
        effects = np.append(effects, (after - before) / gap - damage)
        low, high = mean_interval(effects)
        if len(done) >= (least if high < LEAST_EFFECT else ENOUGH if low > LEAST_EFFECT else MOST):
            break
    effect = float(effects.mean()) if len(effects) else 0.0
    # Erasing does damage of its own. Where no control can show how much, most answers must turn.
    baseline = control.value if gives or control.total else 0.5
    confirmed = (
        effect >= LEAST_EFFECT
        and turned.value > baseline
        and significant(sign_pvalue(effects), tests)
    )
    cases = [(index, one) for index, one in done if confirmed and flipped([one]).count]
    cases.sort(key=lambda case: -case[1].scores[case[1].prediction])
    return Dependence(
        cue.kind,
        cue.label,
        cue.words,
        cue.pattern if isinstance(cue, ObjectCue) else None,
        cue.rule.term.text if cue.rule else None,
        gives,
        cue.strength,
        turned,
        control,
        effect,
        confirmed,
        tuple(replace(one.sample.scene, label=one.prediction) for _, one in done),
        tuple(_case(*case) for case in cases[:SHOWN]),
    )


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
