"""The reference images: what the model says of each, and what is in each."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hybrid.logic.facts import Facts
from hybrid.scene import Scene

HELD_OUT_EVERY = 3
"""One image in so many is kept from the learner, to measure its rules."""


@dataclass(frozen=True)
class Reference:
    """Parallel tuples, with an item for each image."""

    paths: tuple[Path, ...]
    scenes: tuple[Scene, ...]
    """Each is labelled with the model's prediction."""
    scores: tuple[Mapping[str, float], ...]
    """The model's probability for each class."""
    truths: tuple[str | None, ...]
    """The true labels, where the user gave them."""
    groups: tuple[int, ...]
    """The index of the first of each image's near-duplicates, which may be its own."""
    seed: int = 0
    measures: NDArray[np.float64] | None = field(default=None, compare=False, repr=False)
    """A row for each image: its brightness and the other `looks.MEASURES`."""

    def __len__(self) -> int:
        return len(self.paths)

    @cached_property
    def facts(self) -> Facts:
        """Every scene, loaded into Prolog."""
        return Facts(self.scenes)

    @cached_property
    def predictions(self) -> tuple[str, ...]:
        """The model's class for each image."""
        return tuple(scene.label or "" for scene in self.scenes)

    @cached_property
    def distinct(self) -> tuple[int, ...]:
        """One image from each group of near-duplicates. Every figure counts only these."""
        return tuple(index for index, group in enumerate(self.groups) if index == group)

    @cached_property
    def held_out(self) -> tuple[int, ...]:
        """The distinct images that no learner sees: a third of each predicted class."""
        turns = [index for members in self._shuffled(self.distinct) for index in members]
        return tuple(sorted(turns[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]))

    @cached_property
    def learning(self) -> tuple[int, ...]:
        """The other distinct images."""
        return tuple(sorted(set(self.distinct) - set(self.held_out)))

    def thinned(self, indexes: Sequence[int], most: int) -> tuple[int, ...]:
        """At most `most` of `indexes`, with each predicted class keeping its share."""
        turns = [index for members in self._shuffled(indexes) for index in members]
        count = min(most, len(turns))
        return tuple(sorted(turns[step * len(turns) // count] for step in range(count)))

    def _shuffled(self, indexes: Sequence[int]) -> list[list[int]]:
        classes = defaultdict(list)
        for index in indexes:
            classes[self.predictions[index]].append(index)
        chance = random.Random(self.seed)
        return [chance.sample(members, len(members)) for _, members in sorted(classes.items())]
