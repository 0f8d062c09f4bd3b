"""Cutting objects out of an image's pixels, and erasing, repainting and pasting them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from hybrid.perception.masks import Mask, Window, decode_mask, window
from hybrid.scene import Box, Part, Scene

Pixels = NDArray[np.uint8]

FLAT = 6
"""Pixels within this many levels of one another are of one flat colour."""
FEATHER = 112
"""A soft edge reaches about one part in so many of the image's side."""
TILES = 16
"""Texture is copied in tiles, of which so many span the image."""


@dataclass(frozen=True)
class Cutout:
    """Some objects' pixels, and those about them."""

    box: Box
    window: Window
    pixels: Pixels
    body: Mask
    """Their own pixels."""
    trace: Mask
    """Those and their fringe: all that must go for them to be gone."""
    ground: Mask
    """The pixels that show what they lie on."""
    drawn: bool = False
    """Whether they lie on one flat colour, so that `body` is exact."""

    @property
    def colour(self) -> NDArray[np.float64]:
        """The median of their red, green and blue."""
        return np.median(self.pixels[self.body if self.body.any() else self.trace], 0)


def can_retouch(scene: Scene, size: tuple[int, int]) -> bool:
    """Whether the scene says where each object is, in an image of this size."""
    return scene.size == size and all(part.box for part in scene.objects)


def box_of(*parts: Part) -> Box:
    """The box around parts that each have one."""
    x1, y1, x2, y2 = zip(*(part.box for part in parts if part.box), strict=True)
    return min(x1), min(y1), max(x2), max(y2)


def overlap(a: Box, b: Box) -> float:
    """The area that two boxes share."""
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    return max(width, 0) * max(height, 0)


def area(box: Box) -> float:
    """That of a box, and at least 1, so that it can divide."""
    return max(overlap(box, box), 1)


def covered(parts: Sequence[Part], size: tuple[int, int], where: Window | None = None) -> Mask:
    """The pixels of some parts, by mask or else by box, in the image or a window of it."""
    rows, columns = where = where or (slice(0, size[1]), slice(0, size[0]))
    width, height = columns.stop - columns.start, rows.stop - rows.start
    mask = np.zeros((height, width), bool)
    for part in parts:
        x1, y1, x2, y2 = np.subtract(box_of(part), (columns.start, rows.start) * 2).round()
        if part.mask is None:
            mask[window((x1, y1, x2, y2), (width, height))] = True
        elif overlap((x1, y1, x2, y2), (-1, -1, width + 1, height + 1)):
            mask |= decode_mask(part.mask, size)[where]
    return mask


def grown(mask: Mask, reach: int) -> Mask:
    """`mask`, and every pixel within `reach` of it."""
    for _ in range(2):
        wider = mask.copy()
        for step in range(1, reach + 1):
            wider[step:] |= mask[:-step]
            wider[:-step] |= mask[step:]
        mask = wider.T
    return mask


def rounded_out(mask: Mask) -> Mask:
    """Each piece's convex hull. One that spans the image surrounds things, and is left alone."""
    from scipy import ndimage, spatial

    labels, _ = ndimage.label(mask)
    hulls = Image.fromarray(mask)
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        piece = labels[rows, columns] == number
        if min(piece.shape) > 2 and piece.shape[0] < len(mask) and piece.shape[1] < len(mask.T):
            points = np.argwhere(piece)[:, ::-1] + (columns.start, rows.start)
            corners = points[spatial.ConvexHull(points).vertices]
            ImageDraw.Draw(hulls).polygon(corners.ravel().tolist(), 1)
    return np.asarray(hulls.convert("L")) > 0


def cut(pixels: Pixels, scene: Scene, parts: Sequence[Part]) -> Cutout:
    """Find the pixels of `parts`. On a flat ground they are exact, however rough the masks."""
    assert scene.size
    x1, y1, x2, y2 = box = box_of(*parts)
    thinnest = min(min(b[2] - b[0], b[3] - b[1]) for b in map(box_of, parts))
    fringe = max(2, round(0.05 * thinnest), min(scene.size) // 64)
    margin = 3 * fringe
    where = window((x1 - margin, y1 - margin, x2 + margin, y2 + margin), scene.size)
    near = pixels[where].copy()
    own = covered(parts, scene.size, where)
    wide = grown(own, fringe)
    # What an object lies within is its ground. Other objects are spared, and are no source.
    ids = {part.id for part in parts}
    beside = [p for p in scene.objects if p.id not in ids and not _holds(box_of(p), box)]
    small = [p for p in beside if area(box_of(p)) < 0.6 * max(area(box_of(q)) for q in parts)]
    upon = covered(small, scene.size, where)
    others = upon | covered([p for p in beside if p not in small], scene.size, where)
    ground = ~wide & ~grown(others, 1)
    if own.any() and ground.any() and (flat := _flat_colour(near[ground])) is not None:
        inked = _distance(near, flat) > FLAT
        body = wide & inked & ~others
        core = near[body & own] if (body & own).any() else near[own]
        if (ink := _flat_colour(core, 0.6)) is not None:
            # Where rough masks meet, colour tells whose a pixel is.
            body |= own & others & (_distance(near, ink) <= FLAT)
        else:
            body |= own & inked
        if body.any():
            return Cutout(box, where, near, body, body, ground & ~inked, ink is not None)
    if (own & ~upon).sum() > own.sum() / 3:
        own = own & ~upon
    if 3 * ground.sum() < (~wide).sum():  # Regions fill the image, so they are the ground.
        return Cutout(box, where, near, own, wide, ~wide)
    return Cutout(box, where, near, own, own | (wide & ~others), ground)


def erase(pixels: Pixels, cutout: Cutout) -> None:
    """Fill the objects' place with the colours about them, and with the image's texture.

    A flat or smooth fill leaves a silhouette that a network still reads.
    """
    if not cutout.ground.any():
        pixels[cutout.window][cutout.trace] = 128
        return
    smooth = _spread(cutout.pixels, cutout.ground)
    np.copyto(pixels[cutout.window], smooth, where=cutout.trace[..., None])
    if not cutout.drawn:
        hole = np.zeros(pixels.shape[:2], bool)
        hole[cutout.window] = cutout.trace
        _texture(pixels, hole)


def repaint(pixels: Pixels, cutout: Cutout, colour: NDArray[np.float64]) -> None:
    """Give the objects another colour, and keep their shading."""
    if cutout.body.any():
        grey = cutout.pixels[cutout.body].mean(1, keepdims=True)
        shading = 0.6 * (grey - np.median(grey))
        pixels[cutout.window][cutout.body] = (colour + shading).clip(0, 255).round()


def paste(pixels: Pixels, cutout: Cutout, box: Box) -> Mask:
    """Draw the objects so that they fill `box`. The result is the pixels that they now cover."""
    rows, columns = cutout.window
    x1, y1, x2, y2 = cutout.box
    across, down = (box[2] - box[0]) / max(x2 - x1, 1), (box[3] - box[1]) / max(y2 - y1, 1)
    height, width = cutout.body.shape
    canvas = Image.fromarray(pixels)
    drawn = Image.new("1", canvas.size)
    if height and width:
        size = max(round(width * across), 1), max(round(height * down), 1)
        method = Image.Resampling.NEAREST if cutout.drawn else Image.Resampling.BILINEAR
        patch = Image.fromarray(cutout.pixels).resize(size, method)
        mask = Image.fromarray(cutout.body).resize(size, Image.Resampling.NEAREST)
        left, top = box[0] + (columns.start - x1) * across, box[1] + (rows.start - y1) * down
        canvas.paste(patch, (round(left), round(top)), mask)
        drawn.paste(mask, (round(left), round(top)))
        pixels[:] = np.asarray(canvas)
    return np.asarray(drawn.convert("L")) > 0


def lay(pixels: Pixels, cutout: Cutout) -> Mask:
    """Draw the objects where they were. The result is the pixels that they now cover.

    A rough mask is feathered, as a network reads a jagged outline as part of the object.
    """
    alpha = Image.fromarray(cutout.body).convert("L")
    if (cutout.trace != cutout.body).any():
        reach = max(min(pixels.shape[:2]) // FEATHER, 1)
        alpha = Image.fromarray(grown(cutout.body, reach)).convert("L")
        alpha = alpha.filter(ImageFilter.GaussianBlur(reach))
    over, under = Image.fromarray(cutout.pixels), Image.fromarray(pixels[cutout.window])
    pixels[cutout.window] = np.asarray(Image.composite(over, under, alpha))
    cover = np.zeros(pixels.shape[:2], bool)
    cover[cutout.window] = cutout.body
    return cover


def _holds(outer: Box, inner: Box) -> bool:
    return overlap(outer, inner) >= 0.9 * area(inner) and area(outer) > 1.2 * area(inner)


def _distance(pixels: Pixels, colour: NDArray[np.float64]) -> NDArray[np.int16]:
    gaps = np.abs(pixels.astype(np.int16) - colour.astype(np.int16))
    return np.maximum(np.maximum(gaps[..., 0], gaps[..., 1]), gaps[..., 2])


def _flat_colour(pixels: Pixels, share: float = 0.85) -> NDArray[np.float64] | None:
    """The colour of at least this share of some rows of pixels, if they have one."""
    pixels = pixels[:: 1 + len(pixels) // 512]
    colour = np.median(pixels, 0)
    return colour if (_distance(pixels, colour) <= FLAT).mean() >= share else None


def _spread(pixels: Pixels, known: Mask) -> Pixels:
    """The unknown pixels, filled smoothly from ever coarser copies of the known."""
    weights = known.astype(np.float32)
    levels = [[Image.fromarray(p) for p in (*(pixels.transpose(2, 0, 1) * weights), weights)]]
    while max(levels[-1][3].size) > 1 and not np.asarray(levels[-1][3]).all():
        levels.append([plane.reduce(2) for plane in levels[-1]])
    filled = None
    for *planes, weight in levels[:0:-1] or levels:
        seen = np.asarray(weight)
        values = np.array(planes) / np.maximum(seen, 1e-9)
        filled = values if filled is None else np.where(seen > 0, values, _sized(filled, seen))
    assert filled is not None
    return _sized(filled, known).transpose(1, 2, 0).round().astype(np.uint8)


def _sized(planes: NDArray[np.float32], like: NDArray) -> NDArray[np.float32]:
    size = like.shape[::-1]
    return np.array([Image.fromarray(p).resize(size, Image.Resampling.BILINEAR) for p in planes])


def _texture(pixels: Pixels, hole: Mask) -> None:
    """Add fine detail to the hole, from small tiles near it, so that no object is copied whole."""
    side = max(min(hole.shape) // TILES, 2)
    rows, columns = (length // side for length in hole.shape)
    touched = hole[: rows * side, : columns * side].reshape(rows, side, columns, side).any((1, 3))
    targets, sources = np.argwhere(touched), np.argwhere(~touched)
    if not len(targets) or not len(sources):
        return
    blurred = Image.fromarray(pixels).filter(ImageFilter.BoxBlur(max(side // 3, 1)))
    detail = (pixels.astype(np.int16) - np.asarray(blurred))[: rows * side, : columns * side]
    tiles = detail.reshape(rows, side, columns, side, 3).swapaxes(1, 2)
    busy = np.abs(tiles[..., 1]).sum((2, 3))[tuple(sources.T)]
    # Sideways counts as nearer, as horizons run that way.
    gaps = (np.abs(targets[:, None] - sources) * (2, 1)).sum(2)
    nearest = np.argsort(gaps, axis=1, kind="stable")[:, :TILES]
    # The quieter half holds the texture; the other holds the edges of things.
    quiet = np.take_along_axis(nearest, np.argsort(busy[nearest], axis=1, kind="stable"), 1)
    ranks = np.random.default_rng(0).uniform(0.2, 0.6, len(targets)) * quiet.shape[1]
    chosen = sources[quiet[np.arange(len(targets)), ranks.astype(int)]]
    for (y, x), source in zip(targets * side, chosen, strict=True):
        where = np.s_[y : y + side, x : x + side]
        textured = (pixels[where] + tiles[tuple(source)]).clip(0, 255).astype(np.uint8)
        np.copyto(pixels[where], textured, where=hole[where][..., None])
