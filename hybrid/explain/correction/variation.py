"""Random changes to the reference images, from which a network learns what rules make of them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from random import Random

from hybrid.explain.correction.nuisances import anywhere
from hybrid.explain.correction.pool import Pool
from hybrid.explain.correction.tones import recoloured
from hybrid.explain.experiment.changes import Erase, Move, Paste
from hybrid.explain.experiment.options import exchange
from hybrid.explain.experiment.placing import carried, centred, hidden
from hybrid.explain.experiment.sample import Sample
from hybrid.perception.drawing import PALETTE
from hybrid.perception.qualities import QUALITIES
from hybrid.perception.retouching import area, box_of, overlap
from hybrid.scene import Box, Part, Scene

TRIES = 12
"""Places tried for an object before it is left where it is."""
GROWTH = 2.0
"""The most that an object grows or shrinks."""
MOST_PARTS = 3
"""Of one type, that one change alters."""

Kind = tuple[str, str]
"""A change and the type or quality that it is made to, such as ("remove", "sticker")."""


class Variations:
    """The changes that a pool allows, with parts from `donors`.

    A change may alter what the rules see, so the caller decides each result afresh.
    """

    def __init__(
        self,
        pool: Pool,
        donors: Sequence[int],
        named: Collection[str],
        qualities: Collection[str],
        random: Random,
    ) -> None:
        self._pool, self._named, self._qualities, self._random = pool, named, qualities, random
        self._usable = [index for index in donors if pool.usable[index]]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for index in self._usable:
            for part in pool.subject(pool.scenes[index]):
                self._holders[part.type].append(index)
        colours = {part.colour for index in donors for part in pool.scenes[index].objects}
        self._seen = [name for name in PALETTE if name in colours] or list(PALETTE)
        self._changes: Mapping[str, Callable[[Sample, str], Sample]] = {
            "recolour": self._recoloured,
            "replace": self._replaced,
            "move": self._moved,
            "add": self._added,
            "remove": self._removed,
            "ground": self._grounded,
            "shift": self._shifted,
            "resize": self._resized,
            "adjust": self._adjusted,
        }

    def kinds(self, sample: Sample) -> list[Kind]:
        """The changes that can be tried on `sample`, in the order in which they must be made."""
        scene, adjusted = sample.scene, [("adjust", name) for name in sorted(self._qualities)]
        if not scene.objects or not sample.alterable:
            return adjusted
        own = sorted({part.type for part in self._pool.subject(scene)})
        kinds = [("replace", name) for name in own if name in self._named and not scene.relations]
        kinds += [("recolour", name) for name in own]
        # Relations that a file gives would no longer describe the picture.
        if not scene.relations:
            kinds += [("move", name) for name in own]
            kinds += [("resize", name) for name in (*own, "")]
            kinds += [("add", name) for name in sorted(self._holders) if name not in self._named]
        kinds += [("remove", name) for name in own if name not in self._named]
        return [*kinds, ("shift", ""), ("ground", ""), *adjusted]

    def vary(self, sample: Sample, kind: Kind) -> Sample:
        """`sample` after one such change, or as it is where there is no room for one."""
        return self._changes[kind[0]](sample, kind[1])

    def _some(self, scene: Scene, name: str, most: int = MOST_PARTS) -> list[Part]:
        parts = [part for part in scene.objects if part.type == name]
        return self._random.sample(parts, min(len(parts), self._random.randint(1, most)))

    def _recoloured(self, sample: Sample, name: str) -> Sample:
        for part in self._some(sample.scene, name):
            # A biased set may lack the very colours that matter, so half come from outside it.
            colours = self._seen if self._random.random() < 0.5 else list(PALETTE)
            sample = recoloured(sample, part, colours, self._random)
        return sample

    def _replaced(self, sample: Sample, name: str) -> Sample:
        """Another object in the very same place makes the nearest of misses."""
        donor = self._pool.sample(self._random.choice(self._usable))
        for part in self._some(sample.scene, name, 1):
            others = [other for other in self._pool.subject(sample.scene) if other.id != part.id]
            if (offered := self._pool.subject(donor.scene)) and not _hides(box_of(part), others):
                brought = (self._random.choice(offered),)
                return Paste(brought, box_of(part), lambda: donor, (part,)).apply(sample)
        return sample

    def _moved(self, sample: Sample, name: str) -> Sample:
        for part in self._some(sample.scene, name, 1):
            others = [other for other in self._pool.subject(sample.scene) if other.id != part.id]
            if not _bears(part, others) and (box := self._place(box_of(part), sample, others)):
                return Move((part,), box).apply(sample)
        return sample

    def _resized(self, sample: Sample, name: str) -> Sample:
        """One object, or with no `name` all of them together."""
        subject = self._pool.subject(sample.scene)
        if not (parts := self._some(sample.scene, name, 1) if name else subject):
            return sample
        others, (x1, y1, x2, y2) = [p for p in subject if p not in parts], box_of(*parts)
        growth = GROWTH ** self._random.uniform(-1, 1)
        dx, dy = (round(side * (growth - 1) / 2) for side in (x2 - x1, y2 - y1))
        box = centred((x1 - dx, y1 - dy, x2 + dx, y2 + dy), (x1, y1, x2, y2), sample.scene)
        fits = box[2] <= sample.image.width and box[3] <= sample.image.height
        return Move(tuple(parts), box).apply(sample) if fits and not _hides(box, others) else sample

    def _removed(self, sample: Sample, name: str) -> Sample:
        named = [part for part in sample.scene.objects if part.type in self._named]
        parts = tuple(part for part in self._some(sample.scene, name) if not _bears(part, named))
        return Erase(parts).apply(sample) if parts else sample

    def _added(self, sample: Sample, name: str) -> Sample:
        donor = self._pool.sample(self._random.choice(self._holders[name]))
        others = self._pool.subject(sample.scene)
        for part in self._some(donor.scene, name, 1):
            usual = carried(box_of(part), donor.scene, sample.scene)
            # A mark that is always in one corner misleads most in that corner.
            moved = self._random.random() < 0.5 or _hides(usual, others)
            if box := self._place(usual, sample, others) if moved else usual:
                return Paste((part,), box, lambda: donor).apply(sample)
        return sample

    def _grounded(self, sample: Sample, _: str) -> Sample:
        if not self._pool.subject(sample.scene) or not self._usable:
            return sample
        return exchange(self._pool, sample.scene, self._random.choice(self._usable)).apply(sample)

    def _shifted(self, sample: Sample, _: str) -> Sample:
        """All the objects move together, which keeps every relation between them."""
        if not (parts := self._pool.subject(sample.scene)):
            return sample
        return Move(parts, anywhere(box_of(*parts), sample.image.size, self._random)).apply(sample)

    def _adjusted(self, sample: Sample, name: str) -> Sample:
        quality = QUALITIES[name]
        amount = self._random.uniform(-0.9 if quality.changed[0] else 0, 0.9)
        return sample.showing(quality.shift(sample.image, amount * abs(amount)))

    def _place(self, box: Box, sample: Sample, others: Sequence[Part]) -> Box | None:
        places = (anywhere(box, sample.image.size, self._random) for _ in range(TRIES))
        return next((place for place in places if not _hides(place, others)), None)


def _hides(box: Box, parts: Sequence[Part]) -> bool:
    boxes = list(map(box_of, parts))
    return hidden(box, boxes) > 0 or any(hidden(other, [box]) > 0.1 for other in boxes)


def _bears(part: Part, others: Sequence[Part]) -> bool:
    """Whether one of `others` lies on `part`, and so could not stay if it went."""
    return any(2 * overlap(box_of(part), box) > area(box) for box in map(box_of, others))
