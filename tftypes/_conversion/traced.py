"""Conversion in the plain Python that `torch.compile` can trace: torch tensors, scalars, and lists and tuples of them.

Numbers and sizes can be symbols here, so they are compared but never hashed or printed.
"""

import sys
from typing import Any

from tftypes._conversion.casts import kind_converts
from tftypes._conversion.limits import NUMERIC, fits
from tftypes._conversion.survey import MAX_DEPTH
from tftypes._frameworks import as_dtype, torch_internals
from tftypes._frameworks.base import loaded
from tftypes._frameworks.dtypes import PYTHON_SCALARS
from tftypes._frameworks.torch import TORCH
from tftypes._types.compilers import run_while_compiling
from tftypes._types.dtype_table import concrete

_DEFAULTS = tuple(PYTHON_SCALARS.items())


class Outline:
    """A value's shape and parts. `is_plain` is false if it holds anything else, and `is_ragged` if it has no shape."""

    def __init__(self, value: Any) -> None:
        self.is_plain = True
        self.is_ragged = False
        self.numbers: list[Any] = []
        self.scalar_dtypes: list[str] = []
        self.tensor_dtypes: list[str] = []
        self.shape = self._shape(value, 0)

    def _shape(self, value: Any, depth: int) -> tuple[Any, ...]:
        if isinstance(value, loaded("torch", "Tensor")):
            self.tensor_dtypes.append(dtype_name(value.dtype))
            return torch_internals.traced_sizes(value.shape)
        if isinstance(value, (list, tuple)) and depth < MAX_DEPTH:
            shapes = [self._shape(item, depth + 1) for item in value]
            self.is_ragged = self.is_ragged or not all(_agree(shapes[0], shape) for shape in shapes[1:])
            return (len(shapes), *(shapes[0] if shapes else ()))
        for cls, name in _DEFAULTS:
            if isinstance(value, cls):
                self.scalar_dtypes += [] if name in self.scalar_dtypes else [name]
                self.numbers += [] if name == "string" else [value]
                return ()
        self.is_plain = False
        return ()

    def natural_dtype(self) -> str | None:
        """The name of the dtype that the value gets when none is asked for, or None if its types are mixed."""
        name = _natural(tuple(self.scalar_dtypes), tuple(self.tensor_dtypes))
        return "int64" if name == "int32" and not self.tensor_dtypes and not self.converts_to(name) else name

    def converts_to(self, name: str) -> bool:
        """Whether the value converts to the dtype of that name."""
        if any(own != name for own in self.tensor_dtypes):
            return False
        if not all(converts(own, name) for own in self.scalar_dtypes):
            return False
        return name not in NUMERIC or all(fits(number, name) for number in self.numbers)


def _agree(first: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    pairs = zip(first, other, strict=False)
    return len(first) == len(other) and all(a is None or b is None or a == b for a, b in pairs)


@run_while_compiling
def dtype_name(dtype: Any) -> str:
    """The name of anything that `as_dtype` takes."""
    return as_dtype(dtype).name


@run_while_compiling
def converts(source: str, target: str) -> bool:
    """`kind_converts`, by name."""
    return kind_converts(concrete(source), concrete(target))


@run_while_compiling
def _natural(scalars: tuple[str, ...], tensors: tuple[str, ...]) -> str | None:
    names = {*scalars, *tensors}
    if len(names) > 1 and names & {"bool", "string"}:
        return None
    highest = [name for _, name in _DEFAULTS if name in scalars][-1:]
    return [*tensors, *highest, "float32"][0]


def convert_traced(value: Any, dtype: Any, dtype_hint: Any, is_for_torch: bool) -> Any:
    """The torch tensor for a value, or None where the ordinary conversion must give the result or the error."""
    outline = Outline(value)
    if not outline.is_plain or outline.is_ragged or not (is_for_torch or outline.tensor_dtypes):
        return None
    if dtype is None and dtype_hint is not None and outline.converts_to(dtype_name(dtype_hint)):
        dtype = dtype_hint
    name = outline.natural_dtype() if dtype is None else dtype_name(dtype)
    if name is None or not outline.converts_to(name):
        return None
    torch = sys.modules["torch"]
    return _stacked(value, torch, getattr(torch, name)) if hasattr(torch, name) else None


def _stacked(value: Any, torch: Any, dtype: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value
    if not isinstance(value, (list, tuple)) or not Outline(value).tensor_dtypes:
        return torch.tensor(value, dtype=dtype)
    return TORCH.stack([_stacked(item, torch, dtype) for item in value], None)
