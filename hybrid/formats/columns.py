"""Which column of a table is which: by the user's word, or else by the names in use."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from hybrid.errors import HybridError
from hybrid.formats.grid import Column, Grid
from hybrid.notes import some

ROLES = (
    *("image", "label", "prediction", "probability"),
    *("video", "group", "start", "end", "tracks", "zone"),
    *("frame", "time", "fps", "track", "type", "score"),
    *("x1", "y1", "x2", "y2", "cx", "cy", "width", "height"),
)
SHOWN = 8
"""The most columns that a message lists."""

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)? ?%?|nan|NaN|NA")
_WHOLE = re.compile(r"0|[1-9]\d*")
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


def words(name: str) -> set[str]:
    """The words of a column's name: those of predLabel and of pred_label are the same."""
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def called(grid: Grid, names: Iterable[str]) -> list[Column]:
    """The columns that have one of these names."""
    keys = set(map(key, names))
    return [column for column in grid.columns if key(column.name) in keys]


def given(grid: Grid, role: str, *, required: bool = True) -> Column | None:
    """The column that the user has named for a role, if any."""
    names = [name for name in named(role) if name]
    exact = [column for column in grid.columns if column.name in names]
    found = exact or called(grid, names)
    if names and required and not found:
        raise grid.error(
            f"there is no column {' or '.join(names)}, only {listed(grid.columns)}. "
            f"Where files differ, repeat --column {role}=NAME for each."
        )
    return only(grid, role, found) if found else None


def only(grid: Grid, role: str, candidates: Sequence[Column]) -> Column:
    """The one column that a role can be. Columns that say the same are one."""
    if not candidates:
        raise grid.error(
            f"found no column for the {role} among {listed(grid.columns)}. "
            f"Name it in a header row, or with --column {role}=NAME."
        )
    first = candidates[0]
    if any(other.cells != first.cells for other in candidates):
        if len({key(column.name) for column in candidates}) == 1:
            raise grid.error(f"two columns are named {first.name}.")
        raise grid.error(
            f"the {role} could be in any of the columns {listed(candidates)}. "
            f"Say which, as in {option(role, first)}."
        )
    return first


def in_words(candidates: Sequence[Column]) -> Sequence[Column]:
    """Of columns that are one thing by number and by name, that with the names."""
    spelt = [column for column in candidates if not is_numeric(column)]
    return spelt if spelt and all(in_step(spelt[0], other) for other in candidates) else candidates


def in_step(first: Column, second: Column) -> bool:
    """Whether each value of one column always stands beside the same value of the other."""
    pairs = set(zip(first.cells, second.cells, strict=True))
    return len(pairs) == len(set(first.cells)) == len(set(second.cells))


def is_numeric(column: Column) -> bool:
    """Whether there is a number in every cell that is filled, and there are some."""
    return any(column.cells) and all(_NUMBER.fullmatch(cell) for cell in set(column.cells) - {""})


def is_counter(column: Column) -> bool:
    """Whether a column could be the rows' numbers, of which some may have been filtered out."""
    distinct = set(column.cells)
    return len(distinct) == len(column.cells) and all(map(_WHOLE.fullmatch, distinct))


def listed(columns: Sequence[Column]) -> str:
    """Columns, for a message."""
    return some([f'"{column.name[:40]}"' for column in columns], SHOWN)


def option(role: str, column: Column) -> str:
    """What to type so that a column is taken for a role."""
    return f"--column {shlex.quote(f'{role}={column.name}')}"
