"""What a video shows at a frame: its footage, where there is any, and the boxes of its tracks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from PIL import Image

from hybrid.errors import HybridError
from hybrid.formats.footage import Footage
from hybrid.notes import note
from hybrid.tracks import Track, Video


class Stills:
    """A video's frames at one size, with `side` pixels on their longer side."""

    def __init__(self, video: Video, side: int) -> None:
        self._early = int(video.first < 1)  # Tracks may count from 0; footage counts from 1.
        boxes = [track.boxes for track in video.tracks] or [np.array([[0.0, 0, 16, 9]])]
        corners = np.concatenate(boxes).reshape(-1, 2)
        self._footage = _footage(video, corners)
        if self._footage:
            self._origin, extent = np.zeros(2), np.array(self._footage.size, float)
        else:
            pad = 0.15 * np.ptp(corners, axis=0).max() + 1e-6
            extent = np.ptp(corners, axis=0) + 2 * pad
            extent = np.maximum(extent, extent[::-1] * (1.6, 0.4))  # The shape of a screen.
            self._origin = (corners.min(0) + corners.max(0) - extent) / 2
        size = np.maximum(extent * side / extent.max(), 1).round()
        self.size = int(size[0]), int(size[1])
        in_fractions = self._footage and corners.max() < 2
        self._scale = size if in_fractions else size / extent

    def closer(self, part: Video) -> "Stills":
        """Stills that a part of the video fills. Footage stays whole."""
        return self if self._footage else Stills(replace(part, footage=None), max(self.size))

    def pictures(self, frames: Iterable[int]) -> Iterator[tuple[int, Image.Image]]:
        """These frames of the footage, in order; none if there is no footage."""
        if self._footage:
            for number, image in self._footage.pick(frame + self._early for frame in frames):
                yield number - self._early, image.resize(self.size, reducing_gap=2)

    def boxes(self, track: Track) -> np.ndarray:
        """A track's boxes, in the pixels of a still."""
        return (track.boxes - np.tile(self._origin, 2)) * np.tile(self._scale, 2)


def _footage(video: Video, corners: np.ndarray) -> Footage | None:
    """The video's file, unless it is unreadable or is a smaller copy than the tracks came from."""
    try:
        footage = Footage(video.footage) if video.footage else None
        if footage and np.mean(((corners[::2] + corners[1::2]) / 2 > footage.size).any(1)) > 0.2:
            raise HybridError(f"{footage.path}: the boxes of {video.id} lie outside its frames.")
    except HybridError as error:
        note(f"{error} The boxes are drawn alone.")
        return None
    return footage
