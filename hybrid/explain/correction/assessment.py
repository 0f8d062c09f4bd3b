"""What a repair achieved, on images that it did not train on, and whether to trust it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hybrid.explain.correction.refitting import Matrix
from hybrid.explain.correction.trials import Observations
from hybrid.logic.rules import Ignored, Rules
from hybrid.notes import quoted, some
from hybrid.statistics import Flags, Rate, sign_pvalue, significant

FEW = 8
"""Fewer images of a class say nothing of what became of it."""
LOST = 0.25
"""A class is lost whose `retention` falls under this, and a control that turns more is useless."""


@dataclass(frozen=True, slots=True)
class Shift:
    """A rate under the old model, and under the new."""

    before: Rate
    after: Rate

    @classmethod
    def of(cls, before: Flags, after: Flags, among: Flags) -> "Shift":
        """How often something is true of some rows."""
        return cls(Rate.of(before, among), Rate.of(after, among))

    def to_json(self) -> dict[str, Any]:
        return {"before": self.before.to_json(), "after": self.after.to_json()}

    def __str__(self) -> str:
        return f"{self.before} before, {self.after} after"


@dataclass(frozen=True, slots=True)
class Dependence:
    """How much the answer depends on one ignored thing."""

    ignored: Ignored
    turned: Shift
    """Changing it turns the answer."""
    control: Shift
    """The side effects of that change, such as a seam, turn the answer by themselves."""
    remains: bool
    """Whether over half of its effect is left: beyond chance, and beyond that of its control."""

    @classmethod
    def of(
        cls, ignored: Ignored, seen: Observations, among: Flags, after: Matrix, named: Flags
    ) -> "Dependence":
        """From the rows `among`, in which it is changed. `named` are the classes that it is for."""
        # The other classes may depend on it, so they count as one.
        *answers, wanted = (
            seen.answers(one)[:, named] for one in (seen.scores, after, seen.targets)
        )
        turns = [(said != said[seen.sources]).any(1) for said in answers]
        changed, control = among & seen.changed, among & ~seen.changed
        excess = []
        for said in answers:
            wrong = (said != wanted).any(1)
            rates = [_by_source(seen, wrong, rows) for rows in (changed, control)]
            # Without a control, the real image is the standard.
            excess.append(np.nan_to_num(rates[0] - np.where(np.isnan(rates[1]), wrong, rates[1])))
        turned, alone = (Shift.of(turns[0], turns[1], rows) for rows in (changed, control))
        remains = significant(sign_pvalue(excess[1])) and 2 * excess[1].sum() > excess[0].sum()
        # A control that turns many answers itself would hide any dependence.
        hidden = alone.after.interval[0] > LOST and 2 * turned.after.count > turned.before.count
        return cls(ignored, turned, alone, bool(remains or hidden))

    @property
    def sentence(self) -> str:
        """The one that asked for it."""
        return Rules.ignoring(self.ignored).text

    def to_json(self) -> dict[str, Any]:
        figures = {"turned": self.turned.to_json(), "control": self.control.to_json()}
        return {"sentence": self.sentence, **figures, "remains": self.remains}

    def __str__(self) -> str:
        if not self.turned.after.total:
            return f"{quoted(self.sentence)} No held-out image could be changed in that."
        control = self.control.after
        alone = f" Its side effects alone turn {control}." if control.total else ""
        return f"{quoted(self.sentence)} Changing that turns the answer in {self.turned}.{alone}"


@dataclass(frozen=True)
class Assessment:
    """The new model's own figures."""

    held_out: int
    """The real images that it did not train on."""
    dependences: tuple[Dependence, ...]
    kept: Mapping[str, Rate]
    """Of those that the old model gave each class, how many still have it."""
    groups: Mapping[str, Shift]
    """The accuracy in each class, with the bias and against it. Empty without labels."""
    accuracy: Shift | None
    """On real images that have labels."""
    cross_validated: bool
    """Whether the labels were too few to hold any out, so that those two are estimates."""
    problems: tuple[str, ...]
    """Why the repair is not to be trusted."""
    padded: frozenset[str] = frozenset()
    """The `groups` that have too few real images, and so include altered copies."""

    @property
    def worst_group(self) -> Shift | None:
        """Of `groups`, which need not be the same one before and after."""
        if not self.groups:
            return None
        columns = zip(*((shift.before, shift.after) for shift in self.groups.values()), strict=True)
        return Shift(*(min(rates, key=lambda rate: rate.value) for rates in columns))

    @property
    def gains(self) -> bool:
        """Whether the accuracy or the worst group's has risen."""
        shifts = filter(None, (self.accuracy, self.worst_group))
        return any(shift.after.value > shift.before.value for shift in shifts)

    def described(self, group: str) -> str:
        """A group's name, which says so if not all of its images are real."""
        return f"{group}, counting altered copies" if group in self.padded else group

    def to_json(self) -> dict[str, Any]:
        return {
            "images": self.held_out,
            "dependence": [one.to_json() for one in self.dependences],
            "kept": {name: rate.to_json() for name, rate in self.kept.items()},
            "groups": {name: shift.to_json() for name, shift in self.groups.items()},
            "groups_with_altered_copies": sorted(self.padded),
            "accuracy": self.accuracy and self.accuracy.to_json(),
            "worst_group": self.worst_group and self.worst_group.to_json(),
            "cross_validated": self.cross_validated,
            "harm_checked": self.accuracy is not None,
        }

    def __str__(self) -> str:
        least = sorted(self.kept.items(), key=lambda item: item[1].value)[:6]
        lines = [
            f"On {self.held_out:,} reference images that the repair did not train on:",
            *(f"  {one}" for one in self.dependences),
            f"  Answers kept: {'; '.join(f'{name} {rate}' for name, rate in least)}.",
        ]
        if self.accuracy is None:
            return "\n".join(lines)
        if self.cross_validated:
            lines.append(
                "With too few labels to hold any out, each labelled image was put to a repair "
                "made without it (cross-validation):"
            )
        lines.append(f"  Accuracy: {self.accuracy}.")
        for at in ("before", "after") if self.groups else ():
            rates = {name: getattr(shift, at) for name, shift in self.groups.items()}
            name, rate = min(rates.items(), key=lambda item: item[1].value)
            lines.append(f"  Worst group {at}: {rate}, in {self.described(name)}.")
        return "\n".join(lines)


Answered = tuple[Observations, Matrix]
"""Trials, and the new model's logits for each."""


def assess(
    held_out: Answered,
    folded: Answered | None,
    ignored: Mapping[Ignored, Flags],
    classes: Sequence[str],
) -> Assessment:
    """The figures for `held_out`.

    `folded` are the other images, under cross-validation. Being more, they can show a fault that
    those few hide, and they stand in where all the labels were learned from.
    """
    (seen, after), checks = held_out, [held_out, *([folded] if folded else [])]
    old, new = (seen.answers(scores)[seen.real] for scores in (seen.scores, after))
    kept = {classes[c]: Rate.of(new[:, c], old[:, c]) for c in np.flatnonzero(old.any(0)).tolist()}
    measured = zip(*(dependences(*check, ignored) for check in checks), strict=True)
    found = tuple(replace(ones[0], remains=any(o.remains for o in ones)) for ones in measured)
    problems = [
        f"The repair did not take: the model still depends on what {quoted(one.sentence)} names."
        for one in found
        if one.remains
    ]
    sources = checks if np.mean(seen.labels[seen.real] >= 0) > 0.5 else checks[::-1]
    labelled = next((check for check in sources if (check[0].labels >= 0).any()), None)
    if labelled is None:
        problems += _losses(*checks[-1], classes, found)
        return Assessment(len(old), found, kept, {}, None, False, tuple(problems))
    rows = labelled[0].labels >= 0
    known, answers = labelled[0][rows], labelled[1][rows]
    right = known.right(known.scores), known.right(answers)
    members = known.groups(known.labels >= 0)
    named = {
        f"{classes[label]}, {'with' if follows else 'against'} the bias": rows
        for (label, follows), rows in members.items()
    }
    groups = {name: Shift.of(*right, rows) for name, rows in named.items()}
    padded = frozenset(name for name, rows in named.items() if (rows & ~known.real).any())
    problems += _losses(known, answers, classes, found)
    problems += _harm(groups, *right, np.any(list(members.values()), 0))
    accuracy, estimated = Shift.of(*right, known.real), labelled is not held_out
    return Assessment(len(old), found, kept, groups, accuracy, estimated, tuple(problems), padded)


def dependences(
    seen: Observations, after: Matrix, ignored: Mapping[Ignored, Flags]
) -> tuple[Dependence, ...]:
    """One for each ignored thing, which maps to the classes that it is ignored for."""
    return tuple(
        Dependence.of(one, seen, seen.changes == number, after, named)
        for number, (one, named) in enumerate(ignored.items())
    )


def retention(seen: Observations, after: Matrix, among: Flags) -> Matrix:
    """For each class, how much more often its images get it than others do, `among` some rows.

    It is NaN where either are too few.
    """
    own, given = (seen.answers(scores)[among] for scores in (seen.targets, after))
    hits, false = ((given & side).sum(0) / np.maximum(side.sum(0), 1) for side in (own, ~own))
    return np.where(np.minimum(own.sum(0), (~own).sum(0)) >= FEW, hits - false, np.nan)


def _losses(
    seen: Observations, after: Matrix, classes: Sequence[str], found: Sequence[Dependence]
) -> Iterator[str]:
    lost = retention(seen, after, seen.real) < LOST
    # Where the model still follows a thing, changing it misleads the model as it always did.
    for number in (n for n in set(seen.changes[seen.changed]) if not found[n].remains):
        rows = seen.changed & (seen.changes == number)
        lost |= (retention(seen, after, rows) < LOST) & seen.binds[rows].any(0)
    lost &= retention(seen, seen.scores, seen.real) >= LOST
    if names := [name for name, gone in zip(classes, lost, strict=True) if gone]:
        yield (
            f"The repair does harm: the model can hardly tell {some(names)} from the rest any "
            "more. What it must ignore may be the very thing that makes a class."
        )


def _harm(groups: Mapping[str, Shift], before: Flags, after: Flags, among: Flags) -> Iterator[str]:
    """A repair may cost the groups that the bias favoured, but not for nothing."""
    means = [np.mean([getattr(s, at).value for s in groups.values()]) for at in ("before", "after")]
    if means[1] < means[0] and significant(sign_pvalue((1.0 * before - after)[among])):
        yield (
            f"The repair does harm: the mean accuracy of the groups falls from {means[0]:.0%} to "
            f"{means[1]:.0%}."
        )


def _by_source(seen: Observations, event: Flags, among: Flags) -> Any:
    """At each real image's row, how often `event` is true of its copies; NaN with none."""
    count, total = (np.bincount(seen.sources, w, len(event)) for w in (event & among, among))
    return np.where(total > 0, count / np.maximum(total, 1), np.nan)
