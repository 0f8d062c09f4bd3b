"""The outputs of a PyTorch module, and the operations that it runs to get them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from hybrid.perception.classifiers.graphs import Graph


def tensors_in(result: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, torch.Tensor]]:
    """Every tensor in a result, under its key, field or position."""
    if torch.is_tensor(result):
        yield ".".join(path) or "0", result
        return
    if hasattr(result, "_asdict"):
        result = result._asdict()
    elif is_dataclass(result) and not isinstance(result, Mapping):
        result = vars(result)
    elif isinstance(result, list | tuple):
        result = dict(enumerate(result))
    for key, inner in result.items() if isinstance(result, Mapping) else ():
        yield from tensors_in(inner, (*path, str(key)))


def trace(run: Callable[[torch.Tensor], Any], batch: torch.Tensor) -> Graph:
    """What `run` does to a batch. It sees into TorchScript, and under `no_grad`."""
    with _Recorder(batch) as recorder:
        result = run(batch)
    recorder.graph.outputs = {name: recorder.steps.get(id(t)) for name, t in tensors_in(result)}
    return recorder.graph


class _Recorder(TorchDispatchMode):
    def __init__(self, batch: torch.Tensor) -> None:
        super().__init__()
        self.graph, self.steps = Graph(0), {id(batch): 0}
        self._kept = [batch]  # A tensor that was freed would pass its id on to another.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        inputs = [self.steps.get(id(tensor)) for _, tensor in tensors_in([args, kwargs])]
        for _, tensor in tensors_in(result):
            self.steps[id(tensor)] = len(self._kept)
            self.graph.add(len(self._kept), func.overloadpacket.__name__, inputs)
            self._kept.append(tensor)
        return result
