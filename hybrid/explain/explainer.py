"""Explainer: a model, a way to see objects, and the reference images that rules come from."""

import math
import os
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from PIL import Image

from hybrid.errors import HybridError
from hybrid.explain.census import Census
from hybrid.explain.confounds import followed_rule
from hybrid.explain.correction.layer import with_scene_source
from hybrid.explain.duplicates import duplicate_groups
from hybrid.explain.effects import Interventions
from hybrid.explain.explanation import Explanation
from hybrid.explain.looks import look_at
from hybrid.explain.reasons import NEGATIVE, PREPARED_CLASSES, Reason, Reasoner
from hybrid.explain.reference import Reference
from hybrid.explain.refusals import no_rule, rival_wins
from hybrid.explain.reversal import Stock
from hybrid.explain.rivals import Rivals
from hybrid.explain.scene_source import SceneSource
from hybrid.files import StrPath, as_path
from hybrid.formats.images import as_shown, find_images, open_image
from hybrid.formats.labels import labels_for
from hybrid.logic.facts import ground
from hybrid.logic.rules import STYLES, Condition, Rules
from hybrid.parallel import chunks, spread
from hybrid.perception.classifiers import load_model, top
from hybrid.perception.detectors import Detector
from hybrid.perception.observe import predict_images
from hybrid.progress import track
from hybrid.scene import MIN_SCORE, Scene

if TYPE_CHECKING:
    from hybrid.explain.correction import Correction
    from hybrid.explain.findings import Audit
    from hybrid.explain.wording import Written

SAMPLES = 300
POSITIVES = ("class", "probability")
CHUNK = 16
TINY = 4096
"""Bytes. Opening the cache would be much of the cost of explaining one such image."""
CONFOUND_IMAGES = 300

Observation = tuple[Path | Image.Image, Mapping[str, float], Scene]
"""An image, the model's probabilities, and its scene."""


class Explainer:
    """Explains a classifier's predictions with rules learned from reference images.

    `model` is anything that --model takes, a callable or a `torch.nn.Module`; keywords such as
    `arch` and `classes` describe it. Objects come from a `detector`, from `look_for` or from
    `annotations`. Each rule is learned from `samples` images, chosen by their similarity to the
    explained one. A sample is positive when the model gives it the same class or, with
    `positives="probability"`, at least the same probability.
    """

    def __init__(
        self,
        model: Any,
        detector: Any = None,
        *,
        annotations: StrPath | None = None,
        look_for: str | Sequence[str] | None = None,
        min_score: float = MIN_SCORE,
        samples: int = SAMPLES,
        positives: str = "class",
        relations: Sequence[str] | None = None,
        background: Rules | StrPath | None = None,
        style: str = "paper",
        seed: int = 0,
        jobs: int = 1,
        scheduler: str | None = None,
        **model_options: Any,
    ) -> None:
        for name, value, choices in (("style", style, STYLES), ("positives", positives, POSITIVES)):
            if value not in choices:
                raise HybridError(f'{name} is one of {", ".join(choices)}, not "{value}".')
        if samples < 10:
            raise HybridError(f"A rule needs at least 10 samples, not {samples}.")
        self.model = load_model(model, **model_options)
        source = SceneSource.of(detector, annotations, look_for, min_score, self.model)
        if source is None:
            raise HybridError(
                "Say where the objects come from: --detector (such as shapes), "
                '--look-for "wheel, door", or --annotations.'
            )
        self.scene_source = source
        self.model = with_scene_source(self.model, self.scene_source)
        if background is not None and not isinstance(background, Rules):
            background = Rules.load(background)
        self.background = background
        self.samples, self.positives, self.relations = samples, positives, relations
        self.style, self.seed, self.jobs, self.scheduler = style, seed, jobs, scheduler
        self._reasoner: Reasoner | None = None
        self._groups: dict[Path, int] = {}

    def fit(self, reference: StrPath | Iterable[StrPath], labels: StrPath | None = None) -> Self:
        """Run the model and the detector over the reference images.

        Explanations are about the model, so true `labels` serve only audits and corrections.
        """
        paths, scores, scenes = zip(*self._observe(find_images(reference), set()), strict=True)
        scenes = tuple(
            replace(scene, label=top(score)[0]) for scene, score in zip(scenes, scores, strict=True)
        )
        truths = labels_for(paths, labels) if labels is not None else [None] * len(paths)
        looks = look_at(paths, self.jobs, self.scheduler)
        groups = duplicate_groups(looks, scenes)
        measures = np.array([look.measures for look in looks])
        self._groups = {path.absolute(): group for path, group in zip(paths, groups, strict=True)}
        self._reasoner = Reasoner(
            Reference(paths, scenes, scores, tuple(truths), groups, self.seed, measures),
            self.samples,
            self.positives == "probability",
            self.relations,
            self.background,
        )
        self.rivals = Rivals(self.reference, self.model)
        self.rivals.prepare()
        self.stock = Stock(self.reference)
        self._settle_confounds()
        self._reasoner.prepare()
        return self

    def _settle_confounds(self) -> None:
        """On biased images, the rule that the learner likes may be one that the model ignores."""
        census = Census(self, CONFOUND_IMAGES)
        for label, _ in Counter(census.said.tolist()).most_common(PREPARED_CLASSES):
            if label.casefold() != NEGATIVE and not self.rivals.of(label):
                self.reasoner.proven.update(followed_rule(census, label))

    @property
    def reasoner(self) -> Reasoner:
        """What learns and measures rules, once fitted."""
        if self._reasoner is None:
            raise HybridError("Call fit() with a folder of reference images first.")
        return self._reasoner

    @property
    def reference(self) -> Reference:
        """The fitted images, with the model's answers and their scenes."""
        return self.reasoner.reference

    def explain(self, image: StrPath | Image.Image) -> Explanation:
        """Why the model gives `image`, a file or a Pillow image, its class."""
        started = time.perf_counter()
        self.reasoner  # noqa: B018  Complain before any slow work.
        if isinstance(image, Image.Image):
            shown = as_shown(image)
            observation: Observation = (
                shown,
                self.model.predict([shown])[0],
                self.scene_source.scene(shown),
            )
        elif as_path(image, "an image that is not a Pillow image").is_dir():
            raise HybridError(f"{image}: this is a folder. Use explain_all() for many images.")
        else:
            observation = self._observe_one(*find_images(image))
        explanation = self._explain(observation)
        return replace(explanation, seconds=time.perf_counter() - started)

    def explain_all(
        self, images: StrPath | Iterable[StrPath], *, interventions: bool = False
    ) -> list[Explanation]:
        """Explain files and folders. An unreadable image in a folder is reported and left out.

        With `interventions`, those are run now, by the same workers, and not on first use.
        """
        self.reasoner  # noqa: B018
        started = time.perf_counter()
        named = [Path(images)] if isinstance(images, str | os.PathLike) else list(map(Path, images))
        observations = self._observe(find_images(named), {p for p in named if not p.is_dir()})
        seeing = (time.perf_counter() - started) / len(observations)
        tasks = chunks(observations, CHUNK)
        work = partial(self._explain_chunk, interventions)
        answers = spread(work, tasks, jobs=self.jobs, scheduler=self.scheduler)
        explanations = []
        for answer in track(answers, "Explaining", len(tasks)):
            for bare, tested in answer:
                explanations.append(replace(bare, explainer=self, seconds=bare.seconds + seeing))
                if tested:
                    vars(explanations[-1])["interventions"] = tested
        return explanations

    def audit(self) -> "Audit":
        """The whole model as a few rules, with its shortcuts and, given labels, its errors."""
        from hybrid.explain.audit import audit

        return audit(self)

    def correct(self, rules: "Written", out: StrPath | None = None, **options: Any) -> "Correction":
        """A model that follows `rules`, saved to `out`; the options are `correction.correct`'s."""
        from hybrid.explain.correction import correct

        return correct(self, rules, out, **options)

    def _observe(
        self, paths: list[Path], required: set[Path]
    ) -> list[tuple[Path, Mapping[str, float], Scene]]:
        work: dict[str, Any] = {"jobs": self.jobs, "scheduler": self.scheduler}
        scores = predict_images(self.model, paths, required=required, **work)
        scenes = self.scene_source.scenes(list(scores), required=required, **work)
        return [(path, scores[path], scene) for path, scene in scenes.items()]

    def _observe_one(self, path: Path) -> Observation:
        detects = self.model.sees_pixels and isinstance(self.scene_source.source, Detector)
        if detects and path.stat().st_size <= TINY and path.absolute() not in self._groups:
            shown = open_image(path)
            scene = replace(self.scene_source.scene(shown), id=path.stem)
            return path, self.model.predict([shown], [path])[0], scene
        return self._observe([path], {path})[0]

    def _explain_chunk(
        self, interventions: bool, observations: Sequence[Observation]
    ) -> list[tuple[Explanation, Interventions | None]]:
        # A worker must not send the whole explainer back with each answer.
        nobody: Any = None
        return [
            (replace(one, explainer=nobody), one.interventions if interventions else None)
            for one in map(self._explain, observations)
        ]

    def _explain(self, observation: Observation) -> Explanation:
        started = time.perf_counter()
        image, scores, scene = observation
        label, probability = top(scores)
        reason = self.reasoner.reason(scene, label, probability)
        own = self._groups.get(image.absolute()) if isinstance(image, Path) else None
        evidence = self.reasoner.measure(reason.rules, label, own) if reason else None
        bare = Explanation(image, label, probability, "", scene, self)
        fits = evidence if evidence and evidence.convincing else None
        if (rival := self.rivals.of(label)) and rival.beats(fits):
            explanation = replace(bare, text=rival_wins(rival))
        elif reason and fits:
            explanation = replace(self._grounded(bare, reason), evidence=evidence)
        else:
            explanation = replace(bare, text=no_rule(self.reference, scene, label, evidence))
        return replace(explanation, seconds=time.perf_counter() - started)

    def _grounded(self, bare: Explanation, reason: Reason) -> Explanation:
        """`bare` with the rules' English, and with what they point to in the image."""
        rules = reason.rules
        program = self.reasoner.runnable(rules)
        groundings = [ground(program, position, bare.scene) for position in range(len(rules))]
        focus = min(range(len(rules)), key=lambda at: len(groundings[at].unmet) or math.inf)
        unmet = set(groundings[focus].unmet)
        text, conditions = _english(rules, rules.background, self.style)
        return replace(
            bare,
            text=text,
            rules=rules,
            focus=focus,
            missing=tuple(c.text for c in conditions[focus] if unmet.intersection(c.positions)),
            objects=groundings[focus].parts,
        )


@lru_cache(256)
def _english(rules: Rules, concepts: object, style: str) -> tuple[str, list[tuple[Condition, ...]]]:
    """Many images share a rule. `concepts` is in the key, as equal Rules may differ in theirs."""
    return rules.say(style), rules.conditions("brief")
