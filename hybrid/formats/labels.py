"""Labels: a CSV of image,label, or folders named by class."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from hybrid.errors import HybridError
from hybrid.files import StrPath, as_path, walk
from hybrid.formats.answers import read_label_table, spelt_as
from hybrid.formats.names import file_in, is_image_name, match_names, report_unmatched
from hybrid.formats.namesakes import match_images
from hybrid.formats.table import Table, write_table
from hybrid.notes import note, some

_URL = re.compile(r"[a-z][a-z0-9]+://[^\[\]]*$")


def read_labels(
    path: StrPath, *, of: str = "image", names: Iterable[StrPath] = (), classes: Sequence[str] = ()
) -> dict[Path, str]:
    """Each image's absolute path and its label. A folder with a labels.csv stands for that file.

    `names`, those of the images at hand, help to tell which column names them. A label is spelt
    as in a model's `classes` where it differs only in case, or as 1 does from 1.0.
    """
    path = _table_or_folder(path)
    if path.is_dir():
        from hybrid.formats.class_folders import read_class_folders

        found = read_class_folders(path)
        spelt = {label: spelt_as(label, classes) for label in set(found.values())}
        return {image: spelt[label] for image, label in found.items()}
    table = read_label_table(path, of=of, names=names, classes=classes)
    labels: dict[Path, str] = {}
    rows = zip(named_paths(table, of), table.columns["label"], strict=True)
    for row, (image, label) in enumerate(rows):
        if label and labels.setdefault(image, label) != label:
            name = table.columns[of][row]
            raise table.error(row, f'{name} is labelled both "{labels[image]}" and "{label}".')
    if not labels:
        raise table.error(0, "the label is empty, as in every row.")
    return labels


def find_labelled(source: StrPath) -> dict[Path, str]:
    """As `read_labels`, for images that must exist. One not at its path is found by its name."""
    file = _table_or_folder(source)
    labels = read_labels(file)
    places = {image: image for image in labels if image.is_file()}
    if lost := [image for image in labels if image not in places]:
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
    images: Sequence[StrPath],
    source: StrPath,
    *,
    files: bool = True,
    of: str = "image",
    classes: Iterable[str] = (),
) -> list[str | None]:
    """The label in `source` of each image file or, without `files`, each name or scene id.

    Labels and images that match nothing are reported, and it is an error if none match.
    """
    labels = read_labels(source, of=of, names=images, classes=tuple(classes))
    known, values = list(labels), list(labels.values())
    found = (match_images if files else match_names)(images, known, source)
    report_unmatched(images, known, found, source, of=of)
    return [None if index is None else values[index] for index in found]


def set_aside(
    labels: Sequence[str | None], classes: Collection[str] | None, source: StrPath
) -> tuple[list[str | None], dict[int, str]]:
    """The labels that are among `classes`, and by their place the others, which get a note.

    `classes` are all that a model can give. Where they are not known, any label may be one.
    """
    if classes is None:
        return list(labels), {}
    known = set(classes)
    foreign = {at: label for at, label in enumerate(labels) if label and label not in known}
    if foreign:
        counts = [f'"{name}" ({n:,})' for name, n in Counter(foreign.values()).most_common()]
        total = sum(map(bool, labels))
        advice = " Spell them alike, or name its outputs with --classes." * (len(foreign) == total)
        note(
            f"{source}: {len(foreign):,} of {total:,} labels are no class of the model, and count "
            f"in no figure unless your rules give that class: {some(counts, 8)}. The model has "
            f"{some(list(classes), 8)}.{advice}"
        )
    return [None if at in foreign else label for at, label in enumerate(labels)], foreign


def named_paths(table: Table, of: str = "image") -> list[Path]:
    """A table's names as absolute paths; they are written relative to its file."""
    folder = Path(table.path).parent.resolve()
    return [Path(os.path.normpath(folder / _path(name))) for name in table.texts(of)]


def namer(file: StrPath) -> Callable[[StrPath], str]:
    """How a CSV at `file` names an image."""

    @cache
    def way_to(folder: Path) -> Path:
        try:
            return Path(os.path.relpath(folder.resolve(), Path(file).parent.resolve()))
        except ValueError:  # On another Windows drive.
            return folder.resolve()

    return lambda image: (way_to(Path(image).parent) / Path(image).name).as_posix()


def _table_or_folder(source: StrPath) -> Path:
    path = as_path(source, "labels")
    return table if (table := file_in(path, "labels.csv")).is_file() else path


def _path(name: str) -> str:
    return unquote(urlsplit(name).path) if _URL.match(name) else name.replace("\\", "/")
