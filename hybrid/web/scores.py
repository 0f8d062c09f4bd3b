"""Counting answers against labels. Every figure on a page comes from here, and says of how many."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hybrid.statistics import Rate
from hybrid.web.gallery import VIEWS, Item, Selection

MOST_CONFUSED = 12
"""The classes in a confusion matrix. More would not fit a page."""
EXAMPLES = 6


@dataclass(frozen=True)
class Tally:
    """The model's answers for some images, and those `after` a correction."""

    items: Sequence[Item]
    after: Sequence[str]

    @cached_property
    def _rows(self) -> Counter[tuple[str | None, str, str]]:
        pairs = zip(self.items, self.after, strict=False)
        return Counter((item.truth, item.prediction, after) for item, after in pairs)

    def _count(self, truth: str | None = None) -> tuple[Rate, Rate]:
        rows = [(row, n) for row, n in self._rows.items() if row[0] and truth in (None, row[0])]
        total = sum(n for _, n in rows)
        before, after = (sum(n for row, n in rows if row[0] == row[at]) for at in (1, 2))
        return Rate(before, total), Rate(after, total)

    @property
    def total(self) -> int:
        """How many images there are."""
        return self._rows.total()

    @property
    def changed(self) -> int:
        """How many get another class."""
        return sum(n for (_, old, new), n in self._rows.items() if old != new)

    @property
    def fixed(self) -> int:
        """How many were wrong and become right."""
        return sum(n for (truth, old, new), n in self._rows.items() if old != truth == new)

    @property
    def broken(self) -> int:
        """How many were right and become wrong."""
        return sum(n for (truth, old, new), n in self._rows.items() if old == truth != new)

    @cached_property
    def accuracy(self) -> tuple[Rate, Rate]:
        """Before and after, on the labelled images."""
        return self._count()

    @property
    def labelled(self) -> int:
        """How many have a label."""
        return self.accuracy[0].total

    @cached_property
    def by_class(self) -> dict[str, tuple[Rate, Rate]]:
        """The accuracy before and after for each label, the worst first."""
        found = {name: self._count(name) for name in {row[0] for row in self._rows if row[0]}}
        return dict(sorted(found.items(), key=lambda entry: (entry[1][0].value, entry[0])))

    @cached_property
    def confusions(self) -> Counter[tuple[str, str]]:
        """How often each label gets each answer from the model."""
        found: Counter[tuple[str, str]] = Counter()
        for (truth, old, _), n in self._rows.items():
            if truth:
                found[truth, old] += n
        return found

    @cached_property
    def confused(self) -> list[str]:
        """The classes for a matrix: of very many, those in the commonest mistakes."""
        pairs = sorted(self.confusions, key=lambda p: (p[0] == p[1], -self.confusions[p], p))
        names = list(dict.fromkeys(name for pair in pairs for name in pair))
        return sorted(names[:MOST_CONFUSED], key=str.casefold)

    def examples(self, most: int = EXAMPLES) -> list[tuple[str, str, int, list[Item]]]:
        """For each kind of change, its view, its title, its count and the first images."""
        shows = ["broken", "wrong", "fixed"] if self.labelled else []
        shows += ["changed"] * (self.changed > self.fixed + self.broken)
        found = ((show, Selection(show).items(self.items, self.after)) for show in shows)
        return [(show, VIEWS[show].title, len(its), its[:most]) for show, its in found if its]
