"""Where a YOLO set keeps its label files, and the list of names that goes with each folder."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.files import read_text, walk
from hybrid.formats.annotations.locate import ImageFinder
from hybrid.formats.annotations.shapes import reading
from hybrid.formats.lists import unnumbered
from hybrid.notes import note

CONFIG_SUFFIXES = (".yaml", ".yml", ".data", ".names")
LEVELS = 4
"""How far up names are looked for: from datasets/pets/labels/train to datasets/pets.yaml."""

_ROW = re.compile(r"(?:[ \t]*(?:#.*)?[\r\n])*[ \t]*\d+(\.0*)?([ \t,]+[-+.\deE]+){4}")
_NO_LABELS = re.compile(r"classes|labels|train|val|valid|test|readme.*|licen[cs]e.*", re.I)
_NAME_FILES = ("*.yaml", "*.yml", "*.names", "classes.txt", "labels.txt", "*.labels")


@dataclass(frozen=True)
class Description:
    """What a set says of its rows."""

    file: Path
    names: dict[int, str]
    keypoints: int | None = None
    """How many numbers follow each box, where the rows are poses."""


def label_files(files: Sequence[Path]) -> list[Path]:
    """The files of boxes among `files`, as opposed to lists of classes or images, and licences."""
    texts = {file: read_text(file) for file in files if file.suffix.lower() == ".txt"}
    boxes = {file for file, text in texts.items() if _ROW.match(text)}
    folders, finder = {file.parent for file in boxes}, ImageFinder()

    def is_labels(file: Path) -> bool:
        if file.parent in folders and not _NO_LABELS.fullmatch(file.stem):
            return True
        return bool(boxes) and not texts[file].strip() and bool(finder.find(file, file.stem))

    return [file for file in texts if file in boxes or is_labels(file)]


def config_labels(config: Path) -> list[Path]:
    """The label files that go with a data.yaml or obj.data."""
    if _is_yaml(config):
        if found := _declared(config):
            return found
        others = [file for file in _candidates(config.parent) if _is_yaml(file) and file != config]
        if any(_description(file) for file in others):
            raise HybridError(f"{config}: found no labels at its path, train or val.")
    return label_files(walk(config.parent))


def describe(folder: Path, config: Path | None) -> Description | None:
    """The names for a folder's label files: the nearest, which `config` must not contradict."""
    given = _description(config) if config else None
    for level in (folder.absolute(), *folder.absolute().parents)[: 1 if given else LEVELS]:
        found = [entry for file in _candidates(level) if (entry := _description(file))]
        found = [entry for entry in found if _covers(entry.file, folder)]
        if given or found:
            return _agreed([given, *found] if given else found)
    note(f"{folder}: no data.yaml, obj.names or classes.txt is near, so types are numbers.")
    return None


def _agreed(found: list[Description]) -> Description:
    first = max(found, key=lambda entry: (entry.keypoints is not None, len(entry.names)))
    for other in found:
        for number, name in other.names.items():
            if first.names.get(number, name) != name:
                raise HybridError(
                    f'{first.file} calls class {number} "{first.names[number]}", and {other.file} '
                    f'calls it "{name}". Name the YAML file that is meant, or remove the other.'
                )
    return first


def _candidates(folder: Path) -> list[Path]:
    files = (file for pattern in _NAME_FILES for file in sorted(folder.glob(pattern)))
    return [file for file in files if file.is_file() and not file.name.startswith(".")]


def _covers(file: Path, folder: Path) -> bool:
    """Whether a list of names may be for this folder, as a YAML for a set beside it is not."""
    if not _is_yaml(file) or not (path := _yaml(file).get("path")):
        return True
    root = next(root for root in _roots(file, str(path)) if root.is_dir()).resolve()
    return folder.resolve().is_relative_to(root) or not root.is_relative_to(file.parent.resolve())


def _roots(config: Path, path: str) -> Iterator[Path]:
    """Where a YAML's `path` may lead. It is often that of another machine, or of the runs."""
    here, there = config.absolute().parent, Path(path.replace("\\", "/"))
    yield from (here / there, here / "datasets" / there, here / there.name, here)
    yield from (here.parent / there, here.parent / "datasets" / there, there)


def _declared(config: Path) -> list[Path]:
    """The label files of the splits that a YAML lists."""
    document = _yaml(config)
    splits = [document.get(key) or [] for key in ("train", "val", "validation", "test")]
    entries = [str(e) for split in splits for e in (split if isinstance(split, list) else [split])]
    path = str(document.get("path") or ".")
    roots = [root for root in dict.fromkeys(_roots(config, path)) if root.is_dir()]
    for root in roots:
        if found := [file for entry in entries for file in _split_labels(root, entry)]:
            return label_files(list(dict.fromkeys(found)))
    return label_files(walk(roots[0])) if roots[0] != config.absolute().parent else []


def _split_labels(root: Path, entry: str) -> list[Path]:
    """For a folder of images, or a text file that lists them. Roboflow writes a stray ../."""
    for place in (root / entry.removeprefix("../"), root / entry):
        if place.suffix == ".txt" and place.is_file():
            lines = filter(None, map(str.strip, read_text(place).replace("\\", "/").splitlines()))
            # CVAT puts data/ before every path.
            images = (
                place.parent / p for line in lines for p in (line, line.removeprefix("data/"))
            )
            listed = (_mirror(image).with_suffix(".txt") for image in images)
            return [file.resolve() for file in listed if file.is_file()]
        for folder in filter(Path.is_dir, (_mirror(place), place)):
            if files := [file for file in walk(folder.resolve()) if file.suffix == ".txt"]:
                return files
    return []


def _mirror(path: Path) -> Path:
    """Ultralytics swaps the last "images" of a path for "labels"."""
    before, found, after = f"/{path.as_posix()}/".rpartition("/images/")
    return Path(f"{before}/labels/{after}"[1:]) if found else path


def _is_yaml(file: Path) -> bool:
    return file.suffix.lower() in (".yaml", ".yml")


def _description(file: Path) -> Description | None:
    if not _is_yaml(file):
        text = "" if file.suffix == ".data" else read_text(file).strip()
        lines = [] if _ROW.match(text) else unnumbered(text.splitlines())
        return Description(file, dict(enumerate(lines))) if lines else None
    document = _yaml(file)
    if not (names := document.get("names")):
        return None
    with reading(f"{file}: names"):
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        named = {int(index): name.strip() for index, name in pairs}
    with reading(f"{file}: kpt_shape"):
        count, numbers = map(int, document.get("kpt_shape") or (0, 0))
    return Description(file, named, count * numbers or None)


def _yaml(file: Path) -> dict[str, Any]:
    import yaml

    try:
        # The base loader makes only text, so a class called "no" or "on" keeps its name.
        document = yaml.load(read_text(file, 2**24), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise HybridError(f"{file}: this is not valid YAML: {error}") from error
    return document if isinstance(document, dict) else {}
