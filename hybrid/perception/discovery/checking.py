"""Holding the families to what their regions show, and to what the model tells apart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from hybrid.perception.discovery.codebook import Families
from hybrid.perception.discovery.families import Cluster, classifier
from hybrid.perception.discovery.features import Floats
from hybrid.perception.discovery.glossary import UNNAMED, Term
from hybrid.perception.discovery.kinds import Regions
from hybrid.perception.discovery.naming import Lexicon
from hybrid.perception.discovery.viewing import Viewer
from hybrid.perception.masks import Mask

AGREES = 0.3
"""The probability of its family's category from which a region bears its name out."""
BORNE_OUT = 1.5
"""How far the agreement of a family's regions must add up beyond that."""
CHANCE = 1e-3
"""How often a region that says nothing about the classes may seem to."""
HELPS, MATTERS = 0.12, 0.04
"""A detail must explain these shares of what is still unexplained, and of the whole."""
DETAILS = 8


def verified(
    joined: Sequence[Sequence[Cluster]], features: Floats, viewer: Viewer, lexicon: Lexicon
) -> tuple[Families, list[Term]]:
    """The families' classifier and names, once each viewed region has been named on its own.

    Clusters are named from their clearest examples. Where a family's fainter regions are something
    else, its cost rises above theirs; and where most are, it loses its name.
    """
    families, heads = classifier(joined, features), [family[0].term for family in joined]
    regions = Regions.of(families, features[[*viewer.views]])
    seen, _ = viewer.regions(np.array([*viewer.views])[regions.images], regions.shares)
    beliefs = lexicon.beliefs(seen)
    costs, names = families.costs.copy(), list(heads)
    for family, head in enumerate(heads):
        own = np.flatnonzero(regions.families == family)
        # Blank regions and marks cannot be named from a whole photograph.
        if head.category in ("sky", "backdrop", "mark") or not head.name or not len(own):
            continue
        own = own[np.argsort(-regions.gains[own], kind="stable")]
        total = np.cumsum(beliefs[own] @ lexicon.bears_out(head.category) - AGREES)
        last = total.argmax()
        if total[last] < min(BORNE_OUT, AGREES * len(own)):
            names[family] = UNNAMED
        elif total[last] - total[-1] > 3 * AGREES:
            costs[family] = max(costs[family], np.sqrt(regions.gains[own[last : last + 2]].prod()))
    return replace(families, costs=costs), names


def is_telling(present: NDArray[np.bool_], labels: Sequence[str]) -> bool:
    """Whether something is in half of some class's images, and far rarer in the others."""
    member = _one_hot(labels)
    within, sizes = present @ member, member.sum(0)
    tails = stats.hypergeom.sf(within - 1, len(member), sizes, present.sum())
    elsewhere = (present.sum() - within) / np.maximum(len(member) - sizes, 1)
    usual = within / sizes >= np.maximum(0.5, 2 * elsewhere)
    return bool((usual & (tails * len(sizes) < CHANCE)).any())


def needed(areas: Floats, offered: Sequence[Mask], labels: Sequence[str]) -> list[int]:
    """Which details, each a mask for each image, foretell the classes where `areas` do not."""
    member, details = _one_hot(labels), np.array([masks.mean((1, 2)) for masks in offered]).T
    known = [np.sqrt(areas), areas > 0]
    whole, error = _error(areas[:, :0], member), _error(np.hstack(known), member)
    chosen: list[int] = []
    while details.size and len(chosen) < DETAILS:
        errors = [_error(np.hstack([*known, np.sqrt(own)[:, None]]), member) for own in details.T]
        best = int(np.argmin(errors))
        if error - errors[best] <= max(HELPS * error, MATTERS * whole):
            break
        chosen.append(best)
        known.append(np.sqrt(details[:, [best]]))
        error = errors[best]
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
