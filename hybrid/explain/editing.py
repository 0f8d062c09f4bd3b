"""What other rules would do to the reference images, quickly enough for every keystroke."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from hybrid.explain.reference import Reference
from hybrid.explain.scene_source import SceneSource
from hybrid.explain.wording import Written, read_correction, read_original
from hybrid.logic.changes import Difference
from hybrid.logic.layer import Layer
from hybrid.logic.preview import Cases, Preview
from hybrid.logic.rules import Rules
from hybrid.logic.vocabulary import Vocabulary
from hybrid.perception.classifiers import Classifier
from hybrid.perception.observe import predict_images


class Fitted(Protocol):
    """What editing and correcting use of an `Explainer`."""

    model: Classifier
    background: Rules | None
    seed: int

    @property
    def reference(self) -> Reference: ...

    @property
    def scene_source(self) -> SceneSource: ...


def unlayered(model: Classifier) -> tuple[Classifier, Layer]:
    """The model beneath any rules, and those rules."""
    return getattr(model, "base", model), getattr(model, "layer", Layer())


def all_classes(model: Classifier, scores: Sequence[Mapping[str, float]]) -> tuple[str, ...] | None:
    """Every class that `model` can give, or None if it may have one that `scores` do not show."""
    base = unlayered(model)[0]
    inner = getattr(base, "inner", base)
    if inner.classes and inner.sees_pixels:
        return model.classes
    # Stored predictions and functions may name only their best classes, unless all name the same.
    named = {frozenset(answer) for answer in scores}
    if inner is model and len(named) == 1 and len(scores[0]) > 1:
        return model.classes or tuple(scores[0])
    return None


@dataclass(frozen=True)
class Baseline:
    """All that previews need and that no edit changes."""

    reference: Reference
    cases: Cases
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
    foreign = {at: reference.foreign.get(path, "") for at, path in enumerate(reference.paths)}
    foreign = {at: name for at, name in foreign.items() if name and not reference.truths[at]}
    addable = (name for name in foreign.values() if any(map(str.isalnum, name)))
    seen = Vocabulary.of(
        reference.scenes,
        {*classes, *filter(None, reference.truths), *addable},
        sum(defined, concepts or Rules()),
    )
    seen = replace(seen, mass=reference.vocabulary.mass)
    cases = Cases(
        "image", reference.paths, reference.predictions, reference.truths, chances, classes, foreign
    )
    reference.facts.decide(Rules())
    found = Baseline(reference, cases, earlier, concepts, seen)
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
    """What a layer of `rules` would change. With `since`, they are an edit of those.

    A word that no reference image has is refused, unless it is among `new_words`.
    """
    known = baseline(fitted)
    edited, original, notes = read_edit(known, rules, since, new_words)
    found = Preview.of(known.cases, known.reference.facts, edited, original, known.earlier)
    notes += found.notes
    if edited.ignored:
        notes += ("What does not matter is not in these counts: `correct` must train for it.",)
    if found.layer:
        notes += tuple(limits(fitted.model, fitted.scene_source))
    return replace(found, notes=notes)


def read_edit(
    known: Baseline, rules: Written, since: Written | None, new_words: Iterable[str]
) -> tuple[Rules, Rules | None, tuple[str, ...]]:
    """The new rules and the old, each with the concepts that it may use; and notes on new words."""
    edited = read_correction(
        rules, known.vocabulary, new_words, known.earlier.rules + (known.concepts or Rules())
    )
    original = None if since is None else read_original(since, known.vocabulary)
    notes = tuple(
        f'No reference image has the {word.kind} "{word.word}", so these counts cannot test it.'
        for word in (edited.unknown_words(known.vocabulary) if new_words else ())
        if word.kind != "class"
    )
    if known.concepts:
        edited += known.concepts
        original = None if original is None else original + known.concepts
    return edited, original, notes


def limits(model: Classifier, scene_source: SceneSource) -> Iterator[str]:
    """What would keep a correction of `model` that needs objects from classifying a new image."""
    start = "The corrected model cannot classify a new image"
    if not unlayered(model)[0].sees_pixels:
        yield f"{start}: it has only the predictions that were stored. Give the model itself."
    elif scene_source.annotated:
        yield f"{start} without --annotations for it. Correct with a detector, or with --fine-tune."
    elif getattr(scene_source.source, "spec", "") is None:
        yield f"{start} until you give it this detector again, as no folder can hold it."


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
