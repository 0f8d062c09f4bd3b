"""Cues: the few chains by which each action is looked for in a long video."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from hybrid.video.chains.calculi import find_calculus
from hybrid.video.chains.notation import Pattern
from hybrid.video.chains.runs import Occurrence
from hybrid.video.recognisers.observation import Examples

MOST_CUES = 12
"""For one action."""
LEAST_GAIN = 0.03
"""The share of an action's videos that a further cue must add."""


@dataclass(frozen=True)
class Cue:
    """A chain that an action shows, and how many frames it usually runs before and after it."""

    action: str
    pattern: Pattern
    before: int
    after: int
    fps: float | None = None
    """The rate of those frames, where it is known."""

    def margins(self, fps: float | None) -> tuple[int, int]:
        """`before` and `after`, in the frames of a video with another rate."""
        scale = fps / self.fps if fps and self.fps else 1
        return round(self.before * scale), round(self.after * scale)


def choose_cues(examples: Examples, classes: list[str]) -> tuple[Cue, ...]:
    """Cover each action's videos, greedily, with chains that the other actions seldom show."""
    shown: dict[Pattern, dict[int, Occurrence]] = defaultdict(dict)
    for number, seen in enumerate(examples.observations):
        for pattern, chain in zip(seen.patterns, seen.occurrences, strict=True):
            shown[pattern].setdefault(number, chain)
    patterns = sorted(pattern for pattern, videos in shown.items() if len(videos) > 1)
    present = np.zeros((len(patterns), len(examples.labels)), bool)
    for row, pattern in zip(present, patterns, strict=True):
        row[list(shown[pattern])] = True
    appeal = np.array([_appeal(pattern) for pattern in patterns])

    rates = np.array([seen.video.fps or np.nan for seen in examples.observations])
    fps = None if np.isnan(rates).any() else float(np.median(rates))

    def margins(pattern: Pattern, video: int) -> tuple[int, int]:
        frames, chain = examples.observations[video].frames, shown[pattern][video]
        return frames[chain.start] - frames[0], frames[-1] - frames[chain.end]

    cues = []
    for label, action in enumerate(classes if patterns else ()):
        own = examples.labels == label
        rate = present[:, own].mean(1)
        contrast = (1 - present[:, ~own].mean(1) / rate.clip(1e-9)).clip(0)
        left = own.copy()
        for _ in range(MOST_CUES):
            gain = present[:, left].sum(1) / own.sum() * contrast
            best = int((gain * appeal).argmax())
            if gain[best] < LEAST_GAIN:
                break
            left &= ~present[best]
            showing = np.flatnonzero(own & present[best]).tolist()
            around = [margins(patterns[best], video) for video in showing]
            scales = fps / rates[showing, None] if fps else 1
            before, after = np.median(np.multiply(around, scales), 0).astype(int).tolist()
            cues.append(Cue(action, patterns[best], before, after, fps))
    return tuple(cues)


def _appeal(pattern: Pattern) -> float:
    """Changes of topology are rare in a long video and sharp in time; longer chains more so."""
    if len(pattern.states) == 1:
        return 0.25
    return (1 if find_calculus(pattern.calculus).topological else 0.4) + len(pattern.states) / 10
