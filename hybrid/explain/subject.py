"""Which words are the subject, and which class a user means."""

from collections import Counter
from collections.abc import Sequence

from hybrid.errors import HybridError
from hybrid.explain.reference import NEGATIVE
from hybrid.logic.evidence import FEW
from hybrid.notes import some
from hybrid.perception.detectors.base import Word
from hybrid.scene import Scene


def known_words(reported: Sequence[Word], scenes: Sequence[Scene]) -> tuple[Word, ...]:
    """Those that a detector reports. Or, where each class is named after a type, those are it."""
    if reported:
        return tuple(reported)
    types = sorted({part.type for scene in scenes for part in scene.objects})
    counts = Counter(_plain(scene.label or "") for scene in scenes)
    classes = {name for name, count in counts.items() if count >= FEW} - {_plain(NEGATIVE)}
    if len(classes) < 2 or not classes <= set(map(_plain, types)):
        return ()
    return tuple(Word(name, _plain(name) not in classes) for name in types)


def class_named(name: str, classes: Sequence[str]) -> str:
    """The class that `name` stands for, whatever its case, spacing and number."""
    found = [one for one in classes if one == name] or [
        one for one in classes if _plain(name) in map(_plain, (one, *one.split(",")))
    ]
    if len(found) == 1:
        return found[0]
    near = found or [one for one in classes if _plain(name) in _plain(one)] or classes
    cause = "several classes" if found else "no class"
    raise HybridError(f'--class: the model has {cause} called "{name}". It has {some(near)}.')


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())).removesuffix("s")
