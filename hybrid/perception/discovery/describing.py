"""What the user is told of each group that was found: its name, its role and its examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from hybrid.perception.detectors.base import Word
from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.clustering import Indexes
from hybrid.perception.discovery.codebook import Codebook
from hybrid.perception.discovery.features import GRID, Floats
from hybrid.perception.discovery.glossary import UNNAMED, Term, is_mass
from hybrid.perception.discovery.naming import Lexicon, numbered
from hybrid.perception.discovery.outlines import Style, outline
from hybrid.perception.discovery.roles import subjects
from hybrid.perception.discovery.sheets import sheet
from hybrid.perception.discovery.survey import name_spot
from hybrid.perception.discovery.telling import is_telling
from hybrid.perception.discovery.twins import leaders
from hybrid.perception.discovery.viewing import Viewer
from hybrid.perception.discovery.words import Group, Words
from hybrid.perception.masks import Mask
from hybrid.progress import track

EXAMPLES = 12
ALWAYS = 0.9
LARGE = 0.1
"""A pattern with this share of all the photographs' area is a word, whatever it goes with."""


def describe(
    book: Codebook,
    terms: Sequence[Term],
    features: Floats,
    viewer: Viewer,
    labels: Sequence[str],
    lexicon: Lexicon,
    rng: np.random.Generator,
) -> Words:
    """The words of a codebook, whose groups have these terms."""
    image = viewer.image
    readings = [book.read(own) for own in track(features, "Finding regions")]
    areas = np.array([np.bincount(g, shares.mean(0), len(terms)) for g, shares in readings])
    spots, masks = len(book.spots.cores), _patches(readings, len(terms))
    terms = named_again(terms, spots, masks, viewer, lexicon)
    styles = [_style(term, g < spots) for g, term in enumerate(terms)]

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
    # A kind that a mark of its name always brings along is that mark again, with odds and ends.
    for spot, g in product(range(spots), range(spots, len(terms))):
        if terms[g].name and terms[g] == terms[spot] and styles[g] == "mark" and not idle[spot]:
            idle[g] |= bool(np.mean(areas[areas[:, spot] > 0, g] > 0) >= ALWAYS)
    order = np.argsort(idle, kind="stable")
    # Sentences show american_bulldog with a space, unless a word is spelt that way.
    spelt = {label.replace("_", " "): label for label in lexicon.classes if label.isidentifier()}
    spelt |= {label.lower(): label for label in lexicon.classes if " " in label}
    names = [spelt.get(term.name, term.name) for term in terms]
    found_as = dict(zip(order, numbered([names[g] for g in order]), strict=True))
    parts = [_as_part(g, book, terms, features[areas[:, g] > 0]) for g in range(spots)]
    parts += [None] * (len(terms) - spots)
    overlaid = [s in ("mark", "border") and not part for s, part in zip(styles, parts, strict=True)]
    roles = [part or term for term, part in zip(terms, parts, strict=True)]
    subject = subjects(roles, areas, labels, lexicon.classes, overlaid)
    marks = [g for g in range(spots) if overlaid[g] and styles[g] == "mark" and areas[:, g].any()]
    leader = [
        g if subject[g] and g not in marks else lead
        for g, lead in enumerate(_leaders(marks, terms, masks, viewer))
    ]
    words: dict[str, Word] = {}
    groups = []
    for g, lead in enumerate(track(leader, "Drawing examples")):
        # Two logos are two things, but the road and the houses of a street are not.
        name = names[lead] if names[lead] and styles[lead] != "mark" else found_as[lead]
        word = words.setdefault(name, Word(name, not subject[lead], is_mass(terms[lead].name)))
        having = np.flatnonzero(areas[:, g]).tolist()
        shown = [(image(i), outlined(i) == g) for i in rng.permutation(having)[: EXAMPLES + 4]]
        examples = sheet([(picture, mask) for picture, mask in shown if mask.any()][:EXAMPLES])
        groups.append(
            Group(found_as[g], None if idle[lead] else word, styles[g], (*having,), examples)
        )
    return Words(book, tuple(groups), len(features))


def named_again(
    terms: Sequence[Term], spots: int, masks: Mask, viewer: Viewer, lexicon: Lexicon
) -> list[Term]:
    """A kind may owe its name to a mark that it has since lost to one of the first `spots`."""
    marks = {term for term in terms[:spots] if _style(term, spot=False) == "mark"}
    return [
        name_spot(masks[g], viewer, lexicon) if g >= spots and term in marks else term
        for g, term in enumerate(terms)
    ]


def _patches(readings: Sequence[tuple[Indexes, Floats]], count: int) -> Mask:
    """Of each of so many groups, in each photograph."""
    masks = np.zeros((count, len(readings), GRID, GRID), bool)
    for number, (groups, shares) in enumerate(readings):
        np.logical_or.at(masks[:, number], groups, shares.T.reshape(-1, GRID, GRID) > 0.5)
    return masks


def _leaders(marks: Sequence[int], terms: Sequence[Term], masks: Mask, viewer: Viewer) -> list[int]:
    from hybrid.perception.discovery.networks import image_network

    close_ups = {g: image_network().embed(viewer.typical(masks[g])) for g in marks}
    return leaders(terms, masks, close_ups)


def _as_part(spot: int, book: Codebook, terms: Sequence[Term], having: Floats) -> Term | None:
    """A spot as the part of a thing, if it is no mark and always lies on one, as a wheel does."""
    if terms[spot].category in ("mark", "shape") or not len(having):
        return None
    wholes = dict(zip(book.kinds.families, terms[len(book.spots.cores) :], strict=True))
    under: list[str] = []
    for own in having[: 3 * EXAMPLES]:
        families, shares, _ = book.families.regions(own)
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
