"""Reading what `torch.save` or safetensors wrote, without running any of it."""

import argparse
import pickle
import re
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from hybrid.errors import HybridError
from hybrid.perception.classifiers.foreign import advice

_DICTS = re.compile(r"collections\.defaultdict|[\w.]+\.(AttributeDict|EasyDict|CfgNode)")
_VALUES = re.compile(
    r"numpy\.(dtype|ndarray|_?core\.multiarray\.(scalar|_reconstruct))"
    r"|builtins\.(dict|list|tuple|int|float|str|bool|range|slice)|typing\.Any"
    r"|types\.SimpleNamespace|torch\.torch_version\.TorchVersion"
    r"|(pathlib|datetime|omegaconf)\.[\w.]+"
)
"""What training scripts save beside the weights: metrics, paths and settings."""


class Skipped:
    """Unpickled in place of one of _VALUES, so that none of its code runs."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


class _Dict:
    """Unpickled in place of one of _DICTS."""

    def __new__(cls, *arguments: object) -> Any:
        return OrderedDict()


def read_checkpoint(path: Path) -> Mapping[str, Any]:
    """The tensors in a file, and whatever plain data were saved beside them."""
    if not path.is_file():
        raise HybridError(f"{path}: no such file.")
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        with (
            warnings.catch_warnings(action="ignore"),
            torch.serialization.safe_globals([argparse.Namespace, *_stand_ins(path)]),
        ):
            saved = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged archive or pickle raises many kinds.
        code = re.search(r"GLOBAL ([\w.]+)|TorchScript", str(error))
        if foreign := advice(path, code[1] or "" if code else ""):
            raise HybridError(foreign) from error
        if code or (isinstance(error, pickle.UnpicklingError) and zipfile.is_zipfile(path)):
            what = f" ({code[1] or code[0]})" if code else ""
            raise HybridError(
                f"{path}: this holds more than weights{what}, and loading it could run code. "
                "Save them alone, with torch.save(model.state_dict(), path). Or load it in a file "
                "of your own, and give the module as file.py:name."
            ) from error
        raise HybridError(
            f"{path}: this is damaged, or is not a PyTorch checkpoint. A model from another "
            "library is given as an ONNX file, or as a function: file.py:name."
        ) from error
    if not isinstance(saved, Mapping):
        raise HybridError(f"{path}: there is no state dict in this checkpoint.")
    return saved


def _stand_ins(path: Path) -> list[Any]:
    try:
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    except ValueError:  # It reads neither TorchScript nor the format from before torch 1.6.
        names = []
    kinds = (_DICTS, _Dict), (_VALUES, Skipped)
    return [(kind, name) for name in names for known, kind in kinds if known.fullmatch(name)]
