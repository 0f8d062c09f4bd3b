"""Clusters of patches that recur across photographs: the large ones, and then the small."""

import numpy as np
from numpy.typing import NDArray

from hybrid.perception.discovery.codebook import Indexes
from hybrid.perception.discovery.features import WIDTH, Floats, unit

DIMENSIONS = 128
SAMPLED = 24_000
"""Patches that k-means and the principal axes are computed from."""
SMALL = 14
"""Clusters that are sought among the patches which the large ones fit worst."""
ODD = 48
"""How many of each image's patches those are."""
CANDIDATES = 1200
SHRINKAGE = 0.3
SHARPNESS = 0.25
"""Neighbouring dimensions are far from Gaussian, and full log-likelihoods are overconfident."""


def cluster(features: Floats, classes: Indexes, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The weights and biases that give each patch a log-likelihood for each cluster.

    `features` is indexed by image and patch. `classes` numbers the model's answer for each image.
    """
    points = _projected(features, rng)
    flat = points.reshape(-1, points.shape[-1])
    count = min(28 + 3 * len(set(classes)), 80, 4 + 2 * len(features))
    centres = _k_means(_sample(flat, SAMPLED, rng), count, rng)
    centres = np.vstack([centres, *_small(points, (points @ centres.T).max(-1), classes, rng)])
    return discriminant(features.reshape(-1, WIDTH), (flat @ centres.T).argmax(1), rng)


def discriminant(rows: Floats, labels: Indexes, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Linear discriminant analysis. It discounts what varies within clusters, such as context."""
    labels = np.unique(labels, return_inverse=True)[1]
    means = _sums(rows, labels) / np.bincount(labels)[:, None]
    some = _sample(np.arange(len(rows)), SAMPLED, rng)
    spread = rows[some] - means[labels[some]].astype(np.float32)
    covariance = spread.T @ spread / len(some)
    covariance += (SHRINKAGE * covariance.trace() / WIDTH + 1e-6) * np.eye(WIDTH)
    weights = np.linalg.solve(covariance, means.T)
    biases = -0.5 * (means * weights.T).sum(1)
    return (SHARPNESS * weights).astype(np.float32), (SHARPNESS * biases).astype(np.float32)


def _projected(features: Floats, rng: np.random.Generator) -> Floats:
    """Unit vectors on the principal axes, half whitened so that the rare is not drowned."""
    some = _sample(features.reshape(-1, WIDTH), SAMPLED, rng)
    mean = some.mean(0)
    variances, axes = np.linalg.eigh((some - mean).T @ (some - mean))
    axes = axes[:, -DIMENSIONS:] / np.maximum(variances[-DIMENSIONS:], 1e-6) ** 0.25
    return unit(features @ axes - mean @ axes)


def _k_means(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """On the sphere, from the seeds of k-means++."""
    seeds, far = [], np.ones(len(points))
    for _ in range(count):
        seeds.append(points[rng.choice(len(points), p=far / far.sum())])
        far = np.minimum(far, (1 - points @ seeds[-1]) ** 2 + 1e-9)
    centres = np.array(seeds)
    for _ in range(15):
        centres = unit(_sums(points, (points @ centres.T).argmax(1)))
    return centres


def _small(points: Floats, fit: Floats, classes: Indexes, rng: np.random.Generator) -> list[Floats]:
    """Centres for small things, which k-means overlooks because it counts patches.

    Here an image counts once: a centre is worth how much better it fits each image's best patch
    than the centres so far do. It is worth more where that tells the model's classes apart.
    """
    odd = np.argsort(fit, axis=1)[:, :ODD]
    pool, fit = np.take_along_axis(points, odd[..., None], 1), np.take_along_axis(fit, odd, 1)
    flat = pool.reshape(-1, pool.shape[-1])
    candidates = _sample(pool[:, : ODD // 4].reshape(-1, pool.shape[-1]), CANDIDATES, rng)
    neighbours = min(max(len(pool) // 25, 4), len(pool))
    for _ in range(2):
        # A patch is noisy. The mean of its best matches in several images is what they share.
        alike = (candidates @ flat.T).reshape(len(candidates), *fit.shape)
        images = np.argpartition(alike.max(-1), -neighbours)[:, -neighbours:]
        candidates = unit(pool[images, np.take_along_axis(alike.argmax(-1), images, 1)].sum(1))
    alike = (candidates @ flat.T).reshape(len(candidates), *fit.shape)
    best, place = alike.max(-1), alike.argmax(-1)
    member = classes[:, None] == np.unique(classes)
    contrast = np.float32(member - member.mean(0))
    centres = []
    for _ in range(min(SMALL, len(pool) // 4)):
        gain = np.maximum(best - fit[np.arange(len(pool)), place], 0) ** 2
        chosen = (gain.sum(1) + 2 * (gain @ contrast).max(1)).argmax()
        centre = candidates[chosen]
        for _ in range(3):
            centre = unit(centre + np.tensordot(np.maximum(pool @ centre - fit, 0), pool, 2))
        centres.append(centre)
        fit = np.maximum(fit, np.maximum(pool @ centre, alike[chosen]))
    return centres


def _sums(rows: Floats, labels: Indexes) -> Floats:
    return (labels == np.unique(labels)[:, None]).astype(np.float32) @ rows


def _sample(rows: NDArray, count: int, rng: np.random.Generator) -> NDArray:
    return rows if len(rows) <= count else rows[rng.choice(len(rows), count, replace=False)]
