"""A detector folder, as `train detector` writes it: weights and a JSON description."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from PIL import Image

from hybrid.errors import HybridError
from hybrid.files import read_text
from hybrid.perception.detectors.base import Detector, fingerprint
from hybrid.perception.detectors.library import detectron2
from hybrid.scene import Part

if TYPE_CHECKING:
    from torch import nn

DESCRIPTION = "detector.json"
WEIGHTS = "weights.safetensors"
SIZES = range(32, 2049)


class Description(msgspec.Struct, frozen=True):
    """All that is needed, beside the weights, to run a network."""

    format: Literal[1]
    architecture: Literal["flat", "resnet18"]
    classes: Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=10_000)]
    masks: bool
    size: Annotated[int, msgspec.Meta(ge=SIZES[0], le=SIZES[-1])]
    """The longer side at which the network sees images. A flat one only shrinks images to it."""


class Folder:
    """Detects with a stored network, built on first use so that cached runs never import torch."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not (path / DESCRIPTION).is_file():
            raise HybridError(
                f"{path}: this has no {DESCRIPTION}, so it is not from `hybrid train detector`."
            )
        try:
            self.description = msgspec.json.decode(read_text(path / DESCRIPTION), type=Description)
            self.weights = (path / WEIGHTS).read_bytes()
        except msgspec.MsgspecError as error:
            raise HybridError(f"{path / DESCRIPTION}: {error}.") from error
        except OSError as error:
            raise HybridError(f"{path / WEIGHTS}: {error.strerror}.") from error

    @cached_property
    def network(self) -> "nn.Module":
        """The network with its weights, ready to detect."""
        from safetensors import SafetensorError
        from safetensors.torch import load

        from hybrid.perception.detectors.network import build_network, detection_device

        about = self.description
        network = build_network(about.architecture, len(about.classes), about.masks)
        try:
            network.load_state_dict(load(self.weights))
        except (SafetensorError, RuntimeError) as error:
            raise HybridError(
                f"{self.path / WEIGHTS}: this is damaged, or does not go with {DESCRIPTION}."
            ) from error
        return network.to(detection_device()).eval()

    def __call__(self, images: list[Image.Image]) -> list[list[Part]]:
        with detectron2("This detector"):
            from hybrid.perception.detectors.inference import find_parts

            return find_parts(self.network, self.description, images)


def load_folder(path: Path, spec: str) -> Detector:
    """The detector stored at `path`."""
    folder = Folder(path)
    key = fingerprint(msgspec.json.encode(folder.description), folder.weights)
    return Detector(spec, key, folder)
