"""VideoExplainer: trains on labelled videos, names a video's action and says why."""

import importlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Self

import numpy as np

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.videos import Segment, read_segments
from hybrid.logic.rules import Rules
from hybrid.notes import note, some
from hybrid.progress import track
from hybrid.tracks import Video
from hybrid.video.chains.calculi import find_calculi
from hybrid.video.chains.runs import check_clips
from hybrid.video.events.cues import Cue, choose_cues
from hybrid.video.events.learning import learn_events
from hybrid.video.events.segmenter import Segmenter
from hybrid.video.events.segments import checked, cut_segments
from hybrid.video.inputs.sources import Source, load_videos
from hybrid.video.recognisers.explanation import (
    TOP,
    Reason,
    VideoExplanation,
    rule_for,
    top_reasons,
)
from hybrid.video.recognisers.observation import Examples, Observation, Recogniser, labelled
from hybrid.video.recognisers.overruling import Overruling

if TYPE_CHECKING:
    from hybrid.video.foreign.models import ClipModel

METHODS = {
    "default": "network:SaliencyNetwork",
    "paper": "paper:PaperNetwork",
    "threshold": "baselines:Threshold",
    "maximum": "baselines:Maximum",
}
"""By name, since the paper's network alone imports torch."""
MOST_VIDEOS = 20_000
"""To train on: the chains of every video are held in memory."""


def find_method(name: str) -> type[Recogniser]:
    """The recogniser that a key of METHODS names."""
    if name not in METHODS:
        raise HybridError(f'There is no method "{name}". Choose from {", ".join(METHODS)}.')
    module, _, attribute = METHODS[name].partition(":")
    return getattr(importlib.import_module(f"hybrid.video.recognisers.{module}"), attribute)


class VideoExplainer:
    """Recognises actions by the chains of relations between tracks, and explains them by the same.

    `calculi` default to the method's own. Each video is divided into `clips` equal parts.
    """

    def __init__(
        self,
        method: str = "default",
        *,
        calculi: str | Iterable[str] | None = None,
        clips: int = 1,
        seed: int = 0,
    ) -> None:
        check_clips(clips)
        self.method, self.clips, self.seed = method, clips, seed
        usual = find_method(method).calculi
        self.calculi = find_calculi(usual if calculi is None else calculi)
        self.classes: list[str] = []
        self.cues: tuple[Cue, ...] = ()
        self.segmenters: tuple[Segmenter, ...] = ()
        self.event_rules = Rules()
        """After training on segments, sentences that start and end those events by themselves."""
        self.overruling: Overruling | None = None
        self._recogniser: Recogniser | None = None

    @property
    def recogniser(self) -> Recogniser:
        if self._recogniser is None:
            raise HybridError("This model is not trained yet. Call fit, or load a saved one.")
        return self._recogniser

    @recogniser.setter
    def recogniser(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser

    @property
    def types(self) -> set[str]:
        """The types of object in the chains that it has learnt."""
        return {name for pattern in self.recogniser.vocabulary for name in pattern.types if name}

    def fit(self, source: Source, segments: StrPath | Sequence[Segment] | None = None) -> Self:
        """Learn from a video folder, or from videos that have labels.

        With `segments`, the events in long videos or a CSV of them, learn when they occur.
        """
        videos, self.segmenters, self.event_rules = load_videos(source), (), Rules()
        if segments is not None:
            if isinstance(segments, str | PathLike):
                segments = read_segments(segments, [video.id for video in videos])
            segments = checked(videos, segments)
            self.segmenters, self.event_rules = learn_events(videos, segments, self.calculi)
            videos = cut_segments(videos, segments, self.seed)
        self.classes, examples = self.examples(videos)
        self.recogniser = find_method(self.method).fit(examples, self.seed)
        self.cues, self.overruling = choose_cues(examples, self.classes), None
        return self

    def examples(self, videos: Sequence[Video]) -> tuple[list[str], Examples]:
        """The classes of the labelled videos, and those videos as this model sees them."""
        videos = labelled(videos)
        classes, labels = np.unique([str(video.label) for video in videos], return_inverse=True)
        if len(classes) < 2:
            raise HybridError(
                f"Every video has the label {classes[0]}. Add videos of another action, or of none."
            )
        if len(videos) > MOST_VIDEOS:
            raise HybridError(f"Training takes {MOST_VIDEOS:,} videos, not {len(videos):,}.")
        names = [f"group {v.group}" if v.group else f"video {v.id}" for v in videos]
        groups = np.unique(names, return_inverse=True)[1]
        seen = [self.observe(video) for video in track(videos, "Finding chains")]
        return classes.tolist(), Examples(seen, labels, groups, len(classes))

    def observe(self, video: Video) -> Observation:
        """A video's chains in this model's calculi and clips."""
        return Observation.of(video, self.calculi, self.clips)

    def probabilities(self, seen: Observation) -> dict[str, float]:
        """The probability of each class, after any correction, with the prediction first."""
        chances = dict(zip(self.classes, self.recogniser.probabilities(seen).tolist(), strict=True))
        ordered = dict(sorted(chances.items(), key=lambda item: -item[1]))
        return self.overruling.apply(seen.video, ordered) if self.overruling else ordered

    def predict(self, source: Source) -> list[dict[str, float]]:
        """For each video, the probability of each class, with the prediction first."""
        videos = track(load_videos(source), "Recognising")
        return [self.probabilities(self.observe(video)) for video in videos]

    def explain(
        self,
        source: Source,
        *,
        top: int = TOP,
        predictions: StrPath | Mapping[str, str | tuple[str, float]] | None = None,
    ) -> list[VideoExplanation]:
        """Explain each video by the `top` chains of each clip.

        `predictions`, a CSV of video,label[,probability] or such a mapping, are another
        recogniser's. They get the rules of RecogniserExplainer, in which this model has no part,
        and `agrees` says where the two differ.
        """
        if top < 1:
            raise HybridError(f"An explanation shows at least one chain, not {top}.")
        videos = load_videos(source)
        self.note_strangers(videos)
        if predictions is None:
            return [self._explain(video, top) for video in track(videos, "Explaining")]
        from hybrid.video.foreign.explainer import RecogniserExplainer

        theirs = RecogniserExplainer(predictions=predictions, seed=self.seed).fit(videos).explain()
        answered, in_turn = {found.video.id for found in theirs}, iter(theirs)
        if missing := [video.id for video in videos if video.id not in answered]:
            note(f"for {some(missing)}, this model's own answer is explained.")
        return [
            replace(next(in_turn), own_prediction=next(iter(self.predict(video)[0])))
            if video.id in answered
            else self._explain(video, top)
            for video in track(videos, "Comparing")
        ]

    def as_function(self) -> "ClipModel":
        """This model as RecogniserExplainer takes any other, to be tested by experiment."""
        from hybrid.video.foreign.models import ClipModel

        return ClipModel("the model", lambda video: self.probabilities(self.observe(video)))

    def note_strangers(self, videos: Sequence[Video]) -> None:
        """Tell the user of types that the model has no chain for, which are often misspelt ones."""
        if strangers := sorted({name for video in videos for name in video.types} - self.types):
            known = some(sorted(self.types), 8) or "none"
            note(f"the model has learnt no chain of {some(strangers)}. Its types: {known}.")

    def save(self, out: StrPath) -> None:
        """Write a model folder."""
        from hybrid.video.storage import save_model

        save_model(self, out)

    @classmethod
    def load(cls, folder: "StrPath | VideoExplainer") -> "VideoExplainer":
        """Read a folder from `save` or `correct`."""
        from hybrid.video.storage import load_model

        return folder if isinstance(folder, VideoExplainer) else load_model(folder)

    def _explain(self, video: Video, top: int) -> VideoExplanation:
        seen = self.observe(video)
        label, probability = next(iter(self.probabilities(seen).items()))
        rules: Rules | None = None
        reasons: tuple[Reason, ...] = ()
        if self.overruling:
            rules, reasons = self.overruling.reasons(seen, label)
        closed = self.overruling.layer.closed if self.overruling else ()
        if not rules and label in self.classes and label not in closed:
            chains = self.recogniser.saliency(seen, self.classes.index(label))
            reasons = top_reasons(seen, chains, top)
            rules = rule_for(seen.timeline, label, reasons)
        return VideoExplanation(video, label, probability, reasons, rules, label)
