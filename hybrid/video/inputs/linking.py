"""Joining the boxes of successive frames into tracks, by motion and by look.

Each object has a Kalman filter and a colour histogram, as in DeepSORT, and each frame's boxes go
to the objects under which they are likeliest. As in ByteTrack, a weak box can continue a track
but not begin one. Times are in seconds, and lengths in the object's own size.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment

from hybrid.scene import Box, Part
from hybrid.tracks import Track, overlaps

PATIENCE = 20.0
"""The seconds for which an object hidden inside the picture is awaited."""
BRIEF = 1.0
"""The seconds for which any other is, and under which a change of type is the detector's slip."""
ENTERING, APPEARING = -5.5, -8.5
"""The log-likelihood of a box under a new object: at the picture's edge, and inside it."""
AT_REST = -4.0
"""The log-probability that an object at rest stays just where it is, however long."""
NOISE = 0.08
"""The standard deviation of a box's centre."""
FIRST_SPEED = 3.0
"""The standard deviation of a new object's velocity."""
DRIFT, AGILITY = 0.1, 0.4
"""That of the change in velocity in a second: at rest, and more for each unit of speed."""
TAILS = 4
"""The degrees of freedom of Student's t, which lets an object start, stop or turn at once."""
SAME_PLACE = 0.5
"""The overlap (IoU) above which two boxes are of one object."""
ALIKE, LOOK = 0.25, 25.0
"""Histograms this far apart (Hellinger) say nothing; the weight of the square of any more."""
LEVELS = 6
"""Of red, green and blue, in a histogram."""


@dataclass(frozen=True)
class _Sighting:
    frame: int
    time: float
    type: str
    box: Box


@dataclass(frozen=True)
class _Boxes:
    """One frame's detections, a row each."""

    boxes: np.ndarray
    types: np.ndarray
    strong: np.ndarray
    at_edge: np.ndarray
    looks: np.ndarray
    clear: np.ndarray
    """How far a look can be trusted, from 1 down to 0 where another box is in the same place."""

    @classmethod
    def of(cls, parts: Sequence[Part], image: Image.Image, min_score: float) -> "_Boxes":
        boxes = np.array([part.box for part in parts], float)
        margins = np.minimum(boxes[:, :2], image.size - boxes[:, 2:])
        covered = (overlaps(boxes, boxes) * (1 - np.eye(len(boxes)))).max(1)
        return cls(
            boxes,
            np.array([part.type for part in parts]),
            np.array([_score(part) >= min_score for part in parts]),
            (margins < (boxes[:, 2:] - boxes[:, :2]) / 4).any(1),
            np.array([_look(image, box) for box in boxes.tolist()]),
            np.maximum(1 - covered / SAME_PLACE, 0),
        )


class _Object:
    """What is known of one object. The filter treats x and y apart, in pixels."""

    def __init__(self, sighting: _Sighting, look: np.ndarray) -> None:
        box = np.array(sighting.box, float)
        self.sightings, self.look, self.time = [sighting], look, sighting.time
        self.sides = box[2:] - box[:2]
        self.state = np.stack([(box[:2] + box[2:]) / 2, np.zeros(2)], 1)
        self.covariance = np.tile(np.diag([NOISE, FIRST_SPEED]) ** 2 * self.size**2, (2, 1, 1))
        self.missed = False
        """Whether it was absent from the frame before."""

    @property
    def size(self) -> float:
        return float(np.sqrt(self.sides.prod()))

    @property
    def box(self) -> np.ndarray:
        return np.concatenate(
            [self.state[:, 0] - self.sides / 2, self.state[:, 0] + self.sides / 2]
        )

    def advance(self, time: float) -> None:
        self.missed = self.time > self.sightings[-1].time
        step, self.time = time - self.time, time
        move = np.array([[1, step], [0, 1]])
        drift = DRIFT * self.size + AGILITY * np.hypot(*self.state[:, 1])
        noise = drift**2 * np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
        self.state, self.covariance = self.state @ move.T, move @ self.covariance @ move.T + noise

    def awaited(self, picture: tuple[int, int]) -> bool:
        if not self.missed:
            return True
        gone = self.time - self.sightings[-1].time
        soon = self.state[:, 0] + self.state[:, 1] * min(BRIEF - gone, 0)
        left = ((soon < 0) | (soon > picture)).any()
        return gone <= (BRIEF / 2 if left or len(self.sightings) < 3 else PATIENCE)

    def likelihoods(self, found: _Boxes) -> np.ndarray:
        """The logarithm of how well each box fits, by place, shape and look."""
        boxes = found.boxes
        place = self._density(*self._surprise(boxes))
        if np.hypot(*self.state[:, 1]) < DRIFT * self.size:
            moved = (boxes - self.sightings[-1].box).reshape(-1, 2, 2).mean(1)
            stayed = self._density(moved, np.full_like(moved, 2 * (NOISE * self.size) ** 2))
            place = np.logaddexp(place, stayed + AT_REST)
        shape = -np.abs(np.log((boxes[:, 2:] - boxes[:, :2]) / self.sides)).sum(1)
        distance = np.sqrt(np.maximum(1 - np.sqrt(found.looks) @ np.sqrt(self.look), 0))
        look = -LOOK * found.clear * np.maximum(distance - ALIKE, 0) ** 2
        return place + shape + look - self.missed

    def see(self, sighting: _Sighting, look: np.ndarray, clear: float) -> None:
        box = np.array(sighting.box, float)
        (error,), (variance,) = self._surprise(box[None])
        # A surprise is a manoeuvre, after which the old velocity deserves less trust.
        doubt = np.maximum((TAILS + error**2 / variance) / (TAILS + 1), 1)
        variance += (doubt - 1) * self.covariance[:, 0, 0]
        self.covariance *= doubt[:, None, None]
        gain = self.covariance[:, :, 0] / variance[:, None]
        self.state += gain * error[:, None]
        self.covariance -= gain[:, :, None] * self.covariance[:, None, 0]
        # A box that shrinks may be passing behind something, so the size follows it slowly.
        sides, weight = box[2:] - box[:2], max(1 / (len(self.sightings) + 1), 0.1)
        self.sides += (sides - self.sides) * np.where(sides > self.sides, 0.5, weight)
        self.look = self.look + (look - self.look) * weight * clear
        self.sightings.append(sighting)

    def _density(self, error: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """The logarithm of Student's t in two dimensions."""
        height = -np.log(2 * np.pi * np.sqrt(variance.prod(1)) / self.size**2)
        return height - (TAILS + 2) / 2 * np.log1p((error**2 / variance).sum(1) / TAILS)

    def _surprise(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far each box puts the centre from its expected place, and the variance of that.

        The box of a partly hidden object could be any part of it, so it gives a range of centres.
        """
        slack = np.abs(boxes[:, 2:] - boxes[:, :2] - self.sides) / 2
        error = (boxes[:, :2] + boxes[:, 2:]) / 2 - self.state[:, 0]
        variance = self.covariance[:, 0, 0] + (NOISE * self.size) ** 2 + slack**2 / 3
        return error - error.clip(-slack, slack), variance


class Linker:
    """Takes each frame's detections in turn, and gives the tracks at the end."""

    def __init__(self, min_score: float) -> None:
        self._min_score = min_score
        self._awaited: list[_Object] = []
        self._histories: list[list[_Sighting]] = []

    def add(self, frame: int, time: float, image: Image.Image, parts: Sequence[Part]) -> None:
        """The next frame that was looked at."""
        for known in self._awaited:
            known.advance(time)
        self._awaited = [known for known in self._awaited if known.awaited(image.size)]
        if not (parts := _distinct([p for p in parts if _score(p) >= self._min_score / 2])):
            return
        found = _Boxes.of(parts, image, self._min_score)
        matches = self._match(found) if self._awaited else {}
        for index, part in enumerate(parts):
            sighting = _Sighting(frame, time, part.type, tuple(found.boxes[index].tolist()))
            if index in matches:
                matches[index].see(sighting, found.looks[index], found.clear[index])
            elif found.strong[index]:
                self._awaited.append(_Object(sighting, found.looks[index]))
                self._histories.append(self._awaited[-1].sightings)

    def tracks(self) -> tuple[Track, ...]:
        """Named by type, in order of appearance. A box that nothing confirms is no track."""
        rows = (own for history in self._histories for own in _by_type(history))
        counts: Counter[str] = Counter()
        tracks = []
        for kind, own in sorted(rows, key=lambda row: (row[0], row[1][0].frame)):
            if len(own) > 1:
                counts[stem := kind.replace(" ", "_")] += 1
                frames, boxes = np.array([s.frame for s in own]), np.array([s.box for s in own])
                tracks.append(Track(f"{stem}_{counts[stem]}", kind, frames, boxes.astype(float)))
        return tuple(tracks)

    def _match(self, found: _Boxes) -> dict[int, _Object]:
        """The object of each box that has one. Doubtful boxes get the objects that are left."""
        gains = np.array([known.likelihoods(found) for known in self._awaited])
        gains -= np.where(found.at_edge, ENTERING, APPEARING)
        same = np.array([found.types == known.sightings[-1].type for known in self._awaited])
        there = overlaps(np.array([known.box for known in self._awaited]), found.boxes) > SAME_PLACE
        there &= np.array([[k.time - k.sightings[-1].time <= BRIEF] for k in self._awaited])
        matches = {}
        # Another type in the very place of a missing object is that object, misnamed.
        for allowed in same & found.strong, same & there, there & found.strong:
            open_gains = np.where(allowed, gains, 0).clip(0)
            for row, column in zip(*linear_sum_assignment(open_gains, maximize=True), strict=True):
                if open_gains[row, column] > 0:
                    matches[column] = self._awaited[row]
                    gains[row], gains[:, column] = 0, 0
        return matches


def _score(part: Part) -> float:
    return 1.0 if part.score is None else part.score


def _distinct(parts: Sequence[Part]) -> list[Part]:
    """Without the weaker of any two boxes of one type in the same place."""
    ranked = sorted(parts, key=lambda part: -_score(part))
    boxes = np.array([part.box for part in ranked], float).reshape(-1, 4)
    same = overlaps(boxes, boxes) > SAME_PLACE
    kept: list[int] = []
    for index, part in enumerate(ranked):
        if not any(same[index, other] and ranked[other].type == part.type for other in kept):
            kept.append(index)
    return [ranked[index] for index in kept]


def _look(image: Image.Image, box: Box) -> np.ndarray:
    """The colours of the upper and lower half of a box's middle, which has least background."""
    x1, y1, x2, y2 = box
    dx, dy = (x2 - x1) / 6, (y2 - y1) / 10
    small = image.resize((8, 16), Image.Resampling.NEAREST, (x1 + dx, y1 + dy, x2 - dx, y2 - dy))
    pixels = np.asarray(small).reshape(2, 64, 3).transpose(2, 0, 1) * ((LEVELS - 1) / 255)
    # A value is shared between its two nearest levels, so a change of light moves it little.
    shares = np.maximum(1 - np.abs(pixels[..., None] - np.arange(LEVELS)), 0)
    return np.einsum("hpr,hpg,hpb->hrgb", *shares).ravel() / 128


def _by_type(history: Sequence[_Sighting]) -> Iterator[tuple[str, list[_Sighting]]]:
    """An object's sightings under each type that lasted, as when a red light turns green."""
    usual = Counter(sighting.type for sighting in history).most_common(1)[0][0]
    types: dict[str, list[_Sighting]] = defaultdict(list)
    for kind, group in groupby(history, lambda sighting: sighting.type):
        run = list(group)
        types[kind if run[-1].time - run[0].time >= BRIEF else usual] += run
    yield from types.items()
