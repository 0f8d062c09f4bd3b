"""A chain between two types, and the paper's notation for it: hand-cup-dc-po."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from lark import Lark, UnexpectedInput

from hybrid.errors import HybridError
from hybrid.files import shipped
from hybrid.video.chains.calculi import calculus_of, find_calculus

ANY = ""
"""Stands for any type in a pattern; no track has an empty type."""

_BARE_TYPE = re.compile(r'[^-"\s]+(?:[- ][^-"\s]+)*')


class Pattern(NamedTuple):
    """The states that two types of object pass through, or one type."""

    types: tuple[str, ...]
    states: tuple[str, ...]
    calculus: str

    def converse(self) -> "Pattern":
        """The same chain seen from the other object; itself where the calculus cannot say."""
        states = find_calculus(self.calculus).converse(self.states)
        return Pattern(self.types[::-1], states, self.calculus) if states else self

    def canonical(self) -> "Pattern":
        """One of this chain and its converse, the same for both."""
        return min(self, self.converse())


@lru_cache(1 << 16)
def views_of(pattern: Pattern) -> tuple[Pattern, ...]:
    """A chain as it is, and with any object in the place of either type or of both."""
    first, last = pattern.types[0], pattern.types[-1]
    choices = [(first, last), (first, ANY), (ANY, last), (ANY, ANY)]
    views = (pattern._replace(types=types[: len(pattern.types)]).canonical() for types in choices)
    return tuple(dict.fromkeys(views))


class Views(NamedTuple):
    """The views of some chains, numbered; and for each view of each chain, both their numbers."""

    patterns: dict[Pattern, int]
    chain: np.ndarray
    view: np.ndarray

    @classmethod
    def of(cls, chains: Iterable[Pattern]) -> "Views":
        numbers: dict[Pattern, int] = {}
        cells = [
            (position, numbers.setdefault(view, len(numbers)))
            for position, chain in enumerate(chains)
            for view in views_of(chain)
        ]
        return cls(numbers, *np.array(cells, np.int32).reshape(-1, 2).T)


def write_chain(pattern: Pattern, known_types: Collection[str] = ()) -> str:
    """The notation of a chain. Types are quoted only if, among those known, it would be unclear."""
    if all(_BARE_TYPE.fullmatch(name) for name in pattern.types):
        text = "-".join((*pattern.types, *pattern.states))
        words = [(word, False) for word in text.split("-")]
        if len(_readings(words, {*known_types, *pattern.types})) == 1:
            return text
    quoted = (json.dumps(name, ensure_ascii=False) for name in pattern.types)
    return "-".join((*quoted, *pattern.states))


def parse_chain(text: str, known_types: Collection[str] = ()) -> Pattern:
    """Read the notation. Known types settle where a type with hyphens ends."""
    text = text.strip()
    try:
        tokens = _parser().parse(text).children
        words = [(json.loads(t), True) if t[0] == '"' else (t, False) for t in map(str, tokens)]
    except UnexpectedInput as error:
        column = len(text) if getattr(error, "token", None) == "" else max(error.column - 1, 0)
        raise HybridError(
            f"This is not a chain, such as hand-cup-dc-po.\n  {text}\n  {' ' * column}^"
        ) from error
    except ValueError as error:
        raise HybridError(f"{text}: a quoted type has a backslash that means nothing.") from error
    readings = _readings(words, known_types)
    if not readings:
        raise HybridError(
            f"{text}: a chain is two types and then states of one calculus, as in hand-cup-dc-po, "
            "or one type and its states, as in cup-still-moving. No state follows itself."
        )
    if len(readings) > 1:
        options = " or ".join(
            "-".join((*map(json.dumps, reading.types), *reading.states)) for reading in readings[:3]
        )
        raise HybridError(f"{text}: it is unclear where the types end. Write {options}.")
    return readings[0]


@cache
def _parser() -> Lark:
    return Lark((shipped("grammar") / "chain.lark").read_text(encoding="utf-8"), parser="lalr")


def _readings(words: Sequence[tuple[str, bool]], known_types: Collection[str]) -> list[Pattern]:
    """The likeliest ways to part words, each perhaps quoted, into types and states."""
    every = list(_partings(words))
    known = [reading for reading in every if all(name in known_types for name in reading.types)]
    longest = max((len(reading.states) for reading in every), default=0)
    return known or [reading for reading in every if len(reading.states) == longest]


def _partings(words: Sequence[tuple[str, bool]]) -> Iterator[Pattern]:
    for end in range(len(words) - 1, 0, -1):
        states = tuple(word for word, _ in words[end:])
        calculus = calculus_of(states)
        if calculus is None or words[end][1] or states[1:2] == states[:1]:
            return
        splits = [[words[:cut], words[cut:end]] for cut in range(1, end)]
        for names in splits if calculus.arity == 2 else [[words[:end]]]:
            if all(len(name) == 1 or not any(quoted for _, quoted in name) for name in names):
                types = tuple("-".join(word for word, _ in name) for name in names)
                yield Pattern(types, states, calculus.name)
