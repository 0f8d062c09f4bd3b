"""RecogniserExplainer: rules for somebody else's recogniser, learned from its own answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, Self

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.names import match_names, report_unmatched
from hybrid.formats.predictions import predictions_for
from hybrid.logic.evidence import FEW
from hybrid.progress import track
from hybrid.statistics import thinned
from hybrid.tracks import Video
from hybrid.video.chains.poses import Timeline
from hybrid.video.foreign.alterations import Alteration, Erasure, Freezing, Reversal, Stillness
from hybrid.video.foreign.audit import VideoAudit, audit_of
from hybrid.video.foreign.challenge import challenge
from hybrid.video.foreign.clips import Clips
from hybrid.video.foreign.explanation import Experiment, ForeignExplanation
from hybrid.video.foreign.models import ClipModel, load_recogniser
from hybrid.video.foreign.search import RuleSearch
from hybrid.video.inputs.sources import Source, load_videos
from hybrid.video.recognisers.explanation import Reason

MOST_ALTERED = 500
"""The reference clips that are also shown to the recogniser in altered forms."""

Answer = tuple[str, float]
Predictions = StrPath | Mapping[str, str | Answer]


class RecogniserExplainer:
    """Explains a `model`, which can then be tested by experiment, or only its `predictions`.

    `model` and `options` are as for `load_recogniser`. `predictions` are a CSV of
    video,label[,probability], or such a mapping.
    """

    def __init__(
        self,
        model: StrPath | Callable[..., Any] | ClipModel | None = None,
        *,
        predictions: Predictions | None = None,
        seed: int = 0,
        **options: Any,
    ) -> None:
        if (model is None) == (predictions is None):
            raise HybridError("Give the recogniser (--model) or its answers (--predictions).")
        if model is None and options:
            raise HybridError(f"--{next(iter(options))} goes with --model, not --predictions.")
        self.model: ClipModel | None = None if model is None else load_recogniser(model, **options)
        self.predictions, self.seed = predictions, seed
        self._answers: dict[Video, Answer] = {}
        self._altered: dict[str, list[tuple[str, str]]] = {}
        self._search: RuleSearch | None = None

    def fit(self, reference: Source) -> Self:
        """Get the recogniser's answers for some clips. Their labels are not used."""
        self._answers, self._altered = self._answered(load_videos(reference)), {}
        clips = Clips.real(list(self._answers), [label for label, _ in self._answers.values()])
        if (model := self.model) is None:
            self._search = RuleSearch(clips, self.seed)
            return self
        # Where every drink has a cup, only altered clips tell "drinks" from "there is a cup".
        random = Random(self.seed)
        trials = [
            (row, kind, change)
            for row in thinned(clips.origins, clips.answers, MOST_ALTERED, self.seed)
            for kind, change in _alterations(clips.videos[row], random, bool(model.length))
        ]
        altered = clips.altered(model, [(row, change) for row, _, change in trials])
        for (row, kind, _), label in zip(trials, altered.answers, strict=True):
            self._altered.setdefault(kind, []).append((clips.answers[row], label))
        self._search = RuleSearch(clips + altered, self.seed)
        challenge(self._search, model, random)
        return self

    @property
    def search(self) -> RuleSearch:
        if self._search is None:
            raise HybridError("This explainer has seen no clips yet. Call fit.")
        return self._search

    def explain(self, source: Source | None = None) -> list[ForeignExplanation]:
        """Explain the reference clips, or others. One with no prediction is left out."""
        search = self.search
        answers = self._answers if source is None else self._answered(load_videos(source))
        return [self._explain(search, v, *answers[v]) for v in track(list(answers), "Explaining")]

    def audit(self) -> VideoAudit:
        """Whether the recogniser reads the action or only the scene, and its rules."""
        return audit_of(self.search, self._altered)

    def _answered(self, videos: Sequence[Video]) -> dict[Video, Answer]:
        if not videos:
            raise HybridError("There are no videos here.")
        if model := self.model:
            answers = model.answers(map(model.shown, videos))
            return {v: next(iter(next(answers).items())) for v in track(videos, "Recognising")}
        assert self.predictions is not None
        found = _predicted([video.id for video in videos], self.predictions)
        return {video: answer for video, answer in zip(videos, found, strict=True) if answer}

    def _explain(
        self, search: RuleSearch, video: Video, label: str, probability: float
    ) -> ForeignExplanation:
        bare = ForeignExplanation(video, label, probability, (), None, None)
        if (best := search.best(label, video)) is None:
            tests = self._experiments(video, label, ())
            still = bool(tests) and not any(test.matters for test in tests)
            remark = self._why_none(label) + still * " It may read only the scene: try the audit."
            return replace(bare, remark=remark, experiments=tests)
        (fit, match), timeline = best, Timeline.of(video)
        reasons = tuple(Reason.of(timeline, chain, 1.0, 0) for chain in match.chains)
        ids = tuple(dict.fromkeys(name for reason in reasons for name in reason.tracks))
        return replace(
            bare,
            reasons=reasons,
            rules=fit.rules,
            evidence=fit.evidence,
            chosen_on_all=fit.chosen_on_all,
            only_objects=fit.only_objects,
            experiments=self._experiments(video, label, ids),
        )

    def _why_none(self, label: str) -> str:
        given = sum(said == label for said, _ in self._answers.values())
        others = len(self._answers) - given
        if min(given, others) < FEW:
            return (
                f"The recogniser calls {given:,} of the reference clips {label}, and {others:,} "
                f"something else. Learning a rule and confirming it takes about {FEW} of each."
            )
        return f"No rule that holds here foretells {label} on unseen clips."

    def _experiments(self, video: Video, label: str, ids: Sequence[str]) -> tuple[Experiment, ...]:
        if (model := self.model) is None:
            return ()
        changes: list[tuple[Alteration, tuple[str, ...]]] = [(Reversal(), ()), (Stillness(), ())]
        changes += [
            (change, (name,)) for name in ids for change in (Erasure((name,)), Freezing(name))
        ]
        answers = model.answers(model.shown(video, change) for change, _ in changes)
        decoys = (model.control(video, change) for change, _ in changes)
        controls = model.answers(clip for clip in decoys if clip is not None)
        experiments = []
        for (change, tracks), after in zip(changes, answers, strict=True):
            control = next(controls, None) if tracks else None
            said = next(iter(after))
            matters = said != label and (control is None or next(iter(control)) == label)
            chances = after.get(label, 0.0), None if control is None else control.get(label, 0.0)
            experiments.append(Experiment(change.name, tracks, said, *chances, matters))
        return tuple(experiments)


def _alterations(video: Video, random: Random, pixels: bool) -> Iterator[tuple[str, Alteration]]:
    yield "reversed", Reversal()
    yield "frozen", Stillness()
    ids = tuple(part.id for part in video.tracks)
    if ids:
        yield "one_frozen", Freezing(random.choice(ids))
    # A function of tracks need not expect a clip that has none.
    if len(ids) > 1:
        yield "one_erased", Erasure((random.choice(ids),))
    if ids and pixels:
        yield "emptied", Erasure(ids)


def _predicted(ids: Sequence[str], source: Predictions) -> list[Answer | None]:
    if not isinstance(source, Mapping):
        return predictions_for(ids, Path(source))
    names = [str(name) for name in source]
    answers = [it if isinstance(it, tuple) else (str(it), 1.0) for it in source.values()]
    found = match_names(ids, names, "predictions")
    report_unmatched(ids, names, found, "predictions", of="video", what="prediction")
    return [None if index is None else answers[index] for index in found]
