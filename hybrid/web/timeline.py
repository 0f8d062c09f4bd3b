"""The report on video: a timeline, and each event's key frames beside its sentence."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hybrid.files import StrPath
from hybrid.progress import track
from hybrid.tracks import Video
from hybrid.web.key_frames import KeyFrame, key_frames
from hybrid.web.reports import write_report

PICTURED = 150
"""The most events with key frames, so that the page still opens quickly."""
MOST_TRACKS = 10
"""The most lanes of tracks under a video's events."""
RESOLUTION = 400
"""The parts of a timeline within which a gap cannot be seen."""
_TICKS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600)


class Happening(Protocol):
    """An event, or a clip's explained action. `start` and `end` are frames, inclusive."""

    @property
    def video(self) -> str: ...
    @property
    def action(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def tracks(self) -> Sequence[str]: ...
    @property
    def probability(self) -> float | None: ...
    @property
    def text(self) -> str | None: ...


@dataclass(frozen=True)
class Bar:
    """A stretch of a lane, in percent of the video. An event's bar has its number."""

    left: float
    width: float
    title: str
    number: int | None = None


@dataclass(frozen=True)
class Card:
    """An event as the page shows it. Past `PICTURED`, it has no key frames."""

    number: int
    event: Happening
    when: str
    names: list[str]
    frames: list[KeyFrame]


class Axis:
    """A video's length: in seconds if it has a clock, and otherwise in frames."""

    def __init__(self, video: Video) -> None:
        self.video = video
        self._start, self._end = self._at(video.first), self._at(video.last + 1)

    @property
    def length(self) -> str:
        span = self._end - self._start
        return _clock_time(span) if self.video.clock else f"{span:,.0f} frames"

    def moment(self, frame: int) -> str:
        return _clock_time(self._at(frame)) if self.video.clock else f"frame {frame:,}"

    def stretch(self, first: int, last: int) -> str:
        frames = f"frame {first:,}" if first == last else f"frames {first:,} to {last:,}"
        if not self.video.clock:
            return frames
        return f"{self.moment(first)} to {self.moment(last + 1)}, {frames}"

    def bar(self, first: int, last: int, number: int | None = None) -> Bar:
        left, right = (self._percent(self._at(frame)) for frame in (first, last + 1))
        width = round(max(right - left, 0.4 if number else 0.1), 2)
        return Bar(min(left, 100 - width), width, self.stretch(first, last), number)

    def ticks(self) -> list[tuple[float, str]]:
        """Round times, few enough for a telephone's screen, and their places."""
        least = (self._end - self._start) / 6
        tens = 10 ** np.floor(np.log10(max(least, 1)))
        steps = (*(_TICKS if self.video.clock else ()), tens, 2 * tens, 5 * tens, 10 * tens)
        step = next(step for step in steps if step >= least)
        times = np.arange(np.ceil(self._start / step), self._end / step) * step
        spell = _clock_time if self.video.clock else "{:,.0f}".format
        return [(self._percent(time), spell(time).removesuffix(".0")) for time in times.tolist()]

    def _at(self, frame: int) -> float:
        return float(self.video.seconds(frame)) if self.video.clock else frame

    def _percent(self, time: float) -> float:
        return round(100 * (time - self._start) / (self._end - self._start), 2)


def write_timeline(path: StrPath, videos: Sequence[Video], events: Sequence[Happening]) -> None:
    """One page on the events of some videos. Without footage, key frames show the boxes alone."""
    by_video, pictured = defaultdict(list), _pictured(events)
    for number, event in enumerate(events, 1):
        by_video[event.video].append((number, event))
    sections = []
    for video in track(videos, "Writing the report"):
        axis, own = Axis(video), by_video[video.id]
        if own or len(videos) == 1:
            names = {t.id: t.name for t in video.tracks}
            shown = {n: (e.start, e.end, e.tracks) for n, e in own if n in pictured}
            frames = key_frames(video, shown)
            cards = [
                Card(
                    number,
                    event,
                    axis.stretch(event.start, event.end),
                    [names[name] for name in event.tracks],
                    frames.get(number, []),
                )
                for number, event in own
            ]
            sections.append((axis, _lanes(axis, cards), cards))
    write_report(
        path,
        "timeline.html",
        ["timeline.css"],
        model=videos[0].id if len(videos) == 1 else f"{len(videos):,} videos",
        actions=Counter(event.action for event in events).most_common(),
        sections=sections,
        quiet=[video.id for video in videos if not by_video[video.id]] * (len(videos) > 1),
    )


def _pictured(events: Sequence[Happening]) -> set[int]:
    """The numbers of the first events of each action, so that a rare action has pictures too."""
    seen: Counter[str] = Counter()
    ranks = []
    for number, event in enumerate(events, 1):
        seen[event.action] += 1
        ranks.append((seen[event.action], number))
    return {number for _, number in sorted(ranks)[:PICTURED]}


def _lanes(axis: Axis, cards: Sequence[Card]) -> list[tuple[str, list[Bar]]]:
    """A lane for each action, then when the tracks that take most part have boxes."""
    video, actions = axis.video, defaultdict(list)
    for card in cards:
        actions[card.event.action].append(axis.bar(card.event.start, card.event.end, card.number))
    parts = Counter(name for card in cards for name in card.event.tracks)
    types = {t.type for t in video.tracks if parts[t.id]} or video.types
    alike = (t for t in video.tracks if t.type in types and not t.fixed)
    busiest = sorted(alike, key=lambda t: (-parts[t.id], -len(t.frames)))[:MOST_TRACKS]
    lanes = list(actions.items())
    step = video.step
    unseen = max(2 * step, (video.last - video.first) / RESOLUTION)
    for own in sorted(busiest, key=lambda t: t.frames[0]):
        runs = np.split(own.frames, np.flatnonzero(np.diff(own.frames) > unseen) + 1)
        bars = [axis.bar(int(run[0]), min(int(run[-1]) + step - 1, video.last)) for run in runs]
        lanes.append((own.name, bars))
    return lanes


def _clock_time(seconds: float) -> str:
    minutes, tenths = divmod(round(abs(seconds) * 10), 600)
    lead = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{'-' * (seconds < 0)}{lead}:{tenths / 10:04.1f}"
