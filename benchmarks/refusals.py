"""How often "No rule fits" for models that guess, read a quality, or are honest.

python benchmarks/refusals.py SHARED_DATA WORK [CAR_VIEWS_MODEL]
"""

import argparse
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from PIL import Image

from hybrid import Explainer
from hybrid.files import shipped
from hybrid.formats.images import find_images, open_image
from hybrid.formats.predictions import write_predictions
from hybrid.perception.drawing import TYPES, Picture, Shape
from hybrid.perception.generate import free_box, house, write_set
from hybrid.perception.qualities import QUALITIES

Measure = Callable[[Image.Image], float]
EXPLAINED = 40

MEASURES: dict[str, Measure] = {
    "random": lambda image: zlib.crc32(image.tobytes()),
    "brightness": lambda image: float(np.asarray(image).mean()),
    "luma": lambda image: float(np.asarray(image.convert("L").resize((32, 32))).mean()),
    "contrast": lambda image: float(np.asarray(image).std()),
}


def scattered(random: Random) -> Picture:
    """One to five shapes on white, whose number and colours decide the image's brightness."""
    shapes: list[Shape] = []
    for _ in range(random.randint(1, 5)):
        box = free_box(random, random.randint(10, 13), [shape.box for shape in shapes], gap=2)
        colour = random.choice(("red", "yellow", "blue", "black", "green"))
        shapes.append(Shape(random.choice(TYPES), colour, box))
    return Picture(tuple(shapes))


def on_grey(random: Random) -> Picture:
    """The same, on a ground of any lightness."""
    level = random.randint(150, 255)
    return replace(scattered(random), ground=(level, level, level))


def thresholded(measure: Measure, paths: list[Path]) -> Callable[..., list[dict[str, float]]]:
    """A model that says "high" for half of the images."""
    middle = np.median([measure(open_image(path)) for path in paths])
    return lambda images: [{"high" if measure(i) > middle else "low": 1.0} for i in images]


def red_object(images: list[Image.Image]) -> list[dict[str, float]]:
    """An honest model."""
    reds = (((a[..., 0] > 170) & (a[..., 1] < 90)).sum() for a in map(np.asarray, images))
    return [{"red" if count > 20 else "other": 1.0} for count in reds]


def refused(model: Any, paths: list[Path], sight: dict[str, Any]) -> str:
    """Fit on most of the images, and explain the rest."""
    shuffled = Random(0).sample(paths, len(paths))
    explainer = Explainer(model, **sight).fit(shuffled[EXPLAINED:])
    explanations = explainer.explain_all(shuffled[:EXPLAINED])
    count = sum(explanation.rules is None for explanation in explanations)
    named = Counter(name for e in explanations for name in QUALITIES if name in (e.lpad or ""))
    return f"{count:3} of {len(explanations)} refused; rules that name a quality: {dict(named)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("cars", type=Path, nargs="?", help="A network for the car-parts views.")
    arguments = parser.parse_args()
    sets = {}
    for sampler in (house, scattered, on_grey):
        if not (folder := arguments.work / sampler.__name__).exists():
            write_set(sampler, folder, 340, seed=3)
        sets[sampler.__name__] = find_images(folder), {"detector": "shapes"}
    sets["few"] = sets["scattered"][0][:100], {"detector": "shapes"}
    cars = arguments.data / "car-parts"
    sets["photographs"] = find_images(cars), {"annotations": cars / "annotations.json"}

    for name, (paths, sight) in sets.items():
        for kind, measure in MEASURES.items():
            model = thresholded(measure, paths)
            print(f"{name:12}{kind:20}{refused(model, paths, sight)}", flush=True)
            if kind in ("random", "brightness"):
                stored = arguments.work / "predictions.csv"
                answers = (next(iter(model([open_image(path)])[0])) for path in paths)
                write_predictions(
                    stored, [(p, a, 1.0) for p, a in zip(paths, answers, strict=True)]
                )
                print(f"{name:12}{kind + ', as a CSV':20}{refused(stored, paths, sight)}")
    honest = [("house", shipped("datasets") / "house-classifier")]
    honest += [("scattered", red_object), ("on_grey", red_object), ("few", red_object)]
    for name, model in honest + [("photographs", arguments.cars)] * bool(arguments.cars):
        print(f"{name:12}{'honest':20}{refused(model, *sets[name])}", flush=True)


if __name__ == "__main__":
    main()
