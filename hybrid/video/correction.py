"""Correcting a video model with rules."""

from copy import copy
from dataclasses import dataclass
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.logic.layer import Layer, taken_over
from hybrid.logic.rules import Rules
from hybrid.notes import note, some
from hybrid.progress import track
from hybrid.video.chains.scenes import rules_about
from hybrid.video.model import VideoExplainer
from hybrid.video.recognisers.overruling import Overruling
from hybrid.video.sources import Source, load_videos
from hybrid.video.storage import check_destination


@dataclass(frozen=True, slots=True)
class Change:
    """A reference video whose class the correction changes."""

    video: str
    before: str
    after: str
    label: str | None


@dataclass(frozen=True)
class Correction:
    """A corrected model, and what it changes. Without labels, `fixed` and `broken` are None."""

    model: VideoExplainer
    changes: tuple[Change, ...]
    fixed: int | None
    broken: int | None

    @property
    def changed(self) -> int:
        return len(self.changes)


def correct(
    rules: Rules | StrPath,
    model: VideoExplainer | StrPath,
    reference: Source,
    *,
    original: Rules | StrPath | None = None,
    out: StrPath | None = None,
) -> Correction:
    """A new model in which each class that `rules` give is given exactly when they give it.

    Other classes stay with the recogniser, and Otherwise is ignored. With the `original` that was
    edited, only the classes whose rules changed are taken over. `model` is left as it is.
    """
    if out is not None:
        if not isinstance(model, VideoExplainer) and Path(out).resolve() == Path(model).resolve():
            raise HybridError(f"{out}: this is the model to correct. Choose a new folder.")
        check_destination(out)
    before, videos = VideoExplainer.load(model), load_videos(reference)
    edited = rules_about(rules, videos, before.classes)
    earlier = None if original is None else rules_about(original, videos, before.classes)
    taken = taken_over(edited, earlier)
    if not taken:
        raise HybridError(
            "The edit changes no action's rules." if earlier else "The rules give no action."
        )
    if new := [name for name in taken if name not in before.classes]:
        note(f"{some(new)} will be new to the model, which knows {some(before.classes, 8)}.")
    layer = Layer.of(edited, since=earlier, over=before.overruling)
    after = copy(before)
    after.overruling = Overruling(layer.rules, layer.classes)

    changes = []
    for video in track(videos, "Comparing"):
        seen = before.observe(video)
        old, now = (next(iter(version.probabilities(seen))) for version in (before, after))
        if old != now:
            changes.append(Change(video.id, old, now, video.label))
    if out is not None:
        after.save(out)
    if all(video.label is None for video in videos):
        return Correction(after, tuple(changes), None, None)
    fixed = sum(change.after == change.label for change in changes)
    broken = sum(change.before == change.label for change in changes)
    return Correction(after, tuple(changes), fixed, broken)
