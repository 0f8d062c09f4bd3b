"""Choosing, ordering and paging the images."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from urllib.parse import urlencode

PAGE = 48


@dataclass(frozen=True, slots=True)
class Item:
    """One image. A request names it by `index`, never by its path."""

    index: int
    path: Path
    prediction: str
    probability: float
    truth: str | None = None
    given: bool = False
    """It was named on the command line."""

    @property
    def wrong(self) -> bool:
        """Whether the model and the label differ."""
        return self.truth not in (None, self.prediction)


@dataclass(frozen=True, slots=True)
class View:
    """A tab of the gallery."""

    title: str
    holds: Callable[[Item, str], bool]
    """Of an image, and its class under the correction."""
    needs: frozenset[str] = frozenset()
    """Without these it would be empty, or the same as another."""


VIEWS = {
    "all": View("All", lambda item, after: True),
    "given": View("Your images", lambda item, after: item.given, frozenset({"given"})),
    "errors": View("Model errors", lambda item, after: item.wrong, frozenset({"labels"})),
    "changed": View("Changed", lambda item, after: after != item.prediction, frozenset({"rules"})),
    "fixed": View(
        "Fixed",
        lambda item, after: item.prediction != item.truth == after,
        frozenset({"labels", "rules"}),
    ),
    "broken": View(
        "Broken",
        lambda item, after: item.prediction == item.truth != after,
        frozenset({"labels", "rules"}),
    ),
    "wrong": View(
        "Still wrong",
        lambda item, after: item.wrong and after != item.truth,
        frozenset({"labels", "rules"}),
    ),
}
ORDERS: dict[str, tuple[str, Callable[[Item], tuple[float, int]]]] = {
    "name": ("By name", lambda item: (not item.given, item.index)),
    "unsure": ("Least sure first", lambda item: (item.probability, item.index)),
    "sure": ("Surest first", lambda item: (-item.probability, item.index)),
}


@dataclass(frozen=True, slots=True)
class Selection:
    """The filters and the order, as they stand in an address."""

    show: str = "all"
    label: str = ""
    """The predicted class."""
    find: str = ""
    """A part of the file's name."""
    order: str = "name"

    def items(self, items: Sequence[Item], after: Sequence[str]) -> list[Item]:
        """Those that pass, in order; `after` has each one's class under the correction."""
        return sorted(self._passing(items, after), key=self.key)

    def count(self, items: Sequence[Item], after: Sequence[str]) -> int:
        """How many pass."""
        return len(self._passing(items, after))

    def _passing(self, items: Sequence[Item], after: Sequence[str]) -> list[Item]:
        holds, find = VIEWS.get(self.show, VIEWS["all"]).holds, self.find.strip().casefold()
        return [
            item
            for item in items
            if holds(item, after[item.index])
            and self.label in ("", item.prediction)
            and (not find or find in item.path.name.casefold())
        ]

    def key(self, item: Item) -> tuple[float, int]:
        """Where an image belongs in the order, even if it no longer passes."""
        return ORDERS.get(self.order, ORDERS["name"])[1](item)

    def changed(self) -> dict[str, str]:
        """The settings that are not the defaults."""
        defaults = {field.name: field.default for field in fields(self)}
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}

    def query(self, show: str | None = None, **more: object) -> str:
        """The end of an address that keeps this selection, or another view of it."""
        values = replace(self, show=show or self.show).changed() | more
        return f"?{urlencode(values, errors='replace')}" if values else ""
