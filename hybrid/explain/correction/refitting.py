"""Fitting a last layer that scores the altered copies of an image alike, in closed form."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hybrid.statistics import Flags

Matrix = NDArray[np.float64]
Indexes = NDArray[np.intp]

WIDE = 256
"""Fewer features than this need a lighter ridge."""
DECAY = 1e-3
"""The pull of plain logistic regression towards zero."""


@dataclass(frozen=True)
class Strength:
    """How far a refit goes."""

    invariance: float
    """How much more a difference within a pair costs than the same error in a score."""
    ridge: float
    """The pull towards the old weights, in units of a feature's mean variance."""


@dataclass(frozen=True)
class Head:
    """A linear layer, with a row of weights for each class."""

    weights: Matrix
    bias: Matrix
    multilabel: bool = False
    biased: bool = True
    """False for a layer that has no bias."""

    def scores(self, features: Matrix) -> Matrix:
        """The logits."""
        return features @ self.weights.T + self.bias

    def chances(self, scores: Matrix) -> Matrix:
        """The probabilities for some logits."""
        from scipy.special import expit, softmax

        return np.asarray(expit(scores) if self.multilabel else softmax(scores, 1))


@dataclass(frozen=True)
class Rows:
    """Parallel arrays, with a row for each image, real or altered."""

    features: Matrix
    original: Matrix
    """The features of the real image that it was made from."""
    targets: Matrix
    """The logits that it should get."""
    weights: Matrix
    binds: Flags
    """For each class, whether the image's change must leave that class's score as it is."""

    def __getitem__(self, chosen: Flags) -> "Rows":
        return Rows(*(column[chosen] for column in vars(self).values()))


def refit(old: Head, rows: Rows, strength: Strength, classes: Flags) -> Head:
    """A head that gives `rows` their targets. Only the scores of `classes` are changed.

    It is ridge regression with a further cost on the difference in score between an altered image
    and its original. Without that, the head could tell altered images from real ones by their
    seams, and keep the shortcut for the real ones.
    """
    # Only differences between logits count, so they are taken from the classes that stay.
    fixed = ~classes if not classes.all() else classes
    origin = np.zeros(len(fixed)) if old.multilabel else fixed / fixed.sum()
    prior = old.weights - origin @ old.weights
    targets = rows.targets - (rows.targets @ origin)[:, None]
    weights, bias = prior.copy(), old.bias - origin @ old.bias
    altered = rows.binds.any(1)
    patterns, pattern = np.unique(rows.binds.T, axis=0, return_inverse=True)
    for number, bound in enumerate(patterns):
        if (same := classes & (pattern.ravel() == number)).any():
            used = bound | ~altered
            some = replace(rows, targets=targets[:, same])[used]
            weights[same], bias[same] = _ridge(some, prior[same], strength)
    head = _calibrated(replace(old, weights=weights, bias=bias), rows, classes)
    weights, bias = head.weights + origin @ old.weights, head.bias + origin @ old.bias
    return _storable(replace(old, weights=weights, bias=bias), rows.features)


def logistic(old: Head, features: Matrix, labels: Indexes, weights: Matrix) -> Head:
    """A head fitted afresh to labels alone, as one would without Hybrid."""
    centre, wanted = features.mean(0), np.eye(len(old.bias))[labels]
    inputs = np.hstack([features - centre, np.ones((len(features), 1))])
    shape = len(old.bias), inputs.shape[1]

    def loss(flat: Matrix) -> tuple[float, Matrix]:
        table = flat.reshape(shape)
        value, slope = _cross_entropy(old, inputs @ table.T, wanted, weights)
        decayed = np.hstack([table[:, :-1], np.zeros((shape[0], 1))])
        return value + DECAY * (decayed**2).sum(), (slope.T @ inputs + 2 * DECAY * decayed).ravel()

    table = _minimum(loss, np.zeros(shape).ravel()).reshape(shape)
    head = replace(old, weights=table[:, :-1], bias=table[:, -1] - table[:, :-1] @ centre)
    return _storable(head, features)


def mixture(head: Head, scores: Sequence[Matrix], labels: Indexes, weights: Matrix) -> Matrix:
    """How much of each table of logits to take, so that their sum foretells the labels best."""
    tables, wanted = np.array(scores), np.eye(len(head.bias))[labels]
    tables -= tables.mean(2, keepdims=True)
    sizes = np.sqrt(np.average(tables.var(2), 1, weights)) + 1e-9
    tables /= sizes[:, None, None]

    def loss(roots: Matrix) -> tuple[float, Matrix]:
        shares = roots**2  # None may be negative.
        value, slope = _cross_entropy(head, np.tensordot(shares, tables, 1), wanted, weights)
        pull = 10 * DECAY * shares
        return value + float(pull @ shares), 2 * roots * (np.tensordot(tables, slope) + 2 * pull)

    return np.asarray(_minimum(loss, np.ones(len(tables))) ** 2 / sizes)


def _storable(head: Head, features: Matrix) -> Head:
    """Where the layer has no bias, the steadiest mixture of its inputs stands in for one."""
    if head.biased:
        return head
    square = features.T @ features
    square += 1e-2 * features.var(0).mean() * len(features) * np.eye(len(square))
    steady = np.linalg.lstsq(square, features.sum(0), rcond=None)[0]
    return replace(head, weights=head.weights + np.outer(head.bias, steady), bias=0 * head.bias)


def _ridge(rows: Rows, prior: Matrix, strength: Strength) -> tuple[Matrix, Matrix]:
    shares = rows.weights / rows.weights.sum()
    centre, level = shares @ rows.features, shares @ rows.targets
    inputs = (rows.features - centre) * np.sqrt(shares)[:, None]
    wanted = (rows.targets - level) * np.sqrt(shares)[:, None]
    steps = rows.features - rows.original
    steps = steps[steps.any(1)]
    design = np.vstack([inputs, steps * np.sqrt(strength.invariance / max(len(steps), 1))])
    pull = strength.ridge * (inputs**2).sum() / max(inputs.shape[1], WIDE) + 1e-12
    sides = np.hstack([inputs.T @ wanted, pull * prior.T])
    solved = np.linalg.solve(design.T @ design + pull * np.eye(len(centre)), sides)
    learned, inherited = np.hsplit(solved, 2)
    # The old weights hold what these few images cannot teach, and also the shortcut. They count
    # as far as the old scores survive without it, and so in full where there was no shortcut.
    kept = 0.0
    for _ in range(4):
        explained = (inputs @ (learned + kept * inherited) * wanted).sum()
        kept = min(max(explained / ((wanted**2).sum() + 1e-12), 0.0), 1.0)
    weights = learned + kept * inherited
    return weights.T, level - centre @ weights


def _calibrated(head: Head, rows: Rows, classes: Flags) -> Head:
    """Least squares shrinks scores towards the commoner class; a scale and biases undo that."""
    scores, wanted = head.scores(rows.features), head.chances(rows.targets)
    level = scores.mean(0)
    spread = float((scores - level)[:, classes].std()) + 1e-9
    moving = (scores - level) * classes / spread

    def loss(values: Matrix) -> tuple[float, Matrix]:
        moved = scores + values[0] * moving + values[1:] * classes
        value, slope = _cross_entropy(head, moved, wanted, rows.weights)
        return value, np.array([(slope * moving).sum(), *slope.sum(0) * classes])

    values = _minimum(loss, np.zeros(1 + len(level)))
    growth = max(values[0] / spread, -0.9) * classes
    bias = head.bias + growth * (head.bias - level) + values[1:] * classes
    return replace(head, weights=head.weights * (1 + growth)[:, None], bias=bias)


def _cross_entropy(
    head: Head, scores: Matrix, wanted: Matrix, weights: Matrix
) -> tuple[float, Matrix]:
    """Its weighted mean, and the gradient of that in the scores."""
    shares = (weights / weights.sum())[:, None]
    totals = np.logaddexp(0, scores) if head.multilabel else wanted * _log_sum(scores)
    return float((shares * (totals - wanted * scores)).sum()), shares * (
        head.chances(scores) - wanted
    )


def _log_sum(scores: Matrix) -> Matrix:
    top = scores.max(1, keepdims=True)
    return np.asarray(top + np.log(np.exp(scores - top).sum(1, keepdims=True)))


def _minimum(loss: Callable[[Matrix], tuple[float, Matrix]], start: Matrix) -> Matrix:
    from scipy.optimize import minimize

    return np.asarray(
        minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
    )
