"""Where a checkpoint keeps a network's weights, and under which keys."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from hybrid.errors import HybridError
from hybrid.notes import note, some

Weights = Mapping[str, torch.Tensor]

_PLACES = (
    *("state_dict_ema", "model_ema", "state_dict", "model"),  # As timm's own loader tries them.
    *("model_state_dict", "model_state", "net", "weights"),
)
_AVERAGE = re.compile(r"(^|[._])(ema|swa|averaged?|shadow)([._]|$)", re.IGNORECASE)
_FOR_TRAINING = re.compile(
    r"(^|\.)(aux\d|AuxLogits)\.|(^|\.)(n_averaged|total_ops|total_params|pos_weight)$"
    r"|(?i:criteri|loss|metrics?\.|class_weight)"
)
"""Keys that play no part in a prediction: auxiliary heads, a loss's weights, and counters."""
_OLD_KEYS = (
    (re.compile(r"(denselayer\d+\.(?:norm|relu|conv))\.([12]\.)"), r"\1\2"),
    (re.compile(r"\.mlp\.linear_1\."), ".mlp.0."),
    (re.compile(r"\.mlp\.linear_2\."), ".mlp.3."),
)
"""torchvision's published DenseNets and ViTs have keys that it has since renamed."""


@dataclass(frozen=True)
class State:
    """One copy of a network's weights. A checkpoint may hold several, such as an average."""

    place: tuple[str, ...]
    """The keys that lead to `tensors`."""
    prefix: str
    """What DataParallel, Lightning and the like have put before the network's own keys."""
    tensors: Weights
    keys: Mapping[str, str]
    """From the network's keys to those in `tensors`."""
    moved: tuple[str, str] | None = None
    """The last layer's name here and in the network, where they differ."""

    @property
    def name(self) -> str:
        """What --state calls it."""
        return ".".join([*self.place, self.prefix]).strip(".") or "."

    @property
    def weights(self) -> Weights:
        """The tensors under the network's keys."""
        return {own: self.tensors[key] for own, key in self.keys.items()}


def find_states(saved: Mapping[str, Any], wanted: Weights) -> list[State]:
    """The copies in a checkpoint of a network whose state dict is `wanted`, or what is nearest."""
    compiled = any("_orig_mod." in key for key in wanted)
    found = []
    for place, tensors in state_dicts(saved):
        plain = {key if compiled else key.replace("_orig_mod.", ""): key for key in tensors}
        first = next(iter(wanted), "")
        starts = [key.removesuffix(first) for key in plain if f".{key}".endswith(f".{first}")]
        shared = {start: sum(start + key in plain for key in wanted) for start in starts or [""]}
        prefixes = [start for start in shared if shared[start] == max(shared.values())]
        for prefix in prefixes:
            others = tuple(other for other in prefixes if not prefix.startswith(other))
            keys = {name: key for name, key in plain.items() if not name.startswith(others)}
            found.append((shared[prefix], _state(place, prefix, tensors, keys, wanted)))
    most = max((count for count, _ in found), default=0)
    states = [state for count, state in found if count == most]
    return states if most else sorted(states, key=lambda state: len(state.keys))[-1:]


def choose_state(states: list[State], asked: str | None, source: object) -> State:
    """The copy that the checkpoint's own library would run, or that --state names."""
    names = some([f'"{state.name}"' for state in states], 6)
    if not states:
        raise HybridError(f"{source}: there is no state dict in this checkpoint.")
    if asked is not None:
        named = [state for state in states if state.name == asked] or [
            state for state in states if f".{asked}." in f".{state.name}."
        ]
        if len(named) != 1:
            raise HybridError(f"--state {asked}: {source} holds the networks {names}.")
        return named[0]
    best = [state for state in states if _rank(state) == min(map(_rank, states))]
    if any(_differ(best[0], state) for state in best[1:]):
        raise HybridError(
            f"{source} holds the networks {names}. Choose one, as in --state {best[0].name}."
        )
    if any(_differ(best[0], state) for state in states if state is not best[0]):
        note(f'{source} holds the networks {names}. "{best[0].name}" is used; see --state.')
    return best[0]


def last_layer(wanted: Weights) -> str:
    """The key of the weights that score the classes."""
    return next((key for key in reversed(list(wanted)) if wanted[key].ndim > 1), "")


def state_dicts(saved: Any, place: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each dict of tensors in a checkpoint, with the keys that lead to it."""
    if tensors := {k: v for k, v in saved.items() if isinstance(k, str) and torch.is_tensor(v)}:
        yield place, tensors
    for key, inner in saved.items():
        if isinstance(key, str) and isinstance(inner, Mapping) and len(place) < 3:
            yield from state_dicts(inner, (*place, key))


def _state(
    place: tuple[str, ...], prefix: str, tensors: Weights, plain: Mapping[str, str], wanted: Weights
) -> State:
    keys: dict[str, str] = {}
    for name, key in plain.items():
        own = name.removeprefix(prefix)
        for old, new in _OLD_KEYS:
            own = own if own in wanted else old.sub(new, own)
        if not name.startswith(prefix) and prefix + own in plain:
            own = f"{own} (outside {prefix[:-1]})"  # A second head must not pass for the first.
        if own in wanted or not _for_training(own, key, tensors):
            keys[own] = key
    # A last layer may have moved within its block, as in `fc = Sequential(Dropout, Linear)`.
    last = last_layer(wanted)
    strays = {own.rpartition(".")[0] for own in keys if own not in wanted}
    if last in keys or len(strays) != 1:
        return State(place, prefix, tensors, keys)
    before, after = strays.pop(), last.rpartition(".")[0]
    if before.partition(".")[0] != last.partition(".")[0]:
        return State(place, prefix, tensors, keys)
    keys = {n if n in wanted else after + n.removeprefix(before): key for n, key in keys.items()}
    return State(place, prefix, tensors, keys, (before, after))


def _for_training(own: str, key: str, tensors: Weights) -> bool:
    if _FOR_TRAINING.search(own) or _AVERAGE.search(own if tensors[key].ndim else key):
        return True
    # However a loss is named, its class weights are a lone vector beside the network.
    layer, _, kind = key.rpartition(".")
    alone = own.count(".") == 1 and sum(other.startswith(f"{layer}.") for other in tensors) == 1
    return kind == "weight" and alone and tensors[key].ndim == 1 and "norm" not in own


def _rank(state: State) -> tuple[int, bool]:
    known = state.place[:1] and state.place[0] in _PLACES
    place = _PLACES.index(state.place[0]) if known else len(_PLACES)
    # A LightningModule runs its own network, and keeps an average beside it.
    return place, bool(_AVERAGE.search(".".join([*state.place[bool(known) :], state.prefix])))


def _differ(one: State, other: State) -> bool:
    theirs = other.weights
    return any(
        key in theirs and not tensor.equal(theirs[key]) for key, tensor in one.weights.items()
    )
