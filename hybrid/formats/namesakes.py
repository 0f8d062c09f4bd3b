"""Matching image files to the names in a table, so that two pictures never share a row."""

import filecmp
import os
import re
from collections.abc import Iterator, Sequence
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.names import match_names, split_of
from hybrid.notes import note

if TYPE_CHECKING:
    from PIL import Image

LOSS = (12, 24, 24)
"""How far resizing and compression may move the mean Y, Cb and Cr of a block."""
BLOCKS = (4, 8, 8)
"""The side of that block, in pixels. JPEG keeps colour at half the resolution."""


class Likeness(Enum):
    """How two files compare."""

    SAME = "the same pixels"
    CONVERTED = "another size or format, and no difference that this would not explain"
    DIFFERENT = "another picture"


class ImageMatcher:
    """Finds images among `known` names, and remembers which picture each name has stood for."""

    def __init__(self, known: Sequence[StrPath], source: StrPath) -> None:
        self._known, self._source = known, source
        self._exact = {os.fspath(name): index for index, name in enumerate(known)}
        self._taken: dict[int, Path] = {}

    def find(self, paths: Sequence[StrPath]) -> list[int | None]:
        """As `match_names`, except that a namesake with another picture is no match."""
        files = [Path(path).absolute() for path in paths]
        found = [self._exact.get(str(file)) for file in files]
        if None not in found:
            return found
        found = match_names(files, self._known, self._source)
        pairs = {
            place: (files[place], meant)
            for place, index in enumerate(found)
            if index is not None and (meant := self._meant(index, files[place]))
        }
        verdicts = {place: likeness(*pair) for place, pair in pairs.items()}
        refused = [place for place in pairs if verdicts[place] is Likeness.DIFFERENT]
        # One picture that differs shows that its folder is no copy of the other.
        apart = {tuple(file.parent for file in pairs[place]) for place in refused}
        for place, (file, meant) in pairs.items():
            if verdicts[place] is not Likeness.SAME and (file.parent, meant.parent) in apart:
                found[place] = None
        if refused:
            file, meant = pairs[refused[0]]
            note(f"{self._source}: it speaks of {meant}, which is another picture than {file}.")
        for file, index in zip(files, found, strict=True):
            if index is not None:
                self._taken.setdefault(index, file)
        return found

    def _meant(self, index: int, file: Path) -> Path | None:
        """The picture that a name stands for, where there is evidence of it."""
        named = Path(self._known[index])
        if named.is_absolute() and os.path.isfile(named):  # noqa: PTH113  It may be too long.
            return named
        return self._taken.get(index) or _in_named_split(file, self._source)


def match_images(
    paths: Sequence[StrPath], known: Sequence[StrPath], source: StrPath
) -> list[int | None]:
    """For each image file, the index of its name among `known`, which `source` gives."""
    return ImageMatcher(known, source).find(paths)


def likeness(path: Path, other: Path) -> Likeness:
    """How two image files compare. One that cannot be read is left for its reader to report."""
    from PIL import Image, ImageChops

    from hybrid.formats.images import open_image

    try:
        if path.samefile(other) or filecmp.cmp(path, other, shallow=False):
            return Likeness.SAME
        small, large = sorted(map(open_image, (path, other)), key=lambda i: i.width * i.height)
    except (OSError, HybridError):
        return Likeness.SAME
    formats = {Image.registered_extensions().get(file.suffix.lower()) for file in (path, other)}
    for resized in _resizings(large, small.size):
        if not ImageChops.difference(small, resized).getbbox():
            return Likeness.SAME
        # Frames from a fixed camera differ by as little as a conversion would, but had none.
        if small.size == large.size and len(formats) == 1:
            break
        bands = zip(*(i.convert("YCbCr").split() for i in (small, resized)), BLOCKS, strict=True)
        errors = (ImageChops.difference(a.reduce(side), b.reduce(side)) for a, b, side in bands)
        if all(max(error.tobytes()) <= most for error, most in zip(errors, LOSS, strict=True)):
            return Likeness.CONVERTED
    return Likeness.DIFFERENT


def _resizings(image: "Image.Image", size: tuple[int, int]) -> Iterator["Image.Image"]:
    """An image at another size, in each of the ways that tools make it."""
    from PIL import Image

    if image.size == size:
        yield image
        return
    for method in ("BICUBIC", "BILINEAR", "BOX", "LANCZOS", "NEAREST"):
        yield image.resize(size, Image.Resampling[method])
    # As OpenCV does, without smoothing first.
    yield image.transform(
        size, Image.Transform.EXTENT, (0, 0, *image.size), Image.Resampling.BILINEAR
    )


def _in_named_split(file: Path, source: StrPath) -> Path | None:
    """The 1.png of train_labels.csv is train/1.png, if there is one, and not test/1.png."""
    splits = set(map(split_of, re.split(r"[\W_]+", Path(source).name))) - {None}
    folder = next((f for f in file.parents[:3] if split_of(f.name)), None)
    if len(splits) != 1 or folder is None or split_of(folder.name) in splits:
        return None
    beside = (f for f in folder.parent.iterdir() if split_of(f.name) in splits)
    return next((p for f in beside if (p := f / file.relative_to(folder)).is_file()), None)
