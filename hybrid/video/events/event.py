"""Event: what happens in a long video, when, and between which tracks."""

from dataclasses import dataclass
from typing import Protocol

BACKGROUND = ("background", "idle", "no_action", "none", "nothing", "other")
"""A model's classes that mean that nothing happens."""
LEAST_PROBABILITY = 0.5
"""Of an event that a model finds."""


@dataclass(frozen=True, slots=True)
class Event:
    """An action from frame `start` to frame `end`, inclusive, and the rule that shows it."""

    video: str
    action: str
    start: int
    end: int
    tracks: tuple[str, ...]
    probability: float
    text: str
    start_seconds: float | None = None
    """When the first frame begins, where the video has a clock."""
    end_seconds: float | None = None
    """When the last frame ends."""

    def __str__(self) -> str:
        when = f"frames {self.start}-{self.end}"
        if self.start_seconds is not None:
            when += f" ({self.start_seconds:.1f} s to {self.end_seconds:.1f} s)"
        return f"{when}  {self.action}  {', '.join(self.tracks)}  {self.probability:.0%}"


class Stretch(Protocol):
    """Anything with a first and a last frame."""

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


def overlap(a: Stretch, b: Stretch) -> int:
    """The frames that two share."""
    return max(0, min(a.end, b.end) - max(a.start, b.start) + 1)


def repeats(event: Event, other: Event) -> bool:
    """Whether two are readings of one happening."""
    own, others = set(event.tracks), set(other.tracks)
    shorter = min(event.end - event.start, other.end - other.start) + 1
    return (own <= others or others <= own) and 2 * overlap(event, other) > shorter
