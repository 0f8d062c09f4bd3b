"""Wall seconds of each feature through the API, the command line and the REPL, small and large.

Commands are whole processes. The cache starts empty at each size, so `predict` and `scenes` pay
for the model and the detector, and the later rows do not. benchmarks/editor.py times the editor.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from hybrid import Explainer, Facts, Rules, learn, load_scenes
from hybrid.demos.parking import parking_videos
from hybrid.files import shipped
from hybrid.formats.videos import write_video_folder
from hybrid.perception.generate import generate

MODEL = str(shipped("datasets") / "house-classifier")
RULE = (
    "If an object contains a green triangle and contains a square and the triangle is located on "
    "the square then the object is of type house."
)


def command(*words: str, typed: str = "") -> Callable[[], object]:
    arguments = [sys.executable, "-m", "hybrid", *words]
    return partial(subprocess.run, arguments, input=typed.encode(), capture_output=True, check=True)


def steps(count: int) -> Iterator[tuple[str, Callable[[], object]]]:
    generate("house", "data", count, seed=77)
    write_video_folder(Path("videos"), parking_videos(max(12, count // 10), seed=77))
    Path("rule.txt").write_text(RULE)
    image, file = "data/images/000000.png", "data/scenes.jsonl"
    fitted = "--model", MODEL, "--reference", "data/images", "--detector", "shapes"

    yield "`--help`", command("--help")
    yield "`parse`", command("parse", "rule.txt")
    yield "`learn`", command("learn", file)
    yield "`check`", command("check", "rule.txt", file)
    yield "`check --uncertain`", command("check", "rule.txt", file, "--uncertain")
    yield "`predict`", command("predict", "data/images", "--model", MODEL)
    yield "`scenes`", command("scenes", "data/images", "--detector", "shapes", "--out", "s.jsonl")
    yield "`explain`", command("explain", image, *fitted)
    yield "`audit`", command("audit", *fitted, "--labels", "data/labels.csv")
    yield "`correct`", command("correct", "rule.txt", *fitted, "--out", "fixed")
    yield "`video train`", command("video", "train", "videos", "--out", "actions")
    yield "`video explain`", command("video", "explain", "videos", "--model", "actions")
    for name, goal in (
        ("start", "true"),
        ("and learn", "learn(R)"),
        ("and classify all", "rules(R), forall(classify(R, _, _, _), true)"),
    ):
        yield f"REPL: {name}", command("repl", file, "rule.txt", typed=f"\\+ \\+ ({goal}).\n")

    scenes, explainer = load_scenes(file), Explainer(MODEL, "shapes")
    yield "API: `fit`", partial(explainer.fit, "data/images")
    yield "API: `explain`", partial(explainer.explain, image)
    yield "API: `edit`", partial(explainer.explain(image).edit, RULE)
    yield "API: `learn`", partial(learn, scenes)
    yield "API: `decide`", lambda: Facts(scenes).decide(Rules.parse(RULE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[150, 3000])
    sizes = parser.parse_args().sizes
    rows: dict[str, list[float]] = {}
    for count in sizes:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ["HYBRID_CACHE"] = str(Path(folder, "cache"))
            for name, step in steps(count):
                started = time.perf_counter()
                step()
                rows.setdefault(name, []).append(time.perf_counter() - started)
    print(f"| | {' | '.join(f'{count:,} images' for count in sizes)} |")
    print("|---" * (len(sizes) + 1) + "|")
    for name, times in rows.items():
        print(f"| {name} | {' | '.join(f'{seconds:.2f}' for seconds in times)} |")


if __name__ == "__main__":
    main()
