"""The time to read scene files of growing size, each scene with 10 objects and 100 relations."""

import gc
import random
import tempfile
import time
import timeit
from pathlib import Path

from hybrid.formats.scenes import read_scenes, write_scenes
from hybrid.scene import Part, Scene


def scene(number: int) -> Scene:
    draw = random.Random(number)
    parts = tuple(
        Part(f"o{index}", draw.choice(("square", "circle")), "red") for index in range(10)
    )
    pairs = [(a.id, b.id) for a in parts for b in parts]
    relations = {name: tuple(draw.sample(pairs, 25)) for name in ("left_of", "on", "near", "under")}
    return Scene(str(number), parts, draw.choice(("yes", "no")), relations=relations)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scenes.jsonl")
        for count in (200, 2_000, 20_000):
            write_scenes(path, map(scene, range(count)))
            timer = timeit.Timer(
                lambda: read_scenes(path), "gc.enable()", time.process_time, {"gc": gc}
            )
            print(f"{count:>6,} scenes: {1000 * min(timer.repeat(3, 1)):7.1f} CPU ms")


if __name__ == "__main__":
    main()
