"""Explainer: the one object that users hold. It gathers the images, and hands the work on."""

import os
import tempfile
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from PIL import Image

from hybrid.errors import HybridError
from hybrid.explain import telling
from hybrid.explain.audit import audit
from hybrid.explain.audit.result import Audit
from hybrid.explain.behaviour import Behaviour
from hybrid.explain.correction import Correction, correct
from hybrid.explain.correction.layer import with_scene_source
from hybrid.explain.editing import all_classes
from hybrid.explain.experiment.verdicts import Interventions
from hybrid.explain.explanation import Edit, Explanation
from hybrid.explain.labelwise import OneLabel
from hybrid.explain.local.reasons import Reasoner
from hybrid.explain.reference import Reference
from hybrid.explain.scene_source import SceneSource
from hybrid.explain.subject import class_named, known_words
from hybrid.explain.wording import Written
from hybrid.files import StrPath
from hybrid.formats.images import as_files, given_images
from hybrid.formats.labels import labels_for, set_aside
from hybrid.logic.rules import STYLES, Rules
from hybrid.logic.written import load_rules
from hybrid.notes import some
from hybrid.parallel import chunks, spread
from hybrid.perception.classifiers import Classifier, load_model, top
from hybrid.perception.duplicates import partition
from hybrid.perception.observe import predict_images
from hybrid.progress import track
from hybrid.scene import MIN_SCORE, Scene

SAMPLES = 300
POSITIVES = ("class", "probability")
CHUNK = 16
_UNFITTED = "This needs reference images: give --reference, or call fit() first."

Observation = tuple[Path | Image.Image, Mapping[str, float], Scene | None]
"""An image, the model's probabilities, and its scene where there is a source of them."""


class Explainer:
    """Explains a classifier's predictions with rules, learned by experiment on it.

    `model` is anything that --model takes, a callable or a `torch.nn.Module`; keywords such as
    `arch` and `classes` describe it. Objects are discovered in the reference images, with `words`
    among their possible names, unless they come from a `detector`, `look_for` or `annotations`.
    A rule for one image is learned from the `samples` most like it. A sample is positive when the
    model gives it the same class or, with `positives="probability"`, at least the same probability.
    """

    def __init__(
        self,
        model: Any,
        detector: Any = None,
        *,
        annotations: StrPath | None = None,
        look_for: str | Sequence[str] | None = None,
        words: str | Sequence[str] = (),
        min_score: float = MIN_SCORE,
        samples: int = SAMPLES,
        positives: str = "class",
        relations: Sequence[str] | None = None,
        background: Rules | StrPath | None = None,
        style: str = "plain",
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
        self.model: Classifier = load_model(model, **model_options)
        self._named = SceneSource.of(detector, annotations, look_for, min_score, self.model)
        self._discovering = self._named is None
        if self._named:
            if words:
                raise HybridError("--words names discovered regions, so it takes no other source.")
            self.model = with_scene_source(self.model, self._named)
        self.background = background if isinstance(background, Rules) else load_rules(background)
        self.words, self.min_score = words, min_score
        self.samples, self.positives, self.relations = samples, positives, relations
        self.style, self.seed, self.jobs, self.scheduler = style, seed, jobs, scheduler
        self._source = self._named
        self._reference: Reference | None = None
        self._scratch: tempfile.TemporaryDirectory | None = None
        self._reasoners: dict[str | None, Reasoner] = {}

    def fit(self, reference: Any, labels: StrPath | None = None, *, lazy: bool = False) -> Self:
        """Find the objects in the reference images, and learn by experiment what the model does.

        Explanations are about the model, so true `labels` serve only audits and corrections.
        With `lazy`, the experiments wait for the first explanation or audit.
        """
        images = given_images(reference)
        self._scratch = self._scratch or tempfile.TemporaryDirectory()
        answers = predict_images(
            self.model, as_files(images, Path(self._scratch.name)), **self._work
        )
        self._source = self._named or self._discover(answers)
        found = self._source.scenes(list(answers), **self._work)
        paths, scores = tuple(found), tuple(answers[path] for path in found)
        said = {path: top(answers[path])[0] for path in paths}
        scenes = tuple(replace(found[path], label=said[path]) for path in paths)
        truths: Sequence[str | None] = [None] * len(paths)
        foreign: Mapping[int, str] = {}
        if labels is not None:
            truths = labels_for(paths, labels, classes=self._classes(scores))
            truths, foreign = set_aside(truths, all_classes(self.model, scores), labels)
        known = None if self._source.discovered else scenes
        self._reference = Reference(
            paths,
            scenes,
            scores,
            tuple(truths),
            *partition(said, known, self.seed, **self._work),
            self.seed,
            known_words(getattr(self._source.source, "words", ()), scenes),
            self.background,
            self.relations,
            {paths[index]: label for index, label in foreign.items()},
        )
        self._reasoners = {}
        if not lazy and not self.model.multilabel:
            self.reasoner().prepare()
        return self

    @property
    def reference(self) -> Reference:
        """The fitted images, with the model's answers and their scenes."""
        if self._reference is None:
            raise HybridError(_UNFITTED)
        return self._reference

    @property
    def scene_source(self) -> SceneSource:
        """What finds the objects in an image. Discovered words exist only once fitted."""
        if self._source is None:
            raise HybridError(_UNFITTED)
        return self._source

    def over(self, reference: Reference) -> Self:
        """A copy whose reference set has other labels, or fewer of the images."""
        other = copy(self)
        other._reference, other._reasoners = reference, {}
        return other

    def seeing(self, detector: Any) -> Self:
        """A copy, to be fitted again, that finds its objects with `detector`."""
        other = copy(self)
        other._named = other._source = SceneSource.of(detector, None, None, self.min_score)
        other._reference, other._reasoners = None, {}
        return other

    def reasoner(self, label: str | None = None) -> Reasoner:
        """What learns and measures rules; of a multi-label model, those for one `label`."""
        label = label if self.model.multilabel else None
        if label not in self._reasoners:
            model, reference = self.model, self.reference
            if label is not None:
                reference = (model := OneLabel(model, label)).reference(reference)
            behaviour = Behaviour.of(model, reference)
            self._reasoners[label] = Reasoner(behaviour, self.samples, self.positives != "class")
        return self._reasoners[label]

    def explain(self, image: Any, label: str | None = None) -> Explanation:
        """Why the model gives a file, Pillow image or array its class, or why not `label`."""
        started = time.perf_counter()
        if isinstance(image, str | os.PathLike) and Path(image).is_dir():
            raise HybridError(f"{image}: this is a folder. Use explain_all() for many images.")
        if len(observations := self._observe(image)) != 1:
            raise HybridError("This is not one image. Use explain_all() for many.")
        explanation = self._explain(observations[0], label)
        vars(explanation)["seconds"] = time.perf_counter() - started
        return explanation

    def explain_all(
        self, images: Any, label: str | None = None, *, interventions: bool = False
    ) -> list[Explanation]:
        """Explain files, folders and pictures. An unreadable image in a folder is left out.

        With `interventions`, those are run now, by the same workers, and not on first use.
        """
        started = time.perf_counter()
        observations = self._observe(images)
        seeing = (time.perf_counter() - started) / len(observations)
        if self._reference is not None and not self.model.multilabel:
            self.reasoner()  # Or each worker would run the experiments.
        tasks = chunks(observations, CHUNK)
        worker = copy(self)  # It is sent scenes, so it needs nothing that finds them.
        worker._named = worker._source = worker._scratch = None
        answers = spread(partial(worker._explain_chunk, label, interventions), tasks, **self._work)
        explanations = [
            one for answer in track(answers, "Explaining", len(tasks)) for one in answer
        ]
        for one in explanations:
            vars(one).update(explainer=self, seconds=one.seconds + seeing)
        return explanations

    def audit(self, label: str | None = None) -> Audit:
        """The whole model as a few rules, with its shortcuts and, given labels, its errors.

        A multi-label model is audited a `label` at a time, by default its commonest.
        """
        reference = self.reference
        if not self.model.multilabel:
            if label is not None:
                raise HybridError(
                    "--class is for multi-label models: this audit covers each class."
                )
            return audit(self.reasoner().behaviour, self.style)
        label = (
            self._spelt(label, reference.scores)
            or Counter(reference.predictions).most_common()[0][0]
        )
        result = audit(self.reasoner(label).behaviour, self.style)
        rest = [name for name in self._classes(reference.scores) if name != label]
        unchecked = f"the other labels ({some(rest)}): audit each with --class"
        return replace(result, unchecked=(*result.unchecked, unchecked))

    def correct(self, rules: Written, out: StrPath | None = None, **options: Any) -> Correction:
        """A model that follows `rules`, saved to `out`; the options are `correction.correct`'s."""
        return correct(self, rules, out, **options)

    def intervene(self, explanation: Explanation) -> Interventions:
        """What `explanation.interventions` runs."""
        if self._reference is None and not explanation.rules:
            return Interventions()
        return telling.tested(explanation, self.reasoner(explanation.asked))

    def edit(self, explanation: Explanation, text: Written, new_words: Sequence[str] = ()) -> Edit:
        """What `explanation.edit` runs."""
        return telling.edited(explanation, text, new_words, self, self.style)

    @property
    def _work(self) -> dict[str, Any]:
        return {"jobs": self.jobs, "scheduler": self.scheduler}

    def _discover(self, answers: Mapping[Path, Mapping[str, float]]) -> SceneSource:
        from hybrid.perception.discovery import discover

        settings = {"words": self.words, "seed": self.seed, **self._work}
        detector = discover(list(answers), model=self.model, scores=answers, **settings)
        return SceneSource(detector, self.min_score)

    def _classes(self, scores: Sequence[Mapping[str, float]]) -> Sequence[str]:
        return self.model.classes or list(dict.fromkeys(name for one in scores for name in one))

    def _spelt(self, label: str | None, scores: Sequence[Mapping[str, float]]) -> str | None:
        known = self._reference.scores if self._reference else ()
        return None if label is None else class_named(label, self._classes([*scores, *known]))

    def _observe(self, images: Any) -> list[Observation]:
        given, source = given_images(images), self._source
        named = images if isinstance(images, list | tuple) else [images]
        required = {Path(one) for one in named if isinstance(one, str | os.PathLike)}
        paths = [image for image in given if isinstance(image, Path)]
        work = {"required": required, **self._work}
        scores = predict_images(self.model, paths, **work) if paths else {}
        scenes = source.scenes(list(scores), **work) if source and paths else dict.fromkeys(scores)
        return [
            (one, scores[one], scenes[one])
            if isinstance(one, Path)
            else (one, self.model.predict([one])[0], source.scene(one) if source else None)
            for one in given
            if not isinstance(one, Path) or one in scenes
        ]

    def _explain_chunk(
        self, label: str | None, interventions: bool, observations: Sequence[Observation]
    ) -> list[Explanation]:
        explanations = [self._explain(observation, label) for observation in observations]
        for one in explanations:
            if interventions:
                one.interventions  # noqa: B018
            vars(one)["explainer"] = None  # A worker must not send it back with each answer.
        return explanations

    def _explain(self, observation: Observation, label: str | None) -> Explanation:
        started = time.perf_counter()
        image, scores, scene = observation
        model, label = self.model, self._spelt(label, [scores])
        if model.multilabel:
            label = top(scores)[0] if label is None else label
            scores = (model := OneLabel(model, label)).answer(scores)
        found = Explanation(image, *top(scores), "", scene or Scene("image"), self, asked=label)
        alone = partial(telling.told_alone, model, scores, self._discovering, self.style)
        if self._reference is None:
            found = alone(found)
        else:
            found = telling.told(found, self.reasoner(label), self.style, alone)
        vars(found)["seconds"] = time.perf_counter() - started
        return found
