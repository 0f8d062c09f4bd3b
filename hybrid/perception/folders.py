"""Folders that we write whole, each known by the JSON description in it."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.files import SCRATCH, StrPath, atomic

FORMAT = 1


Inside = Callable[[dict], Iterable[str]]


def _none(description: dict) -> Iterable[str]:
    return ()


def check_replaceable(out: StrPath, description: str, kind: str, inside: Inside = _none) -> None:
    """Refuse a path at which something stands that we did not write.

    `inside` gives, from the description, the files that we wrote in subfolders.
    """
    path = Path(out)
    if not path.exists():
        return
    names = (entry.relative_to(path).as_posix() for entry in path.rglob("*"))
    present = {name for name in names if not name.startswith(SCRATCH)}
    if path.is_dir() and not present:
        return
    try:
        written = json.loads((path / description).read_bytes())
        ours = {description, *written["contents"], *inside(written)}
    except (OSError, ValueError, LookupError, TypeError):
        raise HybridError(f"{out}: this exists and is not {kind}. Choose a new folder.") from None
    if others := sorted(present - ours):
        raise HybridError(f"{out}: replacing it would lose {others[0]}. Choose a new folder.")


@contextmanager
def replacing(out: StrPath, description: str, kind: str, inside: Inside = _none) -> Iterator[Path]:
    """An empty folder that becomes `out` on success, if `check_replaceable` allows it."""
    check_replaceable(out, description, kind, inside)
    with atomic(out) as folder:
        folder.mkdir()
        yield folder
        # The user may have put something there while we worked.
        check_replaceable(out, description, kind, inside)


def write_description(path: Path, fields: dict[str, Any]) -> None:
    """Describe the folder around `path`, once all else in it is written."""
    contents = sorted(entry.name for entry in path.parent.iterdir())
    document = {"format": FORMAT, **fields, "contents": contents}
    path.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
