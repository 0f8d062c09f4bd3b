"""Trying ways to refit the last layer, and keeping the one that measures best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hybrid.explain.correction.refitting import (
    Head,
    Indexes,
    Matrix,
    Rows,
    Strength,
    logistic,
    refit,
)
from hybrid.explain.correction.trials import Trial
from hybrid.statistics import Flags, Rate

PAIRS = "altered images"
FOLDS = 5
FIRM = Strength(invariance=16, ridge=5)
MILD = Strength(invariance=1, ridge=20)
GENTLE = Strength(invariance=1, ridge=40)
COMMON = 0.08
"""Where this share of the real images breaks the bias, they count as much as the altered ones."""
FEW = 5
"""With fewer real images against the bias, a class's altered ones speak for them."""


@dataclass(frozen=True)
class Observations:
    """Parallel sequences, with a row for each trial. Every real image is before its copies."""

    trials: Sequence[Trial]
    features: Matrix
    """What enters the last layer."""
    scores: Matrix
    """The old model's logits."""
    binds: Flags
    """As in `Rows`."""
    labels: Indexes
    """The number of the real image's true class, or -1."""
    suggested: Indexes
    """The class that the ignored things alone suggest for the real image."""

    def __getitem__(self, chosen: Flags) -> "Observations":
        trials, *columns = (getattr(self, name) for name in self.__dataclass_fields__)
        kept = [trial for trial, keep in zip(trials, chosen, strict=True) if keep]
        return Observations(kept, *(column[chosen] for column in columns))

    @cached_property
    def changes(self) -> Indexes:
        """The number of the ignored thing that is changed in each row, or -1."""
        return np.array([-1 if t.nuisance is None else t.nuisance for t in self.trials], np.intp)

    @cached_property
    def real(self) -> Flags:
        """Which rows are unaltered."""
        return self.changes < 0

    @cached_property
    def changed(self) -> Flags:
        """Which are altered, and no control."""
        return ~self.real & np.array([not trial.control for trial in self.trials], bool)

    @cached_property
    def sources(self) -> Indexes:
        """The row of each row's real image."""
        rows = {t.index: row for row, t in enumerate(self.trials) if t.nuisance is None}
        return np.array([rows[trial.index] for trial in self.trials], np.intp)

    @cached_property
    def classes(self) -> Indexes:
        """The real image's label, or else what the old model says of it."""
        return np.where(self.labels >= 0, self.labels, self.scores.argmax(1)[self.sources])

    @cached_property
    def targets(self) -> Matrix:
        """The real image's old scores or, where its label says otherwise, those of its class."""
        targets, said = self.scores[self.sources], self.scores.argmax(1)[self.sources]
        for label in set(self.labels[self.labels >= 0]):
            mine, typical = self.labels == label, self.real & (said == label)
            if typical.any():
                targets[mine] = self.scores[typical].mean(0)
            else:
                targets[mine, label] = targets[mine].max(1) + 1
        return targets

    def groups(self, known: Flags) -> dict[tuple[int, bool], Flags]:
        """The `known` rows that measure each class, with the bias (True) and against it."""
        follows = self.suggested == self.classes
        groups = {}
        for label in sorted(set(self.classes[known])):
            members = known & (self.classes == label)
            against = members & self.real & ~follows
            groups[label, True] = members & self.real & follows
            groups[label, False] = against | (members & self.changed & (against.sum() < FEW))
        return {key: rows for key, rows in groups.items() if rows.any()}


@dataclass(frozen=True)
class Choice:
    """A refitted last layer."""

    head: Head
    method: str
    unseen: Matrix
    """Each row's logits by the same method, had it not seen that row's real image."""
    firmest: Matrix
    """The same by the method that insists most on invariance."""


Method = Callable[[Head, Observations], Head]


def choose(old: Head, seen: Observations, lossy: bool, seed: int) -> Choice:
    """The refit that is the most accurate under cross-validation.

    `lossy` says that the changes cut things out, and so may lose part of the subject.
    """
    labelled = (seen.labels >= 0).any()
    methods = {PAIRS: _paired(FIRM)}
    if lossy:
        methods[f"{PAIRS}, gently, as more would change real answers"] = _paired(GENTLE)
    if labelled:
        methods = {name.replace(PAIRS, f"labels and {PAIRS}"): one for name, one in methods.items()}
        methods["labels in balanced groups, and altered images"] = _paired(MILD, balanced=True)
        methods["labels in balanced groups"] = _paired(MILD, balanced=True, altered=False)
    if len(set(seen.labels) - {-1}) == len(old.bias) and not old.multilabel:
        methods["labels alone, in balanced groups"] = _labelled(balanced=True)
        methods["labels alone"] = _labelled(balanced=False)
    folds = np.random.default_rng(seed).permutation(seen.real.sum())[seen.sources] % FOLDS
    unseen = {name: np.zeros_like(seen.scores) for name in methods}
    for fold in set(folds):
        rest = seen[folds != fold]
        for name, method in methods.items():
            unseen[name][folds == fold] = method(old, rest).scores(seen.features[folds == fold])

    # A few chosen labels are the hard cases, so the model is trusted with the ordinary ones.
    known = (seen.labels >= 0) | (2 * (seen.labels >= 0).sum() < len(seen.labels))

    def measure(name: str) -> float:
        right = unseen[name].argmax(1) == seen.classes
        if labelled:
            return sum(Rate.of(right, rows).value for rows in seen.groups(known).values())
        # Where all follow the bias, any true repair costs some of them, so they tell nothing.
        weight = (Rate.of(seen.suggested != seen.classes, seen.real).value / COMMON) ** 2
        return weight * Rate.of(right, seen.real).value + Rate.of(right, seen.changed).value

    best = max(methods, key=measure)
    return Choice(methods[best](old, seen), best, unseen[best], next(iter(unseen.values())))


def _paired(strength: Strength, *, balanced: bool = False, altered: bool = True) -> Method:
    def method(old: Head, seen: Observations) -> Head:
        weights = np.where(seen.real | altered, _balance(seen) if balanced else 1.0, 0.0)
        rows = Rows(seen.features, seen.features[seen.sources], seen.targets, weights, seen.binds)
        classes = seen.binds.any(0) | (seen.labels >= 0).any()
        return refit(old, rows[weights > 0], strength, classes)

    return method


def _labelled(balanced: bool) -> Method:
    def method(old: Head, seen: Observations) -> Head:
        if not (rows := seen.real & (seen.labels >= 0)).any():
            return old
        known = seen[rows]
        weights = _balance(known) if balanced else np.ones(rows.sum())
        return logistic(old, known.features, known.labels, weights)

    return method


def _balance(seen: Observations) -> Matrix:
    """Weights under which each class counts as much against the bias as with it."""
    group = 2 * seen.classes + (seen.suggested == seen.classes)
    return 1 / (np.bincount(group, seen.real)[group] + FEW)
