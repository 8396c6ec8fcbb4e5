"""Checker workarounds for the neutral types.

Real arrays know nothing of our dtypes and axes, yet they must fit `Tensor[D, S]`, while two annotated values must agree
with each other. Four tricks recur:

PHANTOM    `object.__reduce__` returns `str | tuple[Any, ...]`. A protocol that narrows the `Any` fits every real
           object and solves its variables to Any, but two annotated values are compared through it.
ONE-OF     Every object has `__class__: type[Self]`. A protocol that declares `type[A | B]` takes an A or a B, yet
           stays a class, so it works in `isinstance` and as a value.
OFFERED    Members of a base that is not a protocol can be used on a value, but are not required of it.
ANY-BASED  A class with an Any base fits wherever it is passed.

To choose a checker: only mypy skips `if not MYPY` and reads `if False`; only pyrefly takes TYPE_CHECKING_WITH_PYREFLY
as true; only ty evaluates `1 + 1 == 2`; and pyright keeps the last declaration that it reads.
"""

# mypy: disable-error-code="misc, override, overload-cannot-match"

import builtins
from collections.abc import Iterator, Sequence
from typing import Any, Generic, Protocol, SupportsIndex, TypeAlias, overload

# numpy is optional: without it these names are Any.
import numpy as np  # type: ignore[import-not-found, unused-ignore]
from numpy._typing import _64Bit  # type: ignore[import-not-found, unused-ignore]
from typing_extensions import TypeAliasType, TypeVar, TypeVarTuple, Unpack

from tftypes._types.dtype_table import ConcreteDType
from tftypes._types.dtypes import DType

MYPY = False
TYPE_CHECKING_WITH_PYREFLY = False

DType_co = TypeVar("DType_co", bound=DType, covariant=True, default=Any)
Shape_co = TypeVar("Shape_co", covariant=True, default=Any)
# mypy --strict rejects a bare `Shape` unless this has a default. The price: pyright reads `Shape[()]` as any shape.
Axes = TypeVarTuple("Axes", default=Unpack[tuple[Any, ...]])

_A = TypeVar("_A")
_B = TypeVar("_B")
_A_co = TypeVar("_A_co", covariant=True, default=Any)
_B_co = TypeVar("_B_co", covariant=True, default=Any)

class Carries(Generic[_A_co, _B_co]):
    """What a PHANTOM member holds."""

class _Nothing:
    """mypy refuses a protocol such as `Float32` for a `type[D]` parameter, but not for `type[D] | _Nothing`."""

class _Open(Protocol):
    """A class whose stub hides its members behind `__getattr__`, which pyright, ty and pyrefly do not look through."""

    def __getattr__(self, name: str, /) -> Any: ...

class _Reducible(Protocol):
    """mypy matches two protocols by their declared members only, so ours declare the one that `_Computed` asks for."""

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> str | tuple[Any, ...]: ...

class _Overlaps(_Reducible, Protocol):
    """The base of a ONE-OF protocol that has no other member to tell it from `object`.

    pyright and pyrefly call `isinstance` with such a protocol an unsafe overlap. This member, which is never required
    of a value, stops pyright. Nothing stops pyrefly, so it is not shown `__class__`, and lets any object pass.
    """

    __slots__ = ()

# Dtypes

# np.float64 and np.complex128 are subclasses of these, and would refuse the np.floating[Any] that numpy often returns.
NumpyFloat64: TypeAlias = np.floating[_64Bit]
NumpyComplex128: TypeAlias = np.complexfloating[_64Bit, _64Bit]

class _NumpyDType(Protocol[_A_co]):
    @property
    def type(self) -> builtins.type[_A_co]: ...
    @property
    def kind(self) -> Any: ...

class _TensorFlowDType(Protocol):
    @property
    def as_numpy_dtype(self) -> Any: ...

class _TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...

class _Named(Generic[_B_co]):
    """Keeps two dtypes apart when numpy is missing or lacks them."""

_DTypeObject: TypeAlias = _NumpyDType[_A_co] | _TensorFlowDType | _TorchDType | ConcreteDType | _Named[_B_co]

class DTypeOf(_Overlaps, Protocol[_A_co, _B_co]):
    """A dtype object with this numpy scalar type and name. Only numpy's stubs say which dtype an object is."""

    if TYPE_CHECKING_WITH_PYREFLY:
        if not MYPY:
            # PHANTOM, on a member that ConcreteDType leaves free.
            def __reduce_ex__(self, protocol: SupportsIndex, /) -> str | tuple[_Named[_B_co], ...]: ...

    else:
        @property
        def __class__(self) -> type[_DTypeObject[_A_co, _B_co]]: ...  # ONE-OF

# Shapes

class _Exactly(Generic[*Axes]):
    """Invariant in its axes, which is what catches two different sizes for one K."""

class _ShapeOperators:
    def __getitem__(self, key: Any, /) -> Any: ...
    def __add__(self, other: Any, /) -> Any: ...
    def __radd__(self, other: Any, /) -> Any: ...

class ShapeOf(_ShapeOperators, _Reducible, Protocol[*Axes]):  # OFFERED
    def __reduce__(self) -> str | tuple[_Exactly[*Axes], ...]: ...  # PHANTOM
    # Callers get the first overload; the second only rules out str.
    @overload
    def __iter__(self) -> Iterator[Any]: ...
    @overload
    def __iter__(self) -> Iterator[int | None]: ...

# Types that only the run-time checker and the mypy plugin evaluate

if not MYPY:
    if TYPE_CHECKING_WITH_PYREFLY or 1 + 1 == 2:
        # pyrefly and ty: Any, whatever the operands.
        Add = TypeAliasType("Add", Any, type_params=(_A, _B))
        Sub = TypeAliasType("Sub", Any, type_params=(_A, _B))
        Mul = TypeAliasType("Mul", Any, type_params=(_A, _B))
        Div = TypeAliasType("Div", Any, type_params=(_A, _B))
        Min = TypeAliasType("Min", Any, type_params=(_A, _B))
        Max = TypeAliasType("Max", Any, type_params=(_A, _B))
        Broadcast = TypeAliasType("Broadcast", Any, type_params=(_A,))
        BroadcastsTo = TypeAliasType("BroadcastsTo", Any, type_params=(_A,))
        Nest = TypeAliasType("Nest", Any, type_params=(_A,))
        Opaque = TypeAliasType("Opaque", Any, type_params=(_A,))
    else:
        # pyright lets these be subscripted. Given type parameters, it leaves them unsolved and rejects pad(pad(x)).
        Add: TypeAlias = Any
        Sub: TypeAlias = Any
        Mul: TypeAlias = Any
        Div: TypeAlias = Any
        Min: TypeAlias = Any
        Max: TypeAlias = Any
        Broadcast: TypeAlias = Any
        BroadcastsTo: TypeAlias = Any
        Nest: TypeAlias = Any
        Opaque: TypeAlias = Any
    Size = TypeAliasType("Size", int, type_params=(_A,))

elif False:
    # mypy solves a variable that occurs only inside an alias of Any to Never. These fit anything (ANY-BASED), anything
    # fits them and solves their variables to Any (PHANTOM, on a member that shapes and tensors leave free), and the
    # plugin can read the operands.
    class _Computed(Any, Protocol[_A_co, _B_co]):
        def __reduce_ex__(self, protocol: SupportsIndex, /) -> str | tuple[Carries[_A_co, _B_co], ...]: ...

    class Add(_Computed[_A_co, _B_co], Protocol[_A_co, _B_co]): ...
    class Sub(_Computed[_A_co, _B_co], Protocol[_A_co, _B_co]): ...
    class Mul(_Computed[_A_co, _B_co], Protocol[_A_co, _B_co]): ...
    class Div(_Computed[_A_co, _B_co], Protocol[_A_co, _B_co]): ...
    class Min(_Computed[_A_co, _B_co], Protocol[_A_co, _B_co]): ...
    class Max(_Computed[_A_co, _B_co], Protocol[_A_co, _B_co]): ...
    class Broadcast(_Computed[_A_co, Any], Protocol[_A_co]): ...
    class BroadcastsTo(_Computed[_A_co, Any], Protocol[_A_co]): ...
    class Nest(_Computed[_A_co, Any], Protocol[_A_co]): ...
    class Opaque(_Computed[_A_co, Any], Protocol[_A_co]): ...

    class Size(int, Protocol[_A_co]):  # OFFERED
        def __reduce__(self) -> str | tuple[Carries[_A_co], ...]: ...  # PHANTOM
        def __index__(self) -> int: ...
        def __int__(self) -> int: ...
        def __float__(self) -> float: ...
        def bit_length(self) -> int: ...

# Tensors

class _HasDType(Protocol[DType_co]):
    @property
    def dtype(self) -> DType_co: ...

class _HasArray(Protocol):
    def __array__(self, *args: Any, **kwargs: Any) -> Any: ...

class _HasDLPack(Protocol):
    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...

class _HasInterface(Protocol):
    @property
    def __array_interface__(self) -> Any: ...

class HasTfTensor(Protocol):
    def __tf_tensor__(self, *args: Any, **kwargs: Any) -> Any: ...

# Sequence[Any], because mypy infers list[object] for a mixed list such as [x, 1.0].
_Plain: TypeAlias = bool | int | float | complex | str | bytes | Sequence[Any]
_Source: TypeAlias = _HasArray | _HasInterface | _HasDLPack | HasTfTensor | _Plain

class Convertible(_Overlaps, Protocol[DType_co, Shape_co]):
    def __reduce__(self) -> str | tuple[Carries[DType_co, Shape_co], ...]: ...  # PHANTOM
    if not TYPE_CHECKING_WITH_PYREFLY:
        @property
        def __class__(self) -> type[_Source]: ...  # ONE-OF

class ArrayOf(Convertible[DType_co, Shape_co], Protocol[DType_co, Shape_co]):
    """What the neutral tensor and each framework's own require."""

    @property
    def shape(self) -> Any: ...
    @property
    def dtype(self) -> Any: ...
    # Callers get the first overload; the second only checks numpy's own dtype.
    @overload
    def __array__(self) -> np.ndarray[Any, Any]: ...
    @overload
    def __array__(self) -> _HasDType[DType_co]: ...
    if False:
        # mypy matches a protocol against Sized, Iterable or SupportsFloat by its required members only. They are
        # properties of type Any so that the libraries' differing signatures all fit.
        @property
        def __len__(self) -> Any: ...
        @property
        def __iter__(self) -> Any: ...
        @property
        def __int__(self) -> Any: ...
        @property
        def __float__(self) -> Any: ...
        @property
        def __abs__(self) -> Any: ...

if not MYPY:
    # ANY-BASED. pyright and pyrefly let a Tensor into any library call, and ty into len(), float() and list(), and all
    # three still compare two Tensors. The price: pyright and pyrefly let it into int.__mul__, and call `2 * x` an int.
    class _Anywhere(Any): ...

elif False:
    # With an Any base, mypy would stop comparing Tensors.
    class _Anywhere: ...

# Results are Any. Tensor would hang pyright, and in mypy would keep `x @ w` out of a framework's functions.
class _Operators(_Anywhere):
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    def __contains__(self, item: Any, /) -> bool: ...
    def __getitem__(self, key: Any, /) -> Any: ...
    def __setitem__(self, key: Any, value: Any, /) -> None: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __abs__(self) -> Any: ...
    def __neg__(self) -> Any: ...
    def __pos__(self) -> Any: ...
    def __invert__(self) -> Any: ...
    def __add__(self, other: Any, /) -> Any: ...
    def __radd__(self, other: Any, /) -> Any: ...
    def __sub__(self, other: Any, /) -> Any: ...
    def __rsub__(self, other: Any, /) -> Any: ...
    def __mul__(self, other: Any, /) -> Any: ...
    def __rmul__(self, other: Any, /) -> Any: ...
    def __matmul__(self, other: Any, /) -> Any: ...
    def __rmatmul__(self, other: Any, /) -> Any: ...
    def __truediv__(self, other: Any, /) -> Any: ...
    def __rtruediv__(self, other: Any, /) -> Any: ...
    def __floordiv__(self, other: Any, /) -> Any: ...
    def __rfloordiv__(self, other: Any, /) -> Any: ...
    def __mod__(self, other: Any, /) -> Any: ...
    def __rmod__(self, other: Any, /) -> Any: ...
    def __pow__(self, other: Any, /) -> Any: ...
    def __rpow__(self, other: Any, /) -> Any: ...
    def __and__(self, other: Any, /) -> Any: ...
    def __rand__(self, other: Any, /) -> Any: ...
    def __or__(self, other: Any, /) -> Any: ...
    def __ror__(self, other: Any, /) -> Any: ...
    def __xor__(self, other: Any, /) -> Any: ...
    def __rxor__(self, other: Any, /) -> Any: ...
    def __lshift__(self, other: Any, /) -> Any: ...
    def __rlshift__(self, other: Any, /) -> Any: ...
    def __rshift__(self, other: Any, /) -> Any: ...
    def __rrshift__(self, other: Any, /) -> Any: ...
    def __lt__(self, other: Any, /) -> Any: ...
    def __le__(self, other: Any, /) -> Any: ...
    def __gt__(self, other: Any, /) -> Any: ...
    def __ge__(self, other: Any, /) -> Any: ...
    def __eq__(self, other: Any, /) -> Any: ...
    def __ne__(self, other: Any, /) -> Any: ...

class Operand(ArrayOf[DType_co, Shape_co], _Operators, Protocol[DType_co, Shape_co]):  # OFFERED
    """An array with the methods and operators of whichever framework it comes from.

    List it after other bases: pyright stops comparing arguments once it meets the Any base.
    """

class _HasAssign(Protocol):
    @property
    def assign(self) -> Any: ...

class Assignable(Operand[DType_co, Shape_co], Protocol[DType_co, Shape_co]):
    # The stub of tf.Variable does not list assign().
    @property
    def __class__(self) -> type[_HasAssign | _Open]: ...  # ONE-OF

# Containers

class _HasValue(Protocol[_A_co]):
    def has_value(self) -> Any: ...
    def get_value(self) -> _A_co: ...

class MayHold(_Overlaps, Protocol[_A_co]):
    def __reduce__(self) -> str | tuple[Carries[_A_co], ...]: ...  # PHANTOM
    # The stub of tf.experimental.Optional lists neither method.
    if not TYPE_CHECKING_WITH_PYREFLY:
        @property
        def __class__(self) -> type[_HasValue[_A_co] | _Open]: ...  # ONE-OF
