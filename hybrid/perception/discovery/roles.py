"""Which words are the subject: what the model's classes are classes of."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.glossary import Term

USUAL = 0.6
"""A class's subject is in at least this share of its images."""
SOME = 0.15
"""A word in fewer of them is not even one of its subjects."""
FEWEST = 5
"""Images of a class, for its subject to be guessed from them."""
SCENERY = 0.25
"""With less of their area in scenery, the images are not of places."""

Shares = NDArray[np.floating]
"""One for each word."""


def subjects(
    terms: Sequence[Term],
    areas: NDArray[np.floating],
    labels: Sequence[str],
    meant: Mapping[str, Term],
    overlaid: Sequence[bool],
) -> list[bool]:
    """For each word, whether it is the subject.

    `areas` has each word's share of each image, `labels` each image's class, and `meant` what the
    classes' names mean, where they may mean anything. A class's subject is the word of its name,
    or else the most prominent thing that its images usually show, or else their scenery. What is
    `overlaid` on the photographs is the subject only of a class that is named after it.
    """
    # Kinds with one name are one word, and have one role.
    keys = [w if overlaid[w] else term.name or w for w, term in enumerate(terms)]
    firsts = [*map(keys.index, keys)]
    areas = areas @ np.eye(len(terms))[firsts]
    own = {label: areas[np.array(labels) == label] * ~np.array(overlaid) for label in {*labels}}
    rates = {label: (own[label] > 0).mean(0) for label in own}
    common = [label for label in own if len(own[label]) >= FEWEST] or list(own)
    named = {label: _named(terms, rates[label], meant.get(label)) for label in own}
    shared = _things(terms, np.min([rates[label] for label in common], 0))
    peculiar = {c: rates[c] * ((own[c] > 0).sum(0) >= USUAL * (areas > 0).sum(0)) for c in own}
    guessed = {c: _guess(terms, shared, peculiar[c], rates[c]) for c in common if not named[c]}
    found = named | guessed
    of_things = np.mean([any(_is_thing(terms[w]) for w in found[c]) for c in labels if c in common])
    chosen = {word for words in named.values() for word in words}
    categories: set[str] = set()
    for label, words in guessed.items():
        place = _place(terms, own[label].mean(0))
        if of_things >= USUAL:
            # A church among dogs and lorries is a thing, and the sky above it is background.
            chosen.update(words or np.flatnonzero(peculiar[label] >= USUAL / 2).tolist())
        elif place and not any(_is_thing(terms[w]) or overlaid[w] for w in chosen):
            # Where only one class of two shows a thing, it merely accompanies a landscape.
            categories.update(CATEGORIES[place].setting)
        else:
            chosen.update(words)
    for category in (CATEGORIES[terms[word].category] for word in chosen):
        categories.update(category.parts, category.setting if of_things < USUAL else ())
    # A lynx where there is no cat is taken for the subject; beside a cat, it is another animal.
    lacking = ~(areas[:, sorted(chosen)] > 0).any(1)
    standing_in = (areas[lacking] > 0).sum(0) > USUAL * (areas > 0).sum(0)
    alike = {terms[word].category for word in chosen}
    return [
        word in chosen
        or (terms[word].category in categories and not overlaid[word])
        or (terms[word].category in alike and bool(standing_in[word]) and not overlaid[word])
        for word in firsts
    ]


def _is_thing(term: Term) -> bool:
    return CATEGORIES[term.category].countable


def _named(terms: Sequence[Term], rates: Shares, meant: Term | None) -> list[int]:
    """The words that a class is called after."""
    if meant is None:
        return []
    same = [w for w, term in enumerate(terms) if term.name in (meant.name, meant.general)]
    if same or not meant.listed:
        return same
    return [w for w, t in enumerate(terms) if t.category == meant.category and rates[w] >= USUAL]


def _guess(terms: Sequence[Term], shared: list[int], peculiar: Shares, rates: Shares) -> list[int]:
    """The thing that all classes show, unless one of a class's own is as prominent."""
    own = _things(terms, peculiar) or _things(terms, rates)
    rank = [*CATEGORIES].index
    if shared and own and rank(terms[own[0]].category) > rank(terms[shared[0]].category):
        return shared
    return own or shared


def _things(terms: Sequence[Term], rates: Shares) -> list[int]:
    """The words of the most prominent category of thing that some images usually show."""
    for name, category in CATEGORIES.items():
        words = [w for w, term in enumerate(terms) if term.category == name and rates[w] >= SOME]
        if category.countable and rates[words].sum() >= USUAL:
            return [word for word in words if rates[word] >= rates[words].max() / 2]
    return []


def _place(terms: Sequence[Term], areas: Shares) -> str | None:
    """The category of scenery that covers most."""
    covered = {
        name: areas[[term.category == name for term in terms]].sum()
        for name, category in CATEGORIES.items()
        if category.setting
    }
    return max(covered, key=covered.__getitem__) if sum(covered.values()) >= SCENERY else None
