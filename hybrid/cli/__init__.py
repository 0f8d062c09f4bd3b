"""The `hybrid` command. Each module here parses arguments, calls the API and shows the result."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys

from hybrid.cli.app import app
from hybrid.errors import HybridError


def main() -> None:
    """Run the command line; bad input ends with one message and exit status 2."""
    # Searching torch's modules for garbage, as they load and at exit, slows every short run.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console can show every name.
    try:
        app(prog_name="hybrid")
    except HybridError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
