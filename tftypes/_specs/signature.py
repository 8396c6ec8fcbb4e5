"""`Signature`: the specs of what a function takes and gives."""

from collections.abc import Mapping
from typing import Any

from tftypes._specs.structure import frozen, map_nest
from tftypes._specs.type_spec import as_spec
from tftypes._types.errors import ConversionError


class Signature:
    """The specs of a function's inputs and outputs. It is immutable and hashable.

    Args:
        inputs: For each name, a spec or a nest of specs. Anything else that `spec_of` takes stands for its spec.
        outputs: A spec, a nest of specs, or None if nothing is known of the result.
    """

    __module__ = "tftypes"
    __slots__ = ("_inputs", "_outputs")

    def __init__(self, inputs: Mapping[str, Any], outputs: Any = None) -> None:
        if not isinstance(inputs, Mapping):
            raise ConversionError(f"inputs must map names to specs, and cannot be of type {type(inputs).__name__}")
        self._inputs = as_spec(dict(inputs))
        self._outputs = as_spec(outputs)

    @property
    def inputs(self) -> dict[str, Any]:
        """Each parameter's spec, nested where the argument is."""
        return _copy(self._inputs)  # type: ignore[no-any-return]

    @property
    def outputs(self) -> Any:
        """The result's spec, or a nest of specs."""
        return _copy(self._outputs)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Signature):
            return NotImplemented
        return frozen((self._inputs, self._outputs)) == frozen((other._inputs, other._outputs))

    def __hash__(self) -> int:
        return hash(frozen((self._inputs, self._outputs)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Signature, (self._inputs, self._outputs)

    def __repr__(self) -> str:
        return f"Signature(inputs={self._inputs!r}, outputs={self._outputs!r})"


def _copy(nest: Any) -> Any:
    return map_nest(lambda _, spec: spec, nest)
