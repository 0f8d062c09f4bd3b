"""Reference images that are copies of one another: re-encoded, resized, cropped or brightened.

A tree of coarse descriptors proposes a few neighbours for each image, and thumbnails decide. They
are compared by their worst spot, as two scenes on one ground agree nearly everywhere.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.perception.observe import measure_images
from hybrid.scene import Scene
from hybrid.statistics import split

Pixels = NDArray[np.float32]

REVISION = "thumbnails 1"
"""Names these results in the cache."""
THUMBNAIL = 24
FEW_COLOURS = 24
NEIGHBOURS = 4
ROUNDS = 4
"""Many copies of one image hide one another's neighbours, so the survivors are searched again."""
RADIUS = 0.5
"""Between descriptors of length 1."""
SAME, SAME_DESPITE_SCENES = 14, 8
"""The most that any pixel of two thumbnails may differ, in levels of 255."""
RESAMPLED = 1.4
"""How much more, where one has been aligned with the other."""
GAINS = 0.7, 1.4
MOST_CROP = 0.12
"""The share of a side that a copy may have lost at one edge."""

_PLACES = (np.arange(THUMBNAIL, dtype=np.float32) + 0.5) / THUMBNAIL
_WAVES = np.cos(np.pi * np.arange(4, dtype=np.float32)[:, None] * _PLACES) / THUMBNAIL
_OPPONENTS = np.array([[1, 1, 1], [1, -1, 0], [0.5, 0.5, -1]], np.float32).T
_SEEN = (0.35 * np.eye(3) + 0.65 * np.array([[0.3], [0.59], [0.11]])).astype(np.float32)
"""Takes a difference of colour to its lightness and a part of its hue, which JPEG smears."""


@dataclass(frozen=True, slots=True)
class Look:
    """What is kept of an image's pixels."""

    size: tuple[int, int]
    thumbnail: bytes
    hard_edged: bool
    """It has few colours, so it is a drawing that has never been resampled."""

    @classmethod
    def of(cls, image: Image.Image) -> "Look":
        """That of an RGB image."""
        small = image.resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BILINEAR, reducing_gap=4)
        return cls(image.size, small.tobytes(), image.getcolors(FEW_COLOURS) is not None)

    @property
    def pixels(self) -> Pixels:
        """The thumbnail, by row, column and channel."""
        flat = np.frombuffer(self.thumbnail, np.uint8)
        return flat.reshape(THUMBNAIL, THUMBNAIL, 3).astype(np.float32)


def partition(
    classes: Mapping[Path, str], scenes: Sequence[Scene] | None, seed: int, **work: Any
) -> tuple[tuple[int, ...], tuple[bool, ...]]:
    """For each image, the index of the copy that stands for it, and whether it is held out.

    Without `scenes` only the pixels count, and not the files' order, so words that are found in
    the rest leave out the same images wherever they are used. `work` is jobs and scheduler.
    """
    measured = measure_images(Look.of, Look, REVISION, list(classes), **work)
    looks, order = [measured[path] for path in classes], list(range(len(classes)))
    if scenes is None:
        order.sort(key=lambda index: looks[index].thumbnail)
    objects = [Counter(p.type for p in scenes[i].objects) if scenes else Counter() for i in order]
    leaders = _groups([looks[index] for index in order], objects)
    groups = dict(zip(order, (order[at] for at in leaders), strict=True))
    distinct = [index for index in order if groups[index] == index]
    held_out = set(split(distinct, list(classes.values()), seed)[1])
    found = tuple(groups[index] for index in range(len(looks)))
    return found, tuple(group in held_out for group in found)


def _groups(looks: Sequence[Look], objects: Sequence[Counter[str]]) -> tuple[int, ...]:
    """For each image, the index of the first of its copies."""
    from scipy.spatial import KDTree

    seen: dict[bytes, int] = {}
    leaders = [seen.setdefault(look.thumbnail, index) for index, look in enumerate(looks)]
    alive = list(seen.values())
    descriptors = np.zeros((len(looks), 23), np.float32)
    for start in range(0, len(alive), 4096):
        batch = alive[start : start + 4096]
        descriptors[batch] = _descriptors(np.stack([looks[index].pixels for index in batch]))
    apart: set[tuple[int, int]] = set()
    asking = alive
    for _ in range(ROUNDS):
        tree = KDTree(descriptors[alive])
        _, found = tree.query(
            descriptors[asking], NEIGHBOURS + 1, eps=1, distance_upper_bound=RADIUS
        )
        grown = set()
        for index, places in zip(asking, found.tolist(), strict=True):
            for other in (alive[place] for place in places if place < len(alive)):
                # Leaders are compared, or a chain of small steps would join unlike images.
                first, last = sorted((_leader(leaders, index), _leader(leaders, other)))
                if first == last or (first, last) in apart:
                    continue
                if _copies(looks[first], looks[last], objects[first] == objects[last]):
                    leaders[last] = first
                    grown.add(first)
                else:
                    apart.add((first, last))
        alive = [index for index in alive if leaders[index] == index]
        if not (asking := [index for index in alive if index in grown]):
            break
    return tuple(_leader(leaders, index) for index in range(len(looks)))


def _leader(leaders: list[int], index: int) -> int:
    while leaders[index] != index:
        index = leaders[index]
    return index


def _descriptors(thumbnails: Pixels) -> Pixels:
    """The lowest frequencies of lightness and of two hues, which no gain or offset changes."""
    spectra = _WAVES @ (thumbnails @ _OPPONENTS).transpose(0, 3, 1, 2) @ _WAVES.T
    count = len(thumbnails)
    rows = np.hstack(
        [spectra[:, 0].reshape(count, -1)[:, 1:], spectra[:, 1:, :2, :2].reshape(count, -1)]
    )
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-3)


def _copies(one: Look, other: Look, same_objects: bool) -> bool:
    a, b = one.pixels, other.pixels
    if one.hard_edged and other.hard_edged and one.size == other.size:
        # A crop would have changed the size, or else been resampled.
        return same_objects and _worst(a, b) <= SAME
    tolerance = SAME if same_objects else SAME_DESPITE_SCENES
    still = _warp(b, _BLUR, _BLUR)
    if _worst(_warp(a, _BLUR, _BLUR), still) <= tolerance:
        return True
    plain = _plain(a) and _plain(b)
    if plain and not same_objects:
        return False
    window = _window(a, b)
    if window is None or (plain and one.size == other.size and not _is_crop(window)):
        return False
    moved = _warp(a, *(_BLUR @ _resampler(*span) for span in window))
    inner = np.ix_(*(_within(*span) for span in window[::-1]))
    return _worst(moved[inner], still[inner]) <= tolerance * RESAMPLED


def _worst(a: Pixels, b: Pixels) -> float:
    """The largest difference that is left once one is brightened to match the other."""
    x, y = a.ravel(), b.ravel()
    if x.sum() > y.sum():
        x, y = y, x
    # Brightening clips, so the lightest pixels count for little.
    weights = np.where(y < 250, np.float32(1), np.float32(0.02))
    weights /= weights.sum()
    mean, other = float(weights @ x), float(weights @ y)
    u = x - mean
    gain = min(max(float((weights * u) @ y + 1) / float((weights * u) @ u + 1), GAINS[0]), GAINS[1])
    # A change that is large throughout is another ground, and no retouching.
    left = np.minimum(gain * u + min(other, 1.3 * mean + 30), 255) - y
    return float(np.abs(left.reshape(-1, 3) @ _SEEN).max())


def _plain(pixels: Pixels) -> bool:
    """Whether much of the image is one colour."""
    grey = np.sort(pixels[:, :, 1], axis=None)
    return bool((grey[len(grey) // 2 :] - grey[: len(grey) // 2]).min() < 4)


def _window(a: Pixels, b: Pixels) -> NDArray[np.float64] | None:
    """Where `b` starts and ends in `a`, across and down, by Lucas and Kanade's method."""
    source, target = a.mean(2), _BLUR @ b.mean(2) @ _BLUR.T
    window = np.array([[0.0, 1.0], [0.0, 1.0]])
    for _ in range(4):
        across, down = (_BLUR @ _resampler(*span) for span in window)
        moved = down @ source @ across.T
        dx, dy = moved @ _SLOPE.T, _SLOPE @ moved
        columns = dx * (1 - _PLACES), dx * _PLACES, dy * (1 - _PLACES[:, None])
        terms = np.stack([*columns, dy * _PLACES[:, None], moved, np.ones_like(moved)])
        terms = terms[:, 2:-2, 2:-2].reshape(6, -1).astype(np.float64)
        fit = np.linalg.solve(terms @ terms.T + np.eye(6), terms @ target[2:-2, 2:-2].ravel())
        if fit[4] < GAINS[0] / 2:
            return None
        window += (step := fit[:4].reshape(2, 2) / fit[4])
        if np.abs(window - (0, 1)).max() > MOST_CROP:
            return None
        if np.abs(step).max() < 0.002:
            break
    return window


def _is_crop(window: NDArray[np.float64]) -> bool:
    """Whether one frame just fits in the other. On a plain ground, more is another scene."""
    lost = (window - (0, 1)) * (1, -1)
    inside = lost.min() > -0.012 or lost.max() < 0.012
    return bool(inside and np.abs(lost.sum(1)).max() < 0.072)


def _resampler(start: float, end: float) -> Pixels:
    """The matrix that takes a row of a thumbnail to the stretch from `start` to `end`."""
    places = (start + (end - start) * _PLACES).clip(_PLACES[0], _PLACES[-1])
    return np.maximum(1 - THUMBNAIL * np.abs(places[:, None] - _PLACES), 0).astype(np.float32)


def _within(start: float, end: float) -> NDArray[np.bool_]:
    places = start + (end - start) * _PLACES
    return (np.minimum(places, _PLACES) > _PLACES[0]) & (np.maximum(places, _PLACES) < _PLACES[-1])


def _warp(pixels: Pixels, across: Pixels, down: Pixels) -> Pixels:
    return (down @ pixels.transpose(2, 0, 1) @ across.T).transpose(1, 2, 0)


_STEP = 1 / THUMBNAIL
_BLUR = (_resampler(-_STEP / 2, 1 - _STEP / 2) + _resampler(_STEP / 2, 1 + _STEP / 2)) / 2
_SLOPE = (_resampler(_STEP, 1 + _STEP) - _resampler(-_STEP, 1 - _STEP)) / (2 * _STEP)
