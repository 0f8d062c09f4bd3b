"""Real images, and copies of them that differ only in something that must not matter."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random

from hybrid.explain.correction.nuisances import NUISANCES, Pool
from hybrid.explain.experiment.sample import Sample
from hybrid.logic.rules import Ignored
from hybrid.progress import track

CHUNK = 32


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
