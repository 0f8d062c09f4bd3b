"""Rules that give a folder's clips their labels."""

import time
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from hybrid.files import StrPath
from hybrid.formats.labels import labels_for
from hybrid.logic.facts import Facts, weighted
from hybrid.logic.learning import Learned, learn
from hybrid.logic.rules import Rules
from hybrid.video.events.event import BACKGROUND
from hybrid.video.induction.conditions import Conditions, is_presence
from hybrid.video.induction.drafts import Draft, as_answers
from hybrid.video.recognisers.observation import labelled
from hybrid.video.sources import Source, load_videos

MOST_CHAINS = 240


def learn_rules(
    source: Source, *, labels: StrPath | None = None, negation: bool = True, **options: Any
) -> Learned:
    """Learn rules of chains, with durations and speeds where the videos have a clock.

    `labels` is a CSV of video,label. `options` are `target`, `max_rules` and `time_budget`, as for
    `hybrid.learn`.
    """
    started, videos = time.perf_counter(), load_videos(source)
    if labels is not None:
        found = labels_for([video.id for video in videos], labels, files=False, of="video")
        videos = [replace(video, label=name) for video, name in zip(videos, found, strict=True)]
    videos = labelled(videos)
    conditions = Conditions(videos)
    truth = np.array([video.label for video in videos], object)
    known = np.ones(len(videos), bool)
    classes = sorted(set(truth))
    wanted = [name for name in classes if options.get("target") in (None, name)]
    turns = zip_longest(*(conditions.telling(truth == n, known, MOST_CHAINS) for n in wanted))
    patterns = [p for p in dict.fromkeys(chain.from_iterable(turns)) if p][:MOST_CHAINS]
    # That some object was not tracked is a fact about the annotation, and no part of an action.
    deniable = [negation and not is_presence(pattern) for pattern in patterns]
    scenes = [as_answers(clip, patterns, deniable) for clip in conditions.clips]
    # The learner leaves `other` to Otherwise, which also suits a class that means nothing happens.
    idle = [name for name in classes if name.casefold() in BACKGROUND]
    rest = idle[0] if len(idle) == 1 and len(classes) > 1 and not options.get("target") else None
    scenes = [replace(s, label="other") if rest and s.label == rest else s for s in scenes]
    learned = learn(scenes, conditions=["untyped", "property"], negation=False, **options)
    drafts = [
        draft.refined(conditions.clips, truth == draft.action, known)[0]
        for draft in Draft.all_in(learned.rules, patterns)
    ]
    rules = sum((draft.rules for draft in drafts), Rules())
    rules = weighted(rules, otherwise=rest or learned.rules.otherwise)
    used = [pattern for draft in drafts for pattern in draft.patterns]
    said = [d.label for d in Facts(c.scene(used) for c in conditions.clips).decide(rules)]
    if target := options.get("target"):
        right = (np.array(said) == target) == (truth == target)
    else:
        right = np.array(said, object) == truth
    seconds = time.perf_counter() - started
    return replace(learned, rules=rules, training_accuracy=float(right.mean()), seconds=seconds)
