"""The one CSV reader and writer."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from unicodedata import normalize

from hybrid.errors import HybridError
from hybrid.files import StrPath, write_text
from hybrid.formats import columns as roles
from hybrid.formats.grid import FORMULA, Column, Grid, read_grid
from hybrid.formats.names import spelt

Aliases = Mapping[str, Sequence[str]]

_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")
_WHOLE_FLOAT = re.compile(r"(-?(?:0|[1-9]\d*))[.,]00?")
_WHOLE_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?P<mark>[., '])\d{3}((?P=mark)\d{3})*")
_GROUPED = re.compile(rf"{_WHOLE_GROUPED.pattern}(?P<fraction>(?!(?P=mark))[.,]\d+)?")
_FRACTION = re.compile(r"^-?[\d., ']*\d([.,])\d+(?= ?%?$)", re.M)
_NAMING = ("image", "video", "label", "prediction", "group", "track", "tracks", "type", "zone")
_VAGUE = ("id", "name")
"""Names that give way to any other."""
_OF_A_BOX = frozenset(
    {"conf", "confidence", "score", "prob", "probability", "visibility", "visible", "occluded"}
    | {"truncated", "outside", "lost", "generated", "interpolated", "keyframe", "color", "colour"}
    | {"w", "h", "width", "height", "area", "speed", "time", "timestamp", "fps"}
)
"""Words in the names of columns that describe a row, and so divide no table."""


@dataclass(frozen=True)
class Table:
    """The wanted columns of a CSV file, as text. An optional one that it lacks is absent."""

    path: StrPath
    columns: Mapping[str, list[str]]
    lines: list[int]
    """The line on which each row ends."""
    separator: str = ","
    others: Sequence[Column] = ()
    """The columns that were not asked for."""

    @classmethod
    def of(cls, grid: Grid, chosen: Mapping[str, Column]) -> "Table":
        """The table in which each role has its chosen column."""
        cells = {role: list(column.cells) for role, column in chosen.items()}
        others = [column for column in grid.columns if column not in chosen.values()]
        return cls(grid.path, cells, grid.lines, grid.separator, others)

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

    def names(self, column: str) -> list[str]:
        """As `texts`, for classes and ids, each as `plain_name` spells it."""
        plain = {cell: plain_name(cell) for cell in set(self.texts(column))}
        return [plain[cell] for cell in self.columns[column]]

    def numbers(self, column: str) -> list[float]:
        """A column of finite numbers."""
        return [self.number(row, column) for row in range(len(self))]

    def integers(self, column: str) -> list[int]:
        """A column of whole numbers, which a spreadsheet may have saved as 3.0 or 1,500."""
        cells = self.columns[column]
        # With three decimal places, every one would end in 000.
        grouped = not all(cell[-4:] in (",000", ".000") for cell in cells)
        numbers = [
            float(re.sub("[.,]", "", cell))
            if grouped and cell[-4:-3] in (",", ".") and _WHOLE_GROUPED.fullmatch(cell)
            else self.number(row, column)
            for row, cell in enumerate(cells)
        ]
        for row, number in enumerate(numbers):
            if not number.is_integer():
                raise self.error(row, f"the {column} {number} is not a whole number.")
        return list(map(int, numbers))

    def number(self, row: int, column: str) -> float:
        """One cell as a finite number: 0.5, 0,5, 1,200.5 or 50%."""
        cell = self.columns[column][row]
        try:
            number = float(cell)
        except ValueError:
            number = self._spelt_number(row, column)
        else:
            if cell[-4:-3] == "." and self._decimal_marks == {","}:
                number = self._spelt_number(row, column)
        if not math.isfinite(number):
            cause = f'"{cell}" is not a number' if cell else "is empty"
            raise self.error(row, f"the {column} {cause}.")
        return number

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those in the numbers that have only one reading."""
        texts = ["\n".join(cells) for role, cells in self.columns.items() if role not in _NAMING]
        found = (match for text in texts for match in _FRACTION.finditer(text))
        commas = any("," in text for text in texts)
        return {m[1] for m in found if not _WHOLE_GROUPED.fullmatch(m[0])} if commas else {"."}

    def _spelt_number(self, row: int, column: str) -> float:
        cell = self.columns[column][row]
        digits = normalize("NFKC", cell).removesuffix("%").strip().replace("\N{MINUS SIGN}", "-")
        if parts := _GROUPED.fullmatch(digits):
            mark = parts["mark"]
            if mark in ".," and digits.count(mark) == 1 and not parts["fraction"]:
                # Semicolons separate cells where the comma is the decimal mark.
                marks = self._decimal_marks or ({","} if self.separator == ";" else set())
                if len(marks) != 1:
                    raise self.error(
                        row,
                        f'the comma in the {column} "{cell}" could mark thousands or decimals. '
                        f"Write {digits.replace(',', '')} or {digits.replace(',', '.')}.",
                    )
                mark = "" if mark in marks else mark
            digits = digits.replace(mark, "")
        try:
            return float(digits.replace(",", ".")) / (100 if cell.endswith("%") else 1)
        except ValueError:
            return math.nan

    def error(self, row: int, cause: str) -> HybridError:
        """The error to raise about a row, counted from 0."""
        return HybridError(f"{self.path}:{self.lines[row]}: {cause}")

    def divided(self, role: str, unique: Sequence[str]) -> "Table":
        """This table, with the column that divides it into videos or the like, if it has one.

        Within a part, no two rows agree in all of `unique`. A column of an unknown name is taken
        if rows would clash without it. If it only may divide them, the user must say.
        """
        if role in self or "" in roles.named(role):
            return self
        keys = list(zip(*(self.columns[name] for name in unique), strict=True))
        possible = [
            column
            for column in self.others
            if 1 < len(set(column.cells)) <= len(self) / 2
            and not roles.words(column.name) & _OF_A_BOX
        ]
        distinct = len(set(zip(*self.columns.values(), strict=True)))
        if len(set(keys)) < distinct:
            found = [c for c in possible if len(set(zip(keys, c.cells, strict=True))) >= distinct]
            if found and all(roles.in_step(found[0], other) for other in found):
                return replace(self, columns={**self.columns, role: roles.in_words(found)[0].cells})
        else:
            found = [
                column
                for column in possible
                if _in_blocks(column.cells)
                and not any(roles.in_step(column, Column(*read)) for read in self.columns.items())
            ]
        if found or roles.named(role):
            column = (found or self.others or [Column("NAME", [])])[0]
            raise HybridError(
                f"{self.path}: there is no column {' or '.join(roles.named(role) or [role])}. "
                f"If {roles.listed(found or [column])} tells one {role} from another, add "
                f"{roles.option(role, column)}. If all is one {role}, add --column {role}=."
            )
        return self


def read_table(
    path: StrPath,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Aliases | None = None,
) -> Table:
    """Read named columns from a CSV file, which may be gzipped.

    A column is the one that the user named for it, or else that with its own name, or else with
    one of its `aliases`. Case and order do not count, and two that differ are an error.
    """

    def is_header(cells: list[str]) -> bool:
        keys = set(map(roles.key, cells))
        return all(
            keys.intersection(map(roles.key, (r, *roles.named(r), *(aliases or {}).get(r, ()))))
            for r in required
        )

    grid = read_grid(path, is_header)
    return Table.of(grid, choose(grid, required, optional, aliases or {}))


def choose(
    grid: Grid, required: Sequence[str], optional: Sequence[str], aliases: Aliases
) -> dict[str, Column]:
    """The column for each role, by its name."""
    wanted = [*required, *(role for role in optional if roles.named(role) != ("",))]
    chosen = {r: c for r in wanted if (c := roles.given(grid, r, required=r in required))}
    for role in wanted:
        own = [column for column in roles.called(grid, [role]) if column not in chosen.values()]
        if own and role not in chosen:
            chosen[role] = roles.only(grid, role, own)
    options = {r: roles.called(grid, aliases.get(r, ())) for r in wanted if r not in chosen}
    for role in sorted(options, key=lambda role: len(options[role])):
        free = [column for column in options[role] if column not in chosen.values()]
        found = [column for column in free if roles.key(column.name) not in _VAGUE] or free
        if role in required:
            chosen[role] = roles.only(grid, role, roles.in_words(found or options[role]))
        elif found:
            chosen[role] = roles.only(grid, role, roles.in_words(found))
    return {role: chosen[role] for role in wanted if role in chosen}


def plain_name(cell: str) -> str:
    """A class or an id in one spelling. pandas writes 1 as 1.0 where its column has a gap."""
    whole = _WHOLE_FLOAT.fullmatch(cell)
    return whole[1] if whole else spelt(cell)


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file atomically. Text that a spreadsheet would run gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow([_guard(cell) if isinstance(cell, str) else cell for cell in row])
    write_text(path, text.getvalue())


def _in_blocks(cells: Sequence[str]) -> bool:
    return sum(1 for _ in groupby(cells)) == len(set(cells))


def _guard(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text
