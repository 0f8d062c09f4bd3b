"""Telling the user, on standard error, about input that was set aside."""

import sys
from collections.abc import Sequence

SHOWN = 3


def note(text: str) -> None:
    """Say something that does not end the run."""
    print(f"Note: {text}", file=sys.stderr, flush=True)


def some(names: Sequence[object], shown: int = SHOWN) -> str:
    """The first few of `names`, and how many more there are."""
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(map(str, names[:shown])) + rest
