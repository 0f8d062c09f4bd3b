"""`hybrid correct`, and `hybrid allow` for a corrected model that comes from elsewhere."""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Json, Labels, RulesArgument, app, show
from hybrid.cli.edit import NewWords, Since, written
from hybrid.cli.explainer_options import Fit, with_explainer
from hybrid.errors import HybridError


@app.command()
@with_explainer
def correct(
    rules: RulesArgument,
    out: Annotated[
        Path | None, typer.Option(help="The folder for the corrected model."), outputs.FOLDER
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(help="A folder for the altered images, to train on elsewhere."),
        outputs.FOLDER,
    ] = None,
    since: Since = None,
    labels: Labels = None,
    fine_tune: Annotated[
        bool,
        typer.Option("--fine-tune", help="Teach the network the rules: it then needs no detector."),
    ] = False,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Fine-tune for so many steps, not until it settles.")
    ] = None,
    learning_rate: Annotated[
        float | None, typer.Option(min=1e-9, max=1, help="The rate of fine-tuning.")
    ] = None,
    new_word: NewWords = None,
    as_json: Json = False,
    *,
    fit: Fit,
) -> None:
    """Repair a model with a sentence, or make one that follows your rules."""
    from hybrid.explain import correction

    if out is None and export is None:
        raise HybridError("Give --out for the corrected model, or --export for the altered images.")
    places = [path.resolve() for path in (out, export) if path]
    if len(places) == 2 and any(map(Path.is_relative_to, places, places[::-1])):
        raise HybridError("--out and --export need folders of their own, neither inside the other.")
    edited, original = written(rules, since)
    explainer, document, lines = fit(labels, lazy=True), {}, []
    if export:
        count = correction.export_pairs(explainer, edited, export)
        document = {"export": str(export.absolute()), "exported": count}
        lines = [f"Wrote {count:,} images to {export}, in a folder for each class."]
    if out is None:
        show(document, lines[0], as_json)
        return
    result = correction.correct(
        explainer,
        edited,
        out,
        since=original,
        fine_tune=fine_tune,
        steps=steps,
        learning_rate=learning_rate,
        new_words=new_word or (),
    )
    show(result.to_json() | document, "\n".join([*lines, str(result)]), as_json)
    if result.problems:
        raise typer.Exit(1)


@app.command()
def allow(
    model: Annotated[Path, typer.Argument(help="A folder from `correct`.")],
    as_json: Json = False,
) -> None:
    """Let a corrected model from elsewhere run the Python code that it names."""
    from hybrid.explain.correction import consent
    from hybrid.explain.correction.storage import named_code

    specs = named_code(model)
    for spec in specs:
        consent.allow(spec)
    text = f"Allowed {' and '.join(specs)}." if specs else f"{model} runs no code."
    show({"allowed": specs}, text, as_json)
