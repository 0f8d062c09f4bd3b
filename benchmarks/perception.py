"""The cost of predicting a folder of images: cold, from the cache, and in several processes.

python benchmarks/perception.py MODEL IMAGES [--jobs 2]
"""

import argparse
import os
import resource
import tempfile
import time

from hybrid.formats.images import find_images
from hybrid.perception.classifiers import load_model
from hybrid.perception.observe import predict_images


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("images")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    model, paths = load_model(arguments.model), find_images(arguments.images)

    def run(name: str, cache: str, jobs: int = 1) -> object:
        os.environ["HYBRID_CACHE"] = cache
        wall, cpu = time.perf_counter(), time.process_time()
        answers = predict_images(model, paths, jobs=jobs)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"{name:<12} {wall:7.2f} s, {1000 * cpu / len(paths):.3f} CPU ms an image here")
        return answers

    print(f"{len(paths):,} images")
    with tempfile.TemporaryDirectory() as cache:
        cold = run("empty cache", cache)
        print("the same:", run("full cache", cache) == cold)
    if arguments.jobs != 1:
        with tempfile.TemporaryDirectory() as cache:
            print("the same:", run(f"{arguments.jobs} jobs", cache, arguments.jobs) == cold)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
