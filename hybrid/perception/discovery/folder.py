"""A folder of words, as `hybrid discover` writes it and the user edits it."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec

from hybrid.errors import HybridError
from hybrid.files import StrPath, digest, read_bytes, read_text
from hybrid.notes import some
from hybrid.perception.detectors.base import Detector, Word
from hybrid.perception.discovery.codebook import Codebook
from hybrid.perception.discovery.features import RECIPE
from hybrid.perception.discovery.glossary import is_mass
from hybrid.perception.discovery.outlines import Style
from hybrid.perception.discovery.words import Group, Words, checked_name
from hybrid.perception.folders import replacing, write_description

FORMAT = 1
DESCRIPTION = "words.json"
NAMES = "words.txt"
WEIGHTS = "words.safetensors"
EXAMPLES = "examples"
ROLES = ("subject", "background")

_HELP = """\
# Each line is: what Hybrid found = what to call it, subject or background
# Rename a word after the =. Give two lines one name to merge them. Delete a line to drop its word.
# Add ", mass" for a name that takes no article. The folder examples shows what each line found.

"""


class _Group(msgspec.Struct):
    found_as: str
    style: Style
    images: tuple[int, ...]


class _Description(msgspec.Struct):
    features: str
    photographs: Annotated[int, msgspec.Meta(ge=1)]
    groups: list[_Group]


class _Version(msgspec.Struct):
    format: int


def save_words(words: Words, out: StrPath) -> Detector:
    """Write the words whole as the folder `out`, and give the detector that it is."""
    with replacing(out, DESCRIPTION, "a folder of words") as folder:
        (folder / WEIGHTS).write_bytes(words.codebook.to_bytes())
        (folder / NAMES).write_text(_HELP + "".join(map(_line, words.groups)), encoding="utf-8")
        for number, group in enumerate(words.groups):
            if group.examples:
                (folder / EXAMPLES).mkdir(exist_ok=True)
                _sheet(folder, number, group.found_as).write_bytes(group.examples)
        groups = [_Group(g.found_as, g.style, g.images) for g in words.groups]
        description = _Description(RECIPE, words.photographs, groups)
        written = {"names": digest([folder / NAMES])}
        write_description(folder / DESCRIPTION, msgspec.to_builtins(description) | written)
    return words.detector(str(Path(out).resolve()))


def load_words(folder: StrPath) -> Words:
    """The words in a folder, with the user's changes."""
    folder = Path(folder)
    path = folder / DESCRIPTION
    try:
        text = read_text(path)
        if (version := msgspec.json.decode(text, type=_Version).format) != FORMAT:
            raise HybridError(f"{path}: this is format {version}. Upgrade Hybrid to read it.")
        description = msgspec.json.decode(text, type=_Description)
    except msgspec.MsgspecError as error:
        raise HybridError(f"{path}: {error}.") from error
    if description.features != RECIPE:
        raise HybridError(f"{path}: these words need other features: {description.features}.")
    try:
        codebook = Codebook.from_bytes(read_bytes(folder / WEIGHTS), len(description.groups))
    except ValueError as error:
        raise HybridError(
            f"{folder / WEIGHTS}: this is damaged, or does not go with {DESCRIPTION}."
        ) from error
    chosen = _read_names(folder / NAMES, [group.found_as for group in description.groups])
    groups = []
    for number, stored in enumerate(description.groups):
        sheet = _sheet(folder, number, stored.found_as)
        examples = read_bytes(sheet) if sheet.is_file() else b""
        word = chosen.get(stored.found_as)
        groups.append(Group(word=word, examples=examples, **msgspec.structs.asdict(stored)))
    return Words(codebook, tuple(groups), description.photographs)


def check_unedited(out: Path) -> None:
    """Refuse to discover anew over a folder whose words the user has changed."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if json.loads((out / DESCRIPTION).read_bytes())["names"] != digest([out / NAMES]):
            raise HybridError(
                f"{out}: replacing it would lose your changes to {NAMES}. Choose a new folder."
            )


def _sheet(folder: Path, number: int, name: str) -> Path:
    plain = re.sub(r"\W+", "-", name)[:40]
    return folder / EXAMPLES / f"{number + 1:02}-{plain}.jpg"


def _line(group: Group) -> str:
    if group.word is None:
        return f"# {group.found_as} = {group.found_as}, background\n"
    word = group.word
    mass = ", mass" if word.mass and not is_mass(word.name) else ""
    return f"{group.found_as} = {word.name}, {ROLES[word.background]}{mass}\n"


def _read_names(path: Path, found: Sequence[str]) -> dict[str, Word]:
    chosen: dict[str, Word] = {}
    named: dict[str, Word] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        try:
            found_as, word = _read_line(line, found)
            if found_as in chosen:
                raise HybridError(f'"{found_as}" already has a line.')
            earlier = named.get(word.name, word)
            if earlier.background != word.background:
                raise HybridError(
                    f'an earlier line has "{word.name}" as {ROLES[earlier.background]}.'
                )
        except HybridError as error:
            raise HybridError(f"{path}:{number}: {error}") from error
        chosen[found_as] = named[word.name] = replace(word, mass=word.mass or earlier.mass)
    return {found_as: named[word.name] for found_as, word in chosen.items()}


def _read_line(line: str, found: Sequence[str]) -> tuple[str, Word]:
    left, _, right = line.partition("=")
    name, *flags = right.split(",")
    flags = [flag.strip().lower() for flag in flags]
    if not flags or flags[0] not in ROLES or flags[1:] not in ([], ["mass"]):
        raise HybridError(
            'write a line as "pattern 3 = solder, subject" or "sea = sea, background".'
        )
    if (found_as := " ".join(left.split())) not in found:
        raise HybridError(
            f'nothing was found as "{found_as}". Change only what follows the =. '
            f"Before it stands one of: {some(found, 40)}."
        )
    name = checked_name(name)
    return found_as, Word(name, flags[0] == "background", "mass" in flags or is_mass(name))
