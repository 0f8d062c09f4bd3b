"""The paper's example, generated: a car parks, leaves, or only brushes past a parking space."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hybrid.files import atomic
from hybrid.formats.videos import Segment, write_video_folder
from hybrid.perception.folders import check_replaceable, write_description
from hybrid.tracks import Track, Video
from hybrid.video.model import VideoExplainer
from hybrid.video.recognisers.explanation import VideoExplanation

ROUTES = {
    "parking": [(-2.2, 1.8), (-0.5, 1.6), (0, 0), (0, 0)],
    "leaving": [(0, 0), (0, 0), (0.5, 1.6), (2.2, 1.8)],
    "passing": [(-2.2, 1.8), (-0.4, 0.55), (0.4, 0.55), (2.2, 1.8)],
}
"""Where a car's centre goes, from the centre of the space, in the space's width and height."""
CAR = np.array([0.6, 0.7])
JITTER = 0.01
LOST = 0.03
"""The share of boxes that a tracker loses."""
DESCRIPTION = "video-demo.json"


@dataclass(frozen=True)
class Demo:
    """The explanations of unseen videos, one of each action, and where their pictures are."""

    explanations: list[VideoExplanation]
    pictures: list[Path]
    accuracy: float
    """On all the unseen videos."""


def run(out: Path, seed: int = 0) -> Demo:
    """Generate videos, train on some and explain others. `out` gets all three and the pictures."""
    check_replaceable(out, DESCRIPTION, "a video demo")
    training, unseen = parking_videos(60, seed), parking_videos(30, seed + 1)
    model = VideoExplainer().fit(training)
    right = [next(iter(p)) == v.label for p, v in zip(model.predict(unseen), unseen, strict=True)]
    explanations = model.explain(unseen[: len(ROUTES)])
    names = [f"{explanation.video.label}.png" for explanation in explanations]
    with atomic(out) as draft:
        write_video_folder(draft / "training", training)
        write_video_folder(draft / "unseen", unseen)
        model.save(draft / "model")
        for explanation, name in zip(explanations, names, strict=True):
            explanation.picture().save(draft / name)
        write_description(draft / DESCRIPTION, {})
    return Demo(explanations, [out / name for name in names], float(np.mean(right)))


def parking_videos(
    count: int, seed: int = 0, *, frames: int = 90, size: float = 80.0
) -> list[Video]:
    """Short labelled videos in four groups, each with a car, a space and a passer-by."""
    random, videos = np.random.default_rng(seed), []
    for number in range(count):
        label = list(ROUTES)[number % len(ROUTES)]
        length = round(frames * random.uniform(0.8, 1.2))
        space = size * np.array([1, 1.6]) * random.uniform(0.8, 1.2)
        centre = size * random.uniform(3, 5, 2)
        start, end = size * random.uniform(0, 8, (2, 2))
        tracks = (
            _track(
                "car", "car", centre + space * _drive(label, length, random), space * CAR, random
            ),
            _track("person", "person", np.linspace(start, end, length), space / 4, random),
            _track("space", "space", np.tile(centre, (length, 1)), space),
        )
        videos.append(Video(f"video{number + 1}", tracks, label, f"camera{number % 4 + 1}"))
    return videos


def car_park(
    frames: int, bays: int, seed: int = 0, *, pace: int = 90, size: float = 80.0
) -> tuple[Video, list[Segment]]:
    """One long video of a row of spaces, each with its car, and the true events in it."""
    random, tracks, events = np.random.default_rng(seed), [], []
    space = size * np.array([1, 1.6])
    for bay in range(bays):
        names, centre = (f"car{bay + 1}", f"space{bay + 1}"), space * (6 * bay + 3, 3)
        path, now, action = np.zeros((frames, 2)), 0, "passing"
        path[:] = ROUTES["parking"][0]
        while (now := now + int(random.integers(2 * pace, 30 * pace))) + 4 * pace < frames:
            action = (
                "leaving" if action == "parking" else str(random.choice(["parking", "passing"]))
            )
            route = _drive(action, round(pace * random.uniform(0.8, 1.2)), random)
            path[now - pace : now] = np.linspace(path[now - pace], route[0], pace)
            path[now:] = route[-1]
            path[now : now + len(route)] = route
            events.append(Segment("car_park", action, now + 1, now + len(route), names))
            now += len(route)
        tracks += [
            _track(names[0], "car", centre + space * path, space * CAR, random),
            _track(names[1], "space", np.tile(centre, (frames, 1)), space),
        ]
    return Video("car_park", tuple(tracks)), events


def _drive(action: str, length: int, random: np.random.Generator) -> np.ndarray:
    route = np.array(ROUTES[action]) * (random.choice([-1, 1]), 1)
    route += random.uniform(-0.04, 0.04, route.shape)
    times = [0, random.uniform(0.25, 0.4), random.uniform(0.6, 0.75), 1]
    return np.stack([np.interp(np.linspace(0, 1, length), times, axis) for axis in route.T], 1)


def _track(
    name: str,
    kind: str,
    centres: np.ndarray,
    size: np.ndarray,
    random: np.random.Generator | None = None,
) -> Track:
    """Boxes along a path; with `random`, as a tracker gives them, jittering and sometimes lost."""
    boxes = np.hstack([centres - size / 2, centres + size / 2])
    exact = Track(name, kind, np.arange(1, len(centres) + 1), boxes)
    if random is None:
        return exact
    kept = random.random(len(boxes)) > LOST
    noisy = boxes + random.normal(0, JITTER * size.mean(), boxes.shape)
    return replace(exact, frames=exact.frames[kept], boxes=noisy[kept])
