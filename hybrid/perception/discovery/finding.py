"""Learning to find the families' regions in any photograph."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.clustering import logistic
from hybrid.perception.discovery.codebook import Families, gains
from hybrid.perception.discovery.families import Cluster
from hybrid.perception.discovery.features import WIDTH, Floats
from hybrid.perception.discovery.kinds import Regions
from hybrid.perception.discovery.telling import dividing
from hybrid.progress import track

FAINT = 0.1
"""A region is noise if it gains less than this share of what its family typically does."""
FAINTEST = 20
"""Or less than this, which is about one clear patch."""
ROUNDS = 2
PATCHES = 8
"""Of each region, whatever its size, so that small things count as much as large ones."""
CLUSTERS, REGRESSION = 1 / 3, 2
"""The weights of the two opinions."""


def sharpened(families: Sequence[Sequence[Cluster]], features: Floats) -> list[list[Cluster]]:
    """The same families, better told from each other.

    A cluster knows only its usual look: it loses a small bee to the flower under it, and the
    paper around an ant may have joined the ants. So a logistic regression learns what tells the
    families' regions apart, and its opinion is added to each of their clusters'.
    """
    found = [*map(list, families)]
    for _ in track(range(ROUNDS), "Finding regions"):
        weights, biases = _regression(_families(found, features), features)
        found = [
            [
                replace(
                    cluster,
                    weights=CLUSTERS * cluster.weights + REGRESSION * weight,
                    bias=CLUSTERS * cluster.bias + REGRESSION * bias,
                )
                for cluster in family
            ]
            for family, weight, bias in zip(families, weights.T, biases, strict=True)
        ]
    return found


def classifier(
    families: Sequence[Sequence[Cluster]],
    apart: Collection[int],
    features: Floats,
    labels: Sequence[str],
) -> Families:
    """What finds these families, of which some are parts that were set `apart`.

    Every car has something like a door. A part is there from where that tells the classes.
    """
    found = _families(families, features)
    if not apart:
        return found
    costs, doubts = found.costs.copy(), found.doubts.copy()
    # Only the clusters tell a part from its whole.
    costs[[*apart]], doubts[[*apart]] = CLUSTERS * FAINTEST, 1
    regions = Regions.of(replace(found, costs=costs, doubts=doubts), features)
    best = np.zeros((len(costs), len(features)), np.float32)
    np.maximum.at(best, (regions.families, regions.images), regions.gains)
    for part in apart:
        costs[part] = max(costs[part], dividing(best[part], labels))
    return replace(found, costs=costs, doubts=doubts)


def _families(families: Sequence[Sequence[Cluster]], features: Floats) -> Families:
    clusters = [cluster for family in families for cluster in family]
    weights = np.stack([cluster.weights for cluster in clusters], 1)
    biases = np.array([cluster.bias for cluster in clusters], np.float32)
    starts = np.cumsum([0, *map(len, families[:-1])])
    countable = np.array([CATEGORIES[family[0].term.category].countable for family in families])
    free = Families(weights, biases, starts, np.ones(len(families), np.float32), countable)
    # A small dog is still a dog, but faint text is mostly not there.
    marks = np.array([family[0].term.category == "mark" for family in families])
    leniency = np.select([countable, marks], [0.3, 3], 1)
    gained = np.stack([gains(scores) for scores in free.scores(features)])
    # The mean of logarithms, by gain: a few very large regions do not outweigh the many small.
    typical = np.exp(np.average(np.log(gained + 1), 0, np.sqrt(gained) + 1e-9))
    costs = np.maximum(FAINT * leniency * typical, FAINTEST)
    having = countable * (gained >= costs).sum(0)
    doubts = np.minimum((len(gained) - having + 1) / (having + 1), 1)
    return replace(free, costs=costs.astype(np.float32), doubts=doubts.astype(np.float32))


def _regression(families: Families, features: Floats) -> tuple[Floats, Floats]:
    """Weights and a bias for each family, from the cores of the regions that are found so far."""
    rows, labels = [], []
    evenly = (np.arange(PATCHES) + 0.5) / PATCHES
    for own in features:
        owners, _, cores = families.regions(own)
        rows += [own[np.searchsorted(c, evenly * c[-1])] for c in np.cumsum(cores**2, 0).T]
        labels += owners.repeat(PATCHES).tolist()
    present, numbers = np.unique(labels, return_inverse=True)
    weights = np.zeros((WIDTH, len(families.starts)), np.float32)
    biases = np.zeros(len(families.starts), np.float32)
    weights[:, present], biases[present] = logistic(np.concatenate(rows), numbers, 1)
    return weights, biases
