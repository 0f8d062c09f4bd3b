"""What a sentence says does not matter, and how to change just that in an image."""

import io
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from hybrid.errors import HybridError
from hybrid.explain.experiment.changes import PATCH, Erase, Move, Paste, Recolour
from hybrid.explain.experiment.options import exchange
from hybrid.explain.experiment.placing import carried
from hybrid.explain.experiment.sample import Sample, share
from hybrid.explain.experiment.stock import LARGE, Stock
from hybrid.explain.reference import Reference, Subset
from hybrid.explain.subject import class_named
from hybrid.logic.rules import Ignored
from hybrid.perception.colour import prevailing
from hybrid.perception.drawing import PALETTE
from hybrid.perception.qualities import QUALITIES
from hybrid.perception.retouching import box_of
from hybrid.scene import Box, Part, Scene
from hybrid.statistics import spaced

MEMORY = 2**30
"""Bytes of images that are kept, at the size that the network sees."""
TRIES = 4
"""Of so many donors, the one that does least damage is taken."""
LEVELS = 10
"""The values of a quality are sorted into so many."""
TINT = 25
"""How far a channel may stray from the palette, so that no exact colour is learned."""


class Pool(Stock):
    """All the reference images, each with its class. The types `ignored` count as background."""

    def __init__(
        self, reference: Reference, classes: Sequence[str], side: int, ignored: Iterable[str] = ()
    ) -> None:
        super().__init__(Subset(reference, range(len(reference))), side)
        self.side: int = side
        self.paths, self.scenes, self.classes = reference.paths, reference.scenes, classes
        self.background = reference.background.union(ignored)
        self.capacity = MEMORY // (10 * side**2)
        """How many images stay in memory."""
        self.sample = lru_cache(self.capacity)(self._sample)

    @cached_property
    def shares(self) -> list[Mapping[str, float]]:
        """For each image, the fraction that each type covers."""
        found: list[Mapping[str, float]] = []
        for scene, usable in zip(self.scenes, self.usable, strict=True):
            sums: dict[str, float] = defaultdict(float)
            found.append(sums)
            for part in scene.objects if usable else ():
                sums[part.type] += share(part, scene)
        return found

    def showing(self, background: bool) -> NDArray[np.float64]:
        """For each image, how much it shows of each type of the background, or of the subject."""
        types = sorted(
            {n for row in self.shares for n in row if (n in self.background) == background}
        )
        return np.sqrt([[row.get(name, 0.0) for name in types] for row in self.shares])

    def subject_share(self, index: int) -> float:
        """The fraction of an image that is not background."""
        return sum(s for name, s in self.shares[index].items() if name not in self.background)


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
            raise HybridError(
                "The scenery is what the classes are about: it fills these images, so there is no "
                'background to ignore. Name a word, as in "Ignore the watermark.", or run '
                "`hybrid discover` and say which words are background."
            )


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


class Quality(Nuisance):
    """A quality of the whole image, which takes the value that it has in another image."""

    @cached_property
    def _values(self) -> NDArray[np.float64]:
        return _properties(self.pool, measures(self.ignored))

    @cached_property
    def _amounts(self) -> dict[tuple[str, int, int], float]:
        return {}

    def _read(self, index: int) -> Sample:
        # Reducing an image changes its qualities, so only what the network cannot see is lost.
        return Sample.read(self.pool.paths[index], Scene(""), 2 * self.pool.side)

    def _amount(self, name: str, values: NDArray[np.float64], index: int, donor: int) -> float:
        """The shift between two images' values. Searching is slow, so like images share one."""
        steps = np.array(spaced(sorted(self.donors, key=values.__getitem__), 2 * LEVELS)[1::2])
        start, end = (
            int(steps[np.abs(values[steps] - values[i]).argmin()]) for i in (index, donor)
        )
        if (name, start, end) not in self._amounts:
            own, wanted, quality = values[start], values[end], QUALITIES[name]
            # Damage cannot be undone, but more of it shows which way it leads.
            wanted = wanted if quality.changed[0] else own + abs(wanted - own)
            self._amounts[name, start, end] = quality.amount(self._read(start).image, wanted)
        return self._amounts[name, start, end]

    def _grafted(
        self, name: str, values: NDArray[np.float64], index: int, donor: int, random: Random
    ) -> Image.Image:
        """An image with the donor's fine detail, or its colour, in place of its own.

        Sharpening brings no detail back, so a class that is always blurred would never be seen
        with any. The controls give the other classes borrowed detail too.
        """
        poor = min(
            index, *self._donors(index, self.donors, random, False)[:1], key=values.__getitem__
        )
        own, rich = (self._read(i).image for i in (index, donor))
        rich = rich.resize(own.size)
        bare, faded = (
            np.asarray(
                QUALITIES[name].shift(image, min(self._amount(name, values, i, poor), 0)), np.int16
            )
            for image, i in ((own, index), (rich, donor))
        )
        return Image.fromarray((bare + np.asarray(rich) - faded).clip(0, 255).astype(np.uint8))

    def vary(self, index: int, random: Random, control: bool = False) -> Sample | None:
        sample, donor = (
            self._read(index),
            (self._donors(index, self.donors, random, control) or [index])[0],
        )
        image = sample.image
        shifted = list(zip(measures(self.ignored), self._values.T, strict=True))
        if self.ignored.name == "warmth":
            image, shifted = _coloured_as(image, self.pool.sample(donor).image, 0), []
        for name, values in shifted:
            quality = QUALITIES[name]
            undone = quality.changed[0] is None and values[donor] < values[index] and not control
            if undone and random.random() < 0.5:
                image = image.filter(ImageFilter.MedianFilter(3))
            elif (
                quality.fades
                and (control or values[donor] > values[index])
                and random.random() < 0.7
            ):
                image = self._grafted(name, values, index, donor, random)
            else:
                amount = self._amount(name, values, index, donor) * random.uniform(0.8, 1.25)
                image = quality.shift(image, min(max(amount, -1), 1))
        if random.random() < 0.5 and self.pool.paths[index].suffix.lower() in (".jpg", ".jpeg"):
            # Real images were saved after they got their quality, which smooths noise, for one.
            image.save(file := io.BytesIO(), "JPEG", quality=90)
            image = Image.open(file).convert("RGB")
        return sample.showing(image)

    def table(self) -> NDArray[np.float64]:
        return self._values


class Colour(Nuisance):
    """The colours of the objects, and of the whole image."""

    def vary(self, index: int, random: Random, control: bool = False) -> Sample | None:
        sample = self.pool.sample(index)
        parts = self.pool.subject(sample.scene) if sample.alterable else ()
        if control or random.random() < 0.5 or not parts:
            donors = self._donors(index, self.donors, random, control) or [index]
            return sample.showing(_coloured_as(sample.image, self.pool.sample(donors[0]).image, 2))
        for part in random.sample(parts, random.randint(1, min(len(parts), 4))):
            sample = recoloured(sample, part, list(PALETTE), random)
        return sample

    def table(self) -> NDArray[np.float64]:
        seen = [{part.colour for part in self.pool.subject(scene)} for scene in self.pool.scenes]
        named = [[float(colour in colours) for colour in PALETTE] for colours in seen]
        return np.hstack([named, _properties(self.pool, ("saturation", "warmth", "greenness"))])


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


NUISANCES: Mapping[str, type[Nuisance]] = {
    "background": Background,
    "type": Thing,
    "quality": Quality,
    "colour": Colour,
    "position": Position,
}
"""By `Ignored.kind`."""


def measures(ignored: Ignored) -> tuple[str, ...]:
    """The keys of `QUALITIES` that an ignored quality stands for."""
    name = ignored.name or ""
    return {"warmth": ("warmth", "greenness"), "shape": ("aspect_ratio",)}.get(name, (name,))


def recoloured(sample: Sample, part: Part, colours: Sequence[str], random: Random) -> Sample:
    """`sample`, with one part in about one of `colours` that neither it nor the ground has."""
    ground = prevailing(np.concatenate([sample.pixels[0], sample.pixels[-1]]))
    if not (free := [name for name in colours if name not in (ground, part.colour)]):
        return sample
    tint = np.array([random.uniform(-TINT, TINT) for _ in range(3)])
    return Recolour((part,), random.choice(free), lambda name: PALETTE[name] + tint).apply(sample)


def anywhere(box: Box, size: tuple[int, int], random: Random) -> Box:
    """`box`, at a random place in an image."""
    dx, dy = (
        random.randint(-max(int(start), 0), max(int(side - end), 0))
        for start, end, side in zip(box[:2], box[2:], size, strict=True)
    )
    return box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy


def _properties(pool: Pool, names: Sequence[str]) -> NDArray[np.float64]:
    def value(index: int, name: str) -> float:
        known = pool.scenes[index].properties.get(name)
        return known if isinstance(known, float) else QUALITIES[name].of(pool.sample(index).image)

    return np.array([[value(index, name) for name in names] for index in range(len(pool.scenes))])


def _coloured_as(image: Image.Image, donor: Image.Image, degree: int) -> Image.Image:
    """`image`, with the donor's colour at each lightness, and as much variety about that.

    That colour is a polynomial of this `degree` in the lightness, so 0 gives one tint to all. An
    image with too little variety cannot get it from itself, and borrows the donor's.
    """
    own, other = (
        np.asarray(i.convert("YCbCr"), np.float32) for i in (image, donor.resize(image.size))
    )
    fits = []
    for pixels in (own.reshape(-1, 3), other.reshape(-1, 3)):
        powers = np.vander(pixels[:, 0] / 255, degree + 1).astype(np.float32)
        trend = np.linalg.lstsq(powers[::17], pixels[::17, 1:], rcond=1e-3)[0]
        fits.append((powers, trend, pixels[:, 1:] - powers @ trend))
    (powers, _, variety), (_, trend, lent) = fits
    ratio = (lent.std() + 0.01) / (variety.std() + 0.01)
    chroma = powers @ trend + min(ratio, 1) * variety + max(1 - 1 / ratio, 0) * lent
    own[..., 1:] = chroma.reshape(*own.shape[:2], 2)
    planes = own.round().clip(0, 255).astype(np.uint8).transpose(2, 0, 1)
    return Image.merge("YCbCr", [Image.fromarray(plane) for plane in planes]).convert("RGB")
