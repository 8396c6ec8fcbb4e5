"""The specs of dense, ragged and sparse tensors, of variables and of optional values."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from tftypes._frameworks import as_dtype
from tftypes._sizes.terms import ANY_SHAPE
from tftypes._specs.dtype_algebra import PLAIN_DTYPES, read_dtype
from tftypes._specs.dtype_rule import DTypeRule
from tftypes._specs.pickling import from_plain, to_plain
from tftypes._specs.shape import ShapeLike, TensorShape, shape_from_terms, terms_of
from tftypes._specs.structure import map_nest
from tftypes._specs.type_spec import TypeSpec, as_spec
from tftypes._types.dtype_table import ConcreteDType
from tftypes._types.dtypes import Float32, Int32, Int64
from tftypes._types.errors import ConversionError

if TYPE_CHECKING:
    from types import UnionType
    from typing import TypeVar

    from tftypes._types.dtypes import DTypeLike

SpecDType: TypeAlias = "DTypeLike | UnionType | TypeVar | DTypeRule | None"


class ArraySpec(TypeSpec):
    """What the specs that have a dtype and a shape share."""

    __slots__ = ("_dtype", "_rule", "_terms")
    _dtype: Any
    _rule: DTypeRule

    def __init__(self, shape: ShapeLike = None, dtype: SpecDType = Float32) -> None:
        self._terms = terms_of(shape)
        self._dtype, self._rule = PLAIN_DTYPES.get(id(dtype)) or read_dtype(dtype)

    @property
    def shape(self) -> TensorShape:
        """What is known of the axes."""
        return shape_from_terms(self._terms)

    @property
    def dtype(self) -> Any:
        """One dtype as `as_dtype` gives it, or a family, a union, a type variable, or None for any."""
        return self._dtype

    def arguments(self) -> tuple[Any, ...]:
        """The positional arguments from which the class makes this spec again."""
        return (self.shape, self._dtype, *self._options().values())

    def _options(self) -> dict[str, Any]:
        """The constructor's arguments after the shape and the dtype."""
        return {}

    def _parts(self) -> tuple[Any, ...]:
        return (self.shape, self._rule, *self._options().values())

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**{"shape": self.shape, "dtype": self._rule, **self._options(), **changes})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ArraySpec) or type(other) is not type(self):
            return NotImplemented
        return self._terms == other._terms and self._rule == other._rule and self._options() == other._options()

    def __hash__(self) -> int:
        return hash((type(self), self._terms, self._rule, *self._options().values()))

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._dtype, ConcreteDType):
            return type(self), self.arguments()
        return type(self), (self.shape, None, *self._options().values()), {"rule": to_plain(self._rule)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._dtype, self._rule = read_dtype(from_plain(state["rule"]))

    def __repr__(self) -> str:
        from tftypes._types.subscripted import written

        dtype = repr(self._dtype) if isinstance(self._dtype, ConcreteDType) else written(self._dtype)
        options = "".join(f", {name}={value!r}" for name, value in self._options().items() if value is not None)
        return f"{type(self).__name__}({None if self._terms == ANY_SHAPE else self.shape}, {dtype}{options})"


class TensorSpec(ArraySpec):
    """Describes a dense tensor of any framework.

    Args:
        shape: Anything that `TensorShape` takes.
        dtype: Anything that `as_dtype` takes, or a family, a union, a type variable, or None for any dtype.
        name: It counts for `==`, subtyping and supertypes, as in TensorFlow, but not for compatibility.
    """

    __module__ = "tftypes"
    __slots__ = ("_name",)

    def __init__(self, shape: ShapeLike, dtype: SpecDType = Float32, name: str | None = None) -> None:
        # The base's constructor is repeated, since specs are made in bulk.
        self._terms = terms_of(shape)
        self._dtype, self._rule = PLAIN_DTYPES.get(id(dtype)) or read_dtype(dtype)
        if name is not None and not isinstance(name, str):
            raise ConversionError(f"a spec's name is a string, not an object of type {type(name).__name__}")
        self._name = name

    @property
    def name(self) -> str | None:
        """The tensor's name, if it has one."""
        return self._name

    @classmethod
    def from_spec(cls, spec: Any, name: str | None = None) -> Self:
        """The spec of a dense tensor with the shape and dtype of another spec, ours or a framework's."""
        source = as_spec(spec)
        if not isinstance(source, ArraySpec):
            raise ConversionError(f"{source!r} has no shape and dtype")
        return cls(source.shape, source._rule, name or getattr(source, "name", None))

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> Self:
        """The spec of a tensor of any framework."""
        return cls.from_spec(tensor, name)

    def _is_subtype(self, other: TypeSpec) -> bool:
        if not isinstance(other, TensorSpec) or (self._name and self._name != other._name):
            return False
        return super()._is_subtype(other._replace(name=self._name))

    def _options(self) -> dict[str, Any]:
        return {"name": self._name}

    def _merge(self, other: TypeSpec) -> TypeSpec | None:
        if not isinstance(other, TensorSpec):
            return None
        name = self._name or other._name
        return ArraySpec._merge(self._replace(name=name), other._replace(name=name))


def with_shapes(models: Iterable[TensorSpec], shapes: list[tuple[int, ...]]) -> list[TensorSpec]:
    """A spec of each model's dtype, for sizes known to be valid. A checkpoint makes these by the hundred thousand."""
    specs = list(map(object.__new__, [TensorSpec] * len(shapes)))
    for spec, model, sizes in zip(specs, models, shapes, strict=True):
        spec._terms, spec._dtype, spec._rule = sizes, model._dtype, model._rule
        spec._name = None
    return specs


class VariableSpec(ArraySpec):
    """Describes a variable. `trainable` is None where it may be either."""

    __module__ = "tftypes"
    __slots__ = ("_trainable",)

    def __init__(self, shape: ShapeLike, dtype: SpecDType = Float32, trainable: bool | None = True) -> None:
        super().__init__(shape, dtype)
        self._trainable = trainable if trainable is None else bool(trainable)

    @property
    def trainable(self) -> bool | None:
        """Whether training changes the variable."""
        return self._trainable

    def _is_subtype(self, other: TypeSpec) -> bool:
        if isinstance(other, VariableSpec) and other._trainable is None:
            other = other._replace(trainable=self._trainable)
        return super()._is_subtype(other)

    def _supertype(self, others: list[TypeSpec]) -> Self | None:
        specs: list[Any] = [self, *others]
        if all(isinstance(one, VariableSpec) for one in specs) and any(one.trainable is None for one in specs):
            specs = [one._replace(trainable=None) for one in specs]
        return TypeSpec._supertype(specs[0], specs[1:])

    def _options(self) -> dict[str, Any]:
        return {"trainable": self._trainable}

    def _merge(self, other: TypeSpec) -> TypeSpec | None:
        if not isinstance(other, VariableSpec):
            return None
        if self._trainable is None:
            return ArraySpec._merge(self._replace(trainable=other._trainable), other)
        return super()._merge(other._replace(trainable=self._trainable) if other._trainable is None else other)

    def _absorb(self, other: TypeSpec) -> TypeSpec | None:
        # A variable serves as a tensor, but a tensor does not serve as a variable.
        return self._merge(VariableSpec(other.shape, other._rule, None)) if isinstance(other, TensorSpec) else None


class SparseTensorSpec(ArraySpec):
    """Describes a sparse tensor by its dense shape and the dtype of its values."""

    __module__ = "tftypes"
    __slots__ = ()


class RaggedTensorSpec(ArraySpec):
    """Describes a ragged tensor. `ragged_rank` is the number of ragged axes: by default, all but the first."""

    __module__ = "tftypes"
    __slots__ = ("_ragged_rank", "_row_splits_dtype")

    def __init__(
        self,
        shape: ShapeLike = None,
        dtype: SpecDType = Float32,
        ragged_rank: int | None = None,
        row_splits_dtype: "DTypeLike" = Int64,
    ) -> None:
        super().__init__(shape, dtype)
        rank = self.shape.rank
        if ragged_rank is None:
            if rank is None:
                raise ConversionError("a RaggedTensorSpec needs a ragged_rank or a shape of known rank")
            ragged_rank = rank - 1
        if not isinstance(ragged_rank, int) or ragged_rank < 0 or (rank is not None and ragged_rank >= rank):
            raise ConversionError(f"the shape {self.shape} cannot have a ragged_rank of {ragged_rank!r}")
        self._ragged_rank = ragged_rank
        self._row_splits_dtype = as_dtype(row_splits_dtype)
        if self._row_splits_dtype not in (as_dtype(Int32), as_dtype(Int64)):
            raise ConversionError(f"row_splits_dtype must be int32 or int64, not {self._row_splits_dtype}")

    @property
    def ragged_rank(self) -> int:
        """The number of ragged axes."""
        return self._ragged_rank

    @property
    def row_splits_dtype(self) -> ConcreteDType:
        """The dtype of the offsets at which rows begin."""
        return self._row_splits_dtype

    def _options(self) -> dict[str, Any]:
        return {"ragged_rank": self._ragged_rank, "row_splits_dtype": self._row_splits_dtype}


class OptionalSpec(TypeSpec):
    """Describes a `tftypes.Optional`, by the spec or the nest of specs of what it may hold."""

    __module__ = "tftypes"
    __slots__ = ("_element_spec",)

    def __init__(self, element_spec: Any) -> None:
        self._element_spec = as_spec(element_spec)

    @property
    def element_spec(self) -> Any:
        """The spec of the value, when there is one."""
        return map_nest(lambda _, spec: spec, self._element_spec)

    def arguments(self) -> tuple[Any, ...]:
        """The positional arguments from which the class makes this spec again."""
        return (self.element_spec,)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.arguments()
