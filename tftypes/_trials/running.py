"""A model file of any format, run on samples through its runner."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tftypes import runners
from tftypes._formats import ModelFile
from tftypes._formats.diff.interfaces import usual_signature
from tftypes._formats.locations import Local
from tftypes._formats.model_file import ONLY, Port
from tftypes._formats.tensorflow.model import SavedModelFile
from tftypes._frameworks.numpy import NUMPY
from tftypes._sizes import shape_text
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import listed, quoted, shortened, suggestion
from tftypes._trials.samples import cast
from tftypes._types.errors import BadValueError, RunError
from tftypes.pipeline import GraphRunner


class Runnable:
    """One signature of a model. Quantised ends take and give real values. Only `load` imports a framework."""

    def __init__(self, file: ModelFile, signature: str | None) -> None:
        if not (file.is_program and file.interfaces):
            lack = "does not record how it is called" if file.is_program else "has only weights"
            raise BadValueError(f"{file.path} {lack}, so it cannot be run on samples")
        if not isinstance(file.location, Local):
            raise BadValueError(f"{file.path} is a URL: download it, to run it on samples")
        interfaces = file.interfaces
        if signature is None or ONLY in interfaces:
            signature = usual_signature(interfaces)
        elif signature not in interfaces:
            near = suggestion(signature, interfaces)
            raise BadValueError(f"{file.path} has no signature {signature!r}; it has {listed(interfaces)}{near}")
        self.file, self._signature, self.interface = file, signature, interfaces[signature]
        self.inputs = {name: port for name, port in self.interface.inputs.items() if not self._is_left_out(port)}
        self.outputs = {name: port for name, port in self.interface.outputs.items() if _is_dense(port)}
        if others := [name for name, port in self.inputs.items() if not _is_dense(port)]:
            raise BadValueError(f"{file.path} takes {listed(others)}, which a file of arrays cannot hold")

    def load(self) -> GraphRunner:
        file, path, fetches = self.file, Path(self.file.address), list(self.outputs)
        if isinstance(file, SavedModelFile):
            return runners.from_saved_model(file.graph.path, signature=self._signature, tags=file.graph.tags)
        if file.kind == "frozen_graph":
            return runners.from_graph_def(path, feeds=list(self.inputs), fetches=fetches)
        if file.kind == "tflite":
            return runners.from_tflite(path, signature=self._signature or None, dequantize=True)
        if file.kind == "onnx":
            return runners.from_onnx(path, fetches=fetches)
        return runners.from_keras(path.parent if path.name.startswith("model.weights.") else path)

    def batch_size(self, columns: Mapping[str, Any]) -> int | None:
        """How many samples one call must take, or None for any number. Raises RunError if they do not fit."""
        sizes = set()
        for name, column in columns.items():
            shape = self.inputs[name].spec.shape
            if shape.rank is None:
                continue
            is_whole = column.ndim == shape.rank + 1  # Each sample is a feed of its own.
            wanted = shape.as_list() if is_whole else shape.as_list()[1:]
            if not TensorSpec(wanted).shape.is_compatible_with(column.shape[1:]) or not (is_whole or shape.rank):
                cause = f"is {shape_text(shape.as_list())}, but its samples are {shape_text(column.shape)}"
                raise RunError(f"input {quoted(name)} of {self.file.path} {cause}")
            sizes.add(1 if is_whole else shape.as_list()[0])
        # A .tflite model may say that its batch size is free, and yet have a constant for it.
        return max(filter(None, sizes), default=1 if self.file.kind == "tflite" else None)

    def run(self, stage: GraphRunner, columns: Mapping[str, Any], rows: slice) -> dict[str, Any]:
        try:
            feeds = {name: self._feed(name, column[rows]) for name, column in columns.items()}
        except ValueError as error:
            raise RunError(f"the samples do not fit {self.file.path}: {error}") from None
        try:
            results = stage(feeds)
        except Exception as error:  # The runtimes' errors have no common base.
            cause = shortened(" ".join(str(error).split()))
            raise RunError(f"{self.file.path} fails from sample {rows.start} on: {cause}") from None
        if all(name in results for name in self.outputs):
            return {name: np.asarray(results[name]) for name in self.outputs}
        # Keras's file and its stage each number the outputs of one layer in their own way.
        return dict(zip(self.outputs, map(np.asarray, results.values()), strict=True))

    def _feed(self, name: str, rows: Any) -> Any:
        spec, quantization, _ = self.inputs[name]
        array = np.asarray(rows[0] if rows.ndim - 1 == spec.shape.rank else rows)
        if spec.dtype is None or not spec.dtype.itemsize:
            return array
        dtype = np.dtype(np.float32) if quantization else NUMPY.native_dtype(spec.dtype)
        return cast(array, dtype, f"input {quoted(name)}")

    def _is_left_out(self, port: Port) -> bool:
        """The stage of a SavedModel needs even the inputs that have defaults."""
        return port.is_optional and self.file.kind == "onnx"


def _is_dense(port: Port) -> bool:
    return isinstance(port.spec, TensorSpec)
