"""Learning sentences that say when an event starts, and when it ends.

A rule is a few facts that hold at once. It is scored as a user would score it: by the events that
it finds and its false alarms, with every stretch between the events as a negative.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hybrid.formats.videos import Segment
from hybrid.logic.rules import Rules
from hybrid.progress import track
from hybrid.statistics import spaced
from hybrid.video.chains.calculi import find_calculi, find_calculus
from hybrid.video.chains.durations import ROUND_SECONDS
from hybrid.video.chains.notation import ANY, Pattern
from hybrid.video.chains.poses import Timeline
from hybrid.video.chains.runs import Pair, pairs_of
from hybrid.video.chains.stories import Link, Story, length_of, rule_of, travel_in
from hybrid.video.events.casts import Casts, Fact
from hybrid.video.events.segmenter import Layout
from hybrid.video.events.spans import Spans
from hybrid.video.events.streams import Moments

MOST_FACTS = 4
MOST_RULES = 3
"""That start one action, and again that end it."""
BEAM = 8
MOST_REMOTE = 50
"""Pairs of one video that never meet."""
CHARGE = 0.3
"""What a chain must earn, in the root of the number of events, as luck grows with that."""
DURATIONS = (0.25, 0.5, 1)
"""How long a state may have to last, as shares of the median event."""

Body = tuple[int, ...]
"""The numbers of some facts."""


@dataclass(frozen=True, eq=False)
class _Action:
    casts: Casts
    events: Spans
    """Each true event, in the life of each cast that could show it."""
    lengths: np.ndarray
    """Each one's steps."""

    def tally(self, found: Spans, repeats: bool) -> np.ndarray:
        """For each set: the true events that it finds, all, its steps in true events, and all.

        Unless `repeats` count, an event may be found many times.
        """
        sets, count = len(self.casts.facts), len(self.lengths)
        parts, own, true = found.within(self.events)
        cells = parts.owner * count + self.events.owner[true]
        steps = np.bincount(cells, parts.stop - parts.start, sets * count).reshape(sets, count)
        every, hit = (
            np.bincount(o, minlength=sets) for o in (found.owner, found.owner[np.unique(own)])
        )
        right = np.minimum((steps > 0).sum(1), hit)
        total = np.bincount(found.owner, found.stop - found.start, sets)
        inside = np.minimum(steps, self.lengths).sum(1)
        return np.array([right, every if repeats else every - hit + right, inside, total])

    def score(self, tally: np.ndarray) -> np.ndarray:
        """The mean of the events' F1 and their steps', times the number of events."""
        (right, found, inside, total), count = tally, len(self.lengths)
        return count * (right / (found + count) + inside / (total + self.lengths.sum()))

    @property
    def costs(self) -> np.ndarray:
        """What each fact must add to the score."""
        lengths = [_length(fact) for fact in self.casts.facts]
        return CHARGE * len(self.lengths) ** 0.5 * np.array(lengths)


def _length(fact: Fact) -> float:
    """A few events often share a direction by chance, so that counts as a second chain."""
    if not fact.states:
        return 0.5
    chain = length_of(Pattern(("track",), fact.states, fact.name))
    return chain + (not fact.lasting) / 2 + find_calculus(fact.name).viewpoint


def learn_bounds(
    timelines: Sequence[Timeline], segments: Sequence[Segment], layout: Layout
) -> Rules:
    """The rules that start and end each of a layout's actions."""
    usual = (
        np.median([s.end - s.start + 1 for s in segments]) / layout.frames * (layout.seconds or 0)
    )
    gaps = np.abs(np.subtract.outer(np.multiply(DURATIONS, usual), ROUND_SECONDS))
    seconds = sorted({ROUND_SECONDS[nearest] for nearest in gaps.argmin(1)}) if usual else []
    calculi = find_calculi([*layout.calculi, "entry", *["speed"] * bool(seconds)])
    casts = Casts(((own, _casts_in(own, layout)) for own in timelines), calculi, seconds)
    rules, travel = Rules(), travel_in(timeline.video for timeline in timelines)
    for name in track(layout.actions, "Learning starts and ends"):
        action = _laid_over(casts, [s for s in segments if s.action == name], layout.size)
        starts = [_typed(action, body) for body in _starts(action)]
        for kind, bodies in ("starts", starts), ("ends", _ends(action, starts) if starts else []):
            for body in bodies:
                story = _story([casts.facts[number] for number in body]).movers_first(travel)
                rules += rule_of(name, [story], kind=kind)
    return rules


def _casts_in(timeline: Timeline, layout: Layout) -> list[Pair]:
    moments = Moments.of(timeline, layout.frames, layout.seconds)
    pairs = [(a, b) for a, b in pairs_of(timeline, 2) if a < b]
    met = [pair for pair in pairs if moments.together(pair, layout.reach, 0)]
    # A rule is asked of every pair, so those that never meet must have their say.
    remote = sorted(set(pairs).difference(met))
    met += [remote[number] for number in spaced(range(len(remote)), MOST_REMOTE)]
    return met if layout.size == 2 else pairs_of(timeline, 1) + met


def _laid_over(casts: Casts, segments: Sequence[Segment], size: int) -> _Action:
    by_video, rows, lengths = defaultdict(list), [], np.ones(len(segments))
    for number, segment in sorted(enumerate(segments), key=lambda item: item[1].start):
        by_video[segment.video].append((number, segment))
    for timeline, cast, start, stop, shift in casts.lives:
        ids = {timeline.video.tracks[part].id for part in cast}
        for number, segment in by_video[timeline.video.id]:
            first, end = np.searchsorted(timeline.frames, [segment.start, segment.end + 1]).tolist()
            lengths[number] = max(end - first, 1)
            first, end = max(first, start), min(max(end, first + 1), stop)
            if first < end and len(ids.intersection(segment.tracks)) >= size:
                rows.append((number, first + shift, end + shift))
                start = end
    return _Action(casts, Spans.of(rows), lengths)


def _starts(action: _Action) -> list[Body]:
    """Each further rule is for the events that those before it miss."""
    casts, bodies, known = action.casts, list[Body](), np.zeros(4)
    for _ in range(MOST_RULES):
        if not (body := _best_start(action, known)):
            break
        bodies.append(body)
        found = casts.folded(casts.where(body)).united()
        known = known + action.tally(found, False)[:, 0]
        events = action.events
        missed = ~np.isin(events.owner, events.owner[found.within(events)[2]])
        action = _Action(casts, events.take(missed), action.lengths)
    return bodies


def _best_start(action: _Action, known: np.ndarray) -> Body:
    """A beam search for the body that adds most to the tally of the rules so far."""
    casts, costs, base = action.casts, action.costs, action.score(known)
    gains: dict[Body, float] = {(): 0.0}
    beam: list[Body] = [()]
    for _ in range(MOST_FACTS):
        longer: dict[float, tuple[float, Body]] = {}
        for body in beam:
            for choices, when in _choices(casts, body):
                spans = casts.spans.take(choices[casts.spans.owner]).within(when)[0]
                tally = action.tally(casts.folded(spans), False)
                scores = action.score(known[:, None] + tally) - base
                for fact in np.flatnonzero(tally[0]).tolist():
                    # Bodies of one score are nearly always the same thing in other words.
                    found = scores[fact] - costs[[*body, fact]].sum(), (*body, fact)
                    longer[scores[fact]] = max(longer.get(scores[fact], found), found)
        best = sorted(longer.values(), reverse=True)[:BEAM]
        beam = [body for _, body in best]
        gains |= {body: gain for gain, body in best}
    return max(gains, key=lambda body: gains[body])


def _choices(casts: Casts, body: Body) -> Iterator[tuple[np.ndarray, Spans]]:
    """The facts that can join a body, and when they then count.

    A rule about a pair begins with a relation. Two changes would not have to come at once.
    """
    facts = casts.facts
    lives = [(0, k.start + k.shift, k.stop + k.shift) for k in casts.lives if len({*k.cast}) == 1]
    alone = Spans.of(lives)
    if not body:
        yield np.array([len(fact.roles) == 2 for fact in facts], bool), casts.where(())
        yield np.array([bool(fact.states) for fact in facts], bool), alone
        return
    changes, when = not all(facts[number].lasting for number in body), casts.where(body)
    free = np.array([n not in body and (f.lasting or not changes) for n, f in enumerate(facts)])
    yield free, when if len(facts[body[0]].roles) == 2 else when.within(alone)[0]


def _typed(action: _Action, body: Body) -> Body:
    """A body with the types that its tracks have in all the events that it finds."""
    casts, events = action.casts, action.events
    again = Spans(events.owner, events.start + casts.length, events.stop + casts.length)
    right = casts.where(body).within(events.beside(again))[0]
    roles = {role for number in body for role in casts.facts[number].roles}
    for number, fact in enumerate(casts.facts):
        if not fact.states and fact.roles[0] in roles and number not in body:
            body += (number,) * (len(right.within(casts.where([number]))[1]) == len(right.start))
    return body


def _ends(action: _Action, starts: Sequence[Body]) -> list[Body]:
    """Each is one state or moment, of tracks of the types that all the `starts` have."""
    casts, facts, started = action.casts, action.casts.facts, Spans.of([])
    for body in starts:
        started = started.beside(casts.where(body))
    started = casts.folded(started).united()
    types = tuple(n for n in starts[0] if not facts[n].states and all(n in b for b in starts))
    paired = any(len(facts[body[0]].roles) == 2 for body in starts)
    choices = np.array([len(f.states) == 1 and (paired or f.roles == (0,)) for f in facts])
    own = casts.folded(casts.spans.take(choices[casts.spans.owner]).within(casts.where(types))[0])
    # For each fact and each start, when that fact first holds afterwards.
    every, size = np.flatnonzero(choices), casts.length
    after = np.searchsorted(
        own.owner * size + own.stop, every[:, None] * size + started.stop, "right"
    )
    first = (
        np.append(own.owner * size + own.start, len(facts) * size)[after] - every[:, None] * size
    )
    latest = casts.ends[np.searchsorted(casts.ends, started.stop)]

    def scores(stops: np.ndarray) -> np.ndarray:
        stops = np.maximum(started.stop, stops)
        owners, begins = np.broadcast_arrays(every[: len(stops), None], started.start)
        found = Spans(owners.ravel(), begins.ravel(), stops.ravel()).merged()
        return action.score(action.tally(found, True))[every[: len(stops)]]

    bodies: list[Body] = []
    for _ in range(MOST_RULES if len(every) else 0):
        gains = scores(np.minimum(first, latest)) - scores(latest[None]) - action.costs[every]
        # An event has to end somehow, so the first rule need not earn its place.
        if gains.max() <= (0 if bodies else -action.costs[every[gains.argmax()]]):
            break
        bodies.append((every[gains.argmax()], *types))
        latest = np.minimum(first[gains.argmax()], latest)
    return bodies


def _story(facts: Sequence[Fact]) -> Story:
    """A change is told first, and then relations before what one track does."""
    types = {fact.roles[0]: fact.name for fact in facts if not fact.states}
    chains = sorted((f for f in facts if f.states), key=lambda f: (f.lasting, -len(f.roles)))
    roles = sorted({role for fact in chains for role in fact.roles})
    patterns = (
        Pattern(tuple(types.get(r, ANY) for r in f.roles), f.states, f.name) for f in chains
    )
    casts = (tuple(map(roles.index, fact.roles)) for fact in chains)
    return Story(tuple(map(Link, patterns, casts)))
