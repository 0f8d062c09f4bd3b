"""`hybrid check`."""

import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli.app import Background, Json, Labels, MinScore, RulesArgument, app, show
from hybrid.errors import HybridError
from hybrid.scene import MIN_SCORE

LISTED = 20
"""The most scenes that a person is shown; --json has them all."""


@app.command()
def check(
    rules: RulesArgument,
    scenes: Annotated[Path, typer.Argument(help="A scene file, annotations or a video folder.")],
    labels: Labels = None,
    min_accuracy: Annotated[
        float | None, typer.Option(min=0, max=1, help="Exit with status 1 below this.")
    ] = None,
    uncertain: Annotated[
        bool, typer.Option("--uncertain", help="Take detection scores as probabilities.")
    ] = False,
    background: Background = None,
    min_score: MinScore = MIN_SCORE,
    as_json: Json = False,
) -> None:
    """Run rules on scenes, and compare their classes with the labels."""
    from hybrid.cli.inputs import read_rules_and_scenes
    from hybrid.logic.facts import Facts
    from hybrid.notes import note, some

    program, loaded, unknown = read_rules_and_scenes(rules, background, scenes, labels, min_score)
    if program.ignored:
        note("what a model must ignore changes no class here. Give that to `hybrid correct`.")
    pairs = list(zip(loaded, Facts(loaded).decide(program, uncertain=uncertain), strict=True))
    labelled = [(scene, decision) for scene, decision in pairs if scene.label is not None]
    wrong = [(scene, decision) for scene, decision in labelled if scene.label != decision.label]
    accuracy = (len(labelled) - len(wrong)) / len(labelled) if labelled else None
    if accuracy is None and min_accuracy is not None:
        raise HybridError(
            f"{scenes}: --min-accuracy needs labels, and there are none. Add --labels."
        )

    if stray := sorted({d.label for _, d in wrong} - {scene.label for scene, _ in labelled}):
        astray = sum(decision.label in stray for _, decision in wrong)
        note(f"no scene is labelled {some(stray)}, so {astray:,} such answers count as wrong.")

    listed = wrong if labelled else pairs
    lines = [
        f"{scene.id}: {decision.label} ({decision.probability:.2f})"
        + (f", but labelled {scene.label}" if labelled else "")
        for scene, decision in listed[:LISTED]
    ]
    if len(listed) > LISTED:
        lines.append(f"... and {len(listed) - LISTED:,} more, which --json lists.")
    counts = Counter(decision.label for _, decision in pairs).most_common()
    lines.append(f"The rules say: {some([f'{name} {n:,}' for name, n in counts], LISTED)}.")
    if accuracy is not None:
        lines.append(f"Accuracy: {accuracy:.1%} of {len(labelled):,} labelled scenes.")
    document = {
        "accuracy": accuracy,
        "predictions": {
            scene.id: {"label": d.label, "probability": d.probability, "scores": d.scores}
            for scene, d in pairs
        },
        "unknown_words": [asdict(word) for word in unknown],
    }
    show(document, "\n".join(lines), as_json)
    if accuracy is not None and min_accuracy is not None and accuracy < min_accuracy:
        print(f"The accuracy, {accuracy:.4g}, is under {min_accuracy:g}.", file=sys.stderr)
        raise typer.Exit(1)
