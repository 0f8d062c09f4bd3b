"""`hybrid repl`."""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli.app import Background, Labels, MinScore, app
from hybrid.scene import MIN_SCORE


@app.command()
def repl(
    scenes: Annotated[
        str | None,
        typer.Argument(help="Scenes, annotations, videos, or a Popper, Aleph or cplint problem."),
    ] = None,
    rules: Annotated[
        str | None, typer.Argument(help="English (.txt), LPAD (.pl) or a sentence.")
    ] = None,
    labels: Labels = None,
    background: Background = None,
    min_score: MinScore = MIN_SCORE,
) -> None:
    """Open SWI-Prolog with scenes and rules loaded."""
    from hybrid.cli.inputs import read_rules_and_scenes, read_scenes
    from hybrid.logic.problems import is_problem
    from hybrid.logic.repl import open_repl
    from hybrid.logic.rules import LPAD_SUFFIXES, Rules
    from hybrid.logic.written import names_file

    if scenes and not rules:
        is_rules_file = Path(scenes).suffix.lower() in (".txt", *LPAD_SUFFIXES)
        if (is_rules_file and not is_problem(scenes)) or not names_file(scenes):
            scenes, rules = None, scenes
    source = Path(scenes) if scenes else None
    if not rules:
        rules, background = background, None
    if rules:
        program, loaded, _ = read_rules_and_scenes(
            rules, background, source, labels, min_score, usual_chains=True
        )
    else:
        program, loaded = Rules(), read_scenes(source, labels, min_score) if source else []
    if source and is_problem(source) and not labels:
        open_repl([], program, source)
    open_repl(loaded, program)
