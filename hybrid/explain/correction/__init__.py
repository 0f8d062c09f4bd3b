"""Making a corrected model from rules."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hybrid.errors import HybridError
from hybrid.explain.correction.layer import LayeredClassifier
from hybrid.explain.correction.storage import check_storable, save_corrected
from hybrid.explain.editing import Fitted, Preview, baseline, preview, unlayered
from hybrid.explain.wording import Written, widened
from hybrid.files import StrPath
from hybrid.perception.classifiers import Classifier, top
from hybrid.perception.observe import predict_images


@dataclass(frozen=True, kw_only=True)
class Correction(Preview):
    """A corrected model, and what it changes in the reference images."""

    model: Classifier = field(repr=False)
    out: Path | None
    steps: int | None = None
    """Of fine-tuning; None for a rule layer."""
    agreement: float | None = None
    """The share of reference images on which the fine-tuned network does as the rules say."""

    def to_json(self) -> dict[str, Any]:
        """What `hybrid correct --json` prints."""
        return super().to_json() | {
            "out": str(self.out) if self.out else None,
            "text": self.layer.rules.text,
            "lpad": self.layer.rules.lpad,
            "fine_tuned": self.steps is not None,
            "steps": self.steps,
            "agreement": self.agreement,
        }

    def __str__(self) -> str:
        made = f"Wrote {self.out}" if self.out else "Made a model"
        if self.steps is not None:
            how = (
                f"the network, fine-tuned for {self.steps:,} steps. It agrees with the rules on "
                f"{self.agreement:.1%} of the reference images, and needs no detector."
            )
        else:
            roles = (("decide", self.layer.closed), ("can veto", self.layer.vetoed))
            said = " and ".join(f"{verb} {', '.join(names)}" for verb, names in roles if names)
            how = f"rules {said}." if said else "no rules are left over the network."
        return f"{made}: {how}\n{super().__str__()}"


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

    With `since`, the rules that were edited, only the classes whose rules changed are taken over.
    By default the result is a layer of rules over the model; `fine_tune` teaches the network.
    """
    if not fine_tune and (steps is not None or learning_rate is not None):
        raise HybridError("--steps and --learning-rate go with --fine-tune.")
    if fine_tune:
        from hybrid.explain.correction.finetuning import teach, trainable

        trainable(fitted.model)
    if out is not None:
        check_storable(fitted.model, out)
    ruled = preview(fitted, rules, since=since, new_words=new_words)
    layer, reference = ruled.layer, fitted.reference
    if not ruled.classes and since is None:
        raise HybridError("These rules neither give nor veto a class, so they correct nothing.")
    if not ruled.classes:
        ruled = replace(ruled, notes=(*ruled.notes, "The edit changes no class's rules."))
    known = baseline(fitted)
    earlier = known.earlier.rules.unknown_words(widened(known.vocabulary, new_words))
    for word in set(earlier).intersection(layer.rules.unknown_words(known.vocabulary)):
        raise HybridError(
            f"{fitted.model.name} already has rules, which would never fire. {word.reason} "
            "Use the detector that it was corrected with, or allow the word with --new-word."
        )
    base, _ = unlayered(fitted.model)
    classes = tuple(dict.fromkeys([*known.classes, *layer.closed]))
    name = str(out) if out is not None else f"{base.name}, corrected"
    model: Classifier = LayeredClassifier.over(base, layer, fitted.scene_source, classes, name)
    after, agreement = ruled.after, None
    if fine_tune:
        model, steps = teach(fitted, layer, steps=steps, learning_rate=learning_rate)
        model.name = name
        answers = predict_images(model, reference.paths, required=set(reference.paths))
        after = tuple(top(answer)[0] for answer in answers.values())
        agreement = sum(a == b for a, b in zip(after, ruled.after, strict=True)) / len(after)
    if out is not None:
        save_corrected(model, base, layer, fitted.scene_source, reference, out)
    return Correction(
        reference,
        after,
        layer,
        ruled.classes,
        ruled.notes,
        model=model,
        out=None if out is None else Path(out),
        steps=steps,
        agreement=agreement,
    )
