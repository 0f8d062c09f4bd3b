"""Trying ways to refit the last layer, and keeping what measures best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hybrid.explain.correction.labelling import margins
from hybrid.explain.correction.refitting import (
    Head,
    Matrix,
    Rows,
    Strength,
    logistic,
    mixture,
    refit,
)
from hybrid.explain.correction.trials import FEW, Observations
from hybrid.statistics import Flags, Rate

PAIRS = "altered images"
FOLDS = 5
FIRM = Strength(invariance=16, ridge=5)
MILD = Strength(invariance=1, ridge=20)
GENTLE = Strength(invariance=1, ridge=40)
COMMON = 0.08
"""Where this share of the real images breaks the bias, they count as much as the altered ones."""

Method = Callable[[Head, Observations, Flags], Head]
"""From the old layer, the trials and those of them to learn from."""


@dataclass(frozen=True)
class Fit:
    """A refitted last layer."""

    head: Head
    unseen: Matrix
    """Each row's logits by the same method, had it not seen that row's real image."""

    @classmethod
    def of(cls, method: Method, old: Head, seen: Observations, among: Flags, seed: int) -> "Fit":
        """What a method makes of the rows `among`."""
        folds = np.random.default_rng(seed).permutation(seen.real.sum())[seen.sources] % FOLDS
        unseen = np.zeros_like(seen.scores)
        for fold in set(folds):
            head = method(old, seen, rest) if (rest := among & (folds != fold)).any() else old
            unseen[folds == fold] = head.scores(seen.features[folds == fold])
        return cls(method(old, seen, among), unseen)

    @classmethod
    def mixed(cls, fits: Sequence["Fit"], shares: Matrix) -> "Fit":
        """A weighted sum of linear layers is one too."""
        parts = zip(*((f.head.weights, f.head.bias, f.unseen) for f in fits), strict=True)
        weights, bias, unseen = (np.tensordot(shares, part, 1) for part in parts)
        return cls(Head(weights, bias, fits[0].head.multilabel, fits[0].head.biased), unseen)


@dataclass(frozen=True)
class Choice:
    """The refit to keep, and those that judge it."""

    best: Fit
    method: str
    firmest: Fit
    """The one that insists most on invariance."""
    jury: Fit
    """Its scores and the subject's words together say which old answers to doubt."""


def choose(old: Head, seen: Observations, lossy: bool, seed: int) -> Choice:
    """The refit that is the most accurate under cross-validation.

    `lossy` says that the changes cut things out, and so may lose part of the subject.
    """
    every, labelled = np.ones(len(seen.trials), bool), seen.labels >= 0
    strengths = (FIRM, GENTLE) if lossy else (FIRM,)
    fits = [Fit.of(_paired(strength), old, seen, every, seed) for strength in strengths]
    sizes = [margins(fit.unseen, seen.classes)[seen.real] for fit in fits]
    jury = Fit.mixed(fits, 1 / (np.sqrt(np.square(sizes).mean(1)) + 1e-9))
    # An old answer that the others overrule is probably the shortcut's, and no standard to meet.
    agreed = margins(jury.unseen + seen.hinted, seen.classes)[seen.sources] > 0
    trusted = labelled | agreed | seen.multilabel
    # Only real images can show that a layer which leans on labels has not kept the shortcut.
    if (labelled & seen.real & ~seen.follows).sum() >= 2 * FEW:
        best = _with_labels(fits[0], old, seen, trusted, seed)
        return Choice(best, f"labels in balanced groups, and {PAIRS}", fits[0], jury)

    def measure(fit: Fit) -> float:
        # Where all follow the bias, any true repair costs some of them, so they tell nothing.
        weight = (Rate.of(~seen.follows, seen.real).value / COMMON) ** 2
        real, changed = (
            Rate.of(seen.right(fit.unseen), trusted & rows) for rows in (seen.real, seen.changed)
        )
        return weight * real.value + changed.value

    best, method = max(fits, key=measure), f"labels and {PAIRS}" if labelled.any() else PAIRS
    if best is not fits[0]:
        # A model is too sure of its training images for them to show all that a refit costs.
        best = Fit.mixed([Fit(old, seen.scores), best], np.array([0.5, 0.5]))
        method += ", gently, as more would change real answers"
    return Choice(best, method, fits[0], jury)


def _with_labels(firm: Fit, old: Head, seen: Observations, trusted: Flags, seed: int) -> Fit:
    """The mixture of refits that suits all groups. To pick one alone would be to pick by luck."""
    fits = [firm, Fit.of(_paired(MILD, balanced=True), old, seen, trusted, seed)]
    for rows, balanced in ((trusted, True), (seen.labels >= 0, False)):
        if len(set(seen.classes[rows])) == len(old.bias):
            fits.append(Fit.of(_logistic(balanced), old, seen, rows & seen.real, seed))
    weights = np.sum([rows / (rows.sum() + FEW) for rows in seen.groups(trusted).values()], 0)
    shares = mixture(old, [fit.unseen for fit in fits], seen.classes, weights)
    return Fit.mixed(fits, shares)


def _paired(strength: Strength, *, balanced: bool = False) -> Method:
    def method(old: Head, seen: Observations, among: Flags) -> Head:
        seen = seen[among]
        weights = _balance(seen) if balanced else np.ones(len(seen.trials))
        rows = Rows(seen.features, seen.features[seen.sources], seen.targets, weights, seen.binds)
        return refit(old, rows, strength, seen.binds.any(0) | (seen.labels >= 0).any())

    return method


def _logistic(balanced: bool) -> Method:
    def method(old: Head, seen: Observations, among: Flags) -> Head:
        seen = seen[among]
        weights = _balance(seen) if balanced else np.ones(len(seen.trials))
        return logistic(old, seen.features, seen.classes, weights)

    return method


def _balance(seen: Observations) -> Matrix:
    """Weights under which each class counts as much against the bias as with it."""
    group = 2 * seen.classes + seen.follows
    return 1 / (np.bincount(group, seen.real)[group] + FEW)
