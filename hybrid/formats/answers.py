"""Tables with a class for each image or video: which columns hold the name, truth and answer."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from unicodedata import normalize

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats import columns as roles
from hybrid.formats.grid import Column, Grid, read_grid
from hybrid.formats.names import is_media_name, stem
from hybrid.formats.table import Aliases, Table, choose, plain_name
from hybrid.notes import note, some

SAMPLE = 1000
"""The rows that tell whether a column holds scores."""

_NAME = re.compile(
    r"(image|img|im|photo|picture|pic|scene|video|vid|clip|file|f|)(id|name|path|file|filename|"
    r"filepath|url)?"
)
_CLASS = re.compile(r"(label|class|category|target)(s|es)?(id|idx|index|name)?|y|action")
_VAGUE = {"id", "name", "url", "f"}
_ROW_NUMBERS = re.compile(r"(unnamed\d*|index|idx|row|no|nr|n|)")
_TRUE = {"true", "truth", "gt", "actual", "groundtruth", "truelabel", "ytrue", "expected", "gold"}
_PREDICTED = re.compile(r"y?pred.*|y?hat|guess.*|outputs?|infer.*|estimat.*|answer|argmax")
_RUNNER_UP = re.compile(r"top[ _-]?[2-9]", re.I)
_LIKELIHOOD = re.compile(r"prob(as?|s|abilit(y|ies))?|conf(idences?)?|scores?|p|likelihood|softmax")
_BOOKKEEPING = frozenset(
    {"split", "set", "subset", "fold", "kfold", "partition", "usage", "valid", "train", "test"}
    | {"width", "height", "size", "date", "time", "timestamp", "note", "notes", "comment"}
    | {"comments", "remark", "remarks", "annotator", "correct", "loss", "group"}
    | {"fps", "duration", "frames", "description", "license", "licence", "source", "ms", "seconds"}
)
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL"}
"""What pandas, R, Excel and databases write for no value."""
_PREFIX = re.compile(
    r"^(pred\w*?[_ ])?(prob[a-z]*|conf[a-z]*|score|logits?|pred[a-z]*|p)[_ .:-]+", re.I
)


def read_label_table(
    path: StrPath,
    *,
    of: str = "image",
    names: Iterable[StrPath] = (),
    optional: Sequence[str] = (),
    aliases: Aliases | None = None,
    classes: Sequence[str] = (),
) -> Table:
    """The columns `of` and "label", which is empty where a row has none, and `optional` ones.

    `names`, those of the images or videos at hand, help to tell which column names them.
    Labels are `spelt_as` a model's `classes`.
    """
    grid, name = _open(path, of, names, "label")
    more = choose(grid, (), optional, aliases or {})
    rest = [column for column in grid.columns if column not in (name, *more.values())]
    label = roles.given(grid, "label") or _true_column(grid, rest)
    table = Table.of(grid, {of: name, "label": _classes(grid, label, classes), **more})
    if blank := [cell for cell, text in zip(name.cells, label.cells, strict=True) if _gap(text)]:
        note(f"{path}: the label is empty for {len(blank):,} of {len(table):,}: {some(blank)}.")
    return table


def read_prediction_table(
    path: StrPath, *, of: str = "image", names: Iterable[StrPath] = ()
) -> Table:
    """The columns `of`, "prediction" and perhaps "probability".

    A file with a column for each class becomes a row for each name and class.
    """
    grid, name = _open(path, of, names, "prediction")
    truth = roles.given(grid, "label", required=False)
    stated = roles.given(grid, "probability", required=False)
    rest = [column for column in grid.columns if column not in (name, truth, stated)]
    spread = [] if stated else _class_scores(rest)
    rest = [column for column in rest if column not in spread]
    answer = roles.given(grid, "prediction") or _predicted_column(grid, rest, spread)
    if answer is None:
        return _lengthened(grid, of, name, spread)
    chosen = {of: name, "prediction": _classes(grid, answer)}
    by_class = {_class_of(column): column.cells for column in spread}
    if by_class.keys() >= set(chosen["prediction"].cells):
        own = [by_class[cell][row] for row, cell in enumerate(chosen["prediction"].cells)]
        stated = Column("probability", own)
    elif not stated and "" not in roles.named("probability"):
        found = [c for c in rest if c is not answer and any(c.cells) and _is_likelihood(c)]
        found = [column for column in found if not _is_true(column.name)]
        found = [c for c in roles.called(grid, ["probability"]) if c in found] or found
        stated = roles.only(grid, "probability", found) if found else None
        if stated and not roles.named("prediction"):
            _refuse_scored_truth(grid, answer, stated)
    return Table.of(grid, chosen | ({"probability": stated} if stated else {}))


def spelt_as(label: str, classes: Sequence[str]) -> str:
    """The one of `classes` that `label` differs from only in case, or as 1 does from 1.0."""
    alike = _spellings(tuple(classes)).get(_class_key(label), [])
    return alike[0] if len(alike) == 1 else label


@lru_cache(maxsize=4)
def _spellings(classes: tuple[str, ...]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in classes:
        found.setdefault(_class_key(name), []).append(name)
    return found


def _class_key(name: str) -> str:
    return normalize("NFKC", plain_name(name)).casefold().rstrip(".")


def _open(path: StrPath, of: str, names: Iterable[StrPath], role: str) -> tuple[Grid, Column]:
    """The file's columns, and that which names the images or videos."""
    keys = {_name_key(name) for name in names}
    told = {roles.key(name) for wanted in (of, role) for name in roles.named(wanted)}

    def is_name(cell: str) -> bool:
        return bool(key := roles.key(cell)) and (key in told or bool(_NAME.fullmatch(key)))

    def is_header(cells: list[str]) -> bool:
        others = [cell for cell in cells if not _NAME.fullmatch(roles.key(cell))]
        classes = (roles.key(cell) in told or _is_class(cell) for cell in others)
        return any(classes) and any(map(is_name, cells)) and not any(map(is_media_name, cells))

    def is_data(rows: Sequence[list[str]]) -> bool:
        first = [cell.strip() for cell in rows[0]]
        if any(map(is_media_name, first)):
            return True
        if any((is_name(cell) and not cell.isdecimal()) or _is_class(cell) for cell in first):
            return False
        below = (zip(first, row, strict=False) for row in rows[1:])
        return _name_key(first[0]) in keys or any(a == b != "" for row in below for a, b in row)

    grid = read_grid(path, is_header, is_data)
    if not grid.lines:
        raise HybridError(f"{path}: there are no rows under the header.")
    kept = [c for c in grid.columns if roles.key(c.name) in told or not _RUNNER_UP.match(c.name)]
    grid = replace(grid, columns=kept)
    return grid, roles.given(grid, of) or _name_column(grid, of, keys)


def _name_column(grid: Grid, of: str, keys: set[str]) -> Column:
    """By what the cells match, then by what they look like, and last by the header."""

    def is_titled(column: Column) -> bool:
        return bool(key := roles.key(column.name)) and bool(_NAME.fullmatch(key))

    def has_files(column: Column) -> bool:
        return 2 * sum(map(is_media_name, column.cells)) > len(column.cells)

    def may_name(column: Column) -> bool:
        if is_titled(column) or has_files(column):
            return True
        if _is_class(column.name) or _is_row_number(column) or _is_fraction(column):
            return False
        return 10 * len(set(column.cells)) >= 9 * len(column.cells) and not _is_aside(column)

    found = [column for column in grid.columns if may_name(column)]
    found = found or [column for column in grid.columns if _is_row_number(column)]
    matches = {c: len(keys.intersection(map(_name_key, c.cells))) for c in found} if keys else {}
    most = max(matches.values(), default=0)

    def may_count_rows(column: Column) -> bool:
        if not roles.is_counter(column):
            return False
        # With no column called a class, the other candidate is needed as that.
        spare = any(_is_class(other.name) for other in grid.columns)
        return bool(most) or (spare and max(map(int, column.cells)) <= len(column.cells))

    tests = (
        # Row numbers match numbered images by accident, and may match more than the names do.
        lambda c: not most or matches[c] > most / 2 or (matches[c] and not roles.is_counter(c)),
        has_files,
        lambda c: roles.key(c.name) == of,
        lambda c: is_titled(c) and roles.key(c.name) not in _VAGUE,
        lambda c: is_titled(c) and not may_count_rows(c),
    )
    for test in tests:
        found = [column for column in found if test(column)] or found
    if len({tuple(map(_name_key, column.cells)) for column in found}) == 1:
        return max(found, key=lambda column: len(column.cells[0]))  # The one with the folders.
    return roles.only(grid, of, found)


def _true_column(grid: Grid, rest: list[Column]) -> Column:
    answers = [c for c in rest if _is_predicted(c.name) or _is_likelihood(c)]
    rest = [column for column in rest if column not in answers]
    found = [column for column in rest if _is_true(column.name)] or _titled(grid, rest)
    if not found:
        found = _untitled(rest)
        flags = [c for c in rest if _is_flag(c) and not _is_row_number(c)]
        if all(column in flags for column in found):
            # A class may well be called "train" or "group".
            for columns in (flags, [column for column in flags if not _is_aside(column)]):
                if len(columns) > 1 and (label := _one_hot(grid, columns)):
                    return label
    return roles.only(grid, "label", roles.in_words(found))


def _one_hot(grid: Grid, columns: list[Column]) -> Column | None:
    """The name of the column that is set in each row, unless some row has two."""
    labels = []
    for line, *cells in zip(grid.lines, *(column.cells for column in columns), strict=True):
        if odd := [cell for cell in cells if cell and _flag(cell) is None]:
            raise HybridError(f'{grid.path}:{line}: "{odd[0]}" should be 0 or 1.')
        hot = [column.name for column, cell in zip(columns, cells, strict=True) if _flag(cell)]
        if len(hot) > 1:
            return None
        labels.append("".join(hot))
    return Column("label", labels)


def _predicted_column(grid: Grid, rest: list[Column], spread: list[Column]) -> Column | None:
    """None where the scores of the classes give the answer."""
    rest = [column for column in rest if not _is_true(column.name) and not _is_likelihood(column)]
    found = [column for column in rest if _is_predicted(column.name) and not _is_aside(column)]
    found = [column for column in found if not is_media_name(column.cells[0])]
    found = [*roles.in_words([column for column in found if not _is_fraction(column)] or found)]
    if not found:
        titled, others = _titled(grid, rest), _untitled(rest)
        classes = {plain_name(cell) for column in titled for cell in column.cells}
        if spread and classes <= set(map(_class_of, spread)):
            return None
        others = [column for column in others if column not in titled]
        # Beside the true class under its usual name, the answer may have any name.
        rivals = [
            column
            for column in (*others, *spread)
            if column in spread or classes & {_class_of(column), *map(plain_name, column.cells)}
            if titled and column.cells != titled[0].cells and not roles.is_counter(column)
        ]
        found = [*roles.in_words(titled or others), *rivals]
        others = [c for c in others if not (_is_class(c.name) and roles.in_step(c, found[0]))]
        if titled and len(found) == 1 and others:
            note(
                f'{grid.path}: taking "{found[0].name}" for the model\'s answer, and ignoring '
                f"{roles.listed(others)}. If that is wrong, add --column prediction=NAME."
            )
    answer = roles.only(grid, "prediction", found)
    if _is_fraction(answer):
        raise grid.error(
            f'the column "{answer.name}" holds scores, not classes. Add a column with the '
            f"predicted class, or if these are classes, {roles.option('prediction', answer)}."
        )
    return answer


def _refuse_scored_truth(grid: Grid, answer: Column, scores: Column) -> None:
    """Of two classes, the predicted one is the likelier. A true label need not be."""
    if _is_predicted(answer.name) or (answer.name, scores.name) == ("label", "probability"):
        return
    numbers = map(_number, scores.cells)
    rows = zip(map(plain_name, answer.cells), numbers, strict=True)
    sides = {(label, number < 0.5) for label, number in rows if number is not None}
    if {label for label, _ in sides} == {"0", "1"} and ("0", True) in sides and len(sides) > 2:
        raise grid.error(
            f'"{answer.name}" may be the true class, as "{scores.name}" disagrees with it. Add a '
            f"column with the predicted class, or else {roles.option('prediction', answer)}."
        )


def _titled(grid: Grid, rest: list[Column]) -> list[Column]:
    """The columns that are called "label", or else "class" and the like."""
    exact = [column for column in roles.called(grid, ["label"]) if column in rest]
    return exact or [column for column in rest if _CLASS.fullmatch(roles.key(column.name))]


def _untitled(rest: list[Column]) -> list[Column]:
    """The columns that may hold classes, whatever they are called."""

    def is_other(column: Column) -> bool:
        names = (key := roles.key(column.name)) not in ("", "name") and _NAME.fullmatch(key)
        tests = (_is_aside, _is_row_number, _is_fraction)
        return bool(names) or is_media_name(column.cells[0]) or any(t(column) for t in tests)

    return [column for column in rest if any(column.cells) and not is_other(column)]


def _class_scores(rest: list[Column]) -> list[Column]:
    """The columns that each hold the probability of one class, if the file has such."""
    scores = [
        c for c in rest if _is_fraction(c) or (_is_flag(c) and _number(c.cells[0]) is not None)
    ]
    scores = [c for c in scores if not _is_row_number(c) and not _is_class(_class_of(c))]
    scores = [c for c in scores if not _LIKELIHOOD.fullmatch(roles.key(c.name))]
    marked = [column for column in scores if _PREFIX.match(column.name)]
    scores = marked if len(marked) > 1 else scores
    alone = all(column in scores or not _is_class(column.name) for column in rest)
    return scores if len(scores) > 1 and (alone or sum(map(_is_fraction, scores)) > 1) else []


def _lengthened(grid: Grid, of: str, name: Column, spread: list[Column]) -> Table:
    columns: dict[str, list[str]] = {of: [], "prediction": [], "probability": []}
    classes, lines = list(map(_class_of, spread)), []
    for line, image, *cells in zip(grid.lines, name.cells, *(c.cells for c in spread), strict=True):
        columns[of] += [image] * len(cells)
        columns["prediction"] += classes if any(cells) else [""] * len(cells)
        columns["probability"] += cells
        lines += [line] * len(cells)
    return Table(grid.path, columns, lines, grid.separator)


def _classes(grid: Grid, column: Column, known: Sequence[str] = ()) -> Column:
    spelt = {cell: "" if _gap(cell) else plain_name(cell) for cell in dict.fromkeys(column.cells)}
    spelt = {cell: name and spelt_as(name, known) for cell, name in spelt.items()}
    first: dict[str, str] = {}
    # Beside a model, its classes say which spellings count.
    for name in () if known else dict.fromkeys(spelt.values()):
        if (other := first.setdefault(_class_key(name), name)) != name and name and other:
            note(f'{grid.path}: "{other}" and "{name}" are spelt apart, and count as two classes.')
    return replace(column, cells=[spelt[cell] for cell in column.cells])


def _class_of(scores: Column) -> str:
    return plain_name(_PREFIX.sub("", scores.name))


def _name_key(name: StrPath) -> str:
    return plain_name(stem(name)).casefold().lstrip("0")


def _gap(cell: str) -> bool:
    return cell in _MISSING


def _is_class(name: str) -> bool:
    return bool(_CLASS.fullmatch(roles.key(name))) or _is_true(name) or _is_predicted(name)


def _is_true(name: str) -> bool:
    return bool(roles.words(name) & _TRUE)


def _is_predicted(name: str) -> bool:
    # "predator" is a class.
    words = {word for word in roles.words(name) if not word.startswith("preda")}
    return any(map(_PREDICTED.fullmatch, words)) or roles.key(name).startswith("top1")


def _is_likelihood(column: Column) -> bool:
    return any(map(_LIKELIHOOD.fullmatch, roles.words(column.name)))


def _is_aside(column: Column) -> bool:
    return bool(roles.words(column.name) & _BOOKKEEPING)


def _is_row_number(column: Column) -> bool:
    return bool(_ROW_NUMBERS.fullmatch(roles.key(column.name))) and roles.is_counter(column)


def _is_flag(column: Column) -> bool:
    """Whether most cells say yes or no. One that does not is then reported, not read around."""
    filled = [cell for cell in column.cells if cell]
    return 2 * sum(_flag(cell) is not None for cell in filled) > len(filled)


@lru_cache(maxsize=256)
def _flag(cell: str) -> bool | None:
    number = {"true": 1, "false": 0}.get(cell.lower(), _number(cell))
    return bool(number) if number in (0, 1) else None


def _is_fraction(column: Column) -> bool:
    """Whether most cells are numbers from 0 to 1, or percentages, and not all are whole."""
    filled = [cell for cell in column.cells[:SAMPLE] if cell]
    numbers = [n for n in map(_number, filled) if n is not None and 0 <= n <= 1]
    return 2 * len(numbers) > len(filled) and any(0 < number < 1 for number in numbers)


def _number(cell: str) -> float | None:
    with suppress(ValueError):
        return float(cell.replace(",", ".").removesuffix("%")) / (100 if "%" in cell else 1)
    return None
