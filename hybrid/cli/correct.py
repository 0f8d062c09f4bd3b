"""`hybrid correct`, and `hybrid allow` for a corrected model that comes from elsewhere."""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli.app import Json, Labels, app, show
from hybrid.cli.edit import NewWords, RulesFile, Since, written
from hybrid.cli.explainer_options import Fit, with_explainer


@app.command()
@with_explainer
def correct(
    rules: RulesFile,
    out: Annotated[Path, typer.Option(help="The folder for the corrected model.")],
    since: Since = None,
    labels: Labels = None,
    fine_tune: Annotated[
        bool, typer.Option("--fine-tune", help="Teach the network, so that it needs no detector.")
    ] = False,
    steps: Annotated[int | None, typer.Option(min=1, help="Steps of fine-tuning.")] = None,
    learning_rate: Annotated[
        float | None, typer.Option(min=1e-9, max=1, help="The rate of fine-tuning.")
    ] = None,
    new_word: NewWords = None,
    as_json: Json = False,
    *,
    fit: Fit,
) -> None:
    """Make a new model that follows your rules."""
    from hybrid.explain import correction
    from hybrid.perception.classifiers.folder import check_out

    edited, original = written(rules, since)
    check_out(out)
    result = correction.correct(
        fit(labels),
        edited,
        out,
        since=original,
        fine_tune=fine_tune,
        steps=steps,
        learning_rate=learning_rate,
        new_words=new_word or (),
    )
    show(result.to_json(), str(result), as_json)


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
