"""What every classifier has in common."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from hybrid.errors import HybridError
from hybrid.formats.names import spelt

Prediction = dict[str, float]
"""Class to probability."""


LABELLED = 0.5
"""A multi-label model gives an image each class that it scores this high."""


class Classifier(ABC):
    """A model of any form, behind one interface."""

    name: str = "the model"
    """What messages call it."""
    classes: tuple[str, ...] | None = None
    """None where only its answers tell."""
    sees_pixels: bool = True
    """False for stored predictions, which cannot answer for an edited image."""
    multilabel: bool = False
    """Whether each class is scored by itself, so that an image may have several, or none."""
    recipe: tuple[Callable[..., "Classifier"], tuple[Any, ...]] | None = None
    """A function and arguments that load it again, which spares sending it to workers."""

    @property
    def fingerprint(self) -> str | None:
        """Changes whenever the answers could. None where unknown: then nothing is cached."""
        return None

    @abstractmethod
    def predict(
        self, images: Sequence[Image.Image], paths: Sequence[Path] | None = None
    ) -> list[Prediction]:
        """The probabilities for each RGB image; `paths` says which files they came from."""

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self.recipe is None:
            return super().__reduce_ex__(protocol)
        return _load_again, (*self.recipe, self.name, self.fingerprint)


def top(prediction: Mapping[str, float]) -> tuple[str, float]:
    """The likeliest class and its probability; the earlier class wins a tie."""
    return max(prediction.items(), key=lambda entry: entry[1])


def distinct(names: Iterable[object]) -> tuple[str, ...]:
    """Class names with repeats numbered: ImageNet has two kinds of crane."""
    seen: Counter[str] = Counter()
    result = []
    for name in (spelt(str(name)) for name in names):
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(result)


def _load_again(
    load: Callable[..., Classifier], arguments: tuple[Any, ...], name: str, fingerprint: str | None
) -> Classifier:
    classifier = load(*arguments)
    if classifier.fingerprint != fingerprint:
        raise HybridError(f"{name}: a worker found another model here, or other library versions.")
    return classifier
