"""Model folders: a JSON description, and what its `kind` says is beside it."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from hybrid.errors import HybridError
from hybrid.files import StrPath, read_text
from hybrid.formats.outputs import check_replaceable
from hybrid.perception.classifiers.base import Classifier
from hybrid.perception.classifiers.options import ModelOptions
from hybrid.perception.classifiers.preprocessing import Preprocessing
from hybrid.perception.folders import replacing, write_description

if TYPE_CHECKING:
    from hybrid.perception.classifiers.network import NetworkClassifier

DESCRIPTION = "model.json"
WEIGHTS = "model.safetensors"
FORMATS = (1, 2)
FOLDER_KINDS = {
    "network": "hybrid.perception.classifiers.folder:load_network",
    "corrected": "hybrid.explain.correction.storage:load_corrected",
}
"""Where each kind's `FolderLoader` is. It is named, as it may lie in a layer above this one."""
_KIND = "a model folder"

FolderLoader = Callable[[Path, dict[str, Any], ModelOptions], Classifier]
"""From a folder, its description and the user's options to a classifier."""


class _Reading(msgspec.Struct):
    outputs: Literal["logits", "probabilities"] | None = None
    multilabel: bool | None = None
    scores: str | None = None


def check_out(out: StrPath) -> None:
    """Refuse, before any long work, a path that a model folder must not replace."""
    check_replaceable(out, DESCRIPTION, _KIND)


def save_model(classifier: "NetworkClassifier", out: StrPath, **extra: Any) -> None:
    """Write a network as a model folder, atomically; `extra` goes into its description."""
    from safetensors.torch import save

    state = classifier.network.state_dict()
    with replacing(out, DESCRIPTION, _KIND) as folder:
        (folder / WEIGHTS).write_bytes(
            save({k: t.cpu().contiguous().clone() for k, t in state.items()})
        )
        fields = {
            "kind": "network",
            "architecture": classifier.architecture if classifier.known_code else None,
            "classes": classifier.classes,
            "outputs": classifier.outputs,
            "multilabel": classifier.multilabel,
            "scores": classifier.scores,
            "preprocessing": classifier.preprocessing,
        }
        write_description(folder / DESCRIPTION, msgspec.to_builtins(fields) | extra)


def read_description(folder: Path) -> dict[str, Any]:
    """A model folder's description, of a format and kind that we can load."""
    path = folder / DESCRIPTION
    if not path.is_file():
        raise HybridError(f"{folder}: this is not a model folder: it has no {DESCRIPTION}.")
    try:
        description = json.loads(read_text(path))
        version, kind = description["format"], str(description["kind"])
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise HybridError(f"{path}: this is not a description that Hybrid wrote.") from error
    if version not in FORMATS:
        raise HybridError(
            f"{path}: its format is {version}, and this Hybrid reads those up to {FORMATS[-1]}."
        )
    if kind not in FOLDER_KINDS:
        raise HybridError(f'{path}: this Hybrid cannot load a model of the kind "{kind}".')
    return description


def load_network(
    folder: Path, description: dict[str, Any], options: ModelOptions
) -> "NetworkClassifier":
    """The network that `save_model` wrote."""
    from hybrid.perception.classifiers import architectures, checkpoints, network, saved

    options.refuse(("state", "transform_input"), f"{folder} holds one finished network")
    try:
        stored = msgspec.convert(description["architecture"], architectures.Architecture | None)
        preprocessing = msgspec.convert(description["preprocessing"], Preprocessing)
        classes = msgspec.convert(description["classes"], tuple[str, ...] | None)
        reading = msgspec.convert(description, _Reading)
    except (KeyError, msgspec.ValidationError) as error:
        raise HybridError(f"{folder / DESCRIPTION}: it is damaged: {error}.") from error
    # Only the user may name code to run; a folder, which may come from anyone, may not.
    if stored and stored.library != "code" and stored.library in architectures.BUILDERS:
        options.refuse(("arch",), f"{folder} names its own architecture")
        architecture = stored
    elif options.arch:
        architecture = architectures.named_architecture(options.arch)
    else:
        raise HybridError(
            f"{folder}: its network is your own design. Pass --arch file.py:name, which makes it."
        )
    weights = saved.read_checkpoint(folder / WEIGHTS)
    unsaid = {
        k: v for k, v in msgspec.structs.asdict(reading).items() if getattr(options, k) is None
    }
    module, _ = checkpoints.restore(architecture, weights, folder / WEIGHTS)
    return network.NetworkClassifier(
        module,
        preprocessing.adjusted(options),
        options.classes or classes,
        name=str(folder),
        architecture=architecture,
        options=replace(options, **unsaid),
    )
