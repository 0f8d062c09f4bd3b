"""Labels: a CSV of image,label, or folders named by class."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.files import StrPath, as_path, walk
from hybrid.formats.images import find_images, match_images
from hybrid.formats.names import is_image_name, match_names
from hybrid.formats.table import Table, read_table, write_table
from hybrid.notes import note, some

IMAGE_COLUMNS = ("file", "filename", "path", "filepath", "image_path", "image_name", "image_id")
_SPLIT = re.compile(
    r"([a-z]+_)?(train(ing)?|val(id(ation)?)?|test(ing)?|dev|eval)([ _-]?(set|data|images|\d+))?",
    re.IGNORECASE,
)
ALIASES = {
    "image": (*IMAGE_COLUMNS, "img", "scene", "id"),
    "label": ("class", "class_name", "category", "target"),
}


def read_labels(path: StrPath) -> dict[Path, str]:
    """Each image's absolute path and its label. A folder with a labels.csv stands for that file."""
    path = as_path(path, "labels")
    if (path / "labels.csv").is_file():
        path /= "labels.csv"
    if path.is_dir():
        return _class_folders(path)
    table = read_table(path, ("image", "label"), aliases=ALIASES)
    labels: dict[Path, str] = {}
    for row, (image, label) in enumerate(
        zip(image_paths(table), table.texts("label"), strict=True)
    ):
        if labels.setdefault(image, label) != label:
            name = table.columns["image"][row]
            raise table.error(row, f'{name} is labelled both "{labels[image]}" and "{label}".')
    spellings: dict[str, str] = {}
    for label in dict.fromkeys(labels.values()):
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            note(f'{path}: "{other}" and "{label}" differ only in case, and count as two classes.')
    return labels


def find_labelled(source: StrPath) -> dict[Path, str]:
    """As `read_labels`, for images that must exist. One not at its path is found by its name."""
    labels = read_labels(source)
    places = {image: image for image in labels if image.is_file()}
    if lost := [image for image in labels if image not in places]:
        file = Path(source) / "labels.csv" if Path(source).is_dir() else Path(source)
        root = file.parent.resolve()
        # The 1.jpg of train.csv is that in train/, not that in test/.
        below = root / file.stem if (root / file.stem).is_dir() else root
        spare = [f for f in walk(below) if is_image_name(f.name) and f not in places]
        for image, index in zip(lost, match_names(lost, spare, source), strict=True):
            # A picture that is gone from cat/ is not its namesake in dog/.
            moved = image.parent == root or not image.parent.is_dir()
            if index is not None and (moved or spare[index].parent == image.parent):
                places[image] = spare[index]
    if missing := [image.name for image in labels if image not in places]:
        raise HybridError(
            f"{source}: {len(missing):,} of {len(labels):,} images are missing: {some(missing)}. "
            "They must be below the labels file's folder, or at a path relative to it."
        )
    return {places[image]: label for image, label in labels.items()}


def write_labels(path: StrPath, labels: Iterable[tuple[StrPath, str]]) -> None:
    """Write images and their labels, with paths relative to the file."""
    name = namer(path)
    write_table(path, ("image", "label"), ((name(image), label) for image, label in labels))


def labels_for(
    images: Sequence[StrPath], source: StrPath, *, files: bool = True
) -> list[str | None]:
    """The label in `source` of each image file or, without `files`, each name or scene id.

    Labels and images that match nothing are reported, and it is an error if none match.
    """
    labels = read_labels(source)
    known, values = list(labels), list(labels.values())
    found = (match_images if files else match_names)(images, known, source)
    used = set(found) - {None}
    if images and not used:
        raise HybridError(
            f"{source}: no label matches an image. It names {some([p.name for p in known])}; "
            f"the images are {some(images)}."
        )
    if spare := [path.name for index, path in enumerate(known) if index not in used]:
        note(f"{source}: {len(spare):,} of {len(known):,} labels match no image: {some(spare)}.")
    if bare := [image for image, index in zip(images, found, strict=True) if index is None]:
        note(f"{source}: {len(bare):,} of {len(images):,} images have no label: {some(bare)}.")
    return [None if index is None else values[index] for index in found]


def image_paths(table: Table) -> list[Path]:
    """A table's `image` column as absolute paths; they are written relative to its file."""
    if not table:
        raise HybridError(f"{table.path}: there are no rows under the header.")
    folder = Path(table.path).parent.resolve()
    return [
        Path(os.path.normpath(folder / name.replace("\\", "/"))) for name in table.texts("image")
    ]


def namer(file: StrPath) -> Callable[[StrPath], str]:
    """How a CSV at `file` names an image."""

    @cache
    def way_to(folder: Path) -> Path:
        try:
            return Path(os.path.relpath(folder.resolve(), Path(file).parent.resolve()))
        except ValueError:  # On another Windows drive.
            return folder.resolve()

    return lambda image: (way_to(Path(image).parent) / Path(image).name).as_posix()


def _class_folders(folder: Path) -> dict[Path, str]:
    root = folder.resolve()
    steps = {image: image.relative_to(root).parts for image in find_images(root)}
    if loose := [image.name for image, parts in steps.items() if len(parts) == 1]:
        raise HybridError(
            f"{folder}: {some(loose)} must be in a folder named by class. "
            "Or give a CSV of image,label."
        )
    tops = {parts[0] for parts in steps.values()}
    if not all(map(_SPLIT.fullmatch, tops)) or all(len(parts) == 2 for parts in steps.values()):
        splits = sorted(filter(_SPLIT.fullmatch, tops))
        nested = {parts[0] for parts in steps.values() if len(parts) > 2}
        if len(nested.intersection(splits)) > 1:
            raise HybridError(
                f"{folder}: {some(splits)} look like splits, and {some(sorted(tops - {*splits}))} "
                "does not. Name the folder that holds the class folders."
            )
        return {image: parts[0] for image, parts in steps.items()}
    if loose := [image.name for image, parts in steps.items() if len(parts) == 2]:
        note(f"{folder}: left out {len(loose):,} images in no class folder: {some(loose)}.")
    return {image: parts[1] for image, parts in steps.items() if len(parts) > 2}
