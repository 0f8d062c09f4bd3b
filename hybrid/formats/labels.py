"""Labels: a CSV of image,label, or folders named by class."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.images import find_images, match_images
from hybrid.formats.names import match_names
from hybrid.formats.table import Table, read_table, write_table
from hybrid.notes import note, some

IMAGE_COLUMNS = ("file", "filename", "path", "filepath", "image_path", "image_name", "image_id")
ALIASES = {
    "image": (*IMAGE_COLUMNS, "img", "scene", "id"),
    "label": ("class", "class_name", "category", "target"),
}


def read_labels(path: StrPath) -> dict[Path, str]:
    """Each image's absolute path and its label. A folder with a labels.csv stands for that file."""
    path = Path(path)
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


def write_labels(path: StrPath, labels: Iterable[tuple[StrPath, str]]) -> None:
    """Write images and their labels, with paths relative to the file."""
    write_table(path, ("image", "label"), ((relative_to(path, i), label) for i, label in labels))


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


def relative_to(file: StrPath, image: StrPath) -> str:
    """How a CSV at `file` names `image`."""
    target = Path(image).parent.resolve() / Path(image).name
    try:
        return Path(os.path.relpath(target, Path(file).parent.resolve())).as_posix()
    except ValueError:  # On another Windows drive.
        return str(target)


def _class_folders(folder: Path) -> dict[Path, str]:
    root = folder.resolve()
    steps = {image: image.relative_to(root).parts for image in find_images(root)}
    if loose := [image.name for image, parts in steps.items() if len(parts) == 1]:
        raise HybridError(
            f"{folder}: {some(loose)} must be in a folder named by class. "
            "Or give a CSV of image,label."
        )
    splits = {"train", "val", "valid", "validation", "test"}
    split = all(parts[0].lower() in splits and len(parts) > 2 for parts in steps.values())
    return {image: parts[1 if split else 0] for image, parts in steps.items()}
