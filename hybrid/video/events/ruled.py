"""The events that rules find."""

import math
from collections import defaultdict
from collections.abc import Sequence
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
        if not match.vetoes:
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
    vetoes = [match for match in matches if match.vetoes]
    events = _weakened(events, vetoes)
    return events + _weakened([o for o in others if not any(repeats(o, e) for e in events)], vetoes)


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
