"""A CSV file as cells under a header, however it was saved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_text

SEPARATORS = ",;\t| "
HEADER_WITHIN = 50
"""Rows of titles and comments that may stand above the header."""
FORMULA = re.compile(r"'*[=+\-@\s]")
"""How a cell begins that a spreadsheet would run, or that stands for such a cell."""

_END = "\uffff"
Row = tuple[int, list[str]]
"""The line on which a row ends, and its cells."""


@dataclass(frozen=True, eq=False)
class Column:
    """A column's name in the header, and its cells."""

    name: str
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """Every column of a file. Without a header, they are named 1, 2 and so on."""

    path: StrPath
    columns: list[Column]
    header_line: int
    lines: list[int]
    separator: str

    def error(self, cause: str) -> HybridError:
        """The error to raise about the columns."""
        return HybridError(f"{self.path}:{self.header_line}: {cause}")


def read_grid(
    path: StrPath,
    is_header: Callable[[list[str]], bool],
    is_data: Callable[[Sequence[list[str]]], bool] = lambda rows: False,
    separators: str = SEPARATORS,
) -> Grid:
    """The columns under the first row that `is_header`, which also settles the separator.

    Failing that, the table begins at the first row that is as wide as most. That row is its
    header, unless `is_data` says of the first rows that there is none.
    """
    text = read_text(path)
    starts: dict[str, list[Row]] = {}
    for separator in separators:
        rows, start = _rows(text, separator, path), starts.setdefault(separator, [])
        header = None
        # Quotes that are broken under one separator can be sound under the next.
        with suppress(HybridError):
            for row in islice(rows, HEADER_WITHIN):
                # Any sentence has spaces, so they are tried only where the first line has no other.
                if is_header(row[1]) and (separator != " " or not _has_separator(starts)):
                    header = row
                    break
                start.append(row)
        if header:
            return _body(path, header, rows, separator)
    if _has_separator(starts):
        starts.pop(" ", None)
    separator = max(starts, key=lambda separator: _usual_width(starts[separator])[1])
    width, _ = _usual_width(starts[separator])
    rows = _rows(text, separator, path)
    first = next((row for row in rows if _width(row[1]) >= width and not _is_comment(row[1])), None)
    if first is None:
        raise HybridError(f"{path}: needs a header and rows, but it is empty.")
    if is_data([cells for line, cells in starts[separator] if line >= first[0]] or [first[1]]):
        numbers = [str(place) for place in range(1, len(first[1]) + 1)]
        return _body(path, (first[0], numbers), chain([first], rows), separator)
    return _body(path, first, rows, separator)


def _has_separator(starts: dict[str, list[Row]]) -> bool:
    """Whether something other than the space divides most of the first rows."""
    return any(2 * _usual_width(rows)[1] > len(rows) for s, rows in starts.items() if s != " ")


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest width of those above 1, and how many rows are at least as wide."""
    widths = Counter(width for _, cells in rows if (width := _width(cells)) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    return usual, sum(count for width, count in widths.items() if width >= usual)


def _width(cells: list[str]) -> int:
    return max(place for place, cell in enumerate(cells, 1) if cell.strip())


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("#", "```", "sep=")) and not "".join(cells[1:])


def _rows(text: str, separator: str, path: StrPath) -> Iterator[Row]:
    # The csv module lets an open quote swallow the rest of the file; then it swallows this too.
    lines = io.StringIO(f"{text}\n{_END}", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 0
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise csv.Error("a quotation mark is never closed")
            line = reader.line_num
            if "".join(cells).strip():
                yield line, cells
    except csv.Error as error:
        raise HybridError(f"{path}:{line + 1}: {error}.") from error


def _body(path: StrPath, header: Row, rows: Iterator[Row], separator: str) -> Grid:
    header_line, names = header
    columns = [Column(_text(name), []) for name in names]
    appends, width, lines = [column.cells.append for column in columns], len(names), []
    for line, cells in rows:
        if (cells == names and line != header_line) or _is_comment(cells):
            continue
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise HybridError(
                    f"{path}:{line}: {len(cells)} cells, but the header has {width}. "
                    f"Put quotation marks round a cell that contains {separator!r}."
                )
            cells += [""] * width
        lines.append(line)
        for append, cell in zip(appends, cells, strict=False):
            append(_text(cell))
    used = [column for column in columns if column.name or any(column.cells)]
    return Grid(path, used, header_line, lines, separator)


def _text(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell, 1) else cell
