"""hybrid train classifier"""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Json, Seed, show, train


@train.command()
def classifier(
    labels: Annotated[Path, typer.Argument(help="A CSV of image,label, or class folders.")],
    out: Annotated[Path, typer.Option(help="The model folder to write."), outputs.FOLDER],
    arch: Annotated[
        str | None,
        typer.Option(
            help="small, or one of torchvision's or timm's. "
            "By default small for images of up to 128 pixels, and else resnet18."
        ),
    ] = None,
    weights: Annotated[
        str | None,
        typer.Option(
            help="Start from this checkpoint, model folder or hf:NAME, or from none. "
            "By default from ImageNet's, except for small."
        ),
    ] = None,
    size: Annotated[str | None, typer.Option(help="Resize images to this: 224, 320x240.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the images.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=0, help="AdamW's peak rate.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=2, help="Images in a step.")] = None,
    holdout: Annotated[float, typer.Option(help="The share kept out to measure accuracy.")] = 0.2,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train or fine-tune an image classifier."""
    from hybrid.perception.classifiers.training import train_classifier

    trained = train_classifier(
        labels,
        out,
        arch=arch,
        weights=weights,
        size=size,
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        holdout=holdout,
        seed=seed,
    )
    model = trained.classifier
    network = model.architecture.name if model.architecture else "network"
    text = (
        f"Wrote {out}: a {network} network, trained from {trained.start or 'random weights'} "
        f"on {trained.trained_on:,} images."
    )
    if trained.accuracy is not None:
        text += f"\nAccuracy on {trained.tested_on:,} unseen images: {trained.accuracy:.1%}."
    document = {
        "accuracy": trained.accuracy,
        "classes": model.classes,
        "arch": network,
        "weights": trained.start,
        "trained_on": trained.trained_on,
        "tested_on": trained.tested_on,
    }
    show(document, text, as_json)
