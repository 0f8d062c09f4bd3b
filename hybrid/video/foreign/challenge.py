"""Telling apart the rules that fit every clip, by looking for a clip on which one fails."""

from random import Random

import numpy as np

from hybrid.tracks import Video
from hybrid.video.chains.matches import find_matches
from hybrid.video.foreign.alterations import Reordering
from hybrid.video.foreign.models import ClipModel
from hybrid.video.foreign.search import RuleSearch

TRIALS = 200
"""The most in one round, shared among the classes that have flawless rules."""
ROUNDS = 2


def challenge(search: RuleSearch, model: ClipModel, random: Random) -> None:
    """Show a model reordered clips, and mend the flawless rules that its answers refute.

    In real clips one thing may always follow another, so they cannot show that the order matters.
    """
    clips, trials = search.clips, min(TRIALS, int(search.real.sum()))
    classes = [c for c in search.flawless() if not all(f.only_objects for f in search.sound(c))]
    for _ in range(ROUNDS):
        own = (np.flatnonzero((search.answers == name) & search.real).tolist() for name in classes)
        rows = [row for some in own for row in random.choices(some, k=trials // len(classes))]
        tried = clips.altered(
            model, [(row, Reordering.at_random(clips.videos[row], random)) for row in sorted(rows)]
        )
        answered = list(zip(tried.videos, tried.answers, strict=True))
        refuted = [
            name
            for name in classes
            if any(_gives(search, name, video) != (said == name) for video, said in answered)
        ]
        if not refuted:
            return
        clips += tried
        classes = search.adopt(RuleSearch(clips, search.seed), refuted)


def _gives(search: RuleSearch, action: str, video: Video) -> bool:
    return any(find_matches(fit.rules, video, together=False) for fit in search.sound(action))
