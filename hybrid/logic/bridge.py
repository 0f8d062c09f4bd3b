"""The one door to Prolog: it takes turns, quotes every value and returns JSON."""

import atexit
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.files import shipped

_LOCK = threading.RLock()
_REQUESTS = itertools.count()
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class PrologFault(RuntimeError):
    """Our Prolog failed or raised: a bug, never bad input."""


@dataclass(frozen=True, slots=True)
class Raw:
    """The text of a term that we wrote. Its variables are its own."""

    text: str


class Term:
    """A compound term."""

    __slots__ = ("arguments", "name")

    def __init__(self, name: str, *arguments: Any) -> None:
        self.name, self.arguments = name, arguments


def call(
    module: str, predicate: str, *arguments: Any, progress: Callable[[float], None] | None = None
) -> Any:
    """Call `predicate(*arguments, Reply)` once, in `prolog/hybrid/{module}.pl`, and return Reply.

    Reply travels as JSON, where the atoms true, false and null are constants. So Prolog replies
    with strings for users' names, which may be any of the three.
    """
    raws: list[Raw] = []
    goal = _write(Term(predicate, *arguments), raws)
    texts = ",".join(f'"R{index}"-{_quote(raw.text, chr(34))}' for index, raw in enumerate(raws))
    with _LOCK:
        query = _engine(os.getpid())
        request = next(_REQUESTS)
        try:
            query(f"submit({request},{_quote(module, chr(34))},{_quote(goal, chr(34))},[{texts}])")
            while True:
                message = json.loads(query(f"receive({request},Message)")["Message"])
                if "reply" in message:
                    return message["reply"]
                if "refusal" in message:
                    raise HybridError(message["refusal"])
                if "fault" in message:
                    raise PrologFault(f"{module}:{predicate}: {message['fault']}")
                if progress and "progress" in message:
                    progress(message["progress"])
        except KeyboardInterrupt:
            query(f"cancel({request})")
            raise


def in_call() -> bool:
    """Whether this thread holds Prolog, as it does in a `progress` callback."""
    return bool(_LOCK._is_owned())  # type: ignore[attr-defined]


@lru_cache(maxsize=4096)
def atom(name: str) -> str:
    """`name` as a quoted atom."""
    return _quote(name, "'")


def swipl() -> str:
    """The SWI-Prolog program: the one beside this Python, or else the one on the PATH."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    found = shutil.which("swipl", path=path)
    if found is None:
        raise HybridError(
            "Hybrid needs SWI-Prolog, and swipl is not on the PATH. Install it with "
            "`sudo apt install swi-prolog-nox`, `brew install swi-prolog` or "
            "`conda install -c conda-forge swi-prolog`."
        )
    return found


def _quote(text: str, mark: str) -> str:
    text = text.replace("\\", "\\\\").replace(mark, "\\" + mark)
    if not text.isprintable():
        text = _UNPRINTABLE.sub(_escape, text)
    return f"{mark}{text}{mark}"


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    # A lone surrogate, from a file name that is not UTF-8, is no character to Prolog.
    return "\ufffd" if code >= 0xD800 else f"\\x{code:x}\\"


def _write(value: Any, raws: list[Raw]) -> str:
    match value:
        case str():
            return atom(value) if len(value) < 100 else _quote(value, "'")
        case bool() | None:
            return str(value).lower()
        case int():
            return str(value)
        case float():
            return f"{value:.17e}"
        case Raw():
            raws.append(value)
            return f"R{len(raws) - 1}"
        case Term():
            return f"{atom(value.name)}({','.join(_write(a, raws) for a in value.arguments)})"
        case Mapping():
            return _write([Term(*option) for option in value.items()], raws)
        case list() | tuple() | range():
            return f"[{','.join([_write(item, raws) for item in value])}]"
    raise TypeError(f"Prolog has no term for a {type(value).__name__}")


@cache
def _engine(process: int) -> Callable[[str], dict[str, Any]]:
    """Start Prolog. A forked process has none of its parent's threads, so it starts its own."""
    dump = subprocess.run([swipl(), "--dump-runtime-variables"], capture_output=True, check=True)
    variables = dict(re.findall(r'(\w+)="(.*)";', os.fsdecode(dump.stdout)))
    os.environ["SWI_HOME_DIR"] = variables["PLBASE"]
    os.environ["LIBSWIPL_PATH"] = variables["PLLIBSWIPL"]
    plain_exit = sys.exit
    import pyswip

    # pyswip's exit hook raises on sys.exit("message"), and waits for our worker thread.
    sys.exit = plain_exit
    atexit.unregister(pyswip.core.cleanupProlog)

    def query(goal: str) -> dict[str, Any]:
        solutions = pyswip.Prolog.query(f"hybrid_bridge:({goal})")
        try:
            (bindings,) = list(solutions)
        finally:
            solutions.close()
        return bindings

    path = shipped("prolog") / "hybrid" / "api" / "bridge.pl"
    query(f"user:use_module({atom(str(path))},[])")
    query("start")
    return query
