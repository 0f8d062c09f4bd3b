"""The loop that fits a Mask R-CNN to annotated images."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any

import numpy as np
import torch
from detectron2.modeling import GeneralizedRCNN
from detectron2.structures import BitMasks, Boxes, Instances
from detectron2.utils.events import EventStorage
from torch import Tensor

from hybrid.errors import HybridError
from hybrid.perception.detectors.trained import Description
from hybrid.perception.device import fast_training
from hybrid.perception.masks import moved_mask, part_mask
from hybrid.progress import track
from hybrid.scene import Scene


def make_sample(pixels: Tensor, scene: Scene, about: Description, flip: bool) -> dict:
    """What Detectron2 trains on. `pixels` may show the scene at another size."""
    assert scene.size is not None
    height, width = pixels.shape[1:]
    scale = torch.tensor([width / scene.size[0], height / scene.size[1]] * 2)
    truth = Instances((height, width))
    truth.gt_boxes = Boxes(torch.tensor([p.box for p in scene.objects]).reshape(-1, 4) * scale)
    truth.gt_classes = torch.tensor([about.classes.index(p.type) for p in scene.objects]).long()
    if flip:
        pixels, boxes = pixels.flip(2), truth.gt_boxes.tensor
        boxes[:, [0, 2]] = width - boxes[:, [2, 0]]
    if about.masks:
        stack = np.zeros((len(scene.objects), height, width), bool)
        for layer, part in zip(stack, scene.objects, strict=True):
            mask = part.mask and moved_mask(part.mask, scene.size, (width, height))
            box = tuple((torch.tensor(part.box) * scale).tolist())
            layer[:] = part_mask(replace(part, mask=mask, box=box), (width, height))
        truth.gt_masks = BitMasks(torch.from_numpy(stack[:, :, ::-1].copy() if flip else stack))
    return {"image": pixels, "instances": truth}


def batches(shapes: Sequence[tuple], size: int, random: Random) -> Iterator[list[int]]:
    """Endless batches of indexes, of images alike in shape so that little is padding."""
    while True:
        order = random.sample(range(len(shapes)), len(shapes))
        order.sort(key=lambda index: shapes[index])
        epoch = [order[start : start + size] for start in range(0, len(order), size)]
        yield from random.sample(epoch, len(epoch))


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised steps. torch's own, from 2.9, refuses convolution kernels."""

    def __init__(self, weights: Iterable[Tensor], lr: float) -> None:
        super().__init__(weights, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is None:
                continue
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.1)
            x = weight.grad.lerp(momentum, 0.9).flatten(1)
            x = x / (x.norm() + 1e-7)
            for _ in range(5):  # Newton-Schulz, with the coefficients of Jordan et al. (2024)
                gram = x @ x.T
                x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
            weight.mul_(1 - 0.02 * group["lr"]).sub_(x.view(weight.shape), alpha=group["lr"])


def fit(network: GeneralizedRCNN, samples: Iterator[list[dict]], steps: int, rate: float) -> None:
    """Train in place, on `steps` batches."""
    hidden, rest, pretrained = [], [], []
    for name, weight in network.named_parameters():
        if ".bottom_up." in name:
            pretrained.append(weight)
        elif weight.ndim > 1 and len(weight) >= 16 and "predictor" not in name:
            hidden.append(weight)
        else:
            rest.append(weight)
    groups = [{"params": rest, "lr": rate / 5}, {"params": pretrained, "lr": rate / 30}]
    optimisers = [Muon(hidden, rate), torch.optim.AdamW(groups, betas=(0.9, 0.99))]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 30, 1, 1.5 * (1 - step / steps))
        )
        for optimiser in optimisers
    ]
    network.train()
    with EventStorage():
        for batch in track(islice(samples, steps), "Training the detector", steps):
            with fast_training(network.device):
                try:
                    loss: Any = sum(network(batch).values())
                except FloatingPointError as error:
                    raise HybridError("Training diverged. Try another --seed.") from error
            network.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                schedule.step()
    network.eval()
