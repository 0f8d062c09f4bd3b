"""Which groups of regions an image shows, and where, from its patches' features."""

from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from hybrid.perception.discovery.features import WIDTH, Floats

Indexes = NDArray[np.int64]


@dataclass(frozen=True, slots=True, eq=False)
class Codebook:
    """A linear classifier of patches into clusters, several of which may make one group."""

    weights: Floats
    biases: Floats
    starts: Indexes
    """The first cluster of each group. A group's clusters follow one another."""
    costs: Floats
    """For each group, the `gains` that it needs in an image to be there at all."""

    def scores(self, features: Floats) -> Floats:
        """The log-likelihood of each group for each patch, but for a constant."""
        return np.maximum.reduceat(features @ self.weights + self.biases, self.starts, axis=-1)

    def read(self, features: Floats) -> tuple[Indexes, Floats]:
        """The groups that one image shows, and the probability of each at each patch.

        A few patches of a bee look more like an ant, but only a little. So groups are taken away,
        weakest first, until each that is left explains the image enough better than the others.
        """
        scores = self.scores(features)
        present = np.unique(scores.argmax(1))
        while len(present) > 1:
            worth = gains(scores[:, present]) / self.costs[present]
            if worth.min() >= 1:
                break
            present = np.delete(present, worth.argmin())
        odds = np.exp(scores[:, present] - scores[:, present].max(1, keepdims=True))
        return present, odds / odds.sum(1, keepdims=True)

    def to_bytes(self) -> bytes:
        """As a safetensors file."""
        return save({name: np.ascontiguousarray(array) for name, array in asdict(self).items()})

    @staticmethod
    def from_bytes(content: bytes, groups: int) -> "Codebook":
        """What `to_bytes` wrote for this many groups. Anything else is a ValueError."""
        try:
            book = Codebook(**load(content))
            fits = book.scores(np.zeros((1, WIDTH), np.float32)).shape == (1, groups)
        except (SafetensorError, TypeError, IndexError) as error:
            raise ValueError(str(error)) from error
        if not fits or book.costs.shape != (groups,) or not (book.costs > 0).all():
            raise ValueError("the arrays do not fit one another")
        return book


def gains(scores: Floats) -> Floats:
    """For each column, how much the total of each row's best score would fall without it."""
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    return np.bincount(scores.argmax(1), best - second, scores.shape[1]).astype(np.float32)
