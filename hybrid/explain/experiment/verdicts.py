"""What testing a rule's conditions on the model showed."""

from dataclasses import dataclass, field
from typing import Any

from PIL import Image

CAUSE, CONTRIBUTES, CORRELATED = "cause", "contributes", "correlated"
UNCLEAR, UNTESTED = "unclear", "untested"
NOTICEABLE = 0.1
"""A smaller fall in probability is not worth a reader's attention."""

_REMARKS = {
    CAUSE: "a cause",
    CONTRIBUTES: "it adds to the answer, but does not decide it",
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
    picture: Image.Image | None = field(default=None, repr=False, compare=False)
    """The altered image."""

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
    supplied: bool = False
    """Whether the image lacks the condition, and the trial made it true."""

    @property
    def effect(self) -> float | None:
        """How much further the probability falls than it does under the control."""
        if self.trial is None:
            return None
        usual = min(self.control.probability, self.before) if self.control else self.before
        return usual - self.trial.probability

    @property
    def verdict(self) -> str:
        """Only what turns the answer, where its control comes nowhere near, is a cause."""
        if self.trial is None or self.effect is None:
            return UNTESTED
        if self.trial.prediction != self.label:
            turns = self.control and self.control.prediction != self.label
            nears = 3 * self.effect < self.before - self.trial.probability
            return UNCLEAR if turns or nears else CAUSE
        if self.effect >= NOTICEABLE:
            return CONTRIBUTES
        return UNCLEAR if self.before - self.trial.probability >= NOTICEABLE else CORRELATED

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
        text = f'"{self.condition}"{" is not true here" * self.supplied}: {self.remark}.'
        if self.trial:
            text += (
                f" The chance of {self.label} is {self.trial.probability:.0%} {self.trial.change}"
            )
            like = (
                self.control and f", against {self.control.probability:.0%} {self.control.change}"
            )
            text += f"{like or ', with no like change to compare'}."
        return text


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
