"""Breaking one rule in several reference images, to see whether the model needs it."""

from collections.abc import Sequence
from dataclasses import dataclass

from hybrid.errors import HybridError
from hybrid.explain.alterations import described
from hybrid.explain.census import Census
from hybrid.explain.findings import Rate
from hybrid.explain.interventions import Experiment
from hybrid.explain.retouching import can_retouch
from hybrid.explain.reversal import Planner
from hybrid.formats.images import open_image
from hybrid.logic.rules import Condition, Rules

IMAGES = 16
ENOUGH = 5
"""Fewer altered images show nothing."""


@dataclass(frozen=True, slots=True)
class Probe:
    """How often the model gave up its answer."""

    turned: Rate
    control: Rate
    """Under like changes that left the rule as it was."""
    change: str
    """What was done to one of the images."""

    @property
    def needed(self) -> bool:
        """Whether the model's answer rests on the rule."""
        return self.turned.value >= 0.5 and self.control.value <= self.turned.value / 2

    def __str__(self) -> str:
        control = self.control
        against = f", and a like change elsewhere in {control.count} of {control.total}"
        return (
            f"Altering images so that it fails (for one, {self.change}) turns the model's answer "
            f"in {self.turned}{against if control.total else ''}."
        )


def probe(
    census: Census,
    rule: Rules,
    images: Sequence[int],
    keeping: Rules | None = None,
    in_place: bool = False,
) -> Probe | None:
    """The test of the condition of `rule` that matters most; None where none can be made.

    `images` are places in the census where it holds. `keeping` must hold in each altered image.
    """
    explainer = census.explainer
    if not explainer.model.sees_pixels:
        return None
    runnable = explainer.reasoner.runnable
    planner = Planner(
        runnable(rule), 0, explainer.stock, runnable(keeping) if keeping else None, in_place
    )
    best: Probe | None = None
    for condition in planner.conditions:
        try:
            found = _probe(census, planner, condition, images[:IMAGES])
        except HybridError:  # A function that answers only for the reference images.
            return None
        if found and (not best or _rank(found) > _rank(best)):
            best = found
        if best and best.needed and best.turned.value >= 0.9:
            break
    return best


def _rank(found: Probe) -> tuple[bool, float]:
    return found.needed, found.turned.value


def _probe(
    census: Census, planner: Planner, condition: Condition, images: Sequence[int]
) -> Probe | None:
    turns: list[bool] = []
    controls: list[bool] = []
    change = ""
    for tried, at in enumerate(images):
        if tried >= ENOUGH + 1 and not any(turns):
            break
        scene, label = census.scenes[at], str(census.said[at])
        image = open_image(census.paths[at])
        if not can_retouch(scene, image) or not (plan := planner.breaking(scene, condition)):
            continue
        experiment = Experiment(census.explainer.model, image, scene, label)
        effect = experiment.effect(planner, condition.text, 1, plan)
        assert effect.trial
        turns.append(effect.trial.prediction != label)
        if effect.control:
            controls.append(effect.control.prediction != label)
        change = change or described(plan)
    if len(turns) < ENOUGH:
        return None
    return Probe(Rate(sum(turns), len(turns)), Rate(sum(controls), len(controls)), change)
