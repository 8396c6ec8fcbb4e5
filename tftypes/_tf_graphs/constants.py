"""The numeric constants of a graph and of its functions, which in a frozen graph are its weights."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tftypes._schema.dtypes import dtype_from_number
from tftypes._slices.boxes import Box, runs, whole
from tftypes._slices.outlines import Outline
from tftypes._tf_graphs.frozen import node_name
from tftypes._tf_graphs.tensors import decode_array
from tftypes._types.errors import FormatError
from tftypes._weights.arrays import Array, view
from tftypes._weights.base import CHUNK_BYTES, Feed, Weights
from tftypes._weights.coverage import Coverage
from tftypes._weights.soundness import checked_values

# A few bytes can stand for any number of equal elements. Past this, such a constant is taken for no weight.
_MAX_REPEATS = 2**16


class GraphConstants(Weights):
    """Each has its node's name, and in a function `function:node`."""

    def __init__(self, graph: Any, prefix: str) -> None:
        self.prefix = prefix
        self._bodies = {"": graph.node} | {f"{one.signature.name}:": one.node_def for one in graph.library.function}
        self._protos = {
            start + node.name: node.attr["value"].tensor
            for start, nodes in self._bodies.items()
            for node in nodes
            if node.op == "Const" and "value" in node.attr
        }

    @property
    def files(self) -> list[Path]:
        return []

    @cached_property
    def outlines(self) -> Mapping[str, Outline]:
        found = {}
        for name, proto in self._protos.items():
            with suppress(FormatError):  # A malformed one is for the graph's own checks.
                shape, dtype = tuple(dim.size for dim in proto.tensor_shape.dim), dtype_from_number(proto.dtype)
                is_stored = math.prod(shape) <= _MAX_REPEATS or math.prod(shape) <= proto.ByteSize()
                if dtype.kind != "other" and min(shape, default=0) >= 0 and is_stored:
                    found[name] = Outline(shape, dtype)
        return found

    def stored_bytes(self, name: str) -> int:
        shape, dtype = self.outline(name)
        return math.prod(shape) * dtype.itemsize

    def read(self, name: str, box: Box | None = None) -> Array:
        return view(decode_array(self._protos[name]), whole(self.outline(name).shape) if box is None else box).copy()

    def feed(self, name: str) -> Feed:
        return partial(_chunks, self._protos[name])

    def checked(self, skip: Collection[str] = ()) -> Coverage:
        exact = [name for name, (_, dtype) in self.outlines.items() if dtype.kind not in ("float", "complex")]
        return checked_values(self, skip={*skip, *exact}, readers=lambda name: self._readers[name])

    @cached_property
    def _readers(self) -> Mapping[str, set[str]]:
        found = defaultdict(set)
        for start, nodes in self._bodies.items():
            for node in nodes:
                for tensor in node.input:
                    found[start + node_name(tensor)].add(node.op)
        return found


def _chunks(proto: Any) -> Iterator[tuple[Box, Array]]:
    try:
        array = decode_array(proto)
    except FormatError:  # The graph's own checks report it.
        return
    for run in runs(whole(array.shape), CHUNK_BYTES // array.itemsize):
        yield run, view(array, run).view(f"V{array.itemsize}")
