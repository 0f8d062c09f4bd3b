"""Finding the words of a set of photographs: the regions that recur in them, and their names."""

import atexit
import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np
from PIL import Image

from hybrid.errors import HybridError
from hybrid.files import digest, read_bytes, read_text
from hybrid.formats.images import open_image
from hybrid.formats.lists import read_names
from hybrid.perception.cache import cache_folder
from hybrid.perception.classifiers import Classifier
from hybrid.perception.classifiers.base import top
from hybrid.perception.detectors.base import Detector
from hybrid.perception.discovery import glossary
from hybrid.perception.discovery.features import RECIPE, Features, square
from hybrid.perception.discovery.fitting import fit
from hybrid.perception.discovery.folder import load_words, save_words
from hybrid.perception.discovery.naming import Lexicon
from hybrid.perception.discovery.regions import name_regions, segment
from hybrid.perception.discovery.weights import DINO, SIGLIP
from hybrid.perception.discovery.words import Words, checked_name
from hybrid.perception.duplicates import partition
from hybrid.perception.observe import predict_images
from hybrid.progress import track

__all__ = ["Words", "discover", "load_words", "name_regions", "save_words", "segment"]

REVISION = 13
"""Raised when the same photographs would give other words, so that cached words lapse."""
MOST_PHOTOGRAPHS = 600
"""Of more, a sample is used."""
MOST_WORDS = 2000
MOST_CLASS_NAMES = 60
"""The commonest classes lend their names. Each new name takes two ResNet-18 passes to read."""


def discover(
    paths: Sequence[Path],
    *,
    model: Classifier | None = None,
    scores: Mapping[Path, Mapping[str, float]] | None = None,
    words: str | Iterable[str] = (),
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Detector:
    """A detector of the things, materials, surroundings and marks that recur in these images.

    `scores` are the model's probabilities for them, where the caller has those already. `words`
    are further names to choose from. The result is kept in the cache.
    """
    extra = _names(words)
    if scores is None and model is not None:
        scores = predict_images(model, paths, jobs=jobs, scheduler=scheduler)
    labels = {p: top(scores[p])[0] for p in paths if p in scores} if scores else {}
    if labels:  # Words are chosen by the answers, so rules in them are measured on other images.
        _, held_out = partition(labels, None, seed, jobs=jobs, scheduler=scheduler)
        labels = dict(compress(labels.items(), (not held for held in held_out)))
    contents = _sample(labels or dict.fromkeys(paths, ""), seed)
    about = [(content, labels.get(path, "")) for path, content in contents.items()]
    key = digest([f"{REVISION} {RECIPE} {seed} {extra} {about}", glossary.LIST])[:32]
    kept = (root := cache_folder()) and root / "words" / key
    if kept and kept.is_dir():
        with suppress(HybridError):  # A damaged entry is made again.
            return load_words(kept).detector(str(kept.resolve()))

    for needed in (DINO, SIGLIP):  # Before the long work, and before workers would each fetch them.
        needed.folder()
    features = Features()
    found = features.hold([*contents] or paths, jobs, scheduler)
    used = list(found)
    answers = [labels.get(path, "") for path in used]
    commonest = sorted(set(answers), key=lambda label: (-answers.count(label), label))
    lexicon = Lexicon.of(commonest[:MOST_CLASS_NAMES], extra)
    image = cache(lambda number: Image.fromarray(square(open_image(used[number]))))
    result = fit(np.stack([found.pop(path) for path in used]), image, answers, lexicon, seed)
    return result.detector(_keep(result, kept), features, used)


def _names(words: str | Iterable[str]) -> list[str]:
    """The user's names, from a list, a text with commas, or a file with one on each line."""
    if isinstance(words, str):
        # Unlike Path.is_file, this takes a text that is too long for a file's name.
        is_file = os.path.isfile(words) or words.endswith(".txt")  # noqa: PTH113
        if words.lower().endswith(".csv"):
            words = read_names(words)
        else:
            words = re.split(r"[,\r\n]", read_text(words) if is_file else words)
    names = sorted({checked_name(word) for word in words if word.strip()})
    if len(names) > MOST_WORDS:
        raise HybridError(f"--words takes up to {MOST_WORDS:,} names, not {len(names):,}.")
    return names


def _sample(labels: Mapping[Path, str], seed: int) -> dict[Path, str]:
    """The files to look at, each with a digest. Their names and order make no difference."""
    digests: dict[str, Path] = {}
    for path in track(labels, "Looking in the cache"):
        with suppress(HybridError):
            content = hashlib.sha256(f"{seed} ".encode() + read_bytes(path)).hexdigest()
            digests.setdefault(content, path)
    # The classes take turns, so that a rare one is seen too.
    taken: dict[str, list[str]] = {}
    for content in sorted(digests):
        taken.setdefault(labels[digests[content]], []).append(content)
    turns = sorted((turn, c) for own in taken.values() for turn, c in enumerate(own))
    return {digests[content]: content for _, content in turns[:MOST_PHOTOGRAPHS]}


def _keep(words: Words, folder: Path | None) -> str | None:
    """Save the words in the cache, or else in a folder that lasts as long as this process."""
    if folder:
        with suppress(HybridError):
            return save_words(words, folder).spec
    scratch = tempfile.TemporaryDirectory(prefix="hybrid-words-")
    atexit.register(scratch.cleanup)
    return save_words(words, Path(scratch.name, "words")).spec
