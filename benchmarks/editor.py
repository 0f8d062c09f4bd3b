"""How long the web editor's server takes to answer, with many reference images."""

import argparse
import itertools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from fastapi.testclient import TestClient

from hybrid import Explainer
from hybrid.formats.table import write_table
from hybrid.perception.generate import generate
from hybrid.web.app import create_app
from hybrid.web.workshop import Workshop

REPEATS = 15
RULE = (
    "If an object contains a triangle and contains a square and the triangle is located on the "
    "square then the object is of type house with a probability of 0.{}."
)


def fitted(folder: Path, count: int) -> Explainer:
    """Houses, and stored predictions that miss each one with a green roof."""
    rows = []
    for scene in generate("house", folder / "set", count):
        green = any(p.type == "triangle" and p.colour == "green" for p in scene.objects)
        rows.append((f"set/images/{scene.id}.png", "other" if green else scene.label))
    write_table(folder / "model.csv", ("image", "label"), rows)
    explainer = Explainer(folder / "model.csv", annotations=folder / "set" / "scenes.jsonl")
    return explainer.fit(folder / "set" / "images", folder / "set" / "labels.csv")


def report(name: str, work: Callable[[int], object]) -> None:
    seconds = []
    for repeat in range(REPEATS):
        started = time.process_time()
        work(repeat)
        seconds.append(time.process_time() - started)
    print(f"{name}: median {statistics.median(seconds) * 1000:.0f} ms of CPU")


def measure(client: TestClient) -> None:
    turns = itertools.count(1)

    def post(action: str, **body: object) -> None:
        client.post(f"/api/{action}", json=body).raise_for_status()

    def keystroke(repeat: int) -> None:
        # Each text is another rule, so nothing is answered from a cache.
        place = {"name": "house", "origin": "", "revision": 0, "writer": "w", "turn": next(turns)}
        post("write", text=RULE.format(81 + repeat), **place)
        post("review", image=0, name="house")

    report("open an image", lambda n: client.get(f"/images/{n}").raise_for_status())
    report("keep an edit, and recount", keystroke)
    report("next words", lambda n: post("complete", prefix=RULE[: 30 + 5 * n]))
    report("gallery page", lambda n: client.get(f"/?order=unsure&page={n}").raise_for_status())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000)
    with tempfile.TemporaryDirectory() as scratch:
        explainer = fitted(Path(scratch), parser.parse_args().images)
        app = create_app(Workshop(explainer, Path(scratch, "edits")))
        with TestClient(app, base_url="http://127.0.0.1") as client:
            measure(client)
