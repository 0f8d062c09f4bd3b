"""Plain English names for regions, from an image-text model."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy import ndimage

from hybrid.perception.discovery import glossary
from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.features import GRID, SIDE, Floats, square
from hybrid.perception.discovery.glossary import Term
from hybrid.perception.discovery.outlines import expanses, small

WIDTH = 768
SCALE = 112.7
"""SigLIP's own factor from a cosine to log-odds."""
EXPECTED = 3
"""The odds by which a name is likelier beforehand for being a class's, or the user's."""
ODD = 0.05
"""The same for a class's name that is like none on the list: it may be no noun, as "normal"."""
CLOSE = 0.95
"""The cosine from which two texts name nearly one thing, as "gas pump" and "fuel pump" do."""
VAGUE = 0.9
"""A class's name, such as "other", is empty if it is more central than this share of names."""
SURE = 0.3
"""The least probability of a name that is said."""
APART = 4
"""A narrower name must be this many times likelier for one class than for its rivals."""
BLANK = 0.6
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
        side = math.isqrt(len(self.trust))
        if isinstance(masks, np.ndarray) and masks.shape[1:] == (GRID, GRID):
            cover = _narrowing(side) @ masks.astype(np.float32) @ _narrowing(side).T
        else:
            cover = np.array([_cover(mask, side) for mask in masks])
        cover = cover.reshape(-1, side**2)
        weights = cover**2 * self.trust + 1e-12
        return weights / weights.sum(1, keepdims=True) @ self.offers


def is_blank(image: Image.Image, mask: NDArray[np.bool_]) -> bool:
    """Whether a region is mostly in featureless expanses that reach the edge, as a sky is.

    A `View` finds little there but notes on the rest of the picture, so it is `seen_alone`.
    """
    pieces = expanses(small(image))
    return bool(np.average(pieces > 0, weights=_cover(mask, len(pieces)) + 1e-9) > BLANK)


def seen_alone(examples: Sequence[tuple[Image.Image, NDArray[np.bool_]]]) -> Floats:
    """The summary of some regions, from one picture that shows nothing else to lend them a name.

    The first lies on top, and its colours fill what none covers. That serves for an expanse, but
    not for a thing, which the model does not know without its outline.
    """
    insides = []
    for _, mask in examples:
        cover = _cover(mask, 2 * GRID)
        inside = ndimage.binary_erosion(cover > 0.5, border_value=1)
        insides.append(inside if inside.any() else cover == cover.max())
    pixels = np.asarray(examples[0][0].resize((2 * GRID,) * 2, Image.Resampling.BOX))
    nearest = ndimage.distance_transform_edt(~insides[0], return_indices=True)[1]
    picture = Image.fromarray(pixels[tuple(nearest)]).filter(ImageFilter.GaussianBlur(2))
    for (image, _), inside in zip(examples[::-1], insides[::-1], strict=True):
        layers = image, picture, Image.fromarray(inside).convert("L")
        picture = Image.composite(
            *(each.resize((SIDE, SIDE), Image.Resampling.BILINEAR) for each in layers)
        )
    return View.of(picture).summaries([np.any(insides, 0)])[0]


@cache
def _narrowing(side: int) -> Floats:
    """`_cover` along one axis of the grid of patches, as a matrix."""
    rows = Image.fromarray(np.eye(GRID, dtype=np.float32))
    return np.asarray(rows.resize((GRID, side), Image.Resampling.BOX))


def _cover(mask: NDArray, side: int) -> Floats:
    """The mean of a mask in each cell of a square grid."""
    whole = Image.fromarray(np.asarray(mask, np.float32))
    return np.asarray(whole.resize((side, side), Image.Resampling.BOX))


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
    wanted: frozenset[str]
    """The user's words."""
    everyday: bool = True
    """False for pictures such as X-rays, in which only marks and the user's words are named."""

    @staticmethod
    def of(classes: Iterable[str] = (), words: Iterable[str] = ()) -> "Lexicon":
        """The list, with those of these names that it lacks."""
        terms, vectors = list(glossary.listed()), glossary.listed_embeddings()
        known = {term.name for term in terms}
        spoken = {label: name for label in classes if (name := _spoken(label, known))}
        wanted = [*words]
        if new := sorted({*spoken.values(), *wanted} - known):
            added = glossary.embed([*map(glossary.noun_phrase, new)])
            vague = np.quantile(vectors @ vectors.mean(0), VAGUE)
            for name, vector in zip(new, added, strict=True):
                if name in wanted or vector @ glossary.listed_embeddings().mean(0) < vague:
                    terms.append(_new_term(name, vector))
                    vectors = np.vstack([vectors, vector])
        expected = {*wanted, *known.intersection(spoken.values())}
        # Where a class is "beagle", that is the name to say, and not "dog".
        terms = [replace(t, general=t.name) if t.name in expected else t for t in terms]
        prior = np.log(
            [EXPECTED if t.general in expected else 1 if t.listed else ODD for t in terms]
        )
        by_name = {term.name: term for term in reversed(terms)}
        names, general_of = np.unique([term.general for term in terms], return_inverse=True)
        # A name with fifty kinds is likelier than one with none, but not fifty times.
        prior -= np.log(np.bincount(general_of))[general_of] / 2
        generals = tuple(by_name[name] for name in names)
        meant = {label: by_name[name] for label, name in spoken.items() if name in by_name}
        return Lexicon(
            tuple(terms),
            vectors,
            np.array(prior, np.float32),
            generals,
            general_of,
            meant,
            frozenset(wanted),
        )

    def beliefs(self, summaries: Floats) -> Floats:
        """For a summary, or for each of several, the probability of each term."""
        from hybrid.perception.discovery.networks import image_network

        odds = SCALE * image_network().embed(summaries) @ self.vectors.T + self.prior
        odds = np.exp(odds - odds.max(-1, keepdims=True))
        return odds / odds.sum(-1, keepdims=True)

    def general(self, belief: Floats) -> Floats:
        """The probability of each of `generals`, from that of each term."""
        return np.bincount(self.general_of, belief).astype(np.float32)

    def name(self, belief: Floats, category: str | None = None, small: bool = False) -> Term | None:
        """What a person would say first, of one category or of any; None where no name fits.

        `small` is for a spot, which is likely to be some mark even if it is not clear which.
        """
        laid_over = ("mark", "shape") if small else ()
        belief = belief * np.where([t.category in laid_over for t in self.terms], EXPECTED, 1)
        general = self.general(belief / belief.sum())
        of = np.array([term.category for term in self.generals])
        pooled = [c for c, about in CATEGORIES.items() if about.blends or c in laid_over]
        if category is None:
            # A wave is surely water, even where "sea", "wave" and "surf" share the odds.
            totals = {c: general[of == c].sum() for c in pooled}
            surest = max(totals, key=totals.__getitem__)
            category = surest if totals[surest] > general.max() else of[general.argmax()]
        whole = CATEGORIES[str(category)].whole
        general *= (of == category) | [term.name == whole != "" for term in self.generals]
        term = self.generals[general.argmax()]
        sure = general.sum() if term.category in pooled else general.max()
        allowed = self.everyday or term.category in ("mark", *laid_over) or term.name in self.wanted
        return term if term.name and sure >= SURE and allowed else None

    def likeliest(self, belief: Floats, least: float) -> Term | None:
        """The likeliest general name, if it has this probability and may be said."""
        general = self.general(belief)
        term = self.generals[general.argmax()]
        allowed = self.everyday or term.name in self.wanted
        return term if term.name and general.max() >= least and allowed else None

    def suited(self, views: Iterable[View]) -> "Lexicon":
        """This lexicon, knowing whether these pictures are of the everyday world."""
        wholes = np.vstack([view.summaries([np.ones((1, 1))]) for view in views])
        nameless = self.beliefs(wholes) @ [not term.name for term in self.terms]
        return replace(self, everyday=bool(nameless.mean() < 0.5))

    def narrower(self, term: Term, own: Floats, others: Floats) -> Term:
        """A kind of `term` that fits the belief `own` far better than `others`; else `term`."""
        whole = CATEGORIES[term.category].whole
        names, name_of = np.unique([t.name for t in self.terms], return_inverse=True)
        allowed = np.array(
            [t.general == term.general or t.general == whole != "" for t in self.terms]
        )
        own, others = (
            np.bincount(name_of, p * allowed) / (p @ allowed + 1e-12) for p in (own, others)
        )
        narrow = (own > APART * others) & (own > 0.5) & (names != term.name)
        narrow |= (names == whole) & (own > 2 * others)
        return self[names[(own * narrow).argmax()]] if narrow.any() else term

    def name_expanse(self, belief: Floats) -> Term | None:
        """`name`, for what is `seen_alone`. Its seams would pass for a mark, or for a thing."""
        belief = belief * [term.category not in ("mark", "shape") for term in self.terms]
        term = self.name(belief)
        if term and CATEGORIES[term.category].blends and CATEGORIES[term.category].setting:
            return term
        return self.likeliest(
            belief * [not CATEGORIES[t.category].countable for t in self.terms], 0.5
        )

    def name_blank(self, belief: Floats) -> Term | None:
        """The same for a blank region, which is a backdrop if it is nothing else."""
        return self.name_expanse(belief) or (self.broad("backdrop") if self.everyday else None)

    def broad(self, category: str) -> Term:
        """The name that fits anything of a category, if it has one."""
        name = CATEGORIES[category].broad
        return Term(name, name, name, category) if name else glossary.UNNAMED

    def bears_out(self, category: str) -> NDArray[np.bool_]:
        """Which terms a region of this category may well be taken for."""
        about = CATEGORIES[category]
        return np.array([t.category in (category, *about.parts, *about.kin) for t in self.terms])

    def is_class(self, label: str) -> NDArray[np.bool_]:
        """Which terms stand for what a class is called."""
        term = self.classes.get(label)
        return np.array(
            [bool(term and term.listed and t.general == term.general) for t in self.terms]
        )

    def __getitem__(self, name: str) -> Term:
        return next(term for term in self.terms if term.name == name)


def _new_term(name: str, vector: Floats) -> Term:
    """A name that the list lacks: a kind of a very close one, or else of the closest's category."""
    listed = glossary.listed()
    alike = glossary.listed_embeddings() @ vector * [bool(term.name) for term in listed]
    nearest, close = listed[alike.argmax()], alike.max() >= CLOSE
    return Term(name, name, nearest.general if close else name, nearest.category, bool(close))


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
