"""The step that joins of sorted arrays have in common."""

import numpy as np


def ranges(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """So many numbers from each start, end to end, each after the position of its start."""
    own = np.repeat(np.arange(len(starts)), counts)
    return own, np.arange(len(own)) + (starts - counts.cumsum() + counts)[own]
