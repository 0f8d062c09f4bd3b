"""The events that rules find."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hybrid.logic.rules import Rules
from hybrid.tracks import Video
from hybrid.video.chains.matches import Match, find_matches
from hybrid.video.chains.notation import Pattern
from hybrid.video.chains.stories import Story, rule_of
from hybrid.video.events.event import Event, overlap, repeats


def chain_rules(pattern: Pattern, action: str) -> Rules:
    """The rule that one chain is an action."""
    return rule_of(action, [Story.of(pattern).of_different_tracks])


def rule_events(rules: Rules, video: Video, others: Sequence[Event] = ()) -> list[Event]:
    """The events of rules, then those `others` that do not repeat them. Vetoes weaken both.

    Different rules for one action, on the same tracks at the same time, make one event.
    """
    matches, sentences = find_matches(rules, video), [rule.text for rule in rules]
    by_subject: dict[tuple[str, frozenset[str]], list[list[Match]]] = defaultdict(list)
    for match in sorted(matches, key=lambda match: match.start):
        if match.kind == "type":
            groups = by_subject[match.action, frozenset(match.tracks)]
            last = groups[-1] if groups else []
            if last and all(m.way != match.way and overlap(m, match) for m in last):
                last.append(match)
            else:
                groups.append([match])
    events = []
    for group in (group for groups in by_subject.values() for group in groups):
        first, end = group[0], max(match.end for match in group)
        chances = {match.position: match.probability for match in group}
        text = " ".join(sentences[position] for position in chances)
        chance = 1 - math.prod(1 - probability for probability in chances.values())
        events.append(Event(video.id, first.action, first.start, end, first.tracks, chance, text))
    events += _lasting_events(matches, sentences, video)
    vetoes = [match for match in matches if match.kind == "veto"]
    events = _weakened(events, vetoes)
    return events + _weakened([o for o in others if not any(repeats(o, e) for e in events)], vetoes)


def _lasting_events(
    matches: Sequence[Match], sentences: Sequence[str], video: Video
) -> list[Event]:
    """As in the event calculus, an event lasts from what starts it to what ends it.

    It does not end while a rule that starts it holds, and cannot outlast one of its tracks.
    """
    starts: dict[tuple[str, frozenset[str]], list[Match]] = defaultdict(list)
    ends: dict[tuple[str, str], list[Match]] = defaultdict(list)
    for match in sorted(matches, key=lambda match: match.start):
        if match.kind == "starts":
            starts[match.action, frozenset(match.tracks)].append(match)
        for name in match.tracks if match.kind == "ends" else ():
            ends[match.action, name].append(match)
    gone = {part.id: int(part.frames[-1]) for part in video.tracks}
    events = []
    for (action, cast), own in starts.items():
        near = (end for name in sorted(cast) for end in ends[action, name])
        enders = [end for end in near if cast <= {*end.tracks} or {*end.tracks} <= cast]
        for first, last, ender in _stretches(own, enders, min(gone[name] for name in cast)):
            text = " ".join(sentences[m.position] for m in (first, ender) if m)
            about = first.tracks, first.probability, text
            events.append(Event(video.id, action, first.start, last, *about))
    return events


def _stretches(
    starts: Sequence[Match], ends: Sequence[Match], gone: int
) -> Iterator[tuple[Match, int, Match | None]]:
    """What starts each event, its last frame, and what ends it."""
    at = 0
    while at < len(starts):
        first, last = starts[at], starts[at].start - 1
        held, ender = last, None
        while at < len(starts) and starts[at].start <= last + 1:
            held, at = max(held, starts[at].end), at + 1
            ender = min((m for m in ends if m.end > held), key=lambda m: m.start, default=None)
            last = max(held, gone if ender is None else min(gone, ender.start - 1))
        yield first, last, ender if ender and ender.start <= last + 1 else None


def _weakened(events: Sequence[Event], vetoes: Sequence[Match]) -> list[Event]:
    kept = []
    for event in events:
        against = {veto.position: veto.probability for veto in vetoes if _opposes(veto, event)}
        if chance := event.probability * math.prod(1 - p for p in against.values()):
            kept.append(replace(event, probability=round(chance, 12)))
    return kept


def _opposes(veto: Match, event: Event) -> bool:
    shared = not veto.tracks or not set(veto.tracks).isdisjoint(event.tracks)
    return veto.action == event.action and shared and overlap(veto, event) > 0
