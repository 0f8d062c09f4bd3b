"""Rules that foretell a recogniser's answers, confirmed on clips that the search did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hybrid.logic.evidence import MIN_GAIN, Evidence
from hybrid.logic.facts import Facts
from hybrid.logic.learning import learn_rules_for
from hybrid.statistics import Flags, Rate, split
from hybrid.tracks import Video
from hybrid.video.chains.notation import Pattern
from hybrid.video.induction.conditions import Clip, Conditions
from hybrid.video.induction.drafts import Draft, as_answers

MOST_CHAINS = 200
"""That the learner chooses among, for one class."""
PRECISION = 0.8
"""That a rule needs on the clips that it is learned from."""
PATIENCE = 4
"""The search for a class ends after this many clips in a row have led to no rule."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A rule that is confirmed."""

    draft: Draft
    holds: Flags
    evidence: Evidence
    """On held-out clips, as they are."""
    score: float
    """Its F-score on those and on their altered copies, with each condition as one mistake."""


def agreement(evidence: Evidence) -> Rate:
    """Of the clips that either side gives a class, those that both do."""
    return Rate(evidence.hits, evidence.hits + evidence.mistakes)


def needed(evidence: Evidence) -> float:
    """The agreement that is as far above chance as a rule's precision must be."""
    return evidence.base_rate + MIN_GAIN * (1 - evidence.base_rate)


class RuleSearch:
    """`videos` and the `answers` for them. `origins` has the real clip that each is a copy of."""

    def __init__(
        self, videos: Sequence[Video], answers: Sequence[str], origins: Sequence[int], seed: int
    ) -> None:
        self.conditions, self.answers = Conditions(videos), np.array(answers, object)
        self.real = np.arange(len(videos)) == origins
        _, held_out = split(np.flatnonzero(self.real).tolist(), answers, seed)
        self.held_out = np.isin(origins, held_out)
        self._rows = {video: row for row, video in enumerate(videos)}
        self._fits: dict[str, list[Fit]] = {}

    def fits(self, action: str) -> list[Fit]:
        """The confirmed rules of a class, the best first; of equals, one about objects alone."""
        if action not in self._fits:
            found = self._cover(action)
            self._fits[action] = sorted(found, key=lambda f: (-f.score, not f.draft.only_objects))
        return self._fits[action]

    def by_objects(self, action: str) -> bool:
        """Whether the objects that are present foretell a class, and as well as any rules do."""
        given, fits = self.answers == action, self.fits(action)
        present = np.any(
            [np.zeros_like(given), *(f.holds for f in fits if f.draft.only_objects)], 0
        )
        own = Evidence.of(present, given, self.held_out)
        rivals = (Evidence.of(fit.holds, given, self.held_out).mistakes for fit in fits)
        return agreement(own).value > needed(own) and own.mistakes <= min(rivals, default=0)

    def best(self, action: str, video: Video) -> Fit | None:
        """The best rule of a class that holds in a video."""
        fits = self.fits(action)
        if (row := self._rows.get(video)) is not None:
            return next((fit for fit in fits if fit.holds[row]), None)
        clip = self.conditions.clip(video)
        return next((f for f in fits if f.draft.holds(f.draft.facts([clip]))[0]), None)

    def _cover(self, action: str) -> list[Fit]:
        """Seek a rule for each clip of the class that has none yet."""
        given = self.answers == action
        if not all((side & self.held_out & self.real).any() for side in (given, ~given)):
            return []
        telling = self.conditions.telling(given, ~self.held_out, MOST_CHAINS)
        found: list[Fit] = []
        tried: dict[Draft, None] = {}
        for patterns in self.conditions.objects[:MOST_CHAINS], telling:
            clips, deniable = self.conditions.clips, [True] * len(patterns)
            facts = Facts(as_answers(clip, patterns, deniable) for clip in clips)
            left, failures = given & self.real, 0
            # Held-out clips come last, as a rule that is sought for one cannot count it.
            for row in np.flatnonzero(left)[
                np.argsort(self.held_out[left], kind="stable")
            ].tolist():
                if not left[row] or failures == PATIENCE:
                    continue
                draft = self._learned(facts, patterns, given, action, row)
                fit = None if draft is None or draft in tried else self._measured(draft, given, row)
                if fit and draft:
                    found.append(fit)
                    left &= ~fit.holds
                tried |= {draft: None} if draft else {}
                failures = 0 if fit else failures + 1
        return found

    def _learned(
        self, facts: Facts, patterns: Sequence[Pattern], given: Flags, action: str, row: int
    ) -> Draft | None:
        sides = (np.flatnonzero(side & ~self.held_out).tolist() for side in (given, ~given))
        positives, negatives = sides
        learned = learn_rules_for(
            facts,
            positives,
            negatives,
            action,
            holds_in=facts.scenes[row],
            precision=PRECISION,
            conditions=["untyped", "property"],
            negation=False,
        )
        return next((d for d in Draft.all_in(learned.rules, patterns) if d.patterns), None)

    def _measured(self, draft: Draft, given: Flags, row: int) -> Fit | None:
        clips: Sequence[Clip] = self.conditions.clips
        draft, holds = draft.refined(clips, given, ~self.held_out, row)
        unseen = self.held_out & (np.arange(len(given)) != row)
        real, every = (Evidence.of(holds, given, among) for among in (unseen & self.real, unseen))
        if not (real.convincing and every.convincing):
            return None
        draft = replace(draft, probability=round(real.precision, 2))
        charged = replace(every, covered=every.covered + len(draft.patterns))
        return Fit(draft, holds, real, charged.fbeta_score)
