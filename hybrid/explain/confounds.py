"""Where the reference images share a bias, two rules fit them. Altered images tell them apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hybrid.explain.census import Census, Cue, rate, spaced
from hybrid.explain.evidence import FEW, Evidence, Flags
from hybrid.explain.findings import SHORTCUT, Finding
from hybrid.explain.probes import ENOUGH, IMAGES, Probe, probe
from hybrid.explain.retouching import overlap
from hybrid.logic.facts import ground, weighted
from hybrid.logic.rules import Rules
from hybrid.scene import Scene

FITS = 0.82
"""The precision and coverage from which a rule is a full account of a class."""
MISLEADS = 0.94
"""The same, from which the learner could take either of two rules for the other."""
CUES = 3
IGNORED = 0.3
"""Breaking a rule that the model ignores turns its answer at most this often."""


@dataclass(frozen=True)
class _Confound:
    """A cue for the class `cued`, and a rule for `label` that fits the same images without it."""

    census: Census
    cue: Cue
    cued: str
    """`label` or, of two classes, the other."""
    has: Flags
    rule: Rules
    label: str
    holds: Flags

    @cached_property
    def cue_rule(self) -> Rules:
        return self.cue.rule(self.cued)

    @property
    def cue_is_small(self) -> bool:
        """Whether its objects are far smaller than the rule's, as a tag or a watermark is."""

        def area(rule: Rules, images: Flags) -> float:
            program = self.census.explainer.reasoner.runnable(rule)
            found = (ground(program, 0, self.census.scenes[at]) for at in spaced(images, IMAGES))
            boxes = (part.box for grounding in found for part in grounding.involved if part.box)
            return float(np.median([overlap(box, box) for box in boxes] or [0]))

        return area(self.cue_rule, self.has) < area(self.rule, self.holds) / 2

    def probe_cue(self, most: int = IMAGES) -> Probe | None:
        """Take the cue away, and leave the rule as it is."""
        same = self.cued == self.label
        images = spaced(self.has & (self.holds == same) & (self.census.said == self.cued), most)
        return probe(self.census, self.cue_rule, images, self.rule if same else None)

    def probe_rule(self, most: int = IMAGES) -> Probe | None:
        """Break the rule, and leave the cue as it is."""
        same = self.cued == self.label
        images = spaced(self.holds & (self.has == same) & (self.census.said == self.label), most)
        in_place = "position" in self.cue.attributes
        return probe(self.census, self.rule, images, self.cue_rule if same else None, in_place)


def hidden_shortcut(census: Census, label: str) -> Finding | None:
    """A cue that the model needs, though a rule for `label`, which it ignores, fits as well."""
    # The labels say what the class is about; without them, the model's answers stand in.
    labelled = bool(census.labelled.any())
    wanted = (census.truth if labelled else census.said) == label
    known = census.labelled if labelled else np.ones_like(wanted)
    for pair in _confounds(census, label, wanted, known, FITS):
        if _named_after(pair.cued, pair.cue):
            return None
        unseen = known & census.unseen
        by_rule = Evidence.of_flags(pair.holds, wanted, unseen)
        by_cue = Evidence.of_flags(pair.has == (pair.cued == label), wanted, unseen)
        deeper = _depth(pair.rule) - _depth(pair.cue_rule)
        if deeper < 0 or (labelled and by_rule.mistakes > by_cue.mistakes + 0.08 * by_cue.total):
            continue
        # The parts of one thing go together too, and a model may fairly settle on a large one.
        inseparable = by_cue.mistakes + by_rule.mistakes <= 0.02 * by_cue.total
        if not (deeper or inseparable or pair.cue_is_small):
            continue
        tested = pair.probe_cue()
        if not tested or not tested.needed or tested.turned.value < 0.6:
            continue
        ignored = pair.probe_rule()
        if ignored is None or ignored.turned.value > IGNORED:
            continue
        given = census.said == pair.cued
        return Finding(
            SHORTCUT,
            pair.cued,
            f"The model follows this rule:\n{census.say(pair.cue_rule)}\nThese images fit another "
            f"as well, which the model ignores:\n{census.say(pair.rule)}",
            f"The first holds in {rate(pair.has, given)} of the images that it calls {pair.cued}. "
            f"{tested} Breaking the second turns it in {ignored.turned}.",
            tested.turned,
            ignored.turned,
            census.examples(pair.has & given),
            pair.cue_rule,
            confirmed=True,
        )
    return None


def followed_rule(census: Census, label: str) -> dict[str, Rules]:
    """Where a cue and a rule for `label` both fit: the one that the model needs, by its class."""
    given = census.said == label
    for pair in _confounds(census, label, given, np.ones_like(given), MISLEADS):
        by_cue, by_rule = pair.probe_cue(ENOUGH + 3), pair.probe_rule(ENOUGH + 3)
        if not by_cue or not by_rule:
            continue
        if by_rule.needed and by_cue.turned.value <= IGNORED:
            return {label: pair.rule}
        if by_cue.needed and by_rule.turned.value <= IGNORED:
            precision = rate(census.said == pair.cued, pair.has).value
            return {pair.cued: weighted(pair.cue_rule, round(precision, 2))}
    return {}


def _confounds(
    census: Census, label: str, wanted: Flags, known: Flags, least: float
) -> Iterator[_Confound]:
    """Cues that fit the model's answers, each with a rule that fits `wanted`, `least` so well."""
    given = census.said == label
    if not census.explainer.model.sees_pixels or min(given.sum(), (~given).sum()) < 2 * FEW:
        return
    cues, matrix = census.cues
    others = set(census.said[~given].tolist())
    for cued in [label, *others] if len(others) == 1 else [label]:
        said = census.said == cued
        fit = (matrix @ said.astype(np.int32)) / np.maximum(np.diff(matrix.indptr), said.sum())
        for row in census.strongest(fit * (fit >= least))[:CUES]:
            for rule in alternatives(census, cues[row], wanted, label, known):
                holds = census.holds(rule)
                counts = Evidence.of_flags(holds, wanted, known & census.unseen)
                if min(counts.precision, counts.coverage) >= least:
                    yield _Confound(census, cues[row], cued, census.having(row), rule, label, holds)
                    break


def alternatives(
    census: Census, cue: Cue, wanted: Flags, label: str, known: Flags
) -> Iterator[Rules]:
    """The first rule learned for `wanted` from scenes in which the cue cannot be seen."""
    attributes = [attribute for attribute in cue.attributes if attribute != "type"]
    ways = ["position"] if "position" in attributes else ["type", *attributes]
    most = min(max(len(scene.objects) for scene in census.scenes), 2 * cue.count + 4)
    for way in ways if cue.description else ["count"]:
        blinded = partial(_blinded, cue=cue, way=way, most=most)
        yield from census.learn(
            known & wanted, known & ~wanted, label, blinded, max_rules=1, negation=False
        )


def _blinded(scene: Scene, cue: Cue, way: str, most: int) -> Scene:
    parts = scene.objects
    if way == "type":
        return scene.without({part.id for part in parts if cue.fits(part)})
    if way == "count":
        copies = (replace(parts[n % len(parts)], id=f"copy {n}") for n in range(len(parts), most))
        return replace(scene, objects=(*parts, *copies)) if parts else scene
    if way == "colour":
        return replace(scene, objects=tuple(replace(part, colour=None) for part in parts))
    same = (replace(part, properties={**part.properties, way: "any"}) for part in parts)
    return replace(scene, objects=tuple(same))


def _depth(rule: Rules) -> int:
    """People mean an arrangement or a kind of object by a class, sooner than a colour or count."""
    conditions = rule.conditions()[0]
    if any(condition.kind == "relation" for condition in conditions):
        return 2
    return int(any("type(" in c.key and c.kind != "negation" for c in conditions))


def _named_after(label: str, cue: Cue) -> bool:
    words = {word.removesuffix("s") for word in re.findall(r"[^\W_]+", label.casefold())}
    values = [value.casefold().removesuffix("s") for _, value in cue.description]
    return any(value in words for value in values)
