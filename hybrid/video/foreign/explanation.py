"""Why another recogniser gave a clip its class, as far as its answers show."""

from dataclasses import asdict, dataclass
from typing import Any

from hybrid.logic.evidence import Evidence
from hybrid.video.recognisers.explanation import VideoExplanation

NO_RULE = "No rule fits."


@dataclass(frozen=True, slots=True)
class Experiment:
    """What the recogniser made of an altered clip."""

    change: str
    tracks: tuple[str, ...]
    """Those that were altered; none where the whole clip was."""
    prediction: str
    probability: float
    """Of the class that it gave the clip as it is."""
    control: float | None
    """The same, with like retouching away from the tracks; None where no pixels were retouched."""
    matters: bool
    """Whether the answer changed, and did not in the control."""

    def __str__(self) -> str:
        control = "" if self.control is None else f"; {self.control:.0%} in the control"
        verdict = f"it says {self.prediction}" if self.matters else "no telling change"
        return (
            f"With {self.change}: {verdict} ({self.probability:.0%} for its first answer{control})."
        )


@dataclass(frozen=True)
class ForeignExplanation(VideoExplanation):
    """Any `rules` hold in the clip, and foretell the recogniser's answer on unseen ones."""

    evidence: Evidence | None = None
    """On held-out clips."""
    chosen_on_all: bool = False
    """Whether those clips chose the rule, among several that are flawless on the others."""
    only_objects: bool = False
    """Whether the rule asks which objects are there, and nothing of what they do."""
    experiments: tuple[Experiment, ...] = ()
    remark: str = ""
    """Why no rule fits."""

    @property
    def precision(self) -> float | None:
        """Where the rule holds in unseen clips, how often the recogniser gives this class."""
        return self.evidence.precision if self.evidence else None

    @property
    def coverage(self) -> float | None:
        """Where it gives this class to unseen clips, how often the rule holds."""
        return self.evidence.coverage if self.evidence else None

    @property
    def text(self) -> str:
        return NO_RULE if self.rules is None else self.rules.text

    @property
    def details(self) -> list[str]:
        lines = [self.remark] if self.remark else []
        if self.evidence:
            lines.append(measured(self.evidence, self.chosen_on_all))
        if self.only_objects:
            lines.append("This is only about which objects are present, and not what they do.")
        lines += [f"{reason.chain}  ({reason.place})" for reason in self.reasons]
        return lines + [str(experiment) for experiment in self.experiments]

    @property
    def title(self) -> str:
        # A bare label has a probability of 1, which would read as our confidence.
        bare = f"{self.video.id}: {self.prediction}"
        return super().title if self.probability < 1 else bare

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "precision": self.precision,
            "coverage": self.coverage,
            "chosen_on_all": self.chosen_on_all,
            "only_objects": self.only_objects,
            "experiments": [asdict(experiment) for experiment in self.experiments],
        }


def measured(evidence: Evidence, chosen_on_all: bool) -> str:
    """A rule's record, as a sentence."""
    clips = "the clips that chose it among flawless rules" if chosen_on_all else "unseen clips"
    return (
        f"On {clips}: precision {evidence.precision:.0%} ({evidence.hits} of "
        f"{evidence.covered}), coverage {evidence.coverage:.0%} (of {evidence.positives})."
    )
