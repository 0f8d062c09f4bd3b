"""hybrid predict"""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Annotations, Json, MinScore, ModelSpec, app, show
from hybrid.cli.model_options import (
    Jobs,
    ModelKeywords,
    Scheduler,
    named_files,
    with_model_options,
)
from hybrid.scene import MIN_SCORE


@app.command()
@with_model_options
def predict(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Files or folders.")],
    model: ModelSpec,
    annotations: Annotations = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Write a CSV, which serves as --model or --labels."),
        outputs.PREDICTIONS,
    ] = None,
    min_score: MinScore = MIN_SCORE,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    as_json: Json = False,
    *,
    model_options: ModelKeywords,
) -> None:
    """Say which class a model gives each image."""
    from hybrid.formats.images import find_images
    from hybrid.formats.predictions import write_predictions
    from hybrid.perception.classifiers import LABELLED, load_model, top
    from hybrid.perception.classifiers.scores import SUM_SLACK
    from hybrid.perception.classifiers.stored import StoredClassifier
    from hybrid.perception.observe import predict_images

    paths = find_images(images)
    classifier = load_model(model, annotations=annotations, min_score=min_score, **model_options)
    answers = predict_images(
        classifier, paths, required=named_files(images), jobs=jobs, scheduler=scheduler
    )
    # A function may have shown it only to the workers.
    totals = (sum(answer.values()) for answer in answers.values())
    several = classifier.multilabel or any(total > 1 + SUM_SLACK for total in totals)
    results, lines = [], []
    for path, answer in answers.items():
        label, probability = top(answer)
        given = {name: p for name, p in answer.items() if p >= LABELLED}
        result = {"image": str(path), "prediction": label, "probability": probability}
        results.append(result | {"labels": list(given), "scores": answer} if several else result)
        shown = given.items() if several else [(label, probability)]
        lines.append(f"{path}: {', '.join(f'{name} ({p:.1%})' for name, p in shown) or 'no class'}")
    if out:
        classes = dict.fromkeys(name for answer in answers.values() for name in answer)
        rows = (
            (path, name, answer[name])
            for path, answer in answers.items()
            for name in (classes if several else top(answer)[:1])
        )
        write_predictions(out, rows)
        lines = [f"Wrote {out}: {len(answers):,} predictions."]
    if isinstance(classifier, StoredClassifier):
        lines.append(f"These were read from {model}; no model was run.")
    show(results, "\n".join(lines), as_json)
