"""What testing a rule's conditions on the model showed."""

from dataclasses import dataclass, field
from typing import Any

from PIL import Image

CAUSE, CORRELATED, UNCLEAR, UNTESTED = "cause", "correlated", "unclear", "untested"
MIN_EFFECT = 0.1
"""The fall in probability, beyond the control's, that makes a condition a cause."""

_REMARKS = {
    CAUSE: "a cause",
    CORRELATED: "only correlated",
    UNCLEAR: "unclear, as any such change moves the model",
    UNTESTED: "not tested",
}


@dataclass(frozen=True, slots=True)
class Trial:
    """The model's answer for an altered image."""

    change: str
    """What was done: "without the blue triangle"."""
    prediction: str
    probability: float
    """Of the explained class, whatever the prediction now is."""

    def to_json(self) -> dict[str, Any]:
        return {
            "change": self.change,
            "prediction": self.prediction,
            "probability": self.probability,
        }


@dataclass(frozen=True, slots=True)
class Effect:
    """One condition, reversed in the image."""

    condition: str
    label: str
    before: float
    """The probability of `label`, the explained class, in the image as it is."""
    trial: Trial | None = None
    """None where no change that we can draw reverses the condition."""
    control: Trial | None = None
    """A like change that leaves the rule as it was."""

    @property
    def effect(self) -> float | None:
        """How much further the probability falls than it does under the control."""
        if self.trial is None:
            return None
        usual = min(self.control.probability, self.before) if self.control else self.before
        return usual - self.trial.probability

    @property
    def verdict(self) -> str:
        """cause, correlated, unclear (the control does as much) or untested."""
        if self.trial is None or self.effect is None:
            return UNTESTED
        turned = self.trial.prediction != self.label
        steady = self.control is None or self.control.prediction == self.label
        if self.effect >= MIN_EFFECT or (turned and steady):
            return CAUSE
        moved = turned or self.before - self.trial.probability >= MIN_EFFECT
        return UNCLEAR if moved else CORRELATED

    @property
    def remark(self) -> str:
        """The verdict, in words."""
        return _REMARKS[self.verdict]

    def to_json(self) -> dict[str, Any]:
        return {
            "condition": self.condition,
            "verdict": self.verdict,
            "effect": self.effect,
            "trial": self.trial and self.trial.to_json(),
            "control": self.control and self.control.to_json(),
        }

    def __str__(self) -> str:
        trials = [f"{t.probability:.0%} {t.change}" for t in (self.trial, self.control) if t]
        figures = f" ({self.label}: {'; '.join(trials)})" if trials else ""
        return f"{self.condition}: {self.remark}{figures}"


@dataclass(frozen=True, slots=True)
class Counterfactual:
    """A change that turns the model's answer."""

    change: str
    prediction: str
    probability: float
    """Of the new prediction."""
    picture: Image.Image = field(repr=False, compare=False)
    """The altered image; a large one is scaled down."""

    @property
    def text(self) -> str:
        """As in "Without the wheel, the model says front (93%)."."""
        change = self.change[0].upper() + self.change[1:]
        return f"{change}, the model says {self.prediction} ({self.probability:.0%})."

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "change": self.change,
            "prediction": self.prediction,
            "probability": self.probability,
        }


@dataclass(frozen=True, slots=True)
class Interventions:
    """The effect of each condition of an explanation, and a counterfactual if one was found."""

    effects: tuple[Effect, ...] = ()
    counterfactual: Counterfactual | None = None
    note: str | None = None
    """Why there are no effects, or no counterfactual."""
    possible: bool = True
    """False where the model cannot be shown an altered image."""
    seconds: float = field(default=0.0, compare=False)

    def lines(self) -> list[str]:
        """For a person to read."""
        lines = ["Tested on the model:"] if self.effects else []
        lines += [f"  {effect}" for effect in self.effects]
        if self.counterfactual:
            lines.append(self.counterfactual.text)
        return [*lines, self.note] if self.note else lines

    def to_json(self) -> dict[str, Any]:
        return {
            "possible": self.possible,
            "effects": [effect.to_json() for effect in self.effects],
            "counterfactual": self.counterfactual and self.counterfactual.to_json(),
            "note": self.note,
            "seconds": self.seconds,
        }

    def __str__(self) -> str:
        return "\n".join(self.lines())
