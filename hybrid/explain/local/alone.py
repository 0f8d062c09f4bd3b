"""A rule for one image, found with no others: what must go for the model's answer to turn."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from heapq import nlargest
from itertools import chain, product

import numpy as np
from PIL import Image

from hybrid.explain.experiment.changes import Adjust, Erase, Plan, listed
from hybrid.explain.experiment.cues import class_rule, rounded_between
from hybrid.explain.experiment.options import MOST_ERASED, Group, by_type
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
from hybrid.perception.retouching import grown, rounded_out
from hybrid.scene import Part, Scene

MOST_GROUPS = 12
UNNAMED = "\0"
"""Begins the type of a region that has no name yet."""
GONE = 0.05
"""An outline is wide enough once its fill leaves the class this share of its probability."""
CLEAR = 1.0
"""A change in the log odds that is more than a model's wavering."""
MARGINS = (0.02, 0.045, 0.07)
"""Of the image's side."""
MODERATE = 0.55
"""The largest change of a quality that is tried. Much more would leave no picture."""
NUDGES = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, -1))
"""Shifts by a pixel or two, which no real reason is lost in, and a lucky answer is."""
TONES = ("brightness", "saturation", "contrast", "warmth", "greenness")
"""The qualities that erasing a region moves."""


@dataclass(frozen=True)
class Alone:
    """What experiments on one image showed."""

    rules: Rules
    scene: Scene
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
        lost = outcome.prediction == self.rival if self.rival else outcome.prediction != self.label
        return lost and lead < before - CLEAR

    def turns(self, groups: Sequence[Group]) -> bool:
        """Whether erasing these regions changes the answer."""
        return self.turned(*self.ask(_erasing(groups)))

    def extents(self, masks: Sequence[Mask]) -> list[Mask]:
        """The regions with the margin that a flat fill needs, since a model reads outlines too."""
        side = min(masks[0].shape)
        first = [grown(mask, round(MARGINS[0] * side)) for mask in masks]
        hulls = list(map(rounded_out, masks))
        wider = ([grown(hull, round(margin * side)) for hull in hulls] for margin in MARGINS)
        best, least = first, self.lead(self.scores) - CLEAR
        for extents in chain([first], wider):
            pixels = self.sample.pixels.copy()
            pixels[np.any(extents, 0)] = pixels[::4, ::4].mean((0, 1))
            (scores,) = self.model.predict([altered_from(self.sample.image, pixels)])
            if self.lead(scores) < least:  # A wider margin must earn its area.
                best, least = extents, self.lead(scores) - CLEAR / 2
            if self._faint(scores):
                break
        return best

    def _faint(self, scores: Mapping[str, float]) -> bool:
        now, before = (1 / (1 + math.exp(-self.lead(one))) for one in (scores, self.scores))
        return now < GONE * before

    def replicates(self, outcome: Outcome, control: Outcome | None) -> bool:
        """Nudged copies of the altered image must all score well below those of the control.

        A model that answers at random does so about once in 4,000 tries, which is within the error
        rate for a few dozen images.
        """
        like = control.sample.image if control and not self.turned(control) else self.sample.image
        images = [_nudged(one, *step) for one in (outcome.sample.image, like) for step in NUDGES]
        leads = [self.lead(scores) for scores in self.model.predict(images)]
        return max(leads[: len(NUDGES)]) + CLEAR / 2 < min(leads[len(NUDGES) :])


def explain_alone(
    model: Classifier, sample: Sample, scores: Mapping[str, float], label: str, rival: str | None
) -> Alone | None:
    """Why `label`, and not `rival`: some types of part, or else a quality."""
    search = _Search(model, sample, label, rival, scores)
    chosen = _needed(search, by_type(sample.scene.objects)[:MOST_GROUPS])
    if chosen and not _by_tone(search, chosen):
        return _of_regions(search, chosen)
    return _of_quality(search)


def in_regions(image: Image.Image) -> Sample:
    """A photograph in regions. Each is named only if it matters, as naming is slow."""
    from hybrid.perception.discovery import segment

    masks = enumerate(segment(image), 1)
    parts = [masked(Part(f"o{n}", f"{UNNAMED}{n}"), mask) for n, mask in masks]
    return Sample(image, scene_of(image, parts))


def spoken(rules: Rules, scene: Scene) -> Rules:
    """`rules`, which show this scene's names as people write them."""
    return rules.knowing(Vocabulary.of([scene], rules.classes))


def _erasing(groups: Sequence[Group]) -> Plan:
    return (Erase(tuple(sorted((p for group in groups for p in group), key=lambda p: p.id))),)


def _needed(search: _Search, groups: Sequence[Group]) -> list[Group]:
    """The regions that do most for their size. The answer turns without them, and no fewer."""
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
        if search.turns(chosen):
            break
    else:
        return []
    for spare in chosen[-2::-1]:
        if search.turns(fewer := [group for group in chosen if group is not spare]):
            chosen = fewer
    return chosen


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
    return search.lead(scores) > search.lead(search.scores) - CLEAR / 2


def _of_regions(search: _Search, chosen: Sequence[Group]) -> Alone | None:
    sample, (plan,) = search.sample, _erasing(chosen)
    patch = patch_like(plan.parts, sample.scene, [])
    (outcome,) = search.ask((plan,))
    control = search.ask((Erase((patch,)),))[0] if patch else None
    if not search.replicates(outcome, control):
        return None
    scene, groups = sample.scene, tuple(chosen)
    if plan.parts[0].type.startswith(UNNAMED):
        scene = _named(search, plan.parts)
        groups = tuple((part,) for part in scene.objects)
        outcome = replace(outcome, change=f"without {listed(scene.objects)}")
    # Each that is left keeps the answer, so it is any of them that gives it.
    options = [
        f"[relation(A,B{n},contain),type(B{n},{atom(group[0].type)})]"
        for n, group in enumerate(groups)
    ]
    body = options[0][1:-1] if len(options) == 1 else f"or([{','.join(options)}])"
    return _result(search, body, scene, groups, outcome, control)


def _named(search: _Search, parts: Sequence[Part]) -> Scene:
    """The scene of just these regions, with one part for each name."""
    from hybrid.perception.discovery import name_regions

    sample, likely = search.sample, nlargest(2, search.scores, search.scores.__getitem__)
    words = name_regions(sample.image, [sample.mask([part]) for part in parts], likely)
    names = {part.id: word.name for part, word in zip(parts, words, strict=True)}
    types = list(dict.fromkeys(names.values()))
    masks = [sample.mask(part for part in parts if names[part.id] == name) for name in types]
    pairs = enumerate(zip(types, search.extents(masks), strict=True), 1)
    named = tuple(masked(Part(f"o{number}", name), mask) for number, (name, mask) in pairs)
    return replace(sample.scene, objects=named)


def _of_quality(search: _Search) -> Alone | None:
    """The first quality that turns the answer one way, and does not weaken it far the other."""
    image, scene = search.sample.image, search.sample.scene

    def shifted(name: str, amount: float) -> Adjust:
        return Adjust(name, QUALITIES[name].of(QUALITIES[name].shift(image, amount)), amount > 0)

    for name, way in product((*TONES, "sharpness"), (-1, 1)):
        (outcome,) = search.ask((change := shifted(name, way * MODERATE),))
        if search.turned(outcome):
            (control,) = search.ask((shifted(name, -way),))
            if search.lead(control.scores) > search.lead(search.scores) - CLEAR:
                break
    else:
        return None
    if not search.replicates(outcome, control):
        return None
    near, far = float(scene.properties[name]), change.target
    for _ in range(4):
        (tried,) = search.ask((replace(change, target=(middle := (near + far) / 2)),))
        near, far, outcome = (
            (near, middle, tried) if search.turned(tried) else (middle, far, outcome)
        )
    threshold = rounded_between(near, far)
    body = f"measure(A,{name},{'<' if change.raises else '>'},{threshold:.9f})"
    return _result(search, body, scene, (), outcome, control)


def _result(
    search: _Search,
    body: str,
    scene: Scene,
    groups: tuple[Group, ...],
    outcome: Outcome,
    like: Outcome | None,
) -> Alone:
    label = search.label
    rules = class_rule(body, label)
    condition = spoken(rules, scene).conditions()[0][-1].text
    trials = outcome.trial(label), like.trial(label) if like else None
    effect = Effect(condition, label, search.scores[label], *trials)
    return Alone(rules, scene, groups, Interventions((effect,), outcome.counterfactual()))


def _nudged(image: Image.Image, across: int, down: int) -> Image.Image:
    step = 1 + max(image.size) // 320
    rows = (np.arange(image.height) + down * step).clip(0, image.height - 1)
    columns = (np.arange(image.width) + across * step).clip(0, image.width - 1)
    pixels = np.asarray(image).take(rows, 0).take(columns, 1)
    # One level of one pixel, or every copy of a blank image would be the same.
    pixels[(2 + down) * image.height // 4, (2 + across) * image.width // 4] ^= 1
    return altered_from(image, pixels)
