"""Which words are the subject: what the model's classes are classes of."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from hybrid.perception.discovery.glossary import Term

PLACES = {
    "nature": {"nature", "plant", "material", "town"},
    "town": {"nature", "plant", "material", "town", "vehicle", "component", "person"},
    "indoors": {"indoors", "material", "object"},
}
"""For each category of place, the categories that such a place consists of."""
PARTS = {
    "animal": {"body"},
    "person": {"body", "clothing"},
    "body": {"body", "person"},
    "vehicle": {"component"},
    "component": {"component", "vehicle"},
    "object": {"component"},
    "plant": {"plant"},
    "food": {"food"},
    "shape": {"shape"},
}
"""For a category of thing, the categories of its parts."""
PROMINENCE = ("animal", "person", "vehicle", "food", "body", "object", "clothing", "shape", "plant")
"""Of two things in a photograph, it is usually of the earlier."""
USUAL = 0.6
"""A class's subject is in at least this share of its images."""


def subjects(
    terms: Sequence[Term | None],
    areas: NDArray[np.floating],
    labels: Sequence[str],
    meant: Mapping[str, Term],
) -> list[bool]:
    """For each word, whether it is the subject.

    `areas` has each word's share of each image, `labels` each image's class, and `meant` what the
    classes' names mean, where they mean anything.
    """
    categories = [term.category if term else "" for term in terms]
    chosen: set[int] = set()
    kinds: set[str] = set()
    for label in dict.fromkeys(labels):
        own = areas[np.array(labels) == label]
        named = meant.get(label)
        words = [i for i, term in enumerate(terms) if term and named and term.name == named.name]
        words = words or _things(categories, (own > 0).mean(0))
        chosen.update(words)
        found = {categories[word] for word in words} or {_place(categories, own.mean(0))}
        for category in found:
            kinds |= PLACES.get(category, set()) | PARTS.get(category, set())
            if category in ("", *PLACES):
                kinds.add("")
    return [word in chosen or category in kinds for word, category in enumerate(categories)]


def _things(categories: Sequence[str], rates: NDArray[np.floating]) -> list[int]:
    """The words of the most prominent category of thing that a class's images usually show."""
    for category in PROMINENCE:
        words = [word for word, other in enumerate(categories) if other == category]
        if usual := [word for word in words if rates[word] >= USUAL]:
            return usual
    return []


def _place(categories: Sequence[str], areas: NDArray[np.floating]) -> str:
    return max(("", *PLACES), key=lambda place: areas[np.array(categories) == place].sum())
