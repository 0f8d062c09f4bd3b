"""Explaining, auditing and correcting an image classifier."""

from pathlib import Path
from typing import Any

from hybrid.perception.classifiers import FOLDER_KINDS, Classifier
from hybrid.perception.classifiers.options import ModelOptions


def _corrected(folder: Path, description: dict[str, Any], options: ModelOptions) -> Classifier:
    from hybrid.explain.correction.storage import load_corrected

    return load_corrected(folder, description, options)


FOLDER_KINDS["corrected"] = _corrected
