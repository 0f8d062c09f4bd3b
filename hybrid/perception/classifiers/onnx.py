"""A classifier in an ONNX file."""

import ast
import os
import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hybrid.errors import HybridError, require
from hybrid.files import digest, read_bytes
from hybrid.notes import note, some
from hybrid.perception.classifiers.base import distinct
from hybrid.perception.classifiers.options import CLASS_KEYS, ModelOptions, listed_classes
from hybrid.perception.classifiers.preprocessing import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    Array,
    Preprocessing,
)
from hybrid.perception.classifiers.scores import ArrayClassifier, as_scores
from hybrid.perception.hub import quiet
from hybrid.perception.plugins import users_code

_TYPES = {"float": np.float32, "float16": np.float16, "double": np.float64, "uint8": np.uint8}
_SCORES = re.compile(r"^(?!aux).*(logit|prob|score|softmax|pred)", re.IGNORECASE)
_EXTERNAL = re.compile(rb"\n\x08location\x12(.)", re.DOTALL)
"""How protobuf spells the start of a reference to weights in another file."""


class OnnxClassifier(ArrayClassifier):
    """The graph gives the input's size, layout and type, but not its normalisation."""

    def __init__(self, path: Path, options: ModelOptions) -> None:
        options.refuse(("arch",), f"{path} holds its own architecture")
        runtime = require("onnxruntime", "onnx", "An ONNX model")
        self.name = str(path)
        self._session = _session(runtime, path)
        graph = read_bytes(path, 2**31)
        beside = (path.parent / name for name in weight_files(graph))
        self._weights = digest([runtime.__version__, graph, *beside])
        inputs = self._session.get_inputs()
        kind = inputs[0].type.removeprefix("tensor(").removesuffix(")") if inputs else None
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or kind not in _TYPES:
            found = ", ".join(f"{entry.name} {entry.type} {entry.shape}" for entry in inputs)
            raise HybridError(f"{path}: a classifier takes one batch of images, not: {found}.")
        self._input, self._type = inputs[0].name, _TYPES[kind]
        self._batch, *shape = (n if isinstance(n, int) and n > 0 else None for n in inputs[0].shape)
        self._channels_last = shape[0] not in (1, 3) and shape[2] in (1, 3)
        channels, height, width = (shape[2], *shape[:2]) if self._channels_last else shape
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.classes, self.outputs = options.classes or _classes(metadata), options.outputs
        own = Preprocessing((width, height) if width and height else None, grey=channels == 1)
        if kind == "uint8":
            own = replace(own, std=(1 / 255,) * 3)
        elif metadata.get("author") == "Ultralytics":
            own = replace(own, resize=min(own.size) if own.size else None)
        elif channels != 1 and (own.size is None or min(own.size) >= 224):
            own = replace(own, size=own.size or (224, 224), mean=IMAGENET_MEAN, std=IMAGENET_STD)
        self.preprocessing = own.adjusted(options)
        if kind != "uint8":
            self.preprocessing.announce(self.name, options, sized=bool(width and height))
        self._output = _scores_output(self._session.get_outputs(), path)
        self._settings = repr((self.preprocessing, self.classes, self.outputs, self._output))

    @cached_property
    def fingerprint(self) -> str:
        return digest([self._weights, self._settings])

    def run(self, batch: Array) -> Any:
        batch = batch.transpose(0, 2, 3, 1) if self._channels_last else batch
        values = (batch.round().clip(0, 255) if self._type is np.uint8 else batch).astype(
            self._type
        )
        step = self._batch or len(values)
        rows = []
        for start in range(0, len(values), step):
            # A graph with a fixed batch size gets the last images repeated to fill it.
            piece = values[start : start + step]
            with users_code(self.name):
                filled = np.resize(piece, (step, *piece.shape[1:]))
                [scores] = self._session.run([self._output], {self._input: filled})
            rows.append(as_scores(scores, step, self.name)[: len(piece)])
        return np.concatenate(rows)


def _scores_output(outputs: list[Any], path: Path) -> str:
    """Exports often give features or an index as well as the class scores."""
    numbers = [entry.name for entry in outputs if re.match(r"tensor\((float|double)", entry.type)]
    names = numbers or [outputs[0].name]
    best = next((name for name in names if _SCORES.search(name)), None)
    if len(names) > 1 and not best:
        note(f'{path} has the outputs {some(names)}. "{names[0]}" is taken for its class scores.')
    return best or names[0]


def _session(runtime: Any, path: Path) -> Any:
    settings = runtime.SessionOptions()
    settings.log_severity_level = 4
    # It ignores this variable, by which joblib and Dask share the cores among their workers.
    threads = os.environ.get("OMP_NUM_THREADS", "")
    settings.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    device, _, number = (os.environ.get("HYBRID_DEVICE") or "cuda").partition(":")
    providers: list[Any] = ["CPUExecutionProvider"]
    if device == "cuda" and "CUDAExecutionProvider" in runtime.get_available_providers():
        providers.insert(0, ("CUDAExecutionProvider", {"device_id": number or "0"}))
    try:
        with quiet():  # It prints to standard output when it falls back from CUDA.
            return runtime.InferenceSession(str(path), settings, providers=providers)
    except Exception as error:  # Its errors have no common class.
        raise HybridError(f"{path}: this is not an ONNX model that can be run: {error}") from error


def weight_files(graph: bytes) -> list[str]:
    """The files beside an ONNX file that hold its weights."""
    names = {graph[m.end() : m.end() + m[1][0]] for m in _EXTERNAL.finditer(graph)}
    return [name.decode(errors="replace") for name in sorted(names)]


def _classes(metadata: dict[str, str]) -> tuple[str, ...] | None:
    for key in CLASS_KEYS:
        with suppress(KeyError, ValueError, SyntaxError, RecursionError):
            if names := listed_classes(ast.literal_eval(metadata[key])):
                return distinct(names)
    return None
