"""The user's own Python code, named as file.py:name or module:name."""

import hashlib
import importlib
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from hybrid.errors import HybridError


def is_callable_spec(spec: str) -> bool:
    """Whether `spec` has the form file.py:name or module:name."""
    return re.fullmatch(r"(.+\.py|\w+(\.\w+)*):\w+(\.\w+)*", spec) is not None


def absolute_spec(spec: str) -> str:
    """The same spec, fit to be stored or used from another folder."""
    where, _, name = spec.rpartition(":")
    return f"{Path(where).resolve()}:{name}" if where.endswith(".py") else spec


def load_callable(spec: str) -> Callable[..., Any]:
    """Import the file or module, which runs it, and return the callable that `spec` names."""
    if not is_callable_spec(spec):
        raise HybridError(f"{spec}: name a callable as file.py:name or module:name.")
    where, _, name = spec.rpartition(":")
    with users_code(spec):
        module = _import_file(Path(where)) if where.endswith(".py") else _import_module(where)
    try:
        found: Any = reduce(getattr, name.split("."), module)
    except AttributeError as error:
        own = [
            key
            for key, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", None) == module.__name__
        ]
        hint = f" It defines: {', '.join(own)}." if own else ""
        raise HybridError(f'{where}: there is no "{name}" in it.{hint}') from error
    if not callable(found):
        raise HybridError(f"{spec}: this is a {type(found).__name__}, which cannot be called.")
    return found


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """Run code that is not ours: its prints go to standard error, its failure to one message."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except HybridError:
        raise
    except (Exception, SystemExit) as error:
        libraries = (str(Path(__file__).parent.parent), sys.prefix, sys.base_prefix, "<")
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith(libraries)]
        place = f" at {theirs[-1].filename}:{theirs[-1].lineno}" if theirs else ""
        raise HybridError(f"{name} failed{place}: {type(error).__name__}: {error}") from error


def _import_module(name: str) -> ModuleType:
    # `python -m` looks in the current folder, but an installed command does not.
    _look_in(Path.cwd())
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise HybridError(f"{path}: no such file.")
    path = path.resolve()
    source = path.read_bytes()
    # Named by content, so that it hides no real module and an edited file is run again.
    name = f"{path.stem}_{hashlib.sha256(bytes(path) + source).hexdigest()[:12]}".replace(".", "_")
    if name not in sys.modules:
        _look_in(path.parent)
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            # Not through importlib, whose .pyc files miss an edit within the same second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
