"""Which regions an image shows, and of what kinds, from its patches' features."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save
from scipy import ndimage

from hybrid.perception.discovery.clustering import Indexes
from hybrid.perception.discovery.features import GRID, WIDTH, Floats, unit
from hybrid.perception.discovery.spots import Spots

ALIKE = 0.8
"""The cosine between kinds from which one thing could be half of each, as of two sorts of truck."""
CLEAR = 3
"""Each piece of a split region must bear out its kind as well as this many typical patches do."""


@dataclass(frozen=True, slots=True, eq=False)
class Families:
    """A linear classifier of patches into clusters, several of which make one family.

    A family is what one region may be, such as an animal or water, before its kind is known.
    """

    weights: Floats
    biases: Floats
    starts: Indexes
    """The first cluster of each family. A family's clusters follow one another."""
    costs: Floats
    """For each family, the `gains` that it needs in an image to be there at all."""
    countable: NDArray[np.bool_]
    doubts: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """The odds against each being in an image, up to 1. They scale the cost of its only region."""

    def scores(self, features: Floats) -> Floats:
        """The log-likelihood of each family for each patch, but for a constant."""
        return np.maximum.reduceat(features @ self.weights + self.biases, self.starts, axis=-1)

    def regions(self, features: Floats) -> tuple[Indexes, Floats, Floats]:
        """The family of each region of one image, its share of each patch, and its core.

        A few patches of a rock look more like an animal, but only a little. So regions are taken
        away, weakest first, until each explains the image enough better than the others do. Where
        nearly every image shows an animal, the last one needs far less.

        At its edge a thing is mixed with its surroundings, so its core weighs its surest patches.
        """
        scores = self.scores(features)
        best, leads = scores.argmax(1), _leads(scores)
        pieces = [
            (family, np.where(zone, scores[:, family], scores.min() - 50))
            for family in np.unique(best)
            for zone in (_zones(best == family) if self.countable[family] else [True])
        ]
        owners = np.array([family for family, _ in pieces])
        scores = np.stack([own for _, own in pieces], 1)
        lone = self.costs * self.doubts if len(self.doubts) else self.costs
        while len(owners) > 1:
            worth = gains(scores) / np.where(
                np.bincount(owners)[owners] > 1, self.costs[owners], lone[owners]
            )
            if worth.min() >= 1:
                break
            owners, scores = (np.delete(each, worth.argmin(), -1) for each in (owners, scores))
        odds = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -30))
        shares = odds / odds.sum(1, keepdims=True)
        sure = (best[:, None] == owners) * leads[:, None] * self.countable[owners]
        return owners, shares, shares * (1 + sure) ** 2


@dataclass(frozen=True, slots=True, eq=False)
class Kinds:
    """A linear classifier of whole regions, each among the kinds of its family."""

    weights: Floats
    biases: Floats
    families: Indexes
    centres: Floats = field(default_factory=lambda: np.zeros((0, WIDTH), np.float32))
    """The mean look of each kind. Without them, no region is split."""

    def of(self, families: Indexes, looks: Floats) -> Indexes:
        """The kind of each region, from its family and its mean feature."""
        scores = looks @ self.weights + self.biases
        return np.where(families[:, None] == self.families, scores, -np.inf).argmax(1)

    def pieces(self, kind: int, share: Floats, features: Floats) -> list[tuple[int, Floats]]:
        """One region, or two where a part of it is clearly of another kind: a cat beside a dog."""
        if not len(self.centres):
            return [(kind, share)]
        unlike = unit(self.centres) @ unit(self.centres[kind]) < ALIKE
        rivals = np.union1d(np.flatnonzero(unlike & (self.families == self.families[kind])), kind)
        if len(rivals) < 2:
            return [(kind, share)]
        scores = share[:, None] * (features @ self.weights[:, rivals] + self.biases[rivals])
        scores = ndimage.gaussian_filter(scores.reshape(GRID, GRID, -1), 1, axes=(0, 1))
        best = rivals[scores.argmax(2).ravel()]
        pair = [kind, int(np.bincount(best, share * (best != kind)).argmax())]
        halves = share * np.stack([best != pair[1], best == pair[1]])
        if pair[1] == kind or (size := halves.sum(1).min()) < CLEAR:
            return [(kind, share)]
        seen = np.stack([looks(features, halves.T), self.centres[pair]])
        leads, usual = np.diff(seen @ self.weights[:, pair] + self.biases[pair])[..., 0]
        # Evidence grows as the root of the number of patches.
        clear = (leads / usual).min() * size**0.5 >= CLEAR**0.5
        return list(zip(pair, halves, strict=True)) if clear else [(kind, share)]


@dataclass(frozen=True, slots=True, eq=False)
class Codebook:
    """All that was learned. Its groups are numbered through the spots, and then the kinds."""

    spots: Spots
    families: Families
    kinds: Kinds

    def read(self, features: Floats) -> tuple[Indexes, Floats]:
        """The group of each region of one image, and each region's share of each patch."""
        masks = self.spots.masks(features).reshape(-1, len(features))
        spots = np.flatnonzero(masks.any(1))
        families, shares, cores = self.families.regions(features)
        kinds = self.kinds.of(families, looks(features, cores))
        pieces: list[tuple[int, Floats]] = []
        for kind, share in zip(kinds, shares.T, strict=True):
            countable = self.families.countable[self.kinds.families[kind]]
            pieces += self.kinds.pieces(kind, share, features) if countable else [(kind, share)]
        kinds = np.array([kind for kind, _ in pieces]) + len(masks)
        shares = np.stack([share for _, share in pieces], 1) * ~masks.any(0)[:, None]
        return np.concatenate([spots, kinds]), np.hstack([masks[spots].T, shares])

    def to_bytes(self) -> bytes:
        """As a safetensors file."""
        return save(
            {
                f"{part}.{name}": np.ascontiguousarray(array)
                for part, arrays in _fields(self).items()
                for name, array in _fields(arrays).items()
            }
        )

    @staticmethod
    def from_bytes(content: bytes, groups: int) -> "Codebook":
        """What `to_bytes` wrote for this many groups. Anything else is a ValueError."""
        parts: dict[str, dict[str, Any]] = {"spots": {}, "families": {}, "kinds": {}}
        try:
            for key, array in load(content).items():
                part, name = key.split(".")
                parts[part][name] = array
            spots, families = Spots(**parts["spots"]), Families(**parts["families"])
            book = Codebook(spots, families, Kinds(**parts["kinds"]))
            book.read(unit(np.ones((GRID * GRID, WIDTH))))
        except (SafetensorError, TypeError, LookupError) as error:
            raise ValueError(str(error)) from error
        if len(spots.cores) + len(book.kinds.families) != groups:
            raise ValueError("it has another number of groups")
        return book


def looks(features: Floats, shares: Floats) -> Floats:
    """Each region's mean feature."""
    return unit(shares.T**2 @ features)


def gains(scores: Floats) -> Floats:
    """For each column, how much the total of each row's best score would fall without it."""
    if scores.shape[1] == 1:
        return np.ones(1, np.float32)
    return np.bincount(scores.argmax(1), _leads(scores), scores.shape[1]).astype(np.float32)


def _leads(scores: Floats) -> Floats:
    """How far each row's best score is above its next."""
    return np.ptp(np.sort(scores, 1)[:, -2:], axis=1)


def _zones(patches: NDArray[np.bool_]) -> list[NDArray[np.bool_]]:
    """The grid, split by the nearest piece of a mask. A gap of one patch splits nothing."""
    wide = ndimage.maximum_filter(patches.reshape(GRID, GRID), 2)
    pieces, count = ndimage.label(wide, np.ones((3, 3)))
    if count > 1:
        pieces = pieces[tuple(ndimage.distance_transform_edt(~wide, return_indices=True)[1])]
    return [(pieces.ravel() == piece) | (count == 1) for piece in range(1, count + 1)]


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}
