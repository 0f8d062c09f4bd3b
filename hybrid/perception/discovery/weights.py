"""The two pretrained models: where their files are, and the first download."""

import os
from dataclasses import dataclass
from pathlib import Path

from hybrid.errors import HybridError, require
from hybrid.notes import note
from hybrid.perception.hub import download

FOLDER = "HYBRID_MODELS"
"""The variable that names a folder of models, for machines that cannot reach the hub."""


@dataclass(frozen=True, slots=True)
class Pretrained:
    """One commit of a model on the Hugging Face hub. Saved words hold only for that commit."""

    name: str
    commit: str
    files: tuple[str, ...]
    size: str
    purpose: str

    def folder(self) -> Path:
        """Where its files are. They are downloaded if this machine lacks them."""
        short = self.name.partition("/")[2]
        fetch = f"hf download {self.name} {' '.join(self.files)} --revision {self.commit}"
        if chosen := os.environ.get(FOLDER):
            folder = Path(chosen, short).expanduser()
            if missing := [file for file in self.files if not (folder / file).is_file()]:
                raise HybridError(
                    f"{folder}: {FOLDER} leads here, but there is no {missing[0]}. "
                    f"Fetch it with: {fetch} --local-dir {folder}"
                )
            return folder
        hub = require("huggingface_hub", "hf", "Finding words")
        here = [hub.try_to_load_from_cache(self.name, f, revision=self.commit) for f in self.files]
        if all(isinstance(path, str) for path in here):
            return Path(here[0]).parent
        note(f"downloading {self.name} ({self.size}), which {self.purpose}. This happens once.")
        advice = (
            f" Where the hub can be reached, run: {fetch} --local-dir models/{short}\n"
            f"Copy the folder models here, and set {FOLDER} to its path."
        )
        return download(self.name, self.files, revision=self.commit, advice=advice)


DINO = Pretrained(
    "facebook/dinov2-with-registers-small",
    "0d9846e56b43a21fa46d7f3f5070f0506a5795a9",
    ("model.safetensors",),
    "88 MB",
    "finds the regions of photographs",
)
SIGLIP = Pretrained(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    ("model.safetensors", "tokenizer.json"),
    "1.5 GB",
    "names the regions of photographs",
)
