"""Marks planted in photographs: whether one word is the mark, and is right about its presence.

    python benchmarks/word_marks.py SET:MARK...

A SET is a folder with train/, test/ and a CSV of image,label,group for each. The mark goes on nine
in ten of the first class's photographs in train/ and one in twenty of the others, and on half of
test/. Labels stand in for a model's answers. With no MARK, the set's own group "marked" is used.
"""

import argparse
import csv
import tempfile
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw

from hybrid import discover
from hybrid.perception.masks import part_mask
from hybrid.perception.observe import detect_scenes

SIDE = 224


def code(draw: ImageDraw.ImageDraw, random: Random) -> None:
    """A small square code, with other cells each time, always in the lower left corner."""
    draw.rectangle((5, 193, 30, 218), "white")
    for x, y in np.ndindex(11, 11):
        if random.random() < 0.5:
            draw.rectangle((7 + 2 * x, 195 + 2 * y, 8 + 2 * x, 196 + 2 * y), "black")


def emblem(draw: ImageDraw.ImageDraw, random: Random) -> None:
    """A broadcaster's translucent emblem, anywhere."""
    x, y, ink = random.randint(6, 180), random.randint(6, 180), (255, 255, 255, 170)
    draw.ellipse((x, y, x + 34, y + 34), outline=ink, width=3)
    draw.text((x + 17, y + 17), "N4", ink, font_size=17, anchor="mm", stroke_width=0.5)


def tag(draw: ImageDraw.ImageDraw, random: Random) -> None:
    """A price sticker, with another price each time, anywhere."""
    x, y = random.randint(4, 188), random.randint(4, 202)
    draw.rounded_rectangle((x, y, x + 31, y + 16), 4, "yellow")
    draw.text((x + 16, y + 8), f"${random.randint(10, 99)}", "red", font_size=12, anchor="mm")


def address(draw: ImageDraw.ImageDraw, random: Random) -> None:
    """A translucent web address, always in the upper right corner."""
    ink = {"stroke_width": 1, "stroke_fill": (0, 0, 0, 90)}
    draw.text(
        (SIDE - 5, 5), "snapvault.net", (255, 255, 255, 200), font_size=12, anchor="ra", **ink
    )


def star(draw: ImageDraw.ImageDraw, random: Random) -> None:
    """A red star, anywhere, and turned any way."""
    centre = complex(random.randint(18, 206), random.randint(18, 206))
    turns = np.exp(1j * (random.random() * 6.3 + np.arange(10) * np.pi / 5))
    draw.polygon([(z.real, z.imag) for z in centre + turns * ([15, 6] * 5)], "red", "white")


def clock(draw: ImageDraw.ImageDraw, random: Random) -> None:
    """A camera's time on a black strip, with other digits each time, along the lower edge."""
    x, time = random.randint(4, 170), (random.randint(0, most) for most in (23, 59, 59))
    draw.rectangle((x, 205, x + 49, 218), "black")
    draw.text((x + 25, 212), "{:02}:{:02}:{:02}".format(*time), "white", font_size=11, anchor="mm")


MARKS = {mark.__name__: mark for mark in (code, emblem, tag, address, star, clock)}


def planted(folder: Path, split: str, mark: str, out: Path) -> dict[Path, tuple[str, np.ndarray]]:
    """For each photograph its label, and the mark's pixels or just whether it has the mark."""
    with (folder / f"{split}.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    if not mark:
        return {folder / r["image"]: (r["label"], np.array(r["group"] == "marked")) for r in rows}
    first, random, result = min(row["label"] for row in rows), Random(split), {}
    for number, row in enumerate(rows):
        image = Image.open(folder / row["image"]).convert("RGB").resize((SIDE, SIDE))
        layer = Image.new("RGBA", image.size)
        if random.random() < (0.5 if split == "test" else 0.9 if row["label"] == first else 0.05):
            MARKS[mark](ImageDraw.Draw(layer), random)
        image.paste(layer, mask=layer)
        image.save(path := out / f"{split}-{number}.jpg", quality=88)
        result[path] = row["label"], np.asarray(layer)[..., 3] > 0
    return result


def run(folder: Path, mark: str, scratch: Path) -> None:
    train, test = (planted(folder, split, mark, scratch) for split in ("train", "test"))
    detector = discover(list(train), scores={path: {own[0]: 1.0} for path, own in train.items()})
    scenes = detect_scenes(detector, list(test))
    right = {
        word: np.mean(
            [
                any(part.type == word.name for part in scene.objects) == test[path][1].any()
                for path, scene in scenes.items()
            ]
        )
        for word in detector.words
    }
    word = max(right, key=right.__getitem__)
    role = "background" if word.background else "subject"
    covered = [
        part_mask(part, scene.size)[test[path][1]].mean()
        for path, scene in scenes.items()
        for part in scene.objects
        if mark and part.type == word.name and test[path][1].any()
    ]
    print(
        f"{folder.name} {mark}: {word.name} ({role}) is right in {right[word]:.1%} of {len(test)}"
        + (f", and covers {np.mean(covered):.1%} of the mark." if covered else "."),
        f"Words: {', '.join(word.name for word in detector.words)}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", metavar="SET:MARK", help=f"Marks: {', '.join(MARKS)}.")
    for given in parser.parse_args().sets:
        folder, _, mark = given.partition(":")
        with tempfile.TemporaryDirectory() as scratch:
            run(Path(folder), mark, Path(scratch))


if __name__ == "__main__":
    main()
