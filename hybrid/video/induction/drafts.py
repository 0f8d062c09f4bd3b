"""From the conditions that the learner chose to a rule about tracks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np

from hybrid.logic.bridge import Term, call
from hybrid.logic.evidence import Evidence
from hybrid.logic.facts import Facts
from hybrid.logic.rules import Rules
from hybrid.scene import Part, Scene
from hybrid.statistics import Flags
from hybrid.video.chains.notation import ANY, Pattern
from hybrid.video.induction.conditions import Clip, is_presence

MOST_ORDERED = 3
"""The chains of a rule whose every order is tried."""


def as_answers(clip: Clip, patterns: Sequence[Pattern], deniable: Sequence[bool]) -> Scene:
    """A clip as one object with a property for each chain that it shows, or never does.

    The learner then finds in one step a chain with both its types, among hundreds. Of equally
    good conditions it takes the first by name, so what happens is named before what never does.
    """
    answers = {
        f"chain{number:04}" if pattern in clip.shows else f"never{number:04}": "yes"
        for number, (pattern, either) in enumerate(zip(patterns, deniable, strict=True))
        if either or pattern in clip.shows
    }
    video = clip.timeline.video
    return Scene(video.id, (Part("clip", "clip", properties=answers),), video.label)


@dataclass(frozen=True)
class Draft:
    """A rule that gives `action` where some chains show and others never do."""

    action: str
    probability: float
    shown: tuple[Pattern, ...]
    denied: tuple[Pattern, ...]
    shared: bool = False
    """Whether chains of one type are about one track."""
    ordered: bool = False
    """Whether each of `shown` comes later than the one before."""

    @classmethod
    def all_in(cls, learned: Rules, patterns: Sequence[Pattern]) -> list["Draft"]:
        """The rules that were learned from `as_answers`."""

        def named(kind: str, names: Sequence[str]) -> tuple[Pattern, ...]:
            return tuple(patterns[int(n.removeprefix(kind))] for n in names if n.startswith(kind))

        return [
            cls(action, probability, named("chain", names), named("never", names))
            for action, probability, names in call("api/video", "rule_answers", learned.term)
        ]

    @property
    def patterns(self) -> tuple[Pattern, ...]:
        return self.shown + self.denied

    @property
    def only_objects(self) -> bool:
        """Whether it asks which objects are there, and nothing of what they do."""
        return all(map(is_presence, self.patterns))

    @cached_property
    def rules(self) -> Rules:
        parts: dict[object, str] = {}
        chains = []
        for position, pattern in enumerate(self.shown):
            # A chain between two of one type is about two tracks, so the second is never shared.
            keys = [
                (name, pattern.types[:place].count(name), 0 if self.shared and name else position)
                for place, name in enumerate(pattern.types)
            ]
            parts |= dict(zip(keys, pattern.types, strict=True))
            first, last = (list(parts).index(key) for key in (keys[0], keys[-1]))
            timing = "later" if self.ordered and position else "sometime"
            chains.append(Term("chain", first, last, pattern.states, timing))
        denied = [Term("never", pattern.types, pattern.states) for pattern in self.denied]
        head = Term("head", self.action, self.probability)
        types = list(parts.values())
        return Rules.from_term(call("api/video", "open_rule", head, types, chains, denied))

    def facts(self, clips: Sequence[Clip]) -> Facts:
        return Facts(clip.scene(self.patterns) for clip in clips)

    def holds(self, facts: Facts) -> Flags:
        return np.array([bool(decision.fired) for decision in facts.decide(self.rules)])

    def refined(
        self, clips: Sequence[Clip], given: Flags, among: Flags, row: int | None = None
    ) -> tuple["Draft", Flags]:
        """The best form of this rule `among` some clips, and where it holds.

        It may be about the same tracks throughout, and put its chains in order, so long as it still
        holds in the clip at `row`.
        """
        turned = replace(
            self,
            shown=tuple(_mover_first(pattern, clips) for pattern in self.shown),
            denied=tuple(_mover_first(pattern, clips) for pattern in self.denied),
        )
        facts = self.facts(clips)
        tried = [(form, form.holds(facts)) for form in turned._forms()]
        fitting = [(form, held) for form, held in tried if row is None or held[row]] or tried
        return max(fitting, key=lambda item: Evidence.of(item[1], given, among).fbeta_score)

    def _forms(self) -> Iterator["Draft"]:
        """The simplest to read first, since that wins a tie."""
        named = [name for pattern in self.shown for name in set(pattern.types) if name != ANY]
        forms = [replace(self, shared=True), self] if len(set(named)) < len(named) else [self]
        yield from forms
        if 1 < len(self.shown) <= MOST_ORDERED and not any(map(is_presence, self.shown)):
            for order in permutations(self.shown):
                yield from (replace(form, shown=order, ordered=True) for form in forms)


def _mover_first(pattern: Pattern, clips: Sequence[Clip]) -> Pattern:
    """A chain or its converse, whichever has a named type first, or else the more mobile."""
    first, last = pattern.types[0], pattern.types[-1]
    if ANY in (first, last):
        return pattern if first != ANY else pattern.converse()
    lead = 0.0
    for clip in [clip for clip in clips if pattern in clip.shows][:20]:
        for track in clip.shows[pattern][0][:2]:
            part = clip.timeline.video.tracks[track]
            lead += np.ptp(part.boxes, axis=0).sum() * (1 if part.type == first else -1)
    return pattern if lead >= 0 else pattern.converse()
