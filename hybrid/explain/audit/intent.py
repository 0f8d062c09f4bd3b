"""Whether a cue is what a class is about, where no word says what the subject is."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hybrid.explain.audit.findings import NOTABLE
from hybrid.explain.examples import WORTHWHILE, Examples
from hybrid.explain.experiment.dependence import Dependence
from hybrid.explain.reference import NEGATIVE, Pattern, Reference, Subset
from hybrid.logic.evidence import Evidence
from hybrid.logic.facts import ground
from hybrid.logic.rules import Rules
from hybrid.perception.retouching import area, box_of
from hybrid.scene import Part, Scene
from hybrid.statistics import Flags, Rate, significant, spaced


def unintended(reference: Reference, one: Dependence) -> bool:
    """The labels do not follow the cue, or a rule that people would sooner mean fits as well."""
    assert one.pattern and one.rule
    seen, cue = reference.seen, Rules.from_term(one.rule)
    has = seen.patterns[one.pattern]
    # The labels say what the class is about; without them, the model's answers stand in.
    known = seen.labelled if seen.labelled.any() else np.ones_like(has)
    meant = seen.truth if seen.labelled.any() else seen.said
    by_cue = Evidence.of(has, meant == one.label, known)
    if _against_labels(seen, has, one.label):
        return True
    classes = reference.classes if len(reference.classes) == 2 else [one.label]
    for label in (name for name in classes if name.casefold() != NEGATIVE):
        wanted = meant == label
        for rule in _alternatives(seen, one.pattern, label, known & wanted, known & ~wanted):
            holds = seen.holds(rule)
            by_rule = Evidence.of(holds, wanted, known)
            slack = WORTHWHILE * by_rule.total
            if not by_rule.convincing or by_rule.mistakes > by_cue.mistakes + slack:
                continue
            # Where the change broke this rule too, the model may have followed it after all.
            altered = Examples(reference, one.scenes)
            if Rate.of(altered.holds(rule) == (altered.labels == label)).value >= 0.5:
                continue
            # The parts of one thing go together too, and a model may fairly settle on a large one.
            small = 2 * _size(seen, cue, has) < _size(seen, rule, holds)
            if _depth(rule) + small > _depth(cue):
                return True
    return False


def _against_labels(seen: Subset, has: Flags, label: str) -> bool:
    """Whether the cue sways the model within a true class, more often than labels are wrong."""
    given, true = seen.said == label, seen.truth == label
    drawn = Rate.of(given & ~true, seen.labelled & has)
    missed = Rate.of(~given & true, seen.labelled & ~has)
    strata = (Evidence.of(has, given, seen.labelled & side) for side in (true, ~true))
    return max(drawn.value, missed.value) >= NOTABLE and any(
        significant(s.pvalue, 2) for s in strata
    )


def _alternatives(
    seen: Subset, pattern: Pattern, label: str, positive: Flags, negative: Flags
) -> Iterator[Rules]:
    """Rules learned from scenes in which the cue cannot be seen."""
    attributes = [attribute for attribute, _ in pattern[1]]
    most = min(max(len(scene.objects) for scene in seen.scenes), 2 * pattern[0] + 4)
    for way in ["position"] if "position" in attributes else attributes or ["count"]:
        scenes = [_blinded(scene, pattern, way, most) for scene in seen.scenes]
        examples = Examples(seen.reference, scenes, qualities=())
        yield from examples.rules_for(label, positive, negative, max_rules=1, denying=False)


def _blinded(scene: Scene, pattern: Pattern, way: str, most: int) -> Scene:
    def fits(part: Part) -> bool:
        values = {"type": part.type, "colour": part.colour, **part.properties}
        return all(values.get(attribute) == value for attribute, value in pattern[1])

    parts = scene.objects
    if way == "type":
        return scene.without({part.id for part in parts if fits(part)})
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


def _size(seen: Subset, rule: Rules, holds: Flags) -> float:
    """The usual area of the objects by which a rule holds."""
    program = seen.reference.runnable(rule)
    found = (ground(program, 0, seen.scenes[at]) for at in spaced(np.flatnonzero(holds), 16))
    parts = (part for grounding in found for part in grounding.involved if part.box)
    return float(np.median([area(box_of(part)) for part in parts] or [0]))
