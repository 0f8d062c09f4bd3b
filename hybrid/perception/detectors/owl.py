"""OWL-ViT and OWLv2, whose view of an image is cached apart from the words that are sought."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_convert

from hybrid.errors import HybridError
from hybrid.perception.cache import Cache, key


class Owl:
    """Scores each of an image's boxes against some phrases."""

    def __init__(self, model: Any, processor: Any, things: Sequence[str], weights: str) -> None:
        """`weights` is a fingerprint of the model alone."""
        self.model, self.processor, self.weights = model, processor, weights
        base = getattr(model, model.config.model_type)
        tokens = processor.tokenizer(
            [*map(self._prompt, things)], padding=True, return_tensors="pt"
        )
        pooled = base.text_model(**tokens.to(model.device)).pooler_output
        self.queries = functional.normalize(base.text_projection(pooled)).cpu()

    def __call__(self, image: Image.Image, size: tuple[int, int]) -> tuple[Tensor, Tensor, Tensor]:
        """The boxes, as if the image had this size, and each one's best score and phrase."""
        at = key(f"{self.weights} {image.size}".encode(), hashlib.sha256(image.tobytes()).digest())
        with closing(Cache()) as cache:
            if (stored := cache.get(at)) is None:
                stored = self._view(image)
                cache.update([(at, stored)])
        rows = torch.frombuffer(bytearray(stored), dtype=torch.float16).float()
        widths = [self.queries.shape[1], 1, 1, 4]
        looks, shift, scale, boxes = rows.reshape(-1, sum(widths)).split(widths, 1)
        scores, labels = ((looks @ self.queries.T + shift) * scale).sigmoid().max(1)
        # OWLv2 pads an image to a square, below and to the right. OWL-ViT stretches it.
        padded = self.model.config.model_type == "owlv2" and self.processor.image_processor.do_pad
        sides = torch.tensor(size) * (max(image.size) / torch.tensor(image.size) if padded else 1)
        return box_convert(boxes, "cxcywh", "xyxy") * sides.repeat(2), scores, labels

    def _view(self, image: Image.Image) -> bytes:
        """For each box, all that the model's class head needs but the phrase, and the box."""
        pixels = self.processor(images=image, return_tensors="pt").pixel_values
        grid = self.model.image_embedder(pixels.to(self.model.device))[0]
        features, head = grid.flatten(1, 2), self.model.class_head
        columns = (
            functional.normalize(head.dense0(features), dim=-1),
            head.logit_shift(features),
            functional.elu(head.logit_scale(features)) + 1,
            self.model.box_predictor(features, grid),
        )
        return torch.cat(columns, -1).half().cpu().numpy().tobytes()

    def _prompt(self, thing: str) -> str:
        most = self.model.config.text_config.max_position_embeddings
        for prompt in (f"a photo of a {thing}", thing):
            if (length := len(self.processor.tokenizer(prompt).input_ids)) <= most:
                return prompt
        raise HybridError(
            f'--look-for "{thing}": it is {length} tokens, and the model reads {most}. Shorten it.'
        )
