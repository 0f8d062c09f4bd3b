"""How much of an image its masks cover. Prolog works out the shares of boxes itself."""

from collections import defaultdict
from typing import Any

from pycocotools import mask as rle

from hybrid.scene import Part, Scene


def mask_shares(scene: Scene) -> tuple[list[float | None], dict[str, float]]:
    """The share of each part with a mask, and of each type with a mask and several parts."""
    if scene.size is None or not all(scene.size):
        return [None] * len(scene.objects), {}
    width, height = scene.size

    def region(part: Part) -> dict[str, Any]:
        if part.mask is not None:
            return {"size": [height, width], "counts": part.mask}
        x1, y1, x2, y2 = part.box or (0, 0, 0, 0)
        return rle.frPyObjects([[x1, y1, x2, y1, x2, y2, x1, y2]], height, width)[0]

    def share(regions: dict[str, Any]) -> float:
        return int(rle.area(regions)) / (width * height)

    by_type = defaultdict(list)
    for part in scene.objects:
        by_type[part.type].append(part)
    return [None if part.mask is None else share(region(part)) for part in scene.objects], {
        name: share(rle.merge([region(part) for part in parts]))
        for name, parts in by_type.items()
        if len(parts) > 1 and any(part.mask is not None for part in parts)
    }
