"""Whether a region says something about the model's classes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hybrid.perception.discovery.features import Floats
from hybrid.perception.masks import Mask
from hybrid.statistics import Rate, fisher_pvalue

CHANCE = 1e-3
"""How often a region that says nothing about the classes may seem to."""
HELPS, MATTERS = 0.12, 0.04
"""A detail must explain these shares of what is still unexplained, and of the whole."""
DETAILS = 8


def is_telling(present: NDArray[np.bool_], labels: Sequence[str]) -> bool:
    """Whether something is in half of some class's images, and far rarer in the others."""
    member = _one_hot(labels)
    for within, size in zip((present @ member).tolist(), member.sum(0).tolist(), strict=True):
        hits, rest = int(present.sum()) - within, len(member) - size
        usual = within / size >= max(0.5, 2 * hits / max(rest, 1))
        if usual and fisher_pvalue(Rate(within, size), Rate(hits, rest)) * member.shape[1] < CHANCE:
            return True
    return False


def dividing(values: Floats, labels: Sequence[str]) -> float:
    """The threshold on each image's value that leaves the least entropy in the classes."""
    order = np.argsort(values, kind="stable")
    below = _one_hot(labels)[order].cumsum(0)
    sides = np.array([below, below[-1] - below])[:, :-1]
    entropy = special.entr(sides).sum((0, 2)) - special.entr(sides.sum(2)).sum(0)
    steps = np.flatnonzero(np.diff(values[order]))
    if not len(steps):
        return 0
    best = steps[entropy[steps].argmin()]
    return float(values[order[best : best + 2]].mean())


def needed(present: NDArray[np.bool_], offered: Sequence[Mask], labels: Sequence[str]) -> list[int]:
    """Which details, each a mask for each image, foretell the classes where `present` words do not.

    Only presence counts, as rules cannot weigh one area against another.
    """
    member, areas = _one_hot(labels), (masks.mean((1, 2)) for masks in offered)
    details = [own > dividing(own, labels) for own in areas]
    whole, error = _error(present[:, :0], member), _error(present, member)
    chosen: list[int] = []
    while details and len(chosen) < DETAILS:
        errors = [_error(np.column_stack([present, own]), member) for own in details]
        best = int(np.argmin(errors))
        if error - errors[best] <= max(HELPS * error, MATTERS * whole):
            break
        chosen.append(best)
        present, error = np.column_stack([present, details[best]]), errors[best]
    return chosen


def _error(columns: NDArray, targets: NDArray) -> float:
    """The squared error of ridge regression on images that it has not seen, one by one."""
    columns = (columns - columns.mean(0)) / (columns.std(0) + 1e-6)
    hat = columns @ np.linalg.solve(columns.T @ columns + 5 * np.eye(columns.shape[1]), columns.T)
    hat += 1 / (len(targets) + 1)
    left_out = targets - (targets - hat @ targets) / (1 - hat.diagonal())[:, None]
    return float(((targets - left_out.clip(0, 1)) ** 2).sum())


def _one_hot(labels: Sequence[str]) -> NDArray[np.int64]:
    return (np.array(labels)[:, None] == np.unique(labels)).astype(np.int64)
