"""Testing a rule on the model itself, by showing it altered images."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from PIL import Image

from hybrid.errors import HybridError
from hybrid.explain.alterations import Remove, altered_image, described
from hybrid.explain.effects import CAUSE, CORRELATED, Counterfactual, Effect, Interventions, Trial
from hybrid.explain.picture import SIDE
from hybrid.explain.retouching import can_retouch
from hybrid.explain.reversal import MOST_PARTS, Plan, Planner
from hybrid.perception.classifiers import Classifier, top
from hybrid.scene import Scene

if TYPE_CHECKING:
    from hybrid.explain.explanation import Explanation

NO_PIXELS = "No interventions are possible: stored answers do not cover an altered image."
NO_BOXES = "No interventions are possible: the objects have no boxes in this image's pixels."


@dataclass
class Experiment:
    """One image, and what the model says when it is altered."""

    model: Classifier
    image: Image.Image
    scene: Scene
    label: str
    turns: list[tuple[int, Counterfactual]] = field(default_factory=list)
    """Each change that turned the answer, after the number of its alterations."""
    _trials: dict[str, Trial] = field(default_factory=dict)

    def trial(self, plan: Plan | None, *, control: bool = False) -> Trial | None:
        """Carry out `plan`, if there is one."""
        if not plan:
            return None
        if (key := repr(plan)) not in self._trials:
            picture = altered_image(self.image, self.scene, plan)
            (scores,) = self.model.predict([picture])
            prediction, probability = top(scores)
            change = described(plan)
            self._trials[key] = Trial(change, prediction, scores.get(self.label, 0.0))
            if prediction != self.label and not control:
                picture.thumbnail((SIDE, SIDE))
                self.turns.append(
                    (len(plan), Counterfactual(change, prediction, probability, picture))
                )
        return self._trials[key]

    def effect(self, planner: Planner, name: str, before: float, plan: Plan | None) -> Effect:
        """What `plan` does, beside its control."""
        control = planner.control(self.scene, plan) if plan else None
        return Effect(name, self.label, before, self.trial(plan), self.trial(control, control=True))

    def counterfactual(self) -> Counterfactual | None:
        """The smallest change that turned the answer."""
        best = min(self.turns, key=lambda turn: (turn[0], -turn[1].probability), default=None)
        return best[1] if best else None


def intervene(explanation: "Explanation") -> Interventions:
    """Reverse each condition of the explanation's rule, and see whether the model follows."""
    started = time.perf_counter()
    explainer, rules, scene = explanation.explainer, explanation.rules, explanation.scene
    if not explainer.model.sees_pixels:
        return Interventions(note=NO_PIXELS, possible=False)
    if not rules:
        return Interventions()
    image = explanation.pixels()
    if not can_retouch(scene, image):
        return Interventions(note=NO_BOXES, possible=False)
    planner = Planner(explainer.reasoner.runnable(rules), explanation.focus, explainer.stock)
    experiment = Experiment(explainer.model, image, scene, explanation.prediction)
    try:
        if planner.ground(scene).unmet:
            lack = f"it is not so that {' and '.join(explanation.missing)}"
            effects = [_supply(experiment, planner, lack, explanation.probability)]
        else:
            effects = _break_each(experiment, planner, explanation.probability)
    except HybridError as error:
        return Interventions(note=f"No interventions are possible: {error!s:.300}", possible=False)
    counterfactual = experiment.counterfactual()
    note = _note(effects, counterfactual)
    return Interventions(tuple(effects), counterfactual, note, True, time.perf_counter() - started)


def _supply(experiment: Experiment, planner: Planner, lack: str, before: float) -> Effect:
    """Give the image what it lacks, in one way after another until the answer turns."""
    effects = []
    for plan in planner.meeting(experiment.scene):
        effects.append(experiment.effect(planner, lack, before, plan))
        if experiment.turns:
            return effects[-1]
    untested = Effect(lack, experiment.label, before)
    return max(effects, key=lambda effect: effect.effect or 0, default=untested)


def _break_each(experiment: Experiment, planner: Planner, before: float) -> list[Effect]:
    scene = experiment.scene
    involved = planner.ground(scene).involved
    plans = [planner.breaking(scene, condition) for condition in planner.conditions]
    effects = [
        experiment.effect(planner, condition.text, before, plan)
        for condition, plan in zip(planner.conditions, plans, strict=True)
    ]
    if not experiment.turns and len(involved) <= MOST_PARTS:
        experiment.trial(tuple(map(Remove, involved)))
    # Other objects may give the model a second reason, which would hide the effect of this one.
    ids = {part.id for part in involved}
    rest: Plan = tuple(Remove(part) for part in scene.objects if part.id not in ids)
    if 0 < len(rest) <= MOST_PARTS and not any(effect.verdict == CAUSE for effect in effects):
        alone = experiment.trial(rest, control=True)
        if alone and alone.prediction == experiment.label:
            for at, plan in enumerate(plans):
                if plan and all(getattr(s, "part", None) in involved for s in plan):
                    trial = experiment.trial((*plan, *rest))
                    if trial and trial.prediction != experiment.label:
                        effects[at] = replace(effects[at], trial=trial, control=alone)
    return effects


def _note(effects: Sequence[Effect], counterfactual: Counterfactual | None) -> str | None:
    if effects and all(effect.verdict == CORRELATED for effect in effects):
        return (
            "The rule foretells the model's answer, but no one condition of it is the reason "
            "in this image."
        )
    if counterfactual is None and any(effect.trial for effect in effects):
        return "No change that was tried turns the model's answer."
    return None
