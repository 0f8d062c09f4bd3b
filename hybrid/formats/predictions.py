"""Predictions: a CSV of image,label[,probability]."""

from collections.abc import Iterable
from pathlib import Path

from hybrid.files import StrPath
from hybrid.formats import labels
from hybrid.formats.table import read_table, write_table

HEADER = ("image", "label", "probability")
_PREDICTED = ("prediction", "predicted", "predicted_label", "predicted_class", "pred")
ALIASES = {
    "image": labels.ALIASES["image"],
    # Where a file has both, "label" is the true one.
    "label": (*_PREDICTED, "label", *labels.ALIASES["label"]),
    "probability": ("prob", "confidence", "score"),
}


def read_predictions(path: StrPath) -> dict[Path, tuple[str, float]]:
    """Each image's absolute path, its predicted class and that class's probability (or 1).

    An image may have a row for each class, of which the likeliest counts.
    """
    table = read_table(path, ("image", "label"), ("probability",), aliases=ALIASES)
    best: dict[Path, tuple[str, float]] = {}
    given: dict[Path, dict[str, float]] = {}
    rows = zip(labels.image_paths(table), table.texts("label"), strict=True)
    stated = any(table.columns.get("probability", ()))
    for row, (image, label) in enumerate(rows):
        probability = table.number(row, "probability") if stated else 1.0
        if not 0 <= probability <= 1:
            cause = (
                f"the probability {probability:g} is not from 0 to 1. Write a percentage with %."
            )
            raise table.error(row, cause)
        scores = given.setdefault(image, {})
        if scores.setdefault(label, probability) != probability or sum(scores.values()) > 1.02:
            raise table.error(row, f"this contradicts an earlier row for {image.name}.")
        if image not in best or probability > best[image][1]:
            best[image] = label, probability
    return best


def write_predictions(path: StrPath, rows: Iterable[tuple[StrPath, str, float]]) -> None:
    """Write images, classes and probabilities, with paths relative to the file."""
    name = labels.namer(path)
    write_table(path, HEADER, ((name(image), *rest) for image, *rest in rows))
