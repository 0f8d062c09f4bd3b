"""Plain English names for regions, from an image-text model."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy import ndimage

from hybrid.perception.discovery import glossary
from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.features import GRID, SIDE, Floats, square, unit
from hybrid.perception.discovery.glossary import Term

SCALE = 112.7
"""SigLIP's own factor from a cosine to log-odds."""
EXPECTED = 3
"""The odds by which a name is likelier beforehand for being a class's, or the user's."""
SURE = 0.3
"""The least probability of a name that is said."""
APART = 1.5
"""A narrower name must be this many times likelier for one class than for its rivals."""
BLANK = 6
"""The mean Laplacian, in grey levels at a side of 64, under which a patch shows nothing."""
SCRATCH = 1e-3
"""The attention beyond which a patch counts for much less than others; 1/196 is the mean."""


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """What the model sees in each patch of one picture."""

    offers: Floats
    trust: Floats

    @staticmethod
    def of(image: Image.Image) -> "View":
        """From one pass.

        The model keeps its notes on the whole picture in a few dull patches, and attends most to
        those. They are trusted least, or the sky above a dog would be a dog.
        """
        from hybrid.perception.discovery.networks import image_network

        offers, attention = image_network()(square(image))
        return View(offers, 1 / (attention.mean(1) + SCRATCH))

    def summaries(self, masks: Iterable[NDArray]) -> Floats:
        """What it sees under each mask or map of weights, which may be of any size."""
        cover = np.array([_cover(mask, math.isqrt(len(self.trust))).ravel() for mask in masks])
        weights = cover**2 * self.trust + 1e-12
        return weights / weights.sum(1, keepdims=True) @ self.offers


def is_blank(image: Image.Image, mask: NDArray[np.bool_]) -> bool:
    """Whether a region is an almost featureless expanse that reaches the edge, as a sky is.

    A `View` finds little there but notes on the rest of the picture, so it is shown `alone`.
    """
    grey = np.asarray(image.convert("L").resize((4 * GRID,) * 2, Image.Resampling.BOX), np.float32)
    detail = np.abs(ndimage.laplace(grey)).reshape(GRID, 4, GRID, 4).mean((1, 3))
    mask = _cover(mask, GRID) > 0.5
    on_rim = mask.sum() - mask[1:-1, 1:-1].sum()
    return bool(on_rim >= 3 and np.median(detail[mask]) < BLANK)


def alone(image: Image.Image, mask: NDArray[np.bool_]) -> Image.Image:
    """A picture in which a region's own colours spread over all else."""
    cover = _cover(mask, 2 * GRID)
    pixels = np.asarray(image.resize((2 * GRID,) * 2, Image.Resampling.BOX))
    inside = ndimage.binary_erosion(cover > 0.5, border_value=1)
    inside = inside if inside.any() else cover == cover.max()
    nearest = ndimage.distance_transform_edt(~inside, return_indices=True)[1]
    spread = Image.fromarray(pixels[tuple(nearest)]).filter(ImageFilter.GaussianBlur(2))
    own = Image.fromarray(inside).convert("L")
    layers = (each.resize((SIDE, SIDE), Image.Resampling.BILINEAR) for each in (image, spread, own))
    return Image.composite(*layers)


def _cover(mask: NDArray, side: int) -> Floats:
    """The mean of a mask in each cell of a square grid."""
    whole = Image.fromarray(np.asarray(mask, np.float32))
    return np.asarray(whole.resize((side, side), Image.Resampling.BOX))


def embeddings(summed: Floats) -> Floats:
    """Unit vectors to compare with texts, for `summaries` or means of them."""
    from hybrid.perception.discovery.networks import image_network

    return image_network().embed(summed)


@dataclass(frozen=True, slots=True, eq=False)
class Lexicon:
    """The names to choose from: the list, the model's classes and the user's words."""

    terms: tuple[Term, ...]
    vectors: Floats
    prior: Floats
    """The log-odds of each term before any picture is seen."""
    generals: tuple[Term, ...]
    general_of: NDArray[np.intp]
    classes: dict[str, Term]
    """The classes whose names may mean something."""

    @staticmethod
    def of(classes: Iterable[str] = (), words: Iterable[str] = ()) -> "Lexicon":
        """The list, with those of these names that it lacks."""
        terms, vectors = list(glossary.listed()), glossary.listed_embeddings()
        known = {term.name for term in terms}
        spoken = {label: name for label in classes if (name := _spoken(label, known))}
        wanted = [*words]
        if new := sorted({*spoken.values(), *wanted} - known):
            added = glossary.embed([glossary.noun_phrase(n, glossary.is_mass(n)) for n in new])
            named = np.array([bool(term.name) for term in terms])
            for name, nearest in zip(new, (added @ vectors.T * named).argmax(1), strict=True):
                category = terms[nearest].category
                terms.append(Term(name, name, name, category, glossary.is_mass(name), False))
            vectors = np.vstack([vectors, added])
        expected = {*wanted, *known.intersection(spoken.values())}
        # Where a class is "beagle", that is the name to say, and not "dog".
        terms = [replace(t, general=t.name) if t.name in expected else t for t in terms]
        prior = np.float32([np.log(EXPECTED) * (term.general in expected) for term in terms])
        by_name = {term.name: term for term in reversed(terms)}
        names, general_of = np.unique([term.general for term in terms], return_inverse=True)
        generals = tuple(by_name[name] for name in names)
        meant = {label: by_name[name] for label, name in spoken.items()}
        return Lexicon(tuple(terms), vectors, prior, generals, general_of, meant)

    def beliefs(self, pictures: Floats) -> Floats:
        """For each embedding the probability of each term."""
        odds = SCALE * unit(pictures) @ self.vectors.T + self.prior
        odds = np.exp(odds - odds.max(-1, keepdims=True))
        return odds / odds.sum(-1, keepdims=True)

    def general(self, belief: Floats) -> Floats:
        """The probability of each of `generals`, from that of each term."""
        return np.bincount(self.general_of, belief).astype(np.float32)

    def name(self, belief: Floats, category: str | None = None) -> Term | None:
        """What a person would say first, of one category or of any; None where no name fits."""
        general = self.general(belief / belief.sum())
        of = np.array([term.category for term in self.generals])
        if category is None:
            # A wave is surely water, even where "sea", "wave" and "surf" share the odds.
            blended = (c for c, about in CATEGORIES.items() if about.blends)
            totals = {c: general[of == c].sum() for c in blended}
            surest = max(totals, key=totals.__getitem__)
            category = surest if totals[surest] > general.max() else of[general.argmax()]
        general *= of == category
        term = self.generals[general.argmax()]
        sure = general.sum() if CATEGORIES[term.category].blends else general.max()
        return term if term.name and sure >= SURE else None

    def narrower(self, term: Term, belief: Floats, own: Floats, others: Floats) -> Term:
        """A kind of `term` that fits a belief, and `own` far better than `others`; else `term`."""
        whole = CATEGORIES[term.category].whole
        names, name_of = np.unique([t.name for t in self.terms], return_inverse=True)
        allowed = np.array(
            [t.general == term.general or t.general == whole != "" for t in self.terms]
        )
        belief, own, others = (
            np.bincount(name_of, p * allowed) / (p @ allowed + 1e-12) for p in (belief, own, others)
        )
        belief *= (own > APART * others) & (names != term.name)
        return self[names[belief.argmax()]] if belief.max() >= SURE / 2 else term

    @property
    def blank(self) -> NDArray[np.bool_]:
        """Which terms a featureless expanse can be. Faint specks in one pass for a watermark."""
        return np.array([t.category != "mark" and t.name != "horizon" for t in self.terms])

    def is_class(self, label: str) -> NDArray[np.bool_]:
        """Which terms stand for what a class is called."""
        term = self.classes.get(label)
        return self.general_of == (self.generals.index(term) if term and term.listed else -1)

    def __getitem__(self, name: str) -> Term:
        return next(term for term in self.terms if term.name == name)


def overlap(one: NDArray, other: NDArray) -> float:
    """How alike two distributions are, from 0 to 1: their Bhattacharyya coefficient."""
    return float(np.sqrt(one * other).sum())


def _spoken(label: str, known: set[str]) -> str | None:
    """A class's name as English, in the list's spelling if it has one; None for a mere code."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label.partition(",")[0]).lower()
    name = " ".join(word for word in re.findall(r"[^\W_]+", text) if word.isalpha())
    for form in (name, name.removesuffix("s"), name.removesuffix("es")):
        if form in known:
            return form
    coded = len(name) < 3 or len(name) > 40 or re.search(r"\d\W*$", text)
    return None if coded else name


def numbered(names: Sequence[str | None]) -> list[str]:
    """The names, with "pattern 1" and so on for None, and repeats numbered."""
    taken = set()
    result = []
    for name in names:
        number = 1
        while (
            unique := name if name and number == 1 else f"{name or 'pattern'} {number}"
        ) in taken:
            number += 1
        taken.add(unique)
        result.append(unique)
    return result
