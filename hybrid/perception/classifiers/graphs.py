"""What the operations of a network say about its outputs, where their values do not."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping

from hybrid.errors import HybridError
from hybrid.perception.classifiers.classes import fits

# The names are PyTorch's and ONNX's, in lower case and without underscores.
_LAYER = re.compile(r"(add|b|baddb)?m[mv]|linear(dynamic)?|einsum|.*(gemm|matmul|conv(?!ert)).*")
_COPY = re.compile(
    r"(unsafe)?view|reshape|flatten|(un)?squeeze|alias|identity|detach|clone|contiguous|to(copy)?"
    r"|cast|dropout|(de)?quantize(linear)?"
)
_LINEAR = re.compile(
    r"add|r?sub|mul|div|neg|(reduce)?(mean|sum)|.*(avg|average)pool.*|.*(batch|layer)norm.*"
    r"|(con)?cat|stack|select|slice|gather|split|index|t|transpose|permute"
)
_NOT_SCORES = re.compile(r"aux|feat|embed|hidden|attention|box|loss", re.IGNORECASE)
_SCORES = [
    re.compile(words, re.IGNORECASE)
    for words in (r"^(logits|probs|probabilities)$", r"logit|prob|softmax", r"score|pred")
]
"""Names of outputs that hold class scores, the surest first."""


class Graph:
    """The values that a network computes from its image, each with its operation and inputs."""

    def __init__(self, image: Hashable) -> None:
        self._nodes: dict[Hashable, tuple[str, list[Hashable]]] = {image: ("image", [])}
        self.outputs: dict[str, Hashable] = {}
        """The value behind each of the network's outputs."""

    def add(self, value: Hashable, operation: str, inputs: Iterable[Hashable]) -> None:
        """Record a step, after those that feed it. One that ignores the pixels is dropped."""
        operation = operation.lower().replace("_", "")
        if (fed := [one for one in inputs if one in self._nodes]) and operation != "shape":
            self._nodes[value] = operation, fed

    def ends_in_layer(self, output: str) -> bool:
        """Whether an output is a layer's result that nothing has squashed since."""
        if (value := self.outputs.get(output)) not in self._nodes:
            return False
        steps = [self._nodes[one][0] for one in self._behind(value, _LAYER)]
        return all(any(kind.fullmatch(s) for kind in (_LAYER, _COPY, _LINEAR)) for s in steps)

    def feeds(self, first: str, second: str, *, layers: bool = True) -> bool:
        """Whether one output is computed from another; if not `layers`, with no layer between."""
        source, result = self.outputs.get(first), self.outputs.get(second)
        if source not in self._nodes or result not in self._nodes:
            return False
        while _COPY.fullmatch(self._nodes[source][0]):
            source = self._nodes[source][1][0]
        return source in self._behind(result, None if layers else _LAYER)

    def _behind(self, value: Hashable, stop: re.Pattern[str] | None) -> Iterator[Hashable]:
        seen, waiting = {value}, [value]
        while waiting:
            yield (value := waiting.pop())
            operation, inputs = self._nodes[value]
            if not (stop and stop.fullmatch(operation)):
                waiting += (one for one in inputs if one not in seen)
                seen.update(inputs)


def scores_output(
    model: str,
    widths: Mapping[str, int],
    classes: tuple[str, ...] | None,
    asked: str | None,
    graph: Callable[[], Graph],
) -> str:
    """Which of a network's outputs holds its class scores. `widths` has those that could."""
    listing = ", ".join(f'"{name}" ({width} for an image)' for name, width in widths.items())
    if not widths:
        raise HybridError(f"{model}: none of its outputs is a row of numbers for each image.")
    if asked is not None:
        if asked not in widths:
            raise HybridError(f"--scores {asked}: the outputs of {model} are {listing}.")
        return asked
    names = [name for name in widths if classes and fits(classes, widths[name])] or list(widths)
    names = [name for name in names if not _NOT_SCORES.search(name)] or names
    names = next(filter(None, (list(filter(kind.search, names)) for kind in _SCORES)), names)
    if len(names) > 1:
        steps = graph()

        def yields(name: str, other: str) -> bool:
            if steps.feeds(name, other, layers=False):
                # Logits yield to their softmax or sigmoid, which says how they are meant.
                same = steps.feeds(other, name, layers=False)
                return name > other if same else widths[name] == widths[other]
            # Features yield to the scores, and so does a summary of those, such as their maximum.
            summary = steps.feeds(other, name, layers=False) and widths[name] != widths[other]
            return summary or steps.feeds(name, other)

        names = [name for name in names if not any(yields(name, n) for n in names if n != name)]
    if len(names) != 1:
        raise HybridError(
            f"{model} has the outputs {listing}. Say which holds the scores of the classes, "
            f"as in --scores {next(iter(names or widths))}."
        )
    return names[0]
