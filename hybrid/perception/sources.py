"""Scenes from a source that the user names, with whatever its images can add."""

from dataclasses import replace

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.sources import read_annotations, with_labels
from hybrid.notes import note, some
from hybrid.scene import MIN_SCORE, Scene


def load_coloured_scenes(
    source: StrPath,
    *,
    labels: StrPath | None = None,
    min_score: float = MIN_SCORE,
    jobs: int = 1,
    scheduler: str | None = None,
) -> list[Scene]:
    """As `formats.sources.load_scenes`, with colours from the images that are at hand."""
    annotations = read_annotations(source)
    scenes = [annotation.scene for annotation in annotations]
    plain = {
        annotation.image: annotation.scene
        for annotation in annotations
        if annotation.image and any(part.colour is None for part in annotation.scene.objects)
    }
    if plain:
        # Imported here, with NumPy and Pillow behind it, so that a scene file does not wait.
        from hybrid.perception.observe import fit_scenes, report_left_out

        fitted = fit_scenes(plain, jobs=jobs, scheduler=scheduler)
        errors = [result for result in fitted.values() if isinstance(result, HybridError)]
        report_left_out(errors, len(scenes), "no colours for")
        for index, annotation in enumerate(annotations):
            if annotation.image and isinstance(scene := fitted.get(annotation.image), Scene):
                scenes[index] = scene
        if absent := [annotation.scene.id for annotation in annotations if not annotation.image]:
            note(f"{source}: found no image, and so no colours, for {some(absent)}.")
    scenes = [scene.confident(min_score) for scene in scenes]
    return with_labels(scenes, [annotation.name for annotation in annotations], labels)


def detect_source(
    source: StrPath,
    detector: str | None,
    *,
    look_for: str | None = None,
    labels: StrPath | None = None,
    min_score: float = MIN_SCORE,
    jobs: int = 1,
    scheduler: str | None = None,
) -> list[Scene]:
    """The scenes that a detector finds in an image or a folder of them."""
    from hybrid.formats.images import find_images
    from hybrid.formats.labels import labels_for
    from hybrid.perception.detectors import load_detector
    from hybrid.perception.observe import detect_scenes

    paths = find_images(source)
    # Before the long work, so that a mistake in the labels costs no time.
    given = dict(zip(paths, labels_for(paths, labels), strict=True)) if labels else {}
    finder = load_detector(detector, look_for=look_for)
    scenes = detect_scenes(finder, paths, min_score=min_score, jobs=jobs, scheduler=scheduler)
    return [replace(scene, label=given.get(path)) for path, scene in scenes.items()]
