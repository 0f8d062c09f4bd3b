"""Making a corrected model from sentences."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from hybrid.errors import HybridError
from hybrid.explain.correction import exporting
from hybrid.explain.correction.assessment import Assessment
from hybrid.explain.correction.layer import LayeredClassifier, Loaded
from hybrid.explain.correction.pool import Pool
from hybrid.explain.correction.repairing import Lessons, repair
from hybrid.explain.correction.result import Correction
from hybrid.explain.correction.storage import check_storable, save_corrected
from hybrid.explain.editing import Fitted, baseline, limits, read_edit, unlayered
from hybrid.explain.reference import Reference
from hybrid.explain.scene_source import SceneSource
from hybrid.explain.wording import Written, widened
from hybrid.files import StrPath
from hybrid.logic.layer import Layer
from hybrid.logic.preview import Preview
from hybrid.logic.rules import Ignored, Rules
from hybrid.logic.vocabulary import Vocabulary
from hybrid.notes import note
from hybrid.perception.classifiers import Classifier, top
from hybrid.perception.observe import predict_images

__all__ = ["Correction", "correct", "export_pairs", "refusal"]

SIDE = 256
"""Images are altered at this size for a model that does not say what it sees."""
SEEN = "The repair trained on most of these images, so trust the held-out figures more."
RULED = (
    "These counts are with your rules, on images that the repair mostly trained on. The repair's "
    "own figures are without the rules."
)


def correct(
    fitted: Fitted,
    rules: Written,
    out: StrPath | None = None,
    *,
    since: Written | None = None,
    fine_tune: bool = False,
    steps: int | None = None,
    learning_rate: float | None = None,
    new_words: Iterable[str] = (),
) -> Correction:
    """A new model that follows `rules`, saved to the folder `out`. The original is not touched.

    What does not matter is trained out of the model. Other rules are a layer over it, unless
    `fine_tune` teaches them to the network. With `since`, `rules` are an edit of those.
    """
    known, source, new_words = baseline(fitted), fitted.scene_source, tuple(new_words)
    reference, cases, base = known.reference, known.cases, unlayered(fitted.model)[0]
    if fine_tune:
        from hybrid.explain.correction.finetuning import teach, trainable
        from hybrid.explain.correction.settling import Course

        course = Course.of(trainable(base), steps, learning_rate)
    elif steps is not None or learning_rate is not None:
        raise HybridError("--steps and --learning-rate go with --fine-tune.")
    if out is not None:
        check_storable(fitted.model, out)
    edited, original, notes = read_edit(known, rules, since, new_words)
    ruled = Preview.of(cases, reference.facts, edited, original, known.earlier)
    if not edited.ignored and since is None:
        ruled.require_effect()
    elif not edited.ignored and not ruled.classes:
        notes += ("The edit changes no class's rules.",)
    _check_earlier(fitted.model, ruled.layer, known.vocabulary, new_words)

    ignored, repaired, tuning = getattr(base, "ignored", ()), None, None
    if edited.ignored:
        lessons = _lessons(fitted, edited.ignored)
        repaired, ignored = repair(base, lessons, source), tuple(lessons.ignored)
        base = repaired.model
        cases = replace(cases, chances=_answers(base, reference.paths, repaired.chances))
        ruled = Preview.of(cases, reference.facts, edited, original, known.earlier)
    layer, after = ruled.layer, ruled.after
    if fine_tune and layer:
        pool = Pool(reference, after, _side(base))
        tuning = teach(trainable(base), layer, pool, reference.distinct, course, fitted.seed)
        base, layer = tuning.model, Layer()
        after = tuple(top(answer)[0] for answer in _answers(base, reference.paths, {}))
    elif fine_tune:
        notes += ("There is no rule to teach, so --fine-tune and its options change nothing.",)

    name = str(out) if out is not None else f"{base.name}, corrected"
    model = _assembled(base, bool(repaired or tuning), layer, ignored, source, cases.classes, name)
    if layer or getattr(base, "needs_objects", False):
        for limit in limits(unlayered(fitted.model)[0], source):
            note(limit)
            notes += (limit,)
    said = ruled.layer.rules + Rules.ignoring(*ignored)
    if repaired:
        labelled = any(reference.truths) or bool(reference.foreign)
        caveat = _caveat(repaired.assessment, labelled, after != tuple(cases.before))
        # The repair's own figures know nothing of the rules.
        notes = (RULED if ruled.layer and repaired.assessment.accuracy else caveat, *notes)
    result = Correction(
        ruled.cases,
        after,
        ruled.layer,
        ruled.classes,
        (*notes, *ruled.notes),
        ruled.conflicts,
        model=model,
        rules=said,
        repair=repaired,
        tuning=tuning,
    )
    if out is None:
        return result
    checkpoint = save_corrected(model, fitted.model, said, source, reference, result.questions, out)
    return replace(result, out=Path(out), checkpoint=checkpoint)


def export_pairs(fitted: Fitted, rules: Written, out: StrPath) -> int:
    """Write the images from which a model would learn what does not matter; return how many."""
    ignored = read_edit(baseline(fitted), rules, None, ())[0].ignored
    if not ignored:
        raise HybridError('--export needs a sentence such as "The background does not matter."')
    return exporting.export_images(_lessons(fitted, ignored), out)


def refusal(reference: Reference, ignored: Ignored) -> str | None:
    """Why `correct` would refuse to ignore that in these images, or None if it would try."""
    said = reference.predictions
    classes = sorted({*said, *filter(None, reference.truths)})
    try:
        Lessons(reference, said, classes, [ignored], SIDE, reference.seed)
    except HybridError as error:
        return str(error)
    return None


def _caveat(assessment: Assessment, labelled: bool, changed: bool) -> str:
    """How far the counts of the reference images can be trusted, after a repair."""
    if assessment.accuracy and assessment.cross_validated:
        return (
            "The repair trained on these very labels, so that accuracy flatters it. Without having "
            f"seen an image, it gets {assessment.accuracy.after} right."
        )
    if assessment.accuracy:
        return SEEN
    cause = "As the repair could use none of the labels" if labelled else "Without labels"
    step = "look at the images whose class changes" if changed else "try the model on new images"
    return f"{cause}, harm was not checked: {step}."


def _lessons(fitted: Fitted, ignored: Sequence[Ignored]) -> Lessons:
    known, base = baseline(fitted), unlayered(fitted.model)[0]
    earlier = [
        one
        for one in getattr(base, "ignored", ())
        if one.kind != "type" or one.name in known.vocabulary.types
    ]
    cases = known.cases
    every, classes = tuple(dict.fromkeys([*earlier, *ignored])), base.classes or cases.classes
    for name in {name for one in every for name in one.classes} - set(classes):
        raise HybridError(f'Only rules give the class "{name}", so they say what matters for it.')
    settings = _side(base), fitted.seed, base.multilabel
    return Lessons(known.reference, cases.said, classes, every, *settings)


def _check_earlier(
    model: Classifier, layer: Layer, vocabulary: Vocabulary, new_words: Sequence[str]
) -> None:
    """Refuse to keep rules of an earlier correction whose words the present detector lacks."""
    earlier = unlayered(model)[1].rules.unknown_words(widened(vocabulary, new_words))
    for word in set(earlier).intersection(layer.rules.unknown_words(vocabulary)):
        raise HybridError(
            f"{model.name} already has rules, which would never fire. {word.reason} "
            "Use the detector that it was corrected with, or allow the word with --new-word."
        )


def _assembled(
    base: Classifier,
    new: bool,
    layer: Layer,
    ignored: tuple[Ignored, ...],
    source: SceneSource,
    classes: Sequence[str],
    name: str,
) -> Classifier:
    """The model that the user gets. `new` says that `base` is not the one that they gave."""
    if new and hasattr(base, "network"):
        from hybrid.explain.correction.networks import CorrectedNetwork

        base = CorrectedNetwork.of(base, Loaded(source), ignored)
    if new and not layer:
        base.name = name
        return base
    return LayeredClassifier.over(
        base, layer, source, [*dict.fromkeys([*classes, *layer.given])], name
    )


def _answers(
    model: Classifier, paths: Sequence[Path], known: Mapping[int, Mapping[str, float]]
) -> list[Mapping[str, float]]:
    """The model's answer for each image, but for those that are `known` by their place."""
    rest = [path for index, path in enumerate(paths) if index not in known]
    asked = predict_images(model, rest, required=set(rest)) if rest else {}
    return [known.get(index) or asked[path] for index, path in enumerate(paths)]


def _side(model: Classifier) -> int:
    """The shorter side at which an image still has all the detail that the model sees."""
    preprocessing = getattr(model, "preprocessing", None)
    if preprocessing and preprocessing.processor:
        return round(1.15 * max(preprocessing(Image.new("RGB", (SIDE, SIDE))).shape[1:]))
    side = (preprocessing and (preprocessing.resize or max(preprocessing.size or [0]))) or SIDE
    # A wrapper removes things before the model reduces the image, so its copies must be as fine.
    return side if hasattr(model, "network") else max(side, SIDE)
