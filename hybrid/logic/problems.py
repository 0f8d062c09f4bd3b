"""The problems of Popper, Aleph and cplint. The reading is in prolog/hybrid/facts/problems."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hybrid.files import StrPath
from hybrid.logic.bridge import Raw, call
from hybrid.logic.rules import Rules
from hybrid.notes import note
from hybrid.scene import Part, Scene

_EXAMPLES = re.compile(rb"^\s*(begin\(model\(|output\(|:-\s*begin_in_pos)", re.MULTILINE)
"""What tells a program of cplint's or Aleph's from a file of rules."""


@dataclass(frozen=True, slots=True)
class Problem:
    """Another learner's examples as labelled scenes."""

    scenes: list[Scene]
    _dictionary: Raw = field(repr=False)

    def clauses(self, rules: Rules) -> str:
        """`rules`, learned from the scenes, as Prolog in the problem's own predicates."""
        return self._own(rules)["clauses"]

    def with_types(self, rules: Rules) -> Rules:
        """`rules`, saying "a car" for "an object" where it can be nothing else."""
        return replace(rules, term=Raw(self._own(rules)["program"]))

    def _own(self, rules: Rules) -> dict[str, str]:
        return call("api/problems", "own_text", self._dictionary, rules.term)


def is_problem(source: StrPath) -> bool:
    """Whether `source` is a Popper folder, or a file of Aleph's or cplint's."""
    source = Path(source)
    if source.is_dir():
        return any((source / name).is_file() for name in ("bk.pl", "exs.pl"))
    if source.suffix == ".pl" and source.is_file():
        return _EXAMPLES.search(source.read_bytes()) is not None
    return source.suffix == ".b"


def read_problem(source: StrPath, *, fold: str | None = None) -> Problem:
    """Read a Popper folder, an Aleph `.b` file, or an Aleph or cplint program, running none of it.

    `fold` keeps the examples of one of cplint's folds. A note names any predicate left out.
    """
    reply = call("api/problems", "examples", str(source), {"fold": fold} if fold else {})
    for text in reply["notes"]:
        note(f"{source}: {text}")
    return Problem([_scene(*example) for example in reply["examples"]], Raw(reply["dictionary"]))


def _scene(id: str, label: str, qualities: list, parts: list, relations: list) -> Scene:
    return Scene(
        id,
        tuple(_part(name, dict(values)) for name, values in parts),
        label,
        relations={name: tuple(map(tuple, pairs)) for name, pairs in relations},
        properties=dict(qualities),
    )


def _part(name: str, values: dict[str, Any]) -> Part:
    colour = values.pop("colour", None)
    return Part(
        name, str(values.pop("type")), None if colour is None else str(colour), properties=values
    )
