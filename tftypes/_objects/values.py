"""The reference `Constant`, `Variable` and `Asset`: the objects that hold state."""

import copy
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

from tftypes._frameworks import as_dtype, dtype_of, framework_of, is_tensor, shape_of
from tftypes._frameworks.base import Sizes, import_numpy
from tftypes._sizes import shape_text, tensor_text
from tftypes._specs.shape import TensorShape
from tftypes._types.dtype_table import ConcreteDType
from tftypes._types.dtypes import DTypeLike
from tftypes._types.errors import MismatchError
from tftypes._weights.host import plain


class _Readable(ABC):
    """What lets other libraries, and Python's own functions, take these as tensors."""

    __slots__ = ("__dict__", "__weakref__")

    @property
    @abstractmethod
    def shape(self) -> Sizes: ...

    @abstractmethod
    def read_value(self) -> Any: ...

    def numpy(self) -> Any:
        """The elements, as a numpy array of the caller's own."""
        return self.__array__(copy=True)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        numpy = import_numpy()
        return (numpy.array if copy else numpy.asarray)(self.read_value(), dtype)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a scalar has no length")
        return self.shape[0] or 0

    def __iter__(self) -> Iterator[Any]:
        rows: Iterator[Any] = iter(self.read_value())
        return rows

    def __bool__(self) -> bool:
        return bool(self.read_value())

    def __int__(self) -> int:
        return int(self.read_value())

    def __float__(self) -> float:
        return float(self.read_value())

    def __abs__(self) -> Any:
        return abs(self.read_value())


class Constant(_Readable):
    """A tensor that never changes. One that comes from a file is read when its elements are first needed."""

    __slots__ = ("_dtype", "_held", "_load", "_shape")

    def __init__(self, value: Any, dtype: DTypeLike | None = None) -> None:
        """Keep a copy of anything that `convert_to_tensor` takes."""
        self._load: Callable[[], Any] | None = None
        self._held = _private_copy(value, dtype)
        self._dtype: ConcreteDType = dtype_of(self._held)
        self._shape: Sizes = shape_of(self._held) or ()

    @classmethod
    def _deferred(cls, dtype: ConcreteDType, shape: Sizes, load: Callable[[], Any]) -> Self:
        self = cls.__new__(cls)
        self._dtype, self._shape, self._load, self._held = dtype, shape, load, None
        return self

    @property
    def dtype(self) -> ConcreteDType:
        """The canonical dtype."""
        return self._dtype

    @property
    def shape(self) -> Sizes:
        """The size of each axis."""
        return self._shape

    def read_value(self) -> Any:
        """The elements: a read-only numpy array, unless they were given as a tensor that numpy cannot read."""
        if self._held is None and self._load:
            self._held = self._load()
            self._held.flags.writeable = False
        return self._held

    def __reduce__(self) -> tuple[Any, ...]:
        return Constant, (self.read_value(),)  # A copy does not depend on the file.

    def __repr__(self) -> str:
        return f"<Constant {tensor_text(self.dtype, self.shape)}>"


class Variable(_Readable):
    """The reference variable: a tensor whose value can be replaced by another of the same dtype and shape."""

    __slots__ = ("_allowed", "_value", "name", "trainable")

    def __init__(
        self, value: Any, dtype: DTypeLike | None = None, *, name: str = "", trainable: bool = True, shape: Any = ...
    ) -> None:
        """Start with a copy of a value.

        Args:
            value: Anything that `convert_to_tensor` takes.
            dtype: The dtype to convert it to.
            name: A label, which need not be unique.
            trainable: Whether an optimizer should change it.
            shape: The shapes that later values may have, with None for what may vary. By default, that of `value`.
        """
        self._value = constant_of(value, dtype)
        self._allowed = TensorShape(self._value.shape if shape is ... else shape)
        self.name: str = name
        self.trainable: bool = trainable
        self._check(self._value)

    @property
    def dtype(self) -> ConcreteDType:
        """The canonical dtype."""
        return self._value.dtype

    @property
    def shape(self) -> Sizes:
        """The size of each axis of the present value."""
        return self._value.shape

    def assign(self, value: Any) -> Self:
        """Replace the value with a copy of another, converted to this dtype as `convert_to_tensor` would.

        Raises:
            ConversionError: The value cannot have this dtype.
            MismatchError: Its shape does not fit.
        """
        new = constant_of(value, self.dtype)
        self._check(new)
        self._value = new
        return self

    def read_value(self) -> Any:
        """The present value, which cannot be changed in place."""
        return self._value.read_value()

    def __repr__(self) -> str:
        return f"<Variable {f'{self.name!r} ' if self.name else ''}{tensor_text(self.dtype, self.shape)}>"

    def _check(self, value: Constant) -> None:
        if not self._allowed.is_compatible_with(TensorShape(value.shape)):
            label = f"the variable {self.name!r}" if self.name else "the variable"
            allowed = shape_text(self._allowed.as_list())
            raise MismatchError(f"{label} has the shape {allowed}, not {shape_text(value.shape)}")


class Asset:
    """A file that goes with a model. It can be passed wherever a path can."""

    __slots__ = ("__dict__", "__weakref__", "_path")

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).absolute()

    @property
    def asset_path(self) -> Path:
        """Where the file is."""
        return self._path

    def __fspath__(self) -> str:
        return str(self._path)

    def __repr__(self) -> str:
        return f"Asset({str(self._path)!r})"


def constant_of(value: Any, dtype: DTypeLike | None = None) -> Constant:
    """The value as it is now. Ours are shared, since they cannot change, and so stay unread."""
    held = value._value if isinstance(value, Variable) else value
    if isinstance(held, Constant) and (dtype is None or held.dtype == as_dtype(dtype)):
        return held
    return Constant(held, dtype)


def own_copy(constant: Constant) -> Any:
    """The elements, for other people's code, which may keep them and change them in place."""
    return copy.deepcopy(constant.read_value())


def declared_shape(variable: Any) -> TensorShape:
    """The shapes that a variable of any implementation takes."""
    return variable._allowed if isinstance(variable, Variable) else TensorShape(shape_of(variable))


def asset_path_of(asset: Any) -> Path:
    """TensorFlow keeps an asset's path in a tensor."""
    path = asset.asset_path
    return Path(os.fsdecode(path.numpy() if is_tensor(path) else path)).absolute()


def _private_copy(value: Any, dtype: DTypeLike | None) -> Any:
    if hasattr(type(value), "read_value"):
        value = value.read_value()
    if framework_of(type(value)).tracks_gradient(value):
        value = value.detach()
    if _is_beyond_numpy(value) and (dtype is None or dtype_of(value) == as_dtype(dtype)):
        return copy.deepcopy(value)
    from tftypes.numpy import convert_to_tensor

    array = convert_to_tensor(plain(value), dtype).copy()
    array.flags.writeable = False
    return array


def _is_beyond_numpy(value: Any) -> bool:
    return is_tensor(value) and not any(hasattr(value, way) for way in ("__array__", "__dlpack__", "__tf_tensor__"))
