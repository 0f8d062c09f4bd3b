"""say, parse and export: rules in another notation."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hybrid.cli.app import Background, Json, Style, app, show
from hybrid.errors import HybridError
from hybrid.files import decode

if TYPE_CHECKING:
    from hybrid.logic.rules import Rules

Out = Annotated[Path | None, typer.Option(help="Also save them: .txt is English, .pl is LPAD.")]


@app.command()
def say(
    rules: Annotated[str, typer.Argument(help="A .pl or .txt file, or - to read LPAD.")],
    style: Style = "paper",
    background: Background = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Say rules in English."""
    program = _read(rules, background, english=False)
    document = _render(program, style, out)
    show(document, document["text"], as_json)


@app.command()
def parse(
    rules: Annotated[str, typer.Argument(help="A .txt or .pl file, or - to read English.")],
    style: Style = "paper",
    background: Background = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Turn English into LPAD clauses."""
    program = _read(rules, background, english=True)
    document = _render(program, style, out)
    show(document, document["lpad"], as_json)


def _read(rules: str, background: Path | None, *, english: bool) -> "Rules":
    from hybrid.logic.rules import Rules

    source = "<stdin>" if rules == "-" else rules
    if rules != "-":
        program = Rules.load(rules)
    else:
        text = decode(sys.stdin.buffer.read(), source)
        read = Rules.parse if english else Rules.from_lpad
        program = read(text, source=source)
    if not program:
        raise HybridError(f"{source}: there are no rules here.")
    return program.given(Rules.load(background) if background else None)


def _render(program: "Rules", style: str, out: Path | None) -> dict[str, str]:
    document = {"text": program.say(style), "lpad": program.lpad}
    if out:
        program.save(out, style)
    return document
