"""Correcting a video model with rules."""

from collections.abc import Collection
from copy import copy
from dataclasses import dataclass, fields
from pathlib import Path

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.logic.effects import refuse_idle
from hybrid.logic.facts import Facts
from hybrid.logic.layer import Layer
from hybrid.logic.preview import Cases, Preview
from hybrid.logic.rules import Rules
from hybrid.notes import note, some
from hybrid.progress import track
from hybrid.video.chains.scenes import rule_patterns, rules_about, scene_for, vocabulary_of
from hybrid.video.inputs.sources import Source, load_videos
from hybrid.video.model import VideoExplainer
from hybrid.video.recognisers.overruling import Overruling
from hybrid.video.storage import check_destination


@dataclass(frozen=True, kw_only=True)
class Correction(Preview):
    """A corrected model, and what it changes in the reference videos."""

    model: VideoExplainer


def correct(
    rules: Rules | StrPath,
    model: VideoExplainer | StrPath,
    reference: Source,
    *,
    original: Rules | StrPath | None = None,
    out: StrPath | None = None,
    new_words: Collection[str] = (),
) -> Correction:
    """A new model in which `rules` give their actions. `model` is left as it is.

    An action is taken away only by a veto, by "Nothing else is ...", or where a rule of the
    `original` that was edited holds and no new one does. A type that no reference video has is
    refused, unless it is among `new_words`.
    """
    if out is not None:
        if not isinstance(model, VideoExplainer) and Path(out).resolve() == Path(model).resolve():
            raise HybridError(f"{out}: this is the model to correct. Choose a new folder.")
        check_destination(out)
    before, videos = VideoExplainer.load(model), load_videos(reference)
    edited = rules_about(rules, videos, before.classes, new_words=new_words)
    earlier = None if original is None else rules_about(original, videos, before.classes)
    if edited.ignored:
        raise HybridError("Only an image model can be told that something does not matter.")
    over = before.overruling.layer if before.overruling else Layer()
    refuse_idle(edited, vocabulary_of(videos, before.classes), None, beside=over.rules)
    patterns = rule_patterns(edited + (earlier or Rules()) + over.tested)
    facts = Facts(scene_for(video, patterns) for video in videos)
    bare = copy(before)
    bare.overruling = None
    chances = [bare.probabilities(bare.observe(video)) for video in track(videos, "Comparing")]
    answers = [v.apply(c) for v, c in zip(over.verdicts(facts, bare.classes), chances, strict=True)]
    names, truths = [video.id for video in videos], [video.label for video in videos]
    cases = Cases("video", names, [next(iter(a)) for a in answers], truths, chances, bare.classes)
    found = Preview.of(cases, facts, edited, earlier, over)
    if earlier and not found.classes:
        raise HybridError("The edit changes no action's rules.")
    found.require_effect()
    if new := [name for name in found.classes if name not in before.classes]:
        note(f"{some(new)} will be new to the model, which knows {some(before.classes, 8)}.")
    bare.overruling = Overruling(found.layer) if found.layer else None
    if out is not None:
        bare.save(out)
    return Correction(**{f.name: getattr(found, f.name) for f in fields(found)}, model=bare)
