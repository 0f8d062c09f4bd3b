"""Explaining recognisers whose workings are known, and how training grows with the videos."""

import argparse
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

from hybrid.logic.facts import Facts
from hybrid.logic.rules import Rules
from hybrid.tracks import Video
from hybrid.video import RecogniserExplainer, VideoExplainer, load_video_scenes, load_videos
from hybrid.video.demo import parking_videos

PLANTED = (
    "If a {0} is apart from a {1} and then overlaps the {1} then the action is planted.",
    "If a {1} goes up then the action is planted.",
    "If a {0} moves with a {1} and later the {1} goes down then the action is planted.",
    "If a {1} is still for more than 2 seconds then the action is planted.",
    "If a {1} is in sight then the action is planted.",
)


def explained(name: str, videos: list[Video], answers: list[str]) -> RecogniserExplainer:
    began = time.process_time()
    predictions = {video.id: answer for video, answer in zip(videos, answers, strict=True)}
    explainer = RecogniserExplainer(predictions=predictions).fit(videos)
    found = explainer.explain()
    ruled = [explanation for explanation in found if explanation.rules]
    precision = f", precision {np.mean([e.precision for e in ruled]):.0%}" if ruled else ""
    seconds = time.process_time() - began
    print(
        f"{name}: {len(ruled) / len(found):.1%} have a rule{precision}, {seconds:.0f} s", flush=True
    )
    return explainer


def recognisers(folder: Path, types: list[str], fps: float) -> None:
    videos = load_videos(folder)
    labels = [str(video.label) for video in videos]
    explained("true labels", videos, labels)
    for seed in range(3):
        explained("random labels", videos, Random(seed).sample(labels, len(labels)))
    for sentence in PLANTED:
        rules = Rules.parse(sentence.format(*types))
        clips = load_videos(videos, fps=fps) if "seconds" in sentence else videos
        answers = [d.label for d in Facts(load_video_scenes(clips, rules)).decide(rules)]
        explainer = explained(rules.text, clips, answers)
        said = Counter(e.rules for e in explainer.explain() if e.prediction == "planted")
        same = sum(count for found, count in said.items() if found and found.equivalent(rules))
        best = said.most_common(1)[0][0]
        print(f"  that rule for {same} of {said.total()} clips; most often: {best and best.text}")
        print(f"  reads {[found.reads for found in explainer.audit().classes]}")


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
    parser.add_argument("--types", default="hand,cup", help="two types for the planted rules")
    parser.add_argument("--fps", type=float, default=30)
    parser.add_argument("--growth", action="store_true", help="time training instead")
    options = parser.parse_args()
    if options.growth:
        videos = load_videos(options.folder)
        growth("generated clips", parking_videos(300), parking_videos(3000))
        growth(options.folder.name, shaken(videos, 1), shaken(videos, 10))
    else:
        recognisers(options.folder, options.types.split(","), options.fps)


if __name__ == "__main__":
    main()
