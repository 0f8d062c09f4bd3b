"""Detectron2's model zoo, by name."""

import pickle
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from PIL import Image

from hybrid.errors import HybridError
from hybrid.perception.detectors.base import LOWEST_SCORE, Detector, fingerprint
from hybrid.perception.detectors.library import detectron2
from hybrid.perception.hub import attempt
from hybrid.perception.masks import encode_mask
from hybrid.scene import Part

NAME = re.compile(r"(\w[\w.-]*/)?\w*(rcnn|retinanet|panoptic_fpn|rpn)_[RX]_?\d\w*(\.yaml)?")

_ARRAY_PARTS = {
    ("collections", "OrderedDict"),
    ("_codecs", "encode"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.multiarray", "scalar"),
    ("numpy._core.numeric", "_frombuffer"),
}


class _ArraysOnly(pickle.Unpickler):
    """The zoo's weights are pickles, which Detectron2's own loader would let run any code."""

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core.", "numpy._core.")
        if (module, name) not in _ARRAY_PARTS:
            raise pickle.UnpicklingError(f"it would run {module}.{name}")
        return super().find_class(module, name)


def load(spec: str) -> Detector:
    """A model such as COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x, downloaded once."""
    with detectron2("A model-zoo detector"):
        from detectron2 import model_zoo
        from detectron2.data import MetadataCatalog
        from detectron2.engine import DefaultPredictor

        from hybrid.perception.detectors.network import detection_device

        name, url = _look_up(spec)
        config = model_zoo.get_config(name)  # Only the YAML that Detectron2 itself ships is read.
        if config.MODEL.META_ARCHITECTURE == "ProposalNetwork" or config.MODEL.LOAD_PROPOSALS:
            raise HybridError(f"{spec}: this is only one stage of a detector.")
        weights = _read_weights(_downloaded(spec, url))
        config.MODEL.WEIGHTS = ""
        config.MODEL.DEVICE = str(detection_device())
        config.MODEL.ROI_HEADS.SCORE_THRESH_TEST = LOWEST_SCORE
        config.MODEL.RETINANET.SCORE_THRESH_TEST = LOWEST_SCORE
        predictor = DefaultPredictor(config)
        try:
            missing = predictor.model.load_state_dict(weights, strict=False).missing_keys
        except RuntimeError as error:
            raise HybridError(f"{spec}: its weights do not fit the network.") from error
        if missing:
            raise HybridError(f"{spec}: its weights lack {missing[0]}.")
        classes = MetadataCatalog.get(config.DATASETS.TRAIN[0]).thing_classes

    def find(images: list[Image.Image]) -> list[list[Part]]:
        # Deformable convolutions, for one, raise an error without a GPU.
        with attempt(spec, "run"):
            bgr = (np.asarray(image)[:, :, ::-1] for image in images)
            return [_parts(predictor(pixels)["instances"].to("cpu"), classes) for pixels in bgr]

    return Detector(name, fingerprint(url), find)  # The address holds a hash of the weights.


def _look_up(spec: str) -> tuple[str, str]:
    """The full name and the address of the weights. A name may leave out its COCO folder."""
    from detectron2 import model_zoo

    name = spec.removesuffix(".yaml") + ".yaml"
    tasks = ("Detection", "InstanceSegmentation", "Keypoints", "PanopticSegmentation")
    for full in (name, *(f"COCO-{task}/{name}" for task in tasks)):
        try:
            return full, model_zoo.get_checkpoint_url(full)
        except RuntimeError:
            continue
    raise HybridError(
        f"{spec}: Detectron2's model zoo has no such model. "
        "One that it has is COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x."
    )


def _downloaded(spec: str, url: str) -> Path:
    from torch import hub

    path = Path(hub.get_dir(), "detectron2", *urlsplit(url).path.split("/")[-3:])
    if not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            hub.download_url_to_file(url, str(path))
        except OSError as error:
            raise HybridError(
                f"{spec}: cannot download its weights ({error}). Save {url} as {path}."
            ) from error
    return path


def _read_weights(path: Path) -> dict[str, Any]:
    import torch

    try:
        with path.open("rb") as file:
            arrays = _ArraysOnly(file, encoding="latin1").load()["model"]
        return {name: torch.tensor(array) for name, array in arrays.items()}
    except (pickle.UnpicklingError, EOFError, LookupError, TypeError, ValueError) as error:
        raise HybridError(f"{path}: these are not plain weights ({error}). Delete it.") from error


def _parts(found: Any, classes: list[str]) -> list[Part]:
    masks = found.pred_masks.numpy() if found.has("pred_masks") else None
    boxes, scores = found.pred_boxes.tensor.tolist(), found.scores.tolist()
    return [
        Part(
            "",
            classes[kind],
            box=tuple(boxes[index]),
            score=scores[index],
            mask=None if masks is None else encode_mask(masks[index]),
        )
        for index, kind in enumerate(found.pred_classes.tolist())
    ]
