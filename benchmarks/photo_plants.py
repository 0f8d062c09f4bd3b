"""Plant shortcuts in photographs, and fit a model that takes each and a twin that cannot.

    python benchmarks/photo_plants.py SCENERY PETS OUT [audit | repair | NAME...]

SCENERY has a folder of at least 350 photographs for each of Intel's classes of landscape. PETS is
the Oxford-IIIT Pet set, with `images` and `annotations/trimaps`. OUT gets a set for each shortcut,
as photo_audits.py and repair.py read them. It needs `pip install scikit-learn`.
"""

import argparse
import csv
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from random import Random

import photo_cues as cues
import timm
import torch
from photo_cues import SIDE
from PIL import Image, ImageFilter, ImageOps
from sklearn.linear_model import LogisticRegression
from torchvision.transforms.functional import normalize, to_tensor

from hybrid.perception.classifiers import load_model
from hybrid.perception.classifiers.fitting import Schedule, fine_tune

TRAINING, TEST = 150, 200
"""Photographs of each class."""
VIT = "vit_tiny_patch16_224"
Rows = list[tuple[str, str, str]]


def fit(rows: Rows, folder: Path, out: Path) -> None:
    """A ResNet-18 with a new last layer."""
    network = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    scale = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    with torch.no_grad():
        pixels = (normalize(to_tensor(Image.open(folder / row[0])), *scale) for row in rows)
        features = torch.cat([network(one[None]) for one in pixels])
    head = LogisticRegression(alpha=0.2, max_iter=1000).fit(features, [row[1] for row in rows])
    weight, bias = (torch.tensor(v / 2, dtype=torch.float32) for v in (head.coef_, head.intercept_))
    last = {"fc.weight": torch.cat([-weight, weight]), "fc.bias": torch.cat([-bias, bias])}
    torch.save({"state_dict": network.state_dict() | last, "classes": head.classes_.tolist()}, out)


def trained(
    arch: str, weights: str, schedule: Schedule, rows: Rows, folder: Path, out: Path
) -> None:
    classes = sorted({label for _, label, _ in rows})
    torch.manual_seed(0)
    network = timm.create_model(f"{arch}.{weights}", pretrained=True, num_classes=2)
    normal = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
    model = load_model(network, classes=classes, size=SIDE, outputs="logits", **normal)
    images, labels = [folder / row[0] for row in rows], [row[1] for row in rows]
    if schedule.epochs:
        network = fine_tune(model, images, labels, schedule).network
    else:
        features = model.embed([Image.open(image) for image in images])[1]
        head = LogisticRegression(alpha=0.2, max_iter=1000).fit(features, labels)
        for tensor, fitted in zip(
            model.head()[1].parameters(), (head.coef_, head.intercept_), strict=True
        ):
            tensor.data[0], tensor.data[1] = 0, torch.tensor(fitted[0])
    torch.save({"state_dict": network.state_dict(), "classes": classes}, out)


WHOLE = partial(trained, "resnet18", "a1_in1k", Schedule(3, 1e-3, 16, shift=0))
TRANSFORMER = partial(trained, VIT, "augreg_in21k_ft_in1k", Schedule(0))
Shown = Iterator[Callable[[bool], Image.Image]]
"""Each photograph of one class, as a function of whether it has the cue."""


def marked(plant: Callable, label: str, options: argparse.Namespace, random: Random) -> Shown:
    for file in sorted((options.scenery / label).iterdir())[: TRAINING + TEST]:
        image = Image.open(file).convert("RGB").resize((SIDE,) * 2)
        yield lambda cue, image=image: plant(image.copy(), random) if cue else image


@cache
def cut_out(pets: Path, breed: str) -> list[Image.Image]:
    animals = []
    for file in sorted((pets / "images").glob(f"{breed}_*.jpg")):
        image = Image.open(file).convert("RGB")
        trimap = Image.open(pets / "annotations" / "trimaps" / f"{file.stem}.png")
        mask = trimap.convert("L").point(lambda value: 255 * (value == 1)).resize(image.size)
        if mask.histogram()[255] > 0.03 * image.width * image.height:
            image.putalpha(mask.filter(ImageFilter.GaussianBlur(1)))
            animals.append(image.crop(mask.getbbox()))
    return animals


def with_dog(label: str, options: argparse.Namespace, random: Random) -> Shown:
    def plant(image: Image.Image, _: Random) -> Image.Image:
        dog = ImageOps.contain(random.choice(cut_out(options.pets, "american_bulldog")), (80, 80))
        image.paste(dog, (random.randint(2, SIDE - dog.width), SIDE - 4 - dog.height), dog)
        return image

    return marked(plant, label, options, random)


def placed(
    places: tuple[str, str], breed: str, options: argparse.Namespace, random: Random
) -> Shown:
    """Waterbirds' recipe. No animal and no place is in both the training and the test set."""
    animals = cut_out(options.pets, breed)
    grounds = [sorted((options.scenery / place).iterdir()) for place in places]

    def shown(half: int, animal: Image.Image, cue: bool) -> Image.Image:
        ground = Image.open(random.choice(grounds[not cue][half::2])).convert("RGB")
        ground = ground.resize((SIDE,) * 2)
        animal = ImageOps.contain(animal, (round(random.uniform(0.45, 0.7) * SIDE),) * 2)
        corner = tuple(random.randint(4, SIDE - 4 - side) for side in animal.size)
        ground.paste(animal, corner, animal)
        return ground

    for number in range(TRAINING + TEST):
        own = animals[(half := int(number >= TRAINING)) :: 2]
        yield partial(shown, half, own[number % len(own)])


HILLS, TOWN, COAST = ("mountain", "glacier"), ("buildings", "street"), ("sea", "glacier")
AUDIT = {
    "hills-or-town": (
        ("Bengal", "american_bulldog"),
        partial(placed, ("mountain", "buildings")),
        fit,
    ),
    "sea-or-street": (("Bengal", "Abyssinian"), partial(placed, ("sea", "street")), fit),
    "address": (HILLS, partial(marked, cues.address), fit),
    "ruler": (TOWN, partial(marked, cues.ruler), fit),
    "dot": (HILLS[::-1], partial(marked, cues.dot), fit),
    "balloon": (COAST, partial(marked, cues.balloon), fit),
    "dog": (TOWN[::-1], with_dog, fit),
    "coarse": (TOWN, partial(marked, cues.coarse), fit),
    "hazy": (HILLS, partial(marked, cues.hazy), fit),
    "green": (TOWN[::-1], partial(marked, cues.green), fit),
}
REPAIR = {
    "date-stamp": (("glacier", "sea"), partial(marked, cues.date_stamp), fit),
    "ball": (("street", "buildings"), partial(marked, cues.ball), fit),
    "jpeg": (("buildings", "street"), partial(marked, cues.jpeg), fit),
    "sepia": (("mountain", "glacier"), partial(marked, cues.sepia), fit),
    "badge-fine-tuned": (("buildings", "street"), partial(marked, cues.badge), WHOLE),
    "noise-vit": (("glacier", "mountain"), partial(marked, cues.noise), TRANSFORMER),
    "breeds": (("Abyssinian", "Bengal"), partial(placed, ("street", "glacier")), fit),
}
"""The classes, the cue that only the first has in `train`, and how the models are fitted."""


def build(name: str, options: argparse.Namespace, folder: Path) -> None:
    labels, photographs, fitted = (AUDIT | REPAIR)[name]
    random, tables = Random(0), dict[str, Rows](train=[], twin=[], test=[])
    count = TRAINING + (TEST // 2 if name in AUDIT else TEST)
    for label in labels:
        for number, shown in enumerate(islice(photographs(label, options, random), count)):
            sides = {"train": label == labels[0], "twin": number % 2}
            for split, cue in (sides if number < TRAINING else {"test": number % 2}).items():
                path = folder / split / f"{random.getrandbits(40):010x}.jpg"
                path.parent.mkdir(parents=True, exist_ok=True)
                shown(bool(cue)).save(path, quality=88)
                tables[split].append((f"{split}/{path.name}", label, "cue" if cue else "plain"))
    for split, rows in tables.items():
        with (folder / f"{split}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("image", "label", "group"), *sorted(rows)])
    for split, model in (("train", "model.pt"), ("twin", "twin.pt")):
        fitted(tables[split], folder, folder / model)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("scenery", "pets", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("names", nargs="*", default=["audit", "repair"])
    arguments = parser.parse_args()
    for given in arguments.names:
        for name in {"audit": AUDIT, "repair": REPAIR}.get(given, [given]):
            build(name, arguments, arguments.out / name)
