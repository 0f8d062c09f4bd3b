"""Teaching a network what a layer of rules over it would say, so that it needs no detector."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from random import Random
from typing import Any

from PIL import Image

from hybrid.errors import HybridError
from hybrid.explain.correction.layer import Loaded
from hybrid.explain.correction.variation import Kind, Sample, Variations
from hybrid.explain.editing import Fitted, baseline, unlayered
from hybrid.explain.scene_source import SceneSource
from hybrid.logic.facts import Facts
from hybrid.logic.layer import Layer
from hybrid.logic.vocabulary import names_used
from hybrid.notes import note
from hybrid.parallel import chunks
from hybrid.perception.classifiers import Classifier, top
from hybrid.perception.classifiers.fitting import Schedule, fine_tune
from hybrid.perception.classifiers.network import NetworkClassifier
from hybrid.progress import track

SMALL_NETWORK = 1_000_000
"""With fewer weights, a network has few general features to keep and must learn new ones."""
SMALL = 800, Schedule(learning_rate=4e-3, batch_size=32, shift=0.03)
LARGE = 240, Schedule(learning_rate=3e-4, batch_size=16, shift=0.05, zoom=0.1)
"""The steps and the schedule for each."""
EPOCHS = 4
"""How often each example is seen. Making one costs about as much as that many passes."""
MEMORY = 2**29
"""Bytes of examples. Beyond it, there are fewer and each is seen more often."""
UNVARIED = 0.2
"""The share of examples that are reference images as they are."""
PILOT = 0.2
"""The share that get one change each, to find the changes that mislead the network."""
DOUBT = 4
"""With it, an answer that is under four fifths sure yields to the one before the change."""
FLOOR = 0.4
"""The weight that all changes share evenly, where one that always misleads gains 1."""
MOST_CHANGES = 4


class TunedClassifier(NetworkClassifier):
    """A fine-tuned network. It needs no detector, but remembers one for explanations."""

    _scene_source: Callable[[], SceneSource]

    @classmethod
    def of(cls, model: Any, scene_source: Callable[[], SceneSource]) -> "TunedClassifier":
        """The network `model`, with a function that loads its detector if it is asked for."""
        tuned = cls.__new__(cls)
        vars(tuned).update(vars(model), _scene_source=scene_source)
        return tuned

    @cached_property
    def scene_source(self) -> SceneSource:
        """Where the rules that taught it got their objects from."""
        return self._scene_source()


@dataclass(frozen=True)
class _Lesson:
    sample: Sample
    chances: Mapping[str, float]
    """The network's."""
    target: Mapping[str, float]
    """What the rules make of those."""


def trainable(model: Classifier) -> NetworkClassifier:
    """The network beneath any rules, or the refusal to fine-tune a model that has none."""
    base, _ = unlayered(model)
    if not isinstance(base, NetworkClassifier):
        raise HybridError(
            f"{base.name} is not a PyTorch network, so it cannot be fine-tuned. Leave out "
            "--fine-tune for a rule layer, or give the network itself: a model folder, a "
            "checkpoint with --arch, or file.py:name where the name is a torch.nn.Module."
        )
    return base


def plan(
    network: NetworkClassifier, steps: int | None = None, learning_rate: float | None = None
) -> tuple[int, Schedule]:
    """The steps and the schedule that suit a network, but for what the user has set."""
    if (steps is not None and steps < 1) or (learning_rate is not None and not learning_rate > 0):
        raise HybridError("The steps and the learning rate must be above 0.")
    weights = sum(tensor.numel() for tensor in network.network.parameters())
    usual, schedule = SMALL if weights < SMALL_NETWORK else LARGE
    return steps or usual, replace(schedule, learning_rate=learning_rate or schedule.learning_rate)


def teach(
    fitted: Fitted,
    layer: Layer,
    *,
    steps: int | None = None,
    learning_rate: float | None = None,
) -> tuple[NetworkClassifier, int]:
    """A copy of the network that has learned `layer`, and the steps that it took."""
    network = trainable(fitted.model)
    steps, schedule = plan(network, steps, learning_rate)
    teacher = _Teacher(fitted, network, layer, steps * schedule.batch_size // EPOCHS)
    width, height = teacher.originals[0].sample.image.size
    room = max(MEMORY // (4 * width * height * schedule.batch_size), 1)
    epochs = math.ceil(steps / min(math.ceil(steps / EPOCHS), room))
    batches = max(steps // epochs, 1)
    images, targets = teacher.examples(batches * schedule.batch_size)
    schedule = replace(schedule, epochs=epochs)
    if ("attribute", "position") in names_used(layer.rules):
        schedule = replace(schedule, shift=0, zoom=0)
    student = fine_tune(network, images, targets, schedule, seed=fitted.seed)
    return TunedClassifier.of(student, Loaded(fitted.scene_source)), epochs * batches


class _Teacher:
    """Makes examples: reference images, varied, with the classes that the rule layer gives them."""

    def __init__(self, fitted: Fitted, network: NetworkClassifier, layer: Layer, most: int) -> None:
        self.network, self.layer, self.random = network, layer, Random(fitted.seed)
        known = baseline(fitted)
        self.classes, reference = known.classes, known.reference
        side = _side(network)
        area = side**2 if side else math.prod(reference.scenes[0].size or (224, 224))
        chosen = reference.thinned(reference.distinct, max(min(most, MEMORY // (8 * area)), 32))
        sources = [(reference.paths[i], reference.scenes[i]) for i in chosen]
        samples = [Sample.read(*source, side) for source in track(sources, "Reading images")]
        self.originals = self._lessons(samples, [known.chances[i] for i in chosen])
        named = {word for kind, word in names_used(layer.rules) if kind == "type"}
        self.variations = Variations(samples, sources, named, self.random)
        labels = [top(lesson.target)[0] for lesson in self.originals]
        if not any(map(self.variations.kinds, samples)):
            note("the objects have no boxes in the images' pixels, so these are only relabelled.")
        counts = Counter(labels)
        # A rare class is drawn more often, but not so often that its share is forgotten.
        self.weights = [counts[label] ** -0.5 for label in labels]

    def examples(self, count: int) -> tuple[list[Image.Image], list[Mapping[str, float]]]:
        """`count` images and their targets."""
        lessons = self._drawn(round(UNVARIED * count))
        sources = self._drawn(round(PILOT * count))
        tried: Counter[Kind] = Counter()
        plans = []
        for source in sources:
            kinds = self.variations.kinds(source.sample)
            plans.append(sorted(kinds, key=lambda kind: (tried[kind], self.random.random()))[:1])
            tried.update(plans[-1])
        pilot = self._varied(sources, plans, "Trying changes")
        rates: dict[Kind, float] = defaultdict(float)
        for before, after, kinds in zip(sources, pilot, plans, strict=True):
            for kind in kinds:
                rates[kind] += self._misled(before, after) / (tried[kind] + 1)
        sources = self._drawn(count - len(lessons) - len(pilot))
        plans = [self._plan(source.sample, rates) for source in sources]
        lessons += [*pilot, *self._varied(sources, plans, "Varying the images")]
        return [lesson.sample.image for lesson in lessons], [lesson.target for lesson in lessons]

    def _drawn(self, count: int) -> list[_Lesson]:
        return self.random.choices(self.originals, self.weights, k=count)

    def _plan(self, sample: Sample, rates: Mapping[Kind, float]) -> list[Kind]:
        """A few changes, mostly those that mislead the network."""
        if not (kinds := self.variations.kinds(sample)):
            return []
        # If the loss of an object misleads, so may its coming, and the pilot is small.
        twins = {"add": "remove", "remove": "add"}
        weights = [
            FLOOR / len(kinds) + max(rates[change, name], rates[twins.get(change, change), name])
            for change, name in kinds
        ]
        picked = self.random.choices(kinds, weights, k=self.random.randint(1, MOST_CHANGES))
        return [kind for kind in kinds if kind in picked]

    def _varied(
        self, sources: Sequence[_Lesson], plans: Sequence[Sequence[Kind]], description: str
    ) -> list[_Lesson]:
        """Each of `sources`, after the changes in its plan."""
        samples = [
            reduce(self.variations.vary, kinds, source.sample)
            for source, kinds in zip(track(sources, description), plans, strict=True)
        ]
        answers = [
            answer
            for batch in track(chunks(samples, 64), "Asking the network")
            for answer in self.network.predict([sample.image for sample in batch])
        ]
        chances = [self._filled(a, s.chances) for a, s in zip(answers, sources, strict=True)]
        lessons = zip(self._lessons(samples, chances), answers, strict=True)
        return [replace(lesson, chances=answer) for lesson, answer in lessons]

    def _filled(
        self, varied: Mapping[str, float], original: Mapping[str, float]
    ) -> dict[str, float]:
        """The network's answer after a change, and as far as that is unsure, its answer before.

        An open class may depend on the very thing that was changed, so a sure answer stands.
        """
        sure = max((p for name, p in varied.items() if name not in self.layer.closed), default=0)
        weight = DOUBT * (1 - sure)
        return {n: (p + weight * original.get(n, 0.0)) / (1 + weight) for n, p in varied.items()}

    def _lessons(
        self, samples: Sequence[Sample], chances: Sequence[Mapping[str, float]]
    ) -> list[_Lesson]:
        verdicts = self.layer.verdicts(Facts(sample.scene for sample in samples), self.classes)
        return [
            _Lesson(sample, said, verdict.apply(said))
            for sample, said, verdict in zip(samples, chances, verdicts, strict=True)
        ]

    def _misled(self, before: _Lesson, after: _Lesson) -> float:
        """How differently a change moves the network and the rules, on a class taken over."""

        def error(lesson: _Lesson, name: str) -> float:
            return lesson.chances.get(name, 0.0) - lesson.target.get(name, 0.0)

        gaps = (abs(error(after, name) - error(before, name)) for name in self.layer.classes)
        return max(gaps, default=0.0)


def _side(network: NetworkClassifier) -> int | None:
    """The shorter side at which an image still has all the detail that the network sees."""
    preprocessing = network.preprocessing
    if preprocessing.processor:
        return round(1.15 * max(preprocessing(Image.new("RGB", (256, 256))).shape[1:]))
    return preprocessing.resize or (max(preprocessing.size) if preprocessing.size else None)
