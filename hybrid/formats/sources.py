"""Scenes from whatever the user names: a scene file, or annotations in any format."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_text
from hybrid.formats.names import is_image_name, scene_ids
from hybrid.formats.scenes import read_scenes
from hybrid.scene import MIN_SCORE, Scene

SCENE_SUFFIXES = (".jsonl", ".ndjson", ".jsonl.gz")


@dataclass(frozen=True, slots=True)
class Annotation:
    """A scene, and what is known of the image that it describes."""

    scene: Scene
    name: str
    """The image's path, or as much of it as the source gives: at least the scene's id."""
    image: Path | None = None
    """The image, where it was found near the source."""


def load_scenes(
    source: StrPath, *, labels: StrPath | None = None, min_score: float = MIN_SCORE
) -> list[Scene]:
    """The scenes that a file or folder gives, without opening any image for its colours.

    `labels` replaces any labels in the source; a scene that it does not name has none.
    """
    annotations = read_annotations(source)
    scenes = [annotation.scene.confident(min_score) for annotation in annotations]
    return with_labels(scenes, [annotation.name for annotation in annotations], labels)


def with_labels(
    scenes: list[Scene], names: Sequence[StrPath], labels: StrPath | None, of: str = "image"
) -> list[Scene]:
    """Scenes with the labels that a CSV or class folders give to their images' names."""
    if labels is None:
        return scenes
    from hybrid.formats.labels import labels_for

    files = all(Path(name).is_absolute() for name in names)
    found = labels_for(names, labels, files=files, of=of)
    return [replace(scene, label=label) for scene, label in zip(scenes, found, strict=True)]


def read_annotations(source: StrPath) -> list[Annotation]:
    """Every scene in a scene file, an annotation file or a folder, with its image if found."""
    source = Path(source)
    if not source.exists():
        raise HybridError(f"{source}: no such file or folder.")
    # In a folder annotations come first: a scene file beside them was made from them, once.
    if source.is_dir() or not source.name.lower().endswith(SCENE_SUFFIXES):
        if annotations := _from_sheets(source):
            return annotations
        source = _scene_file(source)
    return [Annotation(scene, scene.id) for scene in read_scenes(source)]


def _from_sheets(source: Path) -> list[Annotation] | None:
    # Imported here, with Pillow behind it, so that reading a scene file does not wait for it.
    from hybrid.formats.annotations import read_sheets

    sheets = read_sheets(source)
    if sheets is None:
        return None
    if not sheets:
        raise HybridError(f"{source}: these annotations list no images.")
    names = [str(sheet.image or sheet.file.parent / sheet.name.lstrip("/")) for sheet in sheets]
    counts = Counter(names)
    for index, sheet in enumerate(sheets):
        # With no image to say otherwise, the 1.jpg of train.json is not that of val.json.
        if counts[names[index]] > 1 and not sheet.image:
            names[index] = str(sheet.file.with_suffix("") / sheet.name.lstrip("/"))
    files: dict[str, Path] = {}
    for name, sheet in zip(names, sheets, strict=True):
        if name in files:
            raise HybridError(f"{sheet.file}: {sheet.name} is already annotated in {files[name]}.")
        files[name] = sheet.file
    return [
        Annotation(Scene(scene_id, sheet.parts, size=sheet.size), name, sheet.image)
        for scene_id, name, sheet in zip(scene_ids(names), names, sheets, strict=True)
    ]


def _scene_file(source: Path) -> Path:
    """The one scene file that `source` can still be, now that it is no annotation format."""
    if source.is_dir():
        files = [file for file in source.iterdir() if file.name.lower().endswith(SCENE_SUFFIXES)]
        if len(files) == 1:
            return files[0]
    elif not is_image_name(source.name) and '"objects"' in read_text(source):
        return source
    raise HybridError(
        f"{source}: found neither one scene file (JSON Lines) nor annotations as COCO, VOC, YOLO, "
        "LabelMe, CVAT or Label Studio."
        + (" For images, use a detector." if source.is_dir() or is_image_name(source.name) else "")
    )
