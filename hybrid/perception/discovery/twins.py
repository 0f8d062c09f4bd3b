"""Groups that are one mark, found twice."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
from scipy import ndimage

from hybrid.perception.discovery.features import Floats
from hybrid.perception.discovery.glossary import Term
from hybrid.perception.masks import Mask

SAME = 0.85
"""The cosine from which two close-ups show one thing. Different marks reach about 0.7."""
ALWAYS = 0.95
"""The rest of a mark touches it in this share of its photographs."""
LARGER = 3
"""And is at most this many times its size."""


def leaders(terms: Sequence[Term], masks: Mask, close_ups: dict[int, Floats]) -> list[int]:
    """For each group, the group whose word it takes.

    `masks` has each group's patches in each image, and `close_ups` a unit vector for each mark.
    Features tell a text at the top from that text at the bottom, and a balloon from its string.
    """
    found = list(range(len(terms)))
    marks = sorted(close_ups, key=lambda g: (terms[g].category != "mark", -masks[g].sum()))
    for first, second in combinations(marks, 2):
        if found[second] == second and close_ups[first] @ close_ups[second] >= SAME:
            found[second] = found[first]
    areas = masks.sum((2, 3))
    # The inner edge of a border is a mark of its own to the features, but has no name.
    borders = [group for group, term in enumerate(terms) if term.name == "border"]
    for mark, border in product(marks, borders):
        both = areas[[mark, border]] > 0
        if not terms[mark].name and both.all(0).sum() >= ALWAYS * both.any(0).sum():
            found = [border if leader == mark else leader for leader in found]
    for place, mark in enumerate(marks):
        near = ndimage.maximum_filter(masks[mark], (1, 3, 3))
        for group, own in enumerate(areas):
            if found[group] != group or group in marks[: place + 1] or not own.any():
                continue
            touching = (near & masks[group]).any((1, 2))
            small = own[touching].sum() <= LARGER * areas[mark, touching].sum()
            if small and touching.sum() >= ALWAYS * np.count_nonzero(own):
                found = [found[mark] if leader == group else leader for leader in found]
    return found
