"""Choosing, ordering and paging the images."""

import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from hybrid.perception.classifiers import top
from hybrid.scene import Scene

PAGE = 48


@dataclass(frozen=True, slots=True)
class Item:
    """One image. A request names it by `index` or `key`, never by its path."""

    index: int
    path: Path
    key: str
    """The same after a restart, whatever other images there are."""
    scene: Scene = field(repr=False)
    scores: Mapping[str, float] = field(repr=False)
    prediction: str
    probability: float
    truth: str | None = None
    given: bool = False
    """It was named on the command line, or dropped on a page."""

    @classmethod
    def of(
        cls, index: int, path: Path, scene: Scene, scores: Mapping[str, float], **more: Any
    ) -> "Item":
        """From the model's probabilities."""
        return cls(index, path, key_of(path), scene, scores, *top(scores), **more)

    @property
    def wrong(self) -> bool:
        """Whether the model and the label differ."""
        return self.truth not in (None, self.prediction)


def key_of(path: Path) -> str:
    """What stands for a file in a request, and in the record of a saved model."""
    return hashlib.sha256(os.fsencode(path.parent.resolve() / path.name)).hexdigest()[:16]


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
    "labelled": View(
        "Labelled", lambda item, after: bool(item.truth), frozenset({"labels", "gaps"})
    ),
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
    """An image's class: its label, or else the model's answer."""
    said: str = ""
    """The model's answer."""
    word: str = ""
    """A type of object that it has."""
    find: str = ""
    """A part of the file's name."""
    order: str = "name"
    saved: int = 0
    """The saved model whose answers stand for the correction's, in place of the draft's."""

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
            for item, answer in zip(items, after, strict=False)  # An image may just have come.
            if holds(item, answer)
            and self.label in ("", item.truth or item.prediction)
            and self.said in ("", item.prediction)
            and (not self.word or any(part.type == self.word for part in item.scene.objects))
            and (not find or find in item.path.name.casefold())
        ]

    def key(self, item: Item) -> tuple[float, int]:
        """Where an image belongs in the order, even if it no longer passes."""
        return ORDERS.get(self.order, ORDERS["name"])[1](item)

    def changed(self) -> dict[str, Any]:
        """The settings that are not the defaults."""
        defaults = {field.name: field.default for field in fields(self)}
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}

    def query(self, **changes: Any) -> str:
        """The end of an address that keeps this selection, but for `changes`."""
        own = {name: changes.pop(name) for name in asdict(self) if name in changes}
        values = replace(self, **own).changed() | changes
        return f"?{urlencode(values, errors='replace')}" if values else ""
