"""Saying that no rule fits, why, and what to try."""

from hybrid.explain.evidence import Evidence
from hybrid.explain.reference import Reference
from hybrid.scene import Scene

FEW = 9
"""With fewer images on either side, no rule can be both learned and confirmed."""


def no_rule(reference: Reference, scene: Scene, label: str, best: Evidence | None) -> str:
    """The text for an image whose best rule, if there is one, has the evidence `best`."""
    return f"No rule fits: {_cause(reference, scene, label, best)}"


def _cause(reference: Reference, scene: Scene, label: str, best: Evidence | None) -> str:
    total = len(reference.distinct)
    alike = sum(reference.predictions[index] == label for index in reference.distinct)
    if min(alike, total - alike) < FEW:
        wanted = "that class" if alike < FEW else "other classes"
        return (
            f'the model says "{label}" for {alike:,} of the {total:,} distinct reference images, '
            f"which is too little to compare. Add images that it gives {wanted}."
        )
    if not scene.objects:
        return "nothing was detected in this image. Try a lower --min-score, or another detector."
    found = (
        f"the best one is right on {best.hits:,} of the {best.covered:,} unseen images that it "
        f"covers, against a base rate of {best.base_rate:.0%}"
        if best
        else "nothing about this image's objects foretells the model's answer"
    )
    return (
        f"{found}. The model may depend on something that the facts leave out. Try a detector "
        "that knows more objects (--look-for), or more reference images."
    )
