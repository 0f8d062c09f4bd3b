"""Every way to add one chain to a story, each scored by how well it then foretells a class."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hybrid.statistics import Flags, association
from hybrid.video.chains.durations import ROUND_SECONDS, SLACK, Limit, roundness
from hybrid.video.chains.notation import ANY
from hybrid.video.chains.stories import DETAIL, LATER, Link, Story, is_presence
from hybrid.video.induction.table import ChainTable, Matches

CHARGE = 4.0
"""What a chain must add to a story's G statistic: twice Akaike's charge for a parameter."""
MOST_JOINED = 300_000
"""Pairs of a match and a row that are looked at in one step; commoner chains are left out."""
NEW, OTHER = -1, -2
"""For a side of a chain: any track of its type, or one that is not yet in the story."""

_SECONDS = np.array(ROUND_SECONDS)
_AWKWARD = DETAIL * (1 + np.array([roundness(seconds) for seconds in ROUND_SECONDS]) / 100)


class _Form(NamedTuple):
    """How a chain joins a story."""

    sides: tuple[int, ...]
    """For each of its tracks, a role, NEW or OTHER."""
    when: str
    """sometime, after, before or never."""
    number: str = ""
    """What is bounded: nothing, its duration (over or under), or the wait (within)."""


@dataclass(frozen=True, eq=False)
class Target:
    """The clips that are `given` a class, `among` some."""

    table: ChainTable
    given: Flags
    among: Flags

    @property
    def luck(self) -> float:
        """About the strength that the best of all chains has by chance."""
        return 2 * math.log(len(self.table.patterns))

    def strength(self, hits: ArrayLike, covered: ArrayLike) -> np.ndarray:
        """The G statistic of conditions, which is negative for those that go against the class."""
        return association(hits, covered, (self.given & self.among).sum(), self.among.sum())


def extensions(story: Story, target: Target) -> Iterator[Story]:
    """The stories of one more chain, the best first. A first chain may go against the class."""
    matches = target.table.matches(story)
    matches = matches.take(target.among[matches.clip])
    forms: list[_Form] = []
    found = [np.zeros((4, 0))]
    for form, pattern, hits, covered in _counts(story, matches, target):
        strength = target.strength(hits, covered)
        loose = (max(form.sides) < 0 < len(story.links)) & ~target.table.presences[pattern, None]
        length = DETAIL * (loose + float(form.when != "sometime"))
        length += DETAIL / 10 * sum(side < 0 for side in form.sides)
        score = (strength if story.links else abs(strength)) - CHARGE * (
            target.table.lengths[pattern, None] + length + (_AWKWARD if form.number else 0)
        )
        own = np.full(len(pattern), len(forms))
        found.append(np.stack([score.max(1), score.argmax(1), pattern, own]))
        forms.append(form)
    score, *columns = np.concatenate(found, 1)
    for best in np.argsort(-score.round(9), kind="stable"):
        level, chain, way = (int(column[best]) for column in columns)
        yield _extended(story, target.table, chain, forms[way], ROUND_SECONDS[level])


def _extended(story: Story, table: ChainTable, number: int, form: _Form, seconds: float) -> Story:
    pattern, types, roles = table.patterns[number], story.types, list[int | None]()
    for side, kind in zip(form.sides, pattern.types, strict=True):
        if side >= 0 or form.when == "never":
            roles.append(side if side >= 0 else None)
            continue
        alike = [role for role, own in enumerate(story.types) if own == kind and side == OTHER]
        story = replace(story, distinct=(*story.distinct, *((r, len(types)) for r in alike)))
        roles.append(len(types))
        types.append(kind)
    if form.number in ("over", "under"):
        pattern = pattern._replace(states=(Limit(form.number, seconds).on(pattern.states[0]),))
    ordered = form.when in ("after", "before")
    deadline = seconds if form.number == "within" else LATER if ordered else None
    link = Link(pattern, tuple(roles), deadline, form.when == "never")
    return story.preceded_by(link) if form.when == "before" else story.followed_by(link)


def _counts(
    story: Story, matches: Matches, target: Target
) -> Iterator[tuple[_Form, np.ndarray, np.ndarray, np.ndarray]]:
    """For each form, some chains, with the hits and the clips covered at each of its numbers."""
    table, types = target.table, story.types
    each = np.bincount(matches.clip, minlength=table.clips)
    # A chain can only help if it keeps most of the hits, or if denying it drops most mistakes.
    wanted, unwanted = (
        3 * (table.shown @ clips) > 2 * clips.sum() if story.links else table.lengths > 0
        for clips in ((each > 0) & target.given, (each > 0) & ~target.given)
    )
    work = table.shown @ each if story.links else np.zeros(len(wanted))
    for sides, fitting in _sides(types, table):
        for denied in (False, True) if story.links and OTHER not in sides else (False,):
            chosen = np.flatnonzero(fitting & (unwanted if denied else wanted))
            chosen = chosen[np.argsort(work[chosen], kind="stable")]
            chosen = np.sort(chosen[work[chosen].cumsum() <= MOST_JOINED])
            rows, match = _joined(table, table.rows(chosen), matches, sides, types)
            if not len(rows):
                continue
            if denied:
                yield _Form(sides, "never"), *_denials(rows, match, each, target)
                continue
            cells = _Cells(rows, target)
            waits = {"sometime": np.ones(len(rows))}
            if story.links and not is_presence(story.links[0].pattern):
                # Being there has no time that means anything; appearing has.
                time = np.where(table.presences[table.pattern[rows]], np.nan, table.time[rows])
                waits["after"] = time - matches.last[match]
                waits["before"] = matches.first[match] - time
            for when, wait in waits.items():
                for number, levels in _levels(table, rows, wait, when != "sometime"):
                    yield _Form(sides, when, number), *cells.counts(levels, number)


def _sides(types: list[str], table: ChainTable) -> Iterator[tuple[tuple[int, ...], Flags]]:
    """The ways to cast a chain's tracks, each with the chains whose types allow it."""
    known, roles = np.isin(table.types, types), [*range(len(types)), NEW, OTHER]
    for sides in (*product(roles), *product(roles, roles)):
        if len(sides) == 2 and sides[0] == sides[1] >= 0:
            continue
        fitting = table.arities == len(sides)
        for place, side in enumerate(sides):
            if side >= 0:
                fitting &= table.types[:, place] == types[side]
            elif side == OTHER:
                fitting &= known[:, place]
            elif types and max(sides) < 0:  # Something or other is always happening.
                fitting &= table.types[:, place] != ANY
        if fitting.any():
            yield sides, fitting


def _joined(
    table: ChainTable, rows: np.ndarray, matches: Matches, sides: tuple[int, ...], types: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each of some rows with each match whose tracks it fits."""
    own, match = matches.beside(table.clip[rows])
    rows = rows[own]
    for place, side in enumerate(sides):
        tracks, fits = table.tracks[rows, place], np.ones(len(rows), bool)
        for role, kind in enumerate(types):
            if side == role:
                fits = tracks == matches.tracks[match, role]
            elif side == OTHER:
                alike = (table.types[:, place] == kind)[table.pattern[rows]]
                fits &= ~alike | (tracks != matches.tracks[match, role])
        rows, match = rows[fits], match[fits]
    return rows, match


def _levels(
    table: ChainTable, rows: np.ndarray, wait: np.ndarray, ordered: bool
) -> Iterator[tuple[str, np.ndarray]]:
    """For each kind of number, how many of its round values each row meets."""
    opens = table.opens[rows] & (wait > 0)
    yield "", opens.view(np.int8)
    if not table.timed:
        return
    over, under = table.levels[:, rows] * (wait > 0)
    yield "over", over
    yield "under", under
    if ordered:
        yield "within", opens * (len(_SECONDS) - np.searchsorted(_SECONDS + SLACK, wait))


class _Cells:
    """Rows in groups of one chain and one clip."""

    def __init__(self, rows: np.ndarray, target: Target) -> None:
        pattern, clip = target.table.pattern[rows], target.table.clip[rows]
        opens = np.diff(pattern, prepend=-1) != 0
        self.starts = np.flatnonzero(opens | (np.diff(clip, prepend=-1) != 0))
        self.patterns, self.clip = pattern[opens], clip[self.starts]
        self.chain = opens[self.starts].cumsum() - 1
        self.given = target.given[self.clip]

    def counts(self, levels: np.ndarray, number: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The chains, with their hits and clips covered by each of ROUND_SECONDS, or just once."""
        size = 1 + (len(_SECONDS) if number else 1)
        keys = (self.chain * size + np.maximum.reduceat(levels, self.starts)) * 2 + self.given
        tally = np.bincount(keys, minlength=2 * size * len(self.patterns)).reshape(-1, size, 2)
        met = tally[:, :0:-1].cumsum(1)
        met, some = met[:, ::-1] if number == "over" else met, met[:, -1].any(1)
        return self.patterns[some], met[some, :, 1], met[some].sum(2)


def _denials(
    rows: np.ndarray, match: np.ndarray, each: np.ndarray, target: Target
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Denying a chain loses a clip where every match shows it."""
    keys = target.table.pattern[rows] * np.int64(each.sum()) + match
    cells = _Cells(rows[np.unique(keys, return_index=True)[1]], target)
    lost = np.diff(cells.starts, append=len(np.unique(keys))) == each[cells.clip]
    hits, covered = (np.bincount(cells.chain, lost & kept) for kept in (cells.given, True))
    before = ((each > 0) & target.given).sum(), (each > 0).sum()
    return cells.patterns, (before[0] - hits)[:, None], (before[1] - covered)[:, None]
