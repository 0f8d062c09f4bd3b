"""An event in a few frames, with its tracks outlined and the paths that they have taken."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import ImageFont

from hybrid.perception.tags import place_tag
from hybrid.scene import Box
from hybrid.tracks import Video
from hybrid.video.inputs.stills import Stills
from hybrid.web.figures import LINKS, MOST_LETTERS, MOST_POINTS, TAG_HEIGHT, Outline, data_address

SIDE = 440
MARGIN = 5
"""The steps between an event and the frames before and after it: a second, at the usual rate."""

Stretch = tuple[int, int, Sequence[str]]
"""An event's first and last frame, and its tracks."""


@dataclass(frozen=True)
class KeyFrame:
    """One frame, as the macro `outlines` draws it. A trail is a link and an SVG path."""

    role: str
    frame: int
    width: int
    height: int
    source: str | None
    drawn: list[Outline]
    trails: list[tuple[int, str]]
    others: str
    """A path round the boxes of the tracks that take no part."""

    def outlines(self, unlinked: bool = False) -> list[Outline]:
        return self.drawn


def key_frames(video: Video, events: Mapping[int, Stretch]) -> dict[int, list[KeyFrame]]:
    """The key frames of each event, from one pass over the footage."""
    if not events:
        return {}
    stills, step = Stills(video, SIDE), video.step
    margin = max(MARGIN * step, round(video.fps or 15))
    moments = {number: _moments(video, *event, margin, step) for number, event in events.items()}
    wanted = {frame for own in moments.values() for frame in own.values()}
    sources = {frame: data_address(image, SIDE) for frame, image in stills.pictures(wanted)}
    found = {}
    for number, (*_, names) in events.items():
        since = min(moments[number].values())
        view = stills.closer(video.cut(since, max(moments[number].values()), names or None))
        found[number] = [
            _draw(video, view, role, (since, frame), names, sources.get(frame))
            for role, frame in moments[number].items()
        ]
    return found


def _moments(
    video: Video, start: int, end: int, names: Sequence[str], margin: int, step: int
) -> dict[str, int]:
    """A frame for each role: one nearby in which the tracks have boxes, if one was just lost."""
    roles = {"start": start, "end": end}
    if end - start > 2 * margin or (start, end) == (video.first, video.last):
        roles |= {"early": (2 * start + end) // 3, "late": (start + 2 * end) // 3}
    roles |= {"before": max(start - margin, video.first), "after": min(end + margin, video.last)}
    chosen: dict[int, str] = {}
    for role, frame in roles.items():
        # At either end, a missing box may be the event itself.
        reach = step - 1 if role in ("start", "end") else 2 * step
        near = video.cut(frame - reach, frame + reach, names or None).tracks
        frames, counts = np.unique([f for t in near for f in t.frames], return_counts=True)
        if len(frames):
            frame = int(frames[np.lexsort((np.abs(frames - frame), -counts))[0]])
        if (role != "before" or frame < start) and (role != "after" or frame > end):
            chosen.setdefault(frame, role)
    return {role: frame for frame, role in sorted(chosen.items())}


def _draw(
    video: Video,
    stills: Stills,
    role: str,
    frames: tuple[int, int],
    names: Sequence[str],
    source: str | None,
) -> KeyFrame:
    """The second of `frames`, with trails from the first."""
    since, frame = frames
    outlines, trails = [], []
    zones = (track for track in video.tracks if track.fixed)
    present = [*video.cut(frame, frame).tracks, *(t.between(*t.frames[[0, 0]]) for t in zones)]
    boxes = {t.id: (t.name, stills.boxes(t)[0].round(1).tolist()) for t in present}
    named = [boxes[name][1] for name in names if name in boxes]
    tags: list[Box] = []
    for place, name in enumerate(names):
        for track in video.cut(since, frame, [name]).tracks:
            path = stills.boxes(track)[:: -(len(track.frames) // MOST_POINTS + 1)]
            points = (f"{x:.0f} {y:.0f}" for x, y in (path[:, :2] + path[:, 2:]) / 2)
            trails.append((place % LINKS, "M" + "L".join(points)))
        if name in boxes:
            text, box = " ".join(boxes[name][0].split())[:MOST_LETTERS], boxes[name][1]
            size = round(ImageFont.load_default(16).getlength(text) + 14), TAG_HEIGHT
            tags.append(place_tag(size, box, stills.size, tags, named))
            outlines.append(Outline(_rectangle(box), text, tags[-1], place % LINKS))
    others = "".join(_rectangle(box) for name, (_, box) in boxes.items() if name not in names)
    return KeyFrame(role, frame, *stills.size, source, outlines, trails, others)


def _rectangle(box: Sequence[float]) -> str:
    x1, y1, x2, y2 = box
    return f"M{x1} {y1}H{x2}V{y2}H{x1}Z"
