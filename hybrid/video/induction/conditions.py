"""The conditions that the learner chooses among: the chains and stories that tell of a class."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from hybrid.logic.evidence import Evidence
from hybrid.progress import track
from hybrid.statistics import Flags
from hybrid.video.chains.stories import Story
from hybrid.video.induction.links import CHARGE, Target, extensions
from hybrid.video.induction.table import ChainTable

MOST_CHAINS = 250
"""Single ones, for one class."""
BEAM = 5
"""The stories that are grown further: so many of the best, and as many of the widest."""
ALIKE = 2
"""Of stories that hold in the same clips, so many are kept: they may grow differently."""
MOST_LINKS = 3
USUAL = 0.9
ROUNDS = 3
"""Each looks for stories in the clips that the best conditions so far leave uncovered."""


@dataclass(frozen=True, eq=False)
class Condition:
    """A story, the clips in which it holds, and how it does among those of a target."""

    story: Story
    target: Target
    holds: Flags
    evidence: Evidence
    strength: float

    @classmethod
    def of(cls, story: Story, target: Target) -> "Condition":
        holds = target.table.holds(story)
        found = Evidence.of(holds, target.given, target.among)
        strength = float(target.strength(found.hits, found.covered))
        return cls(story, target, holds, found, strength)

    @property
    def score(self) -> float:
        return self.strength - CHARGE * self.story.length

    @property
    def needs_joining(self) -> bool:
        """Whether it is never wrong, or beyond chance better than its chains are apart."""
        if self.evidence.hits == self.evidence.covered:
            return True
        table, target = self.target.table, self.target
        links = zip(self.story.parts, self.story.links, strict=True)
        apart = np.all([table.holds(part) != k.denied for part, k in links], 0) & target.among
        gain = self.strength - target.strength((apart & target.given).sum(), apart.sum())
        return bool(gain > target.luck * (len(self.story.links) - 1))


def conditions_for(
    table: ChainTable, answers: np.ndarray, among: Flags, classes: Sequence[str]
) -> dict[str, list[Condition]]:
    """For each class, the conditions that go most with it or against it, `among` some clips.

    Any class may deny another's best stories: it may be what is left when those fail.
    """
    targets = {name: Target(table, answers == name, among) for name in classes}
    found: dict[str, list[Condition]] = {}
    best: list[Condition] = []
    for name in track(sorted(classes, key=lambda n: targets[n].given.sum()), "Joining chains"):
        target = targets[name]
        singles = _distinct(extensions(Story(), target), target, MOST_CHAINS, ALIKE)
        # Of chains that the same clips show, the learner only needs the plainest.
        found[name] = list({c.holds[among].tobytes(): c for c in singles[::-1]}.values())
        if any((known.holds != target.given)[among].all() for known in best):
            continue
        for stories in _rounds(target, singles):
            found[name] += _pieces(stories, target)
            best += [c for c in stories[:1] if c.evidence.hits == c.evidence.covered]
    for name, target in targets.items():
        own = {c.story: c for c in (*found[name], *_pieces(best, target))}
        found[name] = sorted(own.values(), key=lambda c: CHARGE * c.story.length - abs(c.strength))
    return found


def _pieces(found: Sequence[Condition], target: Target) -> list[Condition]:
    """The chains of some stories, and what the learner could not put together from those."""
    stories = [part for condition in found for part in condition.story.parts]
    stories += [condition.story.joined for condition in found if condition.needs_joining]
    return [Condition.of(story, target) for story in dict.fromkeys(stories) if story.links]


def _distinct(
    stories: Iterable[Story], target: Target, most: int, alike: int = 1
) -> list[Condition]:
    """The first of some stories, with only so many that hold in the same clips."""
    kept: list[Condition] = []
    seen: Counter[bytes] = Counter()
    for story in islice(stories, 5 * most):
        found = Condition.of(story, target)
        seen[key := found.holds[target.among].tobytes()] += 1
        kept += [found] * (seen[key] <= alike)
        if len(kept) == most:
            break
    return kept


def _rounds(target: Target, singles: list[Condition]) -> Iterator[list[Condition]]:
    for _ in range(ROUNDS):
        if not (found := _search(target, singles)):
            return
        yield found
        best = found[0].evidence
        if not best.convincing or best.hits == best.positives:
            return
        target = replace(target, among=target.among & ~found[0].holds)
        singles = _distinct(extensions(Story(), target), target, MOST_CHAINS, ALIKE)


def _search(target: Target, singles: Sequence[Condition]) -> list[Condition]:
    """A beam search for the stories that go most with a class, the best first."""
    found = sorted(singles, key=lambda condition: -condition.score)
    grown: set[Story] = set()

    def grow(stories: Iterable[Story]) -> None:
        for story in stories:
            if story not in grown:
                grown.add(story)
                found.extend(_distinct(extensions(story, target), target, BEAM, ALIKE))
        found.sort(key=lambda condition: -condition.score)

    if found and not found[0].evidence.mistakes:
        return found[:1]
    grow(_landmarks(target))
    for links in range(1, MOST_LINKS):
        if not any(c.strength > target.luck * len(c.story.links) for c in found):
            return []
        if not found[0].evidence.mistakes and links > 1:
            break
        grow(_beam([c for c in found if len(c.story.links) == links and c.score > 0]))
        if links == 1:
            # The best may have one right chain, beside a stand-in for another or for an object.
            parts = [part for condition in found[:BEAM] for part in condition.story.parts]
            objects = [s for s in target.table.objects if s.types[0] in found[0].story.types]
            grow(parts + objects)
    # To the learner a story is one condition, so it would take a worse one to save a condition.
    rivals = (c.story for c in found if c.score >= found[0].score - CHARGE)
    return _distinct(rivals, target, BEAM)


def _landmarks(target: Target) -> list[Story]:
    """Chains that nearly all of a class's clips show, seldom, and after their start.

    Every other clip may show them too, where only their order or their pace tells the class.
    """
    table, own = target.table, target.given & target.among
    usual = np.flatnonzero(table.shown @ own >= USUAL * own.sum())
    kept: dict[bytes, tuple[float, Story]] = {}
    for number in usual[np.argsort(table.lengths[usual], kind="stable")].tolist():
        story = Story.of(table.patterns[number])
        matches = table.matches(story)
        times = matches.first[own[matches.clip]]
        if (times > table.beginnings[matches.clip[own[matches.clip]]]).mean() >= USUAL:
            kept.setdefault(times.tobytes(), (round(len(times) / own.sum()), story))
    return [story for _, story in sorted(kept.values(), key=lambda item: item[0])[: 2 * BEAM]]


def _beam(found: Sequence[Condition]) -> list[Story]:
    """A further chain can mend a story's mistakes, but cannot win back the clips that it lacks."""
    widest = sorted(
        found, key=lambda c: -c.evidence.hits / (9 * c.evidence.positives + c.evidence.covered)
    )
    return [condition.story for condition in (*found[:BEAM], *widest[:BEAM])]
