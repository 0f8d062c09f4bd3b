"""`hybrid learn`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from hybrid.cli import outputs
from hybrid.cli.app import (
    Background,
    Json,
    Labels,
    MinScore,
    Relations,
    Style,
    app,
    relation_names,
    show,
)
from hybrid.errors import HybridError
from hybrid.logic.written import load_rules
from hybrid.scene import MIN_SCORE


@app.command()
def learn(
    scenes: Annotated[
        Path,
        typer.Argument(
            help="A scene file, annotations, a video folder, or a Popper, Aleph or cplint problem."
        ),
    ],
    labels: Labels = None,
    target: Annotated[str | None, typer.Option(help="Learn rules for this class alone.")] = None,
    fold: Annotated[str | None, typer.Option(help="Learn from this one of cplint's folds.")] = None,
    every_class: Annotated[
        bool, typer.Option("--every-class", help="Learn rules for the Otherwise class too.")
    ] = False,
    conditions: Annotated[
        str | None,
        typer.Option(
            help="Only these kinds of condition, with commas: type, untyped, colour, property, "
            "count, position, relation, size, share, quality, measure."
        ),
    ] = None,
    relations: Relations = None,
    background: Background = None,
    negation: Annotated[
        bool, typer.Option(help="Whether rules may say what a scene does not contain.")
    ] = True,
    max_rules: Annotated[int, typer.Option(min=1, help="The most rules for one class.")] = 5,
    time_budget: Annotated[
        float, typer.Option(min=0, help="Seconds after which to return the best rules so far.")
    ] = 600,
    style: Style = "plain",
    out: Annotated[
        Path | None,
        typer.Option(help="Save the rules: LPAD in a .pl file, else English."),
        outputs.RULES,
    ] = None,
    min_score: MinScore = MIN_SCORE,
    as_json: Json = False,
) -> None:
    """Learn rules that give scenes their labels."""
    # Start-up is no part of `seconds`.
    import charset_normalizer  # noqa: F401

    import hybrid.perception.sources  # noqa: F401
    from hybrid.cli.inputs import is_video_folder, read_scenes
    from hybrid.logic import learning
    from hybrid.logic.problems import is_problem, read_problem
    from hybrid.logic.rules import Rules
    from hybrid.logic.vocabulary import Vocabulary
    from hybrid.notes import note

    Rules().say(style)  # Refuses an unknown style before the work, not after it.
    concepts = load_rules(background)
    learning.start()
    started = time.perf_counter()
    problem = read_problem(scenes, fold=fold) if is_problem(scenes) else None
    if problem and (labels or concepts):
        raise HybridError(f"{scenes} has its own labels and background, and takes no others.")
    if fold and not problem:
        raise HybridError(f"{scenes} is not a cplint program, so it has no folds.")
    options: dict[str, Any] = {
        "target": target,
        "every_class": every_class,
        "negation": negation,
        "max_rules": max_rules,
        "time_budget": time_budget,
    }
    if is_video_folder(scenes) and (relations, conditions, concepts) == (None, None, None):
        from hybrid.video import learn_rules

        loaded = []
        learned = learn_rules(scenes, labels=labels, **options)
    else:
        loaded = problem.scenes if problem else read_scenes(scenes, labels, min_score)
        options["conditions"] = relation_names(conditions)
        options["relations"] = relation_names(relations)
        try:
            learned = learning.learn(loaded, background=concepts, **options)
        except HybridError as error:
            raise HybridError(f"{scenes}: {error}") from error
    seconds = time.perf_counter() - started

    rules = problem.with_types(learned.rules) if problem else learned.rules
    if out:
        rules.save(out, style)
    if learned.cut_short:
        note(f"the budget of {time_budget:g} s ran out. These are the best rules so far.")
    elif not rules.classes:
        note("no rule does better than chance on these scenes.")
    document = {
        "text": rules.say(style),
        "lpad": rules.lpad,
        "training_accuracy": learned.training_accuracy,
        "cut_short": learned.cut_short,
        "seconds": seconds,
    }
    summary = f"Training accuracy: {learned.training_accuracy:.1%}. Learned in {seconds:.2f} s."
    if problem:
        document["clauses"] = problem.clauses(learned.rules)
    # A saved text must parse with no scenes at hand, but a reader is spared its quotes.
    known = None if as_json or not loaded else Vocabulary.of(loaded, background=concepts)
    shown = [rules.knowing(known).say(style), str(document.get("clauses", "")).strip(), summary]
    show(document, "\n\n".join(filter(None, shown)), as_json)
