"""What every detector has in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from PIL import Image

from hybrid.files import digest
from hybrid.perception.colour import name_colours
from hybrid.scene import Part

LOWEST_SCORE = 0.05
"""Detectors report this much, and leave the real threshold to `--min-score`."""
MOST_OBJECTS = 300
REVISION = 1
"""Raised when the same weights would give other parts, so that cached scenes lapse."""

Finder = Callable[[list[Image.Image]], Sequence[Sequence[Part]]]
"""From RGB images to the objects in each. Ids and colours may be left empty."""


@dataclass(frozen=True, slots=True)
class Word:
    """A type of region that a detector reports."""

    name: str
    background: bool
    """False for the subject: what the model's classes are classes of."""
    mass: bool = False
    """Whether the name takes no article, as "ice" does not."""


@dataclass(frozen=True, slots=True)
class Detector:
    """Finds the objects in images."""

    spec: str | None
    """What `load_detector` needs to load it again, from any directory; None for a callable."""
    fingerprint: str | None
    """Changes whenever the results could; None where that cannot be known."""
    find: Finder = field(repr=False, compare=False)
    words: tuple[Word, ...] = ()
    """Empty where the detector does not tell the subject from the background."""
    sought: tuple[str, ...] = field(default=(), kw_only=True)
    """The things that the user asked it to look for."""
    at_hand: frozenset[Path] = field(default=frozenset(), repr=False, compare=False)
    """Files whose features it holds in memory, and which a worker would only compute again."""

    def detect(self, images: Sequence[Image.Image]) -> list[tuple[Part, ...]]:
        """For each image its parts, each with a box inside the image and a colour."""
        rgb = [image if image.mode == "RGB" else image.convert("RGB") for image in images]
        found = self.find(rgb) if rgb else []
        return [
            name_colours(image, _inside(parts, image))
            for image, parts in zip(rgb, found, strict=True)
        ]


def fingerprint(*contents: str | bytes | Path) -> str:
    """A key for all that decides a detector's results."""
    return digest([str(REVISION), _libraries(), *contents])


@cache
def _libraries() -> str:
    """The versions of all that a detector may run on, found without importing any of it."""
    names = ("numpy", "scipy", "torch", "torchvision", "transformers", "timm", "detectron2")
    return str(
        [(name, [found.version for found in distributions(name=name)][:1]) for name in names]
    )


def _inside(parts: Sequence[Part], image: Image.Image) -> list[Part]:
    kept: list[Part] = []
    for part in parts:
        assert part.box is not None
        x1, y1, x2, y2 = (
            round(min(max(edge, 0), limit), 2)
            for edge, limit in zip(part.box, image.size * 2, strict=True)
        )
        if x1 < x2 and y1 < y2:
            score = None if part.score is None else round(part.score, 4)
            kept.append(replace(part, id=f"o{len(kept) + 1}", box=(x1, y1, x2, y2), score=score))
    return kept
