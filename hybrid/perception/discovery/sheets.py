"""A picture of a word's examples."""

import io
from collections.abc import Sequence

from PIL import Image

from hybrid.perception.masks import Mask

TILE = 128
COLUMNS = 6


def sheet(examples: Sequence[tuple[Image.Image, Mask]]) -> bytes:
    """A JPEG of some images, each dimmed outside its mask, which may be of any size."""
    if not examples:
        return b""
    rows = -(-len(examples) // COLUMNS)
    whole = Image.new("RGB", (COLUMNS * TILE, rows * TILE))
    for number, (image, mask) in enumerate(examples):
        tile = image.resize((TILE - 2, TILE - 2), Image.Resampling.BILINEAR)
        dimmed = Image.blend(tile, Image.new("RGB", tile.size, "#404040"), 0.75)
        tile = Image.composite(tile, dimmed, Image.fromarray(mask).resize(tile.size))
        whole.paste(tile, (number % COLUMNS * TILE + 1, number // COLUMNS * TILE + 1))
    content = io.BytesIO()
    whole.save(content, "JPEG", quality=85)
    return content.getvalue()
