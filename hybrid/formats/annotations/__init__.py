"""Annotation files and folders: recognising the format, and reading it into sheets."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from hybrid.errors import HybridError
from hybrid.files import read_text, walk
from hybrid.formats.annotations import coco, cvat, label_studio, labelme, voc, yolo, yolo_layout
from hybrid.formats.annotations.locate import ImageFinder
from hybrid.formats.annotations.shapes import Sheet

Reader = Callable[[Path, Any], Iterator[Sheet]]

FORMATS: dict[str, tuple[Callable[[Any], bool], Reader]] = {
    "COCO": (coco.recognises, coco.read),
    "VOC": (voc.recognises, voc.read),
    "LabelMe": (labelme.recognises, labelme.read),
    "CVAT": (cvat.recognises, cvat.read),
    "Label Studio": (label_studio.recognises, label_studio.read),
}
"""The formats that are one JSON or XML document a file. YOLO is a layout of folders."""


def read_sheets(source: Path) -> list[Sheet] | None:
    """The annotations in a file or folder, with their images where those are found.

    None where there are none in a format that we know.
    """
    files = walk(source) if source.is_dir() else [source]
    found: dict[str, list[Sheet]] = defaultdict(list)
    for file in files:
        document = _parse(file)
        for name, (recognises, read) in FORMATS.items():
            if recognises(document):
                found[name] += read(file, document)
    config = source if source.suffix.lower() in yolo_layout.CONFIG_SUFFIXES else None
    labels = yolo_layout.config_labels(config) if config else yolo_layout.label_files(files)
    examples = {name: sheets[0].file for name, sheets in found.items() if sheets}
    if labels:
        examples["YOLO"] = labels[0]
    if len(examples) > 1:
        listing = ", ".join(f"{name} ({file})" for name, file in examples.items())
        raise HybridError(f"{source}: holds several formats: {listing}. Name one file or folder.")
    if labels:
        return list(yolo.read(labels, config, alone=labels == [source]))
    finder = ImageFinder()
    sheets = [sheet for sheets in found.values() for sheet in sheets]
    return [_located(sheet, finder) for sheet in sheets] if found else None


def _located(sheet: Sheet, finder: ImageFinder) -> Sheet:
    for name in filter(None, (sheet.name, sheet.other_name)):
        if image := finder.find(sheet.file, name):
            return replace(sheet, name=name, image=image)
    return sheet


def _parse(file: Path) -> Any:
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    try:
        if suffix == ".json":
            return json.loads(read_text(file))
        if suffix == ".xml":
            # Expat fetches no outside entity, and refuses those that expand without bound.
            return ElementTree.fromstring(read_text(file).lstrip())
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None  # JSON Lines, under another name.
        raise HybridError(f"{file}:{error.lineno}:{error.colno}: bad JSON: {error.msg}.") from error
    except (ElementTree.ParseError, ValueError) as error:
        raise HybridError(f"{file}: bad {suffix[1:].upper()}: {error}.") from error
    except RecursionError as error:
        raise HybridError(f"{file}: the JSON is nested too deeply.") from error
    return None
