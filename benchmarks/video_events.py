"""Finding events: in a generated hour of video, and in labelled video folders."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from hybrid.demos.parking import car_park, parking_videos
from hybrid.formats.tracks import write_tracks
from hybrid.formats.videos import read_segments
from hybrid.video import VideoExplainer, find_events, load_videos, score_events
from hybrid.video.events.event import Event
from hybrid.video.events.segments import EventScore

RULES = """
If a car is apart from a space and then overlaps it and then is inside it
then the action is parking.
If a car is inside a space and then overlaps it and then is apart from it
then the action is leaving.
If a car is apart from a space and then overlaps it and then is apart from it
then the action is passing.
"""
FOLDS = 4


def report(name: str, score: EventScore, rest: str = "") -> None:
    print(
        f"{name}: F1 {score.f1:.2f}, precision {score.precision:.1%}, recall {score.recall:.1%} "
        f"({score.found:,} found, {score.true:,} true){rest}",
        flush=True,
    )


def generated(frames: int, scratch: Path) -> None:
    """The whole command, from a CSV on disk, with 50 tracks in every frame."""
    video, truth = car_park(frames, bays=25, seed=1)
    write_tracks(scratch / "tracks.csv", [video])
    VideoExplainer().fit(parking_videos(60)).save(scratch / "model")
    shorter, events = car_park(12_000, bays=4, seed=2)
    VideoExplainer().fit(shorter, events).save(scratch / "segmenter")
    models = [("--model", str(scratch / name)) for name in ("model", "segmenter")]
    for option, value in ("--rules", RULES), *models:
        command = [sys.executable, "-m", "hybrid", "video", "events", str(scratch / "tracks.csv")]
        began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        output = subprocess.run(
            [*command, option, value, "--json"], capture_output=True, check=True
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        score = score_events([Event(**event) for event in json.loads(output.stdout)], truth)
        name = option if option == "--rules" else Path(value).name
        report(name, score, f" in {time.perf_counter() - began:.0f} s, {cpu:.0f} s of CPU")


def labelled(folder: Path, segments: str, split: int, fps: float | None) -> None:
    """Train on the segments of some groups of videos, and find those of the others."""
    videos, truth = load_videos(folder, fps=fps), read_segments(folder / segments)
    videos = [video for video in videos if any(s.tracks or s.video == video.id for s in truth)]
    groups = sorted({video.group or video.id for video in videos})
    if split:
        Random(split).shuffle(groups)
    found, ruled, began = [], [], time.process_time()
    for fold in range(FOLDS):
        unseen = [video for video in videos if (video.group or video.id) in groups[fold::FOLDS]]
        known = {video.id: video for video in videos if video not in unseen}
        model = VideoExplainer().fit(known.values(), [s for s in truth if s.video in known])
        found += find_events(unseen, model=model)
        ruled += find_events(unseen, rules=model.event_rules.text)
    seconds = (time.process_time() - began) / FOLDS
    report(f"{folder.name}, split {split}", score_events(found, truth), f", {seconds:.0f} s a fold")
    report("  by its sentences alone", score_events(ruled, truth))
    for action in sorted({event.action for event in found}):
        own = [[item for item in items if item.action == action] for items in (found, truth)]
        report(f"  {action}", score_events(*own))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="video folders with segments.csv")
    parser.add_argument("--frames", type=int, default=108_000, help="0 skips the generated video")
    parser.add_argument("--segments", default="segments.csv", help="the events, in each folder")
    parser.add_argument("--splits", type=int, nargs="+", default=[0], help="seeds for the folds")
    parser.add_argument("--fps", type=float, help="the frame rate of tracks that state none")
    options = parser.parse_args()
    if options.frames:
        with tempfile.TemporaryDirectory() as scratch:
            generated(options.frames, Path(scratch))
    for folder in options.folders:
        for split in options.splits:
            labelled(folder, options.segments, split, options.fps)


if __name__ == "__main__":
    main()
