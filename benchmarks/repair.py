"""Repairs by one sentence, on photographs.

    python benchmarks/repair.py gap SET "The background does not matter."
    python benchmarks/repair.py peers SET "The background does not matter."
    python benchmarks/repair.py labels SET flower
    python benchmarks/repair.py speed SET "The background does not matter."

A set is a folder with `train.csv` and `test.csv` (image,label,group), the images that they name,
and `model.pt`, which was fitted to `train`. `gap` and `peers` also need `twin.csv` and `twin.pt`:
the same photographs and training without the bias. `benchmarks/photo_plants.py` makes such sets.
A repair gets the biased training images, and no labels. What it saves is what is scored.
"""

import argparse
import csv
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from hybrid import Explainer
from hybrid.explain.correction import correct
from hybrid.explain.correction.heads import NetworkLayer
from hybrid.explain.correction.refitting import Head, logistic
from hybrid.formats.images import open_image
from hybrid.formats.labels import write_labels
from hybrid.perception.classifiers import load_model, top
from hybrid.perception.observe import predict_images
from hybrid.statistics import Rate

BIAS = 0.95
BIASED, POOL, RANDOM = 90, 190, 120
"""For `labels`: the photographs that train the model, the mixed pool, and the random labels."""


@dataclass(frozen=True)
class Photos:
    paths: np.ndarray
    labels: np.ndarray
    groups: np.ndarray

    @classmethod
    def read(cls, *files: Path) -> "Photos":
        rows = [
            (file.parent / row["image"], row["label"], row["label"] + row["group"])
            for file in files
            for row in csv.DictReader(file.read_text().splitlines())
        ]
        return cls(*map(np.array, zip(*rows, strict=True)))

    def __getitem__(self, chosen: np.ndarray) -> "Photos":
        return Photos(self.paths[chosen], self.labels[chosen], self.groups[chosen])

    def score(self, said: np.ndarray) -> tuple[Rate, Rate]:
        """The accuracy in the worst group, and overall."""
        right = said == self.labels
        groups = (Rate.of(right, self.groups == group) for group in set(self.groups))
        return min(groups, key=lambda rate: rate.value), Rate.of(right)


class Features:
    """A network's last layer, and what enters it for some photographs."""

    def __init__(self, model, *sets: Photos) -> None:
        self.layer, self.classes = NetworkLayer(model), np.array(model.classes)
        paths = [path for photos in sets for path in photos.paths]
        self.rows = {path: model.embed([open_image(path)])[1][0].astype(float) for path in paths}

    def of(self, photos: Photos) -> np.ndarray:
        return np.array([self.rows[path] for path in photos.paths])

    def numbers(self, photos: Photos) -> np.ndarray:
        return (photos.labels[:, None] == self.classes).argmax(1)

    def fit(self, photos: Photos, weights: np.ndarray | None = None) -> Head:
        weights = np.ones(len(photos.paths)) if weights is None else weights
        return logistic(self.layer.head, self.of(photos), self.numbers(photos), weights)

    def score(self, head: Head, photos: Photos) -> tuple[Rate, Rate]:
        return photos.score(self.classes[head.scores(self.of(photos)).argmax(1)])


def load(file: Path, options: argparse.Namespace):
    normal = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
    return load_model(file, arch=options.arch, size=224, **normal)


def shown(score: tuple[Rate, Rate]) -> str:
    return f"{100 * score[0].value:.0f} / {100 * score[1].value:.1f}"


def gap(options: argparse.Namespace, scratch: Path) -> None:
    train, test = (Photos.read(options.set / f"{name}.csv") for name in ("train", "test"))
    models = {"model": load(options.set / "model.pt", options)}
    if options.onnx:
        given, file = models["model"], scratch / "model.onnx"
        torch.onnx.export(given.network.eval(), torch.zeros(1, 3, 224, 224), file, dynamo=False)
        models["model"] = load_model(file, classes=given.classes)
    explainer = Explainer(models["model"], options.detector).fit(train.paths, lazy=True)
    result = correct(explainer, options.sentence, scratch / "repaired")
    checkpoint, twin = result.checkpoint, options.set / "twin.pt"
    models["repaired"] = load(checkpoint, options) if checkpoint else load_model(result.out)
    scores = {}
    for name, model in (models | ({"twin": load(twin, options)} if twin.exists() else {})).items():
        answers = predict_images(model, list(test.paths)).values()
        scores[name] = test.score(np.array([top(answer)[0] for answer in answers]))
    line = "  ".join(f"{name} {shown(score)}" for name, score in scores.items())
    if len(scores) == 3:
        old, new, twin = (score[1].value for score in scores.values())
        line += f"  gap closed {(new - old) / (twin - old):.0%}"
    print(f"{options.set.name}: {line}  ({result.repair})", *result.problems)


def peers(options: argparse.Namespace, scratch: Path) -> None:
    """The model's last layer is fitted to a set of which a twentieth breaks the bias.

    DFR (Kirichenko, Izmailov and Wilson) refits it to group-balanced photographs that it has not
    seen. AFR (Qiu, Potapczynski, Izmailov and Wilson) refits it to a fifth of the biased set that
    the model did not see, weighted by the model's errors; those balanced photographs tune it.
    """
    train, twin, test = (Photos.read(options.set / f"{n}.csv") for n in ("train", "twin", "test"))
    features = Features(load(options.set / "model.pt", options), train, twin, test)
    random, results = np.random.default_rng(options.seed), {}
    unusual = random.permutation(np.flatnonzero(~np.isin(twin.groups, train.groups)))
    extra = twin[unusual[: round(len(train.paths) * (1 - BIAS) / BIAS)]]
    biased = Photos(
        *map(np.concatenate, zip(vars(train).values(), vars(extra).values(), strict=True))
    )
    # The twin's photographs are the training set's, so the balanced ones come from the test set.
    order = random.permutation(len(test.paths))
    balanced, test = test[order[: len(order) // 3]], test[order[len(order) // 3 :]]
    head = features.fit(biased)
    results["model"] = features.score(head, test)

    counts = Counter(balanced.groups)
    weights = np.array([1 / counts[group] for group in balanced.groups])
    results["DFR"] = features.score(features.fit(balanced, weights), test)

    order = random.permutation(len(biased.paths))
    first, second = biased[order[len(order) // 5 :]], biased[order[: len(order) // 5]]
    start = features.fit(first)
    heads = [
        afr(start, features.of(second), features.numbers(second), gamma, pull)
        for gamma in (0, 2, 4, 8, 16)
        for pull in (0, 0.01, 0.1, 0.3)
    ]
    best = max(
        [head for run in heads for head in run], key=lambda h: features.score(h, balanced)[0].value
    )
    results["AFR"] = features.score(best, test)

    explainer = Explainer(features.layer.model(head), options.detector).fit(biased.paths, lazy=True)
    ours = NetworkLayer(correct(explainer, options.sentence).model).head
    results["ours"] = features.score(ours, test)
    print(f"{options.set.name}:", *(f" {name} {shown(score)}" for name, score in results.items()))


def afr(start: Head, rows: np.ndarray, labels: np.ndarray, gamma: float, pull: float) -> list[Head]:
    """The head at every tenth step, as AFR also tunes when to stop."""
    wanted = np.eye(len(start.bias))[labels]
    sure = (start.chances(start.scores(rows)) * wanted).sum(1)
    weights = np.exp(-gamma * sure) / np.bincount(labels)[labels]
    heads = [start]
    for _ in range(500):
        now = heads[-1]
        slope = (now.chances(now.scores(rows)) - wanted) * weights[:, None] / weights.sum()
        step = slope.T @ rows + 2 * pull * (now.weights - start.weights)
        rate = 0.1 / max(np.linalg.norm(step), 1)
        heads.append(Head(now.weights - rate * step, now.bias - rate * slope.sum(0)))
    return heads[::10]


def labels(options: argparse.Namespace, scratch: Path) -> None:
    """A natural bias: the model is trained only where a word goes with its usual class."""
    photos = Photos.read(options.set / "train.csv", options.set / "test.csv")
    model = load(options.set / "model.pt", options)
    whole = Explainer(model).fit(photos.paths, lazy=True)
    reference, detector = whole.reference, whole.scene_source.source
    found = zip(reference.paths, reference.scenes, strict=True)
    holders = {
        path for path, scene in found if any(p.type == options.sentence for p in scene.objects)
    }
    has = np.array([path in holders for path in photos.paths])
    usual = has == (photos.labels == Counter(photos.labels[has]).most_common(1)[0][0])
    photos = Photos(photos.paths, photos.labels, np.char.add(photos.labels, has.astype(str)))
    features, results = Features(model, photos), []
    for seed in range(options.seed, options.seed + options.runs):
        random = np.random.default_rng(seed)
        order = random.permutation(len(usual))
        biased = order[usual[order]][:BIASED]
        rest = random.permutation(np.setdiff1d(order, biased))
        pool, test, head = photos[rest[:POOL]], photos[rest[POOL:]], features.fit(photos[biased])
        explainer, truths = (
            Explainer(features.layer.model(head), detector),
            dict(zip(pool.paths, pool.labels, strict=True)),
        )

        def repaired(labelled, explainer=explainer, truths=truths):
            write_labels(
                file := scratch / "labels.csv", [(path, truths[path]) for path in labelled]
            )
            explainer.fit(list(truths), file if len(labelled) else None, lazy=True)
            return correct(explainer, "The background does not matter.")

        first = repaired([])
        tried = {
            "no labels": first,
            "40 picked": repaired([question.image for question in first.questions]),
            f"{RANDOM} random": repaired(pool.paths[:RANDOM]),
        }
        heads = {"model": head} | {name: NetworkLayer(r.model).head for name, r in tried.items()}
        heads[f"{RANDOM} random, plain refit"] = features.fit(pool[np.arange(RANDOM)])
        results.append({name: features.score(one, test) for name, one in heads.items()})
        print(seed, *(f" {name} {shown(score)}" for name, score in results[-1].items()), flush=True)
    for name in results[0]:
        worst, overall = np.mean([[rate.value for rate in run[name]] for run in results], 0)
        print(f"{name:26}{100 * worst:.1f} / {100 * overall:.1f}")


def speed(options: argparse.Namespace, scratch: Path) -> None:
    """The whole command, with its start, once the cache holds what an audit leaves there."""
    given = "--model", options.set / "model.pt", "--arch", options.arch, "--size", "224"
    given += "--reference", options.set / "train"
    for command in (("audit",), ("correct", options.sentence, "--out", scratch / "repaired")):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, "-m", "hybrid", *command, *given], capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not (scratch / "repaired").exists():
        sys.exit("The repair failed, so there is nothing to time.")
    spent = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    network, batch = load(options.set / "model.pt", options).network, torch.rand(4, 3, 224, 224)
    with torch.no_grad():
        network(batch)
        started = time.process_time()
        for _ in range(25):
            network(batch)
    each = (time.process_time() - started) / 100
    print(f"{spent:.1f} s of CPU: {spent / each:,.0f} passes of {1000 * each:.1f} ms")


def main() -> None:
    tasks = {task.__name__: task for task in (gap, peers, labels, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("set", type=Path)
    parser.add_argument("sentence", help="or, for labels, the word that biases the model")
    parser.add_argument("--arch", default="resnet18")
    parser.add_argument("--detector", help="in place of discovered words")
    parser.add_argument("--onnx", action="store_true", help="for gap: export it, to get a wrapper")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=5, help="of labels")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tasks[options.task](options, Path(scratch))


if __name__ == "__main__":
    main()
