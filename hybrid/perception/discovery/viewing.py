"""Showing the image-text model as few photographs as will name everything."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageStat

from hybrid.perception.discovery import naming
from hybrid.perception.discovery.features import GRID, SIDE, Floats
from hybrid.perception.masks import Mask, mask_box
from hybrid.progress import track

Opener = Callable[[int], Image.Image]
"""From a photograph's number to its picture."""


class Viewer:
    """One pass over a photograph serves all of its regions, now and later."""

    def __init__(self, image: Opener) -> None:
        self.image = image
        self.views: dict[int, naming.View] = {}

    def cover(self, clarity: Floats, wanted: float, most: int) -> None:
        """View up to `most` more photographs, until each thing's clarity adds up to `wanted`.

        `clarity` says, from 0 to 1, how well each photograph shows each thing.
        """
        chosen = list(self.views)
        for _ in range(most):
            worth = clarity @ np.maximum(wanted - clarity[chosen].sum(0), 0)
            worth[chosen] = 0
            if worth.max() < 0.5:
                break
            chosen.append(int(worth.argmax()))
        self.view(chosen[len(self.views) :])

    def view(self, numbers: Sequence[int]) -> None:
        """View these photographs."""
        for number in track(numbers, "Naming regions"):
            self.views[number] = naming.View.of(self.image(number))

    def regions(
        self, images: NDArray[np.int64], shares: Floats
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """The summary of each region, and whether it has one: its image may not be viewed."""
        seen = np.zeros((len(images), naming.WIDTH), np.float32)
        for image, view in self.views.items():
            seen[images == image] = view.summaries(shares[images == image].reshape(-1, GRID, GRID))
        return seen, np.isin(images, [*self.views])

    def typical(self, masks: Mask) -> Floats:
        """The `close_up` of something, from the photographs in which it has its usual size."""
        having = np.flatnonzero(masks.any((1, 2)))
        areas = masks[having].sum((1, 2))
        chosen = having[np.argsort(abs(areas - np.median(areas)), kind="stable")[:4]]
        return self.close_up([(int(image), masks[image]) for image in chosen])

    def close_up(self, examples: Sequence[tuple[int, Mask]]) -> Floats:
        """The summary of something small, from up to four enlargements side by side."""
        picture, where = Image.new("RGB", (SIDE, SIDE)), Image.new("L", (SIDE, SIDE))
        half = SIDE // 2
        for place in range(4):
            number, mask = examples[place % len(examples)]
            box = np.reshape(mask_box(mask) or (0, 0, GRID, GRID), (2, 2))
            side = min(int(np.ptp(box, axis=0).max()) + 2, GRID)
            corner = np.clip(box.mean(0) - side / 2, 0, GRID - side)
            cut = np.concatenate([corner, corner + side])
            tile = self.image(number).resize((half, half), box=(*cut * SIDE / GRID,))
            own = Image.fromarray(mask).convert("L").resize((half, half), 0, box=(*cut,))
            # What is not near it would lend it its name.
            ground = Image.new("RGB", tile.size, (*ImageStat.Stat(tile).median,))
            near = own.filter(ImageFilter.GaussianBlur(half / side / 2)).point(lambda v: 3 * v)
            at = (place % 2 * half, place // 2 * half)
            picture.paste(Image.composite(tile, ground, near), at)
            where.paste(own, at)
        return naming.View.of(picture).summaries([np.asarray(where)])[0]
