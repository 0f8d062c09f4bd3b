"""The kinds of output. A command names one in the annotation of each option that it writes to.

`out: Annotated[Path, typer.Option(help="..."), outputs.SCENES]` is all that it takes: before the
command runs, `app` checks the path against that kind and against every other argument.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.formats.outputs import (
    AUDIT,
    FOLDER,
    PICTURES,
    PREDICTIONS,
    PROGRAM,
    REPORT,
    SCENES,
    TRACKS,
    WORKSPACE,
    Output,
)

__all__ = [
    "AUDIT",
    "FOLDER",
    "PICTURES",
    "PREDICTIONS",
    "PROGRAM",
    "REPORT",
    "RULES",
    "SCENES",
    "TRACKS",
    "WORKSPACE",
]

_NAMES = ("name", "arch", "architecture", "method", "calculi", "style", "target", "to", "look_for")
"""Parameters that name no file, so that `generate house --out house` may be run again."""


def _is_rules(path: Path) -> bool:
    from hybrid.logic.rules import Rules

    # A file with nothing but comments loads, and is somebody's notes.
    return bool(Rules.load(path))


RULES = Output("a file of rules", _is_rules)


def guard(kinds: Mapping[str, Output], arguments: Mapping[str, Any]) -> None:
    """Check each of a command's outputs. Every other argument may name an input."""
    outputs = {name: Path(arguments[name]) for name in kinds if arguments[name] is not None}
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise HybridError(f"--{' and --'.join(outputs)} need different names.")
    for name, path in outputs.items():
        skipped = (*kinds, *_NAMES, kinds[name].updates)
        others = [value for key, value in arguments.items() if key not in skipped]
        kinds[name].check(path, list(_paths(others)))


def _paths(value: object) -> Iterator[str]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _paths(item)
    elif isinstance(value, os.PathLike):
        yield os.fspath(value)
    elif isinstance(value, str):
        yield from (value, value.rpartition(":")[0])  # The second for file.py:name.
