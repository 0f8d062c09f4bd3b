"""The one CSV reader and writer."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_text, write_text
from hybrid.formats.columns import named

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
"""Rows of titles and comments that may stand above the header."""

_END = "\uffff"
_FORMULA = re.compile(r"'*[=+\-@\s]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


@dataclass(frozen=True)
class Table:
    """The wanted columns of a CSV file, as text. An optional one that it lacks is absent."""

    path: StrPath
    columns: Mapping[str, list[str]]
    lines: list[int]
    """The line on which each row ends."""
    separator: str = ","

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def texts(self, column: str) -> list[str]:
        """A column in which no cell may be empty."""
        cells = self.columns[column]
        if "" in cells:
            raise self.error(cells.index(""), f"the {column} is empty.")
        return cells

    def numbers(self, column: str) -> list[float]:
        """A column of finite numbers."""
        return [self.number(row, column) for row in range(len(self))]

    def integers(self, column: str) -> list[int]:
        """A column of whole numbers, which a spreadsheet may have saved as 3.0."""
        numbers = self.numbers(column)
        for row, number in enumerate(numbers):
            if not number.is_integer():
                raise self.error(row, f"the {column} {number} is not a whole number.")
        return list(map(int, numbers))

    def number(self, row: int, column: str) -> float:
        """One cell as a finite number: 0.5, 0,5 or 50%."""
        cell = self.columns[column][row]
        try:
            number = float(cell)
        except ValueError:
            number = self._spelt_number(row, column)
        if not math.isfinite(number):
            cause = f'"{cell}" is not a number' if cell else "is empty"
            raise self.error(row, f"the {column} {cause}.")
        return number

    def _spelt_number(self, row: int, column: str) -> float:
        cell = self.columns[column][row]
        digits = cell.removesuffix("%").strip().replace("\N{MINUS SIGN}", "-")
        # Semicolons separate cells where the comma is the decimal mark; elsewhere it may be either.
        if self.separator != ";" and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", digits):
            raise self.error(
                row,
                f'the comma in the {column} "{cell}" could mark thousands or decimals. '
                f"Write {digits.replace(',', '')} or {digits.replace(',', '.')}.",
            )
        try:
            return float(digits.replace(",", ".")) / (100 if cell.endswith("%") else 1)
        except ValueError:
            return math.nan

    def error(self, row: int, cause: str) -> HybridError:
        """The error to raise about a row, counted from 0."""
        return HybridError(f"{self.path}:{self.lines[row]}: {cause}")


def read_table(
    path: StrPath,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Sequence[str]] | None = None,
) -> Table:
    """Read named columns from a CSV file, which may be gzipped.

    The header is the first row that names every required column, in any case and order, and it
    settles the separator. Empty rows are skipped. `aliases` gives a column's other names, best
    first; its own comes before them unless it is listed.
    """
    text = read_text(path)
    names = {name: [*(aliases or {}).get(name, ()), name] for name in (*required, *optional)}
    names = {name: given if name in given[:-1] else [name, *given] for name, given in names.items()}
    names = {name: list(named(name)) or given for name, given in names.items()}
    for separator in SEPARATORS:
        rows = _rows(text, separator, path)
        try:
            found = _header(rows, names, required)
        except HybridError:
            continue  # Quotes that are broken under one separator can be sound under the next.
        if found:
            return _body(path, rows, *found, separator)
    first = next((line.strip() for line in io.StringIO(text, None) if line.strip()), None)
    raise HybridError(
        f"{path}: needs a header row with the columns {','.join(required)}, but "
        + (f"it starts with {first[:80]!r}." if first else "it is empty.")
    )


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file atomically. Text that a spreadsheet would run gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow([_guard(cell) if isinstance(cell, str) else cell for cell in row])
    write_text(path, text.getvalue())


Row = tuple[int, list[str]]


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


def _header(
    rows: Iterator[Row], names: Mapping[str, Sequence[str]], required: Sequence[str]
) -> tuple[Row, dict[str, list[int]]] | None:
    for line, cells in islice(rows, HEADER_WITHIN):
        keys = [_key(cell) for cell in cells]
        places = {}
        for name, spellings in names.items():
            if key := next((key for key in map(_key, spellings) if key in keys), None):
                places[name] = [place for place, other in enumerate(keys) if other == key]
        if all(name in places for name in required):
            return (line, cells), places
    return None


def _body(
    path: StrPath, rows: Iterator[Row], header: Row, places: dict[str, list[int]], separator: str
) -> Table:
    for name, found in places.items():
        if len(found) > 1:
            raise HybridError(f"{path}:{header[0]}: two columns are named {name}.")
    width = len(header[1])
    columns: dict[str, list[str]] = {name: [] for name in places}
    wanted = [(columns[name].append, found[0]) for name, found in places.items()]
    lines = []
    for line, cells in rows:
        if cells == header[1] or (cells[0].startswith("#") and not "".join(cells[1:])):
            continue
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise HybridError(
                    f"{path}:{line}: {len(cells)} cells, but the header has {width}. "
                    f"Put quotation marks round a cell that contains {separator!r}."
                )
            cells += [""] * width
        lines.append(line)
        for append, place in wanted:
            cell = cells[place].strip()
            append(_unguard(cell) if cell[:1] == "'" else cell)
    return Table(path, columns, lines, separator)


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def _unguard(text: str) -> str:
    return text[1:] if _FORMULA.match(text, 1) else text
