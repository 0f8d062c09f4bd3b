"""Which words are the subject: what the model's classes are classes of."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.glossary import Term

USUAL = 0.6
"""A class's subject is in at least this share of its images."""
SOME = 0.15
"""Enough for a word of the class's own name, or a close one."""
SCENERY = 0.25
"""With less of their area in scenery, the images are not of places."""

Areas = NDArray[np.floating]


def subjects(
    terms: Sequence[Term], areas: Areas, labels: Sequence[str], meant: Mapping[str, Term]
) -> list[bool]:
    """For each word, whether it is the subject.

    `areas` has each word's share of each image, `labels` each image's class, and `meant` what the
    classes' names mean, where they may mean anything. A class's subject is the word of its name,
    or else the most prominent thing that its images usually show, or else their scenery.
    """
    own = {label: areas[np.array(labels) == label] for label in dict.fromkeys(labels)}
    named = {label: _named(terms, (own[label] > 0).mean(0), meant.get(label)) for label in own}
    things = {label: named[label] or _things(terms, (own[label] > 0).mean(0)) for label in own}
    places = {label: _place(terms, own[label].mean(0)) for label in own}
    # Where only one class of two shows a thing, that thing merely accompanies a landscape.
    showing = np.mean([any(_is_thing(terms[word]) for word in things[label]) for label in labels])
    if showing < USUAL:
        things |= {label: [] for label in own if not named[label] and places[label]}
    chosen = {word for words in things.values() for word in words}
    of_things = any(_is_thing(terms[word]) or terms[word].category == "mark" for word in chosen)
    kinds: set[str] = set()
    for label, words in things.items():
        for word in words:
            category = CATEGORIES[terms[word].category]
            # A church among dogs and lorries is a thing, and the sky above it is background.
            kinds.update(category.parts, () if showing >= USUAL else category.setting)
        if not words and not of_things:
            kinds.update(CATEGORIES[places[label] or "unnamed"].setting)
    return [word in chosen or term.category in kinds for word, term in enumerate(terms)]


def _is_thing(term: Term) -> bool:
    return CATEGORIES[term.category].countable


def _named(terms: Sequence[Term], rates: Areas, meant: Term | None) -> list[int]:
    """The words that a class is called after."""
    if meant is None:
        return []
    same = [w for w, term in enumerate(terms) if term.name in (meant.name, meant.general)]
    if same or not meant.listed:
        return same
    return [w for w, t in enumerate(terms) if t.category == meant.category and rates[w] >= USUAL]


def _things(terms: Sequence[Term], rates: Areas) -> list[int]:
    """The words of the most prominent category of thing that a class's images usually show."""
    for name, category in CATEGORIES.items():
        words = [w for w, term in enumerate(terms) if term.category == name and rates[w] >= SOME]
        if category.countable and rates[words].sum() >= USUAL:
            return [word for word in words if rates[word] >= rates[words].max() / 2]
    return []


def _place(terms: Sequence[Term], areas: Areas) -> str | None:
    """The category of scenery that covers most."""
    covered = {
        name: areas[[term.category == name for term in terms]].sum()
        for name, category in CATEGORIES.items()
        if category.setting
    }
    return max(covered, key=covered.__getitem__) if sum(covered.values()) >= SCENERY else None
