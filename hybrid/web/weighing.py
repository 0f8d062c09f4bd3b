"""How much each class depends on each word: it is taken out of some images, beside a control."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from hybrid.errors import HybridError
from hybrid.explain.experiment.changes import Erase, Plan
from hybrid.explain.experiment.placing import patch_like
from hybrid.explain.experiment.stock import Stock
from hybrid.explain.experiment.trials import run
from hybrid.explain.experiment.verdicts import Effect
from hybrid.perception.classifiers import Classifier
from hybrid.progress import track
from hybrid.statistics import spaced
from hybrid.web.whatif import swap

IMAGES = 8
"""For one word and one class."""
FEWEST = 4
MOST_PAIRS = 60
"""Of a word and a class. Those that meet in the largest share of the class's images are tested."""


@dataclass(frozen=True, slots=True)
class Weight:
    """What taking a word out of some images of one class did."""

    fall: float
    """The mean fall in the class's probability, beyond that under the control."""
    turned: int
    """The answers that it turned, where the control did not."""
    images: int


def weights(model: Classifier, stock: Stock) -> dict[tuple[str, str], Weight]:
    """For a word and a class."""
    images, places = stock.images, dict[tuple[str, str], list[int]]()
    for at in np.flatnonzero(stock.usable).tolist():
        for word in {part.type for part in images.scenes[at].objects}:
            places.setdefault((word, str(images.said[at])), []).append(at)
    sizes = Counter(images.said.tolist())
    pairs = sorted(places, key=lambda pair: (-len(places[pair]) / sizes[pair[1]], pair))
    pairs = [pair for pair in pairs if len(places[pair]) >= FEWEST][:MOST_PAIRS]
    found = {}
    for word, label in track(pairs, "Taking each word out of images"):
        chosen = spaced(places[word, label], IMAGES)
        if effects := list(_effects(model, stock, word, label, chosen)):
            fall = fmean(effect.effect or 0.0 for effect in effects)
            turned = sum(effect.verdict == "cause" for effect in effects)
            found[word, label] = Weight(fall, turned, len(effects))
    return found


def _effects(
    model: Classifier, stock: Stock, word: str, label: str, places: list[int]
) -> Iterator[Effect]:
    for turn, at in enumerate(places):
        with suppress(HybridError):  # Its file is gone, or no image can lend it a background.
            sample = stock.sample(at)
            plans = _plans(stock, at, word, turn) if sample.alterable else []
            if trials := [one.trial(label) for one in run(model, ((sample, p) for p in plans))]:
                before = stock.images.reference.scores[stock.images.indexes[at]][label]
                yield Effect(word, label, before, *trials[:2])  # type: ignore[arg-type]


def _plans(stock: Stock, at: int, word: str, turn: int) -> list[Plan]:
    """The trial and its control, which makes the same seam and takes nothing that tells."""
    scene, said = stock.scene(at), stock.images.said
    parts = tuple(part for part in scene.objects if part.type == word)
    # Surroundings leave nothing to fill the gap from, and an image with no subject still gets one
    # of the classes. So those are exchanged.
    if word in stock.surroundings or (stock.background and word not in stock.background):
        others = stock.outlined & (np.arange(len(said)) != at)
        return [
            (swap(stock, scene, parts, [others & ((said == said[at]) == alike)], turn, alike),)
            for alike in (False, True)
        ]
    patch = patch_like(parts, scene, stock.subject(scene))
    return [(Erase(parts),), *([(Erase((patch,)),)] if patch else [])]
