"""Cross-validation: how often a method is right, and how true its explanations are."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from random import Random
from typing import Any

import numpy as np

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.explanations import read_explanations
from hybrid.formats.names import file_in
from hybrid.notes import note, some
from hybrid.progress import track
from hybrid.video.chains.notation import Pattern
from hybrid.video.inputs.sources import Source, load_videos
from hybrid.video.model import VideoExplainer, find_method
from hybrid.video.recognisers.explanation import ranked
from hybrid.video.recognisers.observation import Observation, labelled

FOLDS = 10
"""Groups are left out one at a time; where there are more than this, several at a time."""
SEEDS = 3
RANKS = (1, 2, 5)

Truth = Mapping[str, set[Pattern]]


@dataclass(frozen=True)
class Evaluation:
    """Rates over all held-out videos and seeds."""

    method: str
    videos: int
    accuracy: float
    top: Mapping[int, float]
    """How often a true chain is among the first k one-change RCC-4 chains, over the videos
    that were recognised and whose action has a true explanation. Empty without such truth."""
    drop_top: float
    """The mean fall in the predicted probability when the top chain is taken out."""
    drop_random: float
    seconds: float

    def to_json(self) -> dict[str, object]:
        rest = {name: value for name, value in vars(self).items() if name != "top"}
        return rest | {f"top{rank}": rate for rank, rate in self.top.items()}


def evaluate(
    source: Source,
    method: str = "default",
    *,
    calculi: str | Iterable[str] | None = None,
    clips: int = 1,
    seeds: int = SEEDS,
    model: StrPath | VideoExplainer | None = None,
    **reading: Any,
) -> Evaluation:
    """Leave one group out, for each of `seeds` seeds; or score a trained `model` as it is.

    `reading` are keywords for `load_videos`.
    """
    if seeds < 1:
        raise HybridError(f"Evaluating takes at least one seed, not {seeds}.")
    began = time.perf_counter()
    truth, videos = _truth(source), labelled(load_videos(source, **reading))
    if unused := sorted(truth.keys() - {video.label for video in videos}):
        note(f"explanations.csv names {some(unused)}, which no video has as its label.")
    scores: dict[str | int, list[float]] = defaultdict(list)
    if model is not None:
        trained = VideoExplainer.load(model)
        known = {*trained.classes, *(trained.overruling.layer.given if trained.overruling else ())}
        if strange := sorted({str(video.label) for video in videos} - known):
            note(f"the model has no class {some(strange)}, so those videos count as wrong.")
        for video in track(videos, "Evaluating"):
            _score(trained, trained.observe(video), truth, range(seeds), scores)
    else:
        trained = VideoExplainer(method, calculi=calculi, clips=clips)
        trained.classes, examples = trained.examples(videos)
        if len(videos) < 4:
            raise HybridError("Cross-validation needs at least four labelled videos.")
        if len(set(examples.groups)) == 1:
            note("all videos are in one group, so single videos are left out instead.")
        recogniser = find_method(method)
        # A method that no seed changes is trained once a fold, for all seeds together.
        rounds = [[seed] for seed in range(seeds)] if recogniser.seeded else [list(range(seeds))]
        jobs = [(fold, own) for fold in examples.folds(FOLDS) for own in rounds]
        for fold, own in track(jobs, f"Evaluating {method}"):
            trained.recogniser = recogniser.fit(examples.take(~fold), own[0])
            for seen in examples.take(fold).observations:
                _score(trained, seen, truth, own, scores)
    mean = {key: float(np.mean(values)) for key, values in scores.items()}
    return Evaluation(
        trained.method,
        len(videos),
        mean["right"],
        {rank: mean.get(rank, 0.0) for rank in RANKS if truth},
        mean.get("top", 0.0),
        mean.get("random", 0.0),
        round(time.perf_counter() - began, 2),
    )


def _truth(source: Source) -> Truth:
    if not isinstance(source, str | PathLike) or not file_in(source, "explanations.csv").is_file():
        return {}
    return {
        label: {Pattern(*change, "rcc4").canonical() for change in changes}
        for label, changes in read_explanations(file_in(source, "explanations.csv")).items()
    }


def _score(
    model: VideoExplainer,
    seen: Observation,
    truth: Truth,
    seeds: Iterable[int],
    scores: dict[str | int, list[float]],
) -> None:
    label = next(iter(model.probabilities(seen)))
    scores["right"].append(label == seen.video.label)
    if label not in model.classes:
        return
    number = model.classes.index(label)
    chains = ranked(model.recogniser.saliency(seen, number))
    if label == seen.video.label and label in truth:
        patterns = dict.fromkeys(chain.pattern for chain in chains)
        changes = [p for p in patterns if p.calculus == "rcc4" and len(p.states) == 2]
        for rank in RANKS:
            scores[rank].append(not truth[label].isdisjoint(changes[:rank]))
    if chains:
        drawn = [Random(f"{seed} {len(scores['right'])}").choice(chains) for seed in seeds]
        whole, *less = (
            model.recogniser.probabilities(observation)[number]
            for observation in (seen, *(seen.without(c.occurrences) for c in (chains[0], *drawn)))
        )
        scores["top"].append(whole - less[0])
        scores["random"] += [whole - chance for chance in less[1:]]
