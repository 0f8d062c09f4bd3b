"""A person's rules, class by class, kept on disk so that no edit is lost."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
from filelock import FileLock

from hybrid.errors import HybridError
from hybrid.files import atomic, read_bytes

FORMAT = 1
FILE = "draft.json"
MAX_TEXT = 50_000
"""Characters in one class's rules: some 300 sentences."""


@dataclass(frozen=True, slots=True)
class Version:
    """One state of a class's rules."""

    text: str = ""
    revision: int = 0
    writer: str = ""
    """The page that sent it."""
    turn: int = 0
    """Its place among that page's edits."""


@dataclass(frozen=True, slots=True)
class Sheet:
    """What has been written for one class. Blank text leaves the class to the model."""

    current: Version = Version()
    origin: str = ""
    """The model's sentence from which the editing began."""
    rivals: tuple[Version, ...] = ()
    """Versions that were overwritten by a page that had not seen them."""

    @property
    def text(self) -> str:
        """The rules that count."""
        return self.current.text if self.current.text.strip() else ""


@dataclass(frozen=True, slots=True)
class Draft:
    """Every class's sheet. The revision rises with each change to any of them."""

    format: int
    revision: int = 0
    sheets: dict[str, Sheet] = field(default_factory=dict)

    def sheet(self, name: str) -> Sheet:
        """The sheet of a class, which may be blank."""
        return self.sheets.get(name, Sheet())


class Drafts:
    """The draft in a folder. Any number of pages and servers may share it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / FILE
        self.read()
        with self.locked():
            pass

    @contextmanager
    def locked(self, purpose: str = "draft") -> Iterator[None]:
        """Take a turn with all others who write to this folder for the same purpose."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / f".{purpose}.lock"):
                yield
        except OSError as error:
            raise HybridError(f"{self.folder}: cannot write here: {error.strerror}.") from error

    def read(self) -> Draft:
        """The draft as it is on disk."""
        if not self.path.exists():
            return Draft(FORMAT)
        try:
            draft = msgspec.json.decode(read_bytes(self.path), type=Draft)
        except msgspec.DecodeError as error:
            raise HybridError(
                f"{self.path}: this is not a draft of the editor ({error}). Choose another --out."
            ) from error
        if draft.format != FORMAT:
            raise HybridError(f"{self.path}: another version of Hybrid wrote this draft.")
        return draft

    def write(self, name: str, edit: Version, origin: str) -> int:
        """Store `edit`, whose revision is the last that its writer saw, and return its new one.

        If another writer has changed the sheet since then, that text is kept as a rival.
        """
        with self.locked():
            draft = self.read()
            sheet = draft.sheet(name)
            versions = (*sheet.rivals, sheet.current)
            for version in versions:
                # The browser sends again whatever it is unsure of.
                if version.writer == edit.writer and version.turn >= edit.turn:
                    return version.revision
            rivals = tuple(v for v in versions if v.text.strip() and not _continues(edit, v))
            current = replace(edit, revision=draft.revision + 1)
            self._store(draft, name, Sheet(current, sheet.origin if sheet.text else origin, rivals))
            return current.revision

    def dismiss(self, name: str, revision: int) -> None:
        """Forget one rival of a sheet."""
        with self.locked():
            draft = self.read()
            sheet = draft.sheet(name)
            rivals = tuple(rival for rival in sheet.rivals if rival.revision != revision)
            if rivals != sheet.rivals:
                self._store(draft, name, replace(sheet, rivals=rivals))

    def rewrite(self, change: Callable[[str], str]) -> None:
        """Pass every text through `change`, as when a word gets another name."""
        with self.locked():
            for name, sheet in self.read().sheets.items():
                draft, current = self.read(), sheet.current
                if (text := change(current.text)) != current.text:
                    current = Version(text, draft.revision + 1)
                rivals = tuple(replace(rival, text=change(rival.text)) for rival in sheet.rivals)
                if (changed := Sheet(current, change(sheet.origin), rivals)) != sheet:
                    self._store(draft, name, changed)

    def _store(self, draft: Draft, name: str, sheet: Sheet) -> None:
        draft = Draft(FORMAT, draft.revision + 1, {**draft.sheets, name: sheet})
        with atomic(self.path) as scratch, scratch.open("wb") as file:
            file.write(msgspec.json.format(msgspec.json.encode(draft)))
            file.flush()
            os.fsync(file.fileno())


def _continues(edit: Version, version: Version) -> bool:
    """Whether `edit` was made from `version`, or says the same, so that it may replace it."""
    unacknowledged = version.writer == edit.writer and version.revision > edit.revision
    return unacknowledged or version.revision == edit.revision or version.text == edit.text
