"""How many of the sample edits are understood.

.env/bin/python benchmarks/edits.py [edits.txt | edits_held_out.txt]
"""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from typed_edits import samples, taken


def main() -> int:
    """Print the edits that are not understood and the totals. Return 1 if the target is missed."""
    counts = Counter[str]()
    for typed, meant in samples(sys.argv[1] if sys.argv[1:] else "edits_held_out.txt"):
        outcome = taken(typed, meant)
        counts[outcome if meant else f"{outcome} (should be refused)"] += 1
        if outcome != "right":
            print(f"{outcome:8}{'' if meant else '? '}{typed}")
    print(
        f"{counts.total()} edits: " + ", ".join(f"{n} {name}" for name, n in counts.most_common())
    )
    failed = any(name.startswith(("wrong", "stuck")) for name in counts)
    return int(failed or counts["right"] < 0.9 * counts.total())


if __name__ == "__main__":
    sys.exit(main())
