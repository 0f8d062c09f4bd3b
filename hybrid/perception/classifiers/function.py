"""A classifier that is the user's own function of Pillow images."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hybrid.errors import HybridError
from hybrid.formats.images import as_shown
from hybrid.perception.classifiers.base import Classifier, Prediction
from hybrid.perception.classifiers.depth import Depths, deep_copy
from hybrid.perception.classifiers.options import CHECKPOINT_OPTIONS, PIXEL_OPTIONS, ModelOptions
from hybrid.perception.classifiers.scores import (
    BLANK,
    SUM_SLACK,
    Scores,
    as_scores,
    independent,
    named,
    note_independent,
    probabilities,
    unbounded,
)
from hybrid.perception.plugins import users_code

BATCH = 32


class FunctionClassifier(Classifier):
    """It may read any file or state, so it has no fingerprint and is never cached.

    What its numbers mean is settled once, so that no two images are read in different ways.
    """

    def __init__(self, function: Callable[..., Any], name: str, options: ModelOptions) -> None:
        unused = (*CHECKPOINT_OPTIONS, *PIXEL_OPTIONS)
        options.refuse(unused, f"{name} gets Pillow images, as they are")
        options.refuse(("scores",), f"{name} must return its scores alone")
        self.function, self.name, self.bits = function, name, options.bits
        self.classes, self.outputs = options.classes, options.outputs
        self._multilabel, self._kind, self._asked = options.multilabel, options.outputs, False
        advice = "They are RGB, of 256 grey levels; --bits stored gives it the files' own values."
        self._depths = Depths(name, advice)

    @property
    def multilabel(self) -> bool:
        if self._multilabel is None and not self._asked:  # Only workers may have run it so far.
            with suppress(HybridError):
                self.predict(_made_up(BLANK))
        return bool(self._multilabel)

    @multilabel.setter
    def multilabel(self, value: bool) -> None:
        self._multilabel = value

    def predict(
        self, images: Sequence[Image.Image], paths: Sequence[Path] | None = None
    ) -> list[Prediction]:
        self._asked = True
        for image in images if self.bits is None else ():
            self._depths.check(image)
        predictions = []
        for start in range(0, len(images), BATCH):
            batch = images[start : start + BATCH]
            result = self._call(batch)
            named_rows = isinstance(result, list | tuple) and any(map(_is_named, result))
            predictions += (self._mappings if named_rows else self._array)(result, batch)
        return predictions

    def _call(self, images: Sequence[Image.Image]) -> Any:
        # It gets copies, so that one which draws on its input spoils nothing.
        batch = [deep_copy(i if i.mode == "RGB" else as_shown(i), self.bits) for i in images]
        with users_code(self.name):
            result = self.function(batch)
            return list(result) if isinstance(result, Iterator) else result

    def _array(self, result: Any, images: Sequence[Image.Image]) -> list[Prediction]:
        # Unnamed numbers are as likely to be class indexes or a mistake as to be scores.
        scores = as_scores(result, len(images), self.name)
        if self.classes is None:
            raise HybridError(
                f"{self.name} returned numbers of the shape {np.shape(result)}. Return one "
                "{class: probability} for each image, or name the columns with --classes."
            )
        single = scores.shape[1] == 1
        if self._kind is None:
            self._kind = _kind(scores)
            # A few logits may all lie within 0..1, but seldom for very different images too.
            if self._kind == "probabilities" and (single or independent(scores)):
                with suppress(HybridError):
                    others = _made_up(images[0].size)
                    if unbounded(as_scores(self._call(others), len(others), self.name)):
                        self._kind = "logits"
        rows = self._probabilities(scores)
        self._notice(not single and independent(rows))
        return named(self, rows, single)

    def _mappings(self, result: Sequence[Any], images: Sequence[Image.Image]) -> list[Prediction]:
        if len(result) != len(images):
            raise HybridError(
                f"{self.name} returned {len(result)} results for {len(images)} images."
            )
        answers = [self._mapping(answer) for answer in result]
        rows = [np.array([list(answer.values())]) for answer in answers]
        if self._kind is None:
            kinds = {_kind(row) for row in rows}
            self._kind = kinds.pop() if len(kinds) == 1 else "logits"
        for answer, row in zip(answers, rows, strict=True):
            values = self._probabilities(row)[:, -len(answer) :]
            answer.update(zip(list(answer), values[0].tolist(), strict=True))
            # Less than 1 says nothing where only the likeliest classes may be listed.
            complete = self.classes is not None and len(answer) == len(self.classes)
            self._notice(independent(values) if complete else sum(answer.values()) > 1 + SUM_SLACK)
        return answers

    def _mapping(self, answer: Any) -> Prediction:
        try:
            entries = [answer] if isinstance(answer, Mapping) else answer
            if all(entry.keys() == {"label", "score"} for entry in entries):  # As pipelines answer.
                answer = {entry["label"]: entry["score"] for entry in entries}
            scores = {str(label): float(score) for label, score in answer.items()}
        except (AttributeError, TypeError, ValueError, RuntimeError):
            scores = {}
        if not scores:
            raise HybridError(
                f"{self.name} returned {answer!r:.80} for an image, not {{class: probability}}."
            )
        if self.classes is None or not (unknown := scores.keys() - self.classes):
            return scores
        numbered = {str(index): name for index, name in enumerate(self.classes)}
        if not scores.keys() <= numbered.keys():
            raise HybridError(
                f'{self.name} gave the class "{min(unknown)}", which --classes lacks.'
            )
        return {numbered[index]: score for index, score in scores.items()}

    def _probabilities(self, scores: Scores) -> Scores:
        scores = scores / 100 if self._kind == "percentages" else scores
        return probabilities(scores, self._kind or "", self.name, bool(self._multilabel))

    def _notice(self, several: bool) -> None:
        if several and self._multilabel is None:
            self._multilabel = True
            note_independent(self.name)


def _is_named(answer: Any) -> bool:
    return isinstance(answer[0] if isinstance(answer, list) and answer else answer, Mapping)


def _kind(scores: Scores) -> str:
    if not unbounded(scores):
        return "probabilities"
    shares = scores.shape[1] > 1 and scores.min() >= 0 and not independent(scores / 100)
    return "percentages" if shares else "logits"


def _made_up(size: tuple[int, int]) -> list[Image.Image]:
    noise = np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), np.uint8)
    flat = (Image.new("RGB", size, colour) for colour in ("black", "white", "red", "lime", "blue"))
    return [Image.fromarray(noise), *flat]
