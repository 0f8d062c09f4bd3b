"""Detectron2 is optional, and talkative."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from hybrid.errors import HybridError


@contextmanager
def detectron2(purpose: str) -> Iterator[None]:
    """A block that imports or runs Detectron2, whose use of torch's older API raises warnings."""
    if find_spec("detectron2") is None:
        raise HybridError(
            f"{purpose} needs Detectron2, which is not on PyPI. Use ./run in a clone of Hybrid, "
            "which installs it, or: conda install -c conda-forge detectron2. "
            "--annotations, --look-for and --detector hf:NAME work without it."
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
