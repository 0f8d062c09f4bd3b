"""How long the web editor's server takes to answer, with many photographs."""

import argparse
import itertools
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from fastapi.testclient import TestClient

from hybrid import Explainer
from hybrid.formats.images import find_images
from hybrid.web.app import create_app
from hybrid.web.session import Session

REPEATS = 15


def enlarged(photographs: Path, count: int, folder: Path) -> list[Path]:
    """`count` files: those of `photographs`, and copies. A preview decides each copy anew."""
    paths = find_images(photographs)[:count]
    for number, path in zip(range(count - len(paths)), itertools.cycle(paths[:])):
        paths.append(Path(shutil.copyfile(path, folder / f"{number}{path.suffix}")))
    return paths


def report(name: str, work: Callable[[int], object], repeats: int = REPEATS) -> None:
    seconds = []
    for repeat in range(repeats):
        started = time.process_time()
        work(repeat)
        seconds.append(1000 * (time.process_time() - started))
    print(f"{name}: median {statistics.median(seconds):.0f} ms of CPU, at most {max(seconds):.0f}")


def measure(client: TestClient, session: Session) -> None:
    turns, workshop = itertools.count(1), session.workshop
    item = next(item for item in workshop.items if len(item.scene.objects) > 2)
    first, second, *_ = (part.type for part in item.scene.objects)
    rule = f'If the image contains "{first}" and no "{second}" then it is a "{item.prediction}"'
    rule = workshop.say(workshop.rules_in(rule + ".")).removesuffix(".")
    assert rule

    def post(action: str, **body: object) -> None:
        client.post(f"/api/{action}", json=body).raise_for_status()

    def keystroke(text: str) -> None:
        place = {"origin": f"{rule}.", "revision": 0, "writer": "w", "turn": next(turns)}
        post("write", text=text, name=item.prediction, **place)
        post("review", image=item.index, name=item.prediction)

    def what_if(how: str, part: int | None = None) -> Callable[[int], None]:
        having = [one.index for one in workshop.items if one.scene.objects]
        starts = itertools.count(random.Random(how).randrange(len(having) // 2))
        steps = ([{"how": how, "part": part, "turn": turn}] for turn in itertools.count())
        return lambda _: post("what-if", image=having[next(starts)], steps=next(steps))

    def page(address: str) -> Callable[[int], object]:
        return lambda n: client.get(address.format(n)).raise_for_status()

    report("the first page", page("/"), 3)
    report("a page of the gallery", page("/images?order=unsure&page={}"))
    report("an image and its rule", page("/images/{}"))
    # Each text is another rule, so nothing is answered from a cache.
    report("a keystroke", lambda n: keystroke(f"{rule} with a probability of 0.{81 + n}."))
    report("a keystroke in half a sentence", lambda n: keystroke(rule[: n + 1]), len(rule))
    report("the next words", lambda n: post("complete", prefix=rule[: n + 1]), len(rule))
    keystroke(f"{rule}.")
    report("what if a region is erased", what_if("erase", 0))
    report("what if a region is exchanged", what_if("exchange", 0))
    report("what if the background is exchanged", what_if("background"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--arch")
    parser.add_argument("--images", type=int, default=3000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        images = enlarged(given.photographs, given.images, Path(scratch))
        explainer = Explainer(given.model, arch=given.arch)
        session = Session(lambda: explainer.fit(images, lazy=True), Path(scratch, "edits"))
        session.open().run()
        session.jobs.all[-1].run()
        with TestClient(create_app(session), base_url="http://127.0.0.1") as client:
            measure(client, session)
