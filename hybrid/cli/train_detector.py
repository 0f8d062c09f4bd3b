"""hybrid train detector"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Json, Seed, show, train


@train.command()
def detector(
    source: Annotated[Path, typer.Argument(help="An annotation file or folder, in any format.")],
    out: Annotated[
        Path, typer.Option(help="The folder to write, which --detector then takes."), outputs.FOLDER
    ],
    images: Annotated[
        Path | None, typer.Option(help="The images, if they are not near the annotations.")
    ] = None,
    architecture: Annotated[
        str | None,
        typer.Option(
            "--arch", help="flat for drawings, resnet18 for photographs. By default, as they look."
        ),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="Batches to train on. By default, more for more images.")
    ] = None,
    size: Annotated[
        int | None, typer.Option(help="The longer side at which the network sees an image.")
    ] = None,
    flip: Annotated[
        bool, typer.Option("--flip", help="Also train on mirror images, if no type tells sides.")
    ] = False,
    backbone: Annotated[
        Path | None, typer.Option(help="A ResNet-18's safetensors file, in place of a download.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train a Mask R-CNN on annotated images, and score it on some that are kept aside."""
    from hybrid.perception.detectors.training import train_detector

    made = train_detector(
        source,
        out,
        images=images,
        architecture=architecture,
        steps=steps,
        size=size,
        flip=flip,
        backbone=backbone,
        seed=seed,
    )
    score = "not measured, for lack of objects" if made.ap50 is None else f"{made.ap50:.1%}"
    lines = [
        f"Wrote {out}: a {made.architecture} detector, trained on {made.trained_on:,} images.",
        f"Types: {', '.join(made.classes)}.",
        f"AP50 on {made.held_out:,} images kept aside: {score}.",
    ]
    if made.missing_images:
        lines.append(f"Left out {made.missing_images:,} annotated images that were not found.")
    show({"out": str(out), **asdict(made)}, "\n".join(lines), as_json)
