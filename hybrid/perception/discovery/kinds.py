"""The kinds within each family: an animal is a cat or a dog, and water is a sea or a lake.

A whole region says more than its patches do, to either model. Regions are put in small cells, of
one class and one look. Each cell is named, and the cells with one name make a kind.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hybrid.perception.discovery import naming
from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.cells import name_cells
from hybrid.perception.discovery.clustering import Indexes, discriminant, k_means, logistic, means
from hybrid.perception.discovery.codebook import Families, Kinds, gains, looks
from hybrid.perception.discovery.features import WIDTH, Floats, unit
from hybrid.perception.discovery.glossary import Term
from hybrid.perception.discovery.roles import USUAL
from hybrid.perception.discovery.viewing import Viewer
from hybrid.progress import track

CELL = 24
"""About this many regions make a cell, and a family has about CELLS at most."""
CELLS = 8
VIEWS, MORE_VIEWED = 2.5, 32
"""Each cell is named from this many photographs, while no more than so many are needed."""
SHUFFLES = 500
SHRINKAGE, FIT = 3, 3
"""Classifiers of regions are held back far more than those of patches: there are few regions."""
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
        found = (families.regions(own) for own in track(features, "Finding regions"))
        owners, shares, cores = zip(*found, strict=True)
        return Regions(
            np.repeat(np.arange(len(owners)), [*map(len, owners)]),
            np.concatenate(owners),
            np.hstack(shares).T,
            np.concatenate([*map(looks, features, cores)]),
            np.concatenate([gains(np.log(own)) for own in shares]),
        )

    def areas(self, groups: Indexes, count: int) -> Floats:
        """For each image the share of each of `count` groups, given each region's group."""
        areas = np.zeros((self.images[-1] + 1, count), np.float32)
        np.add.at(areas, (self.images, groups), self.shares.mean(1))
        return areas


def find_kinds(
    regions: Regions,
    heads: Sequence[Term],
    apart: Collection[int],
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
        f in apart
        or not head.name
        or (head.category in ("mark", "backdrop", "sky") and f not in main.values())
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

    found: list[tuple[Term, int, Floats, float, Floats]] = []
    fewest, nothing = max(FEWEST * len(labels), 3), np.zeros(WIDTH, np.float32)
    for family, head in enumerate(heads):
        viewed = [cell for cell in cells.get(family, ()) if weight[cell].any()]
        telling = {label for label in main if main[label] == family}
        kinds = name_cells(viewed, classes, telling, head, believe, lexicon)
        commonest = max(kinds, key=lambda term: len(kinds[term]), default=head)
        fitted = _fitted(regions.looks, kinds, fewest, rng) or {commonest: (nothing, 0, nothing)}
        found += ((term, family, *own) for term, own in fitted.items())
    names, owners, *arrays = zip(*found, strict=True)
    weights, biases, centres = (np.array(each, np.float32) for each in arrays)
    return Kinds(weights.T, biases, np.array(owners), centres), list(names)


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


def _classifier(rows: Floats, labels: Indexes, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The sum of two: one is steady where kinds are far apart, and one heeds where they meet."""
    both = discriminant(rows, labels, SHRINKAGE, rng), logistic(rows, labels, FIT)
    spreads = [np.sqrt((rows @ weights + biases).var(1).mean()) + 1e-9 for weights, biases in both]
    weights, biases = (a / spreads[0] + b / spreads[1] for a, b in zip(*both, strict=True))
    return weights, biases


def _fitted(
    looks: Floats, kinds: dict[Term, Indexes], fewest: float, rng: np.random.Generator
) -> dict[Term, tuple[Floats, float, Floats]]:
    """The weights, bias and mean look of each kind that enough regions really look like."""
    kinds = {term: rows for term, rows in kinds.items() if len(rows) >= fewest}
    while len(kinds) > 1:
        rows = looks[np.concatenate([*kinds.values()])]
        labels = np.repeat(np.arange(len(kinds)), [*map(len, kinds.values())])
        weights, biases = _classifier(rows, labels, rng)
        counts = np.bincount((rows @ weights + biases).argmax(1), minlength=len(kinds))
        if counts.min() >= fewest:
            fitted = zip(weights.T, biases, means(rows, labels), strict=True)
            return dict(zip(kinds, fitted, strict=True))
        del kinds[[*kinds][counts.argmin()]]
    return {}
