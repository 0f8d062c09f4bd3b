"""`hybrid serve`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Json, Labels, app, show
from hybrid.cli.edit import NewWords
from hybrid.cli.explainer_options import Fit, with_explainer
from hybrid.errors import HybridError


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
    """See in the browser what a model looks at, and repair it."""
    from hybrid.formats.images import find_images
    from hybrid.notes import note, some
    from hybrid.web import server
    from hybrid.web.session import Session

    # A missing file or a busy port should not wait for the reference set.
    find_images(images or [])
    if labels and not labels.exists():
        raise HybridError(f"{labels}: no such file or folder.")
    with server.listen(port) as listener:
        session = Session(lambda: fit(lazy=True), out, images or (), new_word or (), labels)
        sheets = session.drafts.read().sheets
        if begun := [name or "every class" for name, sheet in sheets.items() if sheet.text]:
            note(f"{out} has your earlier rules for {some(begun)}. To start anew, change --out.")
        url = server.address(listener)
        text = f"The editor is at {url}\nYour edits are kept in {out}. Press Ctrl-C to stop."
        show({"url": url, "out": str(out)}, text, as_json)
        sys.stdout.flush()
        server.serve(session, listener)
