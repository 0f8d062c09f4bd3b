"""How well detections match annotations, by COCO's own measure."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from hybrid.perception.detectors.base import MOST_OBJECTS
from hybrid.scene import Part

Objects = Sequence[Sequence[Part]]
"""The parts of each of some images."""


def ap50(truth: Objects, found: Objects) -> float | None:
    """Average precision of boxes at an IoU of 0.5, over the types that `truth` has, if any."""
    types = sorted({part.type for parts in truth for part in parts})
    if not types:
        return None
    with redirect_stdout(io.StringIO()):
        scorer = COCOeval(_coco(truth, types), _coco(found, types), "bbox")
        scorer.params.iouThrs, scorer.params.maxDets = np.array([0.5]), [MOST_OBJECTS]
        scorer.params.areaRng = scorer.params.areaRng[:1]
        scorer.evaluate()
        scorer.accumulate()
    return round(float(scorer.eval["precision"].mean()), 4)


def _coco(objects: Objects, types: list[str]) -> COCO:
    annotations: list[dict] = []
    for image, parts in enumerate(objects):
        for part in parts:
            if part.box is not None and part.type in types:
                x1, y1, x2, y2 = part.box
                place = {"image_id": image, "bbox": [x1, y1, x2 - x1, y2 - y1], "area": 1}
                what = {"category_id": types.index(part.type), "score": part.score, "iscrowd": 0}
                annotations.append({"id": len(annotations) + 1, **place, **what})
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(len(objects))],
        "categories": [{"id": index} for index in range(len(types))],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco
