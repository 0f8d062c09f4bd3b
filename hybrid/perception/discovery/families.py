"""Joining clusters of patches into families, by their names and by where they lie."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components

from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.clustering import Indexes
from hybrid.perception.discovery.features import GRID, Floats, unit
from hybrid.perception.discovery.glossary import Term
from hybrid.perception.discovery.naming import overlap
from hybrid.perception.masks import Mask

CONFUSED = 0.55
"""Two clusters are one thing if their names' probabilities overlap this much."""
ATTACHED = 0.7
"""A part touches its whole in this share of its photographs."""
THIN = 0.2
"""With less than this share of its patches inside its own regions, a cluster is an outline."""
PATTERNS = 8
"""The most families that are made of clusters with no name."""


@dataclass(frozen=True, slots=True, eq=False)
class Cluster:
    """Patches that are alike."""

    weights: Floats
    bias: float
    masks: Mask
    """Where it is in each photograph."""
    clarity: Floats
    """How well each photograph shows it, from 0 to 1."""
    belief: Floats
    """The probability of each general name."""
    term: Term

    @property
    def high(self) -> bool:
        """Whether it lies mostly in the upper half of photographs."""
        return bool(self.masks[:, : GRID // 2].sum() > 0.85 * self.masks.sum())

    @property
    def thin(self) -> bool:
        """Whether it is mere edges and specks."""
        masks = self.masks[self.clarity > 0.25]
        inside = ndimage.binary_opening(masks, np.ones((1, 3, 3)))
        return bool(inside.sum() <= THIN * masks.sum())


def join(clusters: Sequence[Cluster]) -> list[list[Cluster]]:
    """The families. The first cluster of each has the family's category."""
    # An overcast sky is a white backdrop to look at, but it is on top, in photographs with skies.
    if sky := next((c.term for c in clusters if c.term.category == "sky"), None):
        clusters = [
            replace(c, term=sky) if c.term.category == "backdrop" and c.high else c
            for c in clusters
        ]
    # The rim of sky around a dog is blank too, but it is only an outline.
    named = [c for c in clusters if c.term.name and not (c.term.category == "backdrop" and c.thin)]
    alike = np.array([[_one_thing(a, b) for a in named] for b in named])
    families = _grouped(named, connected_components(alike)[1]) if named else []
    # Parts go to the most prominent whole first.
    families.sort(key=lambda family: [*CATEGORIES].index(family[0].term.category))
    for whole in families:
        parts = CATEGORIES[whole[0].term.category].parts if whole else ()
        for other in families:
            for part in [c for c in other if other is not whole and c.term.category in parts]:
                if whole[0].term.category != part.term.category and _touch(part, whole):
                    other.remove(part)
                    whole.append(part)
    # Outlines with no name are left out, and their patches go to one side or the other.
    rest = [c for c in clusters if not c.term.name and not c.thin]
    if not named and not rest:
        rest = list(clusters)
    labels = np.zeros(len(rest), np.int64)
    if len(rest) > 1:
        tree = hierarchy.ward(unit(np.array([c.weights for c in rest]) - _mean_weights(clusters)))
        labels = hierarchy.fcluster(tree, PATTERNS, "maxclust")
    return [family for family in families if family] + _grouped(rest, labels)


def details(families: Sequence[Sequence[Cluster]], within: Collection[int]) -> list[list[Cluster]]:
    """What could be set apart from some families: each named part, and each other cluster."""
    found: dict[object, list[Cluster]] = {}
    parts = {p for family in within for p in CATEGORIES[families[family][0].term.category].parts}
    for family, (head, *others) in enumerate(families):
        if family not in within and head.term.category not in parts:
            continue
        for cluster in (head, *others) if others else ():
            part = cluster.term.category != head.term.category
            found.setdefault(cluster.term if part else cluster, []).append(cluster)
    return list(found.values())


def set_apart(
    families: Sequence[Sequence[Cluster]], apart: Sequence[Sequence[Cluster]]
) -> list[list[Cluster]]:
    """The families, and after them some of their details as families of their own."""
    moved = [cluster for detail in apart for cluster in detail]
    rest = ([cluster for cluster in family if cluster not in moved] for family in families)
    return [list(family) for family in (*rest, *apart) if family]


def _one_thing(a: Cluster, b: Cluster) -> bool:
    return a.term.category == b.term.category and (
        CATEGORIES[a.term.category].blends
        or a.term == b.term
        or overlap(a.belief, b.belief) >= CONFUSED
    )


def _touch(part: Cluster, whole: Sequence[Cluster]) -> bool:
    near = ndimage.maximum_filter(np.any([cluster.masks for cluster in whole], 0), (1, 3, 3))
    touching = (near & part.masks).reshape(-1, GRID * GRID).any(1)
    return bool(np.average(touching, weights=part.clarity + 1e-9) >= ATTACHED)


def _mean_weights(clusters: Sequence[Cluster]) -> Floats:
    return np.mean([cluster.weights for cluster in clusters], 0)


def _grouped(clusters: Sequence[Cluster], labels: Indexes) -> list[list[Cluster]]:
    return [
        [clusters[int(i)] for i in np.flatnonzero(labels == label)] for label in np.unique(labels)
    ]
