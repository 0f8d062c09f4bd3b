"""What the user is told of each group that was found: its name, its role and its examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from hybrid.perception.detectors.base import Word
from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.clustering import Indexes
from hybrid.perception.discovery.codebook import Codebook
from hybrid.perception.discovery.features import Floats
from hybrid.perception.discovery.glossary import UNNAMED, Term, is_mass
from hybrid.perception.discovery.naming import Lexicon, numbered
from hybrid.perception.discovery.outlines import Style, outline
from hybrid.perception.discovery.roles import subjects
from hybrid.perception.discovery.sheets import sheet
from hybrid.perception.discovery.telling import is_telling
from hybrid.perception.discovery.viewing import Opener
from hybrid.perception.discovery.words import Group, Words
from hybrid.progress import track

EXAMPLES = 12
ALWAYS = 0.9
LARGE = 0.1
"""A pattern with this share of all the photographs' area is a word, whatever it goes with."""


def describe(
    book: Codebook,
    terms: Sequence[Term],
    features: Floats,
    image: Opener,
    labels: Sequence[str],
    lexicon: Lexicon,
    rng: np.random.Generator,
) -> Words:
    """The words of a codebook, whose groups have these terms."""
    readings = [book.read(own) for own in track(features, "Finding regions")]
    areas = np.array([np.bincount(g, shares.mean(0), len(terms)) for g, shares in readings])
    styles = [_style(term, g < len(book.spots.cores)) for g, term in enumerate(terms)]

    @cache
    def outlined(number: int) -> Indexes:
        present, shares = readings[number]
        return present[outline(image(number), shares, [styles[g] for g in present])]

    for g in (g for g, style in enumerate(styles) if style == "border"):
        for i in np.flatnonzero(areas[:, g]):
            areas[i, g] *= g in outlined(i)  # Its pixels have the last word.
    # Among everyday things, odds and ends with no name are no word. The user may take them up.
    idle = [
        not own.any()
        or (
            (term == UNNAMED and style != "mark" and lexicon.everyday and own.mean() < LARGE)
            and not is_telling(own > 0, labels)
        )
        for term, style, own in zip(terms, styles, areas.T, strict=True)
    ]
    order = np.argsort(idle, kind="stable")
    found_as = dict(zip(order, numbered([terms[g].name for g in order]), strict=True))
    spots = len(book.spots.cores)
    parts = [_as_part(g, book, terms, features[areas[:, g] > 0]) for g in range(spots)]
    parts += [None] * (len(terms) - spots)
    overlaid = [s in ("mark", "border") and not part for s, part in zip(styles, parts, strict=True)]
    roles = [part or term for term, part in zip(terms, parts, strict=True)]
    subject = subjects(roles, areas, labels, lexicon.classes, overlaid)
    words: dict[str, Word] = {}
    groups = []
    for g, term in enumerate(track(terms, "Drawing examples")):
        # Two logos are two things, but the road and the houses of a street are not.
        name = term.name if term.name and styles[g] != "mark" else found_as[g]
        word = words.setdefault(name, Word(name, not subject[g], is_mass(term.name)))
        having = np.flatnonzero(areas[:, g]).tolist()
        shown = [(image(i), outlined(i) == g) for i in rng.permutation(having)[: EXAMPLES + 4]]
        examples = sheet([(picture, mask) for picture, mask in shown if mask.any()][:EXAMPLES])
        groups.append(
            Group(found_as[g], None if idle[g] else word, styles[g], (*having,), examples)
        )
    return Words(book, tuple(groups), len(features))


def _as_part(spot: int, book: Codebook, terms: Sequence[Term], having: Floats) -> Term | None:
    """A spot as the part of a thing, if it is no mark and always lies on one, as a wheel does."""
    if terms[spot].category in ("mark", "shape") or not len(having):
        return None
    wholes = dict(zip(book.kinds.families, terms[len(book.spots.cores) :], strict=True))
    under: list[str] = []
    for own in having[: 3 * EXAMPLES]:
        families, shares = book.families.regions(own)
        family = families[(book.spots.masks(own)[spot].ravel() @ shares).argmax()]
        whole = CATEGORIES[wholes[family].category]
        under += whole.parts[:1] if whole.countable else ()
    for category, count in Counter(under).items():
        if count >= ALWAYS * len(having[: 3 * EXAMPLES]):
            return replace(terms[spot], category=category)
    return None


def _style(term: Term, spot: bool) -> Style:
    if term.name == "border":
        return "border"
    if spot or term.category == "mark":
        return "mark"
    return "thing" if CATEGORIES[term.category].countable else "expanse"
