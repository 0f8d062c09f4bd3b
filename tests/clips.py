"""Short video files of coloured blocks, and a detector for them."""

from fractions import Fraction

import av
import numpy as np

GROUND = 128
COLOURS = {"red": (255, 0, 0), "blue": (0, 0, 255)}


def picture(*blocks, wall=(0, 0)):
    """Blocks are an x, or None, and a colour. Later ones and the wall hide earlier ones."""
    pixels = np.full((96, 320, 3), GROUND, np.uint8)
    for x, colour in blocks:
        if x is not None:
            pixels[20:60, max(int(x), 0) : max(int(x) + 24, 0)] = COLOURS[colour]
    pixels[:, slice(*wall)] = 60
    return pixels


def write_clip(path, pictures, times=None, codec="mpeg4"):
    """Ten frames a second, unless `times` gives the seconds of each."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unit = Fraction(1, 10 if times is None else 1000)
    with av.open(str(path), "w") as file:
        height, width = pictures[0].shape[:2]
        stream = file.add_stream(
            codec, rate=10, width=width, height=height, bit_rate=2_000_000, time_base=unit
        )
        for number, pixels in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts = number if times is None else round(times[number] * 1000)
            frame.time_base = unit
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def find(images):
    """Every block is a car."""

    def blocks(pixels):
        for colour in COLOURS.values():
            mask = (np.abs(pixels - colour) < 90).all(2)
            edges = np.flatnonzero(np.diff(mask.sum(0) > 10, prepend=False, append=False))
            for left, right in edges.reshape(-1, 2):
                rows = np.flatnonzero(mask[:, left:right].any(1))
                if right - left > 6:
                    box = [left, rows[0], right, rows[-1] + 1]
                    yield {"type": "car", "box": box}

    return [list(blocks(np.asarray(image, np.int16))) for image in images]
