"""hybrid generate"""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Json, Seed, app, show


@app.command()
def generate(
    name: Annotated[
        str,
        typer.Argument(
            metavar="SET", help="house, tower, left-of, or shapes (randomised, for a detector)."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The folder to write."), outputs.FOLDER],
    count: Annotated[int, typer.Option(help="The number of images.")] = 1000,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Draw a set of images, with their labels, annotations and scenes."""
    from hybrid.perception import generate as sets

    scenes = sets.generate(name, out, count, seed)
    objects = sum(len(scene.objects) for scene in scenes)
    labels = dict(sorted(Counter(scene.label for scene in scenes if scene.label).items()))
    tally = "".join(f", {number:,} {label}" for label, number in labels.items())
    show(
        {"out": str(out), "images": count, "objects": objects, "labels": labels},
        f"Wrote {out}: {count:,} images{tally}.",
        as_json,
    )
