import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
os.environ["OMP_NUM_THREADS"] = "1"  # The test processes fill the cores between them.


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["HYBRID_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the clone."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


class Result:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run `hybrid ARGS` in this process, which saves importing torch for each command."""
    from hybrid.cli import main

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["hybrid", *map(str, args)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def process():
    """Run `hybrid ARGS` as a process of its own."""

    def run(*args, **options):
        command = [sys.executable, "-m", "hybrid", *map(str, args)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        return Result(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="session")
def swipl():
    """Run a goal in a bare swipl that has loaded the library, and return what it prints."""

    def run(goal, *files):
        command = ["swipl", "-q", "--on-error=status", "--on-warning=status", "-g", goal]
        done = subprocess.run(
            [*command, "-t", "halt", ROOT / "prolog" / "hybrid.pl", *files],
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def squeezenet():
    import torch
    from torchvision import models

    torch.manual_seed(0)
    return models.squeezenet1_1().eval()
