"""A layer of rules over a recogniser."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from hybrid.logic.facts import Facts
from hybrid.logic.rules import Rules
from hybrid.tracks import Video
from hybrid.video.explanation import Reason
from hybrid.video.matches import find_matches
from hybrid.video.notation import Pattern
from hybrid.video.observation import Observation
from hybrid.video.scenes import rule_patterns, scene_for

UNNAMED = "other"
"""The class of a video that the rules and the recogniser both leave without one."""


@dataclass(frozen=True, eq=False)
class Overruling:
    """Each `closed` class is given exactly when `rules` give it. A veto weakens any class."""

    rules: Rules
    closed: tuple[str, ...]

    @cached_property
    def _patterns(self) -> list[Pattern]:
        return rule_patterns(self.rules)

    def apply(self, video: Video, chances: Mapping[str, float]) -> dict[str, float]:
        """The recogniser's probabilities as the rules change them, with the prediction first."""
        fired = self._fired(video)

        def misses(kind: str, name: str) -> float:
            heads = (head for rule in fired for head in rule.heads)
            return math.prod(1 - h.probability for h in heads if (h.kind, h.name) == (kind, name))

        ruled = {name: (1 - misses("type", name)) * misses("veto", name) for name in self.closed}
        unruled = math.prod(1 - score for score in ruled.values())
        rest = {name: p * misses("veto", name) for name, p in chances.items() if name not in ruled}
        if not sum(rest.values()):
            rest = {**rest, UNNAMED: 1.0}
        total = unruled + sum(ruled.values())
        result = {name: score / total for name, score in ruled.items()}
        for name, chance in rest.items():
            result[name] = result.get(name, 0) + unruled / total * chance / sum(rest.values())
        # The rules decide as `check` does: their best class against the chance that none holds.
        given = ruled if max(ruled.values(), default=0) >= unruled else rest
        winner = max(given, key=given.__getitem__)
        return {winner: result[winner]} | dict(sorted(result.items(), key=lambda item: -item[1]))

    def reasons(self, seen: Observation, label: str) -> tuple[Rules | None, tuple[Reason, ...]]:
        """The first rule that gives a closed class in a video, and the chains that it matched."""
        for match in find_matches(self.rules, seen.video, together=False):
            if match.action == label and not match.vetoes:
                reasons = (Reason.of(seen, c, 1.0, seen.clip_of(c)) for c in match.chains)
                return list(self.rules)[match.position], tuple(reasons)
        return None, ()

    def _fired(self, video: Video) -> list[Rules]:
        (decision,) = Facts([scene_for(video, self._patterns)]).decide(self.rules)
        return [self._each[position] for position in decision.fired]

    @cached_property
    def _each(self) -> list[Rules]:
        return list(self.rules)
