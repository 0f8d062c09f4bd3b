"""Linear layers, which are most of a transformer's cost, in the fastest form that a device has."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from hybrid.perception.device import fast_type

LARGEST_WEIGHT = 63
"""Without VNNI, oneDNN adds pairs of products in 16 bits, which larger weights would overflow."""
ZERO = 128
"""Inputs are unsigned bytes."""

Dense = Callable[[Tensor], Tensor]


def dense(weight: Tensor, bias: Tensor, rounded: bool) -> Dense:
    """A linear layer. If it may be `rounded`, it is in 8 bits on an x86 CPU."""
    x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    if rounded and weight.device.type == "cpu" and x86 and torch.backends.mkldnn.is_available():
        return _in_bytes(weight, bias)
    kind = fast_type(weight.device)
    weight, bias = weight.to(kind), bias.to(kind)
    return lambda x: functional.linear(x.to(kind), weight, bias)


def _in_bytes(weight: Tensor, bias: Tensor) -> Dense:
    """Each token has its own scale, as a few are far larger than the rest."""
    steps = _largest(weight) / LARGEST_WEIGHT
    packed = torch.ops.onednn.qlinear_prepack((weight / steps).round_().to(torch.int8), None)
    weights = packed, steps.flatten(), torch.zeros(len(steps), dtype=torch.long)

    def layer(x: Tensor) -> Tensor:
        x = x.float()
        step = _largest(x) / (ZERO - 1)
        # Casting rounds down, and is quicker in these two stages.
        whole = (x * (1 / step)).add_(ZERO + 0.5).int().to(torch.uint8)
        y = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, ZERO, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(bias, y, step, out=y)

    return layer


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(-1, True), -rows.amin(-1, True)).clamp_(min=1e-12)
