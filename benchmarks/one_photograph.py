"""Explaining photographs with no reference set, beside LIME and Grad-CAM.

    python benchmarks/one_photograph.py PHOTOS [--count 100] [--lime 10]

Each method's regions, of the area that ours name, are filled with the photograph's mean colour, and
the model is asked again. LIME runs with its defaults, on the first few photographs that get a rule.
"""

import argparse
import copy
import os
import statistics
import time
from pathlib import Path

import numpy as np
import torch
from lime.lime_image import LimeImageExplainer
from PIL import Image, ImageOps

from hybrid import Explainer
from hybrid.formats.images import find_images, open_image
from hybrid.perception.classifiers import Classifier
from hybrid.perception.masks import part_mask

SIDE = 224


def grad_cam(model: Classifier, image: Image.Image, label: str) -> np.ndarray:
    """How much each pixel counts. The network must be a ResNet."""
    network = copy.deepcopy(model.network)
    outputs: list[torch.Tensor] = []
    network.layer4.register_forward_hook(lambda *call: outputs.append(call[2]))
    scores = network(torch.from_numpy(model.preprocessing(image))[None].requires_grad_())
    (maps,) = outputs
    maps.retain_grad()
    scores[0, model.classes.index(label)].backward()
    heat = (maps.grad.mean((2, 3), keepdim=True) * maps).sum(1)[0].detach().numpy()
    return np.asarray(Image.fromarray(heat).resize(image.size, Image.Resampling.BILINEAR))


def lime(model: Classifier, image: Image.Image, label: str) -> np.ndarray:
    """The weight of each pixel's superpixel."""

    def scores(batch: np.ndarray) -> np.ndarray:
        answers = model.predict([Image.fromarray(pixels) for pixels in batch])
        return np.array([list(answer.values()) for answer in answers])

    found = LimeImageExplainer(random_state=0).explain_instance(np.array(image), scores)
    weights = dict(found.local_exp[model.classes.index(label)])
    return np.vectorize(weights.get)(found.segments)


def left(model: Classifier, image: Image.Image, label: str, heat: np.ndarray, area: int) -> float:
    """The probability of `label` without the `area` pixels of most `heat`."""
    pixels = np.array(image).reshape(-1, 3)
    pixels[np.argsort(-heat, axis=None, kind="stable")[:area]] = pixels.mean(0)
    return model.predict([Image.fromarray(pixels.reshape(SIDE, SIDE, 3))])[0][label]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--model", default="hf:timm/resnet18.a1_in1k")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--skip", type=int, default=0, help="Start after so many photographs.")
    parser.add_argument("--lime", type=int, default=10)
    parser.add_argument("--pictures", type=Path, help="Save each explanation's picture here.")
    arguments = parser.parse_args()
    os.environ["HYBRID_CACHE"] = "off"
    explainer = Explainer(arguments.model, size=SIDE, resize=SIDE)
    model, paths = explainer.model, find_images(arguments.photos)[arguments.skip :]
    images = [ImageOps.fit(open_image(path), (SIDE, SIDE)) for path in paths[: arguments.count]]
    explainer.explain(images[-1])  # Everything is now loaded.
    rows, seconds, ruled = [], [], 0
    for number, image in enumerate(images):
        started = time.process_time()
        explanation = explainer.explain(image)
        seconds.append(time.process_time() - started)
        ruled += explanation.rules is not None
        if arguments.pictures:
            explanation.save(arguments.pictures / f"{number}.png")
        if not (parts := [part for group in explanation.objects for part in group]):
            continue
        mask, label = np.any([part_mask(p, image.size) for p in parts], 0), explanation.prediction
        heats = {"ours": mask.astype(float), "Grad-CAM": grad_cam(model, image, label)}
        row = {"share": mask.mean(), "before": explanation.probability}
        if len(rows) < arguments.lime:
            started = time.process_time()
            heats["LIME"] = lime(model, image, label)
            row["LIME's seconds"] = time.process_time() - started
        rows.append(row | {n: left(model, image, label, h, mask.sum()) for n, h in heats.items()})
    share, ours = statistics.median(row["share"] for row in rows), statistics.mean(seconds)
    print(f"{ruled} of {len(images)} get a rule, in {ours:.2f} s; the median names {share:.0%}")
    for title, some in (("All", rows), ("With LIME", rows[: arguments.lime])):
        names = [name for name in (some[-1] if some else ()) if name != "share"]
        means = (f"{name} {statistics.mean(row[name] for row in some):.3f}" for name in names)
        print(f"{title} ({len(some)}): {', '.join(means)}")


if __name__ == "__main__":
    main()
