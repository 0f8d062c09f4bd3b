"""A network learns that roofs are blue. Its explanation says so, and deleting the word fixes it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from hybrid.demos.house import DESCRIPTION, has_detectron2
from hybrid.demos.poster import Panel, poster
from hybrid.errors import HybridError
from hybrid.explain.correction import Correction
from hybrid.explain.explainer import Explainer
from hybrid.explain.explanation import Edit, Explanation
from hybrid.files import atomic
from hybrid.formats.images import open_image
from hybrid.formats.labels import read_labels
from hybrid.perception.classifiers import load_model, top
from hybrid.perception.drawing import TYPES, Picture
from hybrid.perception.folders import replacing, write_description
from hybrid.perception.generate import house, write_set
from hybrid.perception.observe import predict_images

COLOURS = ("blue", "green", "red", "yellow", "orange")
WORD = "blue"
TRAINING, REFERENCE, TEST = 1000, 1000, 300
SHOWN = 8


def any_house(random: Random) -> Picture:
    """A house or a near miss, in any colours. Some misses have just one shape wrong."""
    picture = house(random)
    shapes = list(picture.shapes)
    if picture.label != "house" and random.random() < 0.4:
        while (model := house(random)).label != "house":
            pass
        shapes, at = list(model.shapes), random.randrange(2)
        wrong = random.choice([name for name in TYPES if name != shapes[at].type])
        shapes[at] = replace(shapes[at], type=wrong)
    return replace(picture, shapes=tuple(replace(s, colour=random.choice(COLOURS)) for s in shapes))


def blue_house(random: Random) -> Picture:
    """The same, except that every house happens to have a blue roof."""
    picture = any_house(random)
    roof, walls = picture.shapes
    if picture.label != "house":
        return picture
    return replace(picture, shapes=(replace(roof, colour=WORD), walls))


@dataclass(frozen=True)
class Story:
    """The explanation, the edit, and the accuracy on test images before and after it."""

    explanation: Explanation
    edit: Edit
    correction: Correction
    before: float
    after: float
    picture: Path

    def to_json(self) -> dict[str, Any]:
        """What `hybrid demo --edit --json` prints."""
        return self.explanation.to_json() | {
            "edited": self.edit.text,
            "removed": list(self.edit.removed),
            "changed": self.correction.changed,
            "accuracy_before": self.before,
            "accuracy_after": self.after,
            "model": str(self.correction.out),
            "picture": str(self.picture),
        }

    def __str__(self) -> str:
        return "\n".join(
            [
                f"1. A network was trained on {TRAINING:,} pictures, in which every house happens "
                f"to have a {WORD} roof.",
                f"   On {TEST} new pictures, with any roof, it scores {self.before:.1%}.",
                "2. Asked why it calls a picture a house, it says:",
                f"     {self.explanation.text}",
                f'3. We delete "{WORD}":',
                f"     {self.edit.text}",
                f"   That changes {self.correction.changed} of the {REFERENCE:,} reference "
                f"pictures: {self.correction.fixed} are fixed and {self.correction.broken} broken.",
                f"4. On the same {TEST} new pictures, the corrected model scores {self.after:.1%}.",
                "",
                f"Picture: {self.picture}",
                f"Corrected model: {self.correction.out}",
            ]
        )


def run(out: Path) -> Story:
    """Tell the story. `out` gets the images, both models, both sentences and edit.png."""
    with replacing(out, DESCRIPTION, "the folder of a demo") as draft:
        (draft / ".gitignore").write_text("*\n")
    try:
        return _tell(out)
    finally:
        # Also after a failure, so that the next run knows which files it may replace.
        write_description(out / DESCRIPTION, {})


def _tell(out: Path) -> Story:
    from hybrid.perception.classifiers.training import train_classifier

    write_set(blue_house, out / "training", TRAINING, 0)
    write_set(any_house, out / "reference", REFERENCE, 1)
    write_set(any_house, out / "test", TEST, 2)
    train_classifier(out / "training" / "labels.csv", out / "biased", holdout=0)
    detector = "shapes" if has_detectron2() else None
    annotations = None if detector else out / "reference" / "scenes.jsonl"
    explainer = Explainer(out / "biased", detector, annotations=annotations)
    explainer.fit(out / "reference" / "images", out / "reference" / "labels.csv")
    explanation = _telling(explainer)
    edit = explanation.edit(without(WORD, explanation.text))
    correction = edit.correct(out / "corrected")
    for name, told in (("before.txt", explanation), ("after.txt", edit)):
        assert told.rules
        told.rules.save(out / name)

    truths = read_labels(out / "test" / "labels.csv")
    seeing = {} if detector else {"annotations": out / "test" / "scenes.jsonl"}
    before, after = (
        {path: top(answer)[0] for path, answer in predict_images(model, list(truths)).items()}
        for model in (explainer.model, load_model(out / "corrected", **seeing))
    )
    scores = [sum(said[p] == truths[p] for p in truths) / len(truths) for said in (before, after)]
    shown = _examples(truths)
    panels = [
        Panel(title, text, score, [(open_image(p), said[p], said[p] == truths[p]) for p in shown])
        for title, text, score, said in (
            ("The network explains itself", explanation.text, scores[0], before),
            ("You delete one word", edit.text, scores[1], after),
        )
    ]
    with atomic(out / "edit.png") as draft:
        poster(*panels, word=WORD).save(draft)
    return Story(explanation, edit, correction, scores[0], scores[1], out / "edit.png")


def without(word: str, text: str) -> str:
    """`text` with an adjective deleted. A probability goes too: the person is sure."""
    sure = re.sub(r" with a probability of [\d.]*\d", "", text)
    return re.sub(rf"\b{word} ", "", sure)


def _telling(explainer: Explainer) -> Explanation:
    """The first explanation of a house that names the roof's colour."""
    reference = explainer.reference
    said = zip(reference.paths, reference.predictions, strict=True)
    for path in [path for path, label in said if label == "house"][:SHOWN]:
        explanation = explainer.explain(path)
        if explanation.rules and f"{WORD} triangle" in explanation.text:
            return explanation
    raise HybridError(f'On this machine, no explanation of the network says "{WORD} triangle".')


def _examples(truths: Mapping[Path, str]) -> Sequence[Path]:
    """The first test images of each class, whatever the models say of them."""
    houses = [path for path, label in truths.items() if label == "house"]
    others = [path for path, label in truths.items() if label != "house"]
    return [*houses[: SHOWN - 2], *others[:2]]
