"""The regions of one photograph and their names, with no reference set."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.cluster import hierarchy

from hybrid.perception.detectors.base import Word
from hybrid.perception.discovery import naming
from hybrid.perception.discovery.features import Features, unit
from hybrid.perception.discovery.glossary import UNNAMED, is_mass
from hybrid.perception.discovery.outlines import outline
from hybrid.perception.discovery.roles import subjects
from hybrid.perception.masks import Mask

FEWEST, MOST = 3, 8
APART = 2.4
"""Regions stay apart where joining them costs more than this, in Ward's distance."""
SHARPNESS = 20
"""From a difference in cosine to log-odds."""


def segment(image: Image.Image) -> list[Mask]:
    """A handful of masks of the image's size, largest first, which hold each pixel once."""
    image = image.convert("RGB")
    [features] = Features().of([image])
    tree = hierarchy.ward(features)
    count = np.clip((tree[:, 2] > APART).sum() + 1, FEWEST, MOST)
    regions = hierarchy.fcluster(tree, count, "maxclust")
    centres = unit((regions == np.unique(regions)[:, None]) @ features)
    odds = np.exp(SHARPNESS * (features @ centres.T - 1))
    fine = outline(image, odds / odds.sum(1, keepdims=True), ["expanse"] * len(centres))
    labels = np.asarray(
        Image.fromarray(np.uint8(fine)).resize(image.size, Image.Resampling.NEAREST)
    )
    masks = (labels == label for label in np.argsort(-np.bincount(fine.ravel()), kind="stable"))
    return [mask for mask in masks if mask.any()]


def name_regions(
    image: Image.Image, masks: Sequence[Mask], classes: Sequence[str] = ()
) -> list[Word]:
    """A word for each mask, in one pass however many there are. Regions of one thing share it.

    `classes` are the few that matter for this image, the model's answer first.
    """
    if not len(masks):
        return []
    image = image.convert("RGB")
    view = naming.View.of(image)
    lexicon = naming.Lexicon.of(classes).suited([view])
    beliefs = lexicon.beliefs(view.summaries(masks))
    terms = [lexicon.name(belief) or UNNAMED for belief in beliefs]
    for place, mask in enumerate(masks):
        if terms[place].category not in ("sky", "backdrop") and naming.is_blank(image, mask):
            belief = lexicon.beliefs(naming.seen_alone([(image, mask)]))
            terms[place] = lexicon.name_blank(belief) or UNNAMED
    areas = np.array([[mask.mean() for mask in masks]])
    marks = [term.category == "mark" for term in terms]
    subject = subjects(terms, areas, [*classes[:1]] or [""], lexicon.classes, marks)
    patterns = iter(naming.numbered([None] * len(masks)))
    return [
        Word(term.name or next(patterns), not own, is_mass(term.name))
        for term, own in zip(terms, subject, strict=True)
    ]
