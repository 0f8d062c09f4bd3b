"""`hybrid explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Json, app, show
from hybrid.cli.explainer_options import Fit, with_explainer

if TYPE_CHECKING:
    from hybrid.explain.explanation import Explanation


@app.command()
@with_explainer
def explain(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Files or folders.")],
    picture: Annotated[
        Path | None,
        typer.Option(help="Save the outlined picture: to a file, or for many images a folder."),
        outputs.PICTURES,
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Write a report."), outputs.REPORT
    ] = None,
    label: Annotated[
        str | None,
        typer.Option("--class", help="Ask why not this class, or about one label of several."),
    ] = None,
    interventions: Annotated[
        bool, typer.Option(help="Test each condition on the model, by altering the image.")
    ] = True,
    samples: Annotated[int, typer.Option(help="Reference images to learn each rule from.")] = 300,
    positives: Annotated[
        str,
        typer.Option(
            help="What makes a sample positive: the same class, or at least the same probability."
        ),
    ] = "class",
    as_json: Json = False,
    *,
    fit: Fit,
) -> None:
    """Say why a model gives each image its class."""
    from hybrid.formats.images import find_images

    find_images(images)  # A missing image should not wait for the reference set.
    explainer = fit(optional=True, lazy=True, samples=samples, positives=positives)
    explanations = explainer.explain_all(images, label, interventions=interventions)
    if report:
        from hybrid.web.reports import write_explanations

        write_explanations(report, explanations)
    if picture:
        _save_pictures(explanations, picture)
    show([e.to_json() for e in explanations], "\n\n".join(map(str, explanations)), as_json)


def _save_pictures(explanations: "list[Explanation]", out: Path) -> None:
    from hybrid.errors import HybridError
    from hybrid.formats.images import scene_ids
    from hybrid.formats.names import is_image_name
    from hybrid.progress import track

    sources = [Path(str(explanation.image)) for explanation in explanations]
    if len(explanations) == 1 and out.suffix and not out.is_dir():
        targets = [out]
    elif is_image_name(out.name) and not out.is_dir():
        raise HybridError(f"{out}: for {len(explanations):,} images, --picture names a folder.")
    else:
        targets = [out / f"{name.replace('/', '-')}.explained.png" for name in scene_ids(sources)]
    for explanation, target in zip(track(explanations, "Drawing"), targets, strict=True):
        explanation.save(target)
