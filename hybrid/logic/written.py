"""Rules as a user gives them: a file, standard input, or the sentences themselves."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hybrid.errors import HybridError
from hybrid.files import StrPath, decode, read_text

if TYPE_CHECKING:
    from hybrid.logic.rules import Rules
    from hybrid.logic.vocabulary import Vocabulary

# English has no ":-" or "::", and no bracket straight after the word that begins a line.
_LPAD = re.compile(r"^[ \t]*(:-|/\*|[\d./]+ *::|[a-z_]+\()", re.M)
_FILE_NAME = re.compile(r"[^\s(]*|.*\.[A-Za-z]\w{0,4}")


@dataclass(frozen=True, slots=True)
class RulesText:
    """Rules before they are parsed, which may have to wait for the scenes' names."""

    source: str
    """What messages call them."""
    text: str
    lpad: bool

    @classmethod
    def of(cls, given: StrPath, *, piped_lpad: bool | None = None) -> "RulesText":
        """A file, standard input for `-`, or English or LPAD as it stands. A Path is a file.

        Never pass it text from a web page, which could name any file.
        """
        from hybrid.logic.rules import is_lpad

        if given == "-":
            text = decode(sys.stdin.buffer.read(), "<stdin>")
            lpad = bool(_LPAD.search(text)) if piped_lpad is None else piped_lpad
            found = cls("<stdin>", text, lpad)
        elif isinstance(given, str) and not names_file(given):
            found = cls("rules", given, bool(_LPAD.search(given)))
        else:
            found = cls(os.fspath(given), read_text(given), is_lpad(given))
        if not found.text.strip():
            raise found._empty()
        return found

    def rules(self, vocabulary: "Vocabulary | None" = None) -> "Rules":
        """The rules, spelt as in `vocabulary`."""
        from hybrid.logic.rules import Rules

        rules = Rules.read(self.text, self.source, lpad=self.lpad, vocabulary=vocabulary)
        if not rules:
            raise self._empty()
        return rules

    def _empty(self) -> HybridError:
        return HybridError(f"{self.source}: there are no rules here.")


def load_rules(given: "Rules | StrPath | None") -> "Rules | None":
    """The rules of an optional argument, in any form that `RulesText.of` takes."""
    return RulesText.of(given).rules() if isinstance(given, str | os.PathLike) else given


def names_file(text: str) -> bool:
    """Whether there is such a file, or `text` is more like a mistyped name than a sentence."""
    # Unlike Path's methods, these take text that is too long for a file's name.
    if os.path.exists(text):  # noqa: PTH110
        return True
    in_folder = "/" in text and os.path.isdir(Path(text).parent)  # noqa: PTH112
    return bool(text.strip()) and (in_folder or bool(_FILE_NAME.fullmatch(text)))
