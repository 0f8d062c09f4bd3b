"""A ResNet-18 checkpoint through `Classifier.predict`, against plain forward passes.

python benchmarks/forward.py CHECKPOINT IMAGES [--count 64]
"""

import argparse
import importlib
import time
from collections.abc import Callable
from typing import Any


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[Any, float]:
    """The result, and the least CPU time that it took."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("images")
    parser.add_argument("--count", type=int, default=64)
    arguments = parser.parse_args()
    torch, first = timed(lambda: importlib.import_module("torch"))
    vision, second = timed(lambda: importlib.import_module("torchvision"))
    print(f"importing torch {first:.2f} s, torchvision {second:.2f} s")

    from hybrid.formats.images import find_images, open_image
    from hybrid.perception.classifiers import load_model

    images = [open_image(path) for path in find_images(arguments.images)[: arguments.count]]
    model, loading = timed(lambda: load_model(arguments.checkpoint, arch="resnet18"))
    print(
        f"loading {loading:.2f} s, first answer {timed(lambda: model.predict(images[:1]))[1]:.2f} s"
    )

    network = vision.models.resnet18(num_classes=len(model.classes)).eval()
    network.load_state_dict(model.network.state_dict())
    prepare = vision.models.ResNet18_Weights.IMAGENET1K_V1.transforms()
    batches = torch.stack([prepare(image) for image in images]).split(16)
    with torch.no_grad():
        truth, plain = timed(lambda: torch.cat([network(b) for b in batches]).softmax(1), 3)
    answers, ours = timed(lambda: model.predict(images), 3)
    gap = (torch.tensor([list(answer.values()) for answer in answers]) - truth).abs().max()
    print(f"plain passes, without preprocessing: {1000 * plain / len(images):.1f} ms an image")
    print(f"predict: {1000 * ours / len(images):.1f} ms, {ours / plain:.2f} times that")
    print(f"largest difference in a probability: {gap:.0e}")


if __name__ == "__main__":
    main()
