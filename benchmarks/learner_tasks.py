"""The learner's accuracy, rule length and scaling, on tasks whose true rule is known.

learner_tasks.py scene_tasks.py [--scaling]
"""

import argparse
import importlib.util
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from hybrid.formats.scenes import read_scenes
from hybrid.logic.facts import Facts
from hybrid.logic.learning import learn
from hybrid.logic.rules import Rules
from hybrid.scene import Scene

TEST_SEED = 1000
TIMED = """
import json, sys, time
from hybrid.formats.scenes import read_scenes
from hybrid.logic import learning
learning.start()
started = time.process_time()
learned = learning.learn(read_scenes(sys.argv[1]))
print(json.dumps([time.process_time() - started, learned.cut_short]))
"""


def load_tasks(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("scene_tasks", path)
    if spec is None or spec.loader is None or not path.is_file():
        sys.exit(f"{path} is not a Python file.")
    module = sys.modules["scene_tasks"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def write_task(
    generator: ModuleType, task: str, count: int, seed: int, folder: Path, clean: bool = False
) -> Path:
    path = folder / f"{task}-{count}-{seed}.jsonl"
    with path.open("w") as file:
        for scene in generator.generate(task, generator.TASKS[task], count, seed, clean):
            print(json.dumps(scene), file=file)
    return path


def accuracy(rules: Rules, scenes: Sequence[Scene]) -> float:
    decisions = Facts(scenes).decide(rules)
    return statistics.mean(d.label == s.label for d, s in zip(decisions, scenes, strict=True))


def literals(rules: Rules) -> int:
    """Types, properties, inequalities, counts and relations between parts, in the bodies."""
    bodies = " ".join(re.findall(r":-(.*?)\.(?:\n|$)", rules.lpad, re.DOTALL))
    found = re.findall(r"type\(|property\(|count\(|\\=|relation\((?!A,)", bodies)
    return len(found)


def true_literals(generator: ModuleType, task: str) -> int:
    """Without the inequalities that keep the true rule's objects apart."""
    return sum(
        len(" ".join(clause.objects + clause.absent).split()) + len(clause.relations)
        for clause in generator.TASKS[task].clauses
    )


def quality(generator: ModuleType, tasks: Sequence[str], folder: Path) -> None:
    print(
        "| task | median accuracy | lowest | most literals | true rule's |\n|---|---|---|---|---|"
    )
    for task in tasks:
        test = read_scenes(write_task(generator, task, 1000, TEST_SEED, folder, clean=True))
        trained = (read_scenes(write_task(generator, task, 200, seed, folder)) for seed in range(5))
        programs = [learn(scenes).rules for scenes in trained]
        scores = [accuracy(rules, test) for rules in programs]
        print(
            f"| {task} | {statistics.median(scores):.1%} | {min(scores):.1%} "
            f"| {max(map(literals, programs))} | {true_literals(generator, task)} |",
            flush=True,
        )


def timed(path: Path) -> tuple[float, float]:
    """CPU seconds from the file to rules, and peak gigabytes, in a process of its own."""
    child = subprocess.Popen([sys.executable, "-c", TIMED, path], stdout=subprocess.PIPE)
    assert child.stdout is not None
    seconds, cut_short = json.loads(child.stdout.read())
    if cut_short:
        sys.exit(f"{path.name} was cut short.")
    _, _, usage = os.wait4(child.pid, 0)
    return seconds, usage.ru_maxrss / 1e6


def scaling(generator: ModuleType, tasks: Sequence[str], folder: Path) -> None:
    print("| task | 2,000 scenes | 20,000 scenes | growth | peak memory |\n|---|---|---|---|---|")
    for task in tasks:
        (small, _), (large, memory) = (
            timed(write_task(generator, task, count, 0, folder)) for count in (2000, 20_000)
        )
        print(
            f"| {task} | {small:.2f} s | {large:.2f} s | {large / small:.1f}x | {memory:.2f} GB |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("generator", type=Path, help="scene_tasks.py")
    parser.add_argument("--tasks", help="some tasks' names, with commas")
    parser.add_argument("--scaling", action="store_true", help="from 2,000 to 20,000 scenes")
    args = parser.parse_args()
    generator = load_tasks(args.generator)
    tasks = args.tasks.split(",") if args.tasks else list(generator.TASKS)
    with tempfile.TemporaryDirectory() as folder:
        (scaling if args.scaling else quality)(generator, tasks, Path(folder))


if __name__ == "__main__":
    main()
