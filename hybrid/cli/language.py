"""say, parse and export: rules in another notation."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hybrid.cli import outputs
from hybrid.cli.app import Background, Json, MinScore, RulesArgument, Style, app, show
from hybrid.cli.inputs import read_rules_and_scenes
from hybrid.files import write_text
from hybrid.logic.written import RulesText, load_rules
from hybrid.scene import MIN_SCORE

if TYPE_CHECKING:
    from hybrid.logic.rules import Rules

Out = Annotated[
    Path | None, typer.Option(help="Also save them: .txt is English, .pl is LPAD."), outputs.RULES
]


@app.command()
def say(
    rules: RulesArgument,
    style: Style = "plain",
    background: Background = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Say rules in English."""
    program = _read(rules, background)
    document = _render(program, style, out)
    show(document, document["text"], as_json)


@app.command()
def parse(
    rules: RulesArgument,
    style: Style = "plain",
    background: Background = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Turn English into LPAD clauses."""
    program = _read(rules, background)
    document = _render(program, style, out)
    show(document, document["lpad"], as_json)


@app.command()
def export(
    rules: RulesArgument,
    scenes: Annotated[
        Path | None, typer.Argument(help="Scenes whose facts go into the program.")
    ] = None,
    to: Annotated[str, typer.Option(help="problog or cplint.")] = "problog",
    background: Background = None,
    uncertain: Annotated[
        bool, typer.Option("--uncertain", help="Make detection scores the facts' probabilities.")
    ] = False,
    min_score: MinScore = MIN_SCORE,
    out: Annotated[
        Path | None, typer.Option(help="Save the program here."), outputs.PROGRAM
    ] = None,
    as_json: Json = False,
) -> None:
    """Write rules as a ProbLog or cplint program that gives the same numbers."""
    from hybrid.logic import problog

    program, loaded, _ = read_rules_and_scenes(rules, background, scenes, None, min_score)
    text = problog.export(program, to, loaded, uncertain=uncertain)
    if out:
        write_text(out, text)
    show({"program": text}, f"Wrote {out}." if out else text.rstrip(), as_json)


def _read(rules: str, background: str | None) -> "Rules":
    return RulesText.of(rules).rules().given(load_rules(background))


def _render(program: "Rules", style: str, out: Path | None) -> dict[str, str]:
    document = {"text": program.say(style), "lpad": program.lpad}
    if out:
        program.save(out, style)
    return document
