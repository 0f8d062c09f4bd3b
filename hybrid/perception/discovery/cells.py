"""Names for a family's cells, which are groups of its regions with one class and one look."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from hybrid.perception.discovery import naming
from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.clustering import Indexes
from hybrid.perception.discovery.features import Floats
from hybrid.perception.discovery.glossary import UNNAMED, Term

OWN_CLASS = 30
"""The odds by which a cell is likelier beforehand to show what its class is called."""
RARE = 0.08
"""Added to probabilities before their ratio is taken."""
SYNONYMS = 0.65
"""The overlap from which two kinds have the same names, or the same classes."""
SAME_CLASSES = 0.93


def name_cells(
    cells: list[Indexes],
    classes: NDArray[np.str_],
    telling: set[str],
    head: Term,
    believe: Callable[[Indexes], Floats],
    lexicon: naming.Lexicon,
) -> dict[Term, Indexes]:
    """The regions of one family's cells, by name. It is the main family of `telling` classes."""
    if not cells:
        return {}
    every = np.concatenate(cells)
    pools = {label: believe(every[classes[every] == label]) for label in np.unique(classes[every])}
    about = CATEGORIES[head.category]
    within = np.array(
        [t.category == head.category or t.general == about.whole != "" for t in lexicon.terms]
    )

    def shares(belief: Floats) -> Floats:
        return (
            lexicon.general(belief * within / (belief @ within + 1e-9))[lexicon.general_of] + RARE
        )

    # A glacier is a mountain too. What sets a class apart is the better name for it.
    usual = shares(believe(every))
    priors: dict[str, Floats] = {c: shares(pools[c]) / usual for c in pools if c in telling}
    meant = _class_names(pools, priors, head, lexicon)
    for label, term in meant.items():
        odds = OWN_CLASS * (1 if lexicon.is_class(label).any() else naming.EXPECTED)
        priors[label] *= np.where([t.general == term.general for t in lexicon.terms], odds, 1)
    fitting = lexicon.bears_out(head.category)
    kinds: dict[Term, Indexes] = {}
    for cell in cells:
        label, belief = classes[cell[0]], believe(cell)
        main = label in priors and (classes[cell] == label).all()
        term = lexicon.name(belief * priors[label] if main else belief, head.category) or UNNAMED
        if main and label in meant and meant[label].general == term.general:
            term = meant[label]
        elif not term.name and (head.category == "sky" or belief @ fitting > 0.5):
            # A car that is seen as its grille, or a sky as what is under it.
            term = lexicon.name(belief * within, head.category) or head
        kinds[term] = np.concatenate([kinds.get(term, cell[:0]), cell])
    return _merged(kinds, classes, bool(priors), believe, lexicon)


def _class_names(
    pools: dict[str, Floats], priors: dict[str, Floats], head: Term, lexicon: naming.Lexicon
) -> dict[str, Term]:
    """What each class of `priors` calls this family, whether or not its own name means anything."""
    names = {}
    for label, prior in priors.items():
        belief = pools[label] * prior * np.where(lexicon.is_class(label), OWN_CLASS, 1)
        if term := lexicon.name(belief, head.category):
            names[label] = term
    narrowed = {}
    for label, term in names.items():
        rivals = [pools[other] for other in names if other != label and names[other] == term]
        if rivals and lexicon.classes.get(label) != term:
            narrowed[label] = lexicon.narrower(term, pools[label], np.mean(rivals, 0))
    return names | narrowed


def _merged(
    kinds: dict[Term, Indexes],
    classes: NDArray[np.str_],
    telling: bool,
    believe: Callable[[Indexes], Floats],
    lexicon: naming.Lexicon,
) -> dict[Term, Indexes]:
    """The kinds, with those joined that nobody would tell apart, or that the model does not.

    "Sea" and "wave" are one thing, unless they are `telling`: subjects, of different classes.
    Sea and lake are two, but where they go with the same classes they are just water.
    """
    kinds, names = dict(kinds), np.unique(classes)
    # "Water" is a name that a person would say first, and "animal" is not.
    listed = {term.name for term in lexicon.terms} - {""}
    for small, large in combinations(sorted(kinds, key=lambda term: len(kinds[term])), 2):
        if not (small in kinds and large in kinds and small.name and large.name):
            continue
        pair = kinds[small], kinds[large]
        synonyms = naming.overlap(*(lexicon.general(believe(own)) for own in pair)) >= SYNONYMS
        together = naming.overlap(*((classes[own, None] == names).mean(0) for own in pair))
        broad = lexicon.broad(large.category)
        if synonyms and (not telling or together >= SYNONYMS):
            kinds[large] = np.concatenate([kinds[large], kinds.pop(small)])
        elif broad.name in listed and together >= SAME_CLASSES and len(set(names)) > 1:
            joined = np.concatenate([kinds.pop(large), kinds.pop(small)])
            term = large if len(pair[1]) >= 2 * len(pair[0]) else lexicon[broad.name]
            kinds[term] = np.concatenate([kinds.get(term, joined[:0]), joined])
    return kinds
