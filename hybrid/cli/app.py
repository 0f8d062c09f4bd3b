"""The command groups, the options that commands share, and how results are printed."""

import functools
import inspect
import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from hybrid.cli.outputs import guard
from hybrid.errors import HybridError
from hybrid.formats.columns import columns
from hybrid.formats.outputs import Output

Command = Callable[..., None]

_READ_TABLES = {"labels", "model", "predictions", "source", "folder", "scenes"}
"""A command with one of these parameters may read a table, and so takes --column."""
_Column = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ROLE=NAME",
        help="Say which column of a CSV is which: label=breed, image=fname, prediction=y_hat, "
        "video=camera. May repeat.",
    ),
]


class _Group(typer.Typer):
    """What every command needs is added here, so that none can forget it."""

    def command(self, *args: Any, **options: Any) -> Callable[[Any], Any]:
        register = super().command(*args, **options)
        return lambda command: register(_equipped(command))


def outputs_of(command: Command) -> dict[str, Output]:
    """The parameters that a command writes to, each with the kind that its annotation names."""
    return {
        name: mark
        for name, parameter in inspect.signature(command).parameters.items()
        for mark in getattr(parameter.annotation, "__metadata__", ())
        if isinstance(mark, Output)
    }


def _equipped(command: Command) -> Command:
    """`command`, with its outputs guarded, and with --column if it reads tables."""
    kinds = outputs_of(command)

    @functools.wraps(command)
    def run(*, column: list[str] | None = None, **arguments: Any) -> None:
        guard(kinds, arguments)
        with columns(**_column_names(column or [])):
            command(**arguments)

    parameters = dict(inspect.signature(command).parameters)
    if _READ_TABLES & parameters.keys():
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters["column"] = inspect.Parameter(
            "column", keyword, default=None, annotation=_Column
        )
    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


def _column_names(pairs: list[str]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for pair in pairs:
        role, equals, name = pair.partition("=")
        if not equals:
            raise HybridError(f"--column {pair}: write ROLE=NAME, such as label={pair}.")
        names[role.strip().lower()].append(name.strip())
    return names


def group(help: str) -> typer.Typer:
    """A group of commands. Plain help keeps Rich, which is slow to import, out of start-up."""
    return _Group(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


app = group("Explain a vision model in English, and fix it by editing the sentence.")
train = group("Train a classifier or a detector.")
app.add_typer(train, name="train")

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed for everything random.")]
MinScore = Annotated[
    float, typer.Option(min=0, max=1, help="Leave out detections that score less.")
]
Style = Annotated[str, typer.Option(help="The English: plain, paper, explicit or brief.")]
Labels = Annotated[
    Path | None, typer.Option(help="True labels: a CSV of image,label, or class folders.")
]
Background = Annotated[
    str | None,
    typer.Option(
        metavar="RULES", help="A file or sentences that define your own types and relations."
    ),
]
RulesArgument = Annotated[
    str, typer.Argument(help="English (.txt), LPAD (.pl), a sentence, or - to read either.")
]
Relations = Annotated[str | None, typer.Option(help='Use only these relations: "on,left_of".')]
ModelSpec = Annotated[
    str,
    typer.Option(
        "--model",
        help="A model folder, file.py:name, a CSV of predictions, a checkpoint with --arch, "
        "torchvision:NAME, hf:NAME or an ONNX file.",
    ),
]
DetectorSpec = Annotated[
    str | None,
    typer.Option(
        "--detector",
        help="shapes, a detector folder, a Detectron2 model-zoo name, hf:NAME or file.py:name.",
    ),
]
LookFor = Annotated[
    str | None, typer.Option(help='Detect these things with no training: "wheel, door, person".')
]
Annotations = Annotated[
    Path | None, typer.Option(help="Annotations or a scene file, in place of a detector.")
]


def relation_names(given: str | None) -> list[str] | None:
    """The names in --relations, or None for every relation."""
    return None if given is None else given.replace(",", " ").split()


def show(document: Any, text: str, as_json: bool) -> None:
    """Print a command's result, for a program or for a person."""
    print(json.dumps(document, allow_nan=False) if as_json else text)
