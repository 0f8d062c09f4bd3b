"""Searching long videos for events, by rules or by a model."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.logic.layer import Layer
from hybrid.logic.rules import Rules
from hybrid.logic.written import RulesText
from hybrid.notes import note, some
from hybrid.progress import track
from hybrid.tracks import Video
from hybrid.video.chains.calculi import find_calculus
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.scenes import rule_patterns, rules_about
from hybrid.video.events.event import BACKGROUND, Event
from hybrid.video.events.judging import judged_events
from hybrid.video.events.ruled import rule_events
from hybrid.video.inputs.sources import Source, load_videos
from hybrid.video.model import VideoExplainer
from hybrid.video.recognisers.explanation import TOP, rule_for, top_reasons
from hybrid.video.recognisers.observation import Observation


def find_events(
    source: Source,
    *,
    rules: Rules | RulesText | StrPath | None = None,
    model: VideoExplainer | StrPath | None = None,
    within: int | None = None,
    ignore: Collection[str] = BACKGROUND,
) -> list[Event]:
    """The events that `rules` or a `model` find, by video and in order of time.

    An event may last at most `within` frames. A model's classes in `ignore` are not events.
    """
    if (rules is None) == (model is None):
        raise HybridError("Say what to look for: either --rules or --model.")
    trained = None if model is None else VideoExplainer.load(model)
    videos = load_videos(source)
    typed = Rules() if rules is None else rules_about(rules, videos)
    if rules is not None and not typed:
        raise HybridError("There are no rules here, so there is nothing to look for.")
    if trained:
        trained.note_strangers(videos)
        _check_classes(trained, ignore)
    if any(find_calculus(pattern.calculus).heeds_absence for pattern in rule_patterns(typed)):
        _note_late_starts(videos)
    events = []
    for video in track(videos, "Finding events"):
        found = _model_events(trained, video, ignore) if trained else rule_events(typed, video)
        brief = (_timed(e, video) for e in found if within is None or e.end - e.start < within)
        events += sorted(brief, key=lambda e: (e.start, e.end, e.action, e.tracks))
    return events


def _check_classes(model: VideoExplainer, ignore: Collection[str]) -> None:
    known = {name.casefold() for name in (*BACKGROUND, *model.classes)}
    given = model.overruling.layer.given if model.overruling else ()
    if unknown := [name for name in ignore if name.casefold() not in known and name not in given]:
        listed = some(model.classes, 12)
        raise HybridError(f'The model has no class "{unknown[0]}" to ignore. It has {listed}.')
    findable = {cue.action for cue in model.cues}.union(
        given, *(segmenter.layout.actions for segmenter in model.segmenters)
    )
    skipped = {name.casefold() for name in ignore}
    if lost := [c for c in model.classes if c not in findable and c.casefold() not in skipped]:
        note(f"no chain marked {some(lost)} in training, so no such event can be found.")


def _note_late_starts(videos: Sequence[Video]) -> None:
    """Tracks that begin late may be cut from a longer video, or may begin with an arrival."""
    if late := [video for video in videos if video.span is None and video.first > 1]:
        note(
            f"{some([video.id for video in late])}: nothing is known before the first box, in "
            f"frame {late[0].first:,}, or after the last, so no arrival or departure is found "
            "there. Add a row with an empty box for the video's first frame, and for its last."
        )


def _timed(event: Event, video: Video) -> Event:
    if video.clock is None:
        return event
    start, end = video.seconds([event.start, event.end + 1]).round(3).tolist()
    return replace(event, start_seconds=start, end_seconds=end)


def _model_events(model: VideoExplainer, video: Video, ignore: Collection[str]) -> list[Event]:
    """A correction's events, and those of the model beneath it that do not repeat them."""
    layer = model.overruling.layer if model.overruling else Layer()
    skipped = {name.casefold() for name in ignore}
    wanted = {name for name in (*model.classes, *layer.given) if name.casefold() not in skipped}
    own = _own_events(model, video, wanted.difference(layer.closed))
    found = rule_events(layer.rules, video, own) if layer else own
    return [e for e in found if e.action in wanted]


def _own_events(model: VideoExplainer, video: Video, wanted: Collection[str]) -> list[Event]:
    def sentence(seen: Observation, action: str) -> Rules | None:
        chains = model.recogniser.saliency(seen, model.classes.index(action))
        return rule_for(seen.timeline, action, top_reasons(seen, chains, TOP))

    timeline = Timeline.of(video)
    learnt = {action for segmenter in model.segmenters for action in segmenter.layout.actions}
    events = [e for own in model.segmenters for e in own.events(timeline) if e.action in wanted]
    cues = [cue for cue in model.cues if cue.action in wanted and cue.action not in learnt]
    return events + judged_events(timeline, cues, model.observe, model.probabilities, sentence)
