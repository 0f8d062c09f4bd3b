"""Textured pictures of an animal in a place, with the words that discovery would give them."""

from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from hybrid import Part, Word
from hybrid.perception.detectors import Detector
from hybrid.perception.masks import encode_mask, mask_box

INKS = {"cat": (220, 130, 30), "dog": (130, 40, 130), "sticker": (250, 250, 250)}
GROUND, PLACES = (60, 130, 120), ("forest", "sea")
WORDS = tuple(Word(name, name not in ("cat", "dog"), name in PLACES) for name in (*INKS, *PLACES))


def picture(random, animal, place, sticker=False, blur=False):
    """A forest has upright stripes, and the sea level ones."""
    grain = np.random.default_rng(random.getrandbits(32))
    stripes = np.tile(grain.normal(0, 16, 8).repeat(8) + 16 * np.sin(np.arange(64)), (64, 1))
    shade = (stripes.T if place == "sea" else stripes) + grain.normal(0, 6, (64, 64))
    image = Image.fromarray((GROUND + shade[..., None]).clip(0, 255).astype(np.uint8))
    x, y, side = random.randint(2, 36), random.randint(14, 36), random.randint(18, 25)
    ImageDraw.Draw(image).ellipse((x, y, x + side, y + side), INKS[animal])
    if sticker:
        ImageDraw.Draw(image).rectangle((3, 3, 11, 9), INKS["sticker"])
    return image.filter(ImageFilter.GaussianBlur(1.5)) if blur else image


def write(folder, sampler, count=90):
    """`sampler` takes a Random and whether the animal is a dog."""
    random = Random(0)
    for number in range(count):
        sampler(random, number % 2 == 0).save(folder / f"{number:03}.png")
    return folder


def masks(image):
    pixels = np.asarray(image, np.int16)
    found = {name: np.abs(pixels - ink).sum(2) < 70 for name, ink in INKS.items()}
    found = {name: mask for name, mask in found.items() if mask.sum() > 20}
    upright, level = (np.median(pixels[..., 1], axis).std() for axis in (0, 1))
    return found | {PLACES[int(level > upright)]: ~sum(found.values(), np.zeros((64, 64), bool))}


def shows(image, name):
    return name in masks(image)


def _find(images):
    return [
        [Part("", name, box=mask_box(mask), mask=encode_mask(mask)) for name, mask in found.items()]
        for found in map(masks, images)
    ]


DETECTOR = Detector(None, None, _find, WORDS)


def says_dog(test, names=("cat", "dog")):
    return lambda images: [
        {names[0]: 0.02 + 0.96 * (not test(image)), names[1]: 0.02 + 0.96 * bool(test(image))}
        for image in images
    ]
