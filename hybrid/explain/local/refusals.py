"""Saying that no rule fits, why, and what to try."""

from hybrid.explain.experiment.dependence import Dependence
from hybrid.explain.reference import Reference
from hybrid.logic.evidence import FEW, Evidence
from hybrid.scene import Scene
from hybrid.statistics import Rate

_ADVICE = (
    "The model may depend on something that no word describes. Try more words "
    "(--words, or another detector), or more reference images."
)


def no_rules(reference: Reference, agreement: Rate, base_rate: float) -> str:
    """The text for a whole model, whose best rules have this `agreement` with it."""
    if (classes := len(set(reference.predictions))) < 2:
        return (
            "No rule fits: the model gives every reference image the same class. "
            "Add images that it gives others, and check its preprocessing."
        )
    if agreement.total < FEW or len(reference.classes) < 2:
        return (
            "No rule fits: there are too few distinct reference images to learn a rule and "
            f"confirm it: {len(reference.distinct):,}, in {classes:,} of the model's classes. "
            "Try a few dozen for each class."
        )
    return (
        f"No rule fits: the best ones agree with the model on {agreement.count:,} of "
        f"{agreement.total:,} unseen images, against a base rate of {base_rate:.0%}. {_ADVICE}"
    )


def refuted(found: Dependence) -> str:
    """The text for a model that follows a background which no word describes."""
    return (
        "No rule fits: the model follows what lies outside the detected objects. Another image's "
        f'background turned its answer to "{found.label}" in {found.turned}. Try more words '
        "(--words, or another detector); if none is missing, train it on more varied backgrounds."
    )


def failed(agreement: Rate) -> str:
    """The text for rules that fit the real images, and have this `agreement` on altered ones."""
    return (
        "No rule fits: the best ones fit the real images, but of those altered to test them they "
        f"give the model's answer in only {agreement}. {_ADVICE}"
    )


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
    if best and best.covered < FEW and best.hits == best.covered:
        return (
            f"the best one covers only {best.covered} of the unseen images, which is too few to "
            "confirm it. Add reference images like this one."
        )
    found = (
        f"the best one is right on {best.hits:,} of the {best.covered:,} unseen images that it "
        f"covers, against a base rate of {best.base_rate:.0%}"
        if best
        else "nothing about this image's objects predicts the model's answer"
    )
    return f"{found}. {_ADVICE}"
