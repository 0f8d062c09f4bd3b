"""A rule for one image, found with no others: what must go for the model's answer to turn."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from hybrid.explain.experiment.changes import Adjust, Erase, Plan
from hybrid.explain.experiment.options import Group, by_type
from hybrid.explain.experiment.placing import patch_like
from hybrid.explain.experiment.sample import Sample, masked, share
from hybrid.explain.experiment.trials import Outcome, run
from hybrid.explain.experiment.verdicts import Effect, Interventions
from hybrid.formats.images import altered_from
from hybrid.logic.bridge import atom
from hybrid.logic.rules import Rules
from hybrid.logic.vocabulary import Vocabulary
from hybrid.perception.classifiers import Classifier
from hybrid.perception.masks import Mask
from hybrid.perception.observe import scene_of
from hybrid.perception.qualities import QUALITIES
from hybrid.scene import Part, Scene

MOST_GROUPS = 12
MOST_ERASED = 0.9
"""Of the image. What is left must show something, or its loss shows nothing."""
NUDGES = ((1, 0), (0, 1), (-1, -1), (-1, 1))
"""Shifts by a pixel or two, which no real reason is lost in, and a lucky answer is."""
TONES = ("brightness", "saturation", "contrast", "warmth", "greenness")
"""The qualities that erasing a region moves."""


@dataclass(frozen=True)
class Alone:
    """What experiments on one image showed."""

    rules: Rules
    groups: tuple[Group, ...]
    """The regions that the rule names."""
    interventions: Interventions


@dataclass
class _Search:
    model: Classifier
    sample: Sample
    label: str
    rival: str | None
    """The class that `label` is set against; None for all the others."""
    scores: Mapping[str, float]
    _known: dict[str, Outcome] = field(default_factory=dict)

    def ask(self, *plans: Plan) -> list[Outcome]:
        """Each plan is carried out once."""
        new = {repr(plan): plan for plan in plans if repr(plan) not in self._known}
        outcomes = run(self.model, ((self.sample, plan) for plan in new.values()))
        self._known.update(zip(new, outcomes, strict=True))
        return [self._known[repr(plan)] for plan in plans]

    def lead(self, scores: Mapping[str, float]) -> float:
        """The log odds of the class, which still move where its probability is near 1."""
        rest = (p for name, p in scores.items() if name != self.label)
        against = scores.get(self.rival, 0.0) if self.rival else sum(rest)
        return math.log((scores.get(self.label, 0.0) + 1e-9) / (against + 1e-9))

    def turned(self, outcome: Outcome) -> bool:
        """Whether the answer has changed, and not by a hair."""
        lead, before = self.lead(outcome.scores), self.lead(self.scores)
        lost = lead < 0 if self.rival else outcome.prediction != self.label
        return lost and lead < before - 1

    def replicates(self, outcome: Outcome, control: Outcome | None) -> bool:
        """Nudged copies of the altered image must all score below those of the control.

        A model that answers at random does so once in 126 tries, which is within the error rate.
        """
        like = control.sample.image if control and not self.turned(control) else self.sample.image
        images = [_nudged(outcome.sample.image, *step) for step in NUDGES]
        images += [_nudged(like, *step) for step in (*NUDGES, (1, 1))]
        leads = [self.lead(scores) for scores in self.model.predict(images)]
        return max(leads[: len(NUDGES)]) < min(leads[len(NUDGES) :])


def explain_alone(
    model: Classifier,
    sample: Sample,
    scores: Mapping[str, float],
    label: str,
    rival: str | None,
) -> Alone | None:
    """Why `label`, and not `rival`: some types of part, or else a quality."""
    search = _Search(model, sample, label, rival, scores)
    chosen = _needed(search, by_type(sample.scene.objects)[:MOST_GROUPS])
    if chosen and not _by_tone(search, chosen):
        return _of_regions(search, chosen)
    return next(_of_qualities(search), None)


def regions(image: Image.Image, classes: Sequence[str]) -> Sample:
    """A photograph in named regions. `classes` may be among the names, the likeliest first."""
    from hybrid.perception.discovery import name_regions, segment

    masks: dict[str, Mask] = {}
    for mask, word in zip(
        found := segment(image), name_regions(image, found, classes), strict=True
    ):
        masks[word.name] = masks.get(word.name, False) | mask
    parts = [masked(Part(f"o{n}", name), masks[name]) for n, name in enumerate(masks, 1)]
    return Sample(image, scene_of(image, parts))


def spoken(rules: Rules, scene: Scene) -> Rules:
    """`rules`, which show this scene's names as people write them."""
    return rules.knowing(Vocabulary.of([scene], rules.classes))


def _erasing(groups: Sequence[Group]) -> Plan:
    return (Erase(tuple(sorted((p for group in groups for p in group), key=lambda p: p.id))),)


def _needed(search: _Search, groups: Sequence[Group]) -> list[Group]:
    """The regions that do most for their size, until the answer turns, less any not needed."""
    scene, before = search.sample.scene, search.lead(search.scores)
    sizes = [sum(share(part, scene) for part in group) for group in groups]
    usable = [
        (group, size) for group, size in zip(groups, sizes, strict=True) if size < MOST_ERASED
    ]
    outcomes = search.ask(*(_erasing([group]) for group, _ in usable))
    falls = [before - search.lead(outcome.scores) for outcome in outcomes]
    ranked = sorted(zip(falls, usable, strict=True), key=lambda row: -row[0] / (row[1][1] + 0.1))
    chosen: list[Group] = []
    total = 0.0
    for _, (group, size) in ranked:
        if total + size >= MOST_ERASED:
            continue
        chosen.append(group)
        total += size
        if search.turned(*search.ask(_erasing(chosen))):
            for spare in chosen[-2::-1]:
                fewer = [one for one in chosen if one is not spare]
                chosen = fewer if search.turned(*search.ask(_erasing(fewer))) else chosen
            return chosen
    return []


def _by_tone(search: _Search, chosen: Sequence[Group]) -> bool:
    """Whether the answer comes back with the image's tones, so that the regions only held those."""
    (erased,) = search.ask(_erasing(chosen))
    now, before = erased.sample.scene.properties, search.sample.scene.properties
    moved = max(TONES, key=lambda name: abs(float(now[name]) - float(before[name])))
    tones = (QUALITIES[name] for name in dict.fromkeys((moved, TONES[0])))
    image = erased.sample.image
    for quality in tones:
        image = quality.set(image, float(before[quality.name]))
    (scores,) = search.model.predict([altered_from(erased.sample.image, image)])
    return search.lead(scores) > search.lead(search.scores) - 0.5


def _of_regions(search: _Search, chosen: Sequence[Group]) -> Alone | None:
    scene, (plan,) = search.sample.scene, _erasing(chosen)
    patch = patch_like(plan.parts, scene, [])
    like: list[Plan] = [(Erase((patch,)),)] if patch else []
    outcome, *controls = search.ask((plan,), *like)
    if not search.replicates(outcome, next(iter(controls), None)):
        return None
    # Each that is left keeps the answer, so it is any of them that gives it.
    options = [
        f"[relation(A,B{n},contain),type(B{n},{atom(word)})]"
        for n, word in enumerate(group[0].type for group in chosen)
    ]
    body = options[0][1:-1] if len(options) == 1 else f"or([{','.join(options)}])"
    return _result(search, body, tuple(chosen), outcome, next(iter(controls), None))


def _of_qualities(search: _Search) -> Iterator[Alone]:
    """The value at which the answer turns, for each quality that turns it in one direction only."""
    image, scene = search.sample.image, search.sample.scene
    for name in (*TONES, "sharpness"):
        quality, near = QUALITIES[name], float(scene.properties[name])
        plans = [
            (Adjust(name, quality.of(quality.shift(image, way * 0.8)), way > 0),) for way in (-1, 1)
        ]
        outcomes = search.ask(*plans)
        if (turned := [search.turned(outcome) for outcome in outcomes]).count(True) != 1:
            continue
        raises = turned[1]
        outcome, control, far = outcomes[raises], outcomes[not raises], plans[raises][0].target
        if not search.replicates(outcome, control):
            continue
        for _ in range(4):
            (tried,) = search.ask((Adjust(name, middle := (near + far) / 2, raises),))
            near, far, outcome = (
                (near, middle, tried) if search.turned(tried) else (middle, far, outcome)
            )
        cut = next(
            c
            for digits in range(2, 17)
            if min(near, far) < (c := round((near + far) / 2, digits)) < max(near, far)
        )
        body = f"measure(A,{name},{'<' if raises else '>'},{cut:.17f})"
        yield _result(search, body, (), outcome, control)


def _result(
    search: _Search, body: str, groups: tuple[Group, ...], outcome: Outcome, like: Outcome | None
) -> Alone:
    trial, control = outcome.trial(search.label), like.trial(search.label) if like else None
    rules = Rules.from_term(f"[rule([type(A,{atom(search.label)}):1.0],[object(A),{body}])]")
    condition = spoken(rules, search.sample.scene).conditions()[0][-1].text
    effect = Effect(condition, search.label, search.scores[search.label], trial, control)
    return Alone(rules, groups, Interventions((effect,), outcome.counterfactual()))


def _nudged(image: Image.Image, across: int, down: int) -> Image.Image:
    step = 1 + max(image.size) // 320
    rows = (np.arange(image.height) + down * step).clip(0, image.height - 1)
    columns = (np.arange(image.width) + across * step).clip(0, image.width - 1)
    return altered_from(image, np.asarray(image).take(rows, 0).take(columns, 1))
