"""`hybrid audit`."""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Json, Labels, app, show
from hybrid.cli.explainer_options import Fit, with_explainer


@app.command()
@with_explainer
def audit(
    labels: Labels = None,
    report: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Write a report."), outputs.REPORT
    ] = None,
    label: Annotated[
        str | None, typer.Option("--class", help="The label to audit, of a multi-label model.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the audit, for --against."),
        outputs.AUDIT,
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Exit with 1 if the model is worse than in this audit."),
    ] = None,
    tolerance: Annotated[
        float, typer.Option(min=0, max=1, help="How far a rate may worsen, beyond its interval.")
    ] = 0.02,
    as_json: Json = False,
    *,
    fit: Fit,
) -> None:
    """Describe a whole model in a few rules, and find its shortcuts and errors."""
    from hybrid.explain.audit.regression import read_audit
    from hybrid.notes import note

    # A bad file should not wait for the reference set.
    baseline = read_audit(against) if against else None
    result = fit(labels, lazy=True).audit(label)
    comparison = result.against(baseline, tolerance) if baseline else None
    failed = comparison is not None and not comparison.passed
    if report:
        from hybrid.web.reports import write_audit

        write_audit(report, result)
    if save and failed and against and save.resolve() == against.resolve():
        note(f"{save} is kept as it was, since this model is worse.")
    elif save:
        result.save(save)
    document, text = result.to_json(), str(result)
    if comparison:
        document, text = document | comparison.to_json(), f"{text}\n\n{comparison}"
    show(document, text, as_json)
    if failed:
        raise typer.Exit(1)
