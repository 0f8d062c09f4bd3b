"""The config.json that timm saves with a model's weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hybrid.perception.classifiers.architectures import Architecture
from hybrid.perception.classifiers.classes import fits, listed_classes
from hybrid.perception.classifiers.preprocessing import Preprocessing, timm_preprocessing

HUB_TWINS = {name: f"timm/{name}.a1_in1k" for name in ("resnet18", "resnet34", "resnet50")}
"""ImageNet weights on the Hugging Face hub that fit torchvision's network of the same name."""


@dataclass(frozen=True)
class TimmConfig:
    """All that it says about the network."""

    architecture: Architecture
    outputs: int
    classes: tuple[str, ...] | None
    preprocessing: Preprocessing

    @staticmethod
    def of(config: Mapping[str, Any]) -> "TimmConfig":
        """From the parsed file. Older ones keep everything at the top."""
        kind, own = config["architecture"], config.get("pretrained_cfg", config)
        settings = dict(config.get("model_args") or {})
        channels, *sides = own["input_size"]
        if own.get("fixed_input_size"):
            size = settings.setdefault("img_size", sides)
            sides = [size, size] if isinstance(size, int) else size
        twin = kind in HUB_TWINS and not settings
        outputs = config.get("num_classes", own.get("num_classes")) or 0
        names = config.get("label_names") or own.get("label_names") or own.get("labels")
        classes = listed_classes(names, "label_names")
        shape = settings.get("in_chans") or channels, *sides
        return TimmConfig(
            Architecture("torchvision" if twin else "timm", kind, settings),
            outputs,
            classes if classes and fits(classes, outputs) else None,
            timm_preprocessing({**own, "input_size": shape}),
        )

    def is_for(self, name: str) -> bool:
        """Whether it describes the architecture of this name, whatever weights its tag names."""
        return self.architecture.name.partition(".")[0] == name.partition(".")[0]
