"""Explanation: why a model gave one image its class."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from PIL import Image

from hybrid.explain.editing import describe, edit_json
from hybrid.explain.experiment.verdicts import Interventions
from hybrid.explain.picture import captioned, outline
from hybrid.explain.wording import Written
from hybrid.files import StrPath
from hybrid.formats.images import open_image
from hybrid.formats.outputs import save_picture
from hybrid.logic.changes import Difference
from hybrid.logic.evidence import Evidence
from hybrid.logic.preview import Preview, Reclassified
from hybrid.logic.rules import Rules
from hybrid.perception.classifiers import Classifier
from hybrid.scene import Part, Scene


class Origin(Protocol):
    """What an explanation asks of the `Explainer` that made it."""

    model: Classifier
    style: str

    def intervene(self, explanation: "Explanation") -> Interventions: ...

    def edit(
        self, explanation: "Explanation", text: Written, new_words: Sequence[str]
    ) -> "Edit": ...

    def correct(self, rules: Any, out: StrPath | None = None, **options: Any) -> Any: ...


@dataclass(frozen=True)
class Explanation:
    """A prediction, and rules that give the image that class: or the news that none fits."""

    image: Path | Image.Image
    prediction: str
    probability: float
    text: str
    """The rules in English, or "No rule fits" with the reason and what to try."""
    scene: Scene = field(repr=False)
    explainer: Origin = field(repr=False, compare=False)
    rules: Rules | None = field(default=None, repr=False)
    evidence: Evidence | None = None
    """The counts on reference images that the learner did not see."""
    focus: int = field(default=0, repr=False)
    """The position of the rule that holds or, for a negative prediction, that comes closest."""
    missing: tuple[str, ...] = ()
    """For a negative prediction, the conditions of that rule that the image lacks."""
    objects: tuple[tuple[Part, ...], ...] = field(default=(), repr=False)
    """For each variable of that rule, what it stands for; if `alone`, the parts of each type."""
    asked: str | None = None
    """The class that the user asked about, which the figures are then for."""
    alone: bool = False
    """Whether the rule was found on this image alone, so that no others can measure it."""
    seconds: float = field(default=0.0, compare=False)

    @property
    def lpad(self) -> str | None:
        """The rules as a logic program."""
        return self.rules.lpad if self.rules else None

    @property
    def precision(self) -> float | None:
        """Of the unseen images that the rules give this class, the share that the model does."""
        return self.evidence.precision if self.evidence else None

    @property
    def coverage(self) -> float | None:
        """Of the unseen images that the model gives this class, the share that the rules do."""
        return self.evidence.coverage if self.evidence else None

    @cached_property
    def interventions(self) -> Interventions:
        """Each condition, tested on the model, and a counterfactual. They run on first use."""
        return self.explainer.intervene(self)

    @property
    def tested(self) -> Interventions | None:
        """`interventions`, if they have been run."""
        return self.__dict__.get("interventions")

    def edit(self, text: Written, *, new_words: Sequence[str] = ()) -> "Edit":
        """This explanation with other rules, and what the change does to the reference images."""
        return self.explainer.edit(self, text, new_words)

    def pixels(self) -> Image.Image:
        """The image, as the model was given it."""
        return open_image(self.image) if isinstance(self.image, Path) else self.image

    def picture(self, caption: bool = True) -> Image.Image:
        """The image with the rule's objects outlined and named, and the sentence beneath."""
        picture = outline(self.pixels(), self.objects, self.text)
        if not caption:
            return picture
        lines = [self._verdict(), *self.text.splitlines(), *self._lacks()]
        turn = self.tested and self.tested.counterfactual
        return captioned(picture, [*lines, turn.text] if turn else lines)

    def save(self, path: StrPath) -> None:
        """Write `picture()` to an image file."""
        save_picture(self.picture(), path)

    def to_json(self) -> dict[str, Any]:
        """What `hybrid explain --json` prints for this image."""
        return {
            "image": str(self.image) if isinstance(self.image, Path) else None,
            "prediction": self.prediction,
            "probability": self.probability,
            "text": self.text,
            "lpad": self.lpad,
            "precision": self.precision,
            "coverage": self.coverage,
            "base_rate": self.evidence.base_rate if self.evidence else None,
            "held_out": self.evidence.total if self.evidence else None,
            "class": self.asked or self.prediction,
            "alone": self.alone,
            "missing": list(self.missing),
            "objects": [
                {"id": part.id, "type": part.type, "colour": part.colour, "box": part.box}
                for part in {part.id: part for group in self.objects for part in group}.values()
            ],
            "interventions": self.tested.to_json() if self.tested else None,
            "seconds": self.seconds,
        }

    def __str__(self) -> str:
        name = f"{self.image}: " if isinstance(self.image, Path) else ""
        lines = [*self.text.splitlines(), *self._lacks()]
        lines += self.figures()
        if self.tested:
            lines += self.tested.lines()
        return "\n  ".join([name + self._verdict(), *lines])

    def figures(self) -> list[str]:
        """How far the rule can be trusted, in words."""
        if self.alone:
            return ["This rule is about this image alone: it was found by altering the image."]
        if not (counts := self.evidence) or not self.rules:
            return []
        label = self.asked or self.prediction
        holds = "one of these holds" if len(self.rules) > 1 else "this holds"
        holds = "none of this holds" if self.rules.otherwise == label else holds
        lines = [
            f"Of {counts.total:,} other images, {holds} in {counts.covered:,}, and the model says "
            f"{label} for {counts.hits:,} of those ({counts.precision:.0%}). It says so for "
            f"{counts.outside.count:,} of the remaining {counts.outside.total:,}."
        ]
        if any(head.probability < 1 for head in self.rules.heads):
            lines.append(
                "A rule's own probability is from the images that it was learned from, "
                "with any altered copies."
            )
        return lines

    def _repr_png_(self) -> bytes:
        """Jupyter shows the picture."""
        buffer = io.BytesIO()
        self.picture().save(buffer, "PNG")
        return buffer.getvalue()

    def _verdict(self) -> str:
        return f"The model says {self.prediction} ({self.probability:.0%})."

    def _lacks(self) -> list[str]:
        if not self.missing or not self.rules:
            return []
        rival = list(self.rules)[self.focus].classes[0]
        return [f"For {rival}, this would have to be true: {'; '.join(self.missing)}."]


@dataclass(frozen=True, kw_only=True)
class Edit(Explanation):
    """An explanation with other rules. `prediction` is still the uncorrected model's."""

    since: Rules | None = field(repr=False)
    """The rules that were edited."""
    difference: Difference = field(repr=False)
    preview: Preview = field(repr=False)
    new_words: tuple[str, ...] = field(default=(), repr=False)

    @property
    def added(self) -> tuple[str, ...]:
        """The English of the conditions that are new."""
        return self.difference.added

    @property
    def removed(self) -> tuple[str, ...]:
        """The English of the conditions that are gone."""
        return self.difference.removed

    @property
    def changes(self) -> tuple[Reclassified, ...]:
        """The reference images whose class `correct` would change."""
        return self.preview.changes

    @property
    def changed(self) -> int:
        """How many there are."""
        return self.preview.changed

    def correct(self, out: Any = None, **options: Any) -> Any:
        """Make the corrected model; the options are those of `correction.correct`."""
        options = {"since": self.since, "new_words": self.new_words, **options}
        return self.explainer.correct(self.rules or Rules(), out, **options)

    def to_json(self) -> dict[str, Any]:
        """That of an explanation, with the conditions and the images that change."""
        wording = edit_json(self.since, self.difference, self.explainer.style)
        return super().to_json() | wording | self.preview.to_json()

    def __str__(self) -> str:
        return "\n".join([super().__str__(), *describe(self.difference), str(self.preview)])
