"""Naming images and videos, and pairing the names that different files give to the same one."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.notes import note, some

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"}
    | {".ppm", ".pgm", ".pbm", ".pnm", ".jp2", ".tga", ".heic", ".heif"}
)
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"}
    | {".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv"}
)
_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES
_SPLITS = {
    "train": "train(ing)?",
    "validation": "val(id(ation)?)?|dev",
    "test": "test(ing)?|eval(uation)?|h[eo]ld[ _-]?out",
}


def spelt(name: str) -> str:
    """One spelling of names that look the same: macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ")


def file_in(folder: StrPath, name: str) -> Path:
    """A folder's file of a lower-case name, in whatever case it has there. It may not exist."""
    path = Path(folder, name)
    others = () if path.exists() else sorted(Path(folder).glob("*"))
    return next((other for other in others if other.name.lower() == name), path)


def is_image_name(name: str) -> bool:
    """Whether a file's name ends as an image's does."""
    return name[name.rfind(".") :].lower() in IMAGE_SUFFIXES


def is_media_name(name: str) -> bool:
    """Whether a file's name ends as an image's or a video's does."""
    return name[name.rfind(".") :].lower() in _SUFFIXES


@lru_cache(maxsize=4096)
def split_of(name: str) -> str | None:
    """The part of a data set that a folder's name stands for, such as "train" for seg_train."""
    for split, word in _SPLITS.items():
        ending = r"([ _-]?(set|data|split|images|imgs|\d+))*"
        if re.fullmatch(rf"([a-z0-9]+[ _-])?({word}){ending}", name, re.IGNORECASE):
            return split
    return None


def stem(name: StrPath) -> str:
    """A file's name without folders and suffix. Any other dot is part of the name."""
    file = _steps(name)[-1]
    return file[: file.rfind(".")] if is_media_name(file) else file


def scene_ids(paths: Sequence[StrPath]) -> list[str]:
    """Each image's name without its suffix; with folders and suffix where two would clash."""
    ids = [stem(path) for path in paths]
    for clash in _group(range(len(ids)), ids.__getitem__).values():
        if len(clash) > 1:
            steps = [_steps(os.path.abspath(paths[i])) for i in clash]  # noqa: PTH100
            if any(path != steps[0] for path in steps):
                levels = zip(*steps, strict=False)
                shared = sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, levels))
                for i, path in zip(clash, steps, strict=True):
                    ids[i] = "/".join(path[shared:])
    return ids


def match_names(
    wanted: Sequence[StrPath], known: Sequence[StrPath], source: StrPath
) -> list[int | None]:
    """For each wanted name, the index of the known name for the same file, if there is one.

    A name is a path or a scene id. Folders, suffix and case count only where they are needed to
    tell images apart, so that data still match after a move. `source` is named in errors.
    """
    texts = list(map(str, wanted))
    ours = _group([_Name.of(text, 0) for text in dict.fromkeys(texts)], lambda name: name.stem)
    theirs = _group([_Name.of(str(n), i) for i, n in enumerate(known)], lambda name: name.stem)
    _restore_zeros(ours, theirs)
    _restore_zeros(theirs, ours)
    folders = [{n.folder(0) for names in side.values() for n in names} for side in (ours, theirs)]
    found = {
        name.text: other.index
        for key, names in ours.items()
        for name, other in _pair(names, theirs.get(key, []), 0, source)
        if not _kept_apart(name, other, *folders)
    }
    return [found.get(text) for text in texts]


def report_unmatched(
    wanted: Sequence[StrPath],
    known: Sequence[StrPath],
    found: Sequence[int | None],
    source: StrPath,
    *,
    of: str = "image",
    what: str = "label",
) -> None:
    """Note what `match_names` left over on each side. It is an error if nothing matched."""
    used = set(found) - {None}
    if wanted and not used:
        raise HybridError(
            f"{source}: no {what} matches any {of}. It names {some(list(map(_short, known)))}; "
            f"the {of}s are {some(list(map(_short, wanted)))}."
        )
    if spare := [_steps(name)[-1] for index, name in enumerate(known) if index not in used]:
        note(f"{source}: {len(spare):,} of {len(known):,} {what}s match no {of}: {some(spare)}.")
    if bare := [name for name, index in zip(wanted, found, strict=True) if index is None]:
        note(f"{source}: {len(bare):,} of {len(wanted):,} {of}s have no {what}: {some(bare)}.")


@dataclass(frozen=True, slots=True)
class _Name:
    text: str
    index: int
    stem: str
    file: str
    folders: tuple[str, ...]
    """The innermost first."""

    @staticmethod
    def of(text: str, index: int) -> "_Name":
        *folders, file = _steps(spelt(text))
        file = re.sub(r"^(\d+)\.0$", r"\1", file)  # As pandas writes an id among floats.
        return _Name(text, index, stem(file).casefold(), file, tuple(reversed(folders)))

    def folder(self, depth: int) -> str | None:
        return self.folders[depth] if depth < len(self.folders) else None


def _kept_apart(name: _Name, other: _Name, ours: set[str | None], theirs: set[str | None]) -> bool:
    """Whether the folders say that namesakes are different: train/ and test/, or cat/ and dog/."""
    if name.folders == other.folders or not name.folders or not other.folders:
        return False
    own = [folder for folder in name.folders if folder not in other.folders]
    others = [folder for folder in other.folders if folder not in name.folders]
    splits = [next(filter(None, map(split_of, side[:2])), None) for side in (own, others)]
    if all(splits) and splits[0] != splits[1]:
        return True
    # Where both sides know one of the two folders, nothing was moved from one to the other.
    first, second = name.folders[0], other.folders[0]
    return first in own and second in others and (first in theirs or second in ours)


def _restore_zeros(bare: dict[str, list[_Name]], padded: dict[str, list[_Name]]) -> None:
    """A spreadsheet takes the name 00042 for a number, and saves it as 42."""
    spare = (key for key in padded if key[:1] == "0" and key.isdecimal() and key not in bare)
    for number, keys in _group(spare, lambda key: key.lstrip("0") or "0").items():
        names = bare.get(number, [])
        if len(keys) == 1 and number not in padded and {name.file for name in names} == {number}:
            bare[keys[0]] = bare.pop(number)


def _pair(
    ours: list[_Name], theirs: list[_Name], depth: int, source: StrPath
) -> Iterator[tuple[_Name, _Name]]:
    """Pair names that agree in their stem and in `depth` folders."""
    if len(ours) == len(theirs) == 1:
        yield ours[0], theirs[0]
        return
    deeper = _group(theirs, lambda name: name.folder(depth))
    left = []
    for folder, names in _group(ours, lambda name: name.folder(depth)).items():
        if folder is not None and folder in deeper:
            yield from _pair(names, deeper.pop(folder), depth + 1, source)
        else:
            left += names
    # Names with different folders are different images; one with no more folders could be any.
    rest = [name for names in deeper.values() for name in names]
    taken: dict[_Name, _Name] = {}
    for name in left:
        fits = rest if name.folder(depth) is None else deeper.get(None, [])
        fits = [other for other in fits if other.file == name.file] or fits
        if len(fits) > 1:
            raise _ambiguous(source, name, fits)
        for other in fits:
            rival = taken.setdefault(other, name)
            if rival is not name and (rival.file == other.file) == (name.file == other.file):
                raise _ambiguous(source, other, [rival, name])
            if name.file == other.file:
                taken[other] = name
    yield from ((name, other) for other, name in taken.items())


def _ambiguous(source: StrPath, name: _Name, fits: list[_Name]) -> HybridError:
    return HybridError(
        f'{source}: "{name.text}" could be any of {some([other.text for other in fits])}. '
        "Name them with their folders and suffixes."
    )


def _short(name: StrPath) -> str:
    return "/".join(_steps(name)[-2:])


def _steps(name: StrPath) -> list[str]:
    steps = str(name).replace("\\", "/").split("/")
    return [step for step in steps if step not in ("", ".")] or [""]


def _group(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
