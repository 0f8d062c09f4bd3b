"""Predictions: a CSV of image,label[,probability], or the same for videos."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from hybrid.files import StrPath
from hybrid.formats.answers import read_prediction_table
from hybrid.formats.labels import named_paths, namer
from hybrid.formats.names import match_names, report_unmatched
from hybrid.formats.table import Table, write_table
from hybrid.notes import note, some

HEADER = ("image", "label", "probability")
ROUNDING = 0.02
"""How far above 1 the probabilities of one image may sum."""

Scores = dict[str, float]
"""The probability of each class that a file gives for one image or video."""


def read_scores(
    path: StrPath, *, of: str = "image", names: Iterable[StrPath] = ()
) -> dict[Path, Scores]:
    """Each image's or video's absolute path and its scores. A class without a probability has 1.

    One may have a row or a column for each class. If all list the same classes, their scores
    may be independent, and sum to more than 1.
    """
    table = read_prediction_table(path, of=of, names=names)
    found: dict[Path, Scores] = {}
    excess: list[tuple[int, str]] = []
    blank = []
    rows = zip(named_paths(table, of), table.columns["prediction"], strict=True)
    for row, (file, label) in enumerate(rows):
        if not label:
            blank.append(file.name)
            continue
        probability, scores = _probability(table, row), found.setdefault(file, {})
        if scores.setdefault(label, probability) != probability:
            raise table.error(row, f"this contradicts an earlier row for {file.name}.")
        if len(scores) > 1 and not excess and sum(scores.values()) > 1 + ROUNDING:
            excess.append((row, f"this contradicts an earlier row for {file.name}."))
    if excess and ("probability" not in table or len(set(map(frozenset, found.values()))) > 1):
        raise table.error(*excess[0])
    if not found:
        raise table.error(0, "the prediction is empty, as in every row.")
    if blank:
        note(f"{path}: there is no prediction for {some(blank)}.")
    return _of_own_class(found)


def are_independent(scores: Iterable[Scores]) -> bool:
    """Whether these come from a multi-label model."""
    return any(sum(each.values()) > 1 + ROUNDING for each in scores)


def read_predictions(path: StrPath) -> dict[Path, tuple[str, float]]:
    """Each image's absolute path, its likeliest class and that class's probability."""
    return {image: _likeliest(scores) for image, scores in read_scores(path).items()}


def predictions_for(
    names: Sequence[str], source: StrPath, *, of: str = "video"
) -> list[tuple[str, float] | None]:
    """For each name, its likeliest class in `source` and that class's probability, if any."""
    rows = read_scores(source, of=of, names=names)
    known, scores = list(rows), list(rows.values())
    found = match_names(names, known, source)
    report_unmatched(names, known, found, source, of=of, what="prediction")
    return [None if index is None else _likeliest(scores[index]) for index in found]


def write_predictions(path: StrPath, rows: Iterable[tuple[StrPath, str, float]]) -> None:
    """Write images, classes and probabilities, with paths relative to the file."""
    name = namer(path)
    write_table(path, HEADER, ((name(image), *rest) for image, *rest in rows))


def _likeliest(scores: Scores) -> tuple[str, float]:
    return max(scores.items(), key=lambda item: item[1])


def _probability(table: Table, row: int) -> float:
    probability = table.number(row, "probability") if "probability" in table else 1.0
    if not 0 <= probability <= 1:
        cause = f"the probability {probability:g} is not from 0 to 1. Write a percentage with %."
        raise table.error(row, cause)
    return probability


def _of_own_class(found: dict[Path, Scores]) -> dict[Path, Scores]:
    """A binary model's file often has the probability of class 1 in every row."""
    rows = [item for scores in found.values() for item in scores.items()]
    sides = {(label, probability > 0.5) for label, probability in rows if probability != 0.5}
    if len(rows) > len(found) or sides != {("0", False), ("1", True)}:
        return found
    return {file: {"0": 1 - s["0"]} if "0" in s else s for file, s in found.items()}
