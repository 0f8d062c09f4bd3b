"""`./run` decides what to install; the installers here only record that they were called."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MICROMAMBA = """#!/bin/sh
echo create >>"$CALLS"
mkdir -p "$4/bin"
printf '%s\\n' '#!/bin/sh' 'case "$*" in' \\
  '*pip*) echo pip >>"$CALLS"; test -z "$BREAK";;' '*) echo "$PWD $*";;' esac >"$4/bin/python"
chmod +x "$4/bin/python"
"""


@pytest.fixture
def run(tmp_path):
    clone = tmp_path / "a clone"
    clone.mkdir()
    for name in ("run", "bootstrap.py", "environment.yml", "pyproject.toml"):
        shutil.copy(ROOT / name, clone)
    (tmp_path / "micromamba").write_text(MICROMAMBA)
    (tmp_path / "micromamba").chmod(0o755)
    calls = tmp_path / "calls"

    def run(*args, **variables):
        calls.write_text("")
        env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}", "CALLS": str(calls)}
        done = subprocess.run(
            [clone / "run", *args],
            cwd=tmp_path,
            env=env | variables,
            capture_output=True,
            text=True,
        )
        return done, calls.read_text().split()

    run.clone = clone
    return run


def test_set_up_happens_once_and_the_command_runs_in_the_users_folder(run, tmp_path):
    done, calls = run("say", "r.pl")
    assert calls == ["create", "pip"]
    assert done.stdout == f"{tmp_path} -P -m hybrid say r.pl\n"
    assert run("say")[1] == []


def test_an_interrupted_set_up_is_repaired(run):
    done, _ = run("demo", BREAK="1")
    assert done.returncode == 1 and "Set-up failed" in done.stderr
    done, calls = run("demo")
    assert (done.returncode, calls) == (0, ["create", "pip"])


@pytest.mark.parametrize(
    ("name", "expected"), [("pyproject.toml", ["pip"]), ("environment.yml", ["create", "pip"])]
)
def test_only_what_changed_is_installed_again(run, name, expected):
    run("demo")
    with (run.clone / name).open("a") as file:
        file.write("\n")
    assert run("demo")[1] == expected
