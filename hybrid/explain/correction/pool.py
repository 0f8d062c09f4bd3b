"""The images that a correction alters and borrows from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from hybrid.explain.experiment.sample import share
from hybrid.explain.experiment.stock import Stock
from hybrid.explain.reference import Reference, Subset

MEMORY = 2**30
"""Bytes of images that are kept, at the size that the network sees."""


class Pool(Stock):
    """All the reference images, each with its class. The types `ignored` count as background."""

    def __init__(
        self, reference: Reference, classes: Sequence[str], side: int, ignored: Iterable[str] = ()
    ) -> None:
        super().__init__(Subset(reference, range(len(reference))), side)
        self.side: int = side
        self.paths, self.scenes, self.classes = reference.paths, reference.scenes, classes
        self.background = reference.background.union(ignored)
        self.capacity = MEMORY // (10 * side**2)
        """How many images stay in memory."""
        self.sample = lru_cache(self.capacity)(self._sample)

    @cached_property
    def shares(self) -> list[Mapping[str, float]]:
        """For each image, the fraction that each type covers."""
        found: list[Mapping[str, float]] = []
        for scene, usable in zip(self.scenes, self.usable, strict=True):
            sums: dict[str, float] = defaultdict(float)
            found.append(sums)
            for part in scene.objects if usable else ():
                sums[part.type] += share(part, scene)
        return found

    def showing(self, background: bool) -> NDArray[np.float64]:
        """For each image, how much it shows of each type of the background, or of the subject."""
        types = sorted(
            {n for row in self.shares for n in row if (n in self.background) == background}
        )
        return np.sqrt([[row.get(name, 0.0) for name in types] for row in self.shares])

    def subject_share(self, index: int) -> float:
        """The fraction of an image that is not background."""
        return sum(s for name, s in self.shares[index].items() if name not in self.background)
