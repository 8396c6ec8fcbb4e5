"""Making arrays: from nothing, and from other values."""

from tftypes._analysis.host import host
from tftypes._analysis.models.numpy.arguments import must_fill, shape_of
from tftypes._analysis.models.numpy.dialect import ANY_RESULT, Dialect, is_scalar, viewing
from tftypes._analysis.models.reading import integer, is_size, size
from tftypes._analysis.rules import dtypes, elements, layout, making
from tftypes._analysis.shapes import UNKNOWN, Clash, Unsure, ranked
from tftypes._analysis.values import Gap, Instance, Tensor, Unknown, Value, has_gap


def converted(d: Dialect, value: Value, dtype: Value, *, copies: bool) -> Tensor:
    """What `array` and `asarray` give."""
    wanted = d.asked(dtype, None)
    if dtype is not None and wanted is None and isinstance(value, (tuple, list)):
        # With a dtype of records or of objects, what is nested may be the elements.
        items = [item.item if type(item) is Gap else item for item in value]
        if isinstance(value, tuple) or any(isinstance(item, (tuple, list, Tensor)) for item in items):
            return d.new((len(value), *UNKNOWN) if isinstance(value, list) and not has_gap(value) else UNKNOWN, None)
    x = d.array(value)
    wanted = x.dtype if dtype is None else wanted
    if x is value and not copies and not is_scalar(x) and x.kind != ANY_RESULT and (dtype is None or wanted):
        return x if wanted == x.dtype else d.new(x.shape, wanted, x.values, x if x.dtype is None else None)
    made = d.new(x.shape, wanted, x.values, None if copies or is_scalar(x) else x)
    made.cause = value.cause if isinstance(value, (Tensor, Unknown)) else None
    return made


def add_creation(d: Dialect) -> None:
    def add_pair(name: str, value: int | None) -> None:
        @d.function(name)
        def filled(
            shape: Value, dtype: Value = None, order: Value = None, *, device: Value = None, like: Value = None
        ) -> Tensor:
            if is_size(shape) and is_size(dtype) and not isinstance(dtype, Tensor):
                raise Clash("the sizes go in one tuple, since the second argument is the dtype")
            sizes = making.create(shape_of(shape))
            return d.new(sizes, d.asked(dtype, d.default_float), elements.filled(sizes, value))

        @d.function(f"{name}_like")
        def filled_like(
            a: Value,
            dtype: Value = None,
            order: Value = None,
            subok: Value = True,
            shape: Value = None,
            *,
            device: Value = None,
        ) -> Value:
            return full_like(a, Unknown(kind="int") if value is None else value, dtype, shape=shape)

    @d.function()
    def full(
        shape: Value,
        fill_value: Value,
        dtype: Value = None,
        order: Value = None,
        *,
        device: Value = None,
        like: Value = None,
    ) -> Tensor:
        sizes, value = making.create(shape_of(shape)), d.array(fill_value)
        wanted = d.asked(dtype, value.dtype)
        if wanted is not None:
            must_fill(value.shape, sizes)
        return d.new(sizes, wanted, elements.broadcast_to(value, sizes))

    @d.function()
    def full_like(
        a: Value,
        fill_value: Value,
        dtype: Value = None,
        order: Value = None,
        subok: Value = True,
        shape: Value = None,
        *,
        device: Value = None,
    ) -> Value:
        x, value = d.array(a), d.array(fill_value)
        if isinstance(a, (Unknown, Instance)) and shape is None:
            return d.result(x.shape, d.asked(dtype, None))
        sizes = x.shape if shape is None else making.create(shape_of(shape))
        must_fill(value.shape, sizes)
        return d.new(sizes, d.asked(dtype, x.dtype), elements.broadcast_to(value, sizes))

    add_pair("zeros", 0)
    add_pair("ones", 1)
    add_pair("empty", None)

    @d.function()
    @viewing
    def array(
        object: Value,
        dtype: Value = None,
        *,
        copy: Value = True,
        order: Value = None,
        subok: Value = False,
        ndmin: Value = 0,
        like: Value = None,
    ) -> Tensor:
        if subok is not False and isinstance(object, (Unknown, Instance)):
            raise Unsure
        x = converted(d, object, dtype, copies=copy is True)
        return x if ndmin == 0 else d.new(layout.at_least(x.shape, integer(ndmin)), x.dtype, x.values, x)

    @d.function("asarray asarray_chkfinite from_dlpack")
    @viewing
    def asarray(
        a: Value,
        dtype: Value = None,
        order: Value = None,
        *,
        device: Value = None,
        copy: Value = None,
        like: Value = None,
    ) -> Tensor:
        x = converted(d, a, dtype, copies=copy is True)
        # In another order it is a copy, whose shape can then be set apart.
        return d.new(x.shape, x.dtype, x.values, x) if x is a and order is not None else x

    @d.function()
    @viewing
    def asanyarray(a: Value, dtype: Value = None, order: Value = None, *, copy: Value = None) -> Value:
        if isinstance(a, (Unknown, Instance)) and dtypes.scalar_kind(a) is None:
            raise Unsure
        return asarray(a, dtype, order, copy=copy)

    @d.function("ascontiguousarray asfortranarray")
    @viewing
    def contiguous(a: Value, dtype: Value = None, *, like: Value = None) -> Tensor:
        x = converted(d, a, dtype, copies=False)
        return d.new(layout.at_least(x.shape, 1), x.dtype, x.values, x)

    @d.function()
    @viewing
    def require(a: Value, dtype: Value = None, requirements: Value = None) -> Value:
        return asanyarray(a, dtype, "K")

    @d.function("copy")
    def copy_of(a: Value, order: Value = None, subok: Value = False) -> Tensor:
        return converted(d, a, None, copies=True)

    @d.method("copy __copy__ __deepcopy__")
    def copy(self: Tensor, order: Value = None) -> Value:
        made = d.new(self.shape, self.dtype, self.values)
        made.kind = self.kind
        return made

    @d.both()
    @viewing
    def astype(
        x: Value, dtype: Value, order: Value = None, casting: Value = None, subok: Value = True, copy: Value = True
    ) -> Value:
        source, wanted = d.array(x), d.asked(dtype, d.default_float)
        make = d.result if is_scalar(source) or source.kind == ANY_RESULT or source is not x else d.new
        return make(source.shape, wanted, source.values, None if copy is True else source)

    @d.function()
    def fromiter(iter: Value, dtype: Value, count: Value = -1) -> Tensor:
        wanted = d.asked(dtype, None)
        x = d.array(list(host().iterate(iter)))
        if wanted is None:
            raise Unsure
        if count == -1:
            return d.new(x.shape[:1], wanted, x.values if len(x.shape) == 1 else None)
        length = size(count)
        return d.new((None if isinstance(length, int) and length < 0 else length,), wanted)

    @d.function()
    def fromfunction(function: Value, shape: Value, *, dtype: Value = None, **keywords: Value) -> Value:
        sizes = ranked(shape_of(shape))
        return host().call(function, *[d.new(sizes, d.asked(dtype, d.default_float)) for _ in sizes], **keywords)
