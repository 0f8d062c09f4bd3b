"""Eight tasks whose true rule is known: coloured shapes on a board of six squares by six.

    known_rules.py TASK OUT.jsonl [--scenes 200] [--seed 0]

About half of the scenes fit the rule. Of the rest, half would fit but for one piece.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from random import Random
from typing import NamedTuple

from hybrid.formats.scenes import write_scenes
from hybrid.scene import Part, Scene

SIDE, PIXELS = 6, 16
SHAPES = ("square", "triangle", "circle")
COLOURS = ("red", "green", "blue", "yellow")


class Piece(NamedTuple):
    shape: str
    colour: str
    column: int
    row: int


Board = list[Piece]
OFFSETS: dict[str, Callable[[int, int], bool]] = {
    "left_of": lambda across, _: across > 0,
    "right_of": lambda across, _: across < 0,
    "top_of": lambda _, down: down > 0,
    "bottom_of": lambda _, down: down < 0,
    "on": lambda across, down: (across, down) == (0, 1),
    "under": lambda across, down: (across, down) == (0, -1),
}
"""Each relation, by the step from its first piece to its second."""


def stands(first: Piece, relation: str, second: Piece) -> bool:
    return OFFSETS[relation](second.column - first.column, second.row - first.row)


def called(piece: Piece, phrase: str) -> bool:
    return all(word in (piece.shape, piece.colour, "piece") for word in phrase.split())


@dataclass(frozen=True)
class Task:
    """`chains` are alternatives. Each has pieces, with the relation between each and the next."""

    chains: Sequence[str]
    fewest: int = 5
    most: int = 8
    without: str | None = None
    shapes: Sequence[str] = SHAPES
    colours: Sequence[str] = COLOURS
    mislabelled: float = 0.0

    @property
    def literals(self) -> int:
        words = " ".join([*self.chains, self.without or ""]).replace(",", "").split()
        return sum(word != "piece" for word in words)

    def fits(self, board: Board) -> bool:
        if self.without and any(called(piece, self.without) for piece in board):
            return False
        return any(self._follows(chain.split(", "), board, []) for chain in self.chains)

    def _follows(self, steps: list[str], board: Board, path: Board) -> bool:
        at = 2 * len(path)
        return at > len(steps) or any(
            self._follows(steps, board, [*path, piece])
            for piece in board
            if piece not in path
            and called(piece, steps[at])
            and (not path or stands(path[-1], steps[at - 1], piece))
        )

    def piece(self, rng: Random, taken: Board, phrase: str = "piece") -> Piece:
        """A random piece of this description, on a free square."""
        while True:
            place = rng.randrange(SIDE), rng.randrange(SIDE)
            new = Piece(rng.choice(self.shapes), rng.choice(self.colours), *place)
            if called(new, phrase) and all(other[2:] != place for other in taken):
                return new

    def filled(self, rng: Random, start: Board) -> Board:
        board, count = list(start), rng.randint(self.fewest, self.most)
        while len(board) < count:
            board.append(self.piece(rng, board))
        return board

    def fitting(self, rng: Random) -> Board:
        steps = rng.choice(self.chains).split(", ")
        while True:
            path: Board = []
            for at in range(0, len(steps), 2):
                path.append(self.piece(rng, path, steps[at]))
                if at and not stands(path[-2], steps[at - 1], path[-1]):
                    break
            else:
                if self.fits(board := self.filled(rng, path)):
                    return board

    def spoiled(self, rng: Random) -> Board:
        """A fitting board in which one piece has another shape, colour or square."""
        board = self.fitting(rng)
        other = self.piece(rng, board)._asdict()
        old = board.pop(rng.randrange(len(board)))
        fields = rng.choice([["shape"], ["colour"], ["column", "row"]])
        return [*board, old._replace(**{name: other[name] for name in fields})]

    def failing(self, rng: Random) -> Board:
        near = rng.random() < 0.5
        while self.fits(board := self.spoiled(rng) if near else self.filled(rng, [])):
            pass
        return board


TASKS = {
    "house": Task(["triangle, on, square"], 2, 2, shapes=SHAPES[:2], colours=COLOURS[1:3]),
    "house_clutter": Task(["triangle, on, square"], 6, 9),
    "left_of": Task(["green square, left_of, blue square"], 3, 6),
    "tower": Task(["square, on, square, on, blue square"]),
    "disjunctive": Task(["red triangle, on, piece", "green circle, left_of, blue square"]),
    "negation": Task(["triangle, on, square"], without="red circle"),
    "long": Task(["red triangle, on, square, left_of, circle, top_of, green piece"]),
    "noisy": Task(["triangle, on, blue square"], mislabelled=0.1),
}


def scenes(name: str, count: int, seed: int, *, clean: bool = False) -> Iterator[Scene]:
    """Scenes labelled `name` or `other`, with the six relations stated. `clean` labels are true."""
    task, rng = TASKS[name], Random(f"{name} {seed}")
    for number in range(count):
        fits = rng.random() < 0.5
        board = task.fitting(rng) if fits else task.failing(rng)
        rng.shuffle(board)
        wrong = not clean and rng.random() < task.mislabelled
        yield _scene(f"s{number}", board, "other" if fits == wrong else name)


def _scene(name: str, board: Board, label: str) -> Scene:
    ids = {piece: f"o{number}" for number, piece in enumerate(board, 1)}
    parts = [
        Part(ids[p], p.shape, p.colour, _square(p.column * PIXELS, p.row * PIXELS)) for p in board
    ]
    relations = {
        relation: tuple(
            (ids[a], ids[b]) for a, b in permutations(board, 2) if stands(a, relation, b)
        )
        for relation in OFFSETS
    }
    return Scene(name, tuple(parts), label, (SIDE * PIXELS, SIDE * PIXELS), relations)


def _square(left: int, top: int) -> tuple[int, int, int, int]:
    return left, top, left + PIXELS, top + PIXELS


def write_task(name: str, count: int, seed: int, folder: Path) -> Path:
    path = folder / f"{name}-{count}-{seed}.jsonl"
    write_scenes(path, scenes(name, count, seed))
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scenes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    write_scenes(args.out, scenes(args.task, args.scenes, args.seed))
