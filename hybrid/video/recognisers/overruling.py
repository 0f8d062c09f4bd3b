"""A layer of rules over a recogniser."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from hybrid.logic.facts import Facts
from hybrid.logic.layer import Layer
from hybrid.logic.rules import Rules
from hybrid.tracks import Video
from hybrid.video.chains.matches import find_matches
from hybrid.video.chains.notation import Pattern
from hybrid.video.chains.scenes import rule_patterns, scene_for
from hybrid.video.recognisers.explanation import Reason
from hybrid.video.recognisers.observation import Observation


@dataclass(frozen=True)
class Overruling:
    """A layer whose rules are about videos."""

    layer: Layer

    @cached_property
    def _patterns(self) -> list[Pattern]:
        return rule_patterns(self.layer.tested)

    def apply(self, video: Video, chances: Mapping[str, float]) -> dict[str, float]:
        """The recogniser's probabilities as the rules change them, with the prediction first."""
        (verdict,) = self.layer.verdicts(Facts([scene_for(video, self._patterns)]), chances)
        return verdict.apply(chances)

    def reasons(self, seen: Observation, label: str) -> tuple[Rules | None, tuple[Reason, ...]]:
        """The first rule that gives a class in a video, and the chains that it matched."""
        for match in find_matches(self.layer.rules, seen.video, together=False):
            if match.action == label and match.kind in ("type", "starts"):
                reasons = (Reason.of(seen.timeline, c, 1.0, seen.clip_of(c)) for c in match.chains)
                return list(self.layer.rules)[match.position], tuple(reasons)
        return None, ()
