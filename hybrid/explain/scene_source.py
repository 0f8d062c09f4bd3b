"""How objects are found in images: by a detector, or from annotations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.perception.classifiers import Classifier
from hybrid.perception.detectors import Detector, load_detector
from hybrid.perception.observe import Annotated, detect_scenes, scene_of
from hybrid.scene import Scene

if TYPE_CHECKING:
    from hybrid.perception.discovery import Words


@dataclass(frozen=True)
class SceneSource:
    """A source of objects, and the score below which they are left out."""

    source: Detector | Annotated
    min_score: float

    @classmethod
    def of(
        cls,
        detector: Any,
        annotations: StrPath | None,
        look_for: str | Sequence[str] | None,
        min_score: float,
        model: Classifier | None = None,
    ) -> "SceneSource | None":
        """The one source that the user gave, or else the one that a corrected `model` keeps."""
        if annotations is not None:
            if detector is not None or look_for:
                raise HybridError("Give --annotations or a detector, not both.")
            return cls(Annotated(annotations), min_score)
        if detector is not None or look_for:
            return cls(load_detector(detector, look_for=look_for), min_score)
        remembered = getattr(model, "scene_source", None)
        return remembered if isinstance(remembered, SceneSource) else None

    def scenes(self, paths: Sequence[Path], **options: Any) -> dict[Path, Scene]:
        """The scene in each image file; the options are those of `detect_scenes`."""
        return detect_scenes(self.source, paths, min_score=self.min_score, **options)

    @property
    def annotated(self) -> bool:
        """Whether it knows only the images that its annotations name."""
        return isinstance(self.source, Annotated)

    @property
    def discovered(self) -> "Words | None":
        """The words behind it, if they are from discovery."""
        if isinstance(self.source, Annotated) or not self.source.words:
            return None
        from hybrid.perception.discovery import Words  # It takes half a second.

        return Words.of(self.source)

    def scenes_of(self, images: Sequence[Image.Image], paths: Sequence[Path] | None) -> list[Scene]:
        """The scene in each image that a model is given, with the files that it is told of."""
        if not self.annotated or paths is None:
            return list(map(self.scene, images))
        files = list(map(Path, paths))
        found = self.scenes(list(dict.fromkeys(files)), required=files)
        return [found[path] for path in files]

    def scene(self, image: Image.Image) -> Scene:
        """The scene in an image that is not a file."""
        if isinstance(self.source, Annotated):
            raise HybridError("Annotations are matched by file name: give the image's path.")
        (parts,) = self.source.detect([image])
        return replace(scene_of(image, parts), id="image").confident(self.min_score)
