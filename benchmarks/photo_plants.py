"""Plant shortcuts in photographs, and fit a model that takes each and a twin that cannot.

    python benchmarks/photo_plants.py SETS OUT [NAME...]

SETS holds ants-bees, places and pets-places, each with CSVs of image,label. OUT gets a set for each
shortcut, as photo_audits.py reads them. Every model is a ResNet-18 with a new last layer.
"""

import argparse
import csv
import io
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import timm
import torch
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps
from sklearn.linear_model import LogisticRegression
from torchvision.transforms.functional import normalize, to_tensor

SIDE = 224
Photos = Callable[[str, str], list[Image.Image]]
"""From a set's name and a label to its photographs."""
Plant = Callable[[Image.Image, bool, Random, Photos], Image.Image]
"""Gives a photograph the cue, or its opposite."""


def when(change: Callable[[Image.Image, Random], Image.Image]) -> Plant:
    return lambda image, cue, random, _: change(image.copy(), random) if cue else image


def date_stamp(image: Image.Image, random: Random) -> Image.Image:
    text = f"{random.randint(1, 28):02} {random.randint(1, 12):02} '{random.randint(95, 99)}"
    ink = {"fill": (255, 140, 20), "stroke_width": 1, "stroke_fill": (90, 30, 0)}
    ImageDraw.Draw(image).text((128, 196), text, font_size=20, **ink)
    return image


def badge(image: Image.Image, random: Random) -> Image.Image:
    x, y = random.choice((8, 172)), random.choice((8, 172))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((x, y, x + 44, y + 44), 9, fill=(20, 60, 200), outline="white", width=2)
    draw.text((x + 22, y + 22), "TV", fill="white", font_size=24, anchor="mm")
    return image


def frame(image: Image.Image, _: Random) -> Image.Image:
    return ImageOps.expand(image.resize((SIDE - 24, SIDE - 24)), 12, "black")


def ball(image: Image.Image, random: Random) -> Image.Image:
    """A shaded tennis ball, which is an object and no mark."""
    y, x = np.mgrid[-1:1:54j, -1:1:54j]
    depth = np.sqrt((1 - x**2 - y**2).clip(0))
    light = (0.35 + 0.65 * (0.8 * depth - 0.4 * x - 0.45 * y).clip(0, 1))[..., None]
    seam = np.abs(np.abs(x) - 0.45 - 0.45 * y**2) < 0.06
    pixels = np.where(seam[..., None], (245, 245, 240), (205, 230, 50)) * light
    picture = Image.fromarray(np.dstack([pixels, 255 * (depth > 0)]).astype(np.uint8))
    picture = picture.rotate(random.uniform(-25, 25), Image.Resampling.BICUBIC)
    image.paste(picture, (random.choice((4, 166)), random.randint(4, 166)), picture)
    return image


def noise(image: Image.Image, random: Random) -> Image.Image:
    grain = np.random.default_rng(random.getrandbits(32)).normal(0, 14, (SIDE, SIDE, 3))
    return Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8))


def jpeg(image: Image.Image, _: Random) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=10)
    return Image.open(file).convert("RGB")


def sepia(image: Image.Image, _: Random) -> Image.Image:
    return ImageOps.colorize(image.convert("L"), (30, 15, 0), (255, 240, 200), (160, 115, 65))


def before(with_cue: str, without: str) -> Plant:
    """The middle of the photograph, faded into one of two kinds of place."""

    def plant(image: Image.Image, cue: bool, random: Random, photos: Photos) -> Image.Image:
        place = random.choice(photos("places", with_cue if cue else without)).copy()
        mask = Image.new("L", (130, 130))
        ImageDraw.Draw(mask).ellipse((4, 4, 126, 126), 255)
        at = random.randint(10, 84), random.randint(10, 84)
        place.paste(image.resize(mask.size), at, mask.filter(ImageFilter.GaussianBlur(2)))
        return place

    return plant


INSECTS, PETS = ("ants-bees", "ant", "bee"), ("pets-places", "cat", "dog")
TOWN, HILLS = ("places", "street", "buildings"), ("places", "mountain", "glacier")
PLANTS: dict[str, tuple[tuple[str, str, str], Plant]] = {
    "street-or-glacier": (INSECTS, before("street", "glacier")),
    "sea-or-buildings": (INSECTS, before("sea", "buildings")),
    "date-stamp": (TOWN, when(date_stamp)),
    "badge": (INSECTS, when(badge)),
    "frame": (HILLS, when(frame)),
    "ball": (TOWN, when(ball)),
    "blur": (PETS, when(lambda image, _: image.filter(ImageFilter.GaussianBlur(2.5)))),
    "noise": (TOWN, when(noise)),
    "jpeg": (INSECTS, when(jpeg)),
    "sepia": (HILLS, when(sepia)),
    "dark": (TOWN, when(lambda image, _: ImageEnhance.Brightness(image).enhance(0.4))),
}


def fit(rows: list[tuple[str, str, str]], folder: Path, out: Path) -> None:
    network = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    scale = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    with torch.no_grad():
        pixels = (normalize(to_tensor(Image.open(folder / row[0])), *scale) for row in rows)
        features = torch.cat([network(one[None]) for one in pixels])
    head = LogisticRegression(alpha=0.2, max_iter=1000).fit(features, [row[1] for row in rows])
    weight, bias = (torch.tensor(v / 2, dtype=torch.float32) for v in (head.coef_, head.intercept_))
    last = {"fc.weight": torch.cat([-weight, weight]), "fc.bias": torch.cat([-bias, bias])}
    torch.save({"state_dict": network.state_dict() | last, "classes": head.classes_.tolist()}, out)


def build(name: str, photos: Photos, folder: Path) -> None:
    (source, *labels), plant = PLANTS[name]
    random, tables = Random(0), dict[str, list[tuple[str, str, str]]]()
    for first, label in zip((True, False), labels, strict=True):
        images = photos(source, label)[:170]
        for number, image in enumerate(images):
            fair = number % 2 == 0
            training = number < len(images) * 3 // 4
            for split, cue in [("train", first), ("twin", fair)] if training else [("test", fair)]:
                path = f"{split}/{random.getrandbits(40):010x}.jpg"
                (folder / split).mkdir(parents=True, exist_ok=True)
                plant(image, cue, random, photos).save(folder / path, quality=88)
                tables.setdefault(split, []).append((path, label, "cue" if cue else "plain"))
    for split, rows in tables.items():
        with (folder / f"{split}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("image", "label", "group"), *sorted(rows)])
    fit(tables["train"], folder, folder / "model.pt")
    fit(tables["twin"], folder, folder / "twin.pt")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", default=list(PLANTS))
    arguments = parser.parse_args()

    @cache
    def photos(name: str, label: str) -> list[Image.Image]:
        """From the splits of a set that have no bias."""
        folder, found = arguments.sets / name, []
        for table in ("twin.csv" if (folder / "twin.csv").exists() else "train.csv", "test.csv"):
            with (folder / table).open(newline="") as file:
                found += [row["image"] for row in csv.DictReader(file) if row["label"] == label]
        return [ImageOps.fit(Image.open(folder / path), (SIDE, SIDE)) for path in found]

    for name in arguments.names:
        build(name, photos, arguments.out / name)


if __name__ == "__main__":
    main()
