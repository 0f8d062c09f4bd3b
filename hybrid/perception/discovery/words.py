"""`Words`: what discovery found, the user's changes to it, and the detector that it makes."""

import io
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from hybrid.errors import HybridError
from hybrid.formats.names import spelt
from hybrid.notes import some
from hybrid.perception.detectors.base import Detector, Word, fingerprint
from hybrid.perception.discovery.codebook import Codebook
from hybrid.perception.discovery.features import RECIPE, Features, Floats
from hybrid.perception.discovery.glossary import is_mass
from hybrid.perception.discovery.outlines import Style, outline, part_of
from hybrid.scene import Part

LONGEST_NAME = 80


@dataclass(frozen=True, slots=True)
class Group:
    """One kind of region, as discovery found it."""

    found_as: str
    """The name that discovery gave it, by which it is known whatever it is called later."""
    word: Word | None
    """None once it is dropped. Merged groups have the same word."""
    style: Style
    images: tuple[int, ...] = field(repr=False)
    """The numbers of the photographs in which it was found."""
    examples: bytes = field(default=b"", repr=False)
    """A JPEG of some of its regions."""


@dataclass(frozen=True, slots=True)
class Words:
    """The words of a set of photographs. A change makes new `Words`, and computes nothing."""

    codebook: Codebook = field(repr=False)
    groups: tuple[Group, ...]
    photographs: int
    """How many they were found in."""

    @staticmethod
    def of(detector: Detector) -> "Words | None":
        """The words behind a detector, if it is from discovery."""
        return detector.find.words if isinstance(detector.find, _Finder) else None

    @property
    def words(self) -> tuple[Word, ...]:
        """Each word once."""
        return tuple(dict.fromkeys(group.word for group in self.groups if group.word))

    def images(self, name: str) -> int:
        """In how many of the photographs a word was found."""
        return len({image for group in self._called(name) for image in group.images})

    def examples(self, name: str) -> Image.Image | None:
        """A sheet of a word's regions; None where the words were saved without examples."""
        sheets = [Image.open(io.BytesIO(g.examples)) for g in self._called(name) if g.examples]
        if not sheets:
            return None
        whole = Image.new("RGB", (max(s.width for s in sheets), sum(s.height for s in sheets)))
        for number, sheet in enumerate(sheets):
            whole.paste(sheet, (0, sum(above.height for above in sheets[:number])))
        return whole

    def rename(self, name: str, new: str, *, mass: bool | None = None) -> "Words":
        """With a word under another name. `mass` is looked up unless it is given."""
        new = checked_name(new)
        if new != name and any(word.name == new for word in self.words):
            raise HybridError(f'There is already a word "{new}". Merge the two, or choose another.')
        mass = is_mass(new) if mass is None else mass
        return self._with([name], Word(new, self._word(name).background, mass))

    def merge(self, names: Iterable[str], into: str) -> "Words":
        """With some words as part of the word `into`."""
        return self._with(list(names), self._word(into))

    def drop(self, name: str) -> "Words":
        """Without a word. Its regions then belong to none."""
        return self._with([name], None)

    def set_background(self, name: str, background: bool = True) -> "Words":
        """With a word as background, or as the subject."""
        return self._with([name], replace(self._word(name), background=background))

    def without_examples(self) -> "Words":
        """The same words, holding no piece of any photograph."""
        return replace(self, groups=tuple(replace(group, examples=b"") for group in self.groups))

    def detector(
        self,
        spec: str | None = None,
        features: Features | None = None,
        at_hand: Collection[Path] = (),
    ) -> Detector:
        """The detector of these words. `spec` is the folder that they are saved in, if any."""
        kinds = [(group.word and group.word.name, group.style) for group in self.groups]
        key = fingerprint(RECIPE, self.codebook.to_bytes(), repr(kinds))
        finder = _Finder(self, features or Features())
        return Detector(spec, key, finder, self.words, frozenset(at_hand))

    def _called(self, name: str) -> list[Group]:
        if groups := [group for group in self.groups if group.word and group.word.name == name]:
            return groups
        known = some([word.name for word in self.words], 40)
        raise HybridError(f'There is no word "{name}". The words are: {known}.')

    def _word(self, name: str) -> Word:
        return next(group.word for group in self._called(name) if group.word)

    def _with(self, names: list[str], word: Word | None) -> "Words":
        changed = {group.found_as for name in names for group in self._called(name)}
        groups = (replace(g, word=word) if g.found_as in changed else g for g in self.groups)
        return replace(self, groups=tuple(groups))


def checked_name(name: str) -> str:
    """A name without needless spaces, if it can be a word."""
    name = " ".join(spelt(name).split())
    if not name or len(name) > LONGEST_NAME or not name.isprintable() or set(name) & set(",=#"):
        raise HybridError(
            f'"{name[:LONGEST_NAME]}" cannot be a word. Give 1 to {LONGEST_NAME} characters, '
            "with no comma, = or #."
        )
    return name


@dataclass(frozen=True, slots=True)
class _Finder:
    words: Words
    features: Features

    def __call__(self, images: list[Image.Image]) -> list[list[Part]]:
        return list(map(self._parts, images, self.features.of(images)))

    def _parts(self, image: Image.Image, features: Floats) -> list[Part]:
        groups = self.words.groups
        present, shares = self.words.codebook.read(features)
        found = [groups[index] for index in present]
        labels = outline(image, shares, [group.style for group in found])
        # The regions of groups that are merged into one word are one object.
        objects: dict[tuple[str, int], list[int]] = {}
        for column, group in enumerate(found):
            if group.word:
                objects.setdefault((group.word.name, found[:column].count(group)), []).append(
                    column
                )
        parts = (part_of(n, np.isin(labels, own), image.size) for (n, _), own in objects.items())
        return [part for part in parts if part]
