"""Where and when rules hold in a video."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hybrid.logic.bridge import call
from hybrid.logic.facts import scene_term
from hybrid.logic.rules import Rules
from hybrid.tracks import Video
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import Occurrence
from hybrid.video.chains.scenes import as_scene, find_patterns, rule_patterns


@dataclass(frozen=True)
class Match:
    """One way in which the rule at `position` holds, from frame `start` to frame `end`."""

    position: int
    way: int
    """Differs between rules, and between a rule's alternatives."""
    action: str
    probability: float
    kind: str
    """That of the rule's head: type, veto, starts or ends."""
    start: int
    end: int
    tracks: tuple[str, ...]
    chains: tuple[Occurrence, ...]


def find_matches(rules: Rules, video: Video, *, together: bool = True) -> list[Match]:
    """The shortest matches of each rule and set of tracks.

    With `together`, a lasting state ("is near") that the rule does not put in order with "later"
    must hold while the rest happens, and not merely at some time in the video.
    """
    timeline = Timeline.of(video)
    frames, times = timeline.frames.tolist(), timeline.ticks[0].tolist()
    chains = find_patterns(timeline, rule_patterns(rules))
    known = {(c.subject, c.object, times[c.start], c.states): c for c in chains}
    scene = scene_term(as_scene(timeline, chains))
    matches = []
    for way, rule in enumerate(call("api/video", "rule_events", rules.term, scene)):
        by_tracks = defaultdict(list)
        for binding in rule["matches"]:
            own = tuple(known[_key(chain, binding)] for chain in rule["chains"])
            parts = tuple(dict.fromkeys(item for item in binding if isinstance(item, int)))
            ordered = [chain["ordered"] or not together for chain in rule["chains"]]
            first, last = _extent(own, ordered, len(frames))
            if first <= last:
                by_tracks[frozenset(parts)].append((frames[first], frames[last], parts, own))
        for start, end, parts, own in (m for same in by_tracks.values() for m in _shortest(same)):
            tracks = tuple(video.tracks[part].id for part in parts)
            matches += [
                Match(rule["position"], way, head["action"], head["probability"],
                      head["kind"], start, end, tracks, own)
                for head in rule["heads"]
            ]  # fmt: skip
    return matches


def _key(chain: Mapping[str, Any], binding: Sequence[Any]) -> tuple[int, int, int, tuple[str, ...]]:
    subject, object, time = (binding[place] for place in chain["places"])
    return subject, object, time["frame"], tuple(chain["states"])


def _extent(chains: Sequence[Occurrence], ordered: Sequence[bool], steps: int) -> tuple[int, int]:
    """The first and last step of a match; the first is the later where its parts do not meet."""
    timed = [c for c, kept in zip(chains, ordered, strict=True) if kept or not c.lasting]
    lasting = [chain for chain in chains if chain not in timed]
    if not timed:
        starts, ends = [c.start for c in lasting], [c.end for c in lasting]
        return max(starts, default=0), min(ends, default=steps - 1)
    first, last = min(chain.start for chain in timed), max(chain.end for chain in timed)
    return (first, last) if all(c.start <= last and first <= c.end for c in lasting) else (1, 0)


def _shortest(spans: list[Any]) -> Iterator[Any]:
    """Those that contain no other: the first arrival does not pair with the last departure."""
    latest = None
    for span in sorted(spans, key=lambda span: (span[1], -span[0])):
        if latest is None or span[0] > latest:
            latest = span[0]
            yield span
