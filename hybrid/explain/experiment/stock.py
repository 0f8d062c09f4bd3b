"""The images that experiments alter and borrow from, so that altered ones stay like real ones."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from hybrid.explain.experiment.changes import backdrop
from hybrid.explain.experiment.sample import Sample, share
from hybrid.explain.reference import Subset
from hybrid.perception.drawing import PALETTE
from hybrid.perception.retouching import box_of, cut
from hybrid.scene import Part, Scene
from hybrid.statistics import Flags

LARGE = 0.15
"""A background word that covers this share of its images surrounds things. Others lie on them."""
REMEMBERED = 256


class Stock:
    """The learning images, each known by its place in `images`."""

    def __init__(self, images: Subset, side: int | None) -> None:
        self.images, self.side = images, side
        self.background = images.reference.background
        self.usable = np.array([_placed(scene) for scene in images.scenes], bool)
        self.sample = lru_cache(REMEMBERED if side else 16)(self._sample)
        self.backdrop = lru_cache(REMEMBERED if side else 16)(self._backdrop)
        self.paint = lru_cache(None)(self._paint)

    def _sample(self, at: int) -> Sample:
        return Sample.read(self.images.paths[at], self.images.scenes[at], self.side)

    def _backdrop(self, at: int, staying: frozenset[str]) -> Sample:
        sample = self.sample(at)
        return backdrop(sample, self.subject(sample.scene, staying))

    def scene(self, at: int) -> Scene:
        """That of `sample(at)`, which needs the pixels only where they are reduced."""
        scene = self.images.scenes[at]
        reduced = self.side and scene.size and min(scene.size) > self.side
        return self.sample(at).scene if reduced else scene

    def subject(self, scene: Scene, also: Collection[str] = ()) -> tuple[Part, ...]:
        """The parts that are not known to be background, and those of the types `also`."""
        return tuple(p for p in scene.objects if p.type not in self.background or p.type in also)

    @cached_property
    def outlined(self) -> Flags:
        """Whether each image's subject was found, so that it is not taken for background."""
        images, usual = self.images, {}
        for label in set(images.said.tolist()) if images.reference.words else ():
            usual[label] = set(images.types_with(images.said == label)) - self.background
        found = (
            any(not usual.get(label) or part.type in usual[label] for part in self.subject(scene))
            for scene, label in zip(images.scenes, images.said.tolist(), strict=True)
        )
        return self.usable & np.array(list(found), bool)

    @cached_property
    def surroundings(self) -> frozenset[str]:
        """The background words that can only be exchanged, as erasing them leaves nothing."""
        extents = defaultdict(list)
        for at in np.flatnonzero(self.usable)[:REMEMBERED].tolist():
            scene = self.images.scenes[at]
            for name in {part.type for part in scene.objects} & self.background:
                parts = [part for part in scene.objects if part.type == name]
                around = share(Part("", name, box=box_of(*parts)), scene)
                extents[name].append((sum(share(part, scene) for part in parts), around))
        usual = {name: np.median(found, 0) for name, found in extents.items()}
        # A frame is large too, but it is a thin ring about the whole picture.
        frames = {name for name, (own, around) in usual.items() if around > 0.9 and own < 0.4}
        return frozenset(name for name, (own, _) in usual.items() if own >= LARGE) - frames

    @cached_property
    def _kinds(self) -> list[tuple[str, str]]:
        kinds = Counter(
            (p.type, p.colour) for s in self.images.scenes for p in s.objects if p.colour
        )
        return [kind for kind, _ in kinds.most_common()]

    def colours(self, part: Part) -> list[str]:
        """Other colours for `part`: first those that its type has in these images."""
        kinds = sorted(self._kinds, key=lambda kind: kind[0] != part.type)
        names = dict.fromkeys([*(colour for _, colour in kinds), "blue", "orange"])
        return [name for name in names if part.colour not in (None, name)]

    def _paint(self, colour: str) -> NDArray[np.float64]:
        """Red, green and blue, as these images have this colour."""
        for at in np.flatnonzero(self.usable).tolist():
            if any(part.colour == colour for part in self.images.scenes[at].objects):
                sample = self.sample(at)
                part = next(part for part in sample.scene.objects if part.colour == colour)
                if (
                    sample.alterable
                    and (found := cut(sample.pixels, sample.scene, [part])).trace.any()
                ):
                    return found.colour
        return np.array(PALETTE.get(colour, PALETTE["grey"]), float)


def _placed(scene: Scene) -> bool:
    return scene.size is not None and all(part.box for part in scene.objects)
