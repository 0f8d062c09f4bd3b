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
from hybrid.video.chains.scenes import load_video_scenes
from hybrid.video.events.event import BACKGROUND
from hybrid.video.induction.conditions import conditions_for
from hybrid.video.induction.drafts import KINDS, Draft, as_scenes
from hybrid.video.induction.table import ChainTable
from hybrid.video.inputs.sources import Source, load_videos
from hybrid.video.recognisers.observation import labelled

MOST_CONDITIONS = 240


def learn_rules(
    source: Source, *, labels: StrPath | None = None, negation: bool = True, **options: Any
) -> Learned:
    """Learn rules of chains, with durations, deadlines and speeds where the videos have a clock.

    `labels` is a CSV of video,label. `options` are `target`, `max_rules` and `time_budget`, as for
    `hybrid.learn`.
    """
    started, videos = time.perf_counter(), load_videos(source)
    if labels is not None:
        found = labels_for([video.id for video in videos], labels, files=False, of="video")
        videos = [replace(video, label=name) for video, name in zip(videos, found, strict=True)]
    videos = labelled(videos)
    table, truth = ChainTable(videos), np.array([video.label for video in videos], object)
    classes = sorted(set(truth))
    wanted = [name for name in classes if options.get("target") in (None, name)]
    turns = zip_longest(*conditions_for(table, truth, np.ones(len(truth), bool), wanted).values())
    known = {c.story: c for c in chain.from_iterable(turns) if c and (negation or c.story.affirms)}
    conditions = list(known.values())[:MOST_CONDITIONS]
    # That some object was not tracked is a fact about the annotation, and no part of an action.
    deniable = [negation and not condition.story.only_objects for condition in conditions]
    # The learner leaves `other` to Otherwise, which also suits a class that means nothing happens.
    idle = [name for name in classes if name.casefold() in BACKGROUND]
    rest = idle[0] if len(idle) == 1 and len(classes) > 1 and not options.get("target") else None
    scenes = [
        replace(scene, label="other" if label == rest else label)
        for scene, label in zip(as_scenes(conditions, deniable, len(truth)), truth, strict=True)
    ]
    learned = learn(scenes, **KINDS, **options)
    drafts = Draft.all_in(learned.rules, conditions)
    rules = sum((draft.rules(table.travel) for draft in drafts), Rules())
    rules = weighted(rules, otherwise=rest or learned.rules.otherwise)
    said = [decision.label for decision in Facts(load_video_scenes(videos, rules)).decide(rules)]
    if target := options.get("target"):
        right = (np.array(said) == target) == (truth == target)
    else:
        right = np.array(said, object) == truth
    seconds = time.perf_counter() - started
    return replace(learned, rules=rules, training_accuracy=float(right.mean()), seconds=seconds)
