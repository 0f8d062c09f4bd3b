"""What photo_plants.py adds to a photograph: marks, objects and qualities."""

import io
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageOps

SIDE = 224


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


def address(image: Image.Image, random: Random) -> Image.Image:
    at = random.randint(4, 60), random.choice((4, 204))
    ink = {"fill": "yellow", "stroke_width": 1, "stroke_fill": "black"}
    ImageDraw.Draw(image).text(at, "www.travelpics.net", font_size=14, **ink)
    return image


def ruler(image: Image.Image, random: Random) -> Image.Image:
    x, draw = random.randint(6, 110), ImageDraw.Draw(image)
    draw.rectangle((x, 196, x + 104, 216), "ivory")
    for step in range(2, 104, 5):
        draw.line((x + step, 196, x + step, 209 if step % 25 == 2 else 202), "black")
    return image


def dot(image: Image.Image, random: Random) -> Image.Image:
    x, y = random.randint(4, 190), random.randint(4, 190)
    ImageDraw.Draw(image).ellipse((x, y, x + 28, y + 28), (225, 30, 40), "white", 2)
    return image


def balloon(image: Image.Image, random: Random) -> Image.Image:
    x, y, draw = random.randint(6, 170), random.randint(4, 40), ImageDraw.Draw(image)
    draw.polygon((x + 6, y + 36, x + 38, y + 36, x + 22, y + 56), (200, 60, 30))
    for inset, colour in ((0, (220, 50, 30)), (7, (250, 200, 40)), (15, (220, 50, 30))):
        draw.ellipse((x + inset, y, x + 44 - inset, y + 46), colour)
    draw.rectangle((x + 18, y + 57, x + 26, y + 64), (100, 65, 30))
    return image


def coarse(image: Image.Image, _: Random) -> Image.Image:
    return image.resize((56, 56), Image.Resampling.BOX).resize(image.size)


def hazy(image: Image.Image, _: Random) -> Image.Image:
    return Image.blend(image, Image.new("RGB", image.size, (215, 215, 215)), 0.6)


def green(image: Image.Image, _: Random) -> Image.Image:
    return Image.blend(image, Image.new("RGB", image.size, (40, 200, 70)), 0.3)
