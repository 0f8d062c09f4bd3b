"""An image with the objects of its rule outlined and named."""

import textwrap
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from hybrid.perception.masks import decode_mask
from hybrid.perception.tags import place_tag
from hybrid.scene import Box, Part

SIDE = 640
"""The longer side of a picture."""
INKS = ("#ff9500", "#e83eaf", "#00b8d9", "#a463f2", "#ffd400", "#36d399")
MARGIN = 14


def part_name(part: Part, rule: str | None = None) -> str:
    """How a picture names an object: with its colour, unless a `rule` does not mention that."""
    told = part.colour and (rule is None or part.colour in rule)
    return (f"{part.colour} {part.type}" if told else part.type).replace("_", " ")


def outline(image: Image.Image, groups: Sequence[Sequence[Part]], rule: str) -> Image.Image:
    """A copy of `image`, scaled to be easy to see, with each group of parts in one colour."""
    scale = SIDE / max(image.size)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    method = Image.Resampling.NEAREST if scale >= 3 else Image.Resampling.LANCZOS
    picture = image.convert("RGB").resize(size, method)
    draw = ImageDraw.Draw(picture)
    inks: dict[str, tuple[Part, str, list[float]]] = {}
    for group, ink in zip(filter(None, groups), cycle(INKS)):
        for part in group:
            if part.box:
                inks.setdefault(part.id, (part, ink, [edge * scale for edge in part.box]))
    middles: dict[str, tuple[int, int]] = {}
    for part, ink, box in inks.values():
        if part.mask:
            mask = Image.fromarray(decode_mask(part.mask, image.size)).convert("L")
            mask = mask.resize(size, Image.Resampling.NEAREST)
            if scale < 3:  # A photograph's masks are made of coarse cells; a drawing's are exact.
                mask = mask.filter(ImageFilter.GaussianBlur(3)).point(lambda v: 255 * (v > 110))
                picture.paste(ink, mask=mask.point(lambda v: v // 7))
                middles.update(_middle(part.id, mask))
            edge = ImageChops.subtract(
                mask.filter(ImageFilter.MaxFilter(3)), mask.filter(ImageFilter.MinFilter(5))
            )
            picture.paste(ink, mask=edge)
        else:
            draw.rectangle(box, outline=ink, width=3)
    font, boxes = ImageFont.load_default(16), [box for _, _, box in inks.values()]
    tags: list[Box] = []
    for part, ink, box in inks.values():
        name = part_name(part, rule)
        width = draw.textlength(name, font) + 10
        if part.id in middles:  # Beside a region's box, a name would seem to be another thing's.
            x, y = middles[part.id]
            tag = x - width / 2, y - 11.0, x + width / 2, y + 11.0
        else:
            tag = place_tag((width, 22), box, size, tags, boxes)
        tags.append(tag)
        draw.rounded_rectangle(tag, 4, fill=ink)
        draw.text((tag[0] + 5, tag[1] + 11), name, fill="black", font=font, anchor="lm")
    return picture


def _middle(name: str, mask: Image.Image) -> dict[str, tuple[int, int]]:
    """The point deepest inside a region, if a name fits there without hiding it."""
    from scipy.ndimage import distance_transform_edt

    depth = distance_transform_edt(np.pad(np.asarray(mask), 1))
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    return {name: (int(x), int(y))} if depth.max() > 3 * MARGIN else {}


def captioned(picture: Image.Image, paragraphs: Sequence[str]) -> Image.Image:
    """`picture` with text beneath it."""
    font = ImageFont.load_default(18)
    lines = [line for text in paragraphs for line in (*textwrap.wrap(text, 68), "")][:-1]
    heights = [24 if line else 8 for line in lines]
    sheet = Image.new("RGB", (SIDE, picture.height + sum(heights) + 2 * MARGIN), "white")
    sheet.paste(picture, ((SIDE - picture.width) // 2, 0))
    draw, top = ImageDraw.Draw(sheet), picture.height + MARGIN
    for line, height in zip(lines, heights, strict=True):
        draw.text((MARGIN, top), line, fill="#1c1c1e", font=font)
        top += height
    return sheet
