"""A recogniser as a user names it: a function of tracks or frames, or a video network."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.footage import Footage
from hybrid.perception.classifiers.options import ModelOptions
from hybrid.perception.classifiers.scores import as_scores, probabilities, unbounded
from hybrid.perception.plugins import is_callable_spec, load_callable, users_code
from hybrid.tracks import Video
from hybrid.video.foreign.alterations import Alteration, Frames

CLIP_FRAMES = 16
"""What a function of frames gets, unless the user says otherwise."""

Clip = Video | np.ndarray
Chances = dict[str, float]
"""The probability of each class that a model names, the likeliest first."""


@dataclass(eq=False)
class ClipModel:
    """A function from a Video, or from `length` of its frames, to its class."""

    name: str
    function: Callable[[Any], Any]
    length: int | None = None
    """None for a function of the Video."""
    classes: tuple[str, ...] | None = None
    outputs: str | None = None
    """Logits or probabilities; None until a score outside 0..1 has shown the first."""
    batch: int | None = None
    """If the function takes a list of clips and gives a result for each, the most in that list."""
    _decoded: tuple[Video, Frames] | None = field(default=None, repr=False)

    def shown(self, video: Video, alteration: Alteration | None = None) -> Clip:
        """A clip, perhaps altered, in the form that the model takes."""
        if self.length is None:
            return alteration.tracks(video) if alteration else video
        frames = self._frames(video, self.length)
        return (alteration.frames(video, frames) if alteration else frames.pixels).copy()

    def control(self, video: Video, alteration: Alteration) -> Clip | None:
        """A clip with an alteration's retouching alone, where there is any."""
        if self.length is None:
            return None
        return alteration.control(video, self._frames(video, self.length))

    def answers(self, clips: Iterable[Clip]) -> Iterator[Chances]:
        """What it makes of each clip."""
        waiting = iter(clips)
        while some := list(islice(waiting, self.batch or 1)):
            with users_code(self.name):
                results = self.function(some) if self.batch else [self.function(*some)]
            yield from map(self._chances, results)

    def _frames(self, video: Video, length: int) -> Frames:
        if self._decoded is None or self._decoded[0] is not video:
            if video.footage is None:
                raise HybridError(
                    f"{video.id}: {self.name} looks at frames, and these tracks have no video "
                    f"file. Put one beside them, such as {video.id}.mp4."
                )
            numbers = np.linspace(video.first, video.last, length).round().astype(int)
            shown = (numbers + (video.first < 1)).tolist()  # Tracks may count from 0.
            images = {n: np.asarray(i) for n, i in Footage(video.footage).pick(shown)}
            if not images.keys() >= set(shown):
                raise HybridError(
                    f"{video.footage}: its tracks go on to frame {video.last:,}, and it does not."
                )
            self._decoded = video, Frames(numbers, np.stack([images[n] for n in shown]))
        return self._decoded[1]

    def _chances(self, result: Any) -> Chances:
        if isinstance(result, str | bool | np.bool_):
            return {str(result): 1.0}
        if isinstance(result, int | np.integer):
            if self.classes and not 0 <= result < len(self.classes):
                raise HybridError(
                    f"{self.name} returned {result}, and --classes has no such class."
                )
            return {self.classes[result] if self.classes else str(result): 1.0}
        named = isinstance(result, Mapping)
        names = tuple(map(str, result)) if named else self.classes
        try:
            scores = as_scores(list(result.values()) if named else result, 1, self.name)
        except HybridError as error:
            raise HybridError(
                f"{self.name} returned {result!r:.80} for a clip. A recogniser returns a class, "
                "a {class: probability}, or a row of scores."
            ) from error
        if self.outputs is None and unbounded(scores):
            self.outputs = "logits"
        row = probabilities(scores, self.outputs or "probabilities", self.name, False)[0].tolist()
        if names is None or (len(names) != len(row) and not named):
            raise HybridError(
                f"{self.name} scores {len(row)} classes. Name them, in order, with --classes."
            )
        chances = zip(names, row[-len(names) :], strict=True)
        return dict(sorted(chances, key=lambda item: -item[1]))


def load_recogniser(
    model: StrPath | Callable[..., Any] | ClipModel,
    *,
    arch: str | None = None,
    classes: StrPath | Sequence[str] | None = None,
    frames: int | None = None,
) -> ClipModel:
    """A function, file.py:name, torchvision:NAME, hf:NAME or a checkpoint with its `arch`.

    A function's parameter is named `tracks`, for a list of Track, or `frames`, for an array of
    RGB bytes by frame, row and column. A model of frames gets so many, spread over the clip.
    """
    if isinstance(model, ClipModel):
        return model
    if frames is not None and not 1 <= frames <= 1024:
        raise HybridError(f"A clip has 1 to 1,024 frames (--frames), not {frames:,}.")
    options = ModelOptions.of(arch=arch, classes=classes)
    if not isinstance(model, str | PathLike):
        return _function(model, getattr(model, "__name__", "the recogniser"), options, frames)
    spec = str(model)
    if not spec.startswith(("torchvision:", "hf:")) and is_callable_spec(spec):
        return _function(load_callable(spec), spec, options, frames)
    if not (
        spec.startswith(("torchvision:", "hf:"))
        or Path(spec).is_file()
        or Path(spec, "config.json").is_file()
    ):
        raise HybridError(
            f"{spec}: not a video model. Give a folder from `hybrid video train`, file.py:name, "
            "torchvision:NAME, hf:NAME, or a checkpoint with --arch."
        )
    from hybrid.video.foreign.networks import load_network

    network = load_network(spec, options, frames)
    return ClipModel(spec, network.run, network.length, network.classes, "logits", network.batch)


def _function(
    function: Callable[..., Any], name: str, options: ModelOptions, frames: int | None
) -> ClipModel:
    options.refuse(("arch",), f"{name} is a function")
    first = next(iter(inspect.signature(function).parameters), None)
    if first not in ("tracks", "frames"):
        raise HybridError(
            f"{name}: name its first parameter `tracks`, to get a clip's tracks, or `frames`, to "
            "get an array of its frames."
        )
    if first == "tracks" and frames is not None:
        raise HybridError(f"--frames does not apply: {name} is a function of tracks.")
    if first == "frames":
        return ClipModel(name, function, frames or CLIP_FRAMES, options.classes)

    def of_video(video: Video) -> Any:
        # It gets copies, so that one which edits its input spoils nothing.
        return function(
            [replace(t, frames=t.frames.copy(), boxes=t.boxes.copy()) for t in video.tracks]
        )

    return ClipModel(name, of_video, None, options.classes)
