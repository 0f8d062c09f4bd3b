"""Reading text, writing atomically, and finding the files that ship with the package."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hybrid.errors import HybridError

StrPath = str | os.PathLike[str]


def shipped(folder: str) -> Path:
    """`prolog`, `grammar` or `datasets`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def decode(data: bytes, source: StrPath) -> str:
    """The text in `data`, as editors and spreadsheets save it."""
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None:
        raise HybridError(f"{source}: this is not text. Save it as UTF-8.")
    return str(match)


def read_text(path: StrPath) -> str:
    """The text of a file."""
    try:
        return decode(Path(path).read_bytes(), path)
    except OSError as error:
        raise HybridError(f"{path}: {error.strerror}.") from error


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """A scratch path at which to make a file or folder; it becomes `path` only on success.

    A folder replaces a folder whole, so its caller checks first that the old one is ours.
    """
    target = Path(path).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".hybrid-", dir=target.parent) as scratch:
            draft = Path(scratch, "new", target.name)
            draft.parent.mkdir()
            yield draft
            if draft.is_dir() and target.is_dir():
                shutil.move(target, Path(scratch, "old"))
            draft.replace(target)
    except OSError as error:
        raise HybridError(f"{path}: cannot write here: {error.strerror or error}.") from error


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
