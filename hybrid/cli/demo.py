"""`hybrid demo`."""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Json, app, show
from hybrid.errors import HybridError


@app.command()
def demo(
    out: Annotated[
        Path | None,
        typer.Option(help="Where its files go; by default under hybrid-demo/."),
        outputs.FOLDER,
    ] = None,
    edit: Annotated[
        bool, typer.Option("--edit", help="Fix a biased network by deleting one word.")
    ] = False,
    video: Annotated[
        bool, typer.Option("--video", help="Explain videos of a car parking.")
    ] = False,
    as_json: Json = False,
) -> None:
    """See why a network calls a picture a house."""
    if edit and video:
        raise HybridError("--edit and --video are two demos: run one at a time.")
    name = "edit" if edit else "video" if video else "house"
    out = out or Path("hybrid-demo", name)
    if edit:
        from hybrid.demos import story

        told = story.run(out)
        show(told.to_json(), str(told), as_json)
        return
    if video:
        from hybrid.demos import parking

        result = parking.run(out)
        documents = [explanation.to_json() for explanation in result.explanations]
        texts, pictures = list(map(str, result.explanations)), result.pictures
    else:
        from hybrid.demos import house

        explanations = house.run(out)
        documents = [explanation.to_json() for explanation in explanations]
        texts, pictures = list(map(str, explanations)), sorted(out.glob("*.png"))
    show(documents, "\n\n".join([*texts, f"Pictures: {', '.join(map(str, pictures))}"]), as_json)
