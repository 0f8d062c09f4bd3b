"""Clips, real and altered, with a recogniser's answer for each."""

from collections.abc import Sequence
from dataclasses import dataclass

from hybrid.progress import track
from hybrid.tracks import Video
from hybrid.video.foreign.alterations import Alteration
from hybrid.video.foreign.models import ClipModel


@dataclass(frozen=True)
class Clips:
    videos: list[Video]
    answers: list[str]
    origins: list[int]
    """The row of the real clip that each is a copy of. Those come first."""

    @classmethod
    def real(cls, videos: list[Video], answers: list[str]) -> "Clips":
        return cls(videos, answers, list(range(len(videos))))

    def altered(self, model: ClipModel, trials: Sequence[tuple[int, Alteration]]) -> "Clips":
        """Some rows after a change each, with what a model then says."""
        said = model.answers(model.shown(self.videos[row], change) for row, change in trials)
        answers = [next(iter(chances)) for chances in track(said, "Altering clips", len(trials))]
        videos = [change.tracks(self.videos[row]) for row, change in trials]
        return Clips(videos, answers, [row for row, _ in trials])

    def __add__(self, other: "Clips") -> "Clips":
        videos, answers = self.videos + other.videos, self.answers + other.answers
        return Clips(videos, answers, self.origins + other.origins)
