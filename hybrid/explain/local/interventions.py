"""Testing the rule for one image on the model itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hybrid.errors import HybridError
from hybrid.explain.experiment.changes import Erase, Plan, listed
from hybrid.explain.experiment.planner import MOST_PARTS, Design, Planner
from hybrid.explain.experiment.sample import Sample
from hybrid.explain.experiment.trials import NO_BOXES, NO_PIXELS, run
from hybrid.explain.experiment.verdicts import (
    CAUSE,
    CORRELATED,
    Counterfactual,
    Effect,
    Interventions,
    Trial,
)
from hybrid.perception.classifiers import Classifier


@dataclass
class Experiment:
    """One image, and what the model says when it is altered."""

    model: Classifier
    sample: Sample
    label: str
    probability: float
    """Of `label`, in the image as it is."""
    turns: list[tuple[int, Counterfactual]] = field(default_factory=list)
    """Each change that turned the answer, after the number of objects that it altered."""

    def trials(self, designs: Sequence[Design]) -> list[tuple[Trial, Trial | None]]:
        """Carry out each plan and its control, in one batch."""
        plans = {repr(plan): plan for one in designs for plan in (one.plan, one.control) if plan}
        tested, found = {repr(one.plan) for one in designs}, {}
        outcomes = run(self.model, ((self.sample, plan) for plan in plans.values()))
        for (name, plan), outcome in zip(plans.items(), outcomes, strict=True):
            found[name] = outcome.trial(self.label)
            if outcome.prediction != self.label and name in tested:
                size = sum(len(change.parts) or 1 for change in plan)
                self.turns.append((size, outcome.counterfactual()))
        return [(found[repr(one.plan)], found.get(repr(one.control))) for one in designs]

    def effects(self, designs: Sequence[tuple[str, Design | None]]) -> list[Effect]:
        """What the design for each condition does."""
        trials = iter(self.trials([design for _, design in designs if design]))
        return [
            Effect(name, self.label, self.probability, *(next(trials) if design else (None, None)))
            for name, design in designs
        ]

    def counterfactual(self) -> Counterfactual | None:
        """The smallest change that turned the answer."""
        best = min(self.turns, key=lambda turn: (turn[0], -turn[1].probability), default=None)
        return best[1] if best else None


def impossible(cause: str) -> Interventions:
    """For a model that cannot be shown an altered image."""
    note = f"No interventions are possible: {cause}. So this rule is only a correlation."
    return Interventions(note=note, possible=False)


def intervene(experiment: Experiment, planner: Planner, missing: Sequence[str]) -> Interventions:
    """Reverse each condition, or supply the `missing` ones, and see if the model follows."""
    if not experiment.model.sees_pixels:
        return impossible(NO_PIXELS)
    if not experiment.sample.alterable:
        return impossible(NO_BOXES)
    try:
        if missing:
            effects, note = [_supply(experiment, planner, " and ".join(missing))], None
        else:
            effects = _break_each(experiment, planner)
            note = _without_subject(experiment, planner)
    except HybridError as error:
        return impossible(f"{error!s:.300}".rstrip("."))
    counterfactual = experiment.counterfactual()
    return Interventions(tuple(effects), counterfactual, note or _note(effects, counterfactual))


def _supply(experiment: Experiment, planner: Planner, lack: str) -> Effect:
    """Give the image what it lacks, in one way after another until the answer turns."""
    effects = experiment.effects([(lack, None)])
    for design in planner.meeting(experiment.sample.scene):
        effects += experiment.effects([(lack, design)])
        if effects[-1].verdict == CAUSE:
            break
    best = max(effects, key=lambda one: (one.verdict == CAUSE, bool(one.trial), one.effect or 0))
    return replace(best, supplied=True)


def _break_each(experiment: Experiment, planner: Planner) -> list[Effect]:
    scene = experiment.sample.scene
    ways = [(one.text, planner.breaking(scene, one)) for one in planner.conditions]
    designs = [(name, next(more, None)) for name, more in ways]
    effects = experiment.effects(designs)
    pairs = zip(ways, effects, strict=True)
    further = [
        (name, None if e.verdict == CAUSE else next(more, None)) for (name, more), e in pairs
    ]
    effects = _better(effects, experiment.effects(further))
    involved = planner.ground(scene).involved
    rest = tuple(part for part in planner.stock.subject(scene) if part not in involved)
    if any(effect.verdict == CAUSE for effect in effects) or not 0 < len(rest) <= MOST_PARTS:
        return effects
    # Other objects may give the model a second reason, which would hide the effect of this one.
    alone: Plan = (Erase(rest),)
    again = [
        (name, Design((*one.plan, *alone), alone) if one and _within(one.plan, involved) else None)
        for name, one in designs
    ]
    return _better(effects, experiment.effects(again))


def _better(effects: Sequence[Effect], further: Sequence[Effect]) -> list[Effect]:
    pairs = zip(effects, further, strict=True)
    return [second if second.verdict == CAUSE else first for first, second in pairs]


def _within(plan: Plan, parts: Sequence[object]) -> bool:
    return all(change.parts and all(part in parts for part in change.parts) for change in plan)


def _without_subject(experiment: Experiment, planner: Planner) -> str | None:
    """Erase the subject, unless a change to it has turned the answer already."""
    scene, stock = experiment.sample.scene, planner.stock
    involved = planner.ground(scene).involved
    subject = stock.subject(scene) if stock.background else involved
    on_subject = bool(involved) and all(part in subject for part in involved)
    if not subject or (experiment.turns and on_subject):
        return None
    if 2 * experiment.sample.mask(subject).mean() > 1:  # Too little is left to fill it from.
        return None
    ((trial, _),) = experiment.trials([Design((Erase(subject),), None)])
    if trial.prediction != experiment.label:
        return None
    return (
        f"The model still says {experiment.label} ({trial.probability:.0%}) with "
        f"{listed(subject)} erased, so something else in the image is enough for it."
    )


def _note(effects: Sequence[Effect], counterfactual: Counterfactual | None) -> str | None:
    if effects and all(effect.verdict == CORRELATED for effect in effects):
        return (
            "The rule predicts the model's answer, but no one condition of it is the reason "
            "in this image."
        )
    if counterfactual is None and any(effect.trial for effect in effects):
        return "No change that was tried turns the model's answer."
    return None
