"""Rules that foretell a recogniser's answers, confirmed on clips that the search did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hybrid.logic.evidence import MIN_GAIN, Evidence
from hybrid.logic.facts import Facts
from hybrid.logic.learning import learn_rules_for
from hybrid.logic.rules import Rules
from hybrid.progress import track
from hybrid.statistics import Flags, Rate, split
from hybrid.tracks import Video
from hybrid.video.chains.matches import Match, find_matches
from hybrid.video.foreign.clips import Clips
from hybrid.video.induction.conditions import MOST_CHAINS, Condition, conditions_for
from hybrid.video.induction.drafts import KINDS, Draft, as_scenes
from hybrid.video.induction.links import Target
from hybrid.video.induction.table import ChainTable

PRECISION = 0.8
"""That a rule needs on the clips that it is learned from."""
PATIENCE = 4
"""The search for a class ends after this many clips in a row have led to no rule."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A rule that is confirmed."""

    rules: Rules
    chains: int
    only_objects: bool
    """Whether it asks which objects are there, and nothing of what they do."""
    holds: Flags
    evidence: Evidence
    """On held-out clips, as they are."""
    score: float
    """Its F-score on all clips and their altered copies, with each chain as half a mistake."""
    chosen_on_all: bool = False
    """Whether the held-out clips chose it, among rules that are flawless on the others."""


def agreement(evidence: Evidence) -> Rate:
    """Of the clips that either side gives a class, those that both do."""
    return Rate(evidence.hits, evidence.hits + evidence.mistakes)


def needed(evidence: Evidence) -> float:
    """The agreement that is as far above chance as a rule's precision must be."""
    return evidence.base_rate + MIN_GAIN * (1 - evidence.base_rate)


class RuleSearch:
    """The rules for each class that some clips are given."""

    def __init__(self, clips: Clips, seed: int) -> None:
        self.clips, self.seed = clips, seed
        self.table, self.answers = ChainTable(clips.videos), np.array(clips.answers, object)
        self.real = np.arange(len(clips.videos)) == clips.origins
        _, held_out = split(np.flatnonzero(self.real).tolist(), clips.answers, seed)
        self.held_out = np.isin(clips.origins, held_out)
        self._rows = {video: row for row, video in enumerate(clips.videos)}

    def fits(self, action: str) -> list[Fit]:
        """The confirmed rules of a class, the best first; of equals, one about objects alone."""
        return sorted(self._fits.get(action, ()), key=lambda f: (-f.score, not f.only_objects))

    def sound(self, action: str) -> list[Fit]:
        """The rules that give a class with no mistake on any clip, if some do."""
        return self._exact(action, self.fits(action), self.real | True)

    def flawless(self) -> list[str]:
        """The classes that have such rules."""
        return [name for name in self._fits if self.sound(name)]

    def adopt(self, wider: "RuleSearch", classes: Sequence[str]) -> list[str]:
        """Take some classes' rules from a search of these clips and more; return which did.

        They must be flawless there, with at most one more chain. Otherwise the recogniser is just
        erratic on the further clips, or reads there what no rule can say.
        """
        taken = [c for c in classes if 0 < _chains(wider.sound(c)) <= _chains(self.sound(c)) + 1]
        for name in taken:
            self._fits[name] = [
                replace(f, holds=f.holds[: len(self.real)]) for f in wider.fits(name)
            ]
        return taken

    def by_objects(self, action: str) -> bool:
        """Whether the objects that are present foretell a class, and as well as any rules do."""
        given, fits = self.answers == action, self.fits(action)
        present = np.any([np.zeros_like(given), *(f.holds for f in fits if f.only_objects)], 0)
        own = Evidence.of(present, given, self.held_out)
        rivals = (Evidence.of(fit.holds, given, self.held_out).mistakes for fit in fits)
        return agreement(own).value > needed(own) and own.mistakes <= min(rivals, default=0)

    def best(self, action: str, video: Video) -> tuple[Fit, Match] | None:
        """The best rule of a class that holds in a video, and one way in which it does."""
        row = self._rows.get(video)
        for fit in self.fits(action):
            if row is None or fit.holds[row]:
                for match in find_matches(fit.rules, video, together=False):
                    return fit, match
        return None

    @cached_property
    def _fits(self) -> dict[str, list[Fit]]:
        tested, every = sorted(set(self.answers[self.held_out & self.real])), self.real | True
        found = self._search(tested if len(tested) > 1 else [], ~self.held_out)
        # Many rules may be flawless on the clips that were searched. The others can tell which is
        # right, so long as they do not just add a chain for each mistake.
        exact = {name: self._exact(name, fits, ~self.held_out) for name, fits in found.items()}
        flawless = {name: _chains(fits) for name, fits in exact.items() if fits}

        def settled(name: str, fits: Sequence[Fit]) -> bool:
            return 0 < _chains(self._exact(name, fits, every)) <= flawless[name]

        if doubtful := [name for name in flawless if not settled(name, found[name])]:
            again = self._search(list(flawless), every)
            for name in doubtful:
                if settled(name, again[name]):
                    found[name] = [replace(fit, chosen_on_all=True) for fit in again[name]]
        return found

    def _exact(self, action: str, fits: Sequence[Fit], among: Flags) -> list[Fit]:
        """The rules that it takes to give a class with no mistake `among` some clips, or none."""
        given = (self.answers == action) & among
        left, taken = given.copy(), []
        for fit in sorted(fits, key=lambda fit: -fit.score):
            if given[fit.holds & among].all() and left[fit.holds].any():
                left &= ~fit.holds
                taken.append(fit)
        return [] if left.any() else taken

    def _search(self, classes: Sequence[str], among: Flags) -> dict[str, list[Fit]]:
        telling = conditions_for(self.table, self.answers, among, classes)
        return {
            name: self._cover(name, Target(self.table, self.answers == name, among), telling[name])
            for name in track(classes, "Learning rules")
        }

    def _cover(self, action: str, target: Target, telling: Sequence[Condition]) -> list[Fit]:
        """Seek a rule for each clip of the class that has none yet."""
        given = target.given
        objects = [Condition.of(story, target) for story in self.table.objects[:MOST_CHAINS]]
        objects += [c for c in telling if c.story.only_objects and len(c.story.links) > 1]
        found: list[Fit] = []
        tried: set[Draft | None] = {None}
        for conditions in objects, telling:
            facts = Facts(as_scenes(conditions, [True] * len(conditions), len(given)))
            left, failures = given & self.real, 0
            # Held-out clips come last, as a rule that is sought for one cannot count it.
            for row in sorted(np.flatnonzero(left).tolist(), key=lambda row: self.held_out[row]):
                if not left[row] or failures == PATIENCE:
                    continue
                draft = _learned(facts, conditions, action, target, row)
                forms = [draft.shortened(given, target.among), draft] if draft else []
                fits = (self._measured(form, given, row) for form in forms if draft not in tried)
                if fit := next(filter(None, fits), None):
                    found.append(fit)
                    left &= ~fit.holds
                tried.add(draft)
                failures = 0 if fit else failures + 1
        return found

    def _measured(self, draft: Draft, given: Flags, row: int) -> Fit | None:
        holds, unseen = draft.holds(len(given)), self.held_out & (np.arange(len(given)) != row)
        real, every = (Evidence.of(holds, given, among) for among in (unseen & self.real, unseen))
        if not (real.convincing and every.convincing):
            return None
        rules = replace(draft, probability=round(real.precision, 2)).rules(self.table.travel)
        whole = Evidence.of(holds, given)
        score = whole.fbeta_score * (1 - draft.length / 2 / whole.covered)
        return Fit(rules, draft.chains, draft.only_objects, holds, real, score)


def _chains(fits: Sequence[Fit]) -> int:
    return sum(fit.chains for fit in fits)


def _learned(
    facts: Facts, conditions: Sequence[Condition], action: str, target: Target, row: int
) -> Draft | None:
    given, among = target.given, target.among
    ours, others = (np.flatnonzero(side & among).tolist() for side in (given, ~given))
    learned = learn_rules_for(
        facts, ours, others, action, holds_in=facts.scenes[row], precision=PRECISION, **KINDS
    )
    drafts = (draft for draft in Draft.all_in(learned.rules, conditions) if draft.length)
    seen = among | (np.arange(len(among)) == row)
    return next((draft.plainer(conditions, seen) for draft in drafts), None)
