"""Reading text, writing atomically, and finding the files that ship with the package."""

import gzip
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hybrid.errors import HybridError

StrPath = str | os.PathLike[str]

MAX_BYTES = 2**30
"""The largest text file that we read. COCO's training annotations are under half of this."""
_CHUNK = 2**20


def shipped(folder: str) -> Path:
    """`prolog`, `grammar` or `datasets`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def decode(data: bytes, source: StrPath) -> str:
    """The text in `data`, as editors and spreadsheets save it."""
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10)
    # Its own ranking would read valid UTF-8 with unusual symbols as something else.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise HybridError(
            f"{source}: this is not text. Save it as UTF-8, and a spreadsheet as CSV."
        )
    return str(match)


def read_bytes(path: StrPath, limit: int = MAX_BYTES) -> bytes:
    """The content of a file, unpacked if its name ends in .gz."""
    try:
        too_large = Path(path).stat().st_size > limit
        with (gzip.open if Path(path).suffix.lower() == ".gz" else open)(path, "rb") as file:
            chunks = []
            while not too_large and (chunk := file.read(_CHUNK)):
                chunks.append(chunk)
                too_large = (len(chunks) - 1) * _CHUNK + len(chunk) > limit
    except (OSError, EOFError, zlib.error) as error:
        raise HybridError(f"{path}: {getattr(error, 'strerror', None) or error}.") from error
    if too_large:
        raise HybridError(f"{path}: larger than the limit of {limit / 2**20:,.0f} MB. Split it.")
    return b"".join(chunks)


def read_text(path: StrPath, limit: int = MAX_BYTES) -> str:
    """The text of a file."""
    return decode(read_bytes(path, limit), path)


def walk(folder: Path) -> list[Path]:
    """The files at any depth in a folder, in order of name, without hidden ones."""

    def refuse(error: OSError) -> None:
        raise HybridError(f"{error.filename}: {error.strerror}.") from error

    found: list[Path] = []
    seen = set()
    for name, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(name)
        if here.resolve() in seen:
            folders.clear()
            continue
        seen.add(here.resolve())
        folders[:] = sorted(f for f in folders if not f.startswith((".", "__MACOSX", "@eaDir")))
        found += (here / file for file in sorted(files) if not file.startswith("."))
    return found


def refuse_replacing(out: StrPath | None, *inputs: StrPath | None) -> None:
    """Stop, before any work, if writing `out` would destroy one of a command's inputs."""
    if out and any(path and Path(path).resolve() == Path(out).resolve() for path in inputs):
        raise HybridError(f"{out}: --out would replace an input. Name another file.")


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
    except UnicodeEncodeError as error:
        near = error.object[max(0, error.start - 20) : error.end + 20]
        raise HybridError(f"{path}: cannot write {near!r}, a name that is not Unicode.") from error


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
