"""The one guard on outputs: each replaces only an earlier output of its own kind, and no input."""

import gzip
import json
import os
import re
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hybrid.errors import HybridError
from hybrid.files import SCRATCH, StrPath, atomic, is_packed

if TYPE_CHECKING:
    from PIL import Image

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_SOFTWARE, _SIGNATURE = 0x0131, "Hybrid"
"""The EXIF tag by which we know our own pictures, and its value."""
_LOOKED_AT = 2**16
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")
"""What a file manager leaves in any folder that is looked at."""


@dataclass(frozen=True, slots=True)
class Output:
    """A kind of thing that we write."""

    name: str
    is_file: Callable[[Path], bool] | None = None
    """Whether an existing file is of this kind. None where the output is a folder."""
    folder: bool = False
    """Whether it may be a folder."""
    whole: bool = False
    """Whether that folder is replaced whole, and not just added to."""
    read_as: tuple[str, ...] = ()
    """The names under which such a file is read with the folder around it."""
    updates: str | None = None
    """The parameter whose file this output is meant to bring up to date."""

    def check(self, out: StrPath, inputs: Iterable[StrPath] = ()) -> None:
        """Stop, before any work, if writing `out` would destroy an input or a user's file."""
        path = Path(out)
        try:
            if not path.exists():
                if not next(p for p in path.absolute().parents if p.exists()).is_dir():
                    raise HybridError(f"{out}: cannot write here: a file is in a folder's place.")
            elif path.is_dir():
                self._check_folder(path, inputs)
            elif path.is_file():  # And not a stream, such as /dev/stdout.
                self._check_file(path, inputs)
        except OSError as error:
            raise HybridError(f"{out}: cannot write here: {error.strerror or error}.") from error

    def _check_file(self, out: Path, inputs: Iterable[StrPath]) -> None:
        if self.is_file is None:
            raise HybridError(f"{out}: this exists and is not {self.name}. Choose a new folder.")
        for given in inputs:
            for path in (given, *(Path(given, name) for name in self.read_as)):
                # Unlike Path.exists, this takes an input that is a long sentence.
                if os.path.exists(path) and out.samefile(path):  # noqa: PTH110
                    raise HybridError(f"{out}: this would replace an input. Choose another name.")
        with suppress(HybridError, OSError, EOFError, zlib.error):
            if not _start(out).strip() or self.is_file(out):
                return
        raise HybridError(
            f"{out}: this exists and is not {self.name} that Hybrid wrote. "
            "Choose another name, or delete it."
        )

    def _check_folder(self, out: Path, inputs: Iterable[StrPath]) -> None:
        if not self.folder:
            raise HybridError(f"{out}: this is a folder. Name a file.")
        if self.whole:
            for path in filter(os.path.exists, inputs):
                if Path(path).resolve().is_relative_to(out.resolve()):
                    raise HybridError(
                        f"{out}: this would replace an input, {path}. Choose a new folder."
                    )
            described = (file.name for file in sorted(out.glob("*.json")) if _listed(file))
            check_replaceable(out, next(described, ""), self.name)


def starting(pattern: str) -> Callable[[Path], bool]:
    """The test for files whose first bytes match a regular expression."""
    return lambda path: bool(re.match(pattern.encode(), _start(path), re.S))


def check_replaceable(out: StrPath, description: str, kind: str) -> None:
    """Refuse a path at which something stands that the description there does not list."""
    path = Path(out)
    if not path.exists() or (path.is_dir() and not contents(path)):
        return
    if (ours := _listed(path / description)) is None:
        raise HybridError(f"{out}: this exists and is not {kind}. Choose a new folder.")
    if others := [name for name in contents(path) if name not in ours]:
        raise HybridError(f"{out}: replacing it would lose {others[0]}. Choose a new folder.")


def contents(folder: Path) -> list[str]:
    """Everything in a folder that would be missed, at any depth."""
    start = len(folder.parts)
    names = ("/".join(e.parts[start:]) for e in folder.rglob("*") if e.name not in _LITTER)
    return sorted(name for name in names if not name.startswith(SCRATCH))


def save_picture(picture: "Image.Image", path: StrPath) -> None:
    """Write a picture atomically, over no image but one that this wrote."""
    from PIL import Image

    if Path(path).suffix.lower() not in PICTURE_SUFFIXES:
        raise HybridError(f"{path}: a picture's name ends in .png, .jpg or .webp.")
    PICTURE.check(path)
    exif = Image.Exif()
    exif[_SOFTWARE] = _SIGNATURE
    with atomic(path) as draft:
        picture.save(draft, exif=exif)


def _start(path: Path) -> bytes:
    with (gzip.open if is_packed(path) else open)(path, "rb") as file:
        return file.read(_LOOKED_AT)


def _listed(description: Path) -> set[str] | None:
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        return {description.name, *json.loads(description.read_bytes())["contents"]}
    return None


def _is_picture(path: Path) -> bool:
    from PIL import Image

    with suppress(Image.DecompressionBombError):
        with Image.open(path, formats=("PNG", "JPEG", "WEBP")) as image:
            signed = image.getexif().get(_SOFTWARE) == _SIGNATURE
        return signed or path.name.endswith(".explained.png")
    return False


SCENES = Output("a scene file", starting(r'\{"id": "[^\n]*"objects": \['))
PREDICTIONS = Output("a file of predictions", starting("image,label,probability\n"))
TRACKS = Output(
    "a tracks file",
    starting("video,frame,track,type,x1,y1,x2,y2[,\n]"),
    read_as=("tracks.csv", "tracks.csv.gz"),
)
PROGRAM = Output("a program", starting(r"(:-[^\n]*\n|\n)*% Ask for class\("))
REPORT = Output("a report", starting(r"<!doctype html>.* · Hybrid</title>"))
AUDIT = Output("an audit", starting(r'\{\s*"format": \d+,\s*"text":'), updates="against")
PICTURE = Output("a picture", _is_picture)
PICTURES = Output("a picture", _is_picture, folder=True)
"""One picture, or a folder to which `save_picture` adds them."""
FOLDER = Output("a folder that Hybrid wrote", folder=True, whole=True)
"""One that `perception.folders.replacing` writes, which also checks what kind of folder it is."""
WORKSPACE = Output("a folder", folder=True)
"""A folder to which things are added, each under its own guard."""
