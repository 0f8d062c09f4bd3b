"""Audits of photographs with nothing but a model: what is named, and how true the rules are.

    python benchmarks/photo_audits.py SET...

A SET is a folder with train/, test/, test.csv (image,label,group) and model.pt, a ResNet-18. Where
a shortcut is planted, twin.pt was fitted without the bias; photo_plants.py makes such sets. Both
are audited on train/, with no labels. The rules are then scored on test/, beside the best table
from the true class and cue to the model's answer, which is fitted to test/ itself.
"""

import argparse
import csv
import time
from collections import Counter
from pathlib import Path

from hybrid import Explainer, Facts
from hybrid.perception.classifiers import top
from hybrid.perception.observe import predict_images


def on_test(explainer: Explainer, folder: Path) -> str:
    """How often the audit's rules, and the table, give the model's answer."""
    with (folder / "test.csv").open(newline="") as file:
        rows = {folder / row["image"]: (row["label"], row["group"]) for row in csv.DictReader(file)}
    said = {path: top(one)[0] for path, one in predict_images(explainer.model, list(rows)).items()}
    counts = Counter((rows[path], answer) for path, answer in said.items())
    best = {cell: count for (cell, _), count in reversed(counts.most_common())}
    text = f"table {sum(best.values()) / len(rows):.1%}"
    if rules := explainer.audit().rules:
        scenes = explainer.scene_source.scenes(list(rows))
        pairs = zip(scenes, Facts(scenes.values()).decide(rules), strict=True)
        text += f", rules {sum(said[path] == one.label for path, one in pairs) / len(rows):.1%}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--no-test", action="store_true", help="Only audit.")
    parser.add_argument("--verbose", action="store_true", help="Print each audit and experiment.")
    arguments = parser.parse_args()
    for folder in arguments.sets:
        for model in filter(Path.exists, (folder / "model.pt", folder / "twin.pt")):
            started = time.process_time()
            explainer = Explainer(model, arch="resnet18", size=224)
            audit = explainer.fit(folder / "train", lazy=True).audit()
            seconds = time.process_time() - started
            found = "; ".join(f"{one.kind}: {', '.join(one.words)}" for one in audit.findings)
            scored = "" if arguments.no_test else on_test(explainer, folder)
            print(
                f"{folder.name} {model.stem}: {seconds:.0f} s, fidelity {audit.fidelity:.1%}, "
                f"{scored}. {found or 'No findings.'}",
                flush=True,
            )
            if arguments.verbose:
                for one in explainer.reasoner().behaviour.dependences:
                    what = f"{'give' if one.gives else 'take'} {one.label} {one.words}"
                    mark = "*" if one.confirmed else " "
                    print(
                        f" {mark} {what} G={one.strength:.0f}: {one.turned}, {one.control}", end=""
                    )
                    print(f", effect {one.effect:.2f}")
                print(audit, end="\n\n")


if __name__ == "__main__":
    main()
