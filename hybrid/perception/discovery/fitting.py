"""From the features of some photographs to their words."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from hybrid.perception.detectors.base import Word
from hybrid.perception.discovery import families, naming
from hybrid.perception.discovery.categories import CATEGORIES
from hybrid.perception.discovery.clustering import cluster_patches, discriminant, k_means
from hybrid.perception.discovery.codebook import Codebook, gains
from hybrid.perception.discovery.families import Cluster
from hybrid.perception.discovery.features import GRID, WIDTH, Floats, unit
from hybrid.perception.discovery.glossary import UNNAMED, Term
from hybrid.perception.discovery.kinds import Regions, find_kinds
from hybrid.perception.discovery.naming import Lexicon
from hybrid.perception.discovery.outlines import Style, is_border, outline
from hybrid.perception.discovery.roles import subjects
from hybrid.perception.discovery.sheets import sheet
from hybrid.perception.discovery.spots import find_spots
from hybrid.perception.discovery.viewing import Opener, Viewer
from hybrid.perception.discovery.words import Group, Words
from hybrid.perception.masks import Mask
from hybrid.progress import track

VIEWS, MOST_VIEWED = 3.5, 48
"""Each cluster is named from this many photographs, while no more than so many are needed."""
SHRINKAGE = 0.3
SHARPNESS = 0.25
"""Features are far from Gaussian, and their full log-likelihoods are overconfident."""
CLEAN = 0.87
"""A spot that splits the photographs this cleanly is a word, even if it is no mark."""
EXAMPLES = 12
RECURS = 6
"""The effective number of photographs that a cluster must come from."""


def fit(
    features: Floats, image: Opener, labels: Sequence[str], lexicon: Lexicon, seed: int
) -> Words:
    """The words of photographs with these features and classes."""
    rng = np.random.default_rng(seed)
    viewer = Viewer(image)
    clusters = _clusters(features, len(set(labels)), viewer, lexicon, rng)
    spots, splits = find_spots(features, rng)
    masks = np.stack([spots.masks(own) for own in features], 1)
    names = [_name_spot(own, viewer, lexicon) for own in track(masks, "Naming marks")]
    kept: list[int] = []
    for spot, term in enumerate(names):
        again = any(term == names[s] and _with(masks[spot], masks[s]) for s in kept)
        kept += [spot] * (not again and _is_word(term, splits[spot], masks[spot], clusters))
    taken = ndimage.maximum_filter(masks[kept].any(0), (1, 3, 3))
    clusters = [
        cluster
        for cluster in clusters
        if _share(cluster, taken) < 0.5
        and not any(cluster.term == names[s] and _share(cluster, masks[s]) > 0.1 for s in kept)
    ] or clusters
    joined = families.join(clusters)
    patches = families.classifier(joined, features)
    heads = [family[0].term for family in joined]
    kinds, terms = find_kinds(Regions.of(patches, features), heads, labels, viewer, lexicon, rng)
    book = Codebook(spots.only(kept), patches, kinds)
    terms = [names[spot] for spot in kept] + terms
    return _described(book, terms, features, image, labels, lexicon, rng)


def _clusters(
    features: Floats, classes: int, viewer: Viewer, lexicon: Lexicon, rng: np.random.Generator
) -> list[Cluster]:
    count = min(36 + 2 * classes, 80, 4 + 2 * len(features))
    labels = cluster_patches(features, count, rng)
    for last in (False, True):
        weights, biases = discriminant(features.reshape(-1, WIDTH), labels.ravel(), SHRINKAGE, rng)
        weights, biases = np.float32(SHARPNESS * weights), SHARPNESS * biases
        scores = features @ weights + biases
        labels = scores.argmax(-1)
        masks = labels.reshape(-1, GRID, GRID) == np.arange(len(biases))[:, None, None, None]
        gained = np.stack([gains(own) for own in scores])
        clarity = np.minimum(gained / (np.sort(gained, 0)[-12:][0] + 1e-6), 1)
        viewer.cover(clarity**2, VIEWS, MOST_VIEWED // (4 if last else 1))
        views = viewer.views.items()
        seen = sum(clarity[i, :, None] ** 2 * view.summaries(masks[:, i]) for i, view in views)
        seen /= (clarity[[*viewer.views]] ** 2).sum(0)[:, None] + 1e-9
        beliefs = lexicon.beliefs(naming.embeddings(seen))
        # A cluster with no name is often a medley, as of people and cars.
        medleys = [k for k, b in enumerate(beliefs) if not lexicon.name(b) and masks[k].any()]
        if last or not 0 < len(medleys) < len(beliefs) / 2:
            break
        for k in medleys:
            points = unit(features[labels == k] - features[labels == k].mean(0))
            labels[labels == k] = (points @ k_means(points, 3, rng).T).argmax(1) + labels.max() + 1
    # The cluster of a few photographs' own peculiarities does not recur.
    spread = gained.sum(0) ** 2 / ((gained**2).sum(0) + 1e-9)
    recurring = (spread >= min(RECURS, spread.max() / 4)) & masks.any((1, 2, 3))
    clusters = []
    for k in track(np.flatnonzero(recurring), "Naming regions"):
        clearest = [(int(i), masks[k, i]) for i in np.argsort(-gained[:, k])[:8] if gained[i, k]]
        blank = [(i, mask) for i, mask in clearest if naming.is_blank(viewer.image(i), mask)]
        belief = beliefs[k]
        term = lexicon.name(belief) or UNNAMED
        if 2 * len(blank) > len(clearest) and term.category not in ("sky", "backdrop"):
            belief = lexicon.beliefs(naming.embeddings(viewer.apart(blank[:2])[None]))[0]
            term = lexicon.name(belief * lexicon.blank) or lexicon["backdrop"]
        if term.category in ("mark", "unnamed") and is_border(masks[k][clarity[:, k] > 0.5]):
            term = lexicon["border"]
        elif term.category == "mark":
            term = _name_spot(masks[k] & (clarity[:, k, None, None] > 0.5), viewer, lexicon)
        own = weights[:, k], biases[k], masks[k], clarity[:, k], lexicon.general(belief), term
        clusters.append(Cluster(*own))
    return clusters


def _name_spot(masks: Mask, viewer: Viewer, lexicon: Lexicon) -> Term:
    having = np.flatnonzero(masks.any((1, 2)))
    if is_border(masks[having]):
        return lexicon["border"]
    areas = masks[having].sum((1, 2))
    typical = having[np.argsort(abs(areas - np.median(areas)), kind="stable")[:4]]
    seen = viewer.close_up([(int(image), masks[image]) for image in typical])
    return lexicon.name(lexicon.beliefs(naming.embeddings(seen[None]))[0]) or UNNAMED


def _is_word(term: Term, split: float, masks: Mask, clusters: Sequence[Cluster]) -> bool:
    """A spot may also be a dog's nose, or a ripple on the sea."""
    under = max(clusters, key=lambda cluster: (cluster.masks & masks).sum()).term.category
    if term.category in ("mark", "shape"):
        return True
    part = term.category in (under, *CATEGORIES[under].parts) and term.name
    return bool(split >= CLEAN and not part and not CATEGORIES[term.category].setting)


def _with(masks: Mask, others: Mask) -> bool:
    """Whether one spot is mostly in images that have the other."""
    return bool(others.any((1, 2))[masks.any((1, 2))].mean() > 0.7)


def _share(cluster: Cluster, masks: Mask) -> float:
    inside = (cluster.masks & masks).sum((1, 2)) / np.maximum(cluster.masks.sum((1, 2)), 1)
    return float(np.average(inside, weights=cluster.clarity + 1e-9))


def _style(term: Term, spot: bool) -> Style:
    if term.name == "border":
        return "border"
    if spot or term.category == "mark":
        return "mark"
    return "thing" if CATEGORIES[term.category].countable else "expanse"


def _described(
    book: Codebook,
    terms: Sequence[Term],
    features: Floats,
    image: Opener,
    labels: Sequence[str],
    lexicon: Lexicon,
    rng: np.random.Generator,
) -> Words:
    readings = [book.read(own) for own in features]
    areas = np.array([np.bincount(g, shares.mean(0), len(terms)) for g, shares in readings])
    spot = np.arange(len(terms)) < len(book.spots.cores)
    subject = subjects(terms, areas, labels, lexicon.classes)
    styles = [_style(term, own) for term, own in zip(terms, spot, strict=True)]
    found_as = naming.numbered([term.name for term in terms])
    # Two logos are two things, but the parts of one street are not.
    names = [
        term.name if term.name and style != "mark" else own
        for term, style, own in zip(terms, styles, found_as, strict=True)
    ]
    groups = []
    for g, name in enumerate(track(names, "Drawing examples")):
        having = np.flatnonzero(areas[:, g])
        examples = []
        for i in rng.permutation(having)[:EXAMPLES]:
            present, shares = readings[i]
            drawn = outline(image(i), shares, [styles[group] for group in present])
            examples.append((image(i), present[drawn] == g))
        word = Word(name, not subject[names.index(name)], terms[g].mass)
        picture = sheet(examples) if examples else b""
        groups.append(Group(found_as[g], word, styles[g], tuple(having.tolist()), picture))
    return Words(book, tuple(groups), len(features))
