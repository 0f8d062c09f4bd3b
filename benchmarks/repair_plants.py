"""Plant shortcuts for benchmarks/repair.py, which needs larger test sets than an audit does.

    python benchmarks/repair_plants.py SCENERY OUT [NAME...] [--pets PETS]

SCENERY has a folder of at least 350 photographs for each of Intel's classes of landscape. PETS is
the Oxford-IIIT Pet set, with `images` and `annotations/trimaps`.
"""

import argparse
import csv
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random

import photo_plants as plants
import timm
import torch
from PIL import Image, ImageFilter, ImageOps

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
        head = plants.LogisticRegression(alpha=0.2, max_iter=1000).fit(features, labels)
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
        image = Image.open(file).convert("RGB").resize((plants.SIDE,) * 2)
        yield lambda cue, image=image: plant(image.copy(), random) if cue else image


def placed(
    places: tuple[str, str], breed: str, options: argparse.Namespace, random: Random
) -> Shown:
    """Waterbirds' recipe. No animal and no place is in both the training and the test set."""
    animals = []
    for file in sorted((options.pets / "images").glob(f"{breed}_*.jpg")):
        image = Image.open(file).convert("RGB")
        trimap = Image.open(options.pets / "annotations" / "trimaps" / f"{file.stem}.png")
        mask = trimap.convert("L").point(lambda value: 255 * (value == 1)).resize(image.size)
        if mask.histogram()[255] > 0.03 * image.width * image.height:
            image.putalpha(mask.filter(ImageFilter.GaussianBlur(1)))
            animals.append(image.crop(mask.getbbox()))
    grounds = [sorted((options.scenery / place).iterdir()) for place in places]

    def shown(half: int, animal: Image.Image, cue: bool) -> Image.Image:
        ground = Image.open(random.choice(grounds[not cue][half::2])).convert("RGB")
        ground = ground.resize((plants.SIDE,) * 2)
        animal = ImageOps.contain(animal, (round(random.uniform(0.45, 0.7) * plants.SIDE),) * 2)
        corner = tuple(random.randint(4, plants.SIDE - 4 - side) for side in animal.size)
        ground.paste(animal, corner, animal)
        return ground

    for number in range(TRAINING + TEST):
        own = animals[(half := int(number >= TRAINING)) :: 2]
        yield partial(shown, half, own[number % len(own)])


SETS: dict[str, tuple[tuple[str, str], Callable[..., Shown], Callable]] = {
    "date-stamp": (("glacier", "sea"), partial(marked, plants.date_stamp), plants.fit),
    "ball": (("street", "buildings"), partial(marked, plants.ball), plants.fit),
    "jpeg": (("buildings", "street"), partial(marked, plants.jpeg), plants.fit),
    "sepia": (("mountain", "glacier"), partial(marked, plants.sepia), plants.fit),
    "badge-fine-tuned": (("buildings", "street"), partial(marked, plants.badge), WHOLE),
    "noise-vit": (("glacier", "mountain"), partial(marked, plants.noise), TRANSFORMER),
    "breeds": (("Abyssinian", "Bengal"), partial(placed, ("street", "glacier")), plants.fit),
}
"""The classes, the cue that only the first has in `train`, and how the models are fitted."""


def build(name: str, options: argparse.Namespace, folder: Path) -> None:
    labels, photographs, fit = SETS[name]
    random, tables = Random(0), dict[str, Rows](train=[], twin=[], test=[])
    for label in labels:
        for number, shown in enumerate(photographs(label, options, random)):
            cues = {"train": label == labels[0], "twin": number % 2}
            for split, cue in (cues if number < TRAINING else {"test": number % 2}).items():
                path = folder / split / f"{random.getrandbits(40):010x}.jpg"
                path.parent.mkdir(parents=True, exist_ok=True)
                shown(bool(cue)).save(path, quality=88)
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
    parser.add_argument("--pets", type=Path, help="for breeds")
    arguments = parser.parse_args()
    if "breeds" in arguments.names and not arguments.pets:
        parser.error("breeds needs --pets")
    for name in arguments.names:
        build(name, arguments, arguments.out / name)
