"""What a sentence says does not matter, and how to change just that in an image."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from random import Random

import numpy as np
from numpy.typing import NDArray

from hybrid.errors import HybridError
from hybrid.explain.correction.pool import Pool
from hybrid.explain.experiment.changes import PATCH, Erase, Move, Paste
from hybrid.explain.experiment.options import exchange
from hybrid.explain.experiment.placing import carried
from hybrid.explain.experiment.sample import Sample
from hybrid.explain.experiment.stock import LARGE
from hybrid.explain.subject import class_named
from hybrid.logic.rules import Ignored, Rules
from hybrid.notes import quoted
from hybrid.perception.retouching import box_of
from hybrid.scene import Box, Part, Scene

TRIES = 4
"""Of so many donors, the one that does least damage is taken."""


class Nuisance(ABC):
    """Something that must not decide the class. Only the images `donors` lend anything."""

    def __init__(self, ignored: Ignored, pool: Pool, donors: Sequence[int]) -> None:
        self.ignored, self.pool, self.donors = ignored, pool, donors

    @abstractmethod
    def vary(self, index: int, random: Random, control: bool = False) -> Sample | None:
        """An image with this changed, if it can be. A `control` gets only the side effects."""

    @abstractmethod
    def table(self) -> NDArray[np.float64]:
        """A row of numbers for each image, which describe only this."""

    @property
    def lossy(self) -> bool:
        """Whether the change keeps only what was found of the subject, which may not be all."""
        return False

    def check(self) -> None:  # noqa: B027
        """Refuse what cannot be ignored."""

    def _donors(self, index: int, among: Sequence[int], random: Random, alike: bool) -> list[int]:
        """A few other images: of this one's class if `alike`, and else of other classes."""
        classes, drawn = self.pool.classes, random.choices(among, k=16 * TRIES) if among else []
        others = [other for other in drawn if other != index]
        return ([o for o in others if (classes[o] == classes[index]) == alike] or others)[:TRIES]

    def _exchanged(self, index: int, donors: Sequence[int]) -> Sample | None:
        """An image's subject, before the background of which least has to be made up."""
        pool, sample = self.pool, self.pool.sample(index)
        if not (
            pool.subject(sample.scene) and donors and sample.alterable and pool.outlined[index]
        ):
            return None
        return exchange(pool, sample.scene, min(donors, key=pool.subject_share)).apply(sample)


class Background(Nuisance):
    """All but the subject."""

    lossy = True

    @cached_property
    def _placed(self) -> list[int]:
        # An image in which no subject was found may still show one.
        pool = self.pool
        return [i for i in self.donors if pool.outlined[i] and pool.subject(pool.scenes[i])]

    def vary(self, index: int, random: Random, control: bool = False) -> Sample | None:
        return self._exchanged(index, self._donors(index, self._placed, random, control))

    def table(self) -> NDArray[np.float64]:
        if self.pool.background:
            return self.pool.showing(background=True)
        # The image's own qualities would also tell of its subject.
        rows = np.zeros((len(self.pool.scenes), 6))
        for index in self._placed:
            sample = self.pool.sample(index)
            if len(ground := sample.pixels[~sample.mask(sample.scene.objects)][::7]):
                rows[index] = *ground.mean(0), *ground.std(0)
        return np.where(rows.any(1, keepdims=True), rows, rows[self._placed].mean(0))

    def check(self) -> None:
        if not self._placed:
            raise HybridError(
                "No subject was found in the reference images, so nothing would be left without "
                "the background. Run `hybrid discover`, and say which words are the subject."
            )
        pool = self.pool
        filled = np.median([pool.subject_share(index) for index in self._placed]) > 1 - LARGE
        # Annotated objects may lie on one another, so that their shares say nothing of this.
        if filled and pool.images.reference.words and not pool.surroundings:
            example = self._ignorable()
            step = f"Name a word, as in {quoted(example)}, or run" if example else "Run"
            raise HybridError(
                "The scenery is what the classes are about: it fills these images, so there is no "
                f"background to ignore. {step} `hybrid discover` and say which words are "
                "background."
            )

    def _ignorable(self) -> str | None:
        """A sentence that ignores one word and would not be refused, if there is one."""
        reference = self.pool.images.reference
        for word in sorted(reference.words, key=lambda word: not word.background):
            ignored = Ignored("type", word.name, ())
            pool = Pool(reference, self.pool.classes, self.pool.side, [word.name])
            with suppress(HybridError):
                Thing(ignored, pool, self.donors).check()
                return reference.say(Rules.ignoring(ignored), "plain")
        return None


class Thing(Nuisance):
    """The parts of one type."""

    @cached_property
    def _sides(self) -> dict[bool, list[int]]:
        placed = [index for index in self.donors if self.pool.usable[index]]
        return {has: [i for i in placed if self._has(i) == has] for has in (True, False)}

    @cached_property
    def lossy(self) -> bool:
        """Whether it surrounds the subject: it is large, and other images have another there."""
        shares, background = self.pool.shares, self.pool.background
        own = [shares[i][self.ignored.name or ""] for i in self._sides[True]]
        other = [sum(shares[i].get(name, 0) for name in background) for i in self._sides[False]]
        return bool(own) and bool(min(np.median(own), np.median(other or own)) >= LARGE)

    def _has(self, index: int) -> bool:
        return bool(self._parts(self.pool.scenes[index]))

    def _parts(self, scene: Scene) -> tuple[Part, ...]:
        return tuple(part for part in scene.objects if part.type == self.ignored.name)

    def vary(self, index: int, random: Random, control: bool = False) -> Sample | None:
        sample, has = self.pool.sample(index), self._has(index)
        if not sample.alterable or not self._sides[True]:
            return None
        if self.lossy:
            side = self._sides[has == control] or self._sides[True]
            return self._exchanged(index, self._donors(index, side, random, control))
        if has and not control:
            return Erase(self._parts(sample.scene)).apply(sample)
        donor = self.pool.sample(random.choice(self._sides[True]))
        brought = self._parts(donor.scene)
        box = carried(box_of(*brought), donor.scene, sample.scene)
        if not control or has:
            return Paste(brought, box, lambda: donor, self._parts(sample.scene)).apply(sample)
        # The marks that erasing and pasting leave must tell nothing either.
        shape = tuple(
            replace(p, type=PATCH) for p in self._parts(donor.resized(sample.image.size).scene)
        )
        if random.random() < 0.5:
            return Erase(shape).apply(sample)
        others = self._donors(index, self._sides[False], random, False) or [index]
        other = self.pool.sample(others[0]).resized(sample.image.size)
        return Paste(shape, box_of(*shape), lambda: other).apply(sample)

    def table(self) -> NDArray[np.float64]:
        return np.array([[float(self._has(i))] for i in range(len(self.pool.scenes))])

    def check(self) -> None:
        name = self.ignored.name or ""
        if not self._sides[True]:
            raise HybridError(
                f'No reference image shows where "{name}" is, so it cannot be changed.'
            )
        if self._is_subject(name):
            raise HybridError(
                f'"{name}" is what the classes are about, so the model cannot ignore it: without '
                "it, nothing would tell its images' class. If a discovered word is background, "
                "run `hybrid discover` and say so."
            )

    def _is_subject(self, name: str) -> bool:
        """Whether a class is named after it, or has little else to be known by."""
        pool, reference = self.pool, self.pool.images.reference
        with suppress(HybridError):
            return bool(class_named(name, sorted(set(pool.classes))))
        if name in reference.background:
            return False
        if np.mean([not pool.subject(pool.scenes[i]) for i in self._sides[True]]) > 0.5:
            return True
        words, classes = (
            [w.name for w in reference.words if not w.background],
            np.array(pool.classes),
        )
        shares = np.array([[row.get(word, 0.0) for word in words] for row in pool.shares])
        for label in reference.classes if name in words else ():
            if (own := classes == label).any() and not own.all():
                excess = shares[own].mean(0) - shares[~own].mean(0)
                if words[excess.argmax()] == name and excess.max() >= LARGE:
                    return True
        return False


class Position(Nuisance):
    """Where the subject is. Its parts move together, which keeps the relations between them."""

    def vary(self, index: int, random: Random, control: bool = False) -> Sample | None:
        sample = self.pool.sample(index)
        if not sample.alterable or not (parts := self.pool.subject(sample.scene)):
            return None
        box = box_of(*parts)
        return Move(parts, box if control else anywhere(box, sample.image.size, random)).apply(
            sample
        )

    def table(self) -> NDArray[np.float64]:
        rows = np.full((len(self.pool.scenes), 2), 0.5)
        for index, scene in enumerate(self.pool.scenes):
            if self.pool.usable[index] and (parts := self.pool.subject(scene)):
                rows[index] = np.reshape(box_of(*parts), (2, 2)).mean(0) / scene.size
        return rows


def anywhere(box: Box, size: tuple[int, int], random: Random) -> Box:
    """`box`, at a random place in an image."""
    dx, dy = (
        random.randint(-max(int(start), 0), max(int(side - end), 0))
        for start, end, side in zip(box[:2], box[2:], size, strict=True)
    )
    return box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy
