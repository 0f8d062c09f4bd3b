"""The experiment itself: alter images, and ask the model about them in batches."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from PIL import Image

from hybrid.explain.experiment.changes import Plan, altered, described
from hybrid.explain.experiment.sample import Sample
from hybrid.explain.experiment.verdicts import Counterfactual, Trial
from hybrid.explain.picture import SIDE
from hybrid.perception.classifiers import Classifier, top

BATCH = 16
NO_PIXELS = "stored answers do not cover an altered image"
NO_BOXES = "the objects have no boxes in the image's pixels"


@dataclass(frozen=True)
class Outcome:
    """An altered image, and the model's answer."""

    change: str
    """What was done: "without the triangle"."""
    sample: Sample
    scores: Mapping[str, float]

    @property
    def prediction(self) -> str:
        """The likeliest class."""
        return top(self.scores)[0]

    @cached_property
    def picture(self) -> Image.Image:
        """The altered image; a large one is scaled down."""
        picture = self.sample.image.copy()
        picture.thumbnail((SIDE, SIDE))
        return picture

    def trial(self, label: str) -> Trial:
        """As evidence about the class `label`."""
        return Trial(self.change, self.prediction, self.scores.get(label, 0.0), self.picture)

    def counterfactual(self) -> Counterfactual:
        """As a change that turned the answer."""
        return Counterfactual(self.change, *top(self.scores), self.picture)


def run(model: Classifier, trials: Iterable[tuple[Sample, Plan]]) -> Iterator[Outcome]:
    """Carry out each plan on its sample."""
    trials = iter(trials)
    while batch := [(described(p), altered(sample, p)) for sample, p in islice(trials, BATCH)]:
        answers = model.predict([sample.image for _, sample in batch])
        for (change, sample), scores in zip(batch, answers, strict=True):
            yield Outcome(change, sample, scores)


def working_side(model: Classifier) -> int | None:
    """The shorter side beyond which the model cannot tell an image from a reduced copy."""
    size = getattr(getattr(getattr(model, "base", model), "preprocessing", None), "size", None)
    return max(2 * max(size), 256) if size else None
