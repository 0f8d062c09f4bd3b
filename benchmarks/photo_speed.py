"""What the default commands cost on photographs, against one LIME explanation in the same run.

    python benchmarks/photo_speed.py SET

SET is as photo_audits.py reads it. The audits are whole processes; the first has an empty cache.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from one_photograph import lime

from hybrid import Explainer
from hybrid.formats.images import find_images, open_image

EXPLAINED = 40


def audit(folder: Path) -> float:
    """The CPU seconds of one `hybrid audit`."""
    options = "--model", folder / "model.pt", "--arch", "resnet18", "--reference", folder / "train"
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [sys.executable, "-m", "hybrid", "audit", *options], capture_output=True, check=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    folder = parser.parse_args().set
    with tempfile.TemporaryDirectory() as cache:
        os.environ["HYBRID_CACHE"] = cache
        seconds = {"the first audit": audit(folder), "the second": audit(folder)}
        explainer = Explainer(folder / "model.pt", arch="resnet18").fit(folder / "train")
        first, *paths = find_images(folder / "test")[: EXPLAINED + 1]
        label = explainer.explain(first).prediction
        started = time.process_time()
        for path in paths:
            explainer.explain(path).interventions  # noqa: B018
        seconds["a new photograph, with interventions"] = (time.process_time() - started) / len(
            paths
        )
        started = time.process_time()
        lime(explainer.model, open_image(first), label)
        theirs = time.process_time() - started
    print(f"LIME: {theirs:.1f} s")
    for name, ours in seconds.items():
        print(f"{name}: {ours:.3f} s, {ours / theirs:.4f} of that")
    print(
        f"peak of an audit: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20:.1f} GB"
    )


if __name__ == "__main__":
    main()
