"""Erasing, repainting and pasting objects in an image's pixels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.perception.masks import Mask, decode_mask, window
from hybrid.scene import Box, Part, Scene

Pixels = NDArray[np.uint8]
Window = tuple[slice, slice]

FLAT = 6
"""Pixels within this many levels of one another are of one flat colour."""


@dataclass(frozen=True)
class Cutout:
    """One object's pixels, and those about it."""

    box: Box
    window: Window
    pixels: Pixels
    body: Mask
    """The object's own pixels."""
    trace: Mask
    """Those and its fringe: all that must go for the object to be gone."""
    ground: Mask
    """The pixels that show what it lies on."""

    @property
    def colour(self) -> NDArray[np.float64]:
        """The median of its red, green and blue."""
        return np.median(self.pixels[self.body if self.body.any() else self.trace], 0)


def can_retouch(scene: Scene, image: Image.Image) -> bool:
    """Whether the scene says where in the image's pixels each object is."""
    return scene.size == image.size and all(part.box for part in scene.objects)


def cut(pixels: Pixels, scene: Scene, part: Part) -> Cutout:
    """Find `part`'s pixels. On a flat ground they are exact, however rough its box or mask."""
    from scipy.ndimage import maximum_filter

    assert part.box and scene.size
    x1, y1, x2, y2 = part.box
    fringe = max(2, round(0.05 * min(x2 - x1, y2 - y1)))
    margin = 3 * fringe
    where = window((x1 - margin, y1 - margin, x2 + margin, y2 + margin), scene.size)
    near = pixels[where].copy()
    own = _mask(part, scene, where)
    grown = maximum_filter(own, 2 * fringe + 1)
    # What an object lies within is its ground. Other objects are spared, and are no source.
    others, upon = np.zeros_like(own), np.zeros_like(own)
    for other in scene.objects:
        if other.id != part.id and _meets(other, where) and not _holds(other, part):
            others |= (mask := _mask(other, scene, where))
            if other.box and overlap(other.box, other.box) < 0.6 * overlap(part.box, part.box):
                upon |= mask
    ground = ~grown & ~maximum_filter(others, 3)
    if not ground.any():
        ground = ~grown
    if own.any() and ground.any() and (flat := _flat_colour(near[ground])) is not None:
        inked = _distance(near, flat) > FLAT
        body = grown & inked & ~others
        core = near[body & own] if (body & own).any() else near[own]
        if (ink := _flat_colour(core, 0.6)) is not None:
            # Where rough masks meet, colour tells whose a pixel is.
            body |= own & others & (_distance(near, ink) <= FLAT)
        else:
            body |= own & inked
        if body.any():
            return Cutout(part.box, where, near, body, body, ground & ~inked)
    if (own & ~upon).sum() > own.sum() / 3:
        own = own & ~upon
    return Cutout(part.box, where, near, own, own | (grown & ~others), ground)


def erase(pixels: Pixels, cutout: Cutout) -> None:
    """Fill the object's place from its ground."""
    if cutout.ground.any():
        filled = _spread(cutout.pixels.astype(np.float32), cutout.ground).round()
    else:
        filled = np.full(cutout.pixels.shape, 128)
    pixels[cutout.window][cutout.trace] = filled[cutout.trace]


def repaint(pixels: Pixels, cutout: Cutout, colour: NDArray[np.float64]) -> None:
    """Give the object another colour, and keep its shading."""
    if cutout.body.any():
        grey = cutout.pixels[cutout.body].mean(1, keepdims=True)
        shading = 0.6 * (grey - np.median(grey))
        pixels[cutout.window][cutout.body] = (colour + shading).clip(0, 255).round()


def paste(pixels: Pixels, cutout: Cutout, box: Box) -> None:
    """Draw the object so that it fills `box`."""
    rows, columns = cutout.window
    x1, y1, x2, y2 = cutout.box
    across, down = (box[2] - box[0]) / max(x2 - x1, 1), (box[3] - box[1]) / max(y2 - y1, 1)
    height, width = cutout.body.shape
    if not height or not width:
        return
    size = max(round(width * across), 1), max(round(height * down), 1)
    patch, mask = (
        Image.fromarray(layer).resize(size, Image.Resampling.NEAREST)
        for layer in (cutout.pixels, cutout.body)
    )
    left, top = box[0] + (columns.start - x1) * across, box[1] + (rows.start - y1) * down
    canvas = Image.fromarray(pixels)
    canvas.paste(patch, (round(left), round(top)), mask)
    pixels[:] = np.asarray(canvas)


def swap_ground(
    image: Image.Image, scene: Scene, donor: Image.Image, donor_scene: Scene
) -> Image.Image:
    """The objects of `image`, on what is left of `donor` once its own are erased."""
    from scipy.ndimage import maximum_filter

    def covered(scene: Scene, fringe: int) -> Mask:
        assert scene.size
        everywhere = slice(0, scene.size[1]), slice(0, scene.size[0])
        mask = np.zeros(scene.size[::-1], bool)
        for part in scene.objects:
            mask |= _mask(part, scene, everywhere)
        return maximum_filter(mask, 2 * fringe + 1)

    ground = ~covered(donor_scene, max(2, min(donor.size) // 100))
    if not ground.any():
        return image
    bare = _spread(np.asarray(donor, np.float32), ground).round().astype(np.uint8)
    backdrop = Image.fromarray(bare).resize(image.size, Image.Resampling.BILINEAR)
    pixels, objects = np.asarray(image), covered(scene, 1)
    if not objects.all() and (flat := _flat_colour(pixels[~objects][::7])) is not None:
        objects &= _distance(pixels, flat) > FLAT
    return Image.composite(image, backdrop, Image.fromarray(objects))


def _mask(part: Part, scene: Scene, where: Window) -> Mask:
    assert part.box and scene.size
    if part.mask is not None:
        return decode_mask(part.mask, scene.size)[where]
    rows, columns = where
    size = columns.stop - columns.start, rows.stop - rows.start
    mask = np.zeros(size[::-1], bool)
    x1, y1, x2, y2 = map(round, part.box)
    left, top = columns.start, rows.start
    mask[window((x1 - left, y1 - top, x2 - left, y2 - top), size)] = True
    return mask


def overlap(a: Box, b: Box) -> float:
    """The area that two boxes share."""
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    return max(width, 0) * max(height, 0)


def _meets(part: Part, where: Window) -> bool:
    rows, columns = where
    frame = columns.start, rows.start, columns.stop, rows.stop
    return bool(part.box and overlap(part.box, frame))


def _holds(outer: Part, inner: Part) -> bool:
    assert outer.box and inner.box
    area = overlap(inner.box, inner.box)
    return (
        overlap(outer.box, inner.box) >= 0.9 * area and overlap(outer.box, outer.box) > 1.2 * area
    )


def _distance(pixels: Pixels, colour: NDArray[np.float64]) -> NDArray[np.int16]:
    return np.abs(pixels.astype(np.int16) - colour.astype(np.int16)).max(-1)


def _flat_colour(pixels: Pixels, share: float = 0.85) -> NDArray[np.float64] | None:
    """The colour of at least this share of some rows of pixels, if they have one."""
    colour = np.median(pixels, 0)
    return colour if (_distance(pixels, colour) <= FLAT).mean() >= share else None


def _spread(values: NDArray[np.float32], known: Mask) -> NDArray[np.float32]:
    """`values`, with the unknown ones filled smoothly from ever coarser copies of the known."""
    from scipy.ndimage import uniform_filter

    if known.all():
        return values
    height, width = known.shape
    sums = np.zeros((height + height % 2, width + width % 2, 4), np.float32)
    sums[:height, :width, :3], sums[:height, :width, 3] = values * known[..., None], known
    sums = sums[::2, ::2] + sums[1::2, ::2] + sums[::2, 1::2] + sums[1::2, 1::2]
    coarse = _spread(sums[..., :3] / np.maximum(sums[..., 3:], 1), sums[..., 3] > 0)
    fine = uniform_filter(coarse.repeat(2, 0).repeat(2, 1), (3, 3, 1))[:height, :width]
    return np.where(known[..., None], values, fine)
