"""Fetching and loading Hugging Face models: their weights, and none of their code."""

import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError, require
from hybrid.notes import some
from hybrid.progress import QUIET_SECONDS

SETTINGS = ("*.json", "*.txt")
WEIGHTS = ("*.safetensors", "pytorch_model*.bin")
"""In order of preference. The second is read as any checkpoint is, as weights only."""


@contextmanager
def quiet() -> Iterator[None]:
    """Keep the libraries' advice to programmers from users."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sys.stderr):
            yield
    finally:
        logging.disable(before)


@contextmanager
def attempt(spec: str, action: str, advice: str = "") -> Iterator[None]:
    """A quiet block whose failure is one message, such as "cannot load this model"."""
    try:
        with quiet():
            yield
    except HybridError:
        raise
    except Exception as error:  # The network, the hub and each architecture have their own kinds.
        cause = str(error).strip().partition("\n")[0][:300].rstrip(".") or type(error).__name__
        raise HybridError(f"{spec}: cannot {action} this model: {cause}.{advice}") from error


def model_folder(name: str) -> Path:
    """The folder `name`, or else that model's files from the hub, in a folder named by commit."""
    for weights in WEIGHTS:
        local = name and Path(name).is_dir()
        folder = Path(name).resolve() if local else download(name, [*SETTINGS, weights])
        if any(folder.glob(weights)):
            return folder
    raise HybridError(f"hf:{name}: it has no weights, as {' or '.join(WEIGHTS)}.")


def load_pretrained(spec: str, folder: Path, model: str, processor: str) -> tuple[Any, Any]:
    """A model, with every weight from its file, and its processor, by their Auto classes' names."""
    safely = {"trust_remote_code": False, "local_files_only": True}
    with attempt(spec, "load"):
        transformers = require("transformers", "hf", "A Hugging Face model")
        transformers.logging.disable_progress_bar()
        network, report = getattr(transformers, model).from_pretrained(
            folder, weights_only=True, output_loading_info=True, **safely
        )
        if missing := [key for key in sorted(report["missing_keys"]) if "num_batches" not in key]:
            raise HybridError(
                f"{spec}: its weights lack {some(missing)}, which would be left random."
            )
        if not any(folder.glob("*processor_config.json")):
            raise HybridError(
                f"{spec}: it does not state its preprocessing. "
                "Save that too, with processor.save_pretrained(folder)."
            )
        prepare = getattr(transformers, processor).from_pretrained(folder, **safely)
    # transformers 5 keeps the file's precision, and half of it is slow on a CPU.
    return network.float().eval(), prepare


def download(
    name: str, patterns: Sequence[str], *, revision: str | None = None, advice: str = ""
) -> Path:
    """The folder in the hub's cache with those of a model's files that fit `patterns`."""
    hub = require("huggingface_hub", "hf", "A Hugging Face model")

    from huggingface_hub.utils import tqdm

    class LateBar(tqdm):
        """Shows nothing for a model that is already here."""

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"delay": QUIET_SECONDS})

    # A star also matches a slash, and Trainer uploads each of its checkpoints in a subfolder.
    wanted = {"allow_patterns": list(patterns), "ignore_patterns": "*/*"}
    with attempt(f"hf:{name}", "download", advice):
        return Path(hub.snapshot_download(name, revision=revision, tqdm_class=LateBar, **wanted))
