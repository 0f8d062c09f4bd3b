"""`hybrid repl`."""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli.app import Background, Labels, MinScore, app
from hybrid.scene import MIN_SCORE


@app.command()
def repl(
    scenes: Annotated[Path | None, typer.Argument(help="Scenes, annotations or videos.")] = None,
    rules: Annotated[Path | None, typer.Argument(help="English (.txt) or LPAD (.pl).")] = None,
    labels: Labels = None,
    background: Background = None,
    min_score: MinScore = MIN_SCORE,
) -> None:
    """Open SWI-Prolog with scenes and rules loaded."""
    from hybrid.cli.inputs import read_rules_and_scenes, read_scenes
    from hybrid.logic.repl import open_repl
    from hybrid.logic.rules import LPAD_SUFFIXES, Rules

    if scenes and not rules and scenes.suffix.lower() in (".txt", *LPAD_SUFFIXES):
        scenes, rules = None, scenes
    if not rules:
        rules, background = background, None
    if rules:
        program, loaded, _ = read_rules_and_scenes(
            str(rules), background, scenes, labels, min_score, usual_chains=True
        )
    else:
        program, loaded = Rules(), read_scenes(scenes, labels, min_score) if scenes else []
    open_repl(loaded, program)
