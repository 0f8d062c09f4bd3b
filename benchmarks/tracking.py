"""Keeping identities: real trajectories are drawn behind a pillar, detected with noise, and linked.

Each SOURCE is a video folder, tracks file or MOT file. With the package `trackers` installed,
ByteTrack links the same boxes.
"""

import argparse
import importlib.util
import time
import warnings
from collections import Counter, defaultdict

import numpy as np
from PIL import Image, ImageDraw
from scipy.optimize import linear_sum_assignment

from hybrid.scene import Part
from hybrid.video import RATE, load_videos
from hybrid.video.inputs.linking import Linker

CLOTHES = ("#222", "#445", "#777", "#ddd", "#247", "#a33", "#585", "#b96")
MISSED, NOISE = 0.1, 0.04


def sightings(video, pillar, dressed, rng):
    """Frame, seconds, picture and parts, whose ids are true. The pillar is in objects' widths."""
    boxes = np.concatenate([track.boxes for track in video.tracks])
    size = tuple(int(side) + 1 for side in boxes[:, 2:].max(0))
    half = pillar * np.median(boxes[:, 2] - boxes[:, 0]) / 2
    left, right = size[0] / 2 - half, size[0] / 2 + half
    colours = {t.id: rng.choice(CLOTHES if dressed else CLOTHES[:1], 2) for t in video.tracks}
    for frame in range(video.first, video.last + 1, round(video.fps / RATE)):
        image, parts = Image.new("RGB", size, "#998"), []
        draw = ImageDraw.Draw(image)
        for track in sorted(video.cut(frame, frame).tracks, key=lambda track: track.boxes[0, 3]):
            x1, y1, x2, y2 = box = track.boxes[0]
            draw.rectangle((x1, y1, x2, y2), colours[track.id][0])
            draw.rectangle((x1, (y1 + y2) / 2, x2, y2), colours[track.id][1])
            sides = np.tile(box[2:] - box[:2], 2)
            x1, x2 = right if left < x1 < right else x1, left if left < x2 < right else x2
            box = ([x1, y1, x2, y2] + rng.normal(0, NOISE, 4) * sides).clip(0, size * 2)
            if (box[2:] - box[:2] > 0.3 * sides[:2]).all() and rng.random() > MISSED:
                parts.append(Part(track.id, track.type, box=tuple(box.tolist()), score=0.9))
        if pillar:
            draw.rectangle((left, 0, right, size[1]), "#654")
        yield frame, float(video.seconds(frame)), image, parts


def ours(seen):
    linker = Linker(0.5)
    for sighting in seen:
        linker.add(*sighting)
    return [(t.id, f, b) for t in linker.tracks() for f, b in zip(t.frames, t.boxes, strict=True)]


def bytetrack(seen):
    warnings.simplefilter("ignore")
    import supervision
    import trackers

    rows = []
    for kind in {part.type for *_, parts in seen for part in parts}:
        tracker = trackers.ByteTrackTracker(45, RATE, 0.5, iou=trackers.BIoU(buffer_ratio=0.5))
        for frame, *_, parts in seen:
            boxes = np.array([part.box for part in parts if part.type == kind]).reshape(-1, 4)
            found = supervision.Detections(boxes, confidence=np.full(len(boxes), 0.9))
            linked = tracker.update(found.with_nms(0.5, class_agnostic=True))
            pairs = zip(linked.tracker_id, linked.xyxy, strict=True)
            rows += [((kind, name), frame, box) for name, box in pairs if name >= 0]
    return rows


def identities(seen, rows):
    """The numerator and denominator of IDF1."""
    truth = {(frame, part.box): part.id for frame, *_, parts in seen for part in parts}
    pairs = Counter((truth[frame, tuple(box.tolist())], name) for name, frame, box in rows)
    true, found = (list(dict.fromkeys(pair[side] for pair in pairs)) for side in (0, 1))
    counts = np.array([[pairs[a, b] for b in found] for a in true], ndmin=2)
    return 2 * counts[linear_sum_assignment(counts, maximize=True)].sum(), len(truth) + len(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", metavar="SOURCE")
    parser.add_argument("--fps", type=float, default=25)
    parser.add_argument("--videos", default="::", help="A slice of each source, such as 1::2.")
    options = parser.parse_args()
    chosen = slice(*(int(end) if end else None for end in options.videos.split(":")))
    linkers = [ours, bytetrack] if importlib.util.find_spec("trackers") else [ours]
    for source in options.sources:
        videos = load_videos(source, fps=options.fps)[chosen]
        for pillar, dressed in (0, True), (3, True), (3, False):
            totals, rng = defaultdict(lambda: np.zeros(3)), np.random.default_rng(0)
            for video in videos:
                seen = list(sightings(video, pillar, dressed, rng))
                for link in linkers:
                    start = time.process_time()
                    totals[link.__name__] += *identities(seen, link(seen)), 0
                    totals[link.__name__][2] += time.process_time() - start
            scores = (f"{name} {a / b:.1%} ({s:.1f} s)" for name, (a, b, s) in totals.items())
            looks = "dressed from 8 colours" if dressed else "all alike"
            print(f"{source}, pillar of {pillar}, {looks}: IDF1 {', '.join(scores)}", flush=True)


if __name__ == "__main__":
    main()
