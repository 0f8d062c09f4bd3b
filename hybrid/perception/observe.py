"""Running classifiers and detectors over many image files: batched, cached and in parallel.

Each function returns a dict in the order of its paths. An image that cannot be used is reported
and left out, unless it is among `required` or none is left: then it is a HybridError.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from heapq import nlargest
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from PIL import Image

from hybrid.errors import HybridError
from hybrid.files import read_bytes
from hybrid.formats.images import open_image, scene_ids
from hybrid.notes import note
from hybrid.parallel import spread
from hybrid.perception import qualities
from hybrid.perception.annotated import Annotated, fit_scene
from hybrid.perception.cache import Cache, key
from hybrid.perception.classifiers import Classifier, Prediction
from hybrid.perception.classifiers.stored import StoredClassifier
from hybrid.progress import progress, track
from hybrid.scene import MIN_SCORE, Part, Scene

if TYPE_CHECKING:
    from hybrid.perception.detectors import Detector

__all__ = [
    "Annotated",
    "detect_scenes",
    "fit_scenes",
    "measure_images",
    "measure_usable",
    "predict_images",
    "survey_images",
]

T = TypeVar("T")

CHUNK = 64
"""Images in a task. It is the same for any number of workers, and so the batches are too."""
SLOW_CHUNK = 16
"""The same for a transformer, which on a CPU may take a tenth of a second for each."""
CHUNK_BYTES = 2**20
"""Photographs come in smaller tasks, which keeps progress moving and every worker busy."""
OPEN_PIXELS = 24_000_000
"""No more is decoded before the model is run."""
KEPT_CLASSES = 50
"""Of a model with more classes, the likeliest are kept; the others count as 0."""
REPORTED = 10
TALLIED, HARDLY = 5, 0.05
"""From so many images on, a thing that is in under this share of them was hardly found."""


class Probabilities(dict[str, float]):
    """A prediction, in which a class that it does not list has probability 0."""

    def __missing__(self, label: str) -> float:
        return 0.0


def predict_images(
    model: Classifier,
    paths: Sequence[Path],
    *,
    required: Collection[Path] = (),
    jobs: int = 1,
    scheduler: str | None = None,
) -> dict[Path, Prediction]:
    """The model's probabilities for each image."""
    results: Mapping[Path, Any]
    if own := getattr(model, "predict_files", None):  # A model made of others caches each.
        return dict(own(paths, required=required, jobs=jobs, scheduler=scheduler))
    if isinstance(model, StoredClassifier):
        results = dict(zip(paths, model.lookup(paths), strict=True))
    else:
        job = _Job("Predicting", partial(_predict, model), dict[str, float], model.fingerprint)
        results = job.run(dict.fromkeys(paths), required, jobs, scheduler)
    return {path: Probabilities(answer) for path, answer in _usable(results, required).items()}


def detect_scenes(
    source: "Detector | Annotated",
    paths: Sequence[Path],
    *,
    min_score: float = MIN_SCORE,
    required: Collection[Path] = (),
    jobs: int = 1,
    scheduler: str | None = None,
) -> dict[Path, Scene]:
    """The scene in each image, with the id that `scene_ids(paths)` gives it."""
    if isinstance(source, Annotated):
        results = dict(zip(paths, source.lookup(paths), strict=True))
        known = {path: scene for path, scene in results.items() if isinstance(scene, Scene)}
        results |= fit_scenes(known, jobs=jobs, scheduler=scheduler)
    else:
        chunk = SLOW_CHUNK if source.words else CHUNK
        job = _Job("Detecting objects", _Detect(source), Scene, source.fingerprint, chunk)
        here = dict.fromkeys(path for path in paths if path in source.at_hand)
        rest = dict.fromkeys(path for path in paths if path not in here)
        found = job.run(rest, required, jobs, scheduler)
        found |= job.run(here, required, 1, None) if here else {}
        results = {path: found[path] for path in paths}
    ids = dict(zip(paths, scene_ids(paths), strict=True))
    scenes = {
        path: replace(scene.confident(min_score), id=ids[path])
        for path, scene in _usable(results, required).items()
    }
    if not isinstance(source, Annotated) and source.sought and len(scenes) >= TALLIED:
        _tally(source.sought, scenes.values())
    return scenes


def _tally(sought: Sequence[str], scenes: Collection[Scene]) -> None:
    """Say how often each thing was found, since rules in a word that is missed describe misses."""
    counts = Counter(name for scene in scenes for name in {part.type for part in scene.objects})
    found = ", ".join(f"{name} in {counts[name]:,}" for name in sought)
    note(f"of {len(scenes):,} photographs, found {found}.")
    if rare := [name for name in sought if counts[name] < HARDLY * len(scenes)]:
        note(
            f"hardly found: {', '.join(rare)}. If more photographs show that, try another phrase "
            "or a lower --min-score, or leave out --look-for and let Hybrid find the words."
        )


def scene_of(image: Image.Image, parts: Sequence[Part]) -> Scene:
    """The scene of an RGB image that shows `parts`, with the image's qualities."""
    return Scene("", tuple(parts), size=image.size, properties=qualities.measure(image))


def fit_scenes(
    scenes: Mapping[Path, Scene], *, jobs: int = 1, scheduler: str | None = None
) -> dict[Path, Scene | HybridError]:
    """Annotated scenes fitted to their images and coloured, or the error that prevents it."""
    job = _Job("Reading annotated images", _fit, Scene, "annotated")
    return job.run(scenes, (), jobs, scheduler)


def survey_images(paths: Sequence[Path]) -> dict[Path, tuple[tuple[int, int], str]]:
    """Each image's size, and a digest of its pixels."""
    job = _Job("Reading images", _survey, tuple[tuple[int, int], str], "survey")
    return _usable(job.run(dict.fromkeys(paths), (), 1, None), ())


def measure_images(
    measure: Callable[[Image.Image], T],
    kind: type[T],
    name: str,
    paths: Sequence[Path],
    **work: Any,
) -> dict[Path, T]:
    """What `measure` gives for each image, cached under `name`; `work` is jobs and scheduler."""
    job = _Job("Measuring images", lambda images, *_: list(map(measure, images)), kind, name)
    return _usable(job.run(dict.fromkeys(paths), paths, **work), ())


def measure_usable(
    measure: Callable[[list[Image.Image]], Sequence[T]],
    kind: type[T],
    description: str,
    paths: Sequence[Path],
    jobs: int,
    scheduler: str | None,
) -> dict[Path, T]:
    """What a slow `measure` with a cache of its own gives for the images that can be read.

    The others are not reported, unless none is left: a later step over the same paths does that.
    """
    job = _Job(description, lambda images, *_: measure(images), kind, None, SLOW_CHUNK)
    results = job.run(dict.fromkeys(paths), (), jobs, scheduler)
    found = {path: r for path, r in results.items() if not isinstance(r, HybridError)}
    return found or _usable(results, ())


Step = Callable[[list[Image.Image], list[Path], list[Any]], Sequence[Any]]
"""From images, their files and what is known of each to a result, or an error, for each."""


def _predict(model: Classifier, images: list[Image.Image], paths: list[Path], _: Any) -> list[Any]:
    return [
        {
            label: float(answer[label])
            for label in nlargest(KEPT_CLASSES, answer, answer.__getitem__)
        }
        if len(answer) > KEPT_CLASSES
        else {label: float(value) for label, value in answer.items()}
        for answer in model.predict(images, paths)
    ]


@dataclass(frozen=True)
class _Detect:
    detector: "Detector"

    def __call__(self, images: list[Image.Image], paths: list[Path], _: Any) -> list[Scene]:
        found = zip(images, self.detector.detect(images), strict=True)
        return [scene_of(image, parts) for image, parts in found]

    def __reduce__(self) -> tuple[Any, ...]:
        spec = self.detector.spec
        again = _detect_again, (spec, self.detector.fingerprint)
        # Discovered words are small, and may be saved where no other machine can read them.
        return again if spec and not self.detector.words else (_Detect, (self.detector,))


def _detect_again(spec: str, fingerprint: str | None) -> _Detect:
    from hybrid.perception.detectors import load_detector

    detector = load_detector(spec)
    if detector.fingerprint != fingerprint:
        raise HybridError(f"{spec}: a worker found another detector here.")
    return _Detect(detector)


def _fit(images: list[Image.Image], paths: list[Path], scenes: list[Scene]) -> list[Any]:
    results: list[Scene | HybridError] = []
    for image, path, scene in zip(images, paths, scenes, strict=True):
        try:
            properties = {**qualities.measure(image), **scene.properties}
            results.append(replace(fit_scene(scene, image, path), properties=properties))
        except HybridError as error:
            results.append(error)
        except ValueError as error:
            results.append(HybridError(f"{path}: an annotated mask does not fit it: {error}."))
    return results


def _survey(images: list[Image.Image], paths: list[Path], _: Any) -> list[Any]:
    return [(image.size, hashlib.sha256(image.tobytes()).hexdigest()) for image in images]


@dataclass(frozen=True)
class _Job:
    description: str
    step: Step
    kind: Any
    """The type of a result, which travels and is stored as MessagePack."""
    fingerprint: str | None
    chunk: int = CHUNK

    def run(
        self,
        known: Mapping[Path, Any],
        required: Collection[Path],
        jobs: int,
        scheduler: str | None,
    ) -> dict[Path, Any]:
        decode = msgspec.msgpack.Decoder(self.kind).decode
        results: dict[Path, Any] = dict.fromkeys(known)
        required = set(required)
        # Copies are worked on once: in another batch, they could differ in the last digits.
        originals: dict[bytes, Path] = {}
        copies: dict[Path, Path] = {}
        with closing(Cache(self.fingerprint is not None)) as cache:
            for path in track(known, "Looking in the cache") if cache else ():
                with suppress(HybridError, msgspec.DecodeError):
                    content = self._key(read_bytes(path), known[path])
                    if (original := originals.setdefault(content, path)) is not path:
                        copies[path] = original
                    elif stored := cache.get(content):
                        results[path] = decode(stored)
            pending = [path for path in results if results[path] is None and path not in copies]
            tasks = list(_tasks(pending, self.chunk))
            # Workers may start in another folder.
            away = Path.absolute if jobs != 1 or scheduler else lambda path: path
            sent = [[(away(path), known[path]) for path in task] for task in tasks]
            answers = spread(self._work, sent, jobs=jobs, scheduler=scheduler)
            done = 0
            with progress(self.description, len(pending)) as update, closing(answers):
                for answer, task in zip(answers, tasks, strict=True):
                    cache.update(entry for entry in answer if isinstance(entry, tuple))
                    for path, entry in zip(task, answer, strict=True):
                        if isinstance(entry, HybridError) and path in required:
                            raise entry
                        results[path] = (
                            entry if isinstance(entry, HybridError) else decode(entry[1])
                        )
                    update(done := done + len(task))
        for path, original in copies.items():
            result = results[original]
            failed = isinstance(result, HybridError)
            results[path] = HybridError(f"{path}: it is a copy of {result}") if failed else result
        return results

    def _key(self, content: bytes, known: Any) -> bytes:
        about = msgspec.msgpack.encode(
            (self.description, self.fingerprint, qualities.REVISION, known)
        )
        return key(about, content)

    def _work(self, task: list[tuple[Path, Any]]) -> list[tuple[bytes, bytes] | HybridError]:
        """For each image its key and result. The key is of the very bytes that were decoded."""
        answers: list[Any] = [None] * len(task)
        opened: dict[int, Image.Image] = {}
        pixels = 0
        for index, (path, known) in enumerate(task):
            try:
                content = read_bytes(path)
                image = opened[index] = open_image(path, content)
                answers[index] = self._key(content, known)
                pixels += image.width * image.height
            except HybridError as error:
                answers[index] = HybridError(str(error))
            if opened and (pixels > OPEN_PIXELS or index == len(task) - 1):
                paths, knowns = map(list, zip(*(task[i] for i in opened), strict=True))
                for i, result in zip(
                    opened, self.step(list(opened.values()), paths, knowns), strict=True
                ):
                    failed = isinstance(result, HybridError)
                    answers[i] = result if failed else (answers[i], _ENCODER.encode(result))
                opened, pixels = {}, 0
        return answers


_ENCODER = msgspec.msgpack.Encoder(enc_hook=lambda number: number.item())  # NumPy's scalars


def _tasks(paths: Sequence[Path], chunk: int) -> Iterator[list[Path]]:
    task: list[Path] = []
    size = 0
    for path in paths:
        task.append(path)
        with suppress(OSError):
            size += path.stat().st_size
        if len(task) == chunk or (size > CHUNK_BYTES and len(task) >= 4):
            yield task
            task, size = [], 0
    if task:
        yield task


def _usable(results: Mapping[Path, T | HybridError], required: Collection[Path]) -> dict[Path, T]:
    errors = {path: result for path, result in results.items() if isinstance(result, HybridError)}
    for path in required:
        if path in errors:
            raise errors[path]
    if errors and len(errors) == len(results):
        first = next(iter(errors.values()))
        rest = f" None of the other {len(errors) - 1:,} images can be used either."
        raise HybridError(f"{first}{rest if len(errors) > 1 else ''}")
    report_left_out(list(errors.values()), len(results))
    return {path: result for path, result in results.items() if not isinstance(result, HybridError)}


def report_left_out(errors: Sequence[HybridError], total: int, what: str = "left out") -> None:
    """Say which images could not be used, and why."""
    if errors:
        lines = [f"  {error}" for error in errors[:REPORTED]]
        if len(errors) > REPORTED:
            lines.append(f"  and {len(errors) - REPORTED:,} more.")
        note("\n".join([f"{what} {len(errors):,} of {total:,} images:", *lines]))
