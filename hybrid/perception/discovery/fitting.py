"""From the features of some photographs to their words."""

from collections.abc import Sequence

import numpy as np

from hybrid.perception.discovery import checking, families, telling
from hybrid.perception.discovery.codebook import Codebook
from hybrid.perception.discovery.describing import describe
from hybrid.perception.discovery.features import Floats
from hybrid.perception.discovery.finding import sharpened
from hybrid.perception.discovery.glossary import UNNAMED
from hybrid.perception.discovery.kinds import Regions, find_kinds, main_families
from hybrid.perception.discovery.naming import Lexicon
from hybrid.perception.discovery.spots import find_spots
from hybrid.perception.discovery.survey import choose_spots, name_spot, named_clusters
from hybrid.perception.discovery.viewing import Opener, Viewer
from hybrid.perception.discovery.words import Words
from hybrid.progress import track

FIRST = 6
"""Photographs that are viewed to see what sort they all are."""


def fit(
    features: Floats, image: Opener, labels: Sequence[str], lexicon: Lexicon, seed: int
) -> Words:
    """The words of photographs with these features and classes."""
    rng = np.random.default_rng(seed)
    viewer = Viewer(image)
    viewer.view(range(min(FIRST, len(features))))
    lexicon = lexicon.suited(viewer.views.values())
    clusters = named_clusters(features, len(set(labels)), viewer, lexicon, rng)
    spots, splits = find_spots(features, np.array(labels), rng)
    masks = np.stack([spots.masks(own) for own in features], 1)
    names = [name_spot(own, viewer, lexicon) for own in track(masks, "Naming marks")]
    kept, clusters = choose_spots(names, splits, masks, clusters, labels)
    joined = sharpened(families.join(clusters), features)
    moved: list[families.Cluster] = []
    for last in (False, False, True):
        apart = [family for family, own in enumerate(joined) if own[0] in moved]
        patches, heads = checking.verified(joined, apart, features, labels, viewer, lexicon)
        regions = Regions.of(patches, features)
        kinds, terms = find_kinds(regions, heads, apart, labels, viewer, lexicon, rng)
        terms = checking.borne_out(regions, kinds, terms, heads, apart, labels, viewer, lexicon)
        if last:
            break
        # Whole things are the best words, until the classes differ in something smaller.
        details = families.details(joined, {*main_families(regions, heads, labels).values()})
        spare = [spot for spot in range(len(names)) if spot not in kept]
        offered = [*(np.any([c.masks for c in own], 0) for own in details), *masks[spare]]
        # Kinds with one name will be one word, and rules cannot tell them apart.
        words = np.array([terms.index(t) if t.name else k for k, t in enumerate(terms)])
        known = regions.areas(words[kinds.of(regions.families, regions.looks)], len(terms))
        chosen = telling.needed(np.hstack([known > 0, masks[kept].any((2, 3)).T]), offered, labels)
        kept += [spare[c - len(details)] for c in chosen if c >= len(details)]
        if not (more := [details[c] for c in chosen if c < len(details)]):
            break
        joined = families.set_apart(joined, more)
        moved += (cluster for detail in more for cluster in detail)
    for spot in kept:
        if names[spot] in terms and names[spot].category != "mark":
            names[spot] = UNNAMED
    book = Codebook(spots.only(kept), patches, kinds)
    terms = [names[spot] for spot in kept] + terms
    return describe(book, terms, features, viewer, labels, lexicon, rng)
