"""From rules to an explanation: what they point to in the image, and how well they hold."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import fields, replace
from functools import partial, reduce
from operator import add

from hybrid.errors import HybridError
from hybrid.explain.editing import Fitted, preview, vocabulary
from hybrid.explain.experiment.sample import Sample
from hybrid.explain.experiment.trials import NO_PIXELS, working_side
from hybrid.explain.experiment.verdicts import Interventions
from hybrid.explain.explanation import Edit, Explanation
from hybrid.explain.local.alone import explain_alone, in_regions, spoken
from hybrid.explain.local.interventions import Experiment, intervene
from hybrid.explain.local.reasons import Reasoner
from hybrid.explain.local.refusals import failed, no_rule, refuted
from hybrid.explain.reference import NEGATIVE, Reference
from hybrid.explain.wording import Written, read_rules
from hybrid.logic.evidence import Evidence
from hybrid.logic.facts import ground
from hybrid.logic.rules import Rules
from hybrid.perception.classifiers import Classifier

_NO_EXPERIMENT = f"No rule fits: {NO_PIXELS}, so a rule needs reference images (--reference)."
_NOTHING_TURNS = (
    "No rule fits: no region or quality of this image, when changed, reliably {}. "
    "With reference images (--reference), more can be tried."
)


def told(
    bare: Explanation, reasoner: Reasoner, style: str, alone: Callable[[Explanation], Explanation]
) -> Explanation:
    """`bare` with the reference set's rule for it. Where that has none, `alone` is told why."""
    reference, scene = reasoner.behaviour.reference, bare.scene
    label = bare.asked or bare.prediction
    if label == bare.prediction:
        rules = reasoner.reason(scene, label, bare.probability)
    else:
        rules = reasoner.class_rules(label)
    measure = partial(reasoner.measure, label=label, leave_out=reference.group_of(bare.image))
    best = measure(rules) if rules else None
    if rules and not _borne_out(rules, measure) and not rules.otherwise and not bare.asked:
        rules = reasoner.joined([*list(rules)[:1], *reasoner.closest(scene, label)])
    if not (rules := _borne_out(rules, measure)):
        if background := reasoner.behaviour.unworded:
            return replace(bare, text=refuted(background))
        found = alone(replace(bare, text=no_rule(reference, scene, label, best)))
        rules = None if found.rules or bare.asked else reasoner.by_default(scene, label)
        if not (rules := _borne_out(rules, measure)):
            return found
    if refutation := reasoner.refutation(rules, label):
        return replace(bare, text=refuted(refutation))
    if failure := reasoner.failure(rules, label):
        return alone(replace(bare, text=failed(failure)))
    if label != bare.prediction and reasoner.fired(rules, scene):
        text = f'No rule fits: by the rules, the model should say "{label}" here, and it does not.'
        return alone(replace(bare, text=text))
    return replace(_grounded(bare, rules, reference, style), evidence=measure(rules))


def _borne_out(rules: Rules | None, measure: Callable[[Rules], Evidence]) -> Rules | None:
    """`rules`, if they convince. If only some do, the others must be as likely as they say."""
    if not rules or measure(rules).convincing:
        return rules
    if not any(measure(one).convincing for one in rules):
        return None
    kept = (one for one in rules if measure(one).allows(one.heads[0].probability))
    return reduce(add, kept)


def told_alone(
    model: Classifier, scores: Mapping[str, float], discovering: bool, style: str, bare: Explanation
) -> Explanation:
    """`bare` with a rule about its image alone, if altering that shows one.

    The rule is in the words of its scene or else, if `discovering`, of regions found for it now.
    """
    if not model.sees_pixels:
        return replace(bare, text=bare.text or _NO_EXPERIMENT)
    sample = Sample.read(bare.image, bare.scene, working_side(model))
    rival = None if bare.asked == bare.prediction else bare.asked
    attempt = partial(explain_alone, model, scores=scores, label=bare.prediction, rival=rival)
    found = None
    with suppress(HybridError) if bare.text else nullcontext():  # It may know only its own files.
        if sample.alterable and (bare.scene.objects or not discovering):
            found = attempt(sample)
        if discovering and not found:
            found = attempt(sample := in_regions(sample.image))
    if not found:
        wanted = f'makes the model say "{rival}"' if rival else "turns the model's answer"
        return replace(bare, text=bare.text or _NOTHING_TURNS.format(wanted))
    scene = Sample(sample.image, found.scene).resized(bare.scene.size or bare.pixels().size).scene
    parts = {part.id: part for part in scene.objects}
    objects = tuple(tuple(parts[part.id] for part in group) for group in found.groups)
    scene = replace(scene, id=bare.scene.id)
    text = spoken(found.rules, scene).say(style)
    result = replace(bare, text=text, rules=found.rules, scene=scene, objects=objects, alone=True)
    vars(result)["interventions"] = found.interventions
    return result


def tested(explanation: Explanation, reasoner: Reasoner) -> Interventions:
    """The explanation's rule, tested on the model by altering its image."""
    started, behaviour = time.perf_counter(), reasoner.behaviour
    if behaviour.model.sees_pixels and not explanation.rules:
        return Interventions()
    sample = Sample.read(explanation.image, explanation.scene, behaviour.stock.side)
    experiment = Experiment(
        behaviour.model, sample, explanation.prediction, explanation.probability
    )
    planner = reasoner.planner(explanation.rules or Rules(), explanation.focus)
    found = intervene(experiment, planner, explanation.missing)
    return replace(found, seconds=time.perf_counter() - started)


def edited(
    explanation: Explanation, text: Written, new_words: Sequence[str], fitted: Fitted, style: str
) -> Edit:
    """`explanation` with the rules in `text`. An edit of an edit is compared with the first."""
    started, reference, label = time.perf_counter(), fitted.reference, explanation.prediction
    rules = read_rules(text, vocabulary(fitted), new_words).given(reference.concepts)
    if not len(rules):
        raise HybridError('The edit has no rule. One starts "If the image contains".')
    since = explanation.since if isinstance(explanation, Edit) else explanation.rules
    grounded = _grounded(replace(explanation, alone=False), rules, reference, style)
    shared = {item.name: getattr(grounded, item.name) for item in fields(Explanation)}
    unseen, own = reference.unseen, reference.group_of(explanation.image)
    decisions = unseen.decide(rules)
    if rules.otherwise == label or (label == NEGATIVE and label not in rules.classes):
        holds = [decision.label in (label, NEGATIVE) for decision in decisions]
    else:
        holds = [bool(one.fired) and one.scores.get(label, 0) > 0 for one in decisions]
    evidence = Evidence.of(holds, unseen.said == label, unseen.indexes != own)
    shared.update(evidence=evidence, seconds=time.perf_counter() - started)
    return Edit(
        **shared,
        since=since,
        difference=(since or Rules()).diff(rules),
        preview=preview(fitted, rules, since=since, new_words=new_words),
        new_words=tuple(new_words),
    )


def _grounded(bare: Explanation, rules: Rules, reference: Reference, style: str) -> Explanation:
    """The focus is the first rule that holds or, where none does, the one that comes closest."""
    program = reference.runnable(rules)
    groundings = [ground(program, position, bare.scene) for position in range(len(rules))]
    focus = min(range(len(rules)), key=lambda at: len(groundings[at].unmet))
    unmet = set(groundings[focus].unmet)
    conditions = reference.conditions(rules)
    return replace(
        bare,
        text=reference.say(rules, style),
        rules=rules,
        focus=focus,
        missing=tuple(c.text for c in conditions[focus] if unmet.intersection(c.positions)),
        objects=groundings[focus].parts,
    )
