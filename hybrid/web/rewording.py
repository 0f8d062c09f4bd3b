"""A person's changes to the discovered words, and making the draft follow them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.explain.wording import read_original
from hybrid.files import digest
from hybrid.logic.vocabulary import Vocabulary, names_used
from hybrid.perception.detectors.base import Word
from hybrid.perception.discovery import Words
from hybrid.perception.discovery.glossary import is_mass
from hybrid.perception.discovery.words import checked_name

FOLDER = "words"


@dataclass(frozen=True, slots=True)
class Choice:
    """What one kind of region is to be called."""

    name: str
    background: bool


def folder_for(words: Words, out: Path) -> Path:
    """Where changes to these words are kept. Other models' words may share `out`."""
    return out / FOLDER / digest([f"{words.detector().fingerprint} {words.words}"])[:12]


def chosen(words: Words, choices: Mapping[str, Choice | None]) -> Words:
    """`words` with another name or role for some groups, or with none. One name makes one word."""
    if unknown := set(choices) - {group.found_as for group in words.groups}:
        raise HybridError(f'Nothing was found as "{min(unknown)}". Reload the page.')
    wanted = [
        choices.get(g.found_as, Choice(g.word.name, g.word.background) if g.word else None)
        for g in words.groups
    ]
    names = [checked_name(choice.name) if choice else None for choice in wanted]
    rows = list(zip(words.groups, wanted, names, strict=True))
    named: dict[str, Word] = {}
    # A word that others are merged into keeps its own spelling and role.
    for group, choice, name in sorted(rows, key=lambda r: not r[0].word or r[0].word.name != r[2]):
        if choice and name:
            mass = group.word.mass if group.word and group.word.name == name else is_mass(name)
            named.setdefault(name.casefold(), Word(name, choice.background, mass))
    if not named:
        raise HybridError("Keep at least one word, or there is nothing to make rules of.")
    groups = (replace(g, word=named[name.casefold()] if name else None) for g, _, name in rows)
    return replace(words, groups=tuple(groups))


def renames(old: Words, new: Words) -> dict[str, str]:
    """The new name for each name that is no more, where its regions still have one."""
    left = {word.name for word in new.words}
    pairs = [(a.word, b.word) for a, b in zip(old.groups, new.groups, strict=True)]
    moved = [(a.name, b.name) for a, b in pairs if a and b]
    staying = {a for a, b in moved if a == b} & left
    return {a: b for a, b in reversed(moved) if a not in staying}


def followed(
    text: str, names: Mapping[str, str], old: Vocabulary, new: Vocabulary, style: str
) -> str:
    """`text` with the new `names`. A line that has none of the old ones stays as it was typed."""

    def follow(line: str) -> str:
        with suppress(HybridError):
            rules = read_original(line, old)
            if not any(kind == "type" and word in names for kind, word in names_used(rules)):
                return line
            return rules.renamed(names).knowing(new).say(style)
        # It is half typed, or part of a longer sentence. A class may have a type's name, but
        # comes after "then".
        conditions, *rest = re.split(r"(?i)(\bthen\b)", line, maxsplit=1)
        spelt = {name.casefold().replace("_", " "): to for name, to in names.items()}
        pattern = "|".join(map(re.escape, sorted(spelt, key=len, reverse=True)))
        swapped = re.sub(
            rf"(?i)\b({pattern})(?=s?\b)", lambda m: spelt.get(m[1].casefold(), m[1]), conditions
        )
        return "".join([swapped, *rest])

    return "\n".join(map(follow, text.split("\n"))) if names else text
