"""How long saying and parsing take: one rule through the Python API, and `hybrid say` whole.

.env/bin/python benchmarks/language.py
"""

import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

from hybrid.logic.rules import STYLES, Rules

TYPES = ("square", "circle", "triangle", "wheel", "door", "window")
COLOURS = ("red", "green", "blue", "yellow")
RELATIONS = ("on", "left_of", "top_of", "close_to", "larger_than", "same(colour)")
TARGETS = {12: 5, 100: 200}
"""Milliseconds, by the number of literals."""


def random_rule(literals: int, draw: random.Random) -> str:
    """A class rule with that many literals, a negation and a count among them."""
    body = ["object(A)"]
    parts = [f"P{n}" for n in range(max(2, literals // 6))]
    for part in parts:
        body += [f"relation(A, {part}, contain)", f"type({part}, {draw.choice(TYPES)})"]
        body.append(f"property({part}, {draw.choice(COLOURS)}, colour)")
    while len(body) < literals - 4:
        one, other = draw.sample(parts, 2)
        options = [f"relation({one}, {other}, {name})" for name in RELATIONS]
        if (literal := draw.choice([*options, f"{one} \\= {other}"])) not in body:
            body.append(literal)
    body.append("\\+ (relation(A, X, contain), type(X, bumper))")
    body.append("count(Y, (relation(A, Y, contain), type(Y, wheel))) >= 2")
    return f"type(A, car) : 0.9 :- {', '.join(body)}."


def milliseconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The CPU time of one call, Prolog's thread included."""
    work()
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats * 1000


def whole_process(lpad: str) -> tuple[float, float]:
    """The wall and CPU seconds of `hybrid say -`."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "hybrid", "say", "-"]
    subprocess.run(command, input=lpad, capture_output=True, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - start, cpu


def main() -> int:
    """Print the figures, and return 1 if one misses its target."""
    draw = random.Random(0)
    missed = False
    for literals, target in TARGETS.items():
        rules = [Rules.from_lpad(random_rule(literals, draw)) for _ in range(10)]
        cases = [(rule, style) for rule in rules for style in STYLES]
        times = {
            "say": [milliseconds(partial(rule.say, style)) for rule, style in cases],
            "parse": [milliseconds(partial(Rules.parse, rule.say(style))) for rule, style in cases],
        }
        for name, found in times.items():
            print(
                f"{name}, {literals} literals: median {statistics.median(found):.2f} ms, "
                f"worst {max(found):.2f} ms (target {target} ms)"
            )
            missed |= max(found) >= target
    walls, cpus = zip(*(whole_process(random_rule(12, draw)) for _ in range(7)), strict=True)
    wall, cpu = statistics.median(walls), statistics.median(cpus)
    print(f"hybrid say, whole process: median {wall:.2f} s, {cpu:.2f} s of CPU (target 0.5 s)")
    return int(missed or wall >= 0.5)


if __name__ == "__main__":
    sys.exit(main())
