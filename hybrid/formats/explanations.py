"""True explanations, against which a recogniser's are scored: label,type_a,type_b,before,after."""

import re
from collections import defaultdict
from itertools import product

from hybrid.files import StrPath
from hybrid.formats.table import read_table

_CONNECTED = ("po", "pp", "ppi")
MEANINGS = {
    **{state: (state,) for state in ("dc", *_CONNECTED)},
    **dict.fromkeys(("apart", "disconnected", "not_holding", "not_contacting"), ("dc",)),
    **dict.fromkeys(("connected", "contacting", "holding", "touching"), _CONNECTED),
    **dict.fromkeys(("separate", "not_containing", "outside"), ("dc", "po")),
    "overlapping": ("po",),
    "inside": ("pp",),
    "containing": ("ppi",),
}
"""The states of RCC-4 that each word for a relation allows."""

Change = tuple[tuple[str, str], tuple[str, str]]
"""Two types, and the RCC-4 states before and after."""


def read_explanations(path: StrPath) -> dict[str, set[Change]]:
    """For each action, the changes that truly explain it."""
    table = read_table(path, ["label", "type_a", "type_b", "before", "after"])

    def states(row: int, column: str) -> tuple[str, ...]:
        word = table.columns[column][row]
        if meaning := MEANINGS.get(re.sub(r"[\s-]+", "_", word.lower())):
            return meaning
        raise table.error(row, f'"{word}" is none of the relations {", ".join(MEANINGS)}.')

    truth = defaultdict(set)
    rows = zip(*map(table.names, ("label", "type_a", "type_b")), strict=True)
    for row, (label, first, second) in enumerate(rows):
        for change in product(states(row, "before"), states(row, "after")):
            truth[label].add(((first, second), change))
    return dict(truth)
