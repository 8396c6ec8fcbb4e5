"""What tells numpy from a framework that copies its functions, and reading arguments as its arrays."""

from collections.abc import Callable, Sequence
from functools import reduce
from types import FunctionType

from tftypes._analysis.host import host
from tftypes._analysis.models.numpy import promotion
from tftypes._analysis.models.numpy.promotion import NOT_NUMBERS, read_dtype
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import dtypes, elements, may_be_absent
from tftypes._analysis.rules.elements import Elements
from tftypes._analysis.rules.parts import pack
from tftypes._analysis.shapes import UNKNOWN, Clash, Run, Shape, Unsure, same_shape
from tftypes._analysis.values import (
    MAX_VALUES,
    DType,
    Family,
    Gap,
    Instance,
    List,
    Measured,
    Tensor,
    Unknown,
    Value,
    has_gap,
)
from tftypes._sizes import shape_text

# The class of a result that may be an array, a scalar, or whatever else an unknown argument turns it into.
ANY_RESULT = "numpy._AnyResult"
_PLAIN = {bool: "bool", int: "int", Measured: "int", float: "float"}
_MAX_DEPTH = 32


class Methods(Names):
    """Called through its class, as a subclass does, a method may get a receiver that we do not know."""

    def set(self, names: str, value: Value) -> None:
        def row(*arguments: Value, **keywords: Value) -> Value:
            if not arguments or type(arguments[0]) is not Tensor:
                raise Unsure
            return _fitting(value, arguments, keywords)

        super().set(names, row if isinstance(value, FunctionType) else value)


class Dialect:
    """numpy's ways. Another framework overrides what differs, and passes its dialect to `add_shared`.

    Attributes:
        function, method, both: Add rows to the module, to the classes of arrays and scalars, or to all of them.
        array_method: Adds rows that scalars lack.
    """

    # An index that is out of range raises.
    is_bounded = True

    def __init__(self, framework: str, module: str, array_class: str, *scalar_classes: str) -> None:
        self.framework, self.module, self.has_scalars = framework, module, bool(scalar_classes)
        self.function, self.array_method = Names(module), Methods(array_class)
        self.method, self.both = Methods(array_class, *scalar_classes), Names(module, array_class, *scalar_classes)

    @property
    def default_float(self) -> DType:
        return "float64"

    @property
    def default_int(self) -> DType:
        return "int64"

    def stored(self, dtype: DType) -> DType:
        """What an array has when this is asked for. Every result passes through here."""
        return dtype

    def strong(self, dtype: DType) -> DType:
        """As a dtype that was asked for is, and not one that a Python number lent."""
        return dtype

    def inexact(self, dtype: DType) -> DType:
        """What a function such as `sqrt` computes in."""
        return dtypes.mapped(dtype, promotion.smallest_float) if self.has_scalars else self.floating(dtype)

    def floating(self, dtype: DType) -> DType:
        """What a mean or a quotient has."""
        return dtypes.mapped(dtype, lambda name: self.default_float if dtypes.kind(name) in ("bool", "int") else name)

    def summed(self, dtype: DType) -> DType:
        def widen(name: str) -> DType:
            return "uint64" if name[0] == "u" else self.default_int if dtypes.kind(name) in ("bool", "int") else name

        return dtypes.mapped(dtype, widen)

    def complex(self, dtype: DType) -> DType:
        return self.common(self.floating(dtype), "complex64")

    def default(self, kind: str) -> DType:
        """The dtype of a list of Python's numbers."""
        if kind == "complex":
            return self.complex(self.default_float)
        return "bool" if kind == "bool" else self.default_int if kind == "int" else self.default_float

    def of_number(self, kind: str) -> DType:
        """The dtype of a Python number on its own."""
        return self.default(kind)

    def leaves_operator_to(self, other: Instance) -> bool:
        """Whether an array's operator gives way to that of an object."""
        raise Unsure

    def common(self, *given: DType) -> DType:
        """The dtype that arrays of these meet in."""
        if len(distinct := list(dict.fromkeys(given))) < 3:
            return self._pair(distinct[0], distinct[-1])
        # Two integers may need a wider float together than each alone, but each meets the float alone.
        return reduce(self._pair, sorted(distinct, key=lambda dtype: dtypes.kind(dtype) in ("bool", "int")))

    def _pair(self, a: DType, b: DType) -> DType:
        if a == b:
            return a
        if isinstance(a, str):
            return dtypes.mapped(b, lambda name: promotion.promote_names(a, name))
        return self._pair(b, a) if isinstance(b, str) and isinstance(a, Family) else None

    def promote(self, *values: Value) -> DType:
        """The dtype that operands meet in, where a Python number gives only its kind."""
        kinds = [dtypes.scalar_kind(value) for value in values]
        strong = [self.array(value).dtype for value, kind in zip(values, kinds, strict=True) if kind is None]
        if len(strong) == len(values):
            return self.common(*strong)
        weak = max(filter(None, kinds), key=dtypes.KINDS.index)
        if not strong:
            return self.default(weak) if len(values) > 1 else self.array(values[0]).dtype
        return dtypes.mapped(self.common(*strong), lambda name: self._with_number(name, weak))

    def _with_number(self, name: str, weak: str) -> DType:
        kind = dtypes.kind(name)
        if kind not in dtypes.KINDS:
            return None
        if dtypes.KINDS.index(kind) >= dtypes.KINDS.index(weak):
            return name
        return self.complex(name) if kind == "float" else self.default(weak)

    def asked(self, value: Value, default: DType) -> DType:
        """What a `dtype=` argument asks for."""
        return default if value is None else read_dtype(value)

    def new(self, shape: Shape, dtype: DType, values: Elements = None, view_of: Tensor | None = None) -> Tensor:
        """An array, even if it has no axes."""
        dtype = self.stored(dtype)
        if values is not None and not (view_of is not None and values is view_of.values and dtype == view_of.dtype):
            host().spend(len(values) // 8)
            values = elements.cast(values, dtype)
        return Tensor(shape, dtype, self.framework, values, view_of=view_of)

    def result(self, shape: Shape, dtype: DType, values: Elements = None, view_of: Tensor | None = None) -> Tensor:
        """An array, or a scalar if it has no axes."""
        made = self.new(shape, dtype, values, view_of)
        if not self.has_scalars:
            return made
        if not shape and dtype in promotion.SPELLINGS:
            return Tensor((), dtype, self.framework, made.values, kind=f"{self.module}.{dtype}")
        if dtype is None and shape == UNKNOWN and made.memory is None:
            raise Unsure  # It may as well be a matrix, a masked array or a data frame.
        if dtype is None or all(type(axis) is Run for axis in shape):
            made.kind = ANY_RESULT
            overwrite(view_of)  # What may be a scalar is not watched for writes.
        return made

    def view(self, x: Tensor, shape: Shape, values: Elements = None) -> Tensor:
        """Some or all of the elements, in memory that may be shared."""
        if x.dtype is None or x.kind == ANY_RESULT or (is_scalar(x) and not shape):
            return self.result(shape, x.dtype, values, x)
        return self.new(shape, x.dtype, values, None if is_scalar(x) else x)

    def array(self, value: Value) -> Tensor:
        """An argument as the array that it stands for."""
        if type(value) is Tensor and value.framework == self.framework:
            return value
        return self._converted(value, 0)

    def arrays(self, *values: Value) -> list[Tensor]:
        return [self.array(value) for value in values]

    def _converted(self, value: Value, depth: int) -> Tensor:
        if isinstance(value, Tensor):
            return self.new(value.shape, value.dtype, value.values, value)
        if (kind := dtypes.scalar_kind(value)) is not None:
            if isinstance(value, int) and not -(2**63) <= value < 2**63:
                return self.new((), None)
            known = value.size if isinstance(value, Unknown) and kind == "int" else value
            return self.new((), self.of_number(kind), (known,))
        if isinstance(value, range):
            length = max(0, -((value.start - value.stop) // value.step))
            dtype = self.default_int if length else self.default_float
            return self.new((length,), dtype, value if length <= MAX_VALUES else None)
        if isinstance(value, (tuple, list)) and depth < _MAX_DEPTH:
            return self._nested(value, depth)
        if isinstance(value, (Unknown, Instance)) and type(value) is not Gap:
            if _has_own_rules(value):
                raise Unsure
            if isinstance(value, Instance) and host().has_attribute(value, "__array__"):
                own = host().call_method(value, "__array__")
                if isinstance(own, Tensor):
                    return self._converted(own, depth)
            return self.new(UNKNOWN, None)
        raise Unsure(NOT_NUMBERS)

    def _nested(self, items: Sequence[Value], depth: int) -> Tensor:
        host().spend(len(items) // 16)
        if not items and not depth and isinstance(items, List):
            # Most lists that look empty here were filled out of sight, as by a callback.
            return self.new((None, *UNKNOWN), None)
        if not items:
            return self.new((0,), self.default_float, ())
        types = set(map(type, items))
        if types <= _PLAIN.keys() and not any(type(item) is int and item.bit_length() > 63 for item in items):
            widest = max((_PLAIN[one] for one in types), key=dtypes.KINDS.index)
            dtype = self.of_number(widest) if depth else self.default(widest)
            return self.new((len(items),), dtype, items if len(items) <= MAX_VALUES else None)
        distinct = {id(item): item.item if type(item) is Gap else item for item in items}
        parts = {key: self._converted(item, depth + 1) for key, item in distinct.items()}
        shape = pack(items, parts, "array")
        values = None
        if elements.small(shape) is not None and not has_gap(items):
            values = elements.concat([parts[id(item)] for item in items])
        sure = [parts[id(item)].dtype for item in items if not may_be_absent(item)]
        doubtful = [parts[id(item)].dtype for item in items if may_be_absent(item)]
        dtype = dtypes.perhaps_with(self.common, sure, doubtful, self.default_float)
        return self.new(shape, dtype if depth else self.strong(dtype), values)


def _has_own_rules(value: Unknown | Instance) -> bool:
    """Whether numpy's functions are known to treat it unlike an array."""
    if isinstance(value, Unknown):
        return value.cause.what.startswith(("numpy.matrix", "numpy.asmatrix", "numpy.bmat"))
    return any(host().has_attribute(value, name) for name in ("__array_function__", "__array_ufunc__"))


def is_scalar(x: Tensor) -> bool:
    """Whether it is surely one of numpy's scalars, which cannot change."""
    return not x.shape and x.kind == f"numpy.{x.dtype}"


def _fitting(function: Callable[..., Value], arguments: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
    if has_gap(arguments[: function.__code__.co_argcount]):
        raise Unsure
    return function(*arguments, **keywords)


def overwrite(*values: Value) -> None:
    for value in values:
        if isinstance(value, Tensor):
            value.overwrite()
        elif type(value) is tuple:
            overwrite(*value)


def viewing(function: Callable[..., Value]) -> Callable[..., Value]:
    """For a row that gives views. If we lose track of those, we cannot see what is written through them."""

    def row(*arguments: Value, **keywords: Value) -> Value:
        try:
            return _fitting(function, arguments, keywords)
        except (Unsure, TypeError):
            overwrite(*arguments[:1] or keywords.values())
            raise

    row.__name__ = function.__name__
    return row


def with_out(function: Callable[..., Value]) -> Callable[..., Value]:
    """For a row that leaves its parameter `out` to us."""
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    place = names.index("out") if "out" in names else None

    def row(*arguments: Value, **keywords: Value) -> Value:
        out = arguments[place] if place is not None and place < len(arguments) else keywords.get("out")
        overwrite(out)
        made = _fitting(function, arguments, keywords)
        if out is None:
            return made
        if not isinstance(out, Tensor):
            raise Unsure
        if isinstance(made, Tensor) and made.shape:
            same_shape(made.shape, out.shape, f"the result is {shape_text(made.shape)}, but out is {out!r}")
        return out

    row.__name__ = function.__name__
    return row


def must_cast(source: DType, target: Tensor) -> None:
    """Writing a result into an array may narrow it, but not change its kind."""
    names = promotion.SPELLINGS
    if source in names and target.dtype in names and not promotion.can_cast(source, target.dtype, "same_kind"):
        raise Clash(f"cannot write a result of {source} into {target!r}", about_dtype=True)


NUMPY = Dialect("numpy", "numpy", "numpy.ndarray", "numpy.generic")
