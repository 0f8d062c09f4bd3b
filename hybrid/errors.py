"""The one error that bad input raises."""

import importlib
from types import ModuleType


class HybridError(Exception):
    """Bad input. The message names the file, the place and the cause, and is fit to show."""


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional package, or say which of our extras installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise HybridError(
            f"{purpose} needs the package {error.name}. "
            f'Install it from a clone of Hybrid with: pip install ".[{extra}]"'
        ) from error
