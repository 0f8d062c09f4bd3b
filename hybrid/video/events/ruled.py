"""The events that rules find."""

import math
from collections import defaultdict
from dataclasses import replace

from hybrid.logic.bridge import Term, call
from hybrid.logic.rules import Rules
from hybrid.tracks import Video
from hybrid.video.chains.matches import Match, find_matches
from hybrid.video.chains.notation import Pattern
from hybrid.video.events.event import Event, overlap


def chain_rules(pattern: Pattern, action: str) -> Rules:
    """The rule that one chain is an action."""
    chain = Term("chain", 0, len(pattern.types) - 1, pattern.states, "sometime")
    return Rules.from_term(call("api/video", "chain_rule", action, pattern.types, [chain]))


def rule_events(rules: Rules, video: Video) -> list[Event]:
    """Different rules for one action, on the same tracks at the same time, make one event."""
    matches, sentences = find_matches(rules, video), [rule.text for rule in rules]
    vetoes = [match for match in matches if match.vetoes]
    by_subject: dict[tuple[str, frozenset[str]], list[list[Match]]] = defaultdict(list)
    for match in sorted(matches, key=lambda match: match.start):
        if not match.vetoes:
            groups = by_subject[match.action, frozenset(match.tracks)]
            last = groups[-1] if groups else []
            if last and all(m.position != match.position and overlap(m, match) for m in last):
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
    return veto.action == event.action and shared and overlap(veto, event) > 0
