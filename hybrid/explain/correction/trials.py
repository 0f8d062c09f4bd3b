"""Real images, copies that differ only in what must not matter, and a model's answers for both."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from random import Random

import numpy as np

from hybrid.explain.correction.nuisances import Background, Nuisance, Position, Thing
from hybrid.explain.correction.pool import Pool
from hybrid.explain.correction.refitting import Indexes, Matrix
from hybrid.explain.correction.tones import Colour, Quality
from hybrid.explain.experiment.sample import Sample
from hybrid.logic.rules import Ignored
from hybrid.progress import track
from hybrid.statistics import Flags

CHUNK = 32
FEW = 5
"""With fewer real images against the bias, a class's altered ones speak for them."""
NUISANCES: Mapping[str, type[Nuisance]] = {
    "background": Background,
    "type": Thing,
    "quality": Quality,
    "colour": Colour,
    "position": Position,
}
"""By `Ignored.kind`."""


@dataclass(frozen=True, slots=True)
class Trial:
    """One image to put to a model."""

    index: int
    """The place in the pool of the real image."""
    nuisance: int | None = None
    """Which of the ignored things is changed in it. None for the real image itself."""
    turn: int = 0
    """Tells its copies apart."""

    @property
    def control(self) -> bool:
        """Every other copy has only the side effects of the change, such as a seam."""
        return self.turn % 2 == 1


class Trials:
    """Makes the images of trials, the same each time, with parts only from the images `donors`."""

    def __init__(
        self, pool: Pool, ignored: Sequence[Ignored], donors: Sequence[int], seed: int
    ) -> None:
        self.pool, self.seed = pool, seed
        self.nuisances = [NUISANCES[one.kind](one, pool, donors) for one in ignored]

    def planned(self, indexes: Sequence[int], count: int, first_turn: int = 0) -> list[Trial]:
        """So many copies for each ignored thing, spread evenly over some images."""
        order = Random(self.seed + first_turn).sample(indexes, len(indexes))
        return [
            Trial(order[number % len(order)], nuisance, first_turn + number // len(order))
            for nuisance in range(len(self.nuisances))
            for number in range(count if order else 0)
        ]

    def sample(self, trial: Trial) -> Sample | None:
        """A trial's image, unless the change cannot be made in it."""
        if trial.nuisance is None:
            return Sample.read(self.pool.paths[trial.index], self.pool.scenes[trial.index])
        random = Random(f"{self.seed} {trial.index} {trial.nuisance} {trial.turn}")
        return self.nuisances[trial.nuisance].vary(trial.index, random, trial.control)

    def made(self, trials: Iterable[Trial], doing: str) -> Iterator[dict[Trial, Sample]]:
        """The images of those that can be made, a few at a time."""
        found = ((t, sample) for t in track(trials, doing) if (sample := self.sample(t)))
        while chunk := dict(islice(found, CHUNK)):
            yield chunk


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
    hinted: Matrix
    """How far the subject's words alone suggest each class for it."""
    multilabel: bool = False

    def __getitem__(self, chosen: Flags) -> "Observations":
        trials, *columns, multilabel = (getattr(self, name) for name in self.__dataclass_fields__)
        kept = [trial for trial, keep in zip(trials, chosen, strict=True) if keep]
        return Observations(kept, *[*(column[chosen] for column in columns), multilabel])

    def answers(self, scores: Matrix) -> Flags:
        """Which classes each row of logits gives."""
        if self.multilabel:
            return scores > 0
        return np.asarray(scores.argmax(1)[:, None] == np.arange(scores.shape[1]))

    def right(self, scores: Matrix) -> Flags:
        """Whether each row of logits gives the answer that its real image should get."""
        return np.asarray((self.answers(scores) == self.answers(self.targets)).all(1))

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

    @cached_property
    def follows(self) -> Flags:
        """Whether the real image follows the bias."""
        return np.asarray(self.suggested == self.classes)

    def groups(self, known: Flags) -> dict[tuple[int, bool], Flags]:
        """The `known` rows that measure each class, with the bias (True) and against it."""
        groups = {}
        for label in sorted(set(self.classes[known])):
            members = known & (self.classes == label)
            against = members & self.real & ~self.follows
            groups[label, True] = members & self.real & self.follows
            groups[label, False] = against | (members & self.changed & (against.sum() < FEW))
        return {key: rows for key, rows in groups.items() if rows.any()}
