"""Hugging Face's detectors: those with fixed classes, and those that look for given words."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from PIL import Image

from hybrid.errors import HybridError
from hybrid.files import read_text
from hybrid.perception.detectors.base import LOWEST_SCORE, MOST_OBJECTS, Detector, fingerprint
from hybrid.perception.hub import SETTINGS, WEIGHTS, attempt, load_pretrained, model_folder
from hybrid.perception.masks import Size
from hybrid.scene import Part

OPEN_VOCABULARY = "hf:google/owlvit-base-patch32"
MOST_WORDS = 200
OWL_THRESHOLD = 0.1
"""The score from which OWL's own post-processing keeps a box."""

_OWLS = ("owlvit", "owlv2")
_LOOK_FOR = "?look_for="


def looking_for(spec: object, things: str | Sequence[str]) -> str:
    """One spec that holds both an open-vocabulary model and what it is to find."""
    if spec is not None and not (isinstance(spec, str) and spec.startswith("hf:")):
        raise HybridError(
            "--look-for needs an open-vocabulary detector. Leave out --detector, or name an "
            f"OWL-ViT or OWLv2 model, such as {OPEN_VOCABULARY}."
        )
    model = (spec or OPEN_VOCABULARY).partition(_LOOK_FOR)[0]
    return model + _LOOK_FOR + (things if isinstance(things, str) else ",".join(things))


def owl_score(score: float) -> float:
    """OWL's score with its odds scaled, so that its usual threshold falls on ours of 0.5."""
    weighted = score * (1 - OWL_THRESHOLD) / OWL_THRESHOLD
    return weighted / (weighted + 1 - score)


def load(spec: str) -> Detector:
    """hf:NAME or hf:FOLDER, perhaps as `looking_for` extended it."""
    name, separator, listed = spec.removeprefix("hf:").partition(_LOOK_FOR)
    things = sorted({" ".join(thing.split()) for thing in listed.split(",")} - {""})
    if separator and not 1 <= len(things) <= MOST_WORDS:
        raise HybridError(
            f'--look-for takes 1 to {MOST_WORDS} things, as in "wheel, door, person".'
        )
    folder = model_folder(name)
    local = Path(name).is_dir()
    named = f"hf:{folder if local else name}"
    listed = ",".join(things)
    files = sorted(path for pattern in (*SETTINGS, *WEIGHTS) for path in folder.glob(pattern))
    weights = fingerprint(*files) if local else fingerprint(folder.name)
    model = _Model(named, folder, things, weights)
    return Detector(
        named + separator + listed, fingerprint(weights, listed), model, sought=(*things,)
    )


class _Model:
    """Loads on first use, so that a run from the cache does not wait for it."""

    def __init__(self, spec: str, folder: Path, things: list[str], weights: str) -> None:
        self.spec, self.folder, self.things, self.weights = spec, folder, things, weights
        try:
            kind = json.loads(read_text(folder / "config.json"))["model_type"]
        except (ValueError, LookupError, TypeError) as error:
            raise HybridError(f"{spec}: its config.json names no model_type.") from error
        if things and kind not in _OWLS:
            raise HybridError(f"{spec}: --look-for needs an OWL-ViT or OWLv2 model, not {kind}.")
        if kind in _OWLS and not things:
            raise HybridError(f'{spec}: say what to find, as in --look-for "wheel, door, person".')

    @cached_property
    def _loaded(self) -> tuple[Callable[[Image.Image, Size], Any], Mapping[int, str]]:
        """A function to an image's boxes, scores and labels, and the labels' names."""
        from hybrid.perception.detectors.owl import Owl
        from hybrid.perception.device import best_device

        closed = "AutoModelForObjectDetection", "AutoImageProcessor"
        kinds = ("AutoModelForZeroShotObjectDetection", "AutoProcessor") if self.things else closed
        model, processor = load_pretrained(self.spec, self.folder, *kinds)
        model = model.to(best_device())
        if self.things:
            return Owl(model, processor, self.things, self.weights), dict(enumerate(self.things))
        return partial(_fixed_classes, model, processor), model.config.id2label

    def __call__(self, images: list[Image.Image]) -> list[list[Part]]:
        import torch

        # One at a time, since padding to a common size would let an image depend on its batch.
        with torch.inference_mode(), attempt(self.spec, "run"):
            return [self._find(image) for image in images]

    def _find(self, image: Image.Image) -> list[Part]:
        from torchvision.ops import nms

        run, names = self._loaded
        # DETR's processor would shrink a sliver's short side to nothing.
        shown = image.resize([max(side, 4, max(image.size) // 20) for side in image.size])
        boxes, scores, labels = run(shown, image.size)
        if self.things:
            scores = owl_score(scores)
        return [
            Part("", names[int(labels[i])], box=tuple(boxes[i].tolist()), score=float(scores[i]))
            for i in nms(boxes, scores, 0.5 if self.things else 0.8)[:MOST_OBJECTS]
            if scores[i] >= LOWEST_SCORE
        ]


def _fixed_classes(model: Any, processor: Any, image: Image.Image, size: Size) -> tuple[Any, ...]:
    inputs = processor(images=image, return_tensors="pt")
    extent = [float(side) for side in size[::-1]]
    if getattr(processor, "pad_size", None) and getattr(processor, "do_pad", False):
        # Such a processor gave the model its training boxes as shares of the padded image.
        bare = processor(images=image, do_pad=False, return_tensors="pt").pixel_values.shape[2:]
        extent = [
            s * a / b for s, a, b in zip(extent, inputs.pixel_values.shape[2:], bare, strict=True)
        ]
    (found,) = processor.post_process_object_detection(
        model(**inputs.to(model.device)), threshold=0.0, target_sizes=[extent]
    )
    return tuple(found[key].cpu() for key in ("boxes", "scores", "labels"))
