"""Which Python code a model folder may run: only what this user has named on this machine.

A function cannot be copied into a folder, so the folder names it. But a folder can come from
anyone, and so the permission is kept outside it, in the user's own state folder.
"""

import hashlib
import inspect
import os
import sys
from pathlib import Path
from typing import Any

import platformdirs

from hybrid.errors import HybridError
from hybrid.files import write_text
from hybrid.perception.plugins import absolute_spec


def lasting_spec(code: Any) -> str | None:
    """How another process, in any folder, can import a function or what a spec names."""
    if isinstance(code, str):
        where, _, name = code.rpartition(":")
    else:
        where, name = getattr(code, "__module__", ""), getattr(code, "__qualname__", "")
        module = sys.modules.get(where)
        # Importing a script would run it again, and a closure has no name to import.
        if where == "__main__" or not inspect.isfunction(code):
            return None
        if getattr(module, name, None) is not code:
            return None
    file = getattr(sys.modules.get(where), "__file__", None) or ""
    if "." not in where and file.endswith(".py") and Path(file).stem != "__init__":
        where = file
    return absolute_spec(f"{where}:{name}")


def allow(spec: str) -> None:
    """Let model folders run the code that `spec` names."""
    usual, spare = _records(spec)
    try:
        write_text(usual, spec + "\n")
    except HybridError:
        write_text(spare, spec + "\n")


def allowed(spec: str, folder: Path) -> str:
    """`spec`, which `folder` names, if the user has allowed it."""
    if not any(map(os.path.isfile, _records(spec))):
        raise HybridError(
            f"{folder}: this model would run the Python code {spec}, which you have not named on "
            f"this machine. If you trust that code, run: hybrid allow {folder}"
        )
    return spec


def _records(spec: str) -> list[Path]:
    """Containers often have no home to write in; then the Python environment serves."""
    where = spec.rpartition(":")[0]
    package = where.partition(".")[0]
    # The current folder is searched for modules, so there the same name is other code.
    local = not where.endswith(".py") and any(Path(package + end).exists() for end in ("", ".py"))
    key = hashlib.sha256(os.fsencode(f"{spec}\0{Path.cwd() if local else ''}")).hexdigest()
    homes = platformdirs.user_state_path("hybrid"), Path(sys.prefix, "var", "hybrid")
    return [home / "allowed" / key for home in homes]
