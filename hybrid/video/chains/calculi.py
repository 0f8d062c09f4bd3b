"""The qualitative calculi, each a function from two runs of poses to a state for every moment.

Each also takes `lean`: 0 for the exact state, and -1 or 1 to push every threshold one way or the
other by the tracks' jitter. A state is beyond doubt where both leanings give it.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from hybrid.errors import HybridError
from hybrid.video.chains.durations import bare, with_state
from hybrid.video.chains.poses import ABSENT, Poses

Relate = Callable[[Poses, Poses, int], np.ndarray]

FINEST = 180
"""The highest granularity of STAR and QDC."""
WALK, RUN = 0.2, 1.3
"""The least speeds, in an object's lengths a second: 0.3 and 2.2 m/s for a person of 1.7 m."""


@dataclass(frozen=True, eq=False)
class Calculus:
    """`relate` gives positions in `states`. A calculus of one track ignores its second."""

    name: str
    states: tuple[str, ...]
    relate: Relate
    converses: tuple[str, ...] | None = None
    """For each state of (a, b), the state of (b, a), where that follows."""
    arity: int = 2
    topological: bool = False
    """Whether this is one of the RCC family."""
    aspect: str = ""
    """Calculi of one aspect, such as distance, say much the same in other words."""
    positional: bool = True
    """Whether one moment's boxes settle the state, so that even a brief one can be certain."""
    viewpoint: bool = False
    """Whether its states depend on where the camera stands, as direction and apparent size do."""
    clocked: bool = False
    """Whether it needs the video's clock."""
    heeds_absence: bool = False
    """Whether the first track has a state while it is out of sight."""
    instants: bool = False
    """Whether each state names the moment at which it begins: "appears" for "is in sight"."""

    def converse(self, states: Sequence[str]) -> tuple[str, ...] | None:
        """The same chain, seen from the other track."""
        if self.converses is None:
            return None
        return tuple(with_state(s, self.converses[self.states.index(bare(s))]) for s in states)


def _slack(a: Poses, b: Poses, lean: int) -> np.ndarray | float:
    return lean * 2 * np.sqrt(a.jitter**2 + b.jitter**2) if lean else 0.0


def _least(a: Poses, lean: int) -> np.ndarray:
    return a.least * (1 + lean / 4)


def _code(*digits: np.ndarray) -> np.ndarray:
    """How many of some conditions hold."""
    return sum((digit.view(np.int8) for digit in digits[1:]), digits[0].view(np.int8))


def _gap(a: Poses, b: Poses) -> np.ndarray:
    """The space between two boxes; negative where they overlap."""
    return np.maximum(np.maximum(a.x1 - b.x2, b.x1 - a.x2), np.maximum(a.y1 - b.y2, b.y1 - a.y2))


def _apart(a: Poses, b: Poses) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    dx, dy = a.x - b.x, a.y - b.y
    return dx, dy, np.sqrt(dx * dx + dy * dy)


RCC8 = ("dc", "ec", "po", "tpp", "ntpp", "tppi", "ntppi", "eq")
_MIRRORED = {"tpp": "tppi", "ntpp": "ntppi", "pp": "ppi"}
_MIRRORED |= {after: before for before, after in _MIRRORED.items()}


def _rcc8(a: Poses, b: Poses, lean: int) -> np.ndarray:
    slack = _slack(a, b, lean)
    gap = _gap(a, b) - slack
    state = _code(gap <= 0, gap < 0)
    # Most pairs are apart most of the time, so nesting is looked for only among the rest.
    met = np.flatnonzero(state)
    margins = np.stack([a.x1[met] - b.x1[met], a.y1[met] - b.y1[met],
                        b.x2[met] - a.x2[met], b.y2[met] - a.y2[met]])  # fmt: skip
    slack = slack[met] if isinstance(slack, np.ndarray) else slack
    inside, around = margins.min(0) + slack, slack - margins.max(0)
    nested = [(inside >= 0) & (around >= 0), inside == 0, inside > 0, around == 0, around > 0]
    state[met] = np.select(nested, [7, 3, 4, 5, 6], state[met])
    return state


def _rcc(name: str, merged: str) -> Calculus:
    """The calculus in which the states of RCC-8 have these names."""
    states = tuple(dict.fromkeys(merged.split()))
    table = np.array([states.index(state) for state in merged.split()], np.int8)
    converses = tuple(_MIRRORED.get(state, state) for state in states)

    def relate(a: Poses, b: Poses, lean: int) -> np.ndarray:
        return table.take(_rcc8(a, b, lean))

    return Calculus(name, states, relate, converses, topological=True, aspect="distance")


def _bearing(a: Poses, b: Poses, lean: int) -> tuple[np.ndarray, np.ndarray]:
    """a's direction from b, in turns clockwise from straight up, and whether it has none."""
    dx, dy = a.x - b.x, b.y - a.y
    angle = np.arctan2(dx, dy)
    if lean:
        angle += np.arctan2(_slack(a, b, lean), np.sqrt(dx * dx + dy * dy))
    return angle / (2 * np.pi), (dx == 0) & (dy == 0)


def _compass(a: Poses, b: Poses, lean: int) -> np.ndarray:
    turns, centred = _bearing(a, b, lean)
    return np.where(centred, 8, (turns * 8 + 16.5).astype(np.int8) & 7)


def star(lines: int) -> Calculus:
    """STAR: even states are the half-lines, clockwise from straight up; odd ones lie between."""

    def relate(a: Poses, b: Poses, lean: int) -> np.ndarray:
        turns, centred = _bearing(a, b, lean)
        sectors = (turns * 2 * lines).round(4)
        state = (np.floor(sectors) + np.ceil(sectors)).astype(np.int16) % (4 * lines)
        return np.where(centred, 4 * lines, state)

    states = tuple(f"star{lines}_{index}" for index in range(4 * lines))
    opposite = states[2 * lines :] + states[: 2 * lines]
    return Calculus(
        f"star{lines}", (*states, "centred"), relate, (*opposite, "centred"), viewpoint=True
    )


def qdc(rings: int, limits: Sequence[float] = ()) -> Calculus:
    """QDC: the distance between centres, in the objects' mean size. QDC-4 parts at 1, 2 and 4."""
    limits = limits or [0.5 * 16 ** (ring / rings) for ring in range(1, rings)]

    def relate(a: Poses, b: Poses, lean: int) -> np.ndarray:
        distance, unit = _apart(a, b)[2] + _slack(a, b, lean), (a.size + b.size) / 2
        return sum((distance > limit * unit for limit in limits), np.zeros(len(unit), np.int16))

    numbered = tuple(f"qdc{rings}_{ring}" for ring in range(rings))
    states = ("close", "near", "far", "veryfar") if rings == 4 else numbered
    return Calculus(f"qdc{rings}", states, relate, states, aspect="distance")


def clearance(a: Poses, b: Poses) -> np.ndarray:
    """The gap between two boxes, or minus the depth of their overlap, in the smaller one's size."""
    return _gap(a, b) / np.minimum(a.size, b.size).clip(1e-9)


def _clearance(a: Poses, b: Poses, lean: int) -> np.ndarray:
    gap, unit = _gap(a, b) + _slack(a, b, lean), np.minimum(a.size, b.size)
    return _code(*(gap > limit * unit for limit in (-0.6, -0.2, 0.2, 1)))


_TILES = (("nw", "n", "ne"), ("w", "b", "e"), ("sw", "s", "se"))
_SPANS = [(first, last) for first in range(3) for last in range(first, 3)]
_CDR = tuple(
    "_".join(dict.fromkeys(("cdr", _TILES[top][left], _TILES[bottom][right])))
    for top, bottom in _SPANS
    for left, right in _SPANS
)
_SPAN_CODES = np.array([0, 1, 2, 3, 3, 4, 5, 5, 5], np.int8)


def _cdr(a: Poses, b: Poses, lean: int) -> np.ndarray:
    """The block of tiles that a covers, of the nine that b's sides make."""
    slack = _slack(a, b, lean)

    def span(low: np.ndarray, high: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        first, last = _code(low >= start, low >= end), _code(high > start, high > end)
        return _SPAN_CODES.take(first * 3 + last)

    rows = span(a.y1 + slack, a.y2 + slack, b.y1, b.y2)
    return rows * 6 + span(a.x1 + slack, a.x2 + slack, b.x1, b.x2)


_QTC = ("converge", "approach", "follow", "approached", "steady", "left", "followed", "leave",
        "diverge")  # fmt: skip


def _qtc(a: Poses, b: Poses, lean: int) -> np.ndarray:
    """QTC-B: whether each moves towards the other, neither way, or away."""
    dx, dy, distance = _apart(a, b)

    def sign(away: np.ndarray, least: np.ndarray) -> np.ndarray:
        return _code(away >= -least, away > least)

    first = sign(a.dx * dx + a.dy * dy, _least(a, lean) * distance)
    return first * 3 + sign(-(b.dx * dx + b.dy * dy), _least(b, lean) * distance)


def _size(a: Poses, b: Poses, lean: int) -> np.ndarray:
    size = a.size + _slack(a, b, lean)
    return _code(size * 1.2 >= b.size, size > b.size * 1.2)


def _motion(a: Poses, _: Poses, lean: int) -> np.ndarray:
    return _code(a.dx * a.dx + a.dy * a.dy > _least(a, lean) ** 2)


def _contact(a: Poses, b: Poses, lean: int) -> np.ndarray:
    """Whether two boxes are connected and, if so, which of them move."""
    connected = _gap(a, b) <= _slack(a, b, lean)
    return connected * (1 + _motion(a, a, lean) + 2 * _motion(b, b, lean))


def _heading(a: Poses, _: Poses, lean: int) -> np.ndarray:
    sideways = np.abs(a.dx) > np.abs(a.dy) * (1 + lean / 4)
    return _motion(a, a, lean) * np.where(sideways, 3 + (a.dx > 0), 1 + (a.dy > 0))


def _growth(a: Poses, _: Poses, lean: int) -> np.ndarray:
    least = _least(a, lean) / 4 + 2 * a.jitter
    return _code(a.growth >= -least, a.growth > least)


def _sight(a: Poses, _: Poses, lean: int) -> np.ndarray:
    return _code(a.sight == ABSENT)


def _speed(a: Poses, _: Poses, lean: int) -> np.ndarray:
    return _code(*(a.speed > limit + lean * (limit / 8 + a.speed_noise) for limit in (WALK, RUN)))


def _outside(a: Poses, b: Poses, lean: int) -> np.ndarray:
    """Whether a is out of sight, or the smaller one's centre is outside the larger.

    A person can enter a narrow gate, but a room does not enter whoever walks into it.
    """

    def beyond(inner: Poses, outer: Poses) -> np.ndarray:
        sides = outer.x1 - inner.x, inner.x - outer.x2, outer.y1 - inner.y, inner.y - outer.y2
        return np.maximum.reduce(sides)

    gap = np.where(a.size <= b.size, beyond(a, b), np.where(a.roam > b.roam, beyond(b, a), np.inf))
    return _code((gap > _slack(a, b, lean)) | (a.sight == ABSENT))


_COMPASS = ("n", "ne", "e", "se", "s", "sw", "w", "nw")
_CONTACT = ("free", "rest", "brush", "brushed", "carry")
_GAPS = ("deep", "shallow", "edge", "off", "away")
_SIZES = ("smaller", "alike", "bigger")
_kinetic = partial(Calculus, positional=False)
_unary = partial(_kinetic, arity=1)

CALCULI: dict[str, Calculus] = {
    calculus.name: calculus
    for calculus in (
        # Where calculi share states, a rule's chain belongs to the first that has them all.
        _rcc("rcc4", "dc po po pp pp ppi ppi pp"),
        _rcc("rcc8", " ".join(RCC8)),
        _rcc("rcc5", "dr dr po pp pp ppi ppi eq"),
        _rcc("rcc3", "dc po po o o o o o"),
        _rcc("rcc2", "dc c c c c c c c"),
        Calculus(
            "compass",
            (*_COMPASS, "centred"),
            _compass,
            (*_COMPASS[4:], *_COMPASS[:4], "centred"),
            viewpoint=True,
        ),
        star(2),
        star(4),
        qdc(3),
        qdc(4),
        Calculus("gap", _GAPS, _clearance, _GAPS, aspect="distance"),
        Calculus("cdr", _CDR, _cdr, viewpoint=True),
        _kinetic("qtc", _QTC, _qtc, tuple(_QTC[i % 3 * 3 + i // 3] for i in range(9))),
        _kinetic("contact", _CONTACT, _contact, ("free", "rest", "brushed", "brush", "carry")),
        Calculus("size", _SIZES, _size, _SIZES[::-1], viewpoint=True),
        _unary("motion", ("still", "moving"), _motion, aspect="motion"),
        _unary(
            "heading",
            ("halted", "up", "down", "leftward", "rightward"),
            _heading,
            aspect="motion",
            viewpoint=True,
        ),
        _unary("growth", ("shrinking", "constant", "growing"), _growth, viewpoint=True),
        _unary("sight", ("seen", "unseen"), _sight, heeds_absence=True),
        _unary("speed", ("standing", "walking", "running"), _speed, aspect="motion", clocked=True),
        _unary("presence", ("appear", "disappear"), _sight, heeds_absence=True, instants=True),
        Calculus("entry", ("enter", "exit"), _outside, heeds_absence=True, instants=True),
    )
}
EVERYDAY = "rcc4,contact,gap,qdc4,qtc,compass,size,motion,heading,growth"
"""Calculi for every aspect: topology, distance, direction, size and motion."""
_FAMILIES: dict[str, Callable[[int], Calculus]] = {"star": star, "qdc": qdc}
_OTHER_NAMES = {"rcc": "rcc8", "star": "star4", "qdc": "qdc4", "cardir": "compass",
                "mos": "motion", "qtcb": "qtc", "qtcbs": "qtc"}  # fmt: skip


@cache
def find_calculus(name: str) -> Calculus:
    """The calculus of this name: `rcc4`, `RCC-4`, `star6`."""
    plain = re.sub(r"[-_\s]", "", name.lower())
    plain = _OTHER_NAMES.get(plain, plain)
    if plain in CALCULI:
        return CALCULI[plain]
    family = re.fullmatch(r"(star|qdc)([0-9]{1,3})", plain)
    if family and 2 <= int(family[2]) <= FINEST:
        return _FAMILIES[family[1]](int(family[2]))
    raise HybridError(
        f'There is no calculus "{name}". Choose from {", ".join(CALCULI)}; '
        f"star and qdc take any granularity from 2 to {FINEST}."
    )


def find_calculi(names: str | Iterable[str]) -> tuple[Calculus, ...]:
    """The calculi in a list, or in text with commas between them."""
    listed = names.replace(",", " ").split() if isinstance(names, str) else list(names)
    if not listed:
        raise HybridError("Name at least one calculus, such as rcc4.")
    return tuple({calculus.name: calculus for calculus in map(find_calculus, listed)}.values())


@cache
def calculus_of(states: tuple[str, ...]) -> Calculus | None:
    """The one calculus in which a rule reads this chain, if any has all of its states."""
    states = tuple(map(bare, states))
    numbered = (re.fullmatch(r"((?:star|qdc)[0-9]+)_[0-9]+", state) for state in states)
    families = (find_calculus(match[1]) for match in numbered if match)
    return next((c for c in (*CALCULI.values(), *families) if set(states) <= set(c.states)), None)
