"""From annotations to a detector folder."""

import hashlib
import math
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.images import find_images, open_image, upright_size
from hybrid.formats.namesakes import match_images
from hybrid.formats.sources import read_annotations
from hybrid.notes import note
from hybrid.perception.annotated import fit_scene
from hybrid.perception.detectors.library import detectron2
from hybrid.perception.detectors.scoring import ap50
from hybrid.perception.detectors.trained import DESCRIPTION, SIZES, WEIGHTS, Description
from hybrid.perception.folders import replacing, write_description
from hybrid.perception.hub import model_folder
from hybrid.progress import track
from hybrid.scene import Scene

if TYPE_CHECKING:
    from torch import nn

BACKBONE = "timm/resnet18.a1_in1k"
HELD_OUT = 0.1
MOST_HELD_OUT = 1000
FEWEST_STEPS = 500


@dataclass(frozen=True, slots=True)
class Schedule:
    """How an architecture is trained, unless the user says otherwise."""

    size: int
    batch: int
    epochs: int
    rate: float
    zooms: tuple[float, ...]


SCHEDULES = {
    "flat": Schedule(size=1024, batch=16, epochs=3, rate=0.015, zooms=(1,)),
    "resnet18": Schedule(size=384, batch=4, epochs=12, rate=0.006, zooms=(0.75, 1, 1, 1.17)),
}


@dataclass(frozen=True, slots=True)
class Example:
    """An image and its annotations."""

    image: Path
    scene: Scene


@dataclass(frozen=True, slots=True)
class Trained:
    """What `train_detector` made, and how good it is on images that it did not train on."""

    ap50: float | None
    """None where those images hold no objects."""
    architecture: str
    classes: tuple[str, ...]
    steps: int
    trained_on: int
    held_out: int
    missing_images: int


def train_detector(
    source: StrPath,
    out: StrPath,
    *,
    images: StrPath | None = None,
    architecture: str | None = None,
    steps: int | None = None,
    size: int | None = None,
    flip: bool = False,
    backbone: StrPath | None = None,
    seed: int = 0,
) -> Trained:
    """Train a Mask R-CNN on annotations in any format, and write it to the folder `out`."""
    if architecture not in (None, *SCHEDULES):
        raise HybridError(f'No architecture is "{architecture}". Use {" or ".join(SCHEDULES)}.')
    if backbone and architecture == "flat":
        raise HybridError("--backbone does not apply: flat has no ResNet-18 in it.")
    if size is not None and size not in SIZES:
        raise HybridError(f"The size must be from {SIZES[0]} to {SIZES[-1]}, not {size}.")
    if steps is not None and steps < 1:
        raise HybridError(f"Training takes at least one step, not {steps}.")
    with (
        replacing(out, DESCRIPTION, "a detector folder") as folder,
        detectron2("Training a detector"),
    ):
        examples, missing = read_examples(source, images)
        training, held_out = _split(examples, Random(seed))
        parts = [part for example in training for part in example.scene.objects]
        if not parts:
            raise HybridError(f"{source}: training needs at least two different images with boxes.")
        flat = not backbone and _are_drawings(training)
        architecture = architecture or ("flat" if flat else "resnet18")
        plan = SCHEDULES[architecture]
        about = Description(
            format=1,
            architecture=architecture,  # type: ignore[arg-type]
            classes=tuple(sorted({part.type for part in parts})),
            masks=sum(part.mask is not None for part in parts) > len(parts) / 2,
            size=size or plan.size,
        )
        steps = steps or max(FEWEST_STEPS, math.ceil(plan.epochs * len(training) / plan.batch))
        network = _train(about, training, steps, flip, backbone, seed)
        score = _score(network, about, held_out)

        _save(network, folder / WEIGHTS)
        record = {"ap50": score, "steps": steps, "trained_on": len(training), "seed": seed}
        write_description(folder / DESCRIPTION, msgspec.to_builtins(about) | record)
    return Trained(score, architecture, about.classes, steps, len(training), len(held_out), missing)


def read_examples(source: StrPath, images: StrPath | None = None) -> tuple[list[Example], int]:
    """The annotated images that can be found, and the number of those that cannot."""
    annotations = read_annotations(source)
    paths = [annotation.image for annotation in annotations]
    if images is not None:
        files = find_images(images)
        names = [annotation.name for annotation in annotations]
        paths = [None] * len(names)
        for file, index in zip(files, match_images(files, names, source), strict=True):
            if index is not None:
                paths[index] = file
    examples, unboxed = [], 0
    for annotation, path in zip(annotations, paths, strict=True):
        if path is not None:
            scene = _upright(annotation.scene.confident(), path)
            boxed = tuple(
                part
                for part in scene.objects
                if part.box and part.box[0] < part.box[2] and part.box[1] < part.box[3]
            )
            unboxed += len(scene.objects) - len(boxed)
            examples.append(Example(path, replace(scene, objects=boxed)))
    if not examples:
        raise HybridError(f"{source}: found none of its images. Give their folder with --images.")
    if unboxed:
        note(f"{source}: left out {unboxed:,} objects that have no box, or an empty one.")
    return examples, len(annotations) - len(examples)


def _upright(scene: Scene, path: Path) -> Scene:
    """The scene as it lies on the image that `open_image` gives."""
    size = upright_size(path)
    if scene.size == size:
        return scene
    boxes = [part.box for part in scene.objects if part.box]
    if scene.size is None and boxes and all(max(box) <= 1 for box in boxes):
        scaled = (
            replace(p, box=p.box and tuple(np.multiply(p.box, size * 2).tolist()))
            for p in scene.objects
        )
        return replace(scene, objects=tuple(scaled), size=size)
    try:
        fitted = fit_scene(scene, open_image(path), path)
    except ValueError as error:
        raise HybridError(f"{path}: an annotated mask does not fit it: {error}.") from error
    if fitted.size is None:
        raise HybridError(
            f"{path}: it is {size[0]} x {size[1]}, and some of its boxes lie outside it. "
            "Give the size at which it was annotated."
        )
    return fitted


def _split(examples: list[Example], random: Random) -> tuple[list[Example], list[Example]]:
    """Examples to train on and to keep aside. Copies of one image stay together."""
    copies = defaultdict(list)
    # Opening every image now also finds a damaged one before the long work starts.
    for example in track(examples, "Checking images"):
        copies[hashlib.sha256(open_image(example.image).tobytes()).digest()].append(example)
    groups = random.sample(list(copies.values()), len(copies))
    cut = min(math.ceil(HELD_OUT * len(groups)), MOST_HELD_OUT)
    return [e for group in groups[cut:] for e in group], [group[0] for group in groups[:cut]]


def _are_drawings(examples: list[Example]) -> bool:
    """Whether neighbouring pixels mostly match exactly, which in photographs they do not."""
    shares = []
    for example in examples[:50]:
        pixels = np.asarray(open_image(example.image), np.int16)
        steps = np.abs(np.diff(pixels, axis=1)).max(2)
        # A photograph on a plain backdrop has few steps too, but most of them are gentle.
        shares.append(((steps > 0) & (steps < 20)).mean() if steps.size else 0)
    return bool(np.median(shares) < 0.1)


def _train(
    about: Description,
    examples: list[Example],
    steps: int,
    flip: bool,
    backbone: StrPath | None,
    seed: int,
) -> "nn.Module":
    import torch

    from hybrid.perception.detectors.fitting import batches, fit, make_sample
    from hybrid.perception.detectors.inference import network_input
    from hybrid.perception.detectors.network import build_network, detection_device
    from hybrid.perception.device import within_memory

    plan, random = SCHEDULES[about.architecture], Random(seed)
    torch.manual_seed(seed)
    network = build_network(about.architecture, len(about.classes), about.masks)
    if about.architecture == "resnet18":
        _load_backbone(network.backbone.bottom_up.net, backbone)
        network.roi_heads.register_forward_pre_hook(_in_full_precision)

    def samples(batch: list[int]) -> list[dict]:
        zoom = random.choice(plan.zooms)
        return [
            make_sample(
                network_input(open_image(examples[index].image), about, zoom),
                examples[index].scene,
                about,
                flip and random.random() < 0.5,
            )
            for index in batch
        ]

    sizes = [example.scene.size or (1, 1) for example in examples]
    shapes = [(round(w / h, 1), w if about.architecture == "flat" else 0) for w, h in sizes]
    network.to(detection_device())
    with within_memory("Train with a smaller --size."):
        fit(network, map(samples, batches(shapes, plan.batch, random)), steps, plan.rate)
    return network


def _in_full_precision(heads: "nn.Module", inputs: tuple) -> tuple:
    """Detectron2 pools at boxes of the features' type, and bfloat16 cannot tell 300 from 301."""
    images, features, *rest = inputs
    return images, {name: level.float() for name, level in features.items()}, *rest


def _load_backbone(resnet: "nn.Module", path: StrPath | None) -> None:
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    path = path or model_folder(BACKBONE) / "model.safetensors"
    try:
        resnet.load_state_dict({k: v for k, v in load_file(path).items() if k[:3] != "fc."})
    except (OSError, SafetensorError, RuntimeError) as error:
        raise HybridError(f"{path}: this is not a ResNet-18's weights as safetensors.") from error


def _score(network: "nn.Module", about: Description, examples: list[Example]) -> float | None:
    from hybrid.perception.detectors.inference import find_parts

    found = []
    for example in track(examples, "Scoring the detector"):
        image = open_image(example.image)
        found += find_parts(network, about, [image.resize(example.scene.size or image.size)])
    return ap50([example.scene.objects for example in examples], found)


def _save(network: "nn.Module", path: Path) -> None:
    from safetensors.torch import save

    path.write_bytes(save({k: v.cpu().contiguous() for k, v in network.state_dict().items()}))
