"""Finding the image that an annotation file speaks of, in the places where tools keep it."""

import os
from pathlib import Path

from hybrid.formats.names import is_image_name, stem
from hybrid.notes import note, some

IMAGE_FOLDERS = ("", "images", "JPEGImages", "Images", "img", "data")


class ImageFinder:
    """Looks beside annotation files, and lists each folder only once."""

    def __init__(self) -> None:
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._places: dict[tuple[Path, str], list[str]] = {}
        self._warned = False

    def find(self, file: Path, name: str) -> Path | None:
        """The absolute path of the image that `file` calls `name`, perhaps with no suffix."""
        inner, _, base = name.replace("\\", "/").rpartition("/")
        key = file.parent, file.stem.rpartition("_")[2] if file.suffix == ".json" else ""
        if key not in self._places:
            self._places[key] = _places(*key)
        places = self._places[key]
        nested = [os.path.join(place, inner) for place in places if inner]  # noqa: PTH118
        for folder in (*nested, *places):
            if found := self._listing(folder).get(stem(base)):
                if base not in found and len(found) > 1 and not self._warned:
                    self._warned = True
                    note(f"{file}: taking {found[0]} for {name}, and not {some(found[1:])}.")
                return Path(os.path.normpath(Path(folder, base if base in found else found[0])))
        return None

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            try:
                names = sorted(os.listdir(folder))  # noqa: PTH208
            except (OSError, ValueError):
                names = []
            for name in filter(is_image_name, names):
                listing.setdefault(stem(name), []).append(name)
        return self._listings[folder]


def _places(folder: Path, split: str) -> list[str]:
    """`split` is the val2017 of instances_val2017.json."""
    folder = folder.resolve()
    steps = folder.parts
    # Ultralytics swaps the last "labels" of the path for "images".
    mirrors = [
        Path(*steps[:depth], "images", *steps[depth + 1 :])
        for depth in reversed(range(len(steps)))
        if steps[depth].lower() in ("labels", "annotations")
    ]
    near = [root / name for root in (folder, folder.parent) for name in IMAGE_FOLDERS]
    near += [folder.parent.parent / name for name in IMAGE_FOLDERS[1:3]]
    roots = (folder, folder / "images", folder.parent, folder.parent / "images")
    splits = [root / split for root in roots if split]
    return [str(p) for p in dict.fromkeys([folder, *splits, *mirrors, *near]) if p.is_dir()]
