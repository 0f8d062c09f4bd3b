"""Reading text, writing atomically, and finding the files that ship with the package."""

import gzip
import hashlib
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError

StrPath = str | os.PathLike[str]

MAX_BYTES = 2**30
"""The largest text file that we read. COCO's training annotations are under half of this."""
SCRATCH = ".hybrid-"
"""How the name of a folder of unfinished output begins."""
_CHUNK = 2**20


def as_path(value: object, what: str) -> Path:
    """`value` as a path, where a caller of the API may have passed the data itself."""
    if not isinstance(value, str | os.PathLike):
        raise HybridError(f"Give {what} as a path, not as a {type(value).__name__}.")
    return Path(value)


def shipped(folder: str) -> Path:
    """`prolog`, `grammar` or `datasets`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def decode(data: bytes, source: StrPath) -> str:
    """The text in `data`, as editors and spreadsheets save it."""
    if data.isascii() and b"\0" not in data:  # As most are, and UTF-16 never is.
        return data.decode()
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
        with (gzip.open if is_packed(path) else open)(path, "rb") as file:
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


def digest(contents: Iterable[Any]) -> str:
    """A fingerprint of texts, buffers and the contents of the files at Paths."""
    total = hashlib.sha256()
    for content in contents:
        if isinstance(content, Path):
            with content.open("rb") as file:
                one = hashlib.file_digest(file, "sha256")
        else:
            one = hashlib.sha256(content.encode() if isinstance(content, str) else content)
        total.update(one.digest())
    return total.hexdigest()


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


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """A scratch path at which to make a file or folder; it becomes `path` only on success.

    What it replaces keeps its permissions. A folder replaces a folder whole, so its caller checks
    first that the old one is ours.
    """
    try:
        stream = Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir())
        target = Path(path) if stream else Path(path).resolve()
        # A mounted volume cannot be renamed, and a shell would be left in a deleted folder.
        rooted = target.is_mount() or (target.is_dir() and target.samefile("."))
        target.parent.mkdir(parents=True, exist_ok=True)
        near = None if stream else target if rooted and target.is_dir() else target.parent
        with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=near) as scratch:
            draft, old = Path(scratch, "new", target.name), Path(scratch, "old")
            draft.parent.mkdir()
            yield draft
            if stream or (rooted and draft.is_file()):  # Such as /dev/stdout.
                target.write_bytes(draft.read_bytes())
            elif rooted:
                old.mkdir()
                ours = (entry for entry in target.iterdir() if entry != Path(scratch))
                out = [(entry, old / entry.name) for entry in ours]
                _move(out + [(entry, target / entry.name) for entry in draft.iterdir()])
            else:
                if target.exists() and target.is_dir() == draft.is_dir():
                    with suppress(PermissionError):  # Some network and USB drives have no modes.
                        shutil.copymode(target, draft)
                _move([(target, old)] * (draft.is_dir() and target.is_dir()) + [(draft, target)])
    except OSError as error:
        raise HybridError(f"{path}: cannot write here: {error.strerror or error}.") from error
    except UnicodeEncodeError as error:
        text = error.object[max(0, error.start - 20) : error.end + 20]
        raise HybridError(f"{path}: cannot write {text!r}, a name that is not Unicode.") from error


def _move(moves: list[tuple[Path, Path]]) -> None:
    """Make all of these moves, or none."""
    with ExitStack() as undo:
        for source, destination in moves:
            source.replace(destination)
            undo.callback(destination.replace, source)
        undo.pop_all()


def is_packed(path: StrPath) -> bool:
    """Whether a file of this name is gzipped."""
    return Path(path).suffix.lower() == ".gz"


def write_bytes(path: StrPath, chunks: Iterable[bytes]) -> None:
    """Write a file atomically, packed if its name ends in .gz."""
    with atomic(path) as draft, (gzip.open if is_packed(path) else open)(draft, "wb") as file:
        file.writelines(chunks)


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 text atomically, packed if the name ends in .gz."""
    write_bytes(path, map(str.encode, [text]))
