"""Which images break the bias, and which are most worth a person's label."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hybrid.errors import HybridError
from hybrid.explain.correction.refitting import Indexes, Matrix
from hybrid.explain.correction.trials import Observations
from hybrid.formats.table import read_table, write_table
from hybrid.statistics import spaced

QUESTIONS = "to-label.csv"
ASKED = 40


@dataclass(frozen=True, slots=True)
class Question:
    """An image whose label would help the repair."""

    index: int
    """Its place in the reference set."""
    image: Path
    reason: str

    def to_json(self) -> dict[str, str]:
        return {"image": str(self.image), "reason": self.reason}


def suggestions(table: Matrix, classes: Indexes, count: int) -> Matrix:
    """How well each image's row fits each class, by least squares that leave that image out."""
    wanted = np.eye(count)[classes]
    inputs = (table - table.mean(0)) / (np.sqrt(table.var(0).sum()) + 1e-9)
    inputs = np.column_stack([inputs, np.ones(len(table))])
    solved = np.linalg.solve(inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T).T
    own = (inputs * solved).sum(1, keepdims=True)
    fitted = (inputs @ (solved.T @ wanted) - own * wanted) / (1 - own)
    # A rare class is suggested by whatever makes it likelier than it is in general.
    return np.where(wanted.any(0), fitted - wanted.mean(0), -1.0)


def margins(scores: Matrix, classes: Indexes) -> Matrix:
    """By how much each row's class leads the best of the others."""
    own = np.arange(scores.shape[1]) == classes[:, None]
    return np.asarray(scores[own] - np.where(own, -np.inf, scores).max(1))


def questions(
    paths: Sequence[Path], parts: Sequence[tuple[Observations, Matrix]], sure: bool
) -> tuple[Question, ...]:
    """The real images without labels in which the old answer is likeliest to be wrong.

    Each part has a repair's scores, had it not seen those images. Unless it is `sure` of the
    classes, its doubts say little, and images are taken from all along them.
    """
    doubtful = []
    for seen, scores in parts:
        leads = margins(scores + seen.hinted, seen.classes)
        for row in np.flatnonzero(seen.real & (seen.labels < 0) & (not seen.multilabel)).tolist():
            other = "it may be of another class" if seen.follows[row] else "it breaks the bias"
            reason = "the repair doubts its answer" if leads[row] < 0 else other
            doubtful.append((leads[row], seen.trials[row].index, reason))
    ranked = [Question(index, paths[index], reason) for _, index, reason in sorted(doubtful)]
    return tuple(ranked[:ASKED] if sure else (ranked[n] for n in spaced(range(len(ranked)), ASKED)))


def write_questions(
    file: Path, asked: Sequence[Question], known: Sequence[tuple[Path, str]]
) -> None:
    """A labels file with blanks to fill in, above the labels that are `known`."""
    rows = [(str(one.image.absolute()), "", one.reason) for one in asked]
    rows += [(str(image.absolute()), label, "") for image, label in known]
    write_table(file, ("image", "label", "reason"), rows)


def check_unanswered(file: Path) -> None:
    """Refuse to replace a folder in which a person has filled in the blanks."""
    if file.is_file():
        columns = read_table(file, ("image", "label", "reason")).columns
        if any(a.strip() and b for a, b in zip(columns["label"], columns["reason"], strict=True)):
            raise HybridError(f"{file}: replacing it would lose your labels. Choose a new folder.")
