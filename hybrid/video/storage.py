"""A video model folder: a JSON description, safetensors weights and any correcting rules."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import msgspec
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_bytes
from hybrid.logic.layer import RULES, Layer, StoredStep
from hybrid.logic.rules import Rules
from hybrid.perception.folders import FORMAT, check_replaceable, replacing, write_description
from hybrid.tracks import Video
from hybrid.video.chains.calculi import find_calculus
from hybrid.video.chains.notation import Pattern
from hybrid.video.events.cues import Cue
from hybrid.video.events.segmenter import Layout, Segmenter
from hybrid.video.model import VideoExplainer, find_method
from hybrid.video.recognisers.overruling import Overruling

KIND = "a video model"
DESCRIPTION, WEIGHTS, CHAINS = "video.json", "weights.safetensors", "chains.json"
CORRECTED_FORMAT = 2
"""In format 1, every action that had rules was closed."""
EVENTS, EVENT_RULES = "events.safetensors", "events.txt"
_ARRAYS = [field.name for field in fields(Segmenter) if field.name != "layout"]


class _Version(msgspec.Struct):
    format: int


class _Description(msgspec.Struct):
    method: str
    calculi: list[str]
    clips: int
    seed: int
    classes: list[str]
    cues: tuple[Cue, ...]
    corrected: tuple[str, ...] = ()
    """Format 1's classes with rules."""
    steps: tuple[StoredStep, ...] = ()
    events: tuple[Layout, ...] = ()
    """What each segmenter looks at. Their weights are in a file of their own."""


def check_destination(out: StrPath) -> None:
    """Refuse to replace anything but a video model."""
    check_replaceable(out, DESCRIPTION, KIND)


def save_model(model: VideoExplainer, out: StrPath) -> None:
    """Write a model folder, atomically."""
    recogniser, overruling = model.recogniser, model.overruling
    names = [field.name for field in fields(recogniser) if field.name != "vocabulary"]  # type: ignore[arg-type]
    arrays = {name: np.ascontiguousarray(getattr(recogniser, name)) for name in names}
    calculi = [c.name for c in model.calculi]
    about = _Description(model.method, calculi, model.clips, model.seed, model.classes, model.cues)
    about.events = tuple(segmenter.layout for segmenter in model.segmenters)
    with replacing(out, DESCRIPTION, KIND) as draft:
        (draft / WEIGHTS).write_bytes(save(arrays))
        (draft / CHAINS).write_bytes(msgspec.json.encode(list(recogniser.vocabulary)))
        if model.segmenters:
            (draft / EVENTS).write_bytes(_segmenter_weights(model.segmenters))
        if model.event_rules:
            model.event_rules.save(draft / EVENT_RULES)
        about.steps = overruling.layer.save(draft) if overruling else ()
        version = CORRECTED_FORMAT if overruling else FORMAT
        write_description(draft / DESCRIPTION, {"format": version, **msgspec.to_builtins(about)})


def load_model(folder: StrPath) -> VideoExplainer:
    """Read a model folder."""
    path = Path(folder)
    if not (path / DESCRIPTION).is_file():
        raise HybridError(f"{folder}: not a video model. Make one with `hybrid video train`.")
    try:
        text = read_bytes(path / DESCRIPTION)
        if (version := msgspec.json.decode(text, type=_Version).format) > CORRECTED_FORMAT:
            raise HybridError(
                f"{folder}: this has format {version}, and we read up to {CORRECTED_FORMAT}."
            )
        about = msgspec.json.decode(text, type=_Description)
        patterns = msgspec.json.decode(read_bytes(path / CHAINS), type=list[Pattern])
        model = VideoExplainer(
            about.method, calculi=about.calculi, clips=about.clips, seed=about.seed
        )
        model.classes, model.cues = about.classes, about.cues
        vocabulary = {pattern: number for number, pattern in enumerate(patterns)}
        model.recogniser = find_method(about.method)(vocabulary, **load(read_bytes(path / WEIGHTS)))
        model.segmenters = _segmenters(about.events, path / EVENTS)
        _try_out(model)
    except (
        msgspec.MsgspecError,
        SafetensorError,
        TypeError,
        ValueError,
        RuntimeError,
        KeyError,
    ) as error:
        raise HybridError(f"{folder}: this model is damaged ({error}). Train it again.") from error
    if about.corrected:
        model.overruling = Overruling(Layer.closing(Rules.load(path / RULES), about.corrected))
    elif about.steps:
        model.overruling = Overruling(Layer.load(path, about.steps))
    return model


def _segmenter_weights(segmenters: Sequence[Segmenter]) -> bytes:
    return save(
        {
            f"{number}.{name}": np.ascontiguousarray(getattr(segmenter, name))
            for number, segmenter in enumerate(segmenters)
            for name in _ARRAYS
        }
    )


def _segmenters(layouts: Sequence[Layout], path: Path) -> tuple[Segmenter, ...]:
    arrays = load(read_bytes(path)) if layouts else {}
    return tuple(
        Segmenter(layout, *(arrays[f"{number}.{name}"] for name in _ARRAYS))
        for number, layout in enumerate(layouts)
    )


def _try_out(model: VideoExplainer) -> None:
    """Find out now whether the description and the weights belong together."""
    model.predict(Video("empty"))
    for cue in model.cues:
        if not set(cue.pattern.states) <= set(find_calculus(cue.pattern.calculus).states):
            raise ValueError(f"no chain has the states {cue.pattern.states}")
