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
from hybrid.progress import track

SEARCHED = 56
"""Patches of each image."""
KIN = 24
"""A patch is unlike its image if even its closest this many are far from it."""
RIM = [GRID * y + x for y in (0, GRID // 2, GRID - 1) for x in (0, GRID // 2, GRID - 1)]
"""Always searched, since a border is too long to be unusual."""
CANDIDATES = 1500
FEWEST = 5
"""Images that must show a spot."""
SPLIT = 0.85
"""The least share of the variance in images' matches that "there or not" explains."""
SLACK = 0.1
"""What refining a candidate may add to that."""
TELLING = 0.1
"""What going perfectly with a class adds, in choosing which candidates to try."""
AWAY = 0.75
MIDDLE = 0.4
"""Where the threshold lies, from the images without a spot to those with it, which vary more."""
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


def find_spots(
    features: Floats, classes: NDArray, rng: np.random.Generator
) -> tuple[Spots, Floats]:
    """The spots in some images, and how cleanly each splits them, from 0 to 1."""
    mean, variances, axes = principal_axes(features, rng)
    whitening = np.array(axes / np.sqrt(variances + 0.1 * variances.mean() + 1e-9), np.float32)
    points: Floats = features @ whitening
    points -= mean @ whitening
    searched = _searched(features, points, classes)
    points = unit(points)
    pool = np.take_along_axis(points, searched[..., None], 1)
    found: list[tuple[Floats, float, Floats, float]] = []
    if len(points) >= 2 * FEWEST:
        cores, matches = _candidates(pool, rng)
        splits, thresholds = _otsu(matches)
        member = np.array(classes[:, None] == np.unique(classes), np.float32)
        spread = np.outer(matches.std(1), member.std(0)) * len(pool) + 1e-6
        telling = (matches @ (member - member.mean(0)) / spread).max(1)
        left = np.argsort(-splits - TELLING * telling, kind="stable")
        left = left[splits[left] >= SPLIT - SLACK]
        hits = _alike(cores[left], pool) > thresholds[left, None, None]
        known = np.zeros(pool.shape[:2], bool)
        for _ in track(range(3 * MOST), "Looking for marks"):
            if not len(left) or len(found) == MOST:
                break
            core, threshold, split = _refined(
                pool, matches[left[0]] > thresholds[left[0]], cores[left[0]]
            )
            taken = hits[0]
            peaks = pool @ core > threshold
            if split >= SPLIT and (peaks & known).sum() < 0.5 * peaks.sum():
                extent, masks = _grown(points, core, threshold, rng)
                taken = taken | np.take_along_axis(masks, searched, 1)
                if masks.any() and masks[masks.any(1)].mean() <= LARGEST:
                    found.append((core, threshold, extent, split))
                    known |= taken
            # The candidates that match the same patches are this spot again.
            other = (hits & (taken | peaks)).sum((1, 2)) < 0.5 * hits.sum((1, 2))
            left, hits = left[other], hits[other]
    shapes = (-1, WIDTH), (-1,), (-1, PIECES, WIDTH), (-1,)
    *own, splits = (
        np.array([f[i] for f in found], np.float32).reshape(s) for i, s in enumerate(shapes)
    )
    return Spots(mean, whitening, *own), splits


def _searched(features: Floats, points: Floats, classes: NDArray) -> NDArray[np.intp]:
    """For each image the patches to search, the likeliest first.

    They take turns: those unlike the rest of their image before whitening, which finds a common
    mark; after it, which finds a rare one; and those most like their class and no other.
    """
    looks = points.mean(1)
    searched = []
    for plain, white, label in zip(features, points, classes, strict=True):
        own = classes == label
        peculiar = looks[own].mean(0) - (looks[~own].mean(0) if not own.all() else 0)
        white = white - white.mean(0)
        kin = np.partition(plain @ plain.T, -KIN)[:, -KIN]
        turns = np.argsort([kin, -(white**2).sum(1), -white @ peculiar], kind="stable").T.ravel()
        searched.append([*dict.fromkeys([*RIM, *turns[: 3 * SEARCHED].tolist()])][:SEARCHED])
    return np.array(searched)


def _candidates(pool: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Templates, and how well each image matches each.

    A patch is noisy. The mean of its best matches in several images is what they share.
    """
    cores = sample(pool[:, : SEARCHED // 2].reshape(-1, WIDTH), CANDIDATES, rng)
    neighbours = max(len(pool) // 25, FEWEST)
    for _ in track(range(2), "Looking for marks"):
        alike = _alike(cores, pool)
        images = np.argpartition(alike.max(-1), -neighbours)[:, -neighbours:]
        members = pool[images, np.take_along_axis(alike.argmax(-1), images, 1)]
        cores = unit(members.sum(1))
    matches = _alike(cores, pool).max(-1)
    np.put_along_axis(matches, images, _to_the_others(members), 1)
    return cores, matches


def _refined(pool: Floats, having: NDArray[np.bool_], core: Floats) -> tuple[Floats, float, float]:
    """A candidate made again from all its images, with its threshold and its split.

    It is turned away from the best matches in the other images, which are its likely mistakes.
    """
    for _ in range(3):
        if not FEWEST <= having.sum() < len(pool):
            return core, 1, 0
        best = pool[np.arange(len(pool)), (pool @ core).argmax(1)]
        away = AWAY * best[~having].sum(0) / max(int((~having).sum()), 20)
        core = unit(best[having].mean(0) - away)
        matches = (pool @ core).max(1)
        matches[having] = _to_the_others(best[having], away)
        [split], [threshold] = _otsu(matches[None])
        having = matches > threshold
    return core, threshold, split


def _to_the_others(members: Floats, away: Floats | float = 0) -> Floats:
    """Each member's cosine to the template without it: anything matches what it is part of."""
    others = (members.sum(-2, keepdims=True) - members) / (members.shape[-2] - 1)
    return (members * unit(others - away)).sum(-1)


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
    return splits, low[at] + MIDDLE * (high[at] - low[at])


def _grown(
    points: Floats, core: Floats, threshold: float, rng: np.random.Generator
) -> tuple[Floats, Mask]:
    """The templates for a spot's extent, and its patches in each image."""
    hits = points @ core > threshold
    having = np.flatnonzero(hits.any(1))
    masks, extent = hits.copy(), np.tile(core, (PIECES, 1))
    shown, others = having[:48], points[~hits.any(1)][:48]
    for _ in range(3 * bool(len(having))):
        extent = _pieces(points[shown], masks[shown], others, core, rng)
        masks[shown] = [_extent(points[i], hits[i], extent).ravel() for i in shown]
    for i in having[len(shown) :]:
        masks[i] = _extent(points[i], hits[i], extent).ravel()
    return extent, masks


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
