"""Training more than the last layer to ignore something."""

from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Any

import numpy as np
import torch

from hybrid.explain.correction.refitting import Head
from hybrid.explain.correction.settling import LARGE, Course, Lesson, settle
from hybrid.explain.correction.trials import Observations, Trial, Trials
from hybrid.perception.classifiers import Classifier
from hybrid.perception.classifiers.network import NetworkClassifier

INVARIANCE = 0.1
"""The cost of a squared difference in logits within a pair, beside cross-entropy."""
TESTS = 60
"""The most held-out pairs that decide when to stop."""
FRESH = 1000
"""From this turn on, copies differ from those that the last layer and the measurement saw."""


def deepen(
    model: Any,
    old: Classifier,
    training: tuple[Trials, Observations],
    testing: tuple[Trials, Observations],
    seed: int,
) -> tuple[NetworkClassifier, int]:
    """`model`, trained on pairs for what `old` says of their real images; and its steps."""
    course = Course.of(model)
    course = course.but(learning_rate=1e-4) if course == LARGE else course
    named = torch.tensor(training[1].binds.any(0))

    def penalty(logs: torch.Tensor) -> torch.Tensor:
        steps, bound = logs[1::2] - logs[::2], named.to(logs.device)
        if not model.multilabel:
            steps = steps - steps[:, bound if bound.all() else ~bound].mean(1, keepdim=True)
        return INVARIANCE * steps[:, bound].square().mean()

    pairs = _pairs(old, *training, count(FRESH))
    tests = list(islice(_pairs(old, *testing, range(FRESH, FRESH + 8, 2)), TESTS))
    tests = tests or list(islice(pairs, TESTS))
    steady = course.but(shift=0, zoom=0)
    return settle(model, lambda number: list(islice(pairs, number)), tests, steady, seed, penalty)


def _pairs(
    old: Classifier, trials: Trials, seen: Observations, turns: Iterable[int]
) -> Iterator[Lesson]:
    real, classes = seen[seen.real], old.classes or ()
    chances = Head(np.empty(0), np.empty(0), old.multilabel).chances(real.targets)
    targets = {trial.index: row for trial, row in zip(real.trials, chances, strict=True)}
    named = seen.binds.any(0)
    for turn in turns:
        planned = trials.planned(list(targets), len(targets), turn)
        for position in np.random.default_rng(turn).permutation(len(planned)):
            # Controls are a third of the copies, and are spread among the rest.
            trial = planned[position]
            trial = Trial(trial.index, trial.nuisance, 2 * turn + int(position % 3 == 0))
            if copy := trials.sample(trial):
                wanted = changed = targets[trial.index]
                if not named.all():
                    # The other classes may depend on it, so the old model still ranks them.
                    others = np.array(list(old.predict([copy.image])[0].values())) + 1e-9
                    scale = 1 if old.multilabel else wanted[~named].sum() / others[~named].sum()
                    changed = np.where(named, wanted, others * scale)
                pair = (trials.pool.sample(trial.index), wanted), (copy, changed)
                yield [
                    (one.image, dict(zip(classes, row.tolist(), strict=True))) for one, row in pair
                ]
