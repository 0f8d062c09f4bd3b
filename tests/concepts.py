"""Concepts for the learner, each decided by plain Python, and scenes that show them."""

import random
from collections import Counter
from itertools import permutations, product
from typing import NamedTuple

from hybrid.scene import Part, Scene

TYPES = ("square", "triangle", "circle")
COLOURS = ("red", "green", "blue", "yellow")
CELLS = list(product(range(6), repeat=2))


class Thing(NamedTuple):
    type: str
    colour: str
    size: str
    x: int
    y: int


def on(a, b):
    return a.x == b.x and a.y == b.y - 1


def left(a, b):
    return a.x < b.x


def above(a, b):
    return a.y < b.y


def cone(a, b):
    return b.x - a.x > abs(b.y - a.y)


def touches(a, b):
    return abs(a.x - b.x) + abs(a.y - b.y) == 1


def alike(a, b):
    return a[:2] == b[:2]


def those(things, words=""):
    return [thing for thing in things if set(words.split()) <= set(thing[:3])]


def some(things, descriptions, test=lambda *_: True):
    """Whether distinct things with these descriptions pass `test`."""
    choices = product(*(those(things, words) for words in descriptions))
    return any(len(set(choice)) == len(choice) and test(*choice) for choice in choices)


def two_pairs(things):
    return any(
        alike(a, b) and c.type == d.type and c.colour != d.colour
        for a, b, c, d in permutations(things, 4)
    )


def house(things):
    return some(things, ["triangle", "square"], on)


CONCEPTS = {
    "house": house,
    "property": lambda s: some(s, ["large circle", "small"], above),
    "three_words": lambda s: some(s, ["large red square"]),
    "cone": lambda s: some(s, ["green square", "blue"], cone),
    "stated_relation": lambda s: some(s, ["red", "circle"], touches),
    "position": lambda s: any(t.x < 3 for t in those(s, "red triangle")),
    "at_least": lambda s: len(those(s, "circle")) >= 3,
    "exactly": lambda s: len(those(s, "red")) == 2,
    "at_most": lambda s: len(those(s, "square")) <= 1 and some(s, ["blue"]),
    "count_and_relation": lambda s: len(those(s, "green")) >= 2 and house(s),
    "count_related": lambda s: sum(any(on(a, b) for b in s) for a in those(s, "circle")) >= 2,
    "two_neighbours": lambda s: some(
        s, ["red circle", "square", "square"], lambda a, b, c: left(a, b) and left(a, c)
    ),
    "same_colour": lambda s: some(s, ["", ""], lambda a, b: on(a, b) and a.colour == b.colour),
    "same_typed": lambda s: some(s, ["circle", "triangle"], lambda a, b: a.colour == b.colour),
    "different": lambda s: some(s, ["square", ""], lambda a, b: on(a, b) and a.colour != b.colour),
    "twins": lambda s: some(s, ["", ""], alike),
    "two_pairs": two_pairs,
    "all_differ": lambda s: max(Counter(t[:2] for t in s).values()) == 1,
    "absent": lambda s: not some(s, ["blue triangle"]),
    "no_house": lambda s: not house(s),
    "neither": lambda s: not house(s) and not some(s, ["red", "green circle"], left),
    "but_not": lambda s: house(s) and not some(s, ["red", "blue"], left),
    "uncovered": lambda s: any(not any(on(b, a) for b in s) for a in those(s, "red square")),
    "leftmost": lambda s: any(not any(left(b, a) for b in s) for a in those(s, "blue")),
    "not_red": lambda s: some(s, ["", "square"], lambda a, b: on(a, b) and a.colour != "red"),
    "every": lambda s: all(any(left(a, b) for b in those(s, "red")) for a in those(s, "circle")),
    "two_relations": lambda s: some(s, ["red", "circle"], lambda a, b: left(a, b) and above(a, b)),
    "between": lambda s: some(
        s, ["red", "circle", "blue square"], lambda a, b, c: left(a, b) and left(b, c)
    ),
    "cycle": lambda s: some(
        s,
        ["triangle", "blue", "circle"],
        lambda a, b, c: left(a, b) and left(b, c) and above(a, c),
    ),
    "star": lambda s: some(
        s,
        ["square", "red", "green", "circle"],
        lambda a, b, c, d: on(b, a) and left(c, a) and above(a, d),
    ),
    "chain_of_four": lambda s: some(
        s,
        ["circle", "blue", "triangle", "yellow square"],
        lambda a, b, c, d: left(a, b) and on(b, c) and above(c, d),
    ),
    "apart": lambda s: house(s) and some(s, ["green", "yellow"], above),
    "three_ways": lambda s: (
        some(s, ["red circle", "square"], on)
        or some(s, ["blue triangle", "green square"], left)
        or len(those(s, "yellow")) >= 4
    ),
    "either_but": lambda s: (
        (house(s) and not some(s, ["yellow"])) or some(s, ["red circle", "blue circle"])
    ),
    "exclusive": lambda s: some(s, ["red circle"]) != some(s, ["blue square"]),
}


def thing(rng, cell):
    return Thing(rng.choice(TYPES), rng.choice(COLOURS), rng.choice(("small", "large")), *cell)


def draw(rng):
    return [thing(rng, cell) for cell in rng.sample(CELLS, rng.randint(4, 8))]


def changed(rng, things):
    index = rng.randrange(len(things))
    other = thing(rng, rng.choice(sorted(set(CELLS) - {t[3:] for t in things})))
    fields = rng.choice([["type"], ["colour"], ["size"], ["x", "y"]])
    new = things[index]._replace(**{field: getattr(other, field) for field in fields})
    return [*things[:index], new, *things[index + 1 :]]


def example(rng, concept, positive):
    """Half of the negatives are one change away from a positive."""
    near = not positive and rng.random() < 0.5
    while True:
        things = draw(rng)
        if near and concept(things):
            for miss in (changed(rng, things) for _ in range(10)):
                if not concept(miss):
                    return miss
        elif not near and bool(concept(things)) == positive:
            return things


def as_scene(name, things, label, *, boxes=True, stated=None):
    """`stated` gives relations by name, as a file would."""
    parts = tuple(
        Part(
            f"o{index}",
            t.type,
            t.colour,
            (t.x * 16, t.y * 16, t.x * 16 + 16, t.y * 16 + 16) if boxes else None,
            properties={"size": t.size},
        )
        for index, t in enumerate(things)
    )
    pairs = list(permutations(enumerate(things), 2))
    relations = {
        relation: tuple((f"o{i}", f"o{j}") for (i, a), (j, b) in pairs if test(a, b))
        for relation, test in (stated or {}).items()
    }
    return Scene(name, parts, label, (96, 96) if boxes else None, relations)


def scenes_of(name, count, seed=0, noise=0.0):
    """Scenes labelled `name` and `other` in turn, of which a share `noise` are mislabelled."""
    rng = random.Random(f"{name}{seed}")
    form = {"boxes": False, "stated": {"touches": touches}} if name == "stated_relation" else {}
    return [
        as_scene(
            f"s{number}",
            example(rng, CONCEPTS[name], number % 2 == 0),
            name if (number % 2 == 0) != (rng.random() < noise) else "other",
            **form,
        )
        for number in range(count)
    ]
