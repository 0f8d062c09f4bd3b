"""The options that describe an Explainer, for every command that needs one."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hybrid.cli.app import (
    Annotations,
    Background,
    DetectorSpec,
    LookFor,
    MinScore,
    ModelSpec,
    Relations,
    Seed,
    Style,
    relation_names,
)
from hybrid.cli.model_options import Jobs, ModelKeywords, Scheduler, with_model_options
from hybrid.errors import HybridError
from hybrid.scene import MIN_SCORE

if TYPE_CHECKING:
    from hybrid.explain.explainer import Explainer

Fit = Callable[..., "Explainer"]
"""Makes the Explainer and fits it; it takes `labels`, `lazy`, and further keywords for Explainer.

With `optional`, it does without --reference.
"""


def _fitter(
    *,
    model: ModelSpec,
    reference: Annotated[
        Path | None, typer.Option(help="A folder of images like the model's input.")
    ] = None,
    detector: DetectorSpec = None,
    look_for: LookFor = None,
    annotations: Annotations = None,
    words: Annotated[
        str | None,
        typer.Option(help='More names for discovered regions: "solder, via", or a file.'),
    ] = None,
    min_score: MinScore = MIN_SCORE,
    relations: Relations = None,
    background: Background = None,
    style: Style = "plain",
    seed: Seed = 0,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    model_options: ModelKeywords,
) -> Fit:
    def fit(
        labels: Path | None = None, *, lazy: bool = False, optional: bool = False, **more: Any
    ) -> "Explainer":
        from hybrid.explain.explainer import Explainer
        from hybrid.formats.images import find_images

        if reference is None and not optional:
            raise HybridError("Give --reference: a folder of images like the model's input.")
        images = reference and find_images(reference)
        explainer = Explainer(
            model,
            detector,
            annotations=annotations,
            look_for=look_for,
            words=words or (),
            min_score=min_score,
            relations=relation_names(relations),
            background=background,
            style=style,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            **model_options,
            **more,
        )
        return explainer.fit(images, labels, lazy=lazy) if images else explainer

    return fit


def with_explainer(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --model, --reference and the rest, which it receives as `fit`.

    It goes under `@app.command()`, on a function that ends `*, fit: Fit`.
    """
    shared = inspect.signature(_fitter).parameters

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        fit = _fitter(**{name: arguments.pop(name) for name in shared})
        command(**arguments, fit=fit)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "fit"]
    own = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in own]
    *_, options = shared.values()
    parameters = [*(p for p in shared.values() if p is not options), *own, options]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return with_model_options(run)
