"""Where to write an object's name on a picture."""

from collections.abc import Sequence

from hybrid.scene import Box

Edges = Sequence[float]
GAP = 5


def place_tag(
    size: tuple[float, float],
    box: Edges,
    frame: tuple[float, float],
    tags: Sequence[Edges],
    objects: Sequence[Edges],
) -> Box:
    """The place by `box`, in `frame`, where a tag of `size` hides least of `tags` and `objects`.

    In a crowd that is on the object itself, since a tag over a neighbour seems to name that one.
    """
    (width, height), (x1, y1, x2, y2) = size, box
    centre, middle = (x1 + x2 - width) / 2, (y1 + y2 - height) / 2
    corners = [(centre, y1 - height - GAP), (centre, y2 + GAP), (x2 + GAP, middle)]
    corners += [(x1 - width - GAP, middle), (centre, middle), (x1, y1), (x2 - width, y2 - height)]
    places = []
    for x, y in corners:
        x, y = round(max(min(x, frame[0] - width), 0)), round(max(min(y, frame[1] - height), 0))
        places.append((x, y, x + width, y + height))
    return min(
        places,
        key=lambda at: 10 * _hidden(at, tags) + _hidden(at, objects) - 0.9 * _hidden(at, [box]),
    )


def _hidden(box: Box, others: Sequence[Edges]) -> float:
    return sum(
        max(min(box[2], x2) - max(box[0], x1), 0) * max(min(box[3], y2) - max(box[1], y1), 0)
        for x1, y1, x2, y2 in others
    )
