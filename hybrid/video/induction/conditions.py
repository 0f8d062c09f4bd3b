"""The conditions that a rule about clips can have, and which clips meet each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hybrid.notes import note, some
from hybrid.progress import track
from hybrid.scene import Scene
from hybrid.statistics import Flags, association
from hybrid.tracks import Video
from hybrid.video.chains.calculi import EVERYDAY, Calculus, find_calculi, find_calculus
from hybrid.video.chains.durations import lasting_over, limit_of
from hybrid.video.chains.notation import ANY, Pattern, views_of
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import Occurrence, Runs, all_runs
from hybrid.video.chains.scenes import as_scene
from hybrid.video.recognisers.observation import pattern_of

TIMED = ("rcc4", "qdc4", "motion", "speed", "sight")
"""The calculi whose states are also tried with each of DURATIONS."""
DURATIONS = (0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 45, 60, 90, 120, 180, 300,
             600, 900, 1800, 3600)  # fmt: skip
"""Round numbers of seconds."""


@dataclass(frozen=True, eq=False)
class Clip:
    """A video, with the occurrences of each chain, whether its types are given or left open."""

    timeline: Timeline
    shows: dict[Pattern, list[Occurrence]]

    @classmethod
    def of(cls, video: Video, calculi: Sequence[Calculus], timed: bool) -> "Clip":
        timeline, shows = Timeline.of(video), defaultdict(list)
        for runs in all_runs(timeline, calculi, converses=False):
            lasting = _timed(runs) if timed and runs.calculus.name in TIMED else ()
            for chain in (*runs.chains(runs.useful_length), *lasting):
                for view in views_of(pattern_of(video, chain)):
                    shows[view].append(chain)
        return cls(timeline, dict(shows))

    def occurrences(self, patterns: Iterable[Pattern]) -> Iterator[Occurrence]:
        """Those of some chains, from both sides."""
        for pattern in dict.fromkeys(pattern.canonical() for pattern in patterns):
            for chain in self.shows.get(pattern, ()):
                yield chain
                if states := chain.calculus.converse(chain.states):
                    yield chain._replace(subject=chain.object, object=chain.subject, states=states)

    def scene(self, patterns: Iterable[Pattern]) -> Scene:
        return as_scene(self.timeline, self.occurrences(patterns))


class Conditions:
    """Which of all their chains some clips show. Durations and speeds need every clip's clock."""

    def __init__(self, videos: Sequence[Video]) -> None:
        self.timed = all(video.clock for video in videos)
        if not self.timed and any(video.clock for video in videos):
            bare = some([video.id for video in videos if video.clock is None])
            note(f"no duration or speed is tried, as there is no frame rate for {bare}.")
        self.calculi = find_calculi(f"{EVERYDAY},sight,presence,entry{',speed' * self.timed}")
        self.clips = [self.clip(video) for video in track(videos, "Finding chains")]
        every = {pattern for clip in self.clips for pattern in clip.shows}
        self.patterns = sorted(every, key=_plainness)
        number = {pattern: position for position, pattern in enumerate(self.patterns)}
        columns = [number[pattern] for clip in self.clips for pattern in clip.shows]
        starts = np.cumsum([0, *(len(clip.shows) for clip in self.clips)])
        table = np.ones(len(columns), np.int32), np.array(columns, np.int64), starts
        self._table = sparse.csr_array(table, shape=(len(videos), len(self.patterns)))

    def clip(self, video: Video) -> Clip:
        """Any video, seen as these are."""
        if self.timed:
            video.seconds(0)  # Refuses a video that has no clock.
        return Clip.of(video, self.calculi, self.timed)

    def telling(self, given: Flags, among: Flags, most: int) -> list[Pattern]:
        """The chains that go most with a class, or against it, `among` some clips.

        Of chains that the same clips show, only the plainest is kept.
        """
        table = self._table[among].tocsc()
        own = given[among]
        strength = abs(association(table.T @ own, table.sum(0), own.sum(), len(own)))
        kept: dict[bytes, int] = {}
        for column in np.argsort(-strength.round(9), kind="stable").tolist():
            if len(kept) == most or strength[column] <= 0:
                break
            clips = table.indices[table.indptr[column] : table.indptr[column + 1]]
            kept.setdefault(clips.tobytes(), column)
        return [self.patterns[column] for column in kept.values()]

    @property
    def objects(self) -> list[Pattern]:
        """The chains that only say which types are there."""
        return [pattern for pattern in self.patterns if is_presence(pattern)]


def is_presence(pattern: Pattern) -> bool:
    """Whether a chain says no more than that an object of some type is there."""
    return pattern.states == ("seen",) and pattern.types != (ANY,)


def _timed(runs: Runs) -> Iterator[Occurrence]:
    whole = runs.unbroken
    for chain, seconds in zip(whole.chains(1), whole.durations[0].round(6).tolist(), strict=True):
        for limit in DURATIONS:
            if seconds > limit:
                yield chain._replace(states=(lasting_over(chain.states[0], limit),))


def _plainness(pattern: Pattern) -> tuple[object, ...]:
    """What is there, then changes of topology, other changes, states, and lastly durations."""
    calculus, limit = find_calculus(pattern.calculus), limit_of(pattern.states[0])
    changes = len(pattern.states) > 1 or calculus.instants
    return (
        not is_presence(pattern),
        bool(limit),
        not changes,
        not calculus.topological,
        pattern.types.count(ANY),
        len(pattern.states),
        pattern,
    )
