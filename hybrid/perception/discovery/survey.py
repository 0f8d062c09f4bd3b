"""The first look at the photographs: clusters of patches and small spots, each with a name."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from hybrid.perception.discovery import naming
from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.clustering import Indexes, cluster_patches, discriminant, k_means
from hybrid.perception.discovery.codebook import gains
from hybrid.perception.discovery.families import Cluster
from hybrid.perception.discovery.features import GRID, WIDTH, Floats, unit
from hybrid.perception.discovery.glossary import UNNAMED, Term
from hybrid.perception.discovery.naming import Lexicon
from hybrid.perception.discovery.outlines import is_border
from hybrid.perception.discovery.telling import is_telling
from hybrid.perception.discovery.viewing import Viewer
from hybrid.perception.masks import Mask
from hybrid.progress import track

VIEWS, MOST_VIEWED = 3, 40
"""Each cluster is named from this many photographs, while no more than so many are needed."""
CLEAREST = 12
"""This many photographs count as showing a cluster clearly."""
SHRINKAGE = 0.3
SHARPNESS = 0.25
"""Features are far from Gaussian, and their full log-likelihoods are overconfident."""
RECURS = 6
"""The effective number of photographs that a cluster must come from."""
BELIED = 0.15
"""A cluster keeps its name if, seen alone, its category has at least this probability."""
CLEAN = 0.9
"""A spot that splits the photographs this cleanly may be a word, whatever the model does."""


@dataclass(frozen=True, slots=True, eq=False)
class _Clustering:
    weights: Floats
    biases: Floats
    labels: Indexes
    gains: Floats
    """For each photograph and cluster."""

    @staticmethod
    def of(features: Floats, labels: Indexes, rng: np.random.Generator) -> "_Clustering":
        rows = features.reshape(-1, WIDTH)
        weights, biases = (
            SHARPNESS * a for a in discriminant(rows, labels.ravel(), SHRINKAGE, rng)
        )
        scores = features @ weights + biases
        labels = scores.argmax(-1).reshape(-1, GRID, GRID)
        return _Clustering(weights, biases, labels, np.stack([gains(own) for own in scores]))

    @property
    def clarity(self) -> Floats:
        return np.minimum(self.gains / (np.sort(self.gains, 0)[-CLEAREST:][0] + 1e-6), 1)

    def beliefs(self, viewer: Viewer, lexicon: Lexicon, most: int) -> Floats:
        weight, clusters = self.clarity**2, np.arange(len(self.biases))[:, None, None]
        viewer.cover(weight, VIEWS, most)
        views = viewer.views.items()
        seen = sum(weight[i, :, None] * v.summaries(self.labels[i] == clusters) for i, v in views)
        return lexicon.beliefs(seen / (weight[[*viewer.views]].sum(0)[:, None] + 1e-9))


def named_clusters(
    features: Floats, classes: int, viewer: Viewer, lexicon: Lexicon, rng: np.random.Generator
) -> list[Cluster]:
    """Many more clusters than there will be words: their names decide which are joined."""
    count = min(36 + 2 * classes, 80, 4 + 2 * len(features))
    found = _Clustering.of(features, cluster_patches(features, count, rng), rng)
    beliefs = found.beliefs(viewer, lexicon, MOST_VIEWED)
    # A cluster with no name is often a medley, as of people and cars.
    medleys = [k for k in np.unique(found.labels) if not lexicon.name(beliefs[k])]
    if 0 < len(medleys) < len(beliefs) / 2:
        labels = found.labels.reshape(features.shape[:2]).copy()
        for k in medleys:
            points = unit(features[labels == k] - features[labels == k].mean(0))
            labels[labels == k] = (points @ k_means(points, 3, rng).T).argmax(1) + labels.max() + 1
        found = _Clustering.of(features, labels, rng)
        beliefs = found.beliefs(viewer, lexicon, MOST_VIEWED // 4)
    spread = found.gains.sum(0) ** 2 / ((found.gains**2).sum(0) + 1e-9)
    recurring = [k for k in np.unique(found.labels) if spread[k] >= min(RECURS, spread.max() / 4)]
    clarity = found.clarity
    clusters = []
    for k in track(recurring, "Naming regions"):
        masks = found.labels == k
        term, belief = _name_cluster(beliefs[k], masks, found.gains[:, k], viewer, lexicon)
        own = found.weights[:, k], found.biases[k], masks, clarity[:, k]
        clusters.append(Cluster(*own, lexicon.general(belief), term))
    return clusters


def _name_cluster(
    belief: Floats, masks: Mask, gained: Floats, viewer: Viewer, lexicon: Lexicon
) -> tuple[Term, Floats]:
    """Its name and belief from whole photographs, unless it is of a sort that those mislead about.

    Dull surroundings take the subject's name there. Unlike the subject, they reach the rim.
    """
    term = lexicon.name(belief) or UNNAMED
    clearest = [int(i) for i in np.argsort(-gained, kind="stable")[:CLEAREST] if masks[i].any()]
    bordering = is_border(masks[clearest])
    if bordering and term.category in ("mark", "unnamed"):
        return lexicon["border"], belief
    if lexicon.everyday and term.category not in ("sky", "backdrop"):
        shown = [(viewer.image(i), masks[i]) for i in clearest]
        blank = [example for example in shown if naming.is_blank(*example)]
        if 2 * len(blank) > len(shown):
            alone = lexicon.beliefs(naming.seen_alone(blank[:2]))
            term = lexicon.name_blank(alone) or UNNAMED
            # Blue paper looks like a sky, but is not above everything else.
            if term.category == "sky" and masks[:, : GRID // 2].sum() < 0.6 * masks.sum():
                term = lexicon.broad("backdrop")
            return term, alone
        if CATEGORIES[term.category].countable and masks[:, 1:-1, 1:-1].mean() < masks.mean():
            alone = lexicon.beliefs(naming.seen_alone(shown[:3]))
            if bordering and lexicon.name(alone) == lexicon["border"]:
                return lexicon["border"], alone
            if alone @ lexicon.bears_out(term.category) < BELIED:
                return lexicon.name_expanse(alone) or UNNAMED, alone
    if term.category == "mark":
        clear = masks & np.isin(range(len(masks)), clearest)[:, None, None]
        return name_spot(clear, viewer, lexicon), belief
    return term, belief


def name_spot(masks: Mask, viewer: Viewer, lexicon: Lexicon) -> Term:
    """The name of something small, from its mask in each photograph."""
    having = np.flatnonzero(masks.any((1, 2)))
    if not len(having):
        return UNNAMED
    if is_border(masks[having]):
        return lexicon["border"]
    seen = viewer.typical(masks)
    return lexicon.name(lexicon.beliefs(seen), small=True) or UNNAMED


def choose_spots(
    names: Sequence[Term],
    splits: Floats,
    masks: Mask,
    clusters: Sequence[Cluster],
    labels: Sequence[str],
) -> tuple[list[int], list[Cluster]]:
    """The spots that are words, and the clusters that are not those same things again."""
    kept: list[int] = []
    present = masks.any((2, 3))
    for spot, term in enumerate(names):
        again = (term == names[s] and present[s, present[spot]].mean() > 0.7 for s in kept)
        telling = term.category in ("mark", "shape") and is_telling(present[spot], labels)
        # A border is checked against the pixels of each photograph.
        clean = splits[spot] >= CLEAN or telling or term.name == "border"
        if clean and not any(again) and _is_word(term, masks[spot], clusters):
            kept.append(spot)
    taken = ndimage.maximum_filter(masks[kept].any(0), (1, 3, 3))
    others = [
        cluster
        for cluster in clusters
        if _share(cluster, taken) < 0.5
        and not any(cluster.term == names[s] and _share(cluster, masks[s]) > 0.1 for s in kept)
    ]
    return kept, others or list(clusters)


def _is_word(term: Term, masks: Mask, clusters: Sequence[Cluster]) -> bool:
    """A spot may also be a dog's nose, or a ripple on the sea."""
    if term.category in ("mark", "shape", "unnamed"):
        return True
    under = max(clusters, key=lambda cluster: (cluster.masks & masks).sum()).term.category
    part = term.category in (under, *CATEGORIES[under].parts)
    return CATEGORIES[term.category].countable and not part


def _share(cluster: Cluster, masks: Mask) -> float:
    inside = (cluster.masks & masks).sum((1, 2)) / np.maximum(cluster.masks.sum((1, 2)), 1)
    return float(np.average(inside, weights=cluster.clarity + 1e-9))
