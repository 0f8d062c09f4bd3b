"""Explanation: why a model gave one image its class."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from hybrid.errors import HybridError
from hybrid.explain.effects import Interventions
from hybrid.explain.evidence import Evidence
from hybrid.explain.picture import captioned, outline
from hybrid.files import StrPath, atomic
from hybrid.formats.images import open_image
from hybrid.logic.rules import Rules
from hybrid.scene import Part, Scene

if TYPE_CHECKING:
    from hybrid.explain.edited import Edit
    from hybrid.explain.explainer import Explainer


@dataclass(frozen=True)
class Explanation:
    """A prediction, and rules that give the image that class: or the news that none fits."""

    image: Path | Image.Image
    prediction: str
    probability: float
    text: str
    """The rules in English, or "No rule fits" with the reason and what to try."""
    scene: Scene = field(repr=False)
    explainer: "Explainer" = field(repr=False, compare=False)
    rules: Rules | None = field(default=None, repr=False)
    evidence: Evidence | None = None
    """The counts on reference images that the learner did not see."""
    focus: int = field(default=0, repr=False)
    """The position of the rule that holds or, for a negative prediction, that comes closest."""
    missing: tuple[str, ...] = ()
    """For a negative prediction, the conditions of that rule that the image lacks."""
    objects: tuple[tuple[Part, ...], ...] = field(default=(), repr=False)
    """For each variable of that rule, what it stands for in the image."""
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
        from hybrid.explain.interventions import intervene

        return intervene(self)

    @property
    def tested(self) -> Interventions | None:
        """`interventions`, if they have been run."""
        return self.__dict__.get("interventions")

    def edit(self, text: str, *, new_words: Sequence[str] = ()) -> "Edit":
        """This explanation with other rules, and what the change does to the reference images."""
        from hybrid.explain.edited import edit

        return edit(self, text, new_words=new_words)

    def pixels(self) -> Image.Image:
        """The image, as the model was given it."""
        return open_image(self.image) if isinstance(self.image, Path) else self.image

    def picture(self, caption: bool = True) -> Image.Image:
        """The image with the rule's objects outlined and named, and the sentence beneath."""
        picture = outline(self.pixels(), self.objects)
        if not caption:
            return picture
        return captioned(picture, [self._verdict(), *self.text.splitlines(), *self._lacks()])

    def save(self, path: StrPath) -> None:
        """Write `picture()` to an image file."""
        if Path(path).suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
            raise HybridError(f"{path}: a picture's name ends in .png, .jpg or .webp.")
        with atomic(path) as draft:
            self.picture().save(draft)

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
        if counts := self.evidence:
            lines.append(
                f"On {counts.total:,} unseen images: precision {counts.precision:.0%} "
                f"({counts.hits:,} of {counts.covered:,}), coverage {counts.coverage:.0%}, "
                f"base rate {counts.base_rate:.0%}."
            )
        if self.tested:
            lines += self.tested.lines()
        return "\n  ".join([name + self._verdict(), *lines])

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
        return [f"What this image lacks for {rival}: {'; '.join(self.missing)}."]
