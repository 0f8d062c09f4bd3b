"""What a model was seen to do, on the learning images and on altered copies of them."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import msgspec

from hybrid.errors import HybridError
from hybrid.explain.examples import Examples
from hybrid.explain.experiment.cues import BACKGROUND, OBJECT, QUALITY
from hybrid.explain.experiment.dependence import Dependence, dependences
from hybrid.explain.experiment.stock import Stock
from hybrid.explain.experiment.trials import NO_BOXES, NO_PIXELS, working_side
from hybrid.explain.reference import Reference
from hybrid.files import read_bytes
from hybrid.logic.facts import Facts
from hybrid.logic.rules import Rules
from hybrid.perception.cache import Cache, key
from hybrid.perception.classifiers import Classifier
from hybrid.perception.qualities import GROUND, QUALITIES
from hybrid.scene import Scene
from hybrid.statistics import Rate

REVISION = "experiments 15"
"""Raised when the same images would be altered otherwise, so that cached results lapse."""


@dataclass(frozen=True)
class Behaviour:
    """The experiments on one model, and the examples that they give the learner."""

    model: Classifier
    reference: Reference
    dependences: tuple[Dependence, ...]
    obstacle: str | None = None
    """Why the model could not be shown altered images, so that rules are only correlations."""

    @classmethod
    def of(cls, model: Classifier, reference: Reference) -> "Behaviour":
        """Run the experiments, or find their results in the cache."""
        untested = cls(model, reference, ())
        if not model.sees_pixels:
            return cls(model, reference, (), NO_PIXELS)
        if not untested.stock.usable.any():
            return cls(model, reference, (), NO_BOXES)
        try:
            return cls(model, reference, _cached(model, untested.stock))
        except HybridError as error:  # A function may answer only for the reference images.
            return cls(model, reference, (), f"{error!s:.300}".rstrip("."))

    def __reduce__(self) -> tuple[Any, ...]:
        return Behaviour, (self.model, self.reference, self.dependences, self.obstacle)

    @cached_property
    def stock(self) -> Stock:
        """What altered images are made from."""
        return Stock(self.reference.seen, working_side(self.model))

    @cached_property
    def confirmed(self) -> list[Dependence]:
        """What the model depends on."""
        return [one for one in self.dependences if one.confirmed]

    @property
    def marks(self) -> frozenset[str]:
        """The types that it depends on, and that are known not to be the subject."""
        objects = (one for one in self.confirmed if one.kind == OBJECT)
        return self.reference.background & {word for one in objects for word in one.words}

    @cached_property
    def examples(self) -> Examples:
        """Real and altered scenes. Rules may name the subject, and what was shown to count."""
        real = self.reference.seen.scenes
        if self.obstacle:
            return Examples(self.reference, real)
        counting = {one.topic for one in self.confirmed}
        shown = {word for one in self.dependences if one.topic in counting for word in one.words}
        hidden = self.reference.background - shown
        qualities: set[Any] = set()
        for one in self.confirmed:
            if one.kind == QUALITY:
                qualities |= {one.words[0], QUALITIES[one.words[0]].attribute}
            elif one.kind == BACKGROUND and one.words[0] == BACKGROUND:
                qualities |= set(GROUND)
        # No rule should rest on an object that is not missed, or on a subject that changes nothing.
        words = self.reference.words
        telling = (
            one
            for one in self.dependences
            if one.topic in {*counting, BACKGROUND}
            or (one.kind == OBJECT and (words or not one.gives) and hidden.isdisjoint(one.words))
        )
        altered = [scene for one in telling for scene in one.scenes]
        return Examples(self.reference, [*real, *altered], hidden, qualities)

    @property
    def unworded(self) -> Dependence | None:
        """A background that settles the answers, where nothing that words describe does."""
        decisive = [one for one in self.confirmed if one.decisive]
        return decisive[0] if decisive and not any(one.rule for one in decisive) else None

    def refutation(self, rules: Rules, classes: Sequence[str]) -> Dependence | None:
        """A background that no word describes, and whose altered images `rules` get wrong."""
        for one in self.confirmed:
            if not one.decisive or one.rule:
                continue
            pairs = self._answers(rules, one.scenes)
            agreed = Rate.of([a == b for a, b in pairs if a in classes or b in classes])
            if agreed.interval[1] < 0.5:
                return one
        return None

    def failure(self, rules: Rules, classes: Sequence[str]) -> Rate | None:
        """How seldom `rules` rightly give `classes` once some cue is changed, if mostly wrongly.

        A cue that only sways the model fits every real image if it goes with an unworded reason.
        """
        # A change of quality that the model did not follow may just have ruined the subject.
        sound = [one for one in self.dependences if one.confirmed or one.kind != QUALITY]
        for topic in dict.fromkeys(one.topic for one in self.confirmed):
            scenes = [s for one in sound if one.topic == topic for s in one.scenes]
            agreed = Rate.of([a == b for a, b in self._answers(rules, scenes) if a in classes])
            if agreed.interval[1] < 0.5:
                return agreed
        return None

    def _answers(self, rules: Rules, scenes: Sequence[Scene]) -> list[tuple[str, str | None]]:
        """The class that `rules` give each scene, and the model's."""
        decisions = Facts(scenes).decide(self.reference.runnable(rules))
        return [(d.label, s.label) for d, s in zip(decisions, scenes, strict=True)]


def _cached(model: Classifier, stock: Stock) -> tuple[Dependence, ...]:
    images, reference = stock.images, stock.images.reference
    with closing(Cache(model.fingerprint is not None)) as cache:
        files = [sha256(read_bytes(path)).digest() for path in images.paths] if cache else []
        setting = reference.seed, reference.words, reference.classes, images.indexes.tolist()
        name = key(
            msgspec.msgpack.encode((REVISION, model.fingerprint, setting, images.scenes, files))
        )
        if stored := cache.get(name):
            with suppress(msgspec.DecodeError):
                return msgspec.msgpack.decode(stored, type=tuple[Dependence, ...])
        found = tuple(dependences(model, stock))
        cache.update([(name, msgspec.msgpack.encode(found))])
        return found
