"""hybrid predict"""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli.app import Annotations, Json, MinScore, ModelSpec, app, show
from hybrid.cli.model_options import (
    Jobs,
    ModelKeywords,
    Scheduler,
    load_classifier,
    named_files,
    with_model_options,
)
from hybrid.files import refuse_overwriting, refuse_replacing
from hybrid.scene import MIN_SCORE


@app.command()
@with_model_options
def predict(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Files or folders.")],
    model: ModelSpec,
    annotations: Annotations = None,
    out: Annotated[
        Path | None, typer.Option(help="Write a CSV, which serves as --model or --labels.")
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
    from hybrid.formats.predictions import HEADER, write_predictions
    from hybrid.perception.classifiers import top
    from hybrid.perception.classifiers.stored import StoredClassifier
    from hybrid.perception.observe import predict_images

    refuse_replacing(out, model, annotations, *images)
    refuse_overwriting(out, ",".join(HEADER) + "\n", "a file of predictions")
    paths = find_images(images)
    classifier = load_classifier(
        model, annotations=annotations, min_score=min_score, **model_options
    )
    answers = predict_images(
        classifier, paths, required=named_files(images), jobs=jobs, scheduler=scheduler
    )
    rows = [(str(path), *top(answer)) for path, answer in answers.items()]
    if out:
        write_predictions(out, rows)
        lines = [f"Wrote {out}: {len(rows):,} predictions."]
    else:
        lines = [f"{image}: {label} ({probability:.1%})" for image, label, probability in rows]
    if isinstance(classifier, StoredClassifier):
        lines.append(f"These were read from {model}; no model was run.")
    keys = ("image", "prediction", "probability")
    show([dict(zip(keys, row, strict=True)) for row in rows], "\n".join(lines), as_json)
