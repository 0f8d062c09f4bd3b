"""Learning to find the families' regions in any photograph."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.clustering import logistic
from hybrid.perception.discovery.codebook import Families, gains
from hybrid.perception.discovery.families import Cluster
from hybrid.perception.discovery.features import WIDTH, Floats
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


def classifier(families: Sequence[Sequence[Cluster]], features: Floats) -> Families:
    """What finds these families.

    A cluster knows only its usual look: it loses a small bee to the flower under it, and the
    paper around an ant may have joined the ants. So a logistic regression learns what tells the
    families' regions apart, and its opinion is added to the clusters'.
    """
    clusters = [cluster for family in families for cluster in family]
    sizes = [*map(len, families)]
    categories = [family[0].term.category for family in families]
    countable = np.array([CATEGORIES[category].countable for category in categories])
    # A small dog is still a dog, but faint text is mostly not there.
    leniency = np.select([countable, np.equal(categories, "mark")], [0.3, 3], 1)
    plain = Families(
        np.stack([cluster.weights for cluster in clusters], 1),
        np.array([cluster.bias for cluster in clusters], np.float32),
        np.cumsum([0, *sizes[:-1]]),
        np.ones(len(families), np.float32),
        countable,
    )
    found = _with_costs(plain, leniency, features)
    for _ in track(range(ROUNDS), "Finding regions"):
        weights, biases = (np.repeat(a, sizes, -1) for a in _regression(found, features))
        both = replace(
            plain,
            weights=CLUSTERS * plain.weights + REGRESSION * weights,
            biases=CLUSTERS * plain.biases + REGRESSION * biases,
        )
        found = _with_costs(both, leniency, features)
    return found


def _with_costs(families: Families, leniency: Floats, features: Floats) -> Families:
    gained = np.stack([gains(scores) for scores in families.scores(features)])
    # The mean of logarithms, by gain: a few very large regions do not outweigh the many small.
    typical = np.exp(np.average(np.log(gained + 1), 0, np.sqrt(gained) + 1e-9))
    costs = np.maximum(FAINT * leniency * typical, FAINTEST)
    rates = families.countable * (gained >= costs).sum(0) / (len(gained) + 1)
    return replace(families, costs=costs.astype(np.float32), rates=rates.astype(np.float32))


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
