"""Plain English names for regions, from an image-text model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.perception.discovery import glossary
from hybrid.perception.discovery.features import Floats, square, unit
from hybrid.perception.discovery.glossary import Term

SCALE = 112.7
"""SigLIP's own factor from a cosine to log-odds."""
EXPECTED = 3
"""The odds by which a name is likelier beforehand for being a class's, or the user's."""
SURE = 0.2
"""The least probability of a name that is said."""
SCRATCH = 1e-3
"""The attention beyond which a patch counts for much less than others; 1/196 is the mean."""


def summaries(image: Image.Image, masks: Iterable[NDArray]) -> Floats:
    """For each mask or map of weights, of any size, what the model sees there. It takes one pass.

    The model keeps its notes on the whole picture in a few dull patches, and attends most to
    those. They count least here, or the sky above a dog would be a dog.
    """
    from hybrid.perception.discovery.networks import image_network

    network = image_network()
    offers, attention = network(square(image))
    grid = (network.GRID,) * 2
    maps = (Image.fromarray(np.asarray(mask, np.float32)) for mask in masks)
    cover = np.array([np.ravel(m.resize(grid, Image.Resampling.BOX)) for m in maps])
    weights = cover**2 / (attention.mean(1) + SCRATCH) + 1e-12
    return weights / weights.sum(1, keepdims=True) @ offers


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
                terms.append(Term(name, name, name, category, glossary.is_mass(name)))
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

    def name(self, belief: Floats) -> Term | None:
        """What a person would say first; None where no name fits."""
        general = self.general(belief)
        term = self.generals[general.argmax()]
        return term if term.name and general.max() >= SURE else None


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
