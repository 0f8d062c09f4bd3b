"""Clusters of feature vectors, and linear classifiers of them."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from hybrid.perception.discovery.features import WIDTH, Floats, unit

DIMENSIONS = 128
SAMPLED = 24_000
"""Patches that k-means and covariances are computed from."""

Indexes = NDArray[np.int64]


def cluster_patches(features: Floats, count: int, rng: np.random.Generator) -> Indexes:
    """The cluster of each patch of each image."""
    mean, variances, axes = principal_axes(features, rng)
    # Half whitened, so that what is rare is not drowned.
    axes = axes[:, -DIMENSIONS:] / (variances[-DIMENSIONS:] + 1e-9) ** 0.25
    points = unit(features @ axes - mean @ axes)
    centres = k_means(sample(points.reshape(-1, DIMENSIONS), SAMPLED, rng), count, rng)
    return (points @ centres.T).argmax(-1)


def principal_axes(features: Floats, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """The patches' mean, and their variances along their principal axes, least first."""
    some = sample(features.reshape(-1, WIDTH), SAMPLED, rng)
    mean = some.mean(0)
    variances, axes = np.linalg.eigh((some - mean).T @ (some - mean) / len(some))
    return mean, np.maximum(variances, 0), axes


def k_means(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Up to `count` centres for unit vectors, from the seeds of k-means++."""
    seeds, far = [], np.ones(len(points))
    for _ in range(count):
        seeds.append(points[rng.choice(len(points), p=far / far.sum())])
        far = np.minimum(far, np.maximum(1 - points @ seeds[-1], 1e-9))
    centres = np.array(seeds)
    for _ in range(15):
        centres = unit(means(points, (points @ centres.T).argmax(1)))
    return centres


def discriminant(
    rows: Floats, labels: Indexes, shrinkage: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Weights and biases for the log-likelihood of each label that occurs, in order.

    This is linear discriminant analysis. It discounts what varies among the rows of one label,
    such as the surroundings, which leave a trace in every patch.
    """
    labels = np.unique(labels, return_inverse=True)[1]
    centres = means(rows, labels)
    some = sample(np.arange(len(rows)), SAMPLED, rng)
    spread = rows[some] - centres[labels[some]]
    covariance = spread.T @ spread / len(some)
    covariance += (shrinkage * covariance.trace() / WIDTH + 1e-6) * np.eye(WIDTH)
    weights = np.linalg.solve(covariance, centres.T)
    return weights, -0.5 * (centres * weights.T).sum(1)


def logistic(rows: Floats, labels: Indexes, fit: float) -> tuple[Floats, Floats]:
    """The same by logistic regression, in which every label counts alike.

    `fit` weighs each row against the size of the weights. Labels are numbered from 0.
    """
    mean = rows.mean(0)
    scale = np.sqrt(((rows - mean) ** 2).sum(1).mean()) + 1e-9
    points = np.hstack([(rows - mean) / scale, np.ones((len(rows), 1))], dtype=np.float32)
    wanted = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    worth = fit * wanted @ (wanted.sum(0).mean() / wanted.sum(0))[:, None]

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(points.shape[1], -1).astype(np.float32)
        logs = special.log_softmax(points @ weights, 1)
        slope = points.T @ (worth * (np.exp(logs) - wanted)) + weights
        return flat @ flat / 2 - (worth * wanted * logs).sum(dtype=float), slope.ravel()

    start = np.zeros(points.shape[1] * wanted.shape[1])
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-5).x
    weights = best.reshape(points.shape[1], -1)
    return weights[:-1] / scale, weights[-1] - mean @ weights[:-1] / scale


def means(rows: Floats, labels: Indexes) -> Floats:
    """The mean row of each label that occurs, in order."""
    member = (labels == np.unique(labels)[:, None]).astype(np.float32)
    return member @ rows / member.sum(1, keepdims=True)


def sample(rows: NDArray, count: int, rng: np.random.Generator) -> NDArray:
    """Up to `count` of the rows."""
    return rows if len(rows) <= count else rows[rng.choice(len(rows), count, replace=False)]
