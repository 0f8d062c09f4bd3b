"""Set up .env/ for `./run`, with any python3. The argument `test` adds the tests' packages."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENV = ROOT / ".env"
PYTHON = str(ENV / "bin" / "python")
STAMP = ENV / "hybrid-ready"
"""What .env/ was made from. It is written last, so an environment without it was interrupted."""
TESTING = ENV / "hybrid-tests"

RATTLER = """
import asyncio, os, sys, rattler, yaml
spec = yaml.safe_load(open(sys.argv[1]))
host = rattler.VirtualPackage.detect()
wanted = [rattler.MatchSpec(text, strict=False) for text in spec["dependencies"]]
records = asyncio.run(rattler.solve(spec["channels"], wanted, virtual_packages=host))
asyncio.run(rattler.install(records, target_prefix=sys.argv[2], show_progress=False))
os._exit(0)  # Rattler's threads can crash an interpreter that is shutting down.
"""


def step(*command: object) -> None:
    """Run one set-up command, and show its output only if it fails."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode:
        sys.stderr.buffer.write(done.stdout)
        sys.exit("Set-up failed, for the reason above. Run the same command to try again.")


def create_environment() -> None:
    print("Installing Python, SWI-Prolog, PyTorch and Detectron2 into .env/", file=sys.stderr)
    shutil.rmtree(ENV, ignore_errors=True)
    if shutil.which("micromamba"):
        step("micromamba", "create", "--yes", "--prefix", ENV, "--file", "environment.yml")
        return
    bootstrap = ROOT / ".bootstrap"
    python = bootstrap / "bin" / "python"
    step(sys.executable, "-m", "venv", "--clear", bootstrap)
    step(python, "-m", "pip", "install", "py-rattler", "pyyaml")
    step(python, "-c", RATTLER, "environment.yml", ENV)
    shutil.rmtree(bootstrap)


def set_up(testing: bool) -> None:
    # An environment holds absolute paths, so moving the clone outdates it too.
    base = os.fsencode(f"{ROOT}\n") + (ROOT / "environment.yml").read_bytes() + b"--\n"
    wanted = base + (ROOT / "pyproject.toml").read_bytes()
    have = STAMP.read_bytes() if STAMP.exists() else b""
    if have == wanted and (TESTING.exists() or not testing):
        return
    if have.startswith(base):
        STAMP.unlink()
    else:
        create_environment()
    print("Installing Hybrid and its Python packages", file=sys.stderr)
    if testing:
        TESTING.touch()
    extras = ".[test,lint]" if TESTING.exists() else ".[all]"
    step(PYTHON, "-m", "pip", "install", "--editable", extras)
    step(PYTHON, "-m", "compileall", "hybrid")
    STAMP.write_bytes(wanted)


if __name__ == "__main__":
    try:
        with Path(__file__).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            set_up(sys.argv[1:] == ["test"])
    except KeyboardInterrupt:
        sys.exit(130)
