"""DINOv2 and SigLIP 2, run straight from their weights.

Importing transformers costs as much as the features of a hundred photographs, and its SigLIP
sums up only a whole image, never a region. The tests hold these to its results.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from hybrid.errors import require
from hybrid.perception.device import best_device, fast_type
from hybrid.perception.discovery.dense import Dense, dense
from hybrid.perception.discovery.weights import DINO, SIGLIP, Pretrained
from hybrid.perception.hub import attempt

HEAD = 64
"""The width of an attention head, in both models."""
EPSILON = 1e-6
TEXT_TOKENS = 64
"""SigLIP was trained on texts padded to this length, and reads the last place."""

Floats = NDArray[np.floating]


class _Transformer:
    """The layers that both models are made of. Weights are read as they are first used."""

    ROUNDED = True
    """Whether the encoder's layers may be in 8 bits."""

    def __init__(self, model: Pretrained, prefix: str = "") -> None:
        self.folder, self.prefix = model.folder(), prefix
        with attempt(model.name, "load", f" Delete {self.folder}, and it is fetched again."):
            self.file = safe_open(self.folder / "model.safetensors", "pt")
        self.device = best_device()
        self.type = fast_type(self.device)
        # Until glibc has freed one large block, it returns every freed megabyte to the system,
        # and fetching those again takes a third of each pass.
        torch.empty(30 * 2**20, dtype=torch.uint8)
        self._small = cache(self._read)
        self._dense = cache(self._joined)

    def __getitem__(self, name: str) -> Tensor:
        return self._small(name)

    def _read(self, name: str) -> Tensor:
        return self.file.get_tensor(self.prefix + name).to(self.device)

    def _joined(self, *names: str) -> Dense:
        weight, bias = (
            torch.cat(own) if len(own := [self._read(f"{n}.{part}") for n in names]) > 1 else own[0]
            for part in ("weight", "bias")
        )
        return dense(weight.flatten(1), bias, self.ROUNDED and names[0].startswith("encoder"))

    def linear(self, x: Tensor, *names: str) -> Tensor:
        """The results of one or more layers, side by side."""
        return self._dense(*names)(x)

    def norm(self, x: Tensor, name: str) -> Tensor:
        scale, shift = self[f"{name}.weight"], self[f"{name}.bias"]
        return functional.layer_norm(x.float(), scale.shape, scale, shift, EPSILON)

    def mlp(self, x: Tensor, name: str) -> Tensor:
        # SigLIP was trained with the tanh approximation of this, which torch is slower at.
        return self.linear(functional.gelu(self.linear(x, f"{name}.fc1")), f"{name}.fc2")

    def attend(self, x: Tensor, *names: str) -> Tensor:
        """Attention, with the named layers for queries, keys and values."""
        roles = self.linear(x, *names).to(self.type).chunk(3, -1)
        query, key, value = (x.unflatten(-1, (-1, HEAD)).transpose(-2, -3) for x in roles)
        if self.device.type == "cpu" and self.type == torch.bfloat16:  # There, this is quicker.
            y = ((query * HEAD**-0.5) @ key.mT).softmax(-1) @ value
        else:
            y = functional.scaled_dot_product_attention(query[None], key[None], value[None])[0]
        return y.transpose(-2, -3).flatten(-2)

    def patches(self, pixels: Floats, side: int, name: str) -> Tensor:
        """One token for each square of a normalised image, row by row."""
        squares = torch.from_numpy(pixels).unfold(0, side, side).unfold(1, side, side)
        return self.linear(squares.flatten(2).flatten(0, 1).to(self.device), name).float()


def _resized(positions: Tensor, rows: int, columns: int) -> Tensor:
    """A square table of position embeddings, for a grid of another size."""
    side = round(len(positions) ** 0.5)
    table = positions.T.reshape(1, -1, side, side).float().cpu()
    table = functional.interpolate(table, (rows, columns), mode="bicubic", antialias=True)
    return table.flatten(2)[0].T.to(positions.device)


def _unit(x: Tensor) -> Floats:
    return functional.normalize(x.float(), dim=-1).cpu().numpy()


class PatchNetwork(_Transformer):
    """DINOv2, whose features are alike for patches that show alike things."""

    PATCH = 14
    LAYERS = (9, 12)
    """The last tells kinds of things apart best; an earlier one keeps small marks and edges."""
    POSITIONS = "embeddings.position_embeddings"
    MEAN, DEVIATION = (
        np.array([0.485, 0.456, 0.406], np.float32),
        np.array([0.229, 0.224, 0.225], np.float32),
    )

    def __init__(self) -> None:
        super().__init__(DINO)
        self._positions = cache(lambda *grid: _resized(self[self.POSITIONS][0, 1:], *grid))

    @torch.inference_mode()
    def __call__(self, pixels: NDArray[np.uint8]) -> Floats:
        """A vector for each patch, row by row."""
        normal = (pixels / np.float32(255) - self.MEAN) / self.DEVIATION
        x = self.patches(normal, self.PATCH, "embeddings.patch_embeddings.projection")
        x = x + self._positions(*(side // self.PATCH for side in pixels.shape[:2]))
        first = self["embeddings.cls_token"][0] + self[self.POSITIONS][0, :1]
        extra = torch.cat([first, self["embeddings.register_tokens"][0]])
        x = torch.cat([extra, x])
        features = []
        for depth in range(1, max(self.LAYERS) + 1):
            layer = f"encoder.layer.{depth - 1}"
            y = self.norm(x, f"{layer}.norm1")
            roles = (f"{layer}.attention.attention.{role}" for role in ("query", "key", "value"))
            y = self.linear(self.attend(y, *roles), f"{layer}.attention.output.dense")
            x.addcmul_(y, self[f"{layer}.layer_scale1.lambda1"])
            y = self.mlp(self.norm(x, f"{layer}.norm2"), f"{layer}.mlp")
            x.addcmul_(y, self[f"{layer}.layer_scale2.lambda1"])
            if depth in self.LAYERS:
                features.append(_unit(self.norm(x[len(extra) :], "layernorm")))
        return np.mean(features, axis=0)


class _Tower(_Transformer):
    def encode(self, x: Tensor) -> Tensor:
        for layer in (f"encoder.layers.{number}" for number in range(12)):
            y = self.norm(x, f"{layer}.layer_norm1")
            y = self.attend(y, *(f"{layer}.self_attn.{role}_proj" for role in "qkv"))
            x += self.linear(y, f"{layer}.self_attn.out_proj")
            x += self.mlp(self.norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp")
        return x


class ImageNetwork(_Tower):
    """SigLIP's half for pictures."""

    PATCH, GRID = 16, 14

    def __init__(self) -> None:
        super().__init__(SIGLIP, "vision_model.")
        weights, biases = (self[f"head.attention.in_proj_{p}"].chunk(3) for p in ("weight", "bias"))
        query = functional.linear(self["head.probe"][0], weights[0], biases[0])
        # There is only one query, so each head needs one number of each patch, and no key.
        self._probes = (query.T * weights[1]).unflatten(0, (-1, HEAD)).sum(1) * HEAD**-0.5
        self._offers = dense(weights[2], biases[2], rounded=False)

    @torch.inference_mode()
    def __call__(self, pixels: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        """What each patch offers to the model's summary, and each head's attention to it."""
        x = self.patches(pixels / np.float32(127.5) - 1, self.PATCH, "embeddings.patch_embedding")
        x = self.encode(x + self["embeddings.position_embedding.weight"])
        x = self.norm(x, "post_layernorm")
        attention = (x @ self._probes.T).softmax(0)
        return self._offers(x).float().cpu().numpy(), attention.cpu().numpy()

    @torch.inference_mode()
    def embed(self, summaries: Floats) -> Floats:
        """A unit vector for each weighted mean of what patches offer."""
        x = torch.from_numpy(summaries).to(self.device)
        x = self.linear(x, "head.attention.out_proj")
        return _unit(x + self.mlp(self.norm(x, "head.layernorm"), "head.mlp"))


class TextNetwork(_Tower):
    """SigLIP's half for texts."""

    ROUNDED = False

    def __init__(self) -> None:
        super().__init__(SIGLIP, "text_model.")

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizers = require("tokenizers", "hf", "Naming regions")
        tokenizer = tokenizers.Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.enable_truncation(TEXT_TOKENS)
        tokenizer.enable_padding(length=TEXT_TOKENS)
        return tokenizer

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        # The table of tokens is half of the file, and only a few of its rows are needed.
        table = self.file.get_slice(f"{self.prefix}embeddings.token_embedding.weight")
        row = cache(lambda token: table[token])
        tokens = (self._tokenizer.encode(text.lower()).ids for text in texts)
        x = torch.stack([torch.stack([*map(row, ids)]) for ids in tokens]).to(self.device)
        x = self.encode(x + self["embeddings.position_embedding.weight"])
        return _unit(self.linear(self.norm(x[:, -1], "final_layer_norm"), "head"))


patch_network = cache(PatchNetwork)
image_network = cache(ImageNetwork)
text_network = cache(TextNetwork)
