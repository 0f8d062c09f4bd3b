"""Saying that no rule fits, why, and what to try."""

from hybrid.explain.evidence import FEW, Evidence
from hybrid.explain.findings import Rate
from hybrid.explain.reference import Reference
from hybrid.explain.rivals import Rival
from hybrid.scene import Scene

_ADVICE = (
    "The model may depend on something that the facts leave out. Try a detector that knows more "
    "objects (--look-for), or more reference images."
)


def no_rule(reference: Reference, scene: Scene, label: str, best: Evidence | None) -> str:
    """The text for an image whose best rule, if there is one, has the evidence `best`."""
    return f"No rule fits: {_cause(reference, scene, label, best)}"


def no_rules(agreement: Rate, base_rate: float, classes: int) -> str:
    """The text for a whole model, whose best rules have this `agreement` with it."""
    if classes < 2:
        return (
            "No rule fits: the model gives every reference image the same class. "
            "Add images that it gives others, and check its preprocessing."
        )
    if agreement.total < FEW:
        return (
            "No rule fits: there are too few distinct reference images to learn a rule and "
            "confirm it. Try a few dozen for each class."
        )
    return (
        f"No rule fits: the best ones agree with the model on {agreement.count:,} of "
        f"{agreement.total:,} unseen images, against a base rate of {base_rate:.0%}. {_ADVICE}"
    )


def rival_wins(rival: Rival) -> str:
    """The text for a class that the model gives by something other than objects."""
    counts, followed = rival.evidence, rival.followed
    if counts is None:
        assert followed
        return (
            f'No rule fits: for "{rival.label}" the model follows what lies outside the detected '
            "objects. Swapping the backgrounds of two images swapped its answers in "
            f"{followed.count} of {followed.total} pairs. Try a detector that knows more objects "
            "(--look-for); if none is missing, train the model on more varied backgrounds."
        )
    verb = "follows" if followed else "seems to follow"
    tested = (
        f", and changing it turned the answer in {followed.count} of {followed.total}"
        if followed
        else ", which no rule matches"
    )
    return (
        f'No rule fits: for "{rival.label}" the model {verb}'
        f" the {rival.name} of the image. That alone foretells its answer for "
        f"{counts.total - counts.mistakes:,} of {counts.total:,} images{tested}. If that is "
        f"not meant, try training it on images whose {rival.name} varies in every class."
    )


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
    if best and best.covered < FEW and best.hits == best.covered:
        return (
            f"the best one covers only {best.covered} of the unseen images, which is too few to "
            "confirm it. Add reference images like this one."
        )
    found = (
        f"the best one is right on {best.hits:,} of the {best.covered:,} unseen images that it "
        f"covers, against a base rate of {best.base_rate:.0%}"
        if best
        else "nothing about this image's objects foretells the model's answer"
    )
    return f"{found}. {_ADVICE}"
