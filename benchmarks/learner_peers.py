"""Time our learner beside SLIPCOVER, LIFTCOVER, Aleph and Popper, on tasks with known rules.

    learner_peers.py --packs DIR --popper PYTHON

DIR holds the SWI-Prolog packs cplint (with bddem, auc and matrix), liftcover and aleph. PYTHON is
an interpreter that can import Popper. A peer that is not there is left out. Every learner gets the
same facts and six relations, and is timed in CPU seconds from facts on disk to rules, after its
own code has loaded. Ours also searches the boxes, as it does by default. A peer's result is the
best of its settings on the test scenes.
"""

import argparse
import json
import math
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import known_rules
from learner_tasks import TEST_SEED, accuracy, literals

from hybrid.formats.scenes import read_scenes
from hybrid.logic import learning
from hybrid.logic.bridge import swipl
from hybrid.scene import Scene

RELATIONS = ("left_of", "right_of", "top_of", "bottom_of", "on", "under")
DRIVER = Path(__file__).with_suffix(".pl")
SETTINGS = {
    "slipcover": [
        {"megaex_bottom": 5, "max_iter": 5, "max_iter_structure": 10, "beamsize": 5},
        {"megaex_bottom": 5, "max_iter": 10, "max_iter_structure": 10, "beamsize": 8},
    ],
    "liftcover": [
        {"megaex_bottom": 5, "max_iter": 10, "beamsize": 10, "max_clauses": 50},
        {"megaex_bottom": 5, "max_iter": 20, "beamsize": 10, "max_clauses": 50},
    ],
    "aleph": [
        {"search": "heuristic", "evalfn": "compression", "clauselength": 10, "i": 3, **more}
        for more in (
            {"nodes": 500, "noise": 0},
            {"nodes": 2000, "noise": 0},
            {"nodes": 500, "noise": 25},
        )
    ],
}
POPPER = """
import sys, time
from popper.loop import popper
from popper.util import Settings, format_prog
folder, limit, noisy = sys.argv[1], float(sys.argv[2]), sys.argv[3] == "True"
started = time.process_time()
files = {f"{name}_file": f"{folder}/{name}.pl" for name in ("ex", "bk", "bias")}
program, _ = popper(Settings(timeout=limit, noisy=noisy, verbosity=0, **files))
seconds = time.process_time() - started
with open(f"{folder}/learned.pl", "w") as out:
    print(f"seconds({seconds}).", format_prog(program or []), sep="\\n", file=out)
"""


@dataclass(frozen=True)
class Result:
    seconds: float
    accuracy: float
    literals: int

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.accuracy:.1%}, {self.literals}"


def facts(scene: Scene, unary: bool = False) -> list[str]:
    """Popper has no constants, so it gets a predicate for each type and colour."""
    found = []
    for part in scene.objects:
        name = f"{scene.id}_{part.id}"
        found.append(f"has({scene.id},{name})")
        for attribute, value in ("type", part.type), ("colour", part.colour):
            found.append(f"{value}({name})" if unary else f"{attribute}({name},{value})")
    for relation, pairs in scene.relations.items():
        found += [f"{relation}({scene.id}_{a},{scene.id}_{b})" for a, b in pairs]
    return found


def write(path: Path, clauses: Sequence[str]) -> Path:
    path.write_text("".join(f"{clause}.\n" for clause in clauses))
    return path


def by_predicate(scenes: Sequence[Scene], unary: bool = False) -> list[str]:
    return sorted((f for s in scenes for f in facts(s, unary)), key=lambda f: f.split("(")[0])


def cplint_input(peer: str, scenes: Sequence[Scene], settings: dict) -> list[str]:
    short = {"slipcover": "sc", "liftcover": "lift"}[peer]
    body = ["type", "colour", *RELATIONS]
    clauses = [f":- use_module(library({peer}))", f":- {short}"]
    settings = {"verbosity": 0, "neg_ex": "given", "maxdepth_var": 3, **settings}
    clauses += [f":- set_{short}({key},{value})" for key, value in settings.items()]
    clauses += [f"fold(train,[{','.join(s.id for s in scenes)}])", "output(target/0)"]
    clauses += [f"input_cw({name}/2)" for name in body]
    clauses += [f"determination(target/0,{name}/2)" for name in body]
    clauses += ["modeh(*,target)"]
    clauses += [f"modeb(*,{name}({mode}part,-#{name}))" for name in body[:2] for mode in "-+"]
    clauses += [f"modeb(*,{name}(+part,-part))" for name in RELATIONS]
    for scene in scenes:
        clauses += [
            f"begin(model({scene.id}))",
            "neg(target)" if scene.label == "other" else "target",
        ]
        clauses += [fact for fact in facts(scene) if not fact.startswith("has(")]
        clauses += [f"end(model({scene.id}))"]
    return clauses


def aleph_input(_: str, scenes: Sequence[Scene], settings: dict) -> list[str]:
    clauses = [":- use_module(library(aleph))", ":- aleph"]
    clauses += [f":- aleph_set({k},{v})" for k, v in {"verbosity": 0, **settings}.items()]
    clauses += [":- modeh(1,target(+scene))", ":- modeb(*,has(+scene,-part))"]
    clauses += [f":- modeb(1,{name}(+part,#{name}))" for name in ("type", "colour")]
    clauses += [f":- modeb(*,{name}(+part,-part))" for name in RELATIONS]
    clauses += [f":- determination(target/1,{n}/2)" for n in ("has", "type", "colour", *RELATIONS)]
    clauses += [":- begin_bg", *by_predicate(scenes), ":- end_bg"]
    for kind, negative in ("pos", False), ("neg", True):
        examples = [f"target({s.id})" for s in scenes if (s.label == "other") == negative]
        clauses += [f":- begin_in_{kind}", *examples, f":- end_in_{kind}"]
    return [*clauses, ":- aleph_read_all"]


def run(command: Sequence[object], folder: Path, limit: float) -> bool:
    """Whether a peer finished within `limit` CPU seconds."""

    def limited() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(limit), math.ceil(limit)))

    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        preexec_fn=limited,
    )
    if done.returncode > 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    return done.returncode == 0


def scored(peer: str, folder: Path) -> Result:
    command = [swipl(), "-q", "-g", f"score({peer})", "-t", "halt", DRIVER]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return Result(*json.loads(done.stdout))


def prolog_peer(
    peer: str, packs: Path, limit: float, scenes: Sequence[Scene], folder: Path
) -> list[Result]:
    results = []
    for settings in SETTINGS[peer]:
        make = aleph_input if peer == "aleph" else cplint_input
        write(folder / "input.pl", make(peer, scenes, settings))
        command = [swipl(), "-q", "-g", f"learn({peer})", "-t", "halt", DRIVER, "--", packs]
        if run(command, folder, limit):
            results.append(scored(peer, folder))
    return results


def popper(python: Path, limit: float, scenes: Sequence[Scene], folder: Path) -> list[Result]:
    values = sorted({v for s in scenes for p in s.objects for v in (p.type, p.colour) if v})
    kinds = {"has": "(scene,part)", **dict.fromkeys(RELATIONS, "(part,part)")}
    kinds |= dict.fromkeys(values, "(part,)")
    bias = ["head_pred(target,1)", "type(target,(scene,))", "max_vars(5)", "max_body(10)"]
    bias += [f"body_pred({name},{1 if name in values else 2})" for name in kinds]
    bias += [f"type({name},{kind})" for name, kind in kinds.items()]
    bias += [":- clause(C), #count{V : var_type(C,V,scene)} != 1"]
    write(folder / "bias.pl", bias)
    write(folder / "bk.pl", by_predicate(scenes, unary=True))
    signs = [f"{'neg' if s.label == 'other' else 'pos'}(target({s.id}))" for s in scenes]
    write(folder / "ex.pl", sorted(signs))
    noisy = any(scene.label == "noisy" for scene in scenes)
    finished = run([python, "-c", POPPER, folder, limit, noisy], folder, 2 * limit)
    return [scored("popper", folder)] if finished else []


def ours(path: Path, test: Sequence[Scene]) -> Result:
    """The median of five runs with the default settings, each from the file."""
    times = []
    for _ in range(5):
        started = time.process_time()
        scenes = read_scenes(path)
        rules = learning.learn(scenes).rules
        times.append(time.process_time() - started)
        del scenes  # The peers do not free their facts on the clock either.
    return Result(statistics.median(times), accuracy(rules, test), literals(rules))


def best(results: Sequence[Result]) -> Result | None:
    return min(results, key=lambda result: (-result.accuracy, result.seconds), default=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--packs", type=Path, help="a folder of SWI-Prolog packs")
    parser.add_argument("--popper", type=Path, help="a Python that can import popper")
    parser.add_argument("--tasks", help="some tasks' names, with commas")
    parser.add_argument("--limit", type=float, default=60, help="CPU seconds for a peer's run")
    parser.add_argument("--popper-limit", type=float, default=20, help="its own timeout")
    args = parser.parse_args()

    peers: dict[str, Callable[[Sequence[Scene], Path], list[Result]]] = {}
    for peer, pack in ("slipcover", "cplint"), ("liftcover", "liftcover"), ("aleph", "aleph"):
        if args.packs and (args.packs / pack).is_dir():
            peers[peer] = partial(prolog_peer, peer, args.packs.resolve(), args.limit)
    if args.popper:
        peers["popper"] = partial(popper, args.popper.absolute(), args.popper_limit)

    learning.start()
    print("Each cell has CPU time, accuracy on 1,000 clean scenes, and literals.\n")
    print("| task | Hybrid |", *(f"{peer} |" for peer in peers))
    print("|---" * (len(peers) + 2) + "|")
    against_fastest: list[float] = []
    against: dict[str, list[float]] = {peer: [] for peer in peers}
    for task in args.tasks.split(",") if args.tasks else known_rules.TASKS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            test = list(known_rules.scenes(task, 1000, TEST_SEED, clean=True))
            write(folder / "test.pl", [test_term(scene) for scene in test])
            path = known_rules.write_task(task, 200, 0, folder)
            own = ours(path, test)
            results = {
                peer: best(learn(read_scenes(path), folder)) for peer, learn in peers.items()
            }
        print(f"| {task} | {own} |", *(f"{r or 'limit'} |" for r in results.values()), flush=True)
        if finished := [result for result in results.values() if result]:
            top = max(result.accuracy for result in finished)
            fastest = min(r.seconds for r in finished if r.accuracy >= top - 0.02)
            against_fastest.append(fastest / own.seconds)
        for peer, result in results.items():
            if result:
                against[peer].append(result.seconds / own.seconds)
    for name, ratios in (
        ("the fastest peer within 2 points of the best", against_fastest),
        *against.items(),
    ):
        if ratios:
            mean = statistics.geometric_mean(ratios)
            print(f"\nGeometric mean speed-up against {name}: {mean:.1f}x ({len(ratios)} tasks)")


def test_term(scene: Scene) -> str:
    known = ",".join(sorted({*facts(scene), *facts(scene, unary=True)}))
    return f"scene({scene.id},{str(scene.label != 'other').lower()},[{known}])"


if __name__ == "__main__":
    main()
