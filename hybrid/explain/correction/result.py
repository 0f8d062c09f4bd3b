"""What `correct` returns."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hybrid.display import Displayed
from hybrid.explain.correction.labelling import QUESTIONS, Question
from hybrid.explain.correction.repairing import Repair
from hybrid.logic.preview import Preview
from hybrid.logic.rules import Rules
from hybrid.perception.classifiers import Classifier

if TYPE_CHECKING:
    from hybrid.explain.correction.finetuning import Tuning


@dataclass(frozen=True, kw_only=True)
class Correction(Preview, Displayed):
    """A corrected model, and what it changes in the reference images."""

    model: Classifier = field(repr=False)
    rules: Rules = field(repr=False)
    """All that it has been told."""
    out: Path | None = None
    checkpoint: Path | None = None
    """A file in `out` that loads as the original did. None while any rule remains a layer."""
    repair: Repair | None = field(default=None, repr=False)
    """Where something does not matter."""
    tuning: "Tuning | None" = field(default=None, repr=False)
    """Where rules were taught to the network."""

    @property
    def problems(self) -> tuple[str, ...]:
        """Why the model is not to be trusted: the correction did not take, or does harm."""
        repaired = self.repair.assessment.problems if self.repair else ()
        return (*repaired, *(self.tuning.problems if self.tuning else ()))

    @property
    def questions(self) -> tuple[Question, ...]:
        """The images whose labels would help most."""
        return self.repair.questions if self.repair else ()

    @property
    def to_label(self) -> Path | None:
        """Those, as a labels file to fill in."""
        return (self.out / QUESTIONS).absolute() if self.out and self.questions else None

    @property
    def steps(self) -> int | None:
        """Of gradient descent; None for a rule layer, a last layer or a wrapper."""
        return sum(part.steps or 0 for part in (self.repair, self.tuning) if part) or None

    @property
    def agreement(self) -> float | None:
        """The share of held-out images on which the fine-tuned network does as the rules say."""
        return self.tuning.real.after.value if self.tuning else None

    def to_json(self) -> dict[str, Any]:
        """What `hybrid correct --json` prints."""
        files = {"out": self.out, "checkpoint": self.checkpoint, "to_label": self.to_label}
        return {
            **super().to_json(),
            **{key: str(path) if path else None for key, path in files.items()},
            "text": self.rules.text,
            "lpad": self.rules.lpad,
            "fine_tuned": self.steps is not None,
            "steps": self.steps,
            "agreement": self.agreement,
            "altered_agreement": self.tuning and self.tuning.altered.after.value,
            "repair": self.repair and self.repair.to_json(),
            "questions": [question.to_json() for question in self.questions],
            "problems": list(self.problems),
        }

    def __str__(self) -> str:
        made = f"Wrote {self.out}" if self.out else "Made a model"
        lines = [f"{made}: {'; '.join(self._parts()) or 'no rules are left over the model'}."]
        if self.checkpoint:
            lines.append(f"Its weights load as the original's did: {self.checkpoint}")
        if self.repair:
            lines.append(str(self.repair.assessment))
        if self.tuning:
            lines += [
                "On images that it did not train on, the network does as the rules say in:",
                f"  Real images: {self.tuning.real}.",
                f"  Altered images: {self.tuning.altered}.",
            ]
        lines.append(super().__str__())
        return "\n".join([*lines, *self._next_steps(), *self.problems])

    def _next_steps(self) -> Iterator[str]:
        assessment = self.repair.assessment if self.repair else None
        labelled = bool(assessment and assessment.accuracy)
        if assessment and labelled:
            if not assessment.gains:
                advice = "" if self.layer or self.tuning else ": keep the original for now"
                yield f"These labels show no gain from the repair{advice}."
            if self.out:
                yield (
                    "To compare the two, audit each on new labelled images: hybrid audit --model "
                    f"{shlex.quote(str(self.out))} --reference IMAGES --labels LABELS"
                )
        if self.to_label:
            use, kept = "images would help most", ""
            if labelled:
                use, kept = "more images would make the figures firmer", ", which keeps yours"
            yield (
                f"Labels for {len(self.questions)} {use}. Fill in {self.to_label}{kept}, and "
                "correct the original again with it as --labels."
            )

    def _parts(self) -> Iterator[str]:
        if self.repair:
            yield str(self.repair)
        if self.tuning:
            yield f"the network, fine-tuned for {self.tuning.steps:,} steps, needs no detector"
        elif layer := self.layer:
            only = [name for name in layer.classes if name not in (*layer.given, *layer.closed)]
            given = [name for name in layer.given if name not in layer.closed]
            roles = ("decide", layer.closed), ("give", given), ("can take away", only)
            yield "rules " + " and ".join(f"{verb} {', '.join(n)}" for verb, n in roles if n)
