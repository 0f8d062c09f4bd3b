"""The list of names that regions can be given, and their embeddings.

`python -m hybrid.perception.discovery.glossary` remakes the embeddings that ship.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from hybrid.files import shipped
from hybrid.parallel import chunks
from hybrid.perception.cache import Cache, key
from hybrid.perception.discovery.weights import SIGLIP
from hybrid.progress import track

LIST = shipped("datasets") / "words" / "words.txt"
EMBEDDINGS = LIST.with_name("embeddings.safetensors")
PROMPTS = ("a photo of {}.", "{}")


@dataclass(frozen=True, slots=True)
class Term:
    """One way to recognise a thing."""

    phrase: str
    """What the image-text model is given."""
    name: str
    """Empty where the phrase stands for pictures that no plain word fits."""
    general: str
    """The name that a person would say first: "dog" for "beagle"."""
    category: str
    listed: bool = True
    """False for a class's name or a user's word that the list lacks: its category is a guess."""


UNNAMED = Term("", "", "", "unnamed")


@cache
def _uncounted() -> frozenset[str]:
    return frozenset((shipped("grammar") / "uncounted.txt").read_text("utf-8").splitlines())


def is_mass(name: str) -> bool:
    """Whether the grammar lists this name as one that takes no article."""
    return name in _uncounted()


def noun_phrase(name: str) -> str:
    """The name with its article."""
    return name if is_mass(name) else f"{'an' if name[0] in 'aeiou' else 'a'} {name}"


@cache
def listed() -> tuple[Term, ...]:
    """The terms of the list that ships."""
    terms: list[Term] = []
    category = ""
    for line in LIST.read_text("utf-8").splitlines():
        if line.startswith("["):
            category = line.strip("[]")
        elif line and not line.startswith("#"):
            entries = re.split("[:,] ", line)
            general = "" if line.startswith('"') else entries[0]
            terms += [
                Term(entry.strip('"'), general, general, category)
                if entry.startswith('"')
                else Term(noun_phrase(entry), entry, general, category)
                for entry in entries
            ]
    return tuple(terms)


@cache
def listed_embeddings() -> NDArray[np.float32]:
    """A unit vector for each of `listed()`."""
    stored = load_file(EMBEDDINGS)
    return stored["steps"] * stored["step"]


def embed(phrases: Sequence[str]) -> NDArray[np.float32]:
    """A unit vector for each phrase. Each is computed once, and then comes from the cache."""
    keys = {phrase: key(f"{SIGLIP.commit} {PROMPTS} {phrase}".encode()) for phrase in phrases}
    with closing(Cache()) as store:
        found = {phrase: store.get(at) for phrase, at in keys.items()}
        missing = [phrase for phrase in found if found[phrase] is None]
        for batch in track(chunks(missing, 4), "Reading words"):
            fresh = dict(zip(batch, _embed(batch), strict=True))
            store.update((keys[phrase], vector) for phrase, vector in fresh.items())
            found |= fresh
    return np.frombuffer(b"".join(found[p] or b"" for p in phrases), np.float32).reshape(-1, 768)


def _embed(phrases: Sequence[str]) -> Iterable[bytes]:
    from hybrid.perception.discovery.networks import text_network

    total = sum(text_network()([prompt.format(p) for p in phrases]) for prompt in PROMPTS)
    return map(np.ndarray.tobytes, total / np.linalg.norm(total, axis=1, keepdims=True))


def remake() -> None:
    """Write the list's embeddings, in one byte a number. Each dimension has its own step."""
    vectors = embed([term.phrase for term in listed()])
    step = np.abs(vectors).max(0) / 127
    save_file({"steps": np.rint(vectors / step).astype(np.int8), "step": step}, EMBEDDINGS)


if __name__ == "__main__":
    remake()
