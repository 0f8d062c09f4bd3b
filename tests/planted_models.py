"""Small image sets, and models whose true reasons are known."""

from dataclasses import replace

import numpy as np

from hybrid.files import shipped
from hybrid.perception.drawing import PALETTE, TYPES, Picture, Shape
from hybrid.perception.generate import free_box, house, write_set

NETWORK = shipped("datasets") / "house-classifier"


def make_set(tmp_path_factory, sampler, count):
    folder = tmp_path_factory.mktemp("planted") / "set"
    write_set(sampler, folder, count, seed=2)
    return folder


def scattered(random):
    shapes = []
    for _ in range(random.randint(1, 4)):
        box = free_box(random, random.randint(9, 12), [shape.box for shape in shapes], gap=3)
        colour = random.choice(("red", "yellow", "blue", "black", "green"))
        shapes.append(Shape(random.choice(TYPES), colour, box))
    return Picture(tuple(shapes))


def blue_houses(bias):
    """Houses are blue and the rest green, this often."""

    def sample(random):
        picture = house(random)
        blue = (picture.label == "house") == (random.random() < bias)
        colour = "blue" if blue else "green"
        return replace(picture, shapes=tuple(replace(s, colour=colour) for s in picture.shapes))

    return sample


def drawn(picture, colour):
    return any(shape.colour == colour for shape in picture.shapes)


def has_colour(image, colour):
    return (np.abs(np.asarray(image, int) - PALETTE[colour]).max(2) < 30).sum() > 8


def write_model(folder, colour, label="yes"):
    """A --model that gives `label` to whatever has the colour."""
    (folder / "model.py").write_text(
        "from planted_models import has_colour\n"
        "def predict(images):\n"
        f"    return [{{{label!r} if has_colour(i, {colour!r}) else 'other': 1}} for i in images]\n"
    )
    return f"{folder / 'model.py'}:predict"
