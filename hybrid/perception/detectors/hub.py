"""Fetching and loading Hugging Face models: safetensors only, and none of their code."""

import hashlib
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError, require
from hybrid.progress import QUIET_SECONDS

_FILES = ("*.json", "*.txt", "*.safetensors")


@contextmanager
def quiet() -> Iterator[None]:
    """Keep the libraries' advice to programmers from users."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)


def model_folder(name: str) -> Path:
    """The folder `name`, or else that model's files from the hub, in a folder named by commit."""
    folder = Path(name).resolve() if name and Path(name).is_dir() else _download(name)
    if not any(folder.glob("*.safetensors")):
        raise HybridError(f"hf:{name}: it has no safetensors weights, and others can run code.")
    return folder


def _download(name: str) -> Path:
    hub = require("huggingface_hub", "hf", "A model from Hugging Face")

    from huggingface_hub.utils import tqdm

    class LateBar(tqdm):
        """Shows nothing for a model that is already here."""

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"delay": QUIET_SECONDS})

    try:
        with quiet():
            return Path(hub.snapshot_download(name, allow_patterns=[*_FILES], tqdm_class=LateBar))
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise HybridError(f"hf:{name}: cannot download this model. {_gist(error)}") from error


def folder_key(folder: Path) -> str:
    """A hash of the files that make up a model."""
    digests = []
    for path in sorted(path for pattern in _FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return " ".join(digests)


def load_pretrained(spec: str, folder: Path, model: str, processor: str) -> tuple[Any, Any]:
    """A model, with every weight from its file, and its processor, by their Auto classes' names."""
    from hybrid.perception.device import best_device

    safely = {"trust_remote_code": False, "local_files_only": True}
    with quiet():
        transformers = require("transformers", "hf", "A model from Hugging Face")
        transformers.logging.disable_progress_bar()
        try:
            network, report = getattr(transformers, model).from_pretrained(
                folder, use_safetensors=True, output_loading_info=True, **safely
            )
            prepare = getattr(transformers, processor).from_pretrained(folder, **safely)
        except Exception as error:  # Each architecture has its own ways to fail.
            raise HybridError(f"{spec}: cannot load this as a detector. {_gist(error)}") from error
    if missing := sorted(report["missing_keys"]):
        raise HybridError(f"{spec}: its weights lack {missing[0]}, which would be left random.")
    return network.to(best_device()).float().eval(), prepare


def _gist(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
