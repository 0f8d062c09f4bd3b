"""Labels from folders named by class, which may lie inside or around the splits of a data set."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.formats.columns import named
from hybrid.formats.images import find_images
from hybrid.formats.names import split_of
from hybrid.notes import note, some

_CONTAINERS = {"images", "image", "imgs", "img", "data", "dataset", "unlabeled", "unlabelled"}

Folders = dict[Path, tuple[str, ...]]
"""For each image, the folders that lead to it, the outermost first."""


def read_class_folders(folder: Path, files: Iterable[Path] | None = None) -> dict[Path, str]:
    """The class of each image in a folder, or of these `files`, by their resolved paths."""
    root = folder.resolve()
    files = find_images(root) if files is None else files
    steps = {file: file.relative_to(root).parts[:-1] for file in files}
    if loose := [image.name for image, parts in steps.items() if not parts]:
        raise HybridError(
            f"{folder}: {some(loose)} must be in a folder named by class. "
            "Or give a CSV of image,label."
        )
    depth = next((int(name) for name in named("label") if name.isdecimal() and int(name)), None)
    inner = {i: p[depth - 1 :] for i, p in steps.items()} if depth else _from_class(folder, steps)
    labels = {image: parts[0] for image, parts in inner.items() if parts}
    if not labels:
        raise HybridError(
            f"{folder}: found no folders named by class in {some(_tops(steps))}. "
            "If these are the classes, add --column label=1. Or give a CSV of image,label."
        )
    if loose := [image.name for image in steps if image not in labels]:
        note(f"{folder}: left out {len(loose):,} images in no class folder: {some(loose)}.")
    return labels


def _from_class(folder: Path, steps: Folders) -> Folders:
    """The folders of each image from its class inwards."""
    tops = _tops(steps)
    children: dict[str, set[str]] = defaultdict(set)
    for parts in filter(None, steps.values()):
        children[parts[0]].update(tuple(dropwhile(_is_no_class, parts[1:]))[:1])
    nested = [top for top in tops if children[top]]
    counts = Counter(child for top in nested for child in children[top])
    shared = sorted(child for child, count in counts.items() if count > 1)
    splits = [top for top in tops if _is_no_class(top)]
    # A folder of another name is a split too if it holds the classes that a split holds.
    classes = {child for top in splits for child in children[top]}
    if len(splits) == len(tops) == 1 and not nested:
        return dict.fromkeys(steps, ())
    if splits and all(top in splits or children[top] & classes for top in tops):
        inner = {i: tuple(dropwhile(_is_no_class, p[1:])) for i, p in steps.items()}
        return _from_class(folder, inner) if any(inner.values()) else inner
    if len(tops) == 1 and len(children[tops[0]]) > 1:  # As an archive unpacks.
        return _from_class(folder, {image: parts[1:] for image, parts in steps.items()})
    if shared or classes:
        raise HybridError(
            f"{folder}: the classes could be {some(tops)} or {some(shared or sorted(classes))}"
            + (f", as {some(splits)} look like splits" if classes else "")
            + ". Add --column label=1 for the outer folders, or label=2 for those inside them."
        )
    return steps


def _tops(steps: Folders) -> list[str]:
    return sorted({parts[0] for parts in steps.values() if parts})


def _is_no_class(name: str) -> bool:
    return bool(split_of(name)) or name.lower() in _CONTAINERS
