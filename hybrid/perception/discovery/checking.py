"""Holding names to the regions that bear them, each of which is named on its own."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.codebook import Families, Kinds
from hybrid.perception.discovery.families import Cluster
from hybrid.perception.discovery.features import Floats
from hybrid.perception.discovery.finding import classifier
from hybrid.perception.discovery.glossary import UNNAMED, Term
from hybrid.perception.discovery.kinds import Regions
from hybrid.perception.discovery.naming import SURE, Lexicon
from hybrid.perception.discovery.telling import is_telling
from hybrid.perception.discovery.viewing import Viewer

AGREES = 0.3
"""The probability of its family's category from which a region bears its name out."""
BORNE_OUT = 1.5
"""How far the agreement of a family's regions must add up beyond that."""
BROAD = 0.45
"""The mean probability that a category needs among some regions, to give them its broad name."""
LEAKED = 0.2
"""The odds, beforehand, that an expanse is the same as a thing beside it."""
BLANK = ("sky", "backdrop")
"""These cannot be named from a whole photograph, and were named on their own."""


def verified(
    joined: Sequence[Sequence[Cluster]],
    apart: Collection[int],
    features: Floats,
    labels: Sequence[str],
    viewer: Viewer,
    lexicon: Lexicon,
) -> tuple[Families, list[Term]]:
    """The families' classifier and names. Those that were set `apart` stay as they are.

    Clusters are named from their clearest examples. Where a family's fainter regions are something
    else, its cost rises above theirs; and where most are, it loses its name.
    """
    families = classifier(joined, apart, features, labels)
    heads = [family[0].term for family in joined]
    regions = Regions.of(families, features[[*viewer.views]])
    regions = replace(regions, images=np.array([*viewer.views])[regions.images])
    _, beliefs = _believed(regions, heads, viewer, lexicon)
    costs, doubts, names = families.costs.copy(), families.doubts.copy(), list(heads)
    for family, head in enumerate(heads):
        own = np.flatnonzero(regions.families == family)
        if head.category in (*BLANK, "mark") or family in apart or not head.name or not len(own):
            continue
        own = own[np.argsort(-regions.gains[own], kind="stable")]
        total = np.cumsum(beliefs[own] @ lexicon.bears_out(head.category) - AGREES)
        last = total.argmax()
        if total[last] < min(BORNE_OUT, AGREES * len(own)):
            names[family] = UNNAMED
        elif total[last] - total[-1] > 3 * AGREES:
            costs[family] = max(costs[family], np.sqrt(regions.gains[own[last : last + 2]].prod()))
            doubts[family] = 1
    return replace(families, costs=costs, doubts=doubts), names


def borne_out(
    regions: Regions,
    kinds: Kinds,
    terms: Sequence[Term],
    heads: Sequence[Term],
    apart: Collection[int],
    labels: Sequence[str],
    viewer: Viewer,
    lexicon: Lexicon,
) -> list[Term]:
    """The kinds' names, held to the regions that they ended up with.

    The mean look of cows, cats and elephants may be a cow, but few of them are: they are animals.
    The families that were set `apart` come last, and take no name that another kind has.
    """
    viewed, beliefs = _believed(regions, heads, viewer, lexicon)
    of = kinds.of(regions.families, regions.looks)
    sizes = np.sqrt(regions.shares[viewed].mean(1))
    names: list[Term] = []
    for kind, (term, family) in enumerate(zip(terms, kinds.families, strict=True)):
        head, weights = heads[family], sizes[of[viewed] == kind]
        # One more region, which bears out nothing, makes a name need several.
        total = weights.sum() * (1 + 1 / max(len(weights), 1)) + 1e-9
        belief = weights @ beliefs[of[viewed] == kind] / total
        telling = is_telling(np.isin(range(len(labels)), regions.images[of == kind]), labels)
        settled = term.category in BLANK or term.name == "border"
        if family in apart:
            term = _part(head, belief, names, lexicon)
        elif not (settled or (term.category == "mark" and telling)):
            # A thing lends its name to what is around it.
            things = (t for t in terms if CATEGORIES[t.category].countable)
            lent = {t.general for t in things if t.category != head.category}
            belief *= [t.general not in lent for t in lexicon.terms]
            term = _fitting(term, head, belief, telling, lexicon)
        names.append(term)
    return names


def _fitting(term: Term, head: Term, belief: Floats, telling: bool, lexicon: Lexicon) -> Term:
    """The name as it is if that fits, or else a better one, a broader one or none.

    A name that is `telling` says what sets a class apart, and need not be the likeliest.
    """
    alike = [term.name in (t.name, t.general) for t in lexicon.terms]
    if term.name and belief @ alike >= (
        SURE / 4 if telling and term.name == term.general else SURE
    ):
        return term
    if better := lexicon.likeliest(belief, SURE):
        return better
    # With no family's name to go by, the category's kin cannot speak for it.
    category = (head if head.name else lexicon.generals[lexicon.general(belief).argmax()]).category
    own = (category, *CATEGORIES[category].parts)
    fitting = lexicon.bears_out(category) & [
        bool(head.name) or t.category in own for t in lexicon.terms
    ]
    return lexicon.broad(category) if lexicon.everyday and belief @ fitting >= BROAD else UNNAMED


def _part(head: Term, belief: Floats, taken: Sequence[Term], lexicon: Lexicon) -> Term:
    """The likeliest name of a part that is not taken. Its regions look most like their whole.

    A piece of a thing is not another thing: the stripes of a cat are no tiger.
    """
    about = CATEGORIES[head.category]
    categories = about.parts if about.countable and about.parts else (*about.parts, head.category)
    names = {term.general for term in taken}
    free = [term.category in categories and term.general not in names for term in lexicon.terms]
    return lexicon.likeliest(belief * free, SURE / 2) or replace(UNNAMED, category=categories[0])


def _believed(
    regions: Regions, heads: Sequence[Term], viewer: Viewer, lexicon: Lexicon
) -> tuple[NDArray[np.bool_], Floats]:
    """Which regions were viewed, and the belief of each of those.

    An expanse is unlikely to be a thing that has a region of its own in the same photograph.
    """
    seen, viewed = viewer.regions(regions.images, regions.shares)
    beliefs = lexicon.beliefs(seen[viewed])
    images, families = regions.images[viewed], regions.families[viewed]
    things = np.array([CATEGORIES[head.category].countable for head in heads])
    names = np.array([lexicon.bears_out(head.category) for head in heads])
    for row in np.flatnonzero(~things[families]):
        beside = families[(images == images[row]) & things[families]]
        beliefs[row, names[beside].any(0)] *= LEAKED
    return viewed, beliefs / beliefs.sum(1, keepdims=True)
