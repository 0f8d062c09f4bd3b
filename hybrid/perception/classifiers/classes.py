"""Class names, wherever people keep them, in the order of a model's outputs."""

import csv
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.files import read_text
from hybrid.formats.lists import read_names
from hybrid.perception.classifiers.base import distinct

BY_NAME = ("class_to_idx", "label2id", "class_indices")
BY_INDEX = ("idx_to_class", "id2label", "label_names", "names")
CLASS_KEYS = ("classes", "class_names", *BY_NAME, *BY_INDEX, "labels")
"""Their names in a checkpoint, in metadata, or on a module."""


def listed_classes(names: Any, key: str = "") -> tuple[str, ...] | None:
    """The names in a list, {name: index} or {index: name}; None unless their order is certain.

    `key` is what they were kept under. It may tell numbers that are names from indexes.
    """
    if isinstance(names, Mapping):
        if inner := next((k for k in CLASS_KEYS if isinstance(names.get(k), Mapping | list)), None):
            return listed_classes(names[inner], inner)
        by_index = [] if key in BY_NAME else [list(names.items())]
        by_name = [] if key in BY_INDEX else [[(index, name) for name, index in names.items()]]
        for first in (0, 1):  # Files of names, such as cat_to_name.json, often count from 1.
            if readings := {_in_order(pairs, first) for pairs in by_index + by_name} - {None}:
                return readings.pop() if len(readings) == 1 else None
    if isinstance(names, list | tuple) and names:
        # ImageNet's index gives each class as a code and a name.
        names = [name[-1] if isinstance(name, list | tuple) and name else name for name in names]
        return distinct(names) if all(isinstance(n, str | int | float) for n in names) else None
    return None


def given_classes(classes: Any) -> tuple[str, ...]:
    """What --classes or the keyword `classes` names."""
    names: Any
    if isinstance(classes, set | frozenset):
        raise HybridError("classes: a set has no order. Give a list, in the order of the outputs.")
    if not isinstance(classes, str | os.PathLike):
        names = classes if isinstance(classes, Mapping) else list(map(str, classes))
    elif classes and os.path.isdir(classes):  # noqa: PTH112
        # As torchvision's ImageFolder numbers them.
        names = sorted(entry.name for entry in Path(classes).iterdir() if entry.is_dir())
    elif str(classes).lower().endswith(".json"):
        try:
            names = json.loads(read_text(classes))
        except (ValueError, RecursionError) as error:
            raise HybridError(f"{classes}: bad JSON: {error}.") from error
    elif str(classes).lower().endswith((".txt", ".names", ".csv")) or os.path.isfile(classes):  # noqa: PTH113
        names = read_names(classes)
    else:
        names = [name.strip() for name in next(csv.reader([str(classes)], skipinitialspace=True))]
    listed = listed_classes(names)
    if not listed and isinstance(names, Mapping):
        raise HybridError(
            f"--classes {classes!s:.80}: this does not say which class each output is, from 0 on. "
            "Give the names as a list, in the order of the outputs."
        )
    if not listed or "" in listed:
        raise HybridError(f'--classes {classes}: give "cat,dog", or a file with a name a line.')
    return listed


def fits(classes: tuple[str, ...], outputs: int) -> bool:
    """Whether these are as many classes as a model scores. One output may stand for two."""
    return len(classes) == outputs or (len(classes), outputs) == (2, 1)


def _in_order(pairs: Iterable[tuple[Any, Any]], first: int) -> tuple[str, ...] | None:
    pairs = list(pairs)
    names = {int(index): name for index, name in pairs if str(index).isdecimal()}
    wanted = range(first, first + len(pairs))
    return listed_classes([names[i] for i in wanted]) if names.keys() == set(wanted) else None
