"""Folders that we write whole, each known by the JSON description in it."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.files import StrPath

FORMAT = 1


def check_replaceable(
    out: StrPath,
    description: str,
    kind: str,
    inside: Callable[[dict], Iterable[str]] = lambda _: (),
) -> None:
    """Refuse a path at which something stands that we did not write.

    `inside` gives, from the description, the files that we wrote in subfolders.
    """
    path = Path(out)
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    try:
        written = json.loads((path / description).read_bytes())
        ours = {description, *written["contents"], *inside(written)}
    except (OSError, ValueError, LookupError, TypeError):
        raise HybridError(f"{out}: this exists and is not {kind}. Choose a new folder.") from None
    present = {entry.relative_to(path).as_posix() for entry in path.rglob("*")}
    if others := sorted(present - ours):
        raise HybridError(f"{out}: replacing it would lose {others[0]}. Choose a new folder.")


def write_description(path: Path, fields: dict[str, Any]) -> None:
    """Describe the folder around `path`, once all else in it is written."""
    contents = sorted(entry.name for entry in path.parent.iterdir())
    document = {"format": FORMAT, **fields, "contents": contents}
    path.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
