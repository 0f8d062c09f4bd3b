"""Changing an image's qualities and colours, where a sentence says that they do not matter."""

import io
from collections.abc import Sequence
from functools import cached_property
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from hybrid.explain.correction.nuisances import Nuisance
from hybrid.explain.correction.pool import Pool
from hybrid.explain.experiment.changes import Recolour
from hybrid.explain.experiment.sample import Sample
from hybrid.logic.rules import Ignored
from hybrid.perception.colour import prevailing
from hybrid.perception.drawing import PALETTE
from hybrid.perception.qualities import QUALITIES
from hybrid.scene import Part, Scene
from hybrid.statistics import spaced

LEVELS = 10
"""The values of a quality are sorted into so many."""
TINT = 25
"""How far a channel may stray from the palette, so that no exact colour is learned."""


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
