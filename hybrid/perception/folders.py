"""Folders that we write whole, each known by the JSON description in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.files import SCRATCH, StrPath, atomic

FORMAT = 1


def check_replaceable(out: StrPath, description: str, kind: str) -> None:
    """Refuse a path at which something stands that we did not write."""
    path = Path(out)
    if not path.exists() or (path.is_dir() and not _contents(path)):
        return
    try:
        ours = {description, *json.loads((path / description).read_bytes())["contents"]}
    except (OSError, ValueError, LookupError, TypeError):
        raise HybridError(f"{out}: this exists and is not {kind}. Choose a new folder.") from None
    if others := [name for name in _contents(path) if name not in ours]:
        raise HybridError(f"{out}: replacing it would lose {others[0]}. Choose a new folder.")


@contextmanager
def replacing(out: StrPath, description: str, kind: str) -> Iterator[Path]:
    """An empty folder that becomes `out` on success, if `check_replaceable` allows it."""
    check_replaceable(out, description, kind)
    with atomic(out) as folder:
        folder.mkdir()
        yield folder
        # The user may have put something there while we worked.
        check_replaceable(out, description, kind)


def write_description(path: Path, fields: dict[str, Any]) -> None:
    """Describe the folder around `path`, once all else in it is written."""
    document = {"format": FORMAT, **fields, "contents": _contents(path.parent)}
    path.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")


def _contents(folder: Path) -> list[str]:
    start = len(folder.parts)
    names = ("/".join(entry.parts[start:]) for entry in folder.rglob("*"))
    return sorted(name for name in names if not name.startswith(SCRATCH))
