"""Story: a condition on a clip, of chains that share tracks or follow one another."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hybrid.logic.bridge import Term, call
from hybrid.logic.rules import Rules
from hybrid.tracks import Video
from hybrid.video.chains.calculi import find_calculus
from hybrid.video.chains.durations import limit_of
from hybrid.video.chains.notation import ANY, Pattern

LATER = math.inf
"""The deadline of a chain that comes at any time after another."""
DETAIL = 0.25
"""What an order, a number, a denial, an open type or a new subject adds to a story's length."""


class Link(NamedTuple):
    """A chain between some of a story's roles."""

    pattern: Pattern
    roles: tuple[int | None, ...]
    """One for each of the pattern's types. In a denial, None is any track of that type."""
    deadline: float | None = None
    """The most seconds after the link before it; None where it may come at any time."""
    denied: bool = False

    @property
    def term(self) -> Term:
        pairs = zip(self.roles, self.pattern.types, strict=True)
        tracks = [Term("any", kind) if role is None else role for role, kind in pairs]
        timing: str | Term = "never" if self.denied else "sometime"
        if self.deadline is not None:
            timing = "later" if self.deadline == LATER else Term("within", self.deadline)
        return Term("chain", tracks, self.pattern.states, timing)


@dataclass(frozen=True)
class Story:
    """Chains between roles. Two roles may be one track, unless they are `distinct`."""

    links: tuple[Link, ...] = ()
    distinct: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(cls, pattern: Pattern) -> "Story":
        """That some tracks show one chain."""
        return cls((Link(pattern, tuple(range(len(pattern.types)))),))

    @property
    def types(self) -> list[str]:
        """The type of each role."""
        pairs = (pair for k in self.links for pair in zip(k.roles, k.pattern.types, strict=True))
        known = {role: kind for role, kind in pairs if role is not None}
        return [known[role] for role in range(len(known))]

    @property
    def only_objects(self) -> bool:
        """Whether it asks which objects are there, and nothing of what they do."""
        return all(is_presence(link.pattern) and link.deadline is None for link in self.links)

    @property
    def affirms(self) -> bool:
        """Whether it only asks for what happens."""
        return not any(link.denied for link in self.links)

    @property
    def length(self) -> float:
        """How much it takes to say, in chains."""
        uses = Counter(role for link in self.links for role in link.roles if role is not None)
        acts = [link for link in self.links if not is_presence(link.pattern)]
        loose = sum(all(r is None or uses[r] < 2 for r in link.roles) for link in acts)
        details = (
            len(uses) / 10
            + min(loose, max(len(acts) - 1, 0))
            + sum(
                k.denied + (k.deadline is not None) + (k.deadline not in (None, LATER))
                for k in self.links
            )
        )
        return sum(length_of(link.pattern) for link in self.links) + DETAIL * details

    @property
    def parts(self) -> list["Story"]:
        """Each chain that it asks for or denies, by itself."""
        return [Story.of(link.pattern) for link in self.links]

    @property
    def joined(self) -> "Story":
        """Without the chains that have no track or time in common with the rest."""
        uses = Counter(role for link in self.links for role in link.roles)
        uses.update(role for pair in self.distinct for role in pair)
        ordered = any(link.deadline is not None for link in self.links)
        kept = [
            link
            for position, link in enumerate(self.links)
            if any(role is not None and uses[role] > 1 for role in link.roles)
            or (link.deadline is not None if position else ordered)
        ]
        roles = sorted({role for link in kept for role in link.roles if role is not None})
        new = {role: number for number, role in enumerate(roles)}
        links = (k._replace(roles=tuple(r if r is None else new[r] for r in k.roles)) for k in kept)
        return Story(tuple(links), tuple((new[a], new[b]) for a, b in self.distinct))

    def followed_by(self, link: Link) -> "Story":
        """With a further link, which follows the last ordered one if it has a deadline."""
        ordered = 1 + sum(own.deadline is not None for own in self.links)
        at = len(self.links) if link.deadline is None else ordered
        return replace(self, links=(*self.links[:at], link, *self.links[at:]))

    def preceded_by(self, link: Link) -> "Story":
        """With a further link, within whose deadline the first one comes."""
        first, *others = self.links
        opening = link._replace(deadline=None), first._replace(deadline=link.deadline)
        return replace(self, links=(*opening, *others))

    def movers_first(self, travel: Mapping[str, float]) -> "Story":
        """With each chain told of the type that moves more, and of a named type before any."""

        def turned(link: Link) -> Link:
            first, last = (travel.get(link.pattern.types[i], -1) for i in (0, -1))
            if first >= last or link.pattern.converse() == link.pattern:
                return link
            return link._replace(pattern=link.pattern.converse(), roles=link.roles[::-1])

        return replace(self, links=tuple(map(turned, self.links)))

    @property
    def of_different_tracks(self) -> "Story":
        """With no track in two roles of one type."""
        types = self.types
        pairs = combinations(range(len(types)), 2)
        return replace(self, distinct=tuple((a, b) for a, b in pairs if types[a] == types[b]))

    @property
    def term(self) -> Term:
        apart = [Term("-", *pair) for pair in self.distinct]
        return Term("story", self.types, apart, [link.term for link in self.links])


def rule_of(
    action: str,
    shown: Sequence[Story],
    denied: Sequence[Story] = (),
    *,
    probability: float = 1.0,
    kind: str = "type",
) -> Rules:
    """The rule that gives, starts or ends an action where some stories hold and others do not."""
    head, bodies = Term("head", kind, action, probability), (shown, denied)
    terms = ([story.term for story in stories] for stories in bodies)
    return Rules.from_term(call("api/video", "story_rule", head, *terms))


def travel_in(videos: Iterable[Video]) -> dict[str, float]:
    """How far the tracks of each type range, on average."""
    ranges = defaultdict(list)
    for track in (track for video in videos for track in video.tracks):
        ranges[track.type].append(np.ptp(track.boxes[:, :2] + track.boxes[:, 2:], axis=0).sum())
    return {kind: float(np.mean(own)) for kind, own in ranges.items()}


def is_presence(pattern: Pattern) -> bool:
    """Whether a chain says no more than that an object of some type is there."""
    return pattern.states == ("seen",)


def length_of(pattern: Pattern) -> float:
    """A chain's part of a story's length.

    Of chains that are as long, the plainest is what is there, then a change of topology, another
    change, and lastly a state.
    """
    calculus = find_calculus(pattern.calculus)
    lasts = len(pattern.states) == 1 and not calculus.instants
    rank = 0 if is_presence(pattern) else 1 + 2 * (not calculus.topological) + lasts
    details = pattern.types.count(ANY) + bool(limit_of(pattern.states[0]))
    return 1 + DETAIL * (details + rank / 20 + len(pattern.states) / 100)
