"""Events: what happens in a long video, when, and between which tracks."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.logic.bridge import Term, call
from hybrid.logic.rules import Rules
from hybrid.progress import track
from hybrid.tracks import Track, Video
from hybrid.video.chains.calculi import CALCULI
from hybrid.video.chains.matches import Match, find_matches
from hybrid.video.chains.notation import Pattern
from hybrid.video.chains.poses import Poses, Timeline
from hybrid.video.chains.runs import Occurrence
from hybrid.video.chains.scenes import find_patterns, rules_about
from hybrid.video.events.cues import Cue
from hybrid.video.model import VideoExplainer
from hybrid.video.recognisers.explanation import TOP, rule_for, top_reasons
from hybrid.video.recognisers.observation import pattern_of
from hybrid.video.sources import Source, load_videos

BACKGROUND = ("background", "idle", "no_action", "none", "nothing", "other")
"""A model's classes that mean that nothing happens."""
LEAST_PROBABILITY = 0.5
"""Of an event that a model finds."""


@dataclass(frozen=True, slots=True)
class Event:
    """An action from frame `start` to frame `end`, inclusive, and the rule that shows it."""

    video: str
    action: str
    start: int
    end: int
    tracks: tuple[str, ...]
    probability: float
    text: str


def find_events(
    source: Source,
    *,
    rules: Rules | StrPath | None = None,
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
    events = []
    for video in track(videos, "Finding events"):
        found = _model_events(trained, video, ignore) if trained else _rule_events(typed, video)
        brief = (event for event in found if within is None or event.end - event.start < within)
        events += sorted(brief, key=lambda e: (e.start, e.end, e.action, e.tracks))
    return events


def chain_rules(pattern: Pattern, action: str) -> Rules:
    """The rule that one chain is an action."""
    chain = Term("chain", 0, len(pattern.types) - 1, pattern.states, "sometime")
    return Rules.from_term(call("api/video", "chain_rule", action, pattern.types, [chain]))


def _overlap(a: Match | Event, b: Match | Event) -> int:
    """The frames that two share."""
    return max(0, min(a.end, b.end) - max(a.start, b.start) + 1)


def _rule_events(rules: Rules, video: Video) -> list[Event]:
    """Different rules for one action, on the same tracks at the same time, make one event."""
    matches, sentences = find_matches(rules, video), [rule.text for rule in rules]
    vetoes = [match for match in matches if match.vetoes]
    by_subject: dict[tuple[str, frozenset[str]], list[list[Match]]] = defaultdict(list)
    for match in sorted(matches, key=lambda match: match.start):
        if not match.vetoes:
            groups = by_subject[match.action, frozenset(match.tracks)]
            last = groups[-1] if groups else []
            if last and all(m.position != match.position and _overlap(m, match) for m in last):
                last.append(match)
            else:
                groups.append([match])
    events = []
    for group in (group for groups in by_subject.values() for group in groups):
        first, end = group[0], max(match.end for match in group)
        text = " ".join(sentences[match.position] for match in group)
        event = Event(video.id, first.action, first.start, end, first.tracks, 1.0, text)
        against = {veto.position: veto.probability for veto in vetoes if _opposes(veto, event)}
        chance = 1 - math.prod(1 - match.probability for match in group)
        chance *= math.prod(1 - probability for probability in against.values())
        if chance > 0:
            events.append(replace(event, probability=round(chance, 12)))
    return events


def _opposes(veto: Match, event: Event) -> bool:
    shared = not veto.tracks or not set(veto.tracks).isdisjoint(event.tracks)
    return veto.action == event.action and shared and _overlap(veto, event) > 0


def _model_events(model: VideoExplainer, video: Video, ignore: Collection[str]) -> list[Event]:
    """Wherever a cue shows, the recogniser judges the stretch around it."""
    closed = model.overruling.closed if model.overruling else ()
    skipped = {name.casefold() for name in ignore}
    cues = [c for c in model.cues if c.action.casefold() not in skipped and c.action not in closed]
    timeline = Timeline.of(video)
    candidates = list(_candidates(timeline, cues))
    judged = []
    for cue, chain in track(candidates, "Judging"):
        start = max(video.first, int(timeline.frames[chain.start]) - cue.before)
        end = min(video.last, int(timeline.frames[chain.end]) + cue.after)
        pair = list(dict.fromkeys((chain.subject, chain.object)))
        seen = model.observe(_cast(video, pair, start, end))
        chance = model.probabilities(seen)[cue.action]
        if chance >= LEAST_PROBABILITY:
            tracks = tuple(video.tracks[i].id for i in pair)
            judged.append((Event(video.id, cue.action, start, end, tracks, chance, ""), seen))
    ruled = _rule_events(model.overruling.rules, video) if model.overruling else []
    ruled, events = [event for event in ruled if event.action in closed], []
    of_track: dict[str, list[Event]] = defaultdict(list)
    say = cache(lambda rule: rule.text if rule else "")
    for event, seen in sorted(judged, key=lambda item: -item[0].probability):
        rivals = (other for name in event.tracks for other in of_track[name])
        if not any(_repeats(event, other) for other in (*ruled, *rivals)):
            chains = model.recogniser.saliency(seen, model.classes.index(event.action))
            rule = rule_for(seen.timeline, event.action, top_reasons(seen, chains, TOP))
            travel = {t.id: far for t, far in zip(seen.video.tracks, seen.travel, strict=True)}
            tracks = tuple(sorted(event.tracks, key=lambda name: -travel.get(name, 0)))
            events.append(replace(event, tracks=tracks, text=say(rule)))
            for name in tracks:
                of_track[name].append(event)
    return [*ruled, *events]


def _candidates(timeline: Timeline, cues: Sequence[Cue]) -> Iterator[tuple[Cue, Occurrence]]:
    by_pattern = defaultdict(list)
    for cue in cues:
        by_pattern[cue.pattern].append(cue)
    for chain in find_patterns(timeline, by_pattern):
        pattern = pattern_of(timeline.video, chain)
        if chain.subject <= chain.object or pattern != pattern.converse():
            yield from ((cue, chain) for cue in by_pattern[pattern])


def _repeats(event: Event, other: Event) -> bool:
    """Whether two are readings of one happening."""
    own, others = set(event.tracks), set(other.tracks)
    shorter = min(event.end - event.start, other.end - other.start) + 1
    return (own <= others or others <= own) and 2 * _overlap(event, other) > shorter


def _cast(video: Video, pair: Sequence[int], start: int, end: int) -> Video:
    """A stretch of a pair, with the tracks of other types that meet it, which are its context."""
    own = [video.tracks[part] for part in pair]
    ids, types = {part.id for part in own}, {part.type for part in own}
    stretch = video.cut(start, end, ids | {t.id for t in video.tracks if t.type not in types})
    members = [part for part in stretch.tracks if part.id in ids]
    return stretch.cut(start, end, ids | {t.id for t in stretch.tracks if _meets(t, members)})


def _meets(other: Track, members: Sequence[Track]) -> bool:
    for member in members:
        _, i, j = np.intersect1d(member.frames, other.frames, True, return_indices=True)
        if CALCULI["rcc2"].relate(Poses.of(member.boxes[i]), Poses.of(other.boxes[j]), 0).any():
            return True
    return False
