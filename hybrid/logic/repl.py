"""The REPL is a real swipl: through pyswip, Ctrl-C would be ignored and `halt` would end Python."""

import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from hybrid.files import shipped
from hybrid.logic.bridge import atom, swipl
from hybrid.logic.facts import scene_term
from hybrid.logic.rules import Rules
from hybrid.scene import Scene


def open_repl(scenes: Iterable[Scene], rules: Rules, problem: Path | None = None) -> NoReturn:
    """Replace this process with a swipl that holds `rules`, and `scenes` or `problem` as facts."""
    program = swipl()
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".terms", delete=False) as file:
        for scene in scenes:
            names = ",".join(atom(part.id) for part in scene.objects)
            label = "" if scene.label is None else atom(scene.label)
            file.write(f"facts({scene_term(scene).text},[{names}],[{label}]).\n")
        if problem:
            file.write(f"problem({atom(str(problem))}).\n")
        file.write(f"program({rules.term.text}).\n")
    folder = shipped("prolog")
    sources = [str(folder / "hybrid.pl"), str(folder / "hybrid" / "api" / "repl.pl")]
    sys.stderr.flush()
    os.execve(
        program,
        [program, "--quiet", "-g", "open_session", *sources],
        {**os.environ, "HYBRID_SESSION": file.name},
    )
