"""Discovered words: how well they foretell a model on unseen photographs, and what they cost.

    python benchmarks/words.py SET... [--hold-out] [--seeds 3] [--unnamed] [--craft 60]

A SET is a folder with train/, test/ and model.pt, a ResNet-18. Words and rules come from train/ and
are scored on test/, or with --hold-out on a third of train/ that is kept from both. Set
HYBRID_CACHE=off for true times. --craft needs `pip install craft-xai scikit-learn`.
"""

import argparse
import resource
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision.models import resnet18
from torchvision.transforms.functional import normalize, to_tensor

from hybrid import Facts, Words, discover, learn, load_model, save_words
from hybrid.perception.classifiers import top
from hybrid.perception.masks import mask_area
from hybrid.perception.observe import detect_scenes, predict_images


def pixels(paths: list[Path]) -> torch.Tensor:
    images = (Image.open(p).convert("RGB").resize((224, 224), Image.BILINEAR) for p in paths)
    batch = torch.stack([*map(to_tensor, images)])
    return normalize(batch, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


@torch.no_grad()
def one_pass(network: torch.nn.Module, batch: torch.Tensor) -> float:
    network(batch)
    started = time.process_time()
    network(batch)
    return (time.process_time() - started) / len(batch)


def tree_agreement(features: np.ndarray, answers: list[str], learned: int) -> float:
    """Of a small decision tree, so that both kinds of concept meet the same learner."""
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(max_leaf_nodes=2 * len(set(answers)) + 1, random_state=0)
    tree.fit(features[:learned], answers[:learned])
    return tree.score(features[learned:], answers[learned:])


def craft_concepts(
    network: torch.nn.Module, paths: list[Path], answers: list[str], learned: int, fitted: int
) -> np.ndarray:
    """Each photograph's mean of CRAFT's concepts: ten for each class, as in its paper."""
    from craft.craft_torch import Craft

    body = torch.nn.Sequential(*list(network.children())[:-2])
    with torch.no_grad():
        maps = torch.cat([body(pixels(paths[at : at + 16])) for at in range(0, len(paths), 16)])
    concepts = []
    for label in (labels := sorted(set(answers))):
        own = [path for path, said in zip(paths[:learned], answers, strict=False) if said == label]
        craft = Craft(body, number_of_concepts=10, patch_size=64, batch_size=16, device="cpu")
        craft.fit(pixels(own[: fitted // len(labels)]))
        concepts.append(craft.transform(None, maps).mean((1, 2)))
    return np.hstack(concepts)


def run(folder: Path, seed: int, arguments: argparse.Namespace) -> None:
    train, test = (sorted((folder / split).iterdir()) for split in ("train", "test"))
    if arguments.hold_out:
        train, test = [p for n, p in enumerate(train) if n % 3], train[::3]
    scores = predict_images(
        load_model(folder / "model.pt", arch="resnet18", size=224), train + test
    )
    if arguments.unnamed:
        scores = {
            path: {str(number): own[label] for number, label in enumerate(sorted(own))}
            for path, own in scores.items()
        }
    answers = [top(scores[path])[0] for path in train + test]
    network = resnet18(num_classes=len(set(answers))).eval()
    network.load_state_dict(torch.load(folder / "model.pt")["state_dict"])
    unit = one_pass(network, pixels(train[:16]))

    started = time.process_time()
    detector = discover(train, scores=scores, seed=seed)
    scenes = list(detect_scenes(detector, train).values())
    spent = time.process_time() - started
    unseen = list(detect_scenes(detector, test).values())
    rules = learn(replace(s, label=a) for s, a in zip(scenes, answers, strict=False)).rules
    said = [decision.label for decision in Facts(unseen).decide(rules)]
    print(
        f"{folder.name}, seed {seed}: {len(train)} photographs in {spent:.0f} s = "
        f"{spent / unit:,.0f} passes, "
        f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB. Rules match "
        f"on {np.mean(np.array(said) == answers[len(train) :]):.1%} of {len(test)}."
    )
    print(", ".join(w.name if w.background else w.name.upper() for w in detector.words))
    print(rules.say(), flush=True)
    if arguments.sheets:
        save_words(Words.of(detector), arguments.sheets / f"{folder.name}-{seed}")
    if arguments.craft and not seed:
        shares = np.array(
            [
                [
                    sum(mask_area(p.mask, s.size) for p in s.objects if p.type == word.name)
                    / np.prod(s.size)
                    for word in detector.words
                ]
                for s in scenes + unseen
            ]
        )
        started = time.process_time()
        concepts = craft_concepts(network, train + test, answers, len(train), arguments.craft)
        spent = time.process_time() - started - unit * len(test)
        print(
            f"A tree matches on {tree_agreement(shares, answers, len(train)):.1%} with the words, "
            f"and {tree_agreement(concepts, answers, len(train)):.1%} with CRAFT, which took "
            f"{spent / unit:,.0f} passes when fitted to {arguments.craft} photographs.",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--hold-out", action="store_true", help="Score on a third of train/.")
    parser.add_argument("--craft", type=int, default=0, help="Fit CRAFT to this many photographs.")
    parser.add_argument("--sheets", type=Path, help="Save each set's words in this folder.")
    parser.add_argument("--seeds", type=int, default=1, help="Discover this many times.")
    parser.add_argument("--unnamed", action="store_true", help="Call the classes 0, 1 and so on.")
    arguments = parser.parse_args()
    for folder, seed in product(arguments.sets, range(arguments.seeds)):
        run(folder, seed, arguments)


if __name__ == "__main__":
    main()
