"""Telling the user, on standard error, about input that was set aside."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

SHOWN = 3

_KEPT: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def note(text: str) -> None:
    """Say something that does not end the run."""
    print(f"Note: {text}", file=sys.stderr, flush=True)
    if (kept := _KEPT.get()) is not None and text not in kept:
        kept.append(text)


@contextmanager
def kept_notes() -> Iterator[list[str]]:
    """A list that gains this thread's notes meanwhile, for one who is not watching the terminal."""
    kept: list[str] = []
    token = _KEPT.set(kept)
    try:
        yield kept
    finally:
        _KEPT.reset(token)


def some(names: Sequence[object], shown: int = SHOWN) -> str:
    """The first few of `names`, and how many more there are."""
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(map(str, names[:shown])) + rest


def quoted(sentence: str) -> str:
    """`sentence` in quotation marks, which are single where it has a quoted name."""
    return f"'{sentence}'" if '"' in sentence else f'"{sentence}"'
