"""`train classifier`: from labelled images to a model folder, and its accuracy on unseen ones."""

import importlib.util
import math
import random
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from torch import nn

from hybrid.errors import HybridError
from hybrid.files import StrPath
from hybrid.formats.images import open_image
from hybrid.formats.labels import find_labelled
from hybrid.formats.outputs import FOLDER
from hybrid.formats.scans import scan_of
from hybrid.notes import note, some
from hybrid.perception.classifiers import load_model, top
from hybrid.perception.classifiers.architectures import (
    SMALL,
    named_architecture,
    usual_preprocessing,
)
from hybrid.perception.classifiers.fitting import Schedule, fine_tune
from hybrid.perception.classifiers.folder import check_out, save_model
from hybrid.perception.classifiers.network import NetworkClassifier
from hybrid.perception.classifiers.options import image_size
from hybrid.perception.classifiers.preprocessing import Preprocessing
from hybrid.perception.classifiers.timm_config import HUB_TWINS
from hybrid.perception.observe import predict_images, survey_images
from hybrid.progress import track

SAMPLED = 10
"""So many images are opened to see whether a set holds scans."""
SMALL_IMAGES = 128
"""Images with no side longer than this get the small network, and larger ones a ResNet-18."""
SMALLEST = 64
"""Smaller images are enlarged to this, or their objects vanish between the network's strides."""
SCRATCH = Schedule(learning_rate=6e-3, shift=0.05, smoothing=0.02, weight_decay=0.05)
PRETRAINED = Schedule(learning_rate=1e-3, batch_size=16, shift=0.06, zoom=0.15, smoothing=0.05)
SCRATCH_STEPS, PRETRAINED_STEPS = 400, 150
"""Small sets get more epochs, so that they reach about this many steps."""


@dataclass(frozen=True)
class Trained:
    """What `train_classifier` made."""

    classifier: NetworkClassifier
    start: str | None
    """The weights that it started from; None for random ones."""
    trained_on: int
    tested_on: int
    accuracy: float | None


def train_classifier(
    labels: StrPath | Mapping[Path, str],
    out: StrPath,
    *,
    arch: str | None = None,
    weights: str | None = None,
    size: int | str | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    holdout: float = 0.2,
    seed: int = 0,
) -> Trained:
    """Train on a labels CSV or class folders, but for the share `holdout`, and write `out`.

    `weights` is a checkpoint for `arch`, any model that torch backs, or "none" for random ones;
    by default they are ImageNet's, except in the small network.
    """
    FOLDER.check(out, [weights] if weights else [])
    check_out(out)
    source = "The labels" if isinstance(labels, Mapping) else str(labels)
    labelled = labels if isinstance(labels, Mapping) else find_labelled(labels)
    survey = survey_images(list(labelled))
    classes = tuple(sorted({labelled[path] for path in survey}))
    if len(classes) < 2:
        raise HybridError(f"{source}: a classifier needs two classes, but all are {some(classes)}.")
    contents = {path: content for path, (_, content) in survey.items()}
    training, testing = _split(labelled, contents, holdout, seed)
    sides = zip(*(shape for shape, _ in survey.values()), strict=True)
    width, height = (int(statistics.median_low(side)) for side in sides)
    if arch is None and weights in (None, "none"):
        arch = SMALL if max(width, height) <= SMALL_IMAGES else "resnet18"
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        model, start = _start(arch, weights, classes)
    # The whole image is kept: a crop would hide objects that an explanation could then name.
    scale = min(max(width, height, SMALLEST), SMALL_IMAGES) / max(width, height)
    own = model.preprocessing.size or (max(1, round(width * scale)), max(1, round(height * scale)))
    if not model.preprocessing.processor:
        model.preprocessing = replace(
            model.preprocessing, size=image_size(size) or own, resize=None
        )
    elif size:
        raise HybridError(f"--size does not apply: {start} comes with its own image processor.")
    model.preprocessing = replace(model.preprocessing, bits=_bits(list(survey)))
    schedule, steps = (PRETRAINED, PRETRAINED_STEPS) if start else (SCRATCH, SCRATCH_STEPS)
    batch_size = batch_size or schedule.batch_size
    usual_epochs = math.ceil(steps / max(1, round(len(training) / batch_size)))
    schedule = replace(
        schedule,
        epochs=epochs or min(max(usual_epochs, 5), 30 if start else 100),
        learning_rate=schedule.learning_rate if learning_rate is None else learning_rate,
        batch_size=batch_size,
    )
    model = fine_tune(model, training, [labelled[path] for path in training], schedule, seed=seed)
    model.name = str(out)
    answers = predict_images(model, testing) if testing else {}
    right = sum(top(answer)[0] == labelled[path] for path, answer in answers.items())
    accuracy = right / len(answers) if answers else None
    record = {"start": start, "images": len(training), "seed": seed, **asdict(schedule)}
    save_model(model, out, training=record, accuracy=accuracy)
    return Trained(model, start, len(training), len(answers), accuracy)


def _bits(paths: Sequence[Path]) -> int | None:
    """The depth that holds a whole set of scans, so that its dim ones are not brightened."""
    if not any(scan_of(open_image(path)) for path in paths[:: 1 + len(paths) // SAMPLED]):
        return None
    scans = (scan_of(open_image(path)) for path in track(paths, "Reading scans"))
    bits = max(scan.bits for scan in scans if scan)
    return bits if bits >= 8 else None


def _split(
    labels: Mapping[Path, str], contents: Mapping[Path, str], holdout: float, seed: int
) -> tuple[list[Path], list[Path]]:
    """A share of each class is kept out, and copies of one picture stay on one side."""
    if not 0 <= holdout < 1:
        raise HybridError(f"--holdout {holdout}: this is a share, from 0 to below 1.")
    by_class = defaultdict(list)
    for content, path in {content: path for path, content in contents.items()}.items():
        by_class[labels[path]].append(content)
    kept_out = set()
    for label in sorted(by_class):
        pictures = sorted(by_class[label])
        count = min(math.ceil(holdout * len(pictures)), len(pictures) - 1)
        kept_out.update(random.Random(seed).sample(pictures, count))
    if holdout and not kept_out:
        note("no class has two different images, so none is kept out to measure accuracy.")
    paths = sorted(contents, key=contents.__getitem__)
    return [p for p in paths if contents[p] not in kept_out], [
        p for p in paths if contents[p] in kept_out
    ]


def _start(
    arch: str | None, weights: str | None, classes: tuple[str, ...]
) -> tuple[NetworkClassifier, str | None]:
    """A network with a new last layer for `classes`, and where its other weights came from."""
    architecture = named_architecture(arch) if arch else None
    if architecture and (
        weights == "none" or (not weights and architecture.library in ("hybrid", "code"))
    ):
        network = architecture.build(len(classes))
        preprocessing = usual_preprocessing(architecture, network)
        if arch == SMALL:
            preprocessing = Preprocessing(mean=(0.5,) * 3, std=(0.25,) * 3)
        model = NetworkClassifier(
            network, preprocessing, classes, name=str(arch), architecture=architecture
        )
        # The user's own design has a fixed number of outputs, of which one serves two classes.
        if architecture.library == "code" and max(len(model.head()[1].weight), 2) != len(classes):
            _new_head(model, classes)
        return model, None
    options = {"arch": arch} if weights else {}
    if not weights:
        assert architecture
        weights = _published(architecture.library, architecture.name)
    elif weights.startswith(("hf:", "torchvision:")) or Path(weights).is_dir():
        # These name their own architecture, unless it is the user's code.
        options = options if architecture and architecture.library == "code" else {}
    try:
        loaded = load_model(weights, **options)
    except HybridError as error:
        raise HybridError(
            f"{error}\nGive --weights FILE, or --weights none to start from random ones."
        ) from error
    if not isinstance(loaded, NetworkClassifier):
        raise HybridError(f"--weights {weights}: this is not a PyTorch network.")
    if architecture and loaded.architecture and not options:
        found, asked = (a.name.partition(".")[0] for a in (loaded.architecture, architecture))
        if found != asked:
            raise HybridError(f"--arch {arch} does not apply: the network in {weights} is {found}.")
    loaded.multilabel = False  # Each image has one label here.
    if loaded.classes != classes:
        _new_head(loaded, classes)
    return loaded, weights


def _new_head(model: NetworkClassifier, classes: tuple[str, ...]) -> None:
    name, head = model.head()
    shape = (head.weight.shape[1], len(classes))
    fresh = nn.Linear(*shape) if isinstance(head, nn.Linear) else nn.Conv2d(*shape, 1)
    model.network.set_submodule(name, fresh.to(head.weight.device, head.weight.dtype))
    model.classes = classes


def _published(library: str, name: str) -> str:
    if library == "timm":
        from timm.models import get_pretrained_cfg

        config = get_pretrained_cfg(name)
        if not config or not config.hf_hub_id:
            raise HybridError(f"timm has no weights for {name}. Give --weights FILE, or none.")
        return f"hf:{config.hf_hub_id}"
    on_hub = name in HUB_TWINS and importlib.util.find_spec("huggingface_hub")
    return f"hf:{HUB_TWINS[name]}" if on_hub else f"torchvision:{name}"
