"""The reference images: what the model says of each, and what is in each."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hybrid import statistics
from hybrid.logic.bridge import call
from hybrid.logic.evidence import FEW
from hybrid.logic.facts import Decision, Facts
from hybrid.logic.rules import Condition, Rules
from hybrid.logic.vocabulary import Vocabulary
from hybrid.perception.detectors.base import Word
from hybrid.scene import Scene
from hybrid.statistics import Flags

MOST_IMAGES = 2000
"""Of each split. More would slow everything, and move the figures by under a point."""
MOST_CLASSES = 12
"""Only the commonest get rules and experiments."""
LINKED = 10.8
"""The G statistic that chance passes once in a thousand tries. What is weaker goes with nothing."""
NEGATIVE = "other"
"""The class that means none of the others."""

Pattern = tuple[int, tuple[tuple[str, str], ...]]
"""At least so many objects have these attributes and values, the type first."""


@dataclass(frozen=True)
class Reference:
    """Parallel tuples, with an item for each image, and the words that rules have for them."""

    paths: tuple[Path, ...]
    scenes: tuple[Scene, ...]
    """Each is labelled with the model's prediction."""
    scores: tuple[Mapping[str, float], ...]
    """The model's probability for each class."""
    truths: tuple[str | None, ...]
    """The true labels, where the user gave them."""
    groups: tuple[int, ...]
    """The index of the near-duplicate that stands for each image, which may be its own."""
    withheld: tuple[bool, ...]
    """Whether each only measures: a third of each predicted class, with their near-duplicates."""
    seed: int = 0
    words: tuple[Word, ...] = ()
    """Empty where nothing tells the subject from the background."""
    concepts: Rules | None = None
    """The user's own types and relations."""
    relations: Sequence[str] | None = None
    """The only ones that rules may use."""
    foreign: Mapping[Path, str] = field(default_factory=dict)
    """The labels that are no class of the model, and so are not among `truths`."""

    def __len__(self) -> int:
        return len(self.paths)

    def __reduce__(self) -> tuple[Any, ...]:
        return Reference, tuple(getattr(self, item.name) for item in fields(self))

    @cached_property
    def facts(self) -> Facts:
        """Every scene, loaded into Prolog."""
        return Facts(self.scenes)

    @cached_property
    def predictions(self) -> tuple[str, ...]:
        """The model's class for each image."""
        return tuple(scene.label or "" for scene in self.scenes)

    @cached_property
    def distinct(self) -> tuple[int, ...]:
        """One image from each group of near-duplicates. Every figure counts only these."""
        return tuple(index for index, group in enumerate(self.groups) if index == group)

    @property
    def learning(self) -> list[int]:
        """The distinct images that words, rules and experiments may draw on."""
        return [index for index in self.distinct if not self.withheld[index]]

    @property
    def held_out(self) -> list[int]:
        """The others."""
        return [index for index in self.distinct if self.withheld[index]]

    @cached_property
    def seen(self) -> "Subset":
        """The learning images, or a sample of very many."""
        return Subset(self, self.thinned(self.learning, MOST_IMAGES))

    @cached_property
    def unseen(self) -> "Subset":
        """The same of the held-out images."""
        return Subset(self, self.thinned(self.held_out, MOST_IMAGES))

    @cached_property
    def labelled(self) -> "Subset":
        """The same of the distinct images that have a true label."""
        known = [index for index in self.distinct if self.truths[index] is not None]
        return Subset(self, self.thinned(known, 2 * MOST_IMAGES))

    @cached_property
    def classes(self) -> list[str]:
        """The model's answers that are common enough to study, the commonest first."""
        counts = Counter(self.predictions[index] for index in self.distinct)
        return [label for label, count in counts.most_common(MOST_CLASSES) if count >= FEW]

    @cached_property
    def background(self) -> frozenset[str]:
        """The types that are known not to be the subject."""
        return frozenset(word.name for word in self.words if word.background)

    def group_of(self, image: object) -> int | None:
        """The index of the distinct image that stands for `image`, if it is a reference file."""
        return self._groups.get(image.absolute()) if isinstance(image, Path) else None

    @cached_property
    def _groups(self) -> dict[Path, int]:
        return {p.absolute(): group for p, group in zip(self.paths, self.groups, strict=True)}

    def thinned(self, indexes: Sequence[int], most: int) -> tuple[int, ...]:
        """At most `most` of `indexes`, with each predicted class keeping its share."""
        return statistics.thinned(indexes, self.predictions, most, self.seed)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The names that rules about these images have."""
        seen = Vocabulary.of(self.seen.scenes, set(self.predictions), self.concepts)
        return replace(seen, mass=frozenset(word.name for word in self.words if word.mass))

    def say(self, rules: Rules, style: str) -> str:
        """The English, with these images' names as people write them."""
        return rules.knowing(self.vocabulary).say(style)

    def conditions(self, rules: Rules) -> list[tuple[Condition, ...]]:
        """For each rule, its conditions as short clauses."""
        return rules.knowing(self.vocabulary).conditions()

    def runnable(self, rules: Rules) -> Rules:
        """`rules`, followed by the concepts that they may use."""
        return rules + self.concepts if self.concepts else rules


class Subset:
    """Some of the reference images, as lists and arrays to count with."""

    def __init__(self, reference: Reference, indexes: Sequence[int]) -> None:
        self.reference = reference
        self.indexes = np.array(indexes, int)
        self.paths = [reference.paths[index] for index in indexes]
        self.scenes = [reference.scenes[index] for index in indexes]
        self.said = np.array([reference.predictions[index] for index in indexes], str)
        self.truth = np.array([reference.truths[index] or "" for index in indexes], str)
        self.labelled: Flags = self.truth != ""
        self.wrong: Flags = self.labelled & (self.said != self.truth)

    def __len__(self) -> int:
        return len(self.scenes)

    @cached_property
    def facts(self) -> Facts:
        """The scenes, loaded into Prolog."""
        return Facts(self.scenes)

    def decide(self, rules: Rules) -> list[Decision]:
        """What `rules` decide about each image."""
        return self.facts.decide(self.reference.runnable(rules))

    def labels(self, rules: Rules) -> np.ndarray:
        """The class that `rules` give each image."""
        return np.array([decision.label for decision in self.decide(rules)], str)

    def holds(self, rules: Rules) -> Flags:
        """Whether any of `rules` holds in each image."""
        return np.array([bool(decision.fired) for decision in self.decide(rules)], bool)

    def examples(self, *preferred: Flags, most: int = 6) -> tuple[Path, ...]:
        """A few images from the first of these sets, and from the next where it is too small."""
        spread = (statistics.spaced(np.flatnonzero(flags), most) for flags in preferred)
        found = dict.fromkeys(at for some in spread for at in some)
        return tuple(self.paths[at] for at in list(found)[:most])

    @cached_property
    def patterns(self) -> dict[Pattern, Flags]:
        """Each object, colour, position and count that is not rare, and the images that show it."""
        found = {}
        for count, description, places in call("api/cues", "cues", self.facts.handle):
            if 2 * len(places := json.loads(places)) >= FEW:
                found[count, tuple(map(tuple, description))] = flags = np.zeros(len(self), bool)
                flags[places] = True
        return found

    def types_with(self, wanted: Flags) -> list[str]:
        """The types that go with `wanted`, the closest first."""
        found = {
            description[0][1]: strengths(has[None], wanted)[0]
            for (count, description), has in self.patterns.items()
            if count == 1 and [attribute for attribute, _ in description] == ["type"]
        }
        return sorted((name for name in found if found[name] >= LINKED), key=lambda n: -found[n])

    def values(self, name: str) -> np.ndarray:
        """A number that describes the whole image, for each; NaN where it is not known."""
        values = (scene.properties.get(name) for scene in self.scenes)
        return np.array([np.nan if isinstance(v, str | None) else v for v in values], float)


def strengths(cues: Flags, wanted: Flags) -> np.ndarray:
    """For each row of `cues`, how closely it goes with `wanted`."""
    return statistics.association((cues & wanted).sum(1), cues.sum(1), wanted.sum(), len(wanted))


def idle(cue: Flags, wanted: Flags, known: Flags) -> bool:
    """Whether `cue` says nothing of `wanted`, once `known` is."""
    return bool(
        sum(strengths(cue[None, side], wanted[side])[0] for side in (known, ~known)) < LINKED
    )
