"""A model's inputs and outputs as the converter sees them: flat lists of named arrays, where a signature may nest."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tftypes._specs.signature import Signature
from tftypes._specs.structure import flatten
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import quoted
from tftypes.lite._errors import FlagsError
from tftypes.lite._flags.enums import DATA_TYPES, dtype_name


class Port(NamedTuple):
    """An input or an output: its name in the converted model, its tensor in the graph, and what is known of it."""

    key: str
    tensor: str
    dtype: str | None = None
    shape: tuple[int, ...] | None = None

    @property
    def stored_dtype(self) -> str | None:
        """The dtype in which the elements are stored: quint8 is uint8."""
        return dtype_name(DATA_TYPES[self.dtype]) if self.dtype in DATA_TYPES else self.dtype


def tensor_name(name: str) -> str:
    """One spelling for each tensor: a node's first output goes by the node's name."""
    return name.removesuffix(":0")


def port_of(key: str, spec: TensorSpec) -> Port:
    shape = None if spec.shape.rank is None else tuple(-1 if size is None else size for size in spec.shape.as_list())
    return Port(key, tensor_name(spec.name or key), getattr(spec.dtype, "name", None), shape)


def find_port(name: str, ports: Sequence[Port]) -> Port | None:
    """The port with that key, or else with that tensor."""
    by_name = {port.tensor: port for port in ports} | {port.key: port for port in ports}
    return by_name.get(name) or by_name.get(tensor_name(name))


def fits(first: Sequence[int], second: Sequence[int], start: int = 0) -> bool:
    """Whether two shapes can be the same, from that axis on. A negative size is unknown."""
    pairs = zip(first[start:], second[start:], strict=True)
    return len(first) == len(second) and all(a == b or a < 0 or b < 0 for a, b in pairs)


def array_name(path: Sequence[object]) -> str:
    """The keys down to a tensor, joined. Outputs without a name are numbered, as in a SavedModel."""
    if not path or isinstance(path[0], int):
        path = ["output", *(path or [0])]
    return "_".join(map(str, path))


def arrays_of(signature: Signature) -> tuple[dict[str, TensorSpec], dict[str, TensorSpec]]:
    """The signature's inputs and its outputs, each by name."""
    return _named(signature.inputs), _named(signature.outputs)


def _named(nest: Any) -> dict[str, TensorSpec]:
    found = {}
    for path, spec in flatten(nest):
        name = array_name([key for key, _ in path])
        if spec is None:
            continue
        if not isinstance(spec, TensorSpec):
            raise FlagsError(f"{quoted(name)} is {spec}, but the converter takes only dense tensors")
        if name in found:
            raise FlagsError(f"two tensors of the signature would both be called {quoted(name)}")
        found[name] = spec
    return found
