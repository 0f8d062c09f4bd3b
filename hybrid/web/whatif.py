"""Changes that a person asks for by pointing at an image, and the model's answer to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from hybrid.errors import HybridError
from hybrid.explain.experiment.changes import Change, Erase, Paste, altered, listed
from hybrid.explain.experiment.options import exchange
from hybrid.explain.experiment.placing import carried, centred
from hybrid.explain.experiment.sample import Sample
from hybrid.explain.experiment.stock import Stock
from hybrid.explain.experiment.trials import NO_BOXES, NO_PIXELS
from hybrid.perception.classifiers import Classifier
from hybrid.perception.retouching import area, box_of
from hybrid.scene import Part, Scene
from hybrid.statistics import Flags
from hybrid.web.gallery import Item


@dataclass(frozen=True, slots=True)
class Step:
    """One change."""

    how: Literal["erase", "exchange", "background", "subject"]
    """Erase or exchange `part`; or exchange the whole background, or the whole subject."""
    part: int | None = None
    """Its place among the image's objects."""
    turn: int = 0
    """Which of the other images lends what is brought in."""


def obstacle(model: Classifier, item: Item) -> str | None:
    """Why this image cannot be altered for this model, if it cannot."""
    if not model.sees_pixels:
        return NO_PIXELS
    return None if item.scene.size and all(part.box for part in item.scene.objects) else NO_BOXES


def carried_out(
    stock: Stock, item: Item, sample: Sample, steps: Sequence[Step]
) -> tuple[Sample, list[str]]:
    """`sample`, which shows `item`, after the steps; and each of them in words."""
    said, done = stock.images.said, []
    # An image of another class is likeliest to show what the model goes by.
    others = stock.outlined & np.array([path != item.path for path in stock.images.paths])
    rivals = others & (said != item.prediction)
    for step in steps:
        if step.part is not None and not 0 <= step.part < len(item.scene.objects):
            raise HybridError("This image has no such region.")
        chosen = None if step.part is None else item.scene.objects[step.part].id
        parts = tuple(part for part in sample.scene.objects if part.id == chosen)
        if step.how == "subject":
            parts = stock.subject(sample.scene)
        if step.how == "erase":
            change: Change | None = Erase(parts) if parts else None
        elif step.how == "background":
            change = exchange(stock, sample.scene, _donor([rivals, others], step.turn))
        elif parts:
            change = swap(stock, sample.scene, parts, [rivals, others], step.turn)
        else:
            continue  # An earlier step has covered it.
        if change:
            sample = change.apply(sample)
            done.append(_told(change, parts))
    return altered(sample, ()), done


def swap(
    stock: Stock,
    scene: Scene,
    parts: tuple[Part, ...],
    among: Sequence[Flags],
    turn: int,
    alike: bool = False,
) -> Change:
    """Put something else in the place of `parts`, from the first of these sets that can lend it.

    With `alike` it is more of the same, which makes a control.
    """
    kinds = {(part.type, part.colour) for part in parts}
    types = {part.type for part in parts}
    ground = types <= stock.background

    def fitting(donor: Scene) -> list[Part]:
        if alike or ground:
            return [part for part in donor.objects if part.type in types]
        return [part for part in stock.subject(donor) if (part.type, part.colour) not in kinds]

    suited = np.array([bool(fitting(one)) for one in stock.images.scenes]) == (alike or not ground)
    at = _donor([*(flags & suited for flags in among), *among], turn)
    if ground:
        kept = tuple(part for part in scene.objects if part not in parts)
        return replace(exchange(stock, scene, at), kept=kept)  # type: ignore[type-var]
    donor, box = stock.scene(at), box_of(*parts)
    brought = stock.subject(donor)
    if parts == stock.subject(scene):
        box = centred(carried(box_of(*brought), donor, scene), box, scene)
    else:
        brought = (max(fitting(donor) or brought, key=lambda part: area(box_of(part))),)
    return Paste(brought, box, partial(stock.sample, at), parts)


def _donor(among: Sequence[Flags], turn: int) -> int:
    for flags in among:
        if len(places := np.flatnonzero(flags)):
            return int(places[turn % len(places)])
    raise HybridError("No other image has anything to exchange this with.")


def _told(change: Change, parts: Sequence[Part]) -> str:
    return f"{change} in place of {listed(parts)}" if parts and not change.parts else str(change)
