"""Folders that we write whole, each known by the JSON description in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hybrid.files import StrPath, atomic
from hybrid.formats.outputs import check_replaceable, contents

FORMAT = 1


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
    document = {"format": FORMAT, **fields, "contents": contents(path.parent)}
    path.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
