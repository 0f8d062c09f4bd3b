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
from hybrid.perception.classifiers.classes import CLASS_KEYS, listed_classes
from hybrid.perception.classifiers.graphs import Graph, scores_output
from hybrid.perception.classifiers.options import CHECKPOINT_OPTIONS, ModelOptions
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
_EXTERNAL = re.compile(rb"\n\x08location\x12(.)", re.DOTALL)
"""How protobuf spells the start of a reference to weights in another file."""


class OnnxClassifier(ArrayClassifier):
    """The graph gives the input's size, layout and type, but not its normalisation."""

    def __init__(self, path: Path, options: ModelOptions) -> None:
        options.refuse(CHECKPOINT_OPTIONS, f"{path} holds its own architecture")
        runtime = require("onnxruntime", "onnx", "An ONNX model")
        self.name, self._path = str(path), path.absolute()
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
        if channels not in (None, 1, 3):
            raise HybridError(f"{path}: it takes {channels} channels, and an image has 1 or 3.")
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
        self._multilabel, self.scores = options.multilabel, options.scores
        reading = self.outputs, self._multilabel, self.scores
        self._settings = repr((self.preprocessing, self.classes, reading))

    @cached_property
    def fingerprint(self) -> str:
        return digest([self._weights, self._settings])

    def run(self, batch: Array) -> Any:
        step = self._batch or len(batch)
        rows = []
        for start in range(0, len(batch), step):
            piece = batch[start : start + step]
            [scores] = self._run([self._output], piece)
            rows.append(as_scores(scores, step, self.name)[: len(piece)])
        return np.concatenate(rows)

    def ends_in_layer(self, batch: Array) -> bool:
        return self._graph().ends_in_layer(self._output)

    @cached_property
    def _output(self) -> str:
        """Exports often give features or an index as well as the class scores."""
        names = [entry.name for entry in self._session.get_outputs()]
        if len(names) == 1 and self.scores is None:
            return names[0]
        widths = {}
        for name, result in zip(names, self._run(names, self.noise()), strict=True):
            with suppress(HybridError):
                if isinstance(result, np.ndarray) and result.dtype.kind == "f":
                    widths[name] = as_scores(result, self._batch or 1, self.name).shape[1]
        return scores_output(self.name, widths, self.classes, self.scores, self._graph)

    def _run(self, outputs: list[str], batch: Array) -> Any:
        batch = batch.transpose(0, 2, 3, 1) if self._channels_last else batch
        batch = batch.round().clip(0, 255) if self._type is np.uint8 else batch
        # A graph with a fixed batch size gets the last images repeated to fill it.
        filled = np.resize(batch.astype(self._type), (self._batch or len(batch), *batch.shape[1:]))
        with users_code(self.name):
            return self._session.run(outputs, {self._input: filled})

    def _graph(self) -> Graph:
        onnx = require("onnx", "onnx", "Telling what an ONNX model's outputs are")
        graph = Graph(self._input)
        with users_code(self.name):
            stored = onnx.load(self._path, "protobuf", load_external_data=False).graph
        for node in stored.node:
            for output in node.output:
                graph.add(output, node.op_type, node.input)
        graph.outputs = {output.name: output.name for output in stored.output}
        return graph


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
            if names := listed_classes(ast.literal_eval(metadata[key]), key):
                return names
    return None
