"""Hugging Face's detectors: those with fixed classes, and those that look for given words."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from hybrid.errors import HybridError
from hybrid.perception.detectors.base import LOWEST_SCORE, MOST_OBJECTS, Detector, fingerprint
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
