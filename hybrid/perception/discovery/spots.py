"""Small things that recur almost unchanged, such as a logo, a date or a border.

Clustering counts patches, and so overlooks them. Here an image counts once: a template is kept
where each image either matches it well somewhere, or not at all.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from hybrid.perception.discovery.clustering import k_means, principal_axes, sample
from hybrid.perception.discovery.features import GRID, WIDTH, Floats, unit
from hybrid.perception.masks import Mask

UNUSUAL = 40
"""Of each image, the patches least like its others that are searched."""
RIM = [GRID * y + x for y in (0, GRID // 2, GRID - 1) for x in (0, GRID // 2, GRID - 1)]
"""Searched as well, since a border is too long to be unusual."""
CANDIDATES = 1500
FEWEST = 5
"""Images that must show a spot."""
SPLIT = 0.8
"""The least share of the variance in images' matches that "there or not" explains."""
MOST = 12
LARGEST = 0.3
"""Of an image."""
PIECES = 6
"""Templates for a spot's whole extent, as for the sides and corners of a border."""
FRINGE = 0.27
"""The cosine to one of those from which a patch is part of it. Chance gives up to 0.2."""


@dataclass(frozen=True, slots=True, eq=False)
class Spots:
    """Templates, compared by cosine once the features are whitened."""

    mean: Floats
    whitening: Floats
    cores: Floats
    thresholds: Floats
    """The cosine to its core from which each spot is there."""
    extents: Floats

    def masks(self, features: Floats) -> Mask:
        """For one image, the patches of each spot."""
        if not len(self.cores):
            return np.zeros((0, GRID, GRID), bool)
        points = unit((features - self.mean) @ self.whitening)
        hits = (points @ self.cores.T > self.thresholds).T
        return np.stack([_extent(points, *own) for own in zip(hits, self.extents, strict=True)])

    def only(self, kept: list[int]) -> "Spots":
        """Some of the spots."""
        own = self.cores[kept], self.thresholds[kept], self.extents[kept]
        return Spots(self.mean, self.whitening, *own)


def find_spots(features: Floats, rng: np.random.Generator) -> tuple[Spots, Floats]:
    """The spots in some images, and how cleanly each splits them, from 0 to 1."""
    mean, variances, axes = principal_axes(features, rng)
    whitening = np.float32(axes / np.sqrt(variances + 0.1 * variances.mean() + 1e-9))
    points = features @ whitening
    points -= mean @ whitening
    unusual = np.stack([np.argsort(-((p - p.mean(0)) ** 2).sum(1))[:UNUSUAL] for p in points])
    points = unit(points)
    searched = np.hstack([np.tile(RIM, (len(points), 1)), unusual])
    pool = np.take_along_axis(points, searched[..., None], 1)
    found = []
    if len(points) >= 2 * FEWEST:
        cores = _candidates(pool, rng)
        matches = _alike(cores, pool).max(-1)
        splits, thresholds = _otsu(matches)
        left = np.argsort(-splits)[: (splits >= SPLIT).sum()]
        for _ in range(2 * MOST):
            if not len(left) or len(found) == MOST:
                break
            core, threshold, extent, masks = _grown(
                points, cores[left[0]], thresholds[left[0]], rng
            )
            if masks.any() and masks[masks.any(1)].mean() <= LARGEST:
                found.append((core, threshold, extent, splits[left[0]]))
            # The candidates that match the same patches are this spot again.
            hits = _alike(cores[left], pool) > thresholds[left, None, None]
            again = (hits & np.take_along_axis(masks, searched, 1)).sum((1, 2))
            left = left[1:][(again < 0.5 * hits.sum((1, 2)))[1:]]
    shapes = (-1, WIDTH), (-1,), (-1, PIECES, WIDTH), (-1,)
    *own, splits = (np.float32([f[i] for f in found]).reshape(s) for i, s in enumerate(shapes))
    return Spots(mean, whitening, *own), splits


def _candidates(pool: Floats, rng: np.random.Generator) -> Floats:
    """A patch is noisy. The mean of its best matches in several images is what they share."""
    cores = sample(pool[:, : len(RIM) + UNUSUAL // 3].reshape(-1, WIDTH), CANDIDATES, rng)
    neighbours = max(len(pool) // 25, FEWEST)
    for _ in range(2):
        alike = _alike(cores, pool)
        images = np.argpartition(alike.max(-1), -neighbours)[:, -neighbours:]
        cores = unit(pool[images, np.take_along_axis(alike.argmax(-1), images, 1)].sum(1))
    return cores


def _alike(templates: Floats, pool: Floats) -> Floats:
    return (templates @ pool.reshape(-1, WIDTH).T).reshape(len(templates), *pool.shape[:2])


def _otsu(values: Floats) -> tuple[Floats, Floats]:
    """For each row, the share of variance that Otsu's threshold explains, and that threshold."""
    falling = -np.sort(-values)
    total, above = falling.shape[1], np.arange(1, falling.shape[1])
    sums = falling.cumsum(1)
    high, low = sums[:, :-1] / above, (sums[:, -1:] - sums[:, :-1]) / (total - above)
    between = (high - low) ** 2 * above * (total - above) / total**2
    at = np.arange(len(values)), between.argmax(1)
    splits = between[at] / (values.var(1) + 1e-6) * (at[1] + 1 >= FEWEST)
    # Where a spot is absent, matches vary less than where it lies on all sorts of ground.
    return splits, 0.4 * high[at] + 0.6 * low[at]


def _grown(
    points: Floats, core: Floats, threshold: float, rng: np.random.Generator
) -> tuple[Floats, float, Floats, Mask]:
    """A candidate's core from all its images, its threshold, its extent, and its patches."""
    for _ in range(2):
        alike = points @ core
        core = unit(
            points[np.arange(len(points)), alike.argmax(1)][alike.max(1) > threshold].sum(0)
        )
        alike = points @ core
        threshold = _otsu(alike.max(1)[None])[1][0]
    hits = alike > threshold
    having = np.flatnonzero(hits.any(1))
    masks, extent = hits.copy(), np.tile(core, (PIECES, 1))
    shown, others = having[:48], points[~hits.any(1)][:48]
    for _ in range(3 * bool(len(having))):
        extent = _pieces(points[shown], masks[shown], others, core, rng)
        masks[shown] = [_extent(points[i], hits[i], extent).ravel() for i in shown]
    for i in having[len(shown) :]:
        masks[i] = _extent(points[i], hits[i], extent).ravel()
    return core, threshold, extent, masks


def _pieces(
    points: Floats, masks: Mask, others: Floats, core: Floats, rng: np.random.Generator
) -> Floats:
    """Templates for the masked patches, but for those that `others`, without the spot, have too."""
    weight = (masks / masks.sum(1, keepdims=True))[masks]
    own = points[masks][rng.choice(len(weight), 400, p=weight / weight.sum())]
    templates = np.resize(k_means(own, PIECES, rng), (PIECES, WIDTH))
    inside, outside = ((_alike(templates, p).max(-1) > FRINGE).sum(1) for p in (points, others))
    peculiar = (inside > 0.5 * len(points)) & (outside <= 0.25 * len(others))
    return np.where(peculiar[:, None], templates, core)


def _extent(points: Floats, hits: NDArray[np.bool_], templates: Floats) -> Mask:
    """The patches that match the templates, and that lead to one that matches the core."""
    if not hits.any():
        return hits.reshape(GRID, GRID)
    like = (((points @ templates.T).max(1) > FRINGE) | hits).reshape(GRID, GRID)
    pieces, _ = ndimage.label(ndimage.maximum_filter(like, 2), np.ones((3, 3)))
    own = np.pad(like & np.isin(pieces, pieces.ravel()[hits]), 1)
    return ndimage.binary_closing(own, np.ones((3, 3)))[1:-1, 1:-1]
