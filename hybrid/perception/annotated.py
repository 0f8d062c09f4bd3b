"""Annotations in place of a detector: fitted to their images, and coloured from the pixels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.annotations.shapes import are_fractions
from hybrid.formats.images import orientation
from hybrid.formats.namesakes import ImageMatcher
from hybrid.formats.sources import Annotation, read_annotations
from hybrid.perception.colour import name_colours
from hybrid.perception.masks import Size, moved_mask
from hybrid.scene import Box, Part, Scene

_TURNS = {
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""What makes an image upright, for the EXIF orientations that swap its width and height."""


class Annotated:
    """A scene file, or annotations in any format, to be matched to images by name."""

    def __init__(self, source: StrPath) -> None:
        self.source = Path(source)
        self.annotations: list[Annotation] = read_annotations(source)
        self._matcher = ImageMatcher([entry.name for entry in self.annotations], source)

    def lookup(self, paths: Sequence[Path]) -> list[Scene | HybridError]:
        """For each image its scene as annotated, or the error that says that there is none."""
        return [
            HybridError(f"{path}: {self.source} has no annotations for this image.")
            if index is None
            else self.annotations[index].scene
            for path, index in zip(paths, self._matcher.find(paths), strict=True)
        ]


def fit_scene(scene: Scene, image: Image.Image, path: Path) -> Scene:
    """The scene in the pixels of its upright image, each part with a colour."""
    boxes = [part.box for part in scene.objects if part.box]
    if are_fractions([edge for box in boxes for edge in box]):
        parts = (
            replace(p, box=p.box and _moved_box(p.box, (1, 1), image.size, None), mask=None)
            for p in scene.objects
        )
        scene = replace(scene, objects=tuple(parts))
    elif scene.size is None:
        if any(box[0] > image.width or box[1] > image.height for box in boxes):
            return scene  # Its boxes are in other units, so the pixels under them mean nothing.
    elif scene.size != image.size:
        old, turn = scene.size, None
        # Some tools ignore EXIF, and annotate the image lying on its side as it is stored.
        if (old[0] - old[1]) * (image.width - image.height) < 0:
            turn = _TURNS.get(orientation(path))
            if turn is None and old == image.size[::-1]:
                raise HybridError(
                    f"{path}: it is {image.width} x {image.height}, but was annotated as "
                    f"{old[0]} x {old[1]}. It has been turned since."
                )
        scene = replace(
            scene, objects=tuple(_moved(p, old, image.size, turn) for p in scene.objects)
        )
    return replace(scene, size=image.size, objects=name_colours(image, scene.objects))


def _moved(part: Part, old: Size, new: Size, turn: Image.Transpose | None) -> Part:
    mask = part.mask and moved_mask(part.mask, old, new, turn)
    return replace(part, box=part.box and _moved_box(part.box, old, new, turn), mask=mask)


def _moved_box(box: Box, old: Size, new: Size, turn: Image.Transpose | None) -> Box:
    xs, ys = [x / old[0] for x in box[::2]], [y / old[1] for y in box[1::2]]
    if turn is not None:
        xs, ys = ys, xs
    if turn in (Image.Transpose.ROTATE_270, Image.Transpose.TRANSVERSE):
        xs = [1 - x for x in reversed(xs)]
    if turn in (Image.Transpose.ROTATE_90, Image.Transpose.TRANSVERSE):
        ys = [1 - y for y in reversed(ys)]
    (x1, x2), (y1, y2) = (
        [round(v * side, 2) for v in vs] for vs, side in zip((xs, ys), new, strict=True)
    )
    return x1, y1, x2, y2
