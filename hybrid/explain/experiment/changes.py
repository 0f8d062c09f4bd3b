"""Changes to one image. Each is made roughly in a scene, to plan with, and fully in a sample."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from hybrid.explain.experiment.sample import Sample, beneath, masked
from hybrid.perception import qualities
from hybrid.perception.retouching import box_of, cut, erase, lay, paste, repaint
from hybrid.scene import Box, Part, Scene

PATCH = "patch of background"
"""The type of a part that stands for no object, and is changed as a control."""

Donor = Callable[[], Sample]
"""Opens the image that something is taken from. Planning needs only its scene."""


class Change(ABC):
    """Something done to an image."""

    parts: tuple[Part, ...]
    """Those that it is done to."""

    @abstractmethod
    def of_scene(self, scene: Scene) -> Scene:
        """The scene afterwards, without the masks and qualities that only pixels can give."""

    @abstractmethod
    def apply(self, sample: Sample) -> Sample:
        """The image and its objects afterwards."""

    @abstractmethod
    def __str__(self) -> str:
        """As in "with the wheel painted red"."""


Plan = tuple[Change, ...]


@dataclass(frozen=True)
class Erase(Change):
    parts: tuple[Part, ...]

    def of_scene(self, scene: Scene) -> Scene:
        return scene.without({part.id for part in self.parts})

    def apply(self, sample: Sample) -> Sample:
        pixels = sample.pixels.copy()
        erase(pixels, cut(pixels, sample.scene, self.parts))
        return sample.painted(pixels, self.of_scene(sample.scene))

    def __str__(self) -> str:
        gone = listed(self.parts)
        return f"without {gone}" if _real(self.parts) else f"with {gone} erased"


@dataclass(frozen=True)
class Recolour(Change):
    parts: tuple[Part, ...]
    colour: str
    paints: Callable[[str], NDArray[np.float64]] = field(compare=False, repr=False)
    """From a colour's name to its red, green and blue."""

    def of_scene(self, scene: Scene) -> Scene:
        ids = {part.id for part in self.parts}
        parts = (replace(p, colour=self.colour) if p.id in ids else p for p in scene.objects)
        return replace(scene, objects=tuple(parts))

    def apply(self, sample: Sample) -> Sample:
        pixels = sample.pixels.copy()
        for part in self.parts:
            repaint(pixels, cut(sample.pixels, sample.scene, [part]), self.paints(self.colour))
        return sample.painted(pixels, self.of_scene(sample.scene))

    def __str__(self) -> str:
        return f"with {listed(self.parts, colours=True)} painted {self.colour}"


@dataclass(frozen=True)
class Move(Change):
    """Parts keep their arrangement, and together fill a box, which may be of another size."""

    parts: tuple[Part, ...]
    box: Box

    def of_scene(self, scene: Scene) -> Scene:
        moved = {part.id: part for part in _fitted(self.parts, self.box)}
        return replace(scene, objects=tuple(moved.get(p.id, p) for p in scene.objects))

    def apply(self, sample: Sample) -> Sample:
        bare = Erase(self.parts).apply(sample)
        moved = _pasted(bare, sample, self.parts, _fitted(self.parts, self.box))
        ids = {part.id for part in moved.scene.objects}
        known = sample.scene.without({part.id for part in sample.scene.objects} - ids)
        return replace(moved, scene=replace(known, objects=_real(moved.scene.objects)))

    def __str__(self) -> str:
        x1, y1, x2, _ = box_of(*self.parts)
        growth = (self.box[2] - self.box[0]) / max(x2 - x1, 1)
        if abs(growth - 1) > 0.2:
            return f"with {listed(self.parts)} made {'larger' if growth > 1 else 'smaller'}"
        dx, dy = self.box[0] - x1, self.box[1] - y1
        ways = [
            *(["down" if dy > 0 else "up"] * (2 * abs(dy) >= abs(dx))),
            *(["right" if dx > 0 else "left"] * (2 * abs(dx) >= abs(dy))),
        ]
        return f"with {listed(self.parts)} moved {' and '.join(ways)}"


@dataclass(frozen=True)
class Paste(Change):
    """Parts of another image keep their arrangement, and together fill a box of this one."""

    brought: tuple[Part, ...]
    box: Box
    donor: Donor = field(compare=False, repr=False)
    parts: tuple[Part, ...] = ()
    """Those of this image that make way for them."""

    def of_scene(self, scene: Scene) -> Scene:
        rest = Erase(self.parts).of_scene(scene)
        return replace(rest, objects=(*rest.objects, *_real(self._placed(scene))))

    def apply(self, sample: Sample) -> Sample:
        bare = Erase(self.parts).apply(sample) if self.parts else sample
        pasted = _pasted(bare, self.donor(), self.brought, self._placed(sample.scene))
        return replace(pasted, scene=replace(pasted.scene, objects=_real(pasted.scene.objects)))

    def _placed(self, scene: Scene) -> list[Part]:
        return _renamed(_fitted(self.brought, self.box), scene)

    def __str__(self) -> str:
        new = listed(self.brought, "another image's")
        return f"with {new} {f'in place of {listed(self.parts)}' if self.parts else 'added'}"


@dataclass(frozen=True)
class Exchange(Change):
    """Everything but `kept` gives way to another image's background."""

    kept: tuple[Part, ...]
    backdrop: Scene
    """What that background shows."""
    donor: Donor = field(compare=False, repr=False)
    """Its image, with its own subject erased."""
    parts: tuple[Part, ...] = ()

    def of_scene(self, scene: Scene) -> Scene:
        kept = scene.without({p.id for p in scene.objects} - {p.id for p in self.kept})
        objects = (*kept.objects, *_renamed(self.backdrop.objects, scene))
        return replace(kept, objects=objects, properties=self.backdrop.properties)

    def apply(self, sample: Sample) -> Sample:
        ground = self.donor().resized(sample.image.size)
        pixels, behind = ground.pixels.copy(), ground.scene.objects
        if self.kept:
            behind = beneath(behind, lay(pixels, cut(sample.pixels, sample.scene, self.kept)))
        shown = replace(self, backdrop=replace(self.backdrop, objects=behind))
        return sample.painted(pixels, shown.of_scene(sample.scene))

    def __str__(self) -> str:
        names = list(dict.fromkeys(_spelt(part.type) for part in self.backdrop.objects))
        if names:
            return f"with another image's background ({', '.join(names[:3])})"
        return f"with the background of an image classed as {self.backdrop.label}"


@dataclass(frozen=True)
class Adjust(Change):
    """The whole image, until one of its qualities has a value."""

    quality: str
    target: float
    raises: bool
    parts: tuple[Part, ...] = ()

    @classmethod
    def of(cls, scene: Scene, quality: str, target: float) -> "Adjust | None":
        """The change that takes `scene` to `target`, unless it would have to undo damage."""
        raises = target > float(scene.properties[quality])
        return (
            cls(quality, target, raises) if qualities.QUALITIES[quality].changed[raises] else None
        )

    def of_scene(self, scene: Scene) -> Scene:
        quality = qualities.QUALITIES[self.quality]
        found = {name: v for name, v in scene.properties.items() if name != quality.attribute}
        if quality.attribute and (word := quality.word(self.target)):
            found[quality.attribute] = word
        return replace(scene, properties=found | {self.quality: self.target})

    def apply(self, sample: Sample) -> Sample:
        return sample.showing(qualities.QUALITIES[self.quality].set(sample.image, self.target))

    def __str__(self) -> str:
        return f"with the image {qualities.QUALITIES[self.quality].changed[self.raises]}"


def backdrop(sample: Sample, subject: Sequence[Part]) -> Sample:
    """The donor of an Exchange: `subject` is erased, and the regions about it take its place."""
    from scipy.ndimage import distance_transform_edt

    if not subject:
        return sample
    bare, hole = Erase(tuple(subject)).apply(sample), sample.mask(subject)
    regions = [part for part in bare.scene.objects if part.mask]
    if not regions or hole.all():
        return bare
    nearest = tuple(distance_transform_edt(hole, return_distances=False, return_indices=True))
    filled = {part.id: masked(part, sample.mask([part])[nearest]) for part in regions}
    objects = tuple(filled.get(part.id, part) for part in bare.scene.objects)
    return Sample(bare.image, replace(bare.scene, objects=objects))


def planned(scene: Scene, plan: Sequence[Change]) -> Scene:
    """`scene`, roughly, after each change in turn."""
    for change in plan:
        scene = change.of_scene(scene)
    return scene


def altered(sample: Sample, plan: Sequence[Change]) -> Sample:
    """`sample` after each change in turn, with its qualities measured again."""
    for change in plan:
        sample = change.apply(sample)
    properties = {
        name: value
        for name, value in sample.scene.properties.items()
        if name not in qualities.ATTRIBUTES
    }
    scene = replace(sample.scene, properties=properties | qualities.measure(sample.image))
    return Sample(sample.image, scene)


def described(plan: Sequence[Change]) -> str:
    """As in "without the circle and with the square moved left"."""
    gone = tuple(part for change in plan if isinstance(change, Erase) for part in change.parts)
    rest = [change for change in plan if not isinstance(change, Erase)]
    phrases = list(dict.fromkeys(map(str, [*[Erase(gone)] * bool(gone), *rest])))
    return " and ".join(phrases if len(phrases) <= 3 else [*phrases[:2], "more such changes"])


def listed(parts: Sequence[Part], article: str = "the", *, colours: bool = False) -> str:
    """As in "the wheel and the door (twice)"."""
    counts = Counter(
        f"{part.colour} {part.type}" if colours and part.colour else part.type for part in parts
    )
    names = [
        f"{'a' if PATCH in name else article} {_spelt(name)}{f' (in {n} places)' * (n > 1)}"
        for name, n in counts.items()
    ]
    if len(names) > 4:
        names = [*names[:3], f"{len(names) - 3} more things"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _spelt(name: str) -> str:
    return name.replace("_", " ")


def _real(parts: Sequence[Part]) -> tuple[Part, ...]:
    return tuple(part for part in parts if part.type != PATCH)


def _renamed(parts: Sequence[Part], scene: Scene) -> list[Part]:
    """`parts`, with ids that `scene` does not use."""
    taken = {part.id for part in scene.objects}
    free = (name for n in range(len(taken) + len(parts)) if (name := f"+{n}") not in taken)
    return [replace(part, id=next(free)) for part in parts]


def _fitted(parts: Sequence[Part], box: Box) -> list[Part]:
    """`parts`, moved and scaled together until they fill `box`."""
    old, new = np.reshape(box_of(*parts), (2, 2)), np.reshape(box, (2, 2))
    scale = (new[1] - new[0]) / np.maximum(old[1] - old[0], 1e-9)
    corners = (np.reshape([box_of(part) for part in parts], (-1, 2, 2)) - old[0]) * scale + new[0]
    boxes = corners.reshape(-1, 4).round(2).tolist()
    return [replace(p, box=tuple(b), mask=None) for p, b in zip(parts, boxes, strict=True)]


def _pasted(sample: Sample, source: Sample, parts: Sequence[Part], placed: list[Part]) -> Sample:
    """`sample`, with the `parts` of `source` drawn on it as `placed`."""
    pixels, scene = sample.pixels.copy(), sample.scene
    cover, added = np.zeros(pixels.shape[:2], bool), []
    for part, new in zip(parts, placed, strict=True):
        drawn = paste(pixels, cut(source.pixels, source.scene, [part]), box_of(new))
        cover |= drawn
        added.append(masked(new, drawn) if part.mask else new)
    left = beneath(scene.objects, cover)
    scene = scene.without({part.id for part in scene.objects} - {part.id for part in left})
    return sample.painted(pixels, replace(scene, objects=(*left, *added)))
