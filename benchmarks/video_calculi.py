"""The speed of the calculi beside QSRlib's, on the same boxes in one run.

QSRlib is Python 2. Give the `src` folder of a copy that imports under this Python.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import permutations
from statistics import median

import numpy as np

from hybrid.video.chains.calculi import CALCULI
from hybrid.video.chains.poses import Poses

THEIRS = {
    **{name: name for name in ("rcc2", "rcc3", "rcc4", "rcc5", "rcc8")},
    **{"compass": "cardir", "qdc4": "argd", "qtc": "qtcbs", "motion": "mos"},
}
SETTINGS = {
    "argd": {"qsr_relations_and_values": {"close": 10, "near": 20, "far": 30, "veryfar": 1000}},
    "qtcbs": {"validate": False, "no_collapse": True},
}


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The median CPU time of five rounds."""
    rounds = []
    for _ in range(5):
        began = time.process_time()
        for _ in range(repeats):
            work()
        rounds.append((time.process_time() - began) / repeats)
    return median(rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qsrlib", help="QSRlib's src folder")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--objects", type=int, default=6)
    options = parser.parse_args()
    random = np.random.default_rng(0)
    shape = options.objects, options.frames, 2
    centres = random.uniform(0, 100, (shape[0], 1, 2)) + random.normal(0, 2, shape).cumsum(1)
    sizes = random.uniform(10, 30, shape)
    boxes = np.concatenate([centres - sizes / 2, centres + sizes / 2], 2)

    # Each side is timed from its own form of the boxes, which is built beforehand.
    tracks = [Poses.of(own) for own in boxes]
    for poses in tracks:
        poses.dx[1:], poses.dy[1:] = np.diff(poses.x), np.diff(poses.y)
    sides = zip(*permutations([poses.rows for poses in tracks], 2), strict=True)
    a, b = (Poses(np.concatenate(side, 1)) for side in sides)
    each = Poses(np.concatenate([poses.rows for poses in tracks], 1))
    if options.qsrlib:
        sys.path.insert(0, options.qsrlib)
        from qsrlib.qsrlib import QSRlib, QSRlib_Request_Message
        from qsrlib_io.world_trace import Object_State, World_Trace

        world, library = World_Trace(), QSRlib()
        for number, own in enumerate(np.concatenate([centres, sizes], 2).tolist()):
            world.add_object_state_series(
                [
                    Object_State(f"o{number}", frame, x=x, y=y, xsize=width, ysize=height)
                    for frame, (x, y, width, height) in enumerate(own)
                ]
            )
    print(f"{'pair-frames a second':<22}{'Hybrid':>14}{'QSRlib':>10}{'ratio':>8}")
    for name, calculus in CALCULI.items():
        inputs = (a, b) if calculus.arity == 2 else (each, each)
        count = len(inputs[0].x)
        ours = count / seconds(partial(calculus.relate, *inputs, 0), 50)
        line = f"{name:<22}{ours:>14,.0f}"
        if options.qsrlib and name in THEIRS:
            request = QSRlib_Request_Message(THEIRS[name], world, dynamic_args=SETTINGS)
            theirs = count / seconds(partial(library.request_qsrs, request), 1)
            line += f"{theirs:>10,.0f}{ours / theirs:>8,.0f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
