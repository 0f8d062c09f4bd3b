"""Explaining recognisers whose workings are known, and how training grows with the videos."""

import argparse
import time
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np

from hybrid.demos.parking import parking_videos
from hybrid.logic.facts import Facts, weighted
from hybrid.logic.rules import Rules
from hybrid.tracks import Track, Video
from hybrid.video import RecogniserExplainer, VideoExplainer, load_videos
from hybrid.video.chains.scenes import rule_patterns, scene_for

PLANTED = (
    {"x": "a hand overlaps a microwave and then is apart from the microwave"},
    {"x": "a hand moves across a microwave and later the hand is apart from the microwave"},
    {"x": "a hand approaches a cup and later the hand overlaps the cup"},
    {"x": "a hand is moving and then is still and within 1 second the hand is moving"},
    {"x": "a hand is inside a microwave for more than 1 second"},
    {"x": "a hand walks and then runs and the hand overlaps a box"},
    {"x": "a hand appears and later the hand overlaps a microwave"},
    {"x": "a bowl is in sight and no hand overlaps the bowl"},
    {"x": "a hand leaves a cup", "y": "a hand enters a microwave"},
    {"x": "a bottle is moving", "y": "a hand goes up for more than 1 second",
     "z": "a plate is in sight"},
    {"x": "a hand goes up and later the hand enters a microwave"},
    {"x": "a cup goes up and later the cup goes down"},
    {"x": "a hand overlaps a box and within 2 seconds the box is moving"},
    {"x": "a bowl is moving and later a hand leaves the bowl"},
    {"x": "a hand is very near a cup for more than 2 seconds", "y": "a microwave is in sight"},
)  # fmt: skip
"""Recognisers of CAD120++'s objects: the condition of each class, of which the first decides."""


def explained(name: str, explainer: RecogniserExplainer, videos: list[Video]) -> None:
    began = time.process_time()
    found = explainer.fit(videos).explain()
    ruled = [explanation for explanation in found if explanation.rules]
    precision = f", precision {np.mean([e.precision for e in ruled]):.0%}" if ruled else ""
    seconds = time.process_time() - began
    print(
        f"{name}: {len(ruled) / len(found):.1%} have a rule{precision}, {seconds:.0f} s", flush=True
    )


def by_answers(videos: list[Video], answers: list[str]) -> RecogniserExplainer:
    return RecogniserExplainer(predictions={v.id: a for v, a in zip(videos, answers, strict=True)})


def labels(videos: list[Video]) -> None:
    truth = [str(video.label) for video in videos]
    explained("true labels", by_answers(videos, truth), videos)
    for seed in range(3):
        shuffled = Random(seed).sample(truth, len(truth))
        explained("random labels", by_answers(videos, shuffled), videos)


def decided(rules: Rules, videos: list[Video]) -> list[str]:
    patterns = rule_patterns(rules)
    decisions = Facts(scene_for(video, patterns) for video in videos).decide(rules)
    return [rules.classes[min(d.fired)] if d.fired else "other" for d in decisions]


def planted(conditions: dict[str, str], videos: list[Video], fps: float, function: bool) -> None:
    """Compare the commonest rule of each class with the planted one.

    A class is only given where those before it are not, and its rule may say so.
    """
    rules = Rules.parse(" ".join(f"If {c} then the action is {n}." for n, c in conditions.items()))

    def recognise(tracks: list[Track]) -> str:
        return decided(rules, [Video("clip", tuple(tracks)).with_fps(fps)])[0]

    explainer = (
        RecogniserExplainer(recognise) if function else by_answers(videos, decided(rules, videos))
    )
    explained(rules.text, explainer, videos)
    found = explainer.explain()
    answers = np.array([explanation.prediction for explanation in found])
    denials: list[str] = []
    for name, condition in conditions.items():
        forms = [
            Rules.parse(f"If {', and '.join([condition, *some])}, then the action is {name}.")
            for size in range(len(denials) + 1)
            for some in combinations(denials, size)
        ]
        denials.append(f"no {condition.removeprefix('a ')}")
        said = Counter(e.rules for e in found if e.prediction == name)
        best, count = said.most_common(1)[0]
        alike = [bool(best) and weighted(best, probability=1.0).equivalent(f) for f in forms]
        if any(alike):
            exact = "that rule" if alike[0] else "that rule, with denials"
            print(f"  {name}: {exact}, for {count} of {said.total()} clips")
        else:
            held = np.array(decided(best or Rules(), videos)) == name
            wrong = (held != (answers == name)).sum()
            print(f"  {name}: {best}, for {count} of {said.total()} clips; {wrong} mistakes")


def growth(name: str, few: list[Video], many: list[Video]) -> None:
    VideoExplainer().fit(few[:40])
    seconds = []
    for videos in few, many:
        began = time.process_time()
        VideoExplainer().fit(videos)
        seconds.append(time.process_time() - began)
    times = f"{len(few):,} in {seconds[0]:.1f} s, {len(many):,} in {seconds[1]:.1f} s"
    print(f"training on {name}: {times}, {seconds[1] / seconds[0]:.1f} times as long", flush=True)


def shaken(videos: list[Video], copies: int) -> list[Video]:
    """Copies in which each track is moved by a pixel or so."""
    random = np.random.default_rng(0)
    return [
        replace(
            v, tracks=tuple(replace(t, boxes=t.boxes + random.normal(size=4)) for t in v.tracks)
        )
        for v in videos * copies
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a video folder of labelled clips")
    parser.add_argument("--planted", choices=["predictions", "function"], help="plant rules")
    parser.add_argument("--every", type=int, default=1, help="plant them on one clip in so many")
    parser.add_argument("--only", type=int, nargs="+", help="some of the planted, from 0")
    parser.add_argument("--fps", type=float, default=30)
    parser.add_argument("--growth", action="store_true", help="time training instead")
    options = parser.parse_args()
    if options.growth:
        videos = load_videos(options.folder)
        growth("generated clips", parking_videos(300), parking_videos(3000))
        growth(options.folder.name, shaken(videos, 1), shaken(videos, 10))
    elif options.planted:
        videos = load_videos(options.folder, fps=options.fps)[:: options.every]
        for number in options.only or range(len(PLANTED)):
            planted(PLANTED[number], videos, options.fps, options.planted == "function")
    else:
        labels(load_videos(options.folder))


if __name__ == "__main__":
    main()
