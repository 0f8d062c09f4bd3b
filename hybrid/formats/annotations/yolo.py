"""YOLO text files, in the layouts of Darknet and Ultralytics; coordinates are fractions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.files import read_text, walk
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
from hybrid.formats.images import upright_size
from hybrid.formats.names import is_image_name
from hybrid.notes import note, some

_ROW = re.compile(r"\s*\d+(\.0*)?([ \t,]+[-+.\deE]+){4}")
_NAME_FILES = ("*.yaml", "*.yml", "*.names", "classes.txt", "labels.txt", "*.labels")


def label_files(files: Sequence[Path]) -> list[Path]:
    """The files of boxes among `files`, as opposed to lists of classes or images, and licences."""
    texts = {file: read_text(file) for file in files if file.suffix.lower() == ".txt"}
    folders = {file.parent for file, text in texts.items() if _ROW.match(text)}
    other = re.compile(r"(classes|labels|train|val|valid|test|readme.*|licen[cs]e.*)", re.I)
    return [file for file in texts if file.parent in folders and not other.fullmatch(file.stem)]


def config_labels(config: Path) -> list[Path]:
    """The label files that go with a data.yaml or obj.data.

    Its `path` tends to be that of another machine, so the files beside it come first.
    """
    if found := label_files(walk(config.parent)):
        return found
    root = config.parent / str(_yaml(config).get("path") or ".")
    return label_files(walk(root)) if root.is_dir() else []


def read(files: Sequence[Path], config: Path | None = None) -> Iterator[Sheet]:
    """A sheet for each label file, and an empty one for each image beside theirs that has none."""
    names, poses = _description(files[0], config)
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
    for file, image in images.items():
        size, shapes = sizes.get(file, usual), []
        for number, row in enumerate(read_text(file).splitlines(), 1):
            if row.strip() and not row.startswith("#"):
                with reading(f"{file}:{number}"):
                    shapes.append(_shape(row, names, size, poses))
        with reading(str(file)):
            yield sheet(file, file.stem, size, shapes, image)
    if len(files) > 1:
        yield from _backgrounds({image: file for file, image in images.items() if image})


def _backgrounds(labelled: dict[Path, Path]) -> Iterator[Sheet]:
    folders = {image.parent: file for image, file in labelled.items()}
    bare = [
        Sheet(file, image.name, None, (), image)
        for folder, file in folders.items()
        for image in sorted(folder.iterdir())
        if is_image_name(image.name) and image.name[0] != "." and image not in labelled
    ]
    if bare:
        note(f"as in YOLO, images with no label file are empty: {some([s.name for s in bare])}.")
    yield from bare


def _shape(row: str, names: dict[int, str] | None, size: Size, poses: bool) -> Shape:
    kind, *numbers = map(float, row.replace(",", " ").split())
    if len(numbers) < 4 or not kind.is_integer():
        raise ValueError("a row is: class x_centre y_centre width height")
    if names and int(kind) not in names:
        raise ValueError(f"there is no class {kind:.0f}; the list of names has {len(names)}")
    name = names[int(kind)] if names else str(int(kind))
    # Key points follow a box, as x, y and a visibility of 0, 1 or 2.
    pose = len(numbers) % 3 == 1 and len(numbers) > 7 and set(numbers[6::3]) <= {0, 1, 2}
    if poses or (pose and (len(numbers) % 2 or 2 in numbers[6::3])):
        numbers = numbers[:4]
    last = numbers.pop() if len(numbers) % 2 else None
    score = last if last is not None and last <= 1 else None  # Above 1, it is a track's id.
    if not all(-0.5 <= number <= 1.5 for number in numbers):
        raise ValueError("YOLO's coordinates are fractions of the image, from 0 to 1")
    outline = [(x * size[0], y * size[1]) for x, y in points(numbers)]
    if len(outline) > 2:
        return Shape(name, polygons=[outline], score=score)
    (x, y), (width, height) = outline
    return Shape(name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2), score=score)


def _description(file: Path, config: Path | None) -> tuple[dict[int, str] | None, bool]:
    """The names of the classes, and whether rows are poses, which can look just like polygons."""
    near = (
        candidate
        for folder in file.absolute().parents[:3]
        for pattern in _NAME_FILES
        for candidate in sorted(folder.glob(pattern))
    )
    for candidate in chain([config] if config else [], near):
        if names := _class_names(candidate):
            return names, _is_yaml(candidate) and "kpt_shape" in _yaml(candidate)
    note(f"{file.parent}: no data.yaml, obj.names or classes.txt is near, so types are numbers.")
    return None, False


def _is_yaml(file: Path) -> bool:
    return file.suffix.lower() in (".yaml", ".yml")


def _class_names(file: Path) -> dict[int, str] | None:
    if not _is_yaml(file):
        lines = [] if file.suffix == ".data" else read_text(file).strip().splitlines()
        return dict(enumerate(line.strip() for line in lines))
    names = _yaml(file).get("names")
    with reading(f"{file}: names"):
        pairs = enumerate(names) if isinstance(names, list) else (names or {}).items()
        return {int(index): name.strip() for index, name in pairs}


def _yaml(file: Path) -> dict[str, Any]:
    import yaml

    try:
        # The base loader makes only text, so a class called "no" or "on" keeps its name.
        document = yaml.load(read_text(file, 2**24), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise HybridError(f"{file}: this is not valid YAML: {error}") from error
    return document if isinstance(document, dict) else {}
