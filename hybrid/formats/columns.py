"""Which column of a table is which: by the user's word, or else by the names in use."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from hybrid.errors import HybridError

ROLES = (
    *("image", "label", "prediction", "probability"),
    *("video", "group", "start", "end", "tracks", "zone"),
    *("frame", "time", "track", "type", "x1", "y1", "x2", "y2", "width", "height", "score"),
)

_NAMED: ContextVar[Mapping[str, tuple[str, ...]] | None] = ContextVar("columns", default=None)


@contextmanager
def columns(**names: str | Sequence[str]) -> Iterator[None]:
    """Say which column is which in the tables read meanwhile: `with columns(label="breed"):`.

    Give several names where files differ, and "" for a column that they do not have.
    """
    if unknown := [role for role in names if role not in ROLES]:
        raise HybridError(f'There is no column for "{unknown[0]}". Choose from {", ".join(ROLES)}.')
    given = {role: (n,) if isinstance(n, str) else tuple(n) for role, n in names.items()}
    token = _NAMED.set({**(_NAMED.get() or {}), **given})
    try:
        yield
    finally:
        _NAMED.reset(token)


def named(role: str) -> tuple[str, ...]:
    """What the user has said that this column is called."""
    return (_NAMED.get() or {}).get(role, ())


def key(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()
