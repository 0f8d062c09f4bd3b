"""`hybrid serve`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Json, Labels, app, show
from hybrid.cli.edit import NewWords
from hybrid.cli.explainer_options import Fit, with_explainer


@app.command()
@with_explainer
def serve(
    images: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[IMAGE]...", help="Images to show besides the reference set."),
    ] = None,
    labels: Labels = None,
    out: Annotated[
        Path,
        typer.Option(help="The folder for your draft and for the models that you save."),
        outputs.WORKSPACE,
    ] = Path("hybrid-edits"),
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes a free one.")
    ] = 8765,
    new_word: NewWords = None,
    as_json: Json = False,
    *,
    fit: Fit,
) -> None:
    """Read and edit a model's explanations in the browser, and save the corrected model."""
    from hybrid.formats.images import find_images
    from hybrid.notes import note, some
    from hybrid.web import server
    from hybrid.web.workshop import Workshop

    # A missing image or a busy port should not wait for the reference set.
    find_images(images or [])
    with server.listen(port) as listener:
        workshop = Workshop(fit(labels), out, images or (), new_word or ())
        if begun := [reading.name for reading in workshop.outcome().readings]:
            note(f"{out} has your earlier rules for {some(begun)}. To start anew, change --out.")
        url = server.address(listener)
        text = f"The editor is at {url}\nYour edits are kept in {out}. Press Ctrl-C to stop."
        show({"url": url, "out": str(out)}, text, as_json)
        sys.stdout.flush()
        server.serve(workshop, listener)
