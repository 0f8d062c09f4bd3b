"""The options that go with --model, and those that spread work, for every command that has them."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

Jobs = Annotated[int, typer.Option(help="Processes to work in; -1 is one on each core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on the Dask cluster at this address.")
]

ModelKeywords = dict[str, Any]
"""Keywords for `load_model` and `Explainer`."""

_OPTIONS: dict[str, tuple[Any, str]] = {
    "arch": (str, "A checkpoint's architecture: torchvision's or timm's, or file.py:name."),
    "classes": (str, 'The classes in the order of the outputs: "cat,dog", or a file of them.'),
    "size": (str, "The size that the model takes: 224, or 320x240."),
    "resize": (int, "Make the shorter side this long, and cut --size from the centre."),
    "mean": (str, "Subtract this from pixels scaled to 0..1: 0.485,0.456,0.406."),
    "std": (str, "Then divide by this: 0.229,0.224,0.225."),
    "outputs": (str, "logits or probabilities, should we mistake one for the other."),
    "multilabel": (bool, "An image may have several classes: each logit gets its own sigmoid."),
    "scores": (str, "Of several outputs, the name or position of the one with the class scores."),
    "bits": (str, "The bits in use in 16-bit images, such as 12; or stored, for their own values."),
    "state": (str, "Of several networks in a checkpoint, the one to run: state_dict, say."),
    "transform_input": (bool, "torchvision's setting of that name, for Inception and GoogLeNet."),
}


Command = Callable[..., None]


def option_group(
    keyword: str, options: Mapping[str, tuple[Any, str]]
) -> Callable[[Command], Command]:
    """A decorator that gives a command `options`, each a type and its help or a whole annotation.

    It goes under `@app.command()`, on a function that ends `*, KEYWORD: dict`, which receives
    those that were given.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            given = {name: value for name in options if (value := arguments.pop(name)) is not None}
            command(**arguments, **{keyword: given})

        parameters = dict(inspect.signature(command).parameters)
        del parameters[keyword]
        for name, (kind, text) in options.items():
            option = Annotated[kind | None, typer.Option(help=text)] if text else kind
            parameters[name] = inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option
            )
        run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
        run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
        return run

    return decorate


with_model_options = option_group("model_options", _OPTIONS)
"""Gives a command --arch, --classes and the rest."""


def named_files(paths: list[Path]) -> set[Path]:
    """The images that the user named one by one. Unlike a folder's, each must be usable."""
    return {path for path in paths if not path.is_dir()}
