"""Teaching a network what a layer of rules over it would say, so that it needs no detector."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from random import Random

import numpy as np

from hybrid.errors import HybridError
from hybrid.explain.correction.assessment import Shift
from hybrid.explain.correction.pool import Pool
from hybrid.explain.correction.repairing import split
from hybrid.explain.correction.settling import WHOLE, Course, Lesson, settle
from hybrid.explain.correction.variation import Kind, Variations
from hybrid.explain.experiment.changes import altered
from hybrid.explain.experiment.sample import Sample
from hybrid.logic.facts import Facts
from hybrid.logic.layer import Layer
from hybrid.logic.vocabulary import names_used
from hybrid.notes import note
from hybrid.perception.classifiers import Classifier, top
from hybrid.perception.classifiers.network import NetworkClassifier
from hybrid.perception.qualities import QUALITIES
from hybrid.statistics import Flags, Rate, sign_pvalue, significant

UNVARIED = 0.2
"""The share of examples that are reference images as they are."""
DOUBT = 4
"""An open class may depend on the very thing that was changed, so the network's new answer stands
where it is sure. Its answer before the change counts this many times the doubt that is left."""
FLOOR = 0.4
"""The weight that all changes share evenly, where one that always misleads gains 1."""
MOST_CHANGES = 4
UNLEARNT = 0.05
"""A network that errs on more of the held-out images than this has something left to learn."""
TESTS = 8
"""Batches of altered held-out images that decide when to stop, and again that measure."""


@dataclass(frozen=True)
class Tuning:
    """A network that was taught a layer, and how far it follows it on held-out images."""

    model: NetworkClassifier = field(repr=False)
    steps: int
    real: Shift
    """How often it does as the rules say."""
    altered: Shift

    @property
    def problems(self) -> tuple[str, ...]:
        """Why it is not to be trusted."""
        before, after = self.real.before + self.altered.before, self.real.after + self.altered.after
        if 1 - after.interval[1] <= max((1 - before.value) / 2, UNLEARNT):
            return ()
        return (
            f"Fine-tuning did not take: the network does as the rules say in only {after} of the "
            "held-out images. Leave out --fine-tune for a rule layer, or give more images.",
        )


@dataclass(frozen=True)
class _Example:
    sample: Sample
    chances: Mapping[str, float]
    """The network's."""
    target: Mapping[str, float]
    """What the rules make of those."""


def trainable(model: Classifier) -> NetworkClassifier:
    """`model`, or the refusal to fine-tune one that is no network."""
    if not isinstance(model, NetworkClassifier):
        raise HybridError(
            f"{model.name} is not a PyTorch network, so it cannot be fine-tuned. Leave out "
            "--fine-tune for a rule layer, or give the network itself: a model folder, a "
            "checkpoint with --arch, or file.py:name where the name is a torch.nn.Module."
        )
    return model


def teach(
    network: NetworkClassifier,
    layer: Layer,
    pool: Pool,
    indexes: Sequence[int],
    course: Course,
    seed: int,
) -> Tuning:
    """A copy of `network` that has learned `layer` from the images of `pool` at `indexes`."""
    parts = split(indexes, pool.classes, np.zeros(len(pool.classes), bool), seed)
    teacher, examiner = (_Teacher(network, layer, pool, part, parts[0], seed) for part in parts)
    if not teacher.alters:
        note("the objects have no boxes in the images' pixels, so these are only relabelled.")
    if ("attribute", "position") in names_used(layer.tested):
        course = course.but(shift=0, zoom=0)
    teacher.explore(5 * course.round)
    examiner.misleading, count = teacher.misleading, TESTS * course.schedule.batch_size
    tests = examiner.lessons(count)
    student, steps = settle(network, teacher.lessons, tests, course, seed)
    ruled = layer.classes
    if course.schedule.frozen and course.steps is None:
        checks = examiner.varied(4 * count)
        followed = _follows(_asked(student, checks), checks, ruled)
        if 1 - followed.mean() > UNLEARNT:
            whole = WHOLE.but(shift=course.schedule.shift, zoom=course.schedule.zoom)
            deeper, more = settle(student, teacher.lessons, tests, whole, seed)
            now = _follows(_asked(deeper, checks), checks, ruled)
            if significant(sign_pvalue(now.astype(int) - followed)):
                student, steps = deeper, steps + more

    def agreement(examples: Sequence[_Example], classes: Collection[str]) -> Shift:
        answers = [one.chances for one in examples], _asked(student, examples)
        return Shift(*(Rate.of(_follows(said, examples, classes)) for said in answers))

    # How the network ranks the other classes in an altered image is nothing that the rules say.
    real = agreement(examiner.originals, teacher.classes)
    return Tuning(student, steps, real, agreement(examiner.varied(count), ruled))


def _asked(model: Classifier, examples: Sequence[_Example]) -> Sequence[Mapping[str, float]]:
    return model.predict([example.sample.image for example in examples])


def _follows(
    answers: Sequence[Mapping[str, float]], examples: Sequence[_Example], classes: Collection[str]
) -> Flags:
    """Whether each answer is its example's target, where either is one of `classes`."""
    pairs = ({top(a)[0], top(e.target)[0]} for a, e in zip(answers, examples, strict=True))
    return np.array([len(pair) == 1 or pair.isdisjoint(classes) for pair in pairs])


class _Teacher:
    """Makes examples: some images, varied, with the classes that the rule layer gives them."""

    def __init__(
        self,
        network: NetworkClassifier,
        layer: Layer,
        pool: Pool,
        indexes: Sequence[int],
        donors: Sequence[int],
        seed: int,
    ) -> None:
        self.network, self.layer, self.random = network, layer, Random(seed)
        self.classes = tuple(dict.fromkeys([*(network.classes or ()), *layer.given]))
        used = names_used(layer.tested)
        words = {word for _, word in used}
        self.qualities = [n for n, one in QUALITIES.items() if words & {n, one.attribute}]
        named = {word for kind, word in used if kind == "type"}
        self.variations = Variations(pool, donors, named, self.qualities, self.random)
        samples = [pool.sample(index) for index in indexes[:: 1 + len(indexes) // pool.capacity]]
        self.originals = self._examples(samples, network.predict([one.image for one in samples]))
        self.alters = any(map(self.variations.kinds, samples))
        self.misleading: dict[Kind, float] = defaultdict(float)
        labels = [top(example.target)[0] for example in self.originals]
        counts = Counter(labels)
        # A rare class is drawn more often, but not so often that its share is forgotten.
        self.weights = [counts[label] ** -0.5 for label in labels]

    def explore(self, count: int) -> None:
        """Try one change at a time, to find those that mislead the network."""
        sources, plans = self._drawn(count), []
        tried: Counter[Kind] = Counter()
        for source in sources:
            kinds = self.variations.kinds(source.sample)
            plans.append(sorted(kinds, key=lambda kind: (tried[kind], self.random.random()))[:1])
            tried.update(plans[-1])
        for before, after, kinds in zip(sources, self._varied(sources, plans), plans, strict=True):
            for kind in kinds:
                self.misleading[kind] += self._misled(before, after) / (tried[kind] + 1)

    def lessons(self, count: int) -> list[Lesson]:
        """So many new ones, real and altered."""
        real = self._drawn(round(UNVARIED * count))
        examples = [*real, *self.varied(count - len(real))]
        every = dict.fromkeys(self.classes, 0.0)
        return [[(one.sample.image, {**every, **one.target})] for one in examples]

    def varied(self, count: int) -> list[_Example]:
        """So many images, each after a few changes."""
        sources = self._drawn(count)
        return self._varied(sources, [self._plan(source.sample) for source in sources])

    def _drawn(self, count: int) -> list[_Example]:
        return self.random.choices(self.originals, self.weights, k=count)

    def _plan(self, sample: Sample) -> list[Kind]:
        """A few changes, mostly those that mislead the network."""
        if not (kinds := self.variations.kinds(sample)):
            return []
        # If the loss of an object misleads, so may its coming, and few of each were tried.
        twins, rates = {"add": "remove", "remove": "add"}, self.misleading
        weights = [
            FLOOR / len(kinds) + max(rates[change, name], rates[twins.get(change, change), name])
            for change, name in kinds
        ]
        picked = self.random.choices(kinds, weights, k=self.random.randint(1, MOST_CHANGES))
        return [kind for kind in kinds if kind in picked]

    def _varied(
        self, sources: Sequence[_Example], plans: Sequence[Sequence[Kind]]
    ) -> list[_Example]:
        """Each of `sources`, after the changes in its plan."""
        samples = [
            reduce(self.variations.vary, kinds, source.sample)
            for source, kinds in zip(sources, plans, strict=True)
        ]
        if self.qualities:
            samples = [altered(sample, ()) for sample in samples]
        answers = self.network.predict([sample.image for sample in samples])
        chances = [self._filled(a, s.chances) for a, s in zip(answers, sources, strict=True)]
        examples = zip(self._examples(samples, chances), answers, strict=True)
        return [replace(example, chances=answer) for example, answer in examples]

    def _filled(
        self, varied: Mapping[str, float], original: Mapping[str, float]
    ) -> dict[str, float]:
        """The network's answer after a change, and as far as that is unsure, its answer before."""
        sure = max((p for name, p in varied.items() if name not in self.layer.classes), default=0)
        weight = DOUBT * (1 - sure)
        return {n: (p + weight * original.get(n, 0.0)) / (1 + weight) for n, p in varied.items()}

    def _examples(
        self, samples: Sequence[Sample], chances: Sequence[Mapping[str, float]]
    ) -> list[_Example]:
        verdicts = self.layer.verdicts(Facts(sample.scene for sample in samples), self.classes)
        return [
            _Example(sample, said, verdict.apply(said, self.network.multilabel))
            for sample, said, verdict in zip(samples, chances, verdicts, strict=True)
        ]

    def _misled(self, before: _Example, after: _Example) -> float:
        """How differently a change moves the network and the rules, on a class of theirs."""

        def error(example: _Example, name: str) -> float:
            return example.chances.get(name, 0.0) - example.target.get(name, 0.0)

        gaps = (abs(error(after, name) - error(before, name)) for name in self.layer.classes)
        return max(gaps, default=0.0)
