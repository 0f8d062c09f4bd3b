"""Running our Mask R-CNNs.

Detectron2's own inference decodes every anchor and sends a fixed number of proposals through the
heads. Following only the likely ones gives the same objects several times sooner.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from detectron2.modeling import GeneralizedRCNN
from detectron2.structures import Boxes
from PIL import Image
from torch import Tensor
from torchvision.ops import batched_nms, nms

from hybrid.perception.detectors.base import LOWEST_SCORE, MOST_OBJECTS
from hybrid.perception.detectors.outlines import Guess, ground_colour, pasted, snapped
from hybrid.perception.detectors.trained import Description
from hybrid.scene import Part

BATCH_PIXELS = 130_000
"""Larger batches fall out of the processor's cache."""
LOWEST_OBJECTNESS = -2.5
"""As a logit: a chance of about 8%."""


def network_input(image: Image.Image, about: Description, zoom: float = 1) -> Tensor:
    """The pixels that a network takes, in training as in use."""
    flat = about.architecture == "flat"
    scale = about.size / max(image.size)
    scale = zoom * (min(scale, 1) if flat else scale)
    size = (max(round(image.width * scale), 1), max(round(image.height * scale), 1))
    pixels = np.asarray(image.resize(size, Image.Resampling.BILINEAR), np.float32)
    if flat:
        pixels -= ground_colour(pixels)
    return torch.from_numpy(pixels).permute(2, 0, 1).contiguous()


@torch.inference_mode()
def find_parts(
    network: GeneralizedRCNN, about: Description, images: list[Image.Image]
) -> list[list[Part]]:
    """The objects in each image, best first."""
    outline = snapped if about.architecture == "flat" and about.masks else pasted
    found: list[list[Part]] = [[] for _ in images]
    for batch in _batches(images, about):
        inputs = [network_input(images[index], about) for index in batch]
        guesses = _guess(network, about, inputs, images[batch[0]].size)
        for index, guessed in zip(batch, guesses, strict=True):
            found[index] = outline(images[index], guessed)
    return found


def _batches(images: list[Image.Image], about: Description) -> Iterator[list[int]]:
    """Indexes of images of one size, since padding would let an image depend on its batch."""
    by_size = defaultdict(list)
    for index, image in enumerate(images):
        by_size[image.size].append(index)
    for (width, height), indexes in by_size.items():
        area = width * height if about.architecture == "flat" else about.size**2
        rest = iter(indexes)
        while batch := list(islice(rest, max(BATCH_PIXELS // area, 1))):
            yield batch


def _guess(
    network: GeneralizedRCNN, about: Description, inputs: list[Tensor], size: tuple[int, int]
) -> list[list[Guess]]:
    flat, heads = about.architecture == "flat", network.roi_heads
    pixels = network.preprocess_image([{"image": image} for image in inputs]).tensor
    features = list(network.backbone(pixels).values())

    proposals = _propose(network, features, 1000 if flat else 150)
    pooled = heads.box_pooler(features, [Boxes(boxes) for boxes in proposals])
    logits, deltas = heads.box_predictor(heads.box_head(pooled))
    boxes = heads.box_predictor.box2box_transform.apply_deltas(deltas, torch.cat(proposals))
    chances = logits.softmax(1)
    scores, classes = chances[:, :-1].max(1)
    if flat:  # A shape too small to name with confidence is still there.
        scores = 1 - chances[:, -1]

    kept = []
    for rows in torch.arange(len(boxes), device=boxes.device).split([len(p) for p in proposals]):
        rows = rows[scores[rows] >= LOWEST_SCORE]
        if not flat:
            rows = rows[batched_nms(boxes[rows], scores[rows], classes[rows], 0.45)]
        kept.append(rows[nms(boxes[rows], scores[rows], 0.4 if flat else 0.7)][:MOST_OBJECTS])

    masks: Iterator[np.ndarray] = iter(())
    if about.masks:
        pooled = heads.mask_pooler(features, [Boxes(boxes[rows]) for rows in kept])
        masks = iter(heads.mask_head.layers(pooled)[:, 0].sigmoid().cpu().numpy())
    height, width = inputs[0].shape[1:]
    edges = (boxes * boxes.new_tensor([size[0] / width, size[1] / height] * 2)).tolist()
    types, scored = [about.classes[index] for index in classes.tolist()], scores.tolist()
    return [
        [Guess(types[i], tuple(edges[i]), scored[i], next(masks, None)) for i in rows.tolist()]
        for rows in kept
    ]


def _propose(network: GeneralizedRCNN, features: list[Tensor], most: int) -> list[Tensor]:
    proposer = network.proposal_generator
    anchors = Boxes.cat(proposer.anchor_generator(features)).tensor
    logits, deltas = (
        torch.cat([level.permute(0, 2, 3, 1).flatten(1) for level in levels], 1)
        for levels in proposer.rpn_head(features)
    )
    proposals = []
    for scores, shifts in zip(logits, deltas.unflatten(1, (-1, 4)), strict=True):
        likely = (scores > LOWEST_OBJECTNESS).nonzero()[:, 0]
        if len(likely) > 10 * most:
            likely = scores.topk(10 * most).indices
        boxes = proposer.box2box_transform.apply_deltas(shifts[likely], anchors[likely])
        proposals.append(boxes[nms(boxes, scores[likely], 0.6)[:most]])
    return proposals
