"""Explanations that mention no object, such as brightness. Where one wins, no rule is told."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.errors import HybridError
from hybrid.explain.evidence import Evidence, Flags
from hybrid.explain.findings import Rate
from hybrid.explain.reasons import PREPARED_CLASSES
from hybrid.explain.reference import Reference
from hybrid.explain.retouching import can_retouch, swap_ground
from hybrid.explain.traits import TRAITS, Trait
from hybrid.formats.images import open_image
from hybrid.perception.classifiers import Classifier, top

Values = NDArray[np.float64]

BACKGROUND = "background"
WORTH_TESTING = 0.78
"""The balanced accuracy from which a trait is put to the model."""
TELLING = 0.95
"""The same, from which a trait is believed without that."""
TESTED_TRAITS = 3
TRIALS, MISSES = 8, 2
"""Of so many images on each side, the model may fail to follow a rival in so many."""
FEWEST = 4
GROUND_SHARE = 0.8
"""Of the change in log-odds between two images, the part that a winning background brings."""


@dataclass(frozen=True)
class Rival:
    """Something other than objects that decides whether the model gives `label`."""

    name: str
    label: str
    evidence: Evidence | None
    """On the held-out images. A background has none: it is known only by swapping it."""
    followed: Rate | None = None
    """How often the model followed when this alone was changed; None if it cannot be shown."""
    holds: Flags | None = None
    """For each reference image, whether its trait is on `label`'s side."""
    of_objects: bool = False

    def beats(self, rule: Evidence | None) -> bool:
        """Whether this is the truer story than a rule with such evidence."""
        if self.evidence is None or rule is None:
            return True
        if not self.followed:
            exact = not self.of_objects and self.evidence.mistakes == 0 < rule.mistakes
            return exact or _clearly_better(self.evidence, rule)
        if self.of_objects:
            return self.evidence.mistakes + 2 <= rule.mistakes
        return not _clearly_better(rule, self.evidence)


class Rivals:
    """The rival for each of a model's classes, found once."""

    def __init__(self, reference: Reference, model: Classifier) -> None:
        self.reference, self.model = reference, model
        self._found: dict[str, Rival | None] = {}

    def prepare(self) -> None:
        """Do now, for the commonest classes, what their first explanations would wait for."""
        counts = Counter(self.reference.predictions[index] for index in self.reference.distinct)
        for label, _ in counts.most_common(PREPARED_CLASSES):
            self.of(label)

    def of(self, label: str) -> Rival | None:
        """The rival for `label`, if it has one."""
        if label not in self._found:
            self._found[label] = self._find(label)
        return self._found[label]

    def _find(self, label: str) -> Rival | None:
        reference = self.reference
        given = np.array([prediction == label for prediction in reference.predictions])
        distinct = np.array(reference.distinct)
        if (
            reference.measures is None
            or min(given[distinct].sum(), (~given[distinct]).sum()) < FEWEST
        ):
            return None
        ranked = _screened(reference, given, label)
        if self.model.sees_pixels:
            # A function that knows only the reference images fails here, and is like a CSV.
            with suppress(HybridError):
                for _, trait, rival in ranked:
                    if followed := self._shifted(trait, rival, given):
                        return replace(rival, followed=followed)
                return self._swapped(label, given)
        return next((rival for fit, _, rival in ranked if fit >= TELLING), None)

    def _shifted(self, trait: Trait, rival: Rival, given: Flags) -> Rate | None:
        """Move images just across the trait's threshold, from both sides.

        A model that is merely upset by a change gives up a class, but does not take it up too.
        """
        assert self.reference.measures is not None and rival.holds is not None
        values, distinct = trait.of(self.reference.measures), np.array(self.reference.distinct)
        agreed = distinct[rival.holds[distinct] == given[distinct]]
        followed = total = 0
        for side in (False, True):
            own, across = agreed[given[agreed] == side], values[agreed[given[agreed] != side]]
            images = (
                self._across(trait, index, values[index], across)
                for index in _nearer(own, values, across)
            )
            outcomes = _until_missed(
                (top(self.model.predict([image])[0])[0] == rival.label) != side for image in images
            )
            if outcomes is None:
                return None
            followed, total = followed + sum(outcomes), total + len(outcomes)
        return Rate(followed, total)

    def _across(self, trait: Trait, index: int, value: float, across: Values) -> Image.Image:
        target = across[np.argsort(np.abs(across - value), kind="stable")[len(across) * 3 // 10]]
        return trait.shifted(open_image(self.reference.paths[index]), float(target))

    def _swapped(self, label: str, given: Flags) -> Rival | None:
        """Exchange the backgrounds of images with and without `label`."""
        reference = self.reference
        sides = (
            reference.thinned([i for i in reference.distinct if given[i] == side], TRIALS)
            for side in (True, False)
        )
        shares: list[float] = []

        def outcomes() -> Iterator[bool]:
            for pair in zip(*sides, strict=False):
                a, b = ((open_image(reference.paths[i]), reference.scenes[i]) for i in pair)
                if not all(can_retouch(scene, image) for image, scene in (a, b)):
                    yield False
                    continue
                moved_in, moved_out = self.model.predict([swap_ground(*b, *a), swap_ground(*a, *b)])
                scores = (*(reference.scores[i] for i in pair), moved_in, moved_out)
                has, lacks, ground, objects = (_log_odds(s.get(label, 0.0)) for s in scores)
                shares.append(0.5 + (ground - objects) / max(2 * (has - lacks), 1e-9))
                yield top(moved_in)[0] == label != top(moved_out)[0]

        followed = _until_missed(outcomes())
        if followed is None or np.median(shares) < GROUND_SHARE:
            return None
        return Rival(BACKGROUND, label, None, Rate(sum(followed), len(followed)))


def _screened(reference: Reference, given: Flags, label: str) -> list[tuple[float, Trait, Rival]]:
    """The few traits that best foretell `given`, each after its balanced accuracy."""
    assert reference.measures is not None
    distinct, held_out = np.array(reference.distinct), np.array(reference.held_out)
    best: dict[str, tuple[float, Trait, Flags]] = {}
    for trait in TRAITS:
        values = trait.of(reference.measures)
        # One threshold can hardly overfit, and a small set needs every image to place it.
        low, high = _span(values[distinct], given[distinct])
        holds = (low < values) & (values < high)
        seen, wanted = holds[distinct], given[distinct]
        fit = float(seen[wanted].mean() + 1 - seen[~wanted].mean()) / 2
        if fit >= WORTH_TESTING and (trait.name not in best or fit > best[trait.name][0]):
            best[trait.name] = fit, trait, holds
    ranked = sorted(best.values(), key=lambda entry: 0.02 * entry[1].of_objects - entry[0])
    return [
        (fit, trait, Rival(trait.name, label, evidence, None, holds, trait.of_objects))
        for fit, trait, holds in ranked[:TESTED_TRAITS]
        for evidence in [Evidence.of_flags(holds[held_out], given[held_out])]
    ]


def _span(values: Values, given: Flags) -> tuple[float, float]:
    """The range of values that best sets `given` apart; open at one end, if that does as well."""
    levels, where = np.unique(values, return_inverse=True)
    worth = np.where(given, 1 / max(int(given.sum()), 1), -1 / max(int((~given).sum()), 1))
    sums = np.concatenate([[0], np.bincount(where, worth).cumsum()])
    edges = np.concatenate([[-math.inf], (levels[1:] + levels[:-1]) / 2, [math.inf]])
    end = int((sums - np.minimum.accumulate(sums)).argmax())
    start = int(sums[: end + 1].argmin())
    options = (
        (sums.max(), 0, int(sums.argmax())),
        (-sums.min(), int(sums.argmin()), len(levels)),
        (sums[end] - sums[start] - 0.05, start, end),
    )
    _, start, end = max(options)
    return edges[start], edges[end]


def _nearer(own: NDArray[np.intp], values: Values, across: Values) -> Sequence[int]:
    """TRIALS of `own`, spread over the half that is nearer to the other side."""
    if not len(across):
        return []
    ordered = np.sort(across)
    after = np.searchsorted(ordered, values[own]).clip(0, len(ordered) - 1)
    gaps = np.minimum(*(np.abs(ordered[at] - values[own]) for at in (after, after - 1)))
    near = own[np.argsort(gaps, kind="stable")][: max(len(own) // 2, TRIALS)]
    return near[:: max(len(near) // TRIALS, 1)][:TRIALS].tolist()


def _until_missed(outcomes: Iterable[bool]) -> list[bool] | None:
    """All the outcomes; or None, as soon as too many are false, which spares the model's time."""
    seen: list[bool] = []
    for outcome in outcomes:
        seen.append(outcome)
        if seen.count(False) > MISSES or seen == [False, False]:
            return None
    return seen if len(seen) >= FEWEST and 4 * seen.count(False) <= len(seen) else None


def _clearly_better(one: Evidence, other: Evidence) -> bool:
    return 2 * one.mistakes + 2 <= other.mistakes


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-4) / (1 - probability + 1e-4))
