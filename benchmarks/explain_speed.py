"""Explaining a new image, against LIME and Anchors: CPU time, stability, and hitting the cause.

    python benchmarks/explain_speed.py CAR_PARTS WORK [--cars MODEL] [--images 3] [PART ...]

It needs `lime` and `anchor-exp`, which run with their own defaults. WORK is that of planted.py.
"""

import argparse
import io
import os
import statistics
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from anchor.anchor_image import AnchorImage
from lime.lime_image import LimeImageExplainer
from PIL import Image
from planted import SHORTCUTS, World

from hybrid import Explainer
from hybrid.files import shipped
from hybrid.formats.images import find_images, open_image
from hybrid.perception.classifiers import Classifier
from hybrid.perception.generate import generate
from hybrid.perception.masks import Mask, part_mask

Peer = Callable[[Classifier, np.ndarray, int], Mask]
"""From a model, an image and a seed to the region that it names."""
PATIENCE = 45
"""CPU seconds after which a peer is stopped, and counted as having taken that long."""


def _scores(model: Classifier) -> Callable[[np.ndarray], np.ndarray]:
    due = time.process_time() + PATIENCE

    def run(batch: np.ndarray) -> np.ndarray:
        if time.process_time() > due:
            raise TimeoutError
        answers = model.predict([Image.fromarray(pixels.astype(np.uint8)) for pixels in batch])
        return np.array([list(answer.values()) for answer in answers])

    return run


def lime(model: Classifier, pixels: np.ndarray, seed: int) -> Mask:
    """Its strongest superpixel."""
    found = LimeImageExplainer(random_state=seed).explain_instance(pixels, _scores(model))
    return found.get_image_and_mask(found.top_labels[0], num_features=1)[1] > 0


def anchors(model: Classifier, pixels: np.ndarray, seed: int) -> Mask:
    """The superpixels of its anchor."""
    np.random.seed(seed)
    segments, anchor = AnchorImage(dummys=None).explain_instance(pixels, _scores(model))
    return np.isin(segments, [feature for feature, *_ in anchor])


PEERS: dict[str, Peer] = {"lime": lime, "anchor-exp": anchors}


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result, None if it was stopped, and the CPU seconds."""
    started, result = time.process_time(), None
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        try:
            result = work(*arguments)
        except TimeoutError:
            result = None
    return result, time.process_time() - started


def speed(
    title: str, explainer: Explainer, paths: list[Path], count: int, size: int | None
) -> None:
    """Fit on all but 20 images, and explain those. Peers get `count`, at the model's own size."""
    new = paths[:: len(paths) // 20][:20]
    _, fitting = timed(explainer.fit, [path for path in paths if path not in new])
    explanations, ours = zip(*(timed(explainer.explain, path) for path in new), strict=True)
    tests = [timed(lambda e: e.interventions, e)[1] for e in explanations]
    seeing = [timed(explainer.scene_source.scenes, [path])[1] for path in new]
    same = sum(explainer.explain(e.image).text == e.text for e in explanations)
    mean = statistics.mean(ours)
    print(
        f"{title}: fit {fitting:.1f} s on {len(paths) - len(new)} images; explain {mean:.4f} s "
        f"(median {statistics.median(ours):.4f}, most {max(ours):.3f}), of which objects "
        f"{statistics.mean(seeing):.4f}; interventions {statistics.mean(tests):.3f}; "
        f"{sum(e.rules is not None for e in explanations)} of {len(new)} get a rule, and "
        f"{same} the same text again",
        flush=True,
    )
    images = [open_image(path) for path in new[:count]]
    arrays = [np.array(image.resize((size, size)) if size else image) for image in images]
    for name, peer in PEERS.items():
        runs = [timed(peer, explainer.model, pixels, 0) for pixels in arrays]
        theirs = statistics.mean(seconds for _, seconds in runs)
        stopped = " or more" * any(region is None for region, _ in runs)
        print(f"  {name}: {theirs:.2f} s{stopped}, {theirs / mean:.0f} times as long", flush=True)


def hits(world: World, count: int) -> None:
    """On planted models: whether what is named covers a planted object, and how much else."""
    totals = dict.fromkeys(("ours", *PEERS), 0)
    shares: dict[str, list[float]] = {name: [] for name in totals}
    for name in (name for name in SHORTCUTS if "object" in name or "count" in name):
        explainer, done = world.explainer(name, True, 0.5), 0
        for path in find_images(world.images(name, 1) / "images"):
            explanation = explainer.explain(path)
            pixels, scene = np.array(explanation.pixels()), explanation.scene
            assert scene.size
            nothing = np.zeros(pixels.shape[:2], bool)
            marks = [part_mask(p, scene.size) for p in scene.objects if p.type == "circle"]
            if explanation.prediction == "other" or not marks:
                continue
            cause = np.any(marks, 0)
            named = [part_mask(p, scene.size) for group in explanation.objects for p in group]
            regions = {"ours": np.any([nothing, *named], 0)}
            regions |= {
                key: timed(peer, explainer.model, pixels, 0)[0] for key, peer in PEERS.items()
            }
            for key, region in regions.items():
                region = nothing if region is None else region
                totals[key] += any((region & mark).sum() > mark.sum() / 2 for mark in marks)
                shares[key].append((region & cause).sum() / max(region.sum(), 1))
            if (done := done + 1) == count:
                break
    for key, total in totals.items():
        print(
            f"{key}: covers a planted object in {total} of {len(shares[key])} images; "
            f"{statistics.mean(shares[key]):.0%} of its pixels are on one"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*", default=["demo", "resnet", "hits"])
    parser.add_argument("--cars", default="hf:timm/resnet18.a1_in1k", help="A ResNet-18.")
    parser.add_argument("--images", type=int, default=3, help="For each peer and model.")
    arguments = parser.parse_args()
    if "hits" in arguments.parts:
        hits(World(arguments.data, arguments.work), arguments.images)
    os.environ["HYBRID_CACHE"] = "off"
    if "demo" in arguments.parts:
        generate("house", houses := arguments.work / "houses", 260, seed=1)
        explainer = Explainer(shipped("datasets") / "house-classifier", "shapes")
        speed("The demo's network", explainer, find_images(houses), arguments.images, None)
    if "resnet" in arguments.parts:
        explainer = Explainer(arguments.cars, annotations=arguments.data / "annotations.json")
        speed("ResNet-18", explainer, find_images(arguments.data), arguments.images, 224)


if __name__ == "__main__":
    main()
