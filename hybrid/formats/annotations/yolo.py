"""YOLO text files, as Darknet and Ultralytics write them; coordinates are fractions."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.files import read_text
from hybrid.formats.annotations.locate import ImageFinder
from hybrid.formats.annotations.shapes import (
    NOMINAL_SIZE,
    Shape,
    Sheet,
    Size,
    points,
    reading,
    sheet,
)
from hybrid.formats.annotations.yolo_layout import Description, describe
from hybrid.formats.annotations.yolo_rows import Form, Numbers, form_of
from hybrid.formats.images import upright_size
from hybrid.formats.names import is_image_name
from hybrid.notes import note, some

_DECIMAL_COMMAS = re.compile(r"\s*\d+(\s+-?\d+(,\d+)?){4,}\s*")

Rows = dict[tuple[float, ...], int]
"""A file's distinct rows, and the line of each."""


def read(files: Sequence[Path], config: Path | None, *, alone: bool) -> Iterator[Sheet]:
    """A sheet for each label file; unless `alone`, an empty one for each image that has none."""
    finder = ImageFinder()
    images = {file: finder.find(file, file.stem) for file in files}
    sizes: dict[Path, Size] = {}
    for file, image in images.items():
        with suppress(HybridError):  # A damaged image is reported when its pixels are needed.
            if image:
                sizes[file] = upright_size(image)
    usual = Counter(sizes.values()).most_common(1)[0][0] if sizes else NOMINAL_SIZE
    if absent := [file.stem for file in files if file not in sizes]:
        note(f"found no image for {some(absent)}, and took the size to be {usual[0]} x {usual[1]}.")
    for folder, rows in _rows_by_folder(files).items():
        description = describe(folder, config)
        form = _form(rows, description)
        for file, lines in rows.items():
            size, shapes = sizes.get(file, usual), []
            for row, line in lines.items():
                with reading(f"{file}:{line}"):
                    shapes.append(_shape(_name(row[0], description), *form.split(row[1:]), size))
            with reading(str(file)):
                yield sheet(file, file.stem, size, shapes, images[file])
    if not alone:
        yield from _backgrounds({image: file for file, image in images.items() if image})


def _rows_by_folder(files: Sequence[Path]) -> dict[Path, dict[Path, Rows]]:
    found: dict[Path, dict[Path, Rows]] = defaultdict(dict)
    repeated = []
    for file in files:
        rows = found[file.parent].setdefault(file, {})
        for line, text in enumerate(read_text(file).splitlines(), 1):
            if text.strip() and not text.lstrip().startswith("#"):
                with reading(f"{file}:{line}"):
                    if rows.setdefault(_numbers(text), line) != line:
                        repeated.append(f"{file.name}:{line}")
    if repeated:  # Each run of Ultralytics appends to the files of the last.
        note(f"as in YOLO, a repeated row counts once: {some(repeated)}.")
    return found


def _numbers(text: str) -> tuple[float, ...]:
    cells = text.replace(",", "." if _DECIMAL_COMMAS.fullmatch(text) else " ").split()
    with suppress(ValueError):
        row = tuple(map(float, cells))
        if len(row) > 4 and row[0].is_integer() and all(map(math.isfinite, row)):
            return row
    raise ValueError("a row is: class x_centre y_centre width height")


def _form(rows: dict[Path, Rows], description: Description | None) -> Form:
    if description and description.keypoints:
        return Form(description.keypoints)
    # Ultralytics names the frames of walk.mp4 walk_1.txt, walk_2.txt and so on.
    videos = {re.sub(r"_[1-9]\d*$", "", file.stem) for file in rows}
    numbers = [row[1:] for lines in rows.values() for row in lines]
    return form_of(numbers, frames=len(videos) == 1 < len(rows))


def _name(number: float, description: Description | None) -> str:
    if description is None:
        return str(int(number))
    if int(number) not in description.names:
        count = len(description.names)
        raise ValueError(f"there is no class {number:.0f}; {description.file} names {count}")
    return description.names[int(number)]


def _shape(name: str, numbers: Numbers, score: float | None, size: Size) -> Shape:
    if not all(-0.5 <= number <= 1.5 for number in numbers):
        raise ValueError("YOLO's coordinates are fractions of the image, from 0 to 1")
    outline = [(x * size[0], y * size[1]) for x, y in points(numbers)]
    if len(outline) > 2:
        return Shape(name, polygons=[outline], score=score)
    (x, y), (width, height) = outline
    return Shape(name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2), score=score)


def _backgrounds(labelled: dict[Path, Path]) -> Iterator[Sheet]:
    folders = {image.parent: file for image, file in labelled.items()}
    bare = [
        Sheet(file, image.name, None, (), image)
        for folder, file in folders.items()
        for image in sorted(folder.iterdir())
        if is_image_name(image.name) and image.name[0] != "." and image not in labelled
        if not file.with_name(f"{image.stem}.txt").exists()
    ]
    if bare:
        note(f"as in YOLO, images with no label file are empty: {some([s.name for s in bare])}.")
    yield from bare
