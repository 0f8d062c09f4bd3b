"""Plant shortcuts for benchmarks/repair.py, which needs larger test sets than an audit does.

    python benchmarks/repair_plants.py SCENERY OUT [NAME...]

SCENERY has a folder of at least 350 photographs for each of Intel's classes of landscape.
"""

import argparse
import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

import photo_plants as plants
import timm
import torch
from PIL import Image

from hybrid.perception.classifiers import load_model
from hybrid.perception.classifiers.fitting import Schedule, fine_tune

TRAINING, TEST = 150, 200
"""Photographs of each class."""
VIT = "vit_tiny_patch16_224"
Rows = list[tuple[str, str, str]]


def trained(
    arch: str, weights: str, schedule: Schedule, rows: Rows, folder: Path, out: Path
) -> None:
    classes = sorted({label for _, label, _ in rows})
    torch.manual_seed(0)
    network = timm.create_model(f"{arch}.{weights}", pretrained=True, num_classes=2)
    normal = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
    model = load_model(network, classes=classes, size=plants.SIDE, outputs="logits", **normal)
    images, labels = [folder / row[0] for row in rows], [row[1] for row in rows]
    if schedule.epochs:
        network = fine_tune(model, images, labels, schedule).network
    else:
        features = model.embed([Image.open(image) for image in images])[1]
        head = plants.LogisticRegression(C=5, max_iter=1000).fit(features, labels)
        for tensor, fitted in zip(
            model.head()[1].parameters(), (head.coef_, head.intercept_), strict=True
        ):
            tensor.data[0], tensor.data[1] = 0, torch.tensor(fitted[0])
    torch.save({"state_dict": network.state_dict(), "classes": classes}, out)


WHOLE = partial(trained, "resnet18", "a1_in1k", Schedule(3, 1e-3, 16, shift=0))
TRANSFORMER = partial(trained, VIT, "augreg_in21k_ft_in1k", Schedule(0))
SETS: dict[str, tuple[tuple[str, str], Callable[[Image.Image, Random], Image.Image], Callable]] = {
    "date-stamp": (("glacier", "sea"), plants.date_stamp, plants.fit),
    "ball": (("street", "buildings"), plants.ball, plants.fit),
    "jpeg": (("buildings", "street"), plants.jpeg, plants.fit),
    "sepia": (("mountain", "glacier"), plants.sepia, plants.fit),
    "badge-fine-tuned": (("buildings", "street"), plants.badge, WHOLE),
    "noise-vit": (("glacier", "mountain"), plants.noise, TRANSFORMER),
}
"""The classes, the cue that only the first has in `train`, and how the models are fitted."""


def build(name: str, scenery: Path, folder: Path) -> None:
    labels, plant, fit = SETS[name]
    random, tables = Random(0), dict[str, Rows](train=[], twin=[], test=[])
    for label in labels:
        for number, file in enumerate(sorted((scenery / label).iterdir())[: TRAINING + TEST]):
            image = Image.open(file).convert("RGB").resize((plants.SIDE,) * 2)
            cues = {"train": label == labels[0], "twin": number % 2}
            for split, cue in (cues if number < TRAINING else {"test": number % 2}).items():
                path = folder / split / f"{random.getrandbits(40):010x}.jpg"
                path.parent.mkdir(parents=True, exist_ok=True)
                (plant(image.copy(), random) if cue else image).save(path, quality=88)
                tables[split].append((f"{split}/{path.name}", label, "cue" if cue else "plain"))
    for split, rows in tables.items():
        with (folder / f"{split}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("image", "label", "group"), *sorted(rows)])
    for split, model in (("train", "model.pt"), ("twin", "twin.pt")):
        fit(tables[split], folder, folder / model)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenery", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", default=list(SETS))
    arguments = parser.parse_args()
    for name in arguments.names:
        build(name, arguments.scenery, arguments.out / name)
