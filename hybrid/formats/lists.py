"""Lists of names, such as a model's classes: one a line, or a column of a table."""

import re
from collections.abc import Sequence
from pathlib import Path

from hybrid.files import StrPath, read_text
from hybrid.formats import columns as roles
from hybrid.formats.grid import Column, Grid, read_grid
from hybrid.formats.names import spelt
from hybrid.formats.table import plain_name

_TITLES = frozenset(
    {"name", "names", "class", "classes", "classname", "label", "labels", "labelname"}
    | {"category", "categoryname", "displayname", "word", "words"}
)


def read_names(path: StrPath) -> list[str]:
    """The names in a text file or a CSV: in the order of their numbers, if they have any."""
    text = read_text(path)
    if Path(path).suffix.lower() not in (".csv", ".tsv") or not text.strip():
        return unnumbered([line for line in text.splitlines() if line.strip()])
    grid = read_grid(path, _is_header, lambda rows: True, separators=",;\t|")
    if not grid.lines:
        return [plain_name(column.name) for column in grid.columns]
    if grid.lines == [grid.header_line]:
        return [plain_name(column.cells[0]) for column in grid.columns if column.cells[0]]
    columns = [column for column in grid.columns if any(column.cells)]
    if len(columns) == 1:
        names = [plain_name(cell) for cell in columns[0].cells]
        headless = grid.lines[0] == grid.header_line
        return names[headless and roles.key(names[0]) in _TITLES :]
    return _numbered(grid, columns)


def unnumbered(lines: Sequence[str]) -> list[str]:
    """Lines as names, without the numbers of a list that begins "0: cat" or "0 cat"."""
    names = [spelt(line.strip()) for line in lines]
    found = [re.fullmatch(rf"{n}\s*[:,\s]\s*(.+)", name) for n, name in enumerate(names)]
    return [match[1] for match in found if match] if all(found) else names


def _is_header(cells: list[str]) -> bool:
    keys = [roles.key(cell) for cell in cells if cell.strip()]
    return len(keys) > 1 and not _TITLES.isdisjoint(keys) and not any(map(str.isdecimal, keys))


def _numbered(grid: Grid, columns: Sequence[Column]) -> list[str]:
    """The column of names, ordered by one that counts the rows from 0 or from 1."""
    rows = range(len(grid.lines))
    counts = {str(row) for row in rows}, {str(row + 1) for row in rows}
    counters = [column for column in columns if set(map(plain_name, column.cells)) in counts]
    others = [column for column in columns if column not in counters]
    titled = [column for column in others if roles.key(column.name) in _TITLES]
    if len(found := titled or others) != 1:
        raise grid.error("which column has the names? Call it name in a header row, and no other.")
    # pandas puts the rows' own numbers first, in a column with no name.
    places = [int(plain_name(cell)) for cell in counters[-1].cells] if counters else rows
    return [plain_name(found[0].cells[row]) for row in sorted(rows, key=places.__getitem__)]
