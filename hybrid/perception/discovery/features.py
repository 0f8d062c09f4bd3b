"""The features of an image's patches, computed once for each image."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.perception.cache import Cache, key
from hybrid.perception.discovery.weights import DINO
from hybrid.perception.observe import measure_usable

GRID = 16
"""Patches along each side. Images are stretched to a square, so that no corner is cut off."""
SIDE = 14 * GRID
WIDTH = 384
"""Numbers for each patch."""
LIKENESS, REACH = 0.12, 2
"""The scales of smoothing: a difference in cosine, and a distance in patches."""
RECIPE = f"{DINO.name}@{DINO.commit[:12]} {SIDE}px layers 9+12"
"""All that decides the features. Saved words fit no others."""

Floats = NDArray[np.floating]

_PLACES = np.indices((GRID, GRID), np.float32).reshape(2, -1, 1)
_APART = ((_PLACES - _PLACES.swapaxes(1, 2)) ** 2).sum(0)


class Features:
    """Gives features from memory, from the cache or from the network, in that order."""

    def __init__(self) -> None:
        self._held: dict[bytes, bytes] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Features, ()

    def of(self, images: Sequence[Image.Image]) -> list[Floats]:
        """For each image a unit vector for each patch, row by row."""
        return [_unpacked(packed) for _, packed in self._packed(images)]

    def hold(self, paths: Sequence[Path], jobs: int, scheduler: str | None) -> dict[Path, Floats]:
        """The features of those files that can be read, which are also kept in memory."""
        found = measure_usable(
            self._packed, tuple[bytes, bytes], "Looking at photographs", paths, jobs, scheduler
        )
        self._held.update(found.values())
        return {path: _unpacked(packed) for path, (_, packed) in found.items()}

    def _packed(self, images: Sequence[Image.Image]) -> list[tuple[bytes, bytes]]:
        found, fresh = [], {}
        with closing(Cache()) as cache:
            for pixels in map(square, images):
                at = key(RECIPE.encode(), hashlib.sha256(pixels).digest())
                packed = self._held.get(at) or cache.get(at)
                if packed is None or len(packed) != GRID * GRID * WIDTH:
                    packed = fresh[at] = _computed(pixels)
                found.append((at, packed))
            cache.update(fresh.items())
        return found


def square(image: Image.Image) -> NDArray[np.uint8]:
    """The pixels that the network sees."""
    return np.array(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, reducing_gap=3))


def unit(vectors: NDArray[np.floating]) -> Floats:
    """Vectors scaled to a length of 1 along the last axis."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)


def _computed(pixels: NDArray[np.uint8]) -> bytes:
    """A byte for each number. Only directions matter, so each patch has its own scale."""
    from hybrid.perception.discovery.networks import patch_network

    features = patch_network()(pixels)
    return np.rint(features * 127 / np.abs(features).max(1, keepdims=True)).astype("i1").tobytes()


def _unpacked(packed: bytes) -> Floats:
    """Each patch is averaged with those near it that are like it, which removes speckle."""
    features = unit(np.frombuffer(packed, np.int8).reshape(-1, WIDTH).astype(np.float32))
    kinship = (features @ features.T - 1) / LIKENESS - _APART / (2 * REACH**2)
    return unit(np.exp(np.maximum(kinship, -30)) @ features)
