"""Choosing the samples to learn from, by their similarity to the explained image."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from hybrid.scene import Scene

GRID = 3
"""Places are compared on a grid of this many cells a side."""


class Neighbours:
    """Scenes ranked by the cosine of their counts of types, colours, properties and places."""

    def __init__(self, scenes: Sequence[Scene]) -> None:
        postings: dict[tuple, list[tuple[int, float]]] = {}
        for index, scene in enumerate(scenes):
            for feature, weight in _weights(scene).items():
                postings.setdefault(feature, []).append((index, weight))
        self._count = len(scenes)
        self._postings = {
            feature: (np.array([i for i, _ in pairs]), np.array([w for _, w in pairs]))
            for feature, pairs in postings.items()
        }

    def nearest(self, scene: Scene) -> list[int]:
        """The indexes of all the scenes, the most similar first."""
        similarity = np.zeros(self._count)
        for feature, weight in _weights(scene).items():
            if feature in self._postings:
                indexes, weights = self._postings[feature]
                similarity[indexes] += weight * weights
        return np.argsort(-similarity.round(9), kind="stable").tolist()


def near_and_far(ranked: Sequence[int], count: int) -> list[int]:
    """`count` of `ranked`: half are the nearest, and half are spread evenly over the rest.

    Near images show where the model's answer turns. Without far ones, a rule would leave out
    whatever the neighbours happen to share.
    """
    if len(ranked) <= count:
        return list(ranked)
    near = (count + 1) // 2
    rest, far = ranked[near:], count - near
    return [*ranked[:near], *(rest[step * len(rest) // far] for step in range(far))]


def _weights(scene: Scene) -> dict[tuple, float]:
    counts = Counter(_features(scene))
    total = counts.total()
    return {feature: (count / total) ** 0.5 for feature, count in counts.items()}


def _features(scene: Scene) -> Iterator[tuple]:
    for part in scene.objects:
        yield ("type", part.type)
        for item in (("colour", part.colour), *part.properties.items()):
            if item[1] is not None:
                yield ("property", part.type, *item)
        if part.box and scene.size:
            (x1, y1, x2, y2), (width, height) = part.box, scene.size
            cell = GRID * (x1 + x2) // (2 * width), GRID * (y1 + y2) // (2 * height)
            yield ("place", part.type, *cell)
