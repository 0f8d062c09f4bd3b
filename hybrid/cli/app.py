"""The command groups, the options that commands share, and how results are printed."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer


def group(help: str) -> typer.Typer:
    """A group of commands. Plain help keeps Rich, which is slow to import, out of start-up."""
    return typer.Typer(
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
Style = Annotated[str, typer.Option(help="The English: paper, explicit or brief.")]
Labels = Annotated[
    Path | None, typer.Option(help="True labels: a CSV of image,label, or class folders.")
]
Background = Annotated[
    Path | None, typer.Option(help="Rules that define your own types and relations.")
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
