"""What a recogniser sees of a video, and what every recogniser can do."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from hybrid.errors import HybridError
from hybrid.notes import note, some
from hybrid.tracks import Video
from hybrid.video.chains.calculi import CALCULI, Calculus
from hybrid.video.chains.notation import Pattern
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import Occurrence, all_runs, clips_of, pattern_of

INNER_FOLDS = 3
"""The folds of the training videos on which a method chooses its settings."""


class Salient(NamedTuple):
    """A chain in one clip, how much it counted, and its positions in `Observation.occurrences`."""

    clip: int
    pattern: Pattern
    score: float
    occurrences: Sequence[int]


@dataclass(frozen=True, eq=False)
class Observation:
    """The chains of a video. A chain and its converse are one fact, and are listed once."""

    timeline: Timeline
    clips: int
    occurrences: Sequence[Occurrence]
    patterns: Sequence[Pattern]
    """The canonical pattern of each occurrence."""
    travel: np.ndarray
    """How far each track ranges, in its own size."""
    meeting: Collection[tuple[int, int]]
    """The pairs of tracks that are connected at some time."""

    @classmethod
    def of(cls, video: Video, calculi: Sequence[Calculus], clips: int) -> "Observation":
        timeline = Timeline.of(video)
        topology = CALCULI["rcc4"]
        runs = all_runs(timeline, list(dict.fromkeys([*calculi, topology])), converses=False)
        occurrences = [
            chain for found in runs[: len(calculi)] for chain in found.chains(found.useful_length)
        ]
        patterns = [_canonical(pattern_of(video, chain)) for chain in occurrences]
        contact = next(found for found in runs if found.calculus is topology)
        meeting = {contact.pairs[pair] for pair in contact.table[contact.table[:, 1] > 0, 0]}
        meeting |= {(b, a) for a, b in meeting}
        travel = [p.roam[0] / max(p.size.mean(), 1e-9) for p in timeline.poses]
        return cls(timeline, clips, occurrences, patterns, np.array(travel), meeting)

    @property
    def video(self) -> Video:
        return self.timeline.video

    @property
    def frames(self) -> np.ndarray:
        return self.timeline.frames

    @cached_property
    def changes(self) -> Mapping[tuple[int, Pattern], Sequence[int]]:
        """The paper's E: each clip's chains of changes, and the occurrences of each."""
        found = defaultdict(list)
        for number, chain in enumerate(self.occurrences):
            if len(chain.states) > 1:
                for clip in clips_of(chain, self.clips, len(self.frames)):
                    found[clip, self.patterns[number]].append(number)
        return found

    def clip_of(self, chain: Occurrence) -> int:
        """The clip in which a chain begins."""
        return chain.onset * self.clips // len(self.frames)

    def k_hot(self, vocabulary: Mapping[Pattern, int]) -> np.ndarray:
        """The paper's matrix: a row for each clip, with a 1 for each chain that it shows."""
        matrix = np.zeros((self.clips, len(vocabulary)), np.float32)
        for clip, pattern in self.changes:
            if pattern in vocabulary:
                matrix[clip, vocabulary[pattern]] = 1
        return matrix

    def without(self, numbers: Collection[int]) -> "Observation":
        """This observation as if some occurrences had not been seen."""
        kept = sorted(set(range(len(self.occurrences))).difference(numbers))
        occurrences, patterns = (
            [self.occurrences[i] for i in kept],
            [self.patterns[i] for i in kept],
        )
        return replace(self, occurrences=occurrences, patterns=patterns)

    def mover_first(self, chain: Occurrence) -> Occurrence:
        """A chain or its converse, whichever has the more mobile track as its subject."""
        states = chain.calculus.converse(chain.states)
        if states is None or self.travel[chain.subject] >= self.travel[chain.object]:
            return chain
        return chain._replace(subject=chain.object, object=chain.subject, states=states)


_canonical = lru_cache(1 << 16)(Pattern.canonical)


def labelled(videos: Sequence[Video]) -> list[Video]:
    """The videos that have labels; there must be some."""
    bare = [video.id for video in videos if video.label is None]
    if len(bare) == len(videos):
        raise HybridError(
            "No video has a label. Give a folder whose videos.csv has video,label,group."
        )
    if bare:
        note(f"{len(bare):,} of {len(videos):,} videos have no label: {some(bare)}.")
    return [video for video in videos if video.label is not None]


@dataclass(frozen=True, eq=False)
class Examples:
    """Observations to learn from, each with the number of its class and of its group."""

    observations: Sequence[Observation]
    labels: np.ndarray
    groups: np.ndarray
    classes: int

    def take(self, chosen: np.ndarray) -> "Examples":
        """The examples where `chosen` is true."""
        observations = [self.observations[i] for i in np.flatnonzero(chosen).tolist()]
        return Examples(observations, self.labels[chosen], self.groups[chosen], self.classes)

    def folds(self, most: int) -> list[np.ndarray]:
        """Masks of held-out examples: whole groups, or single videos where there is one group."""
        groups = self.groups if len(set(self.groups)) > 1 else np.arange(len(self.labels))
        # Dealing the groups out in order of class spreads every class over the folds.
        order = dict.fromkeys(groups[np.argsort(self.labels, kind="stable")].tolist())
        place = {group: number % most for number, group in enumerate(order)}
        fold = np.array([place[group] for group in groups.tolist()])
        return [fold == number for number in range(min(most, len(order)))]

    def vocabulary(self) -> dict[Pattern, int]:
        """A number for each chain of changes that some example shows."""
        seen = {pattern for observation in self.observations for _, pattern in observation.changes}
        return {pattern: number for number, pattern in enumerate(sorted(seen))}


class Recogniser(Protocol):
    """A method of recognition. Its dataclass fields are `vocabulary` and arrays."""

    calculi: ClassVar[str]
    """Its calculi, unless the user says otherwise."""
    seeded: ClassVar[bool]
    """Whether the seed changes what it learns."""

    @property
    def vocabulary(self) -> Mapping[Pattern, int]: ...

    def __init__(self, vocabulary: Mapping[Pattern, int], **arrays: Any) -> None: ...

    @classmethod
    def fit(cls, examples: Examples, seed: int) -> Self:
        """Learn from examples, choosing any settings on folds of them."""

    def probabilities(self, observation: Observation) -> np.ndarray:
        """The probability of each class."""

    def saliency(self, observation: Observation, label: int) -> list[Salient]:
        """The observed chains, scored for one class."""
