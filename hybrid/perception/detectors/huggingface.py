"""Hugging Face's detectors: those with fixed classes, and those that look for given words."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from hybrid.errors import HybridError
from hybrid.files import read_text
from hybrid.perception.detectors.base import LOWEST_SCORE, MOST_OBJECTS, Detector, fingerprint
from hybrid.perception.hub import SETTINGS, WEIGHTS, attempt, load_pretrained, model_folder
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
    key = fingerprint(*files, listed) if local else fingerprint(folder.name, listed)
    return Detector(named + separator + listed, key, _Model(named, folder, things))


class _Model:
    """Loads on first use, so that a run from the cache does not wait for it."""

    def __init__(self, spec: str, folder: Path, things: list[str]) -> None:
        self.spec, self.folder, self.things = spec, folder, things
        try:
            kind = json.loads(read_text(folder / "config.json"))["model_type"]
        except (ValueError, LookupError, TypeError) as error:
            raise HybridError(f"{spec}: its config.json names no model_type.") from error
        if things and kind not in _OWLS:
            raise HybridError(f"{spec}: --look-for needs an OWL-ViT or OWLv2 model, not {kind}.")
        if kind in _OWLS and not things:
            raise HybridError(f'{spec}: say what to find, as in --look-for "wheel, door, person".')

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from hybrid.perception.device import best_device

        closed = "AutoModelForObjectDetection", "AutoImageProcessor"
        kinds = ("AutoModelForZeroShotObjectDetection", "AutoProcessor") if self.things else closed
        model, processor = load_pretrained(self.spec, self.folder, *kinds)
        return model.to(best_device()), processor

    def __call__(self, images: list[Image.Image]) -> list[list[Part]]:
        import torch

        # One at a time, since padding to a common size would let an image depend on its batch.
        with torch.inference_mode(), attempt(self.spec, "run"):
            return [self._find(image) for image in images]

    def _find(self, image: Image.Image) -> list[Part]:
        from torchvision.ops import nms

        model, processor = self._loaded
        # DETR's processor would shrink a sliver's short side to nothing.
        shown = image.resize([max(side, 4, max(image.size) // 20) for side in image.size])
        if self.things:
            prompts = [[f"a photo of a {thing}" for thing in self.things]]
            inputs = processor(text=prompts, images=shown, return_tensors="pt", truncation=True)
            processor, names = processor.image_processor, dict(enumerate(self.things))
        else:
            inputs, names = processor(images=shown, return_tensors="pt"), model.config.id2label
        (found,) = processor.post_process_object_detection(
            model(**inputs.to(model.device)), threshold=0.0, target_sizes=[image.size[::-1]]
        )
        boxes, scores, labels = (found[key].cpu() for key in ("boxes", "scores", "labels"))
        if self.things:
            scores = owl_score(scores)
        return [
            Part("", names[int(labels[i])], box=tuple(boxes[i].tolist()), score=float(scores[i]))
            for i in nms(boxes, scores, 0.5 if self.things else 0.8)[:MOST_OBJECTS]
            if scores[i] >= LOWEST_SCORE
        ]
