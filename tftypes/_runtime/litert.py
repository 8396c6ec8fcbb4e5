"""A `.tflite` model under LiteRT: the specs of its inputs and outputs, and a way to run it from any thread."""

import importlib
import threading
from collections.abc import Mapping
from typing import Any

from tftypes._extras import require
from tftypes._frameworks import as_dtype
from tftypes._runtime.signatures import chosen_signature
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._types.errors import FormatError

IDENTIFIER = b"TFL3"


def is_tflite(head: bytes) -> bool:
    """Whether a file that starts with these bytes says that it is a .tflite model."""
    return head[4:8] == IDENTIFIER


class LiteModel:
    """One signature of a model. Where the model has none, its main graph, with tensor names for keys."""

    def __init__(
        self, content: bytes, signature: str | None = None, *, label: str = "the model", num_threads: int | None = None
    ) -> None:
        """`label` stands for the model in messages."""
        require("lite", "running a .tflite model")
        litert = importlib.import_module("ai_edge_litert.interpreter")
        try:
            self._interpreter = litert.Interpreter(model_content=content, num_threads=num_threads)
        except (ValueError, RuntimeError) as error:
            raise FormatError(f"LiteRT cannot load {label}: {error}") from None
        self._key = chosen_signature(list(self._interpreter.get_signature_list()), signature, label)
        self._content = content
        # An interpreter that threads share gives wrong values, and no error.
        self._lock = threading.Lock()
        self._allocated_for: list[tuple[int, ...]] | None = None
        self._runner = self._key and self._interpreter.get_signature_runner(self._key)
        if self._runner:
            self.input_details: dict[str, Any] = self._runner.get_input_details()
            self.output_details: dict[str, Any] = self._runner.get_output_details()
        else:
            self.input_details = {one["name"]: one for one in self._interpreter.get_input_details()}
            self.output_details = {one["name"]: one for one in self._interpreter.get_output_details()}
        self.inputs: dict[str, TensorSpec] = {key: self._spec(one) for key, one in self.input_details.items()}
        self.outputs: dict[str, TensorSpec] = {key: self._spec(one) for key, one in self.output_details.items()}

    def run(self, feeds: Mapping[str, Any]) -> dict[str, Any]:
        """Every output, for a numpy array under each key of `inputs`. The arrays are not checked."""
        # LiteRT would read the other byte order as if it were this machine's.
        feeds = {
            key: array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
            for key, array in feeds.items()
        }
        with self._lock:
            return self._runner(**feeds) if self._runner else self._run_main_graph(feeds)

    def _run_main_graph(self, feeds: Mapping[str, Any]) -> dict[str, Any]:
        interpreter = self._interpreter
        arrays = {details["index"]: feeds[key] for key, details in self.input_details.items()}
        shapes = [array.shape for array in arrays.values()]
        if shapes != self._allocated_for:
            self._allocated_for = None
            for index, array in arrays.items():
                interpreter.resize_tensor_input(index, array.shape)
            interpreter.allocate_tensors()
            self._allocated_for = shapes
        for index, array in arrays.items():
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        return {key: interpreter.get_tensor(details["index"]) for key, details in self.output_details.items()}

    def _spec(self, details: Mapping[str, Any]) -> TensorSpec:
        # `shape` follows the last call; `shape_signature` is what the file declares.
        sizes = [None if size < 0 else int(size) for size in details["shape_signature"]]
        is_ranked = bool(sizes) or self._is_scalar(details["index"])
        return TensorSpec(sizes if is_ranked else None, as_dtype(details["dtype"]), details["name"])

    def _is_scalar(self, index: int) -> bool:
        """The interpreter shows a scalar and an unknown rank alike. Only the file tells them apart."""
        from tftypes._formats.tflite_schema import schema

        model = schema.Model.GetRootAs(self._content)
        signatures = [model.SignatureDefs(position) for position in range(model.SignatureDefsLength())]
        graph = next((one.SubgraphIndex() for one in signatures if one.SignatureKey().decode() == self._key), 0)
        return bool(model.Subgraphs(graph).Tensors(index).HasRank())
