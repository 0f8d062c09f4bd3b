"""What other rules would do to the reference images, quickly enough for every keystroke."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from hybrid.explain.reference import Reference
from hybrid.explain.scene_source import SceneSource
from hybrid.explain.wording import Written, read_original, read_rules
from hybrid.logic.changes import Difference
from hybrid.logic.layer import UNCLAIMED, Layer, taken_over
from hybrid.logic.rules import Rules
from hybrid.logic.vocabulary import Vocabulary
from hybrid.notes import some
from hybrid.perception.classifiers import Classifier, top
from hybrid.perception.observe import predict_images

LISTED = 8
"""The most changed images that a person is shown; JSON has them all."""


class Fitted(Protocol):
    """What editing and correcting use of an `Explainer`."""

    model: Classifier
    scene_source: SceneSource
    background: Rules | None
    seed: int

    @property
    def reference(self) -> Reference: ...


def unlayered(model: Classifier) -> tuple[Classifier, Layer]:
    """The model beneath any rules, and those rules."""
    return getattr(model, "base", model), getattr(model, "layer", Layer())


@dataclass(frozen=True, slots=True)
class Change:
    """A reference image whose class changes."""

    index: int
    """Its place in `Explainer.reference`."""
    image: Path
    before: str
    after: str
    label: str | None
    """The true one, where the user gave it."""

    def to_json(self) -> dict[str, Any]:
        """The image, and its classes."""
        classes = {"before": self.before, "after": self.after, "label": self.label}
        return {"image": str(self.image), **classes}

    def __str__(self) -> str:
        verdict = {self.before: " (broken)", self.after: " (fixed)"}.get(self.label or "", "")
        return f"{self.image}: {self.before} -> {self.after}{verdict}"


@dataclass(frozen=True)
class Preview:
    """The class of each reference image under a correction. Without labels, counts are None."""

    reference: Reference = field(repr=False)
    after: tuple[str, ...] = field(repr=False)
    layer: Layer = field(repr=False)
    """All the rules of the corrected model, those of earlier corrections among them."""
    classes: tuple[str, ...]
    """Those whose rules this correction changes."""
    notes: tuple[str, ...] = ()
    """What the counts do not show, such as a word that no reference image has."""

    @cached_property
    def indexes(self) -> tuple[int, ...]:
        """The places in the reference set of the images whose class changes."""
        pairs = zip(self.reference.predictions, self.after, strict=True)
        return tuple([index for index, (old, new) in enumerate(pairs) if old != new])

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """Those images, before and after."""
        images = self.reference
        return tuple(
            Change(i, images.paths[i], images.predictions[i], self.after[i], images.truths[i])
            for i in self.indexes
        )

    @property
    def changed(self) -> int:
        """How many there are."""
        return len(self.indexes)

    @property
    def fixed(self) -> int | None:
        """How many were wrong and become right."""
        return self._right(self.after, self.indexes)

    @property
    def broken(self) -> int | None:
        """How many were right and become wrong."""
        return self._right(self.reference.predictions, self.indexes)

    @property
    def accuracy_before(self) -> float | None:
        """On the labelled reference images."""
        return self._accuracy(self.reference.predictions)

    @property
    def accuracy_after(self) -> float | None:
        """On the same images."""
        return self._accuracy(self.after)

    @cached_property
    def _labelled(self) -> int:
        return len(self.reference) - self.reference.truths.count(None)

    def _right(self, classes: Sequence[str], indexes: Iterable[int]) -> int | None:
        truths = self.reference.truths
        return sum([classes[i] == truths[i] for i in indexes]) if self._labelled else None

    def _accuracy(self, classes: Sequence[str]) -> float | None:
        right = self._right(classes, range(len(classes)))
        return None if right is None else right / self._labelled

    def to_json(self) -> dict[str, Any]:
        """The counts, and each changed image."""
        return {
            "changed": self.changed,
            "fixed": self.fixed,
            "broken": self.broken,
            "images": len(self.reference),
            "accuracy_before": self.accuracy_before,
            "accuracy_after": self.accuracy_after,
            "classes": list(self.classes),
            "changes": [change.to_json() for change in self.changes],
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        moves = Counter(f"from {c.before} to {c.after}" for c in self.changes).most_common()
        counts = some([f"{count:,} {move}" for move, count in moves], 4)
        lines = [
            f"{self.changed:,} of {len(self.reference):,} reference images "
            f"change{'s' * (self.changed == 1)} class{': ' * bool(moves)}{counts}."
        ]
        if self._labelled:
            lines.append(
                f"{self.fixed:,} fixed and {self.broken:,} broken: accuracy goes from "
                f"{self.accuracy_before:.1%} to {self.accuracy_after:.1%}."
            )
        broken_first = sorted(self.changes, key=lambda change: change.label != change.before)
        lines += [f"  {change}" for change in broken_first[:LISTED]]
        if self.changed > LISTED:
            lines.append(f"  and {self.changed - LISTED:,} more.")
        return "\n".join([*lines, *self.notes])


@dataclass(frozen=True)
class Baseline:
    """All that previews need and that no edit changes."""

    reference: Reference
    chances: tuple[Mapping[str, float], ...]
    """The probabilities of the model beneath any earlier rules."""
    said: tuple[str, ...]
    """Its class for each image."""
    classes: tuple[str, ...]
    """All that the model is known to give."""
    earlier: Layer
    concepts: Rules | None
    vocabulary: Vocabulary


_BASELINES: "WeakKeyDictionary[Fitted, Baseline]" = WeakKeyDictionary()


def baseline(fitted: Fitted) -> Baseline:
    """Worked out once for each fit. Call it early to spare the first preview the wait."""
    reference = fitted.reference
    if (known := _BASELINES.get(fitted)) and known.reference is reference:
        return known
    base, earlier = unlayered(fitted.model)
    chances = reference.scores
    if base is not fitted.model:
        paths = reference.paths
        chances = tuple(predict_images(base, paths, required=set(paths)).values())
    named = (name for answer in chances for name in answer)
    classes = tuple(dict.fromkeys([*(fitted.model.classes or ()), *named]))
    defined = [rule for rule in earlier.rules if not rule.classes]
    concepts = fitted.background
    seen = Vocabulary.of(
        reference.scenes,
        {*classes, *filter(None, reference.truths)},
        sum(defined, concepts or Rules()),
    )
    said = tuple(top(answer)[0] for answer in chances)
    reference.facts.decide(Rules())
    found = Baseline(reference, chances, said, classes, earlier, concepts, seen)
    _BASELINES[fitted] = found
    return found


def vocabulary(fitted: Fitted) -> Vocabulary:
    """The words that rules for this model may use."""
    return baseline(fitted).vocabulary


def preview(
    fitted: Fitted,
    rules: Written,
    *,
    since: Written | None = None,
    new_words: Iterable[str] = (),
) -> Preview:
    """What a layer of `rules` would change. With `since`, only the changed classes count.

    A word that no reference image has is refused, unless it is among `new_words`.
    """
    known = baseline(fitted)
    edited = read_rules(rules, known.vocabulary, new_words)
    original = None if since is None else read_original(since, known.vocabulary)
    notes = [
        f'No reference image has the {word.kind} "{word.word}", so these counts cannot test it.'
        for word in (edited.unknown_words(known.vocabulary) if new_words else ())
        if word.kind != "class"
    ]
    if known.concepts:
        edited += known.concepts
        original = None if original is None else original + known.concepts
    taken = taken_over(edited, original)
    layer = Layer.of(edited, since=original, over=known.earlier)
    verdicts = layer.verdicts(known.reference.facts, known.classes)
    rows = zip(verdicts, known.chances, known.said, strict=True)
    after = tuple([verdict.label(chances, said) for verdict, chances, said in rows])
    if released := [name for name in taken if name not in layer.classes]:
        notes.append(f"With no rules left, {some(released)} is for the network to decide.")
    if never := sorted(set(layer.closed).intersection(taken).difference(after)):
        notes.append(f"The rules give no reference image the class {some(never)}.")
    rows = zip(verdicts, known.chances, known.said, strict=True)
    denied = ((v, chances) for v, chances, said in rows if not v.given and said in v.kept)
    if tied := sorted({name for v, chances in islice(denied, 200) for name in v.tied(chances)}):
        notes.append(
            f"Where the rules deny its answer, the model has no second choice between "
            f"{some(tied)}, and the first is taken. Write rules for these classes too."
        )
    if set(known.classes) <= set(layer.closed):
        unclaimed = sum(not verdict.given for verdict in verdicts)
        notes.append(
            "Every class has rules, so the network has no say. Where no rule gives a class, "
            f'as in {unclaimed:,} of the reference images, the answer is "{UNCLAIMED}".'
        )
    return Preview(known.reference, after, layer, taken, tuple(notes))


def edit_json(since: Rules | None, difference: Difference, style: str) -> dict[str, Any]:
    """The English that was edited, and the conditions that are added and removed."""
    return {
        "from": since.say(style) if since else None,
        "added": list(difference.added),
        "removed": list(difference.removed),
    }


def describe(difference: Difference) -> list[str]:
    """A line for each condition that is removed or added."""
    return [
        *(f"Removed: {text}" for text in difference.removed),
        *(f"Added: {text}" for text in difference.added),
    ]
