"""The time and memory of `hybrid audit` as the images grow, and its result under parallel work.

    python benchmarks/scale.py WORK [--counts 10000 100000] [--compare 10000]

The model is the demo's network and the detector is `shapes`. Every run starts with an empty cache.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from random import Random
from typing import Any

from hybrid.files import shipped
from hybrid.formats.labels import write_labels
from hybrid.perception.drawing import draw
from hybrid.perception.generate import house


def images(work: Path, count: int) -> Path:
    """A folder of houses and near misses, with labels."""
    folder = work / str(count)
    if not (folder / "labels.csv").exists():
        (folder / "images").mkdir(parents=True, exist_ok=True)
        labels = []
        for number in range(count):
            picture = house(Random(number))
            if not (path := folder / "images" / f"{number:06}.png").exists():
                draw(picture)[0].save(path, compress_level=1)
            # The labels want a green roof, so that the audit has errors to find.
            roofs = {shape.colour for shape in picture.shapes if shape.type == "triangle"}
            labels.append(
                (path, "house" if picture.label == "house" and "green" in roofs else "other")
            )
        write_labels(folder / "labels.csv", labels)
    return folder


def audit(folder: Path, title: str, *options: str) -> dict[str, Any]:
    """Run the command, print what it cost, and return its JSON."""
    model = shipped("datasets") / "house-classifier"
    command = [sys.executable, "-m", "hybrid", "audit", "--json", "--model", str(model)]
    command += ["--detector", "shapes", "--reference", str(folder / "images")]
    command += ["--labels", str(folder / "labels.csv"), *options]
    cache = tempfile.mkdtemp(dir=folder.parent)
    started = time.perf_counter()
    with (folder.parent / "log.txt").open("a") as log:
        environment = os.environ | {"HYBRID_CACHE": cache}
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment)
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    shutil.rmtree(cache)
    if status:
        sys.exit(f"{title} failed: see {folder.parent / 'log.txt'}")
    result: dict[str, Any] = json.loads(output)
    print(
        f"{title}: {time.perf_counter() - started:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s "
        f"of CPU, {usage.ru_maxrss / 2**20:.2f} GB; {result['distinct']:,} distinct, fidelity "
        f"{result['fidelity']:.4f}, findings {[finding['kind'] for finding in result['findings']]}",
        flush=True,
    )
    return result


def with_a_worker_killed(folder: Path) -> dict[str, Any]:
    """Audit on a Dask cluster of two, and kill one worker once it has done some tasks."""
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        victim, pid = next(iter(client.run(os.getpid).items()))
        killed, finished = threading.Event(), threading.Event()

        def kill() -> None:
            while not finished.wait(0.2):
                done = client.run(
                    lambda dask_worker: dask_worker.state.executed_count, workers=[victim]
                )
                if done[victim] >= 10:
                    os.kill(pid, 9)
                    return killed.set()

        threading.Thread(target=kill, daemon=True).start()
        result = audit(folder, "Dask, a worker killed", "--scheduler", cluster.scheduler_address)
        finished.set()
        if not killed.is_set():
            sys.exit("The audit ended before a worker could be killed: compare on more images.")
        return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--counts", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--compare", type=int, default=10_000, help="Images; 0 for none.")
    arguments = parser.parse_args()
    counts = dict.fromkeys(filter(None, [*arguments.counts, arguments.compare]))
    results = {n: audit(images(arguments.work, n), f"{n:,} images, one process") for n in counts}
    if arguments.compare:
        folder, alone = images(arguments.work, arguments.compare), results[arguments.compare]
        print("  the same result:", audit(folder, "Two processes", "--jobs", "2") == alone)
        print("  the same result:", with_a_worker_killed(folder) == alone)


if __name__ == "__main__":
    main()
