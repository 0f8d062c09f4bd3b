"""The learner's accuracy, rule length and scaling, on tasks whose true rule is known.

learner_tasks.py [--scaling]
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import known_rules
from known_rules import TASKS, write_task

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


def accuracy(rules: Rules, scenes: Sequence[Scene]) -> float:
    decisions = Facts(scenes).decide(rules)
    return statistics.mean(d.label == s.label for d, s in zip(decisions, scenes, strict=True))


def literals(rules: Rules) -> int:
    """Types, properties, inequalities, counts and relations between parts, in the bodies."""
    bodies = " ".join(re.findall(r":-(.*?)\.(?:\n|$)", rules.lpad, re.DOTALL))
    found = re.findall(r"type\(|property\(|count\(|measure\(|\\=|relation\((?!A,)", bodies)
    return len(found)


def quality(tasks: Sequence[str]) -> None:
    print(
        "| task | median accuracy | lowest | most literals | true rule's |\n|---|---|---|---|---|"
    )
    for task in tasks:
        test = list(known_rules.scenes(task, 1000, TEST_SEED, clean=True))
        programs = [learn(known_rules.scenes(task, 200, seed)).rules for seed in range(5)]
        scores = [accuracy(rules, test) for rules in programs]
        print(
            f"| {task} | {statistics.median(scores):.1%} | {min(scores):.1%} "
            f"| {max(map(literals, programs))} | {TASKS[task].literals} |",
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


def scaling(tasks: Sequence[str], folder: Path) -> None:
    print("| task | 2,000 scenes | 20,000 scenes | growth | peak memory |\n|---|---|---|---|---|")
    for task in tasks:
        (small, _), (large, memory) = (
            timed(write_task(task, count, 0, folder)) for count in (2000, 20_000)
        )
        print(
            f"| {task} | {small:.2f} s | {large:.2f} s | {large / small:.1f}x | {memory:.2f} GB |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tasks", help="some tasks' names, with commas")
    parser.add_argument("--scaling", action="store_true", help="from 2,000 to 20,000 scenes")
    args = parser.parse_args()
    tasks = args.tasks.split(",") if args.tasks else list(TASKS)
    if args.scaling:
        with tempfile.TemporaryDirectory() as folder:
            scaling(tasks, Path(folder))
    else:
        quality(tasks)


if __name__ == "__main__":
    main()
