"""Reading the SCENES argument, which may be images' scenes or videos'."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hybrid.scene import Scene


def read_scenes(source: Path, labels: Path | None, min_score: float) -> "list[Scene]":
    """The scenes of a scene file, an annotation file or folder, or a video folder."""
    if source.is_dir() and any(source.glob("tracks.csv*")):
        from hybrid.video import load_video_scenes

        return load_video_scenes(source)
    from hybrid.formats.sources import load_scenes

    return load_scenes(source, labels=labels, min_score=min_score)
