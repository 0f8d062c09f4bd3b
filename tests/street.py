"""A small set of images for the editor's tests, and a model that wants its roofs blue."""

import json

import numpy as np

from hybrid import Explainer
from hybrid.formats.table import write_table
from hybrid.perception.drawing import PALETTE, Picture, Shape
from hybrid.perception.generate import write_set

MARKUP = "<img src=x onerror=alert(1)>"
"""In the name of a class, of a type of object and of a file."""
SUN, DISC, FILE = f"sun{MARKUP}", f"disc{MARKUP}", f"\"'{MARKUP}&amp;.png"
COUNT = 200


def model(images):
    classes = ("house", "other", "night", SUN)
    return [
        {name: 0.97 if name == said else 0.01 for name in classes} for said in map(_see, images)
    ]


def _see(image):
    pixels = np.asarray(image)
    blue, red, yellow = ((pixels == PALETTE[name]).all(2) for name in ("blue", "red", "yellow"))
    if pixels[0, 0].sum() < 600:
        return "night"
    roofed = (blue[:-1] & red[1:]).any() and blue.sum() < 200 < red.sum()
    return SUN if yellow.any() else "house" if roofed else "other"


def _picture(random):
    x, y = random.randint(2, 46), random.randint(2, 10)
    label = random.choices(("house", "other", SUN, "night"), (40, 45, 13, 2))[0]
    roof, wall, drop = "triangle", "square", 16
    if label != "house":
        roof, wall, drop = random.choice([(roof, wall, 36), (wall, wall, 16), (roof, roof, 16)])
    top = Shape(roof, random.choice(("blue", "blue", "green")), (x, y, x + 16, y + 16))
    if label == SUN:
        top = Shape("circle", "yellow", top.box)
    bottom = Shape(wall, "red", (x, y + drop, x + 16, y + drop + 16))
    return Picture((top, bottom), label, ground="grey" if label == "night" else "white")


class Street:
    """The set, written to `folder`, and an explainer that is fitted on it."""

    def __init__(self, folder):
        self.scenes = write_set(_picture, folder, COUNT)
        self.images, self.labels = folder / "images", folder / "labels.csv"
        self.annotations = folder / "annotations.json"
        names = [f"{scene.id}.png" for scene in self.scenes]
        sun = next(index for index, scene in enumerate(self.scenes) if scene.label == SUN)
        (self.images / names[sun]).rename(self.images / FILE)
        coco = json.loads(self.annotations.read_text().replace('"circle"', json.dumps(DISC)))
        names[sun] = FILE
        coco["images"][sun]["file_name"] = f"images/{FILE}"
        self.annotations.write_text(json.dumps(coco))
        rows = [(f"images/{name}", s.label) for name, s in zip(names, self.scenes, strict=True)]
        write_table(self.labels, ("image", "label"), rows)
        self.explainer = Explainer(
            f"{__file__}:model", annotations=self.annotations, style="brief"
        ).fit(self.images, self.labels)
        self.reference = self.explainer.reference

    def where(self, prediction, truth):
        """The indexes of the images with this prediction and this label."""
        pairs = zip(self.reference.predictions, self.reference.truths, strict=True)
        return [index for index, pair in enumerate(pairs) if pair == (prediction, truth)]
