"""The options that go with --model, and those that spread work, for every command that has them."""

import functools
import inspect
from collections.abc import Callable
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


def with_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --arch, --classes and the rest, which it receives as `model_options`.

    It goes under `@app.command()`, on a function that ends `*, model_options: ModelKeywords`.
    """

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(name)) is not None}
        command(**arguments, model_options=given)

    parameters = dict(inspect.signature(command).parameters)
    del parameters["model_options"]
    for name, (kind, text) in _OPTIONS.items():
        option = Annotated[kind | None, typer.Option(help=text)]  # type: ignore[valid-type]
        parameters[name] = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option
        )
    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


def named_files(paths: list[Path]) -> set[Path]:
    """The images that the user named one by one. Unlike a folder's, each must be usable."""
    return {path for path in paths if not path.is_dir()}
