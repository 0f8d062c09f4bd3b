"""Naming images, and pairing the names that different files give to the same image."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeVar

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.notes import some

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"}
    | {".ppm", ".pgm", ".pbm", ".pnm", ".jp2", ".tga", ".heic", ".heif"}
)


def is_image_name(name: str) -> bool:
    """Whether a file's name ends as an image's does."""
    return name[name.rfind(".") :].lower() in IMAGE_SUFFIXES


def stem(name: StrPath) -> str:
    """An image's name without folders and suffix. Any other dot is part of the name."""
    file = _steps(name)[-1]
    return file[: file.rfind(".")] if is_image_name(file) else file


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
    """For each wanted name, the index of the known name for the same image, if there is one.

    A name is a path or a scene id. Folders, suffix and case count only where they are needed to
    tell images apart, so that data still match after a move. `source` is named in errors.
    """
    texts = list(map(str, wanted))
    ours = _group([_Name.of(text, 0) for text in dict.fromkeys(texts)], lambda name: name.stem)
    theirs = _group([_Name.of(str(n), i) for i, n in enumerate(known)], lambda name: name.stem)
    _restore_zeros(ours, theirs)
    _restore_zeros(theirs, ours)
    found = {
        name.text: other.index
        for key, names in ours.items()
        for name, other in _pair(names, theirs.get(key, []), 0, source)
    }
    return [found.get(text) for text in texts]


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
        *folders, file = _steps(unicodedata.normalize("NFC", text))
        return _Name(text, index, stem(file).casefold(), file, tuple(reversed(folders)))

    def folder(self, depth: int) -> str | None:
        return self.folders[depth] if depth < len(self.folders) else None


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
        "Name these images with their folders and suffixes."
    )


def _steps(name: StrPath) -> list[str]:
    steps = str(name).replace("\\", "/").split("/")
    return [step for step in steps if step not in ("", ".")] or [""]


def _group(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
