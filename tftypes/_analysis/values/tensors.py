"""Tensors, their dtypes, and their shapes as the checked code sees them."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

from tftypes._analysis.findings import Cause
from tftypes._analysis.shapes import UNKNOWN, Run, Shape, has_rank
from tftypes._analysis.values.heap import HEAP, Join, Mutable, Value, touch
from tftypes._analysis.values.unknown import UNTRACED, Gap, Measured, Unknown
from tftypes._sizes import Dim, tensor_text

# The most elements whose values a tensor keeps.
MAX_VALUES = 512

_CLASSES = {
    "jax": "jax.Array",
    "keras": "keras.Tensor",  # Of whichever backend.
    "numpy": "numpy.ndarray",
    "tensorflow": "tensorflow.Tensor",
    "torch": "torch.Tensor",
}
NEUTRAL = "tftypes.Tensor"


class Family(NamedTuple):
    """One of several dtypes (`names`, or any if that is None). If it is a variable, the same wherever it appears."""

    text: str
    names: frozenset[str] | None
    is_variable: bool = False

    def __str__(self) -> str:
        return self.text


# A name such as `float32`, a family, or None for unknown.
DType: TypeAlias = str | Family | None


class Memory(Mutable):
    """What a tensor with known values shares with its views: whether something has written to it."""

    __slots__ = ("_stamp_", "is_overwritten")

    def __init__(self) -> None:
        self._stamp_, self.is_overwritten = HEAP.now, False

    def _save_(self) -> Any:
        return self.is_overwritten

    def _restore_(self, state: Any) -> None:
        self.is_overwritten = state

    def _merge_(self, state: Any, join: Join) -> bool:
        changed = state and not self.is_overwritten
        self.is_overwritten |= state
        return bool(changed)


class Tensor(Mutable):
    """A dtype and a shape. Its Python truth and equality mean nothing.

    Attributes:
        kind: The table's path of its class, such as `torch.nn.Parameter`.
        attributes: Whatever else is stored on it, such as `requires_grad`.
        origin: The operation that made it. The interpreter sets this and `cause`, for a tensor that a row returns.
        cause: Why its shape is not wholly known.
    """

    __slots__ = (
        "_stamp_",
        "_values",
        "attributes",
        "cause",
        "dtype",
        "framework",
        "kind",
        "memory",
        "origin",
        "shape",
    )

    def __init__(
        self,
        shape: Shape = UNKNOWN,
        dtype: DType = None,
        framework: str | None = None,
        values: Sequence[Value] | None = None,
        *,
        kind: str | None = None,
        view_of: "Tensor | None" = None,
    ) -> None:
        self._stamp_ = HEAP.now
        self.shape, self.dtype, self.framework = shape, dtype, framework
        self.kind = kind or _CLASSES.get(framework or "", NEUTRAL)
        self._values = None if values is None or len(values) > MAX_VALUES else tuple(values)
        self.memory: Memory | None = (view_of and view_of.memory) or (None if self._values is None else Memory())
        self.attributes: dict[str, Value] | None = None
        self.origin: Any = None
        self.cause: Cause | None = None

    @property
    def values(self) -> tuple[Value, ...] | None:
        """Its elements in row-major order, if they are known: Python numbers, or symbolic sizes."""
        return None if self.memory is None or self.memory.is_overwritten else self._values

    @property
    def is_known(self) -> bool:
        """Whether the whole shape is."""
        for size in self.shape:  # noqa: SIM110 (a generator takes twice as long)
            if size is None or (type(size) is Run and not size.name):
                return False
        return True

    def like(self, shape: Shape, dtype: DType = None) -> "Tensor":
        """A new tensor of the same framework, and by default of the same dtype."""
        return Tensor(shape, dtype or self.dtype, self.framework)

    def overwrite(self) -> None:
        """Note a write to its elements, which its views see too."""
        is_scalar = self.framework == "numpy" and self.kind == f"numpy.{self.dtype}"  # Which nothing can change.
        if self.memory is not None and not self.memory.is_overwritten and not is_scalar:
            touch(self.memory)
            self.memory.is_overwritten = True

    def become(self, shape: Shape, dtype: DType) -> None:
        """Change it in place, as `unsqueeze_` does."""
        touch(self)
        self.shape, self.dtype, self._values = shape, dtype, None

    def store(self, name: str, value: Value) -> None:
        touch(self)
        self.attributes = {**(self.attributes or {}), name: value}

    def _save_(self) -> Any:
        return self.shape, self.dtype, self._values, self.attributes, self.origin, self.cause

    def _restore_(self, state: Any) -> None:
        self.shape, self.dtype, self._values, self.attributes, self.origin, self.cause = state

    def _merge_(self, state: Any, join: Join) -> bool:
        before = self.shape, self.dtype
        self.shape = join_shapes(self.shape, state[0])
        self.dtype = self.dtype if self.dtype == state[1] else None
        self._values = self._values if self._values is state[2] else None
        self.origin, self.cause = self.origin or state[4], self.cause or state[5]
        if self.attributes is not state[3]:
            ours, theirs, unset = self.attributes or {}, state[3] or {}, Unknown()
            self.attributes = {name: join(ours.get(name, unset), theirs.get(name, unset)) for name in ours | theirs}
        return before != (self.shape, self.dtype)

    def __repr__(self) -> str:
        return _type_text(self.dtype, self.shape)


@lru_cache(maxsize=1024)
def _type_text(dtype: DType, shape: Shape) -> str:
    return tensor_text(dtype, shape)


class DTypeObject:
    """Such as `torch.float32`. Make one with `dtype_object`, so that equal ones are identical."""

    __slots__ = ("dtype", "framework", "kind")

    def __init__(self, dtype: DType, framework: str | None) -> None:
        self.dtype, self.framework = dtype, framework
        self.kind = f"{framework or 'tftypes'}.dtype"


@cache
def dtype_object(dtype: DType, framework: str | None) -> DTypeObject:
    return DTypeObject(dtype, framework)


class Sizes(tuple[Value, ...]):
    """The value of `x.shape`. Too few or too many items in it is a shape error."""

    __slots__ = ()
    kind = "builtins.tuple"


class TorchSize(Sizes):
    __slots__ = ()
    kind = "torch.Size"


def size_value(size: Dim, cause: Cause | None = None) -> Value:
    """One size of a tensor, as the checked code gets it."""
    if size is None:
        return Unknown(cause or UNTRACED, "int", harmless=True)
    return Measured(size) if type(size) is int else size


def shape_value(tensor: Tensor) -> Sizes:
    cause = tensor.cause
    items = [
        Gap(size_value(None, cause), run=axis) if isinstance(axis, Run) else size_value(axis, cause)
        for axis in tensor.shape
    ]
    return TorchSize(items) if tensor.framework == "torch" else Sizes(items)


def join_shapes(a: Shape, b: Shape) -> Shape:
    """What is known of a shape that may be either."""
    if a == b:
        return a
    if len(a) == len(b) and all(x == y or has_rank((x, y)) for x, y in zip(a, b, strict=True)):
        return tuple(x if x == y else None for x, y in zip(a, b, strict=True))
    tail: list[Dim | Run] = []
    for x, y in zip(a[::-1], b[::-1], strict=False):
        if x != y or isinstance(x, Run):
            break
        tail.append(x)
    return (*UNKNOWN, *tail[::-1])
