"""The kinds within each family: an animal is a cat or a dog, and water is a sea or a lake.

A whole region says more than its patches do, to either model. Regions are put in small cells, of
one class and one look. Each cell is named, and the cells with one name make a kind.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from hybrid.perception.discovery import naming
from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.clustering import Indexes, discriminant, k_means
from hybrid.perception.discovery.codebook import Families, Kinds, gains, looks
from hybrid.perception.discovery.features import WIDTH, Floats, unit
from hybrid.perception.discovery.glossary import UNNAMED, Term
from hybrid.perception.discovery.roles import USUAL
from hybrid.perception.discovery.viewing import Viewer
from hybrid.progress import track

CELL = 24
"""About this many regions make a cell, and a family has about CELLS at most."""
CELLS = 8
VIEWS, MORE_VIEWED = 2.5, 32
"""Each cell is named from this many photographs, while no more than so many are needed."""
OWN_CLASS = 4
"""The odds by which a cell is likelier beforehand to show what its class is called."""
RARE = 0.08
"""Added to probabilities before their ratio is taken."""
SYNONYMS = 0.65
"""The overlap from which two kinds have the same names, or the same classes."""
SAME_CLASSES = 0.93
SHUFFLES = 500
SHRINKAGE = 3
"""Far more than for patches: there are fewer regions than dimensions."""
FEWEST = 0.025
"""A kind is in at least this share of the photographs."""


@dataclass(frozen=True, slots=True, eq=False)
class Regions:
    """Every region of every photograph."""

    images: Indexes
    families: Indexes
    shares: Floats
    looks: Floats
    gains: Floats

    @staticmethod
    def of(families: Families, features: Floats) -> "Regions":
        """Those that a classifier finds."""
        found = [families.regions(own) for own in track(features, "Finding regions")]
        return Regions(
            np.repeat(np.arange(len(found)), [len(owners) for owners, _ in found]),
            np.concatenate([owners for owners, _ in found]),
            np.concatenate([shares.T for _, shares in found]),
            np.concatenate([looks(f, own) for f, (_, own) in zip(features, found, strict=True)]),
            np.concatenate([gains(np.log(shares)) for _, shares in found]),
        )

    def areas(self, groups: Indexes, count: int) -> Floats:
        """For each image the share of each of `count` groups, given each region's group."""
        areas = np.zeros((self.images[-1] + 1, count), np.float32)
        np.add.at(areas, (self.images, groups), self.shares.mean(1))
        return areas


def find_kinds(
    regions: Regions,
    heads: Sequence[Term],
    labels: Sequence[str],
    viewer: Viewer,
    lexicon: naming.Lexicon,
    rng: np.random.Generator,
) -> tuple[Kinds, list[Term]]:
    """The classifier of regions, and each kind's name. `heads` has a name for each family."""
    classes = np.array(labels)[regions.images]
    main = main_families(regions, heads, labels)
    # Whole photographs say little about marks and blank regions, which were named on their own.
    settled = [
        not head.name or (head.category in ("mark", "backdrop", "sky") and f not in main.values())
        for f, head in enumerate(heads)
    ]
    heads = [lexicon["sky"] if head.category == "sky" else head for head in heads]
    cells = {f: _cells(regions, f, classes, rng) for f in range(len(heads)) if not settled[f]}
    areas = regions.shares.mean(1)
    clarity = np.zeros((len(labels), sum(map(len, cells.values()))), np.float32)
    for column, cell in zip(clarity.T, (c for own in cells.values() for c in own), strict=True):
        np.maximum.at(
            column, regions.images[cell], np.minimum(areas[cell] / np.median(areas[cell]), 1)
        )
    viewer.cover(clarity, VIEWS, MORE_VIEWED)
    seen, looked_at = viewer.regions(regions.images, regions.shares)
    weight = np.sqrt(areas) * looked_at

    def believe(members: Indexes) -> Floats:
        """The probability of each term for some regions of one family."""
        total = weight[members] @ seen[members] / (weight[members].sum() + 1e-9)
        return lexicon.beliefs(total)

    found: list[tuple[Floats, float, int, Term]] = []
    fewest = max(FEWEST * len(labels), 3)
    for family, head in enumerate(heads):
        own = np.flatnonzero(regions.families == family)
        viewed = [cell for cell in cells.get(family, ()) if weight[cell].any()]
        telling = {label for label in main if main[label] == family}
        kinds = _named(viewed, classes, telling, head, believe, lexicon)
        weights, biases, terms = _fitted(regions.looks, own, kinds, fewest, rng)
        if len(terms) < 2:
            term = max(kinds, key=lambda term: len(kinds[term]), default=head)
            found.append((np.zeros(WIDTH, np.float32), 0, family, term))
        else:
            found += zip(weights.T, biases, [family] * len(terms), terms, strict=True)
    *arrays, names = zip(*found, strict=True)
    weights, biases = (np.array(each, np.float32).T for each in arrays[:2])
    return Kinds(weights, biases, np.array(arrays[2])), list(names)


def main_families(regions: Regions, heads: Sequence[Term], labels: Sequence[str]) -> dict[str, int]:
    """The family that each class's photographs are of: its first usual thing, or its largest."""
    classes = np.array(labels)[regions.images]
    return {label: _main(regions, heads, classes == label) for label in sorted(set(labels))}


def _main(regions: Regions, heads: Sequence[Term], own: NDArray[np.bool_]) -> int:
    families, images = regions.families[own], regions.images[own]
    areas = np.bincount(families, regions.shares[own].mean(1), len(heads))
    areas[[head.category in ("sky", "backdrop") for head in heads]] /= 2
    usual = [len(set(images[families == f])) >= USUAL * len(set(images)) for f in range(len(heads))]
    things = [f for f, head in enumerate(heads) if usual[f] and CATEGORIES[head.category].countable]
    return things[0] if things else int(areas.argmax())


def _named(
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
    within = np.array([term.category == head.category for term in lexicon.terms])

    def shares(belief: Floats) -> Floats:
        return (
            lexicon.general(belief * within / (belief @ within + 1e-9))[lexicon.general_of] + RARE
        )

    # A glacier is a mountain too. What sets a class apart is the better name for it.
    usual = shares(believe(every))
    priors = {
        label: shares(own) / usual * np.where(lexicon.is_class(label), OWN_CLASS, 1)
        for label, own in pools.items()
    }
    taken = {c: lexicon.name(pools[c] * priors[c], head.category) for c in telling if c in pools}
    broad, fitting = CATEGORIES[head.category].broad, lexicon.bears_out(head.category)
    kinds: dict[Term, Indexes] = {}
    for cell in cells:
        label = classes[cell[0]]
        main = label in taken and (classes[cell] == label).all()
        belief = believe(cell) * (priors[label] if main else 1)
        term = lexicon.name(belief, head.category) or UNNAMED
        if not term.name and (head.category == "sky" or believe(cell) @ fitting > 0.5):
            # A car that is seen as its grille, or a sky as what is under it.
            own = belief * within
            term = lexicon[broad] if broad else lexicon.name(own, head.category) or head
        rivals = [pools[other] for other in taken if other != label and taken[other] == term]
        if rivals and term.name and main and lexicon.classes.get(label) != term:
            term = lexicon.narrower(term, belief, pools[label], np.mean(rivals, 0))
        kinds[term] = np.concatenate([kinds.get(term, cell[:0]), cell])
    return _merged(kinds, classes, bool(taken), believe, lexicon)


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
    for small, large in combinations(sorted(kinds, key=lambda term: len(kinds[term])), 2):
        if not (small in kinds and large in kinds and small.name and large.name):
            continue
        pair = kinds[small], kinds[large]
        synonyms = naming.overlap(*(lexicon.general(believe(own)) for own in pair)) >= SYNONYMS
        together = naming.overlap(*((classes[own, None] == names).mean(0) for own in pair))
        broad = CATEGORIES[large.category].broad
        if synonyms and (not telling or together >= SYNONYMS):
            kinds[large] = np.concatenate([kinds[large], kinds.pop(small)])
        elif broad and together >= SAME_CLASSES and len(set(names)) > 1:
            joined = np.concatenate([kinds.pop(large), kinds.pop(small)])
            term = large if len(pair[1]) >= 2 * len(pair[0]) else lexicon[broad]
            kinds[term] = np.concatenate([kinds.get(term, joined[:0]), joined])
    return kinds


def _cells(
    regions: Regions, family: int, classes: Indexes, rng: np.random.Generator
) -> list[Indexes]:
    own = np.flatnonzero(regions.families == family)
    if not len(own):
        return []
    size = max(CELL, len(own) / CELLS)
    apart = [c for c in np.unique(classes[own]) if _differ(regions.looks[own], classes[own] == c)]
    pools = np.where(np.isin(classes[own], apart), classes[own], "")
    cells = []
    for pool in np.unique(pools):
        members = own[pools == pool]
        points = unit(regions.looks[members] - regions.looks[members].mean(0))
        nearest = (points @ k_means(points, int(len(members) / size + 1), rng).T).argmax(1)
        cells += [members[nearest == cell] for cell in np.unique(nearest)]
    return cells


def _differ(looks: Floats, own: NDArray[np.bool_]) -> bool:
    """Whether one class's regions really look unlike the rest.

    Cells of one class each would otherwise learn by heart the answers of a model that has no rule.
    """
    if min(own.sum(), (~own).sum()) < CELL // 3:
        return bool(own.sum() >= CELL // 3)
    centred = looks - looks.mean(0)
    alike = centred @ centred.T
    np.fill_diagonal(alike, 0)
    shuffled = np.random.default_rng(0).permuted(
        np.tile(np.array(own, np.float32), (SHUFFLES, 1)), axis=1
    )
    return bool(own @ alike @ own > ((shuffled @ alike) * shuffled).sum(1).max())


def _fitted(
    looks: Floats, own: Indexes, kinds: dict[Term, Indexes], fewest: float, rng: np.random.Generator
) -> tuple[Floats, Floats, list[Term]]:
    """A classifier of a family's regions, from the names of some of them.

    It is fitted again to its own answers, so that looks decide and the model's classes do not.
    """
    terms = list(kinds)
    rows = np.concatenate([own[:0], *kinds.values()])
    labels = np.repeat(np.arange(len(terms)), np.array([*map(len, kinds.values())], np.int64))
    weights = biases = np.zeros(0, np.float32)
    for _ in range(3):
        kept = np.flatnonzero(np.bincount(labels, minlength=1) >= fewest)
        if len(kept) < 2:
            return weights, biases, []
        used = np.isin(labels, kept)
        weights, biases = discriminant(looks[rows[used]], labels[used], SHRINKAGE, rng)
        rows, labels = own, kept[(looks[own] @ weights + biases).argmax(1)]
    return weights, biases, [terms[label] for label in kept]
