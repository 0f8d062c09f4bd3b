"""Reference images that are copies of one another."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from hybrid.scene import Scene


def duplicate_groups(paths: Sequence[Path], scenes: Sequence[Scene]) -> tuple[int, ...]:
    """For each image, the index of the first of its copies."""
    first: dict[bytes, int] = {}
    return tuple(
        first.setdefault(hashlib.sha256(path.read_bytes()).digest(), index)
        for index, path in enumerate(paths)
    )
