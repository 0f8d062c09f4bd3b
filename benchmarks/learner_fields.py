"""Our learner beside Popper, Aleph and SLIPCOVER, each on its own authors' problems.

    learner_fields.py --popper PYTHON POPPER/examples/trains1 POPPER/examples/zendo2
    learner_fields.py --packs DIR DIR/aleph/prolog/examples/trains/train.b
    learner_fields.py --packs DIR DIR/cplint/prolog/examples/learning/bongard.pl

A cplint program has its own train and test folds. Of the others, each of `--folds` parts is
held out in turn. The tool runs with the problem's own bias and settings, and plain Prolog scores
both learners' clauses on the problem's own facts.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from hybrid.logic.bridge import swipl
from hybrid.logic.learning import learn
from hybrid.logic.problems import read_problem

DRIVER = Path(__file__).with_suffix(".pl")
POPPER = """
import sys
from popper.loop import popper
from popper.util import Settings, format_prog
limit, noisy = float(sys.argv[1]), sys.argv[2] == "True"
files = {"ex_file": "exs.pl", "bk_file": "bk.pl", "bias_file": "bias.pl"}
program, _ = popper(Settings(timeout=limit, noisy=noisy, verbosity=0, **files))
open("theirs.pl", "w").write(format_prog(program or []) + "\\n")
"""


def prolog(goal: str, folder: Path, packs: Path | None = None) -> str:
    command = [swipl(), "-q", "-g", goal, "-t", "halt", DRIVER, "--", packs or "."]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    done.check_returncode()
    return done.stdout.decode().splitlines()[-1] if done.stdout else ""


def write_ours(source: Path, folder: Path, fold: str | None = None) -> None:
    problem = read_problem(source, fold=fold)
    (folder / "ours.pl").write_text(problem.clauses(learn(problem.scenes).rules))


def scores(known: str, folder: Path) -> list[int]:
    """The test examples, and those that our clauses and theirs get right."""
    tests = len((folder / "test.pl").read_text().splitlines())
    return [tests, *(int(prolog(f"right('{known}', {who})", folder)) for who in ("ours", "theirs"))]


def held_out(examples: list[str], folds: int) -> Iterator[tuple[list[str], list[str]]]:
    ordered = sorted(examples, key=lambda example: example[:3])
    for fold in range(folds):
        yield [e for at, e in enumerate(ordered) if at % folds != fold], ordered[fold::folds]


def lines(path: Path, items: list[str]) -> None:
    path.write_text("".join(f"{item}.\n" for item in items))


def popper(source: Path, folder: Path, args: argparse.Namespace) -> Iterator[list[int]]:
    for name in "bk.pl", "bias.pl":
        shutil.copy(source / name, folder)
    examples = re.findall(r"^((?:pos|neg)\(.*\))\.", (source / "exs.pl").read_text(), re.M)
    for train, test in held_out(examples, args.folds):
        lines(folder / "exs.pl", train)
        lines(folder / "test.pl", test)
        write_ours(folder, folder)
        command = [args.popper, "-c", POPPER, str(args.limit), str("noisy" in source.name)]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        yield scores("bk.pl", folder)


def aleph(source: Path, folder: Path, args: argparse.Namespace) -> Iterator[list[int]]:
    shutil.copy(source, folder / "task.b")
    examples = [
        f"{sign}({atom})"
        for sign, suffix in (("pos", ".f"), ("neg", ".n"))
        for atom in re.findall(r"^(\w+\(.*\))\.", source.with_suffix(suffix).read_text(), re.M)
    ]
    for train, test in held_out(examples, args.folds):
        for sign, name in ("pos", "task.f"), ("neg", "task.n"):
            lines(folder / name, [example[4:-1] for example in train if example[:3] == sign])
        lines(folder / "test.pl", test)
        write_ours(folder / "task.b", folder)
        parts = [(folder / f"task.{end}").read_text() for end in "bfn"]
        parts[0] = re.sub(r"(:-\s*)set\(", r"\1aleph_set(", parts[0])
        (folder / "input.pl").write_text(
            ":- use_module(library(aleph)).\n:- aleph.\n"
            + "".join(re.findall(r"^:-.*\n", parts[0], re.M))
            + "".join(
                f":- begin_{name}.\n{re.sub(r'(?m)^:-.*', '', text)}\n:- end_{name}.\n"
                for name, text in zip(("bg", "in_pos", "in_neg"), parts, strict=True)
            )
            + ":- aleph_read_all.\n"
        )
        prolog("aleph", folder, args.packs.resolve())
        yield scores("task.b", folder)


def cplint(source: Path, folder: Path, args: argparse.Namespace) -> Iterator[list[int]]:
    shutil.copy(source, folder / "input.pl")
    write_ours(source, folder, "train")
    prolog("slipcover", folder, args.packs.resolve())
    counts = [prolog(f"right_models({who})", folder).split() for who in ("ours", "theirs")]
    yield [int(counts[0][0]), int(counts[0][1]), int(counts[1][1])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--packs", type=Path, help="a folder of SWI-Prolog packs")
    parser.add_argument("--popper", type=Path, help="a Python that can import popper")
    parser.add_argument("--limit", type=float, default=30, help="Popper's timeout for a fold")
    parser.add_argument("--folds", type=int, default=3)
    args = parser.parse_args()
    print("| problem | held-out examples | Hybrid | its own tool |\n|---|---|---|---|")
    for source in args.sources:
        tool = popper if source.is_dir() else aleph if source.suffix == ".b" else cplint
        with tempfile.TemporaryDirectory() as folder:
            tests, ours, theirs = map(sum, zip(*tool(source, Path(folder), args), strict=True))
        print(
            f"| {source.name} | {tests} | {ours / tests:.1%} | {theirs / tests:.1%} |", flush=True
        )


if __name__ == "__main__":
    main()
