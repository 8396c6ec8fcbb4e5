"""Reading and checking the tensors and settings that layers and their functions take."""

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import is_size, size, sizes
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch import promotion
from tftypes._analysis.rules import Sizes, dtypes
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, has_rank, with_rank
from tftypes._analysis.values import DType, Gap, Tensor, Unknown, Value
from tftypes._sizes import Dim, best, differ, shape_text, size_text

FUNCTIONAL = Names("torch.nn.functional")
ALSO_IN_TORCH = Names("torch.nn.functional", "torch")
_AUTOCAST_MIXES = {"float16", "bfloat16", "float32"}


def made(shape: Shape, dtype: DType) -> Tensor:
    return Tensor(shape, dtype, "torch")


def given(value: Value) -> Tensor | None:
    """An optional tensor. An unknown may be None, so nothing follows from it."""
    return value if isinstance(value, Tensor) else None


def truth(value: Value) -> bool | None:
    return value if type(value) is bool else host().truth(value)


def setting(value: Value) -> Sizes:
    """A stride or the like: an int, a sequence of them, or `()` for None."""
    return (value,) if type(value) is int else () if value is None else sizes(value)


def repeated(value: Value, count: int) -> Value:
    """A sequence as a tuple, and anything else that many times."""
    if type(value) is int:
        return (value,) * count
    if isinstance(value, (tuple, list, range)):
        return tuple(value)
    if isinstance(value, Unknown) and value.kind not in ("int", "float", "bool"):
        return value.derived()  # It may be a sequence of any length.
    if isinstance(value, Tensor) and not is_size(value):
        return tuple(host().iterate(value))
    return (value,) * count


def int_value(dim: Dim, *sources: Value) -> Value:
    """A size that was computed from those arguments, as the checked code gets it."""
    if dim is not None:
        return dim
    source = next((one for one in sources if isinstance(one, Unknown)), None)
    return source.derived("int") if source else host().unknown("a size computed from an unknown one", kind="int")


def size_list(value: Value) -> list[Dim] | None:
    """The ints of a sequence whose length is known."""
    if isinstance(value, (tuple, list)) and not any(type(item) is Gap for item in value):
        return [size(item) for item in value]
    return None


def is_autocasting() -> bool:
    """Whether autocast is or may be on."""
    settings = host().settings
    return settings.get("torch.autocast", settings._lost_) is not None


def shared_dtype(name: str, x: Tensor, *others: Value, what: str = "weights") -> DType:
    """The one dtype that the operands of a product must have, unless autocast picks another."""
    if is_autocasting():
        return None
    dtype = x.dtype
    for other in others:
        if isinstance(other, Tensor) and other.dtype != dtype:
            if dtypes.differ(dtype, other.dtype):
                if not host().sees_whole_program and {dtype, other.dtype} <= _AUTOCAST_MIXES:
                    return None  # The caller may have turned it on.
                raise Clash(f"{name} has {other.dtype} {what}, but {{input}} is {x}", about_dtype=True)
            dtype = dtypes.best(dtype, other.dtype)
    return dtype


def floating(name: str, x: Tensor) -> DType:
    """The dtype of the result of an operation that takes only floats, and that autocast may widen."""
    if dtypes.kind(x.dtype) in ("int", "bool"):
        raise Clash(f"{name} takes floats, but {{input}} is {x}", about_dtype=True)
    return None if x.dtype not in ("float32", "float64") and is_autocasting() else x.dtype


def promoted(*operands: Value) -> DType:
    """The dtype of arithmetic that gives floats."""
    return promotion.inexact(promotion.result_type(*[one for one in operands if one is not None]))


def must_be(name: str, what: str, value: Value, allowed: tuple[str, ...]) -> None:
    """The tensor must have one of those dtypes."""
    possible = dtypes.names(value.dtype) if isinstance(value, Tensor) else None
    if possible is not None and possible.isdisjoint(allowed):
        raise Clash(f"{name} takes {allowed[0]} {what}, but got {value}", about_dtype=True)


def takes(name: str, wanted: Dim, what: str, x: Tensor, found: Dim, called: str = "{input}") -> Dim:
    """The one size that a layer's setting and an axis of its input must be."""
    if wanted == found:
        return found
    if differ(wanted, found):
        what = _singular(what) if wanted == 1 else what
        raise Clash(f"{name} takes {size_text(wanted)} {what}, but {called} is {x}", wanted, found)
    return best(found, wanted)


def _singular(what: str) -> str:
    """A phrase that begins with a plural, for one."""
    noun = what.partition(" ")[0].rstrip(",")
    return noun.removesuffix("es" if noun.endswith(("sses", "ches")) else "s") + what[len(noun) :]


def must_have_rank(name: str, x: Tensor, *ranks: int, called: str = "{input}") -> Shape:
    """The shape, with the rank filled in if only one is left."""
    shape, known = x.shape, has_rank(x.shape)
    if known and len(shape) in ranks:
        return shape
    left = [] if known else [rank for rank in ranks if rank >= len(shape) - 1]
    if not left:
        counts = " or ".join(map(str, ranks))
        raise Clash(f"{name} takes {counts} {'axis' if ranks == (1,) else 'axes'}, but {called} is {x}")
    return with_rank(shape, left[0]) if len(left) == 1 else shape


def must_have_shape(name: str, what: str, value: Value, wanted: Shape, against: Tensor | None = None) -> Shape:
    """The one shape that an optional tensor must have."""
    if not isinstance(value, Tensor) or value.shape == wanted or wanted == UNKNOWN:
        return wanted
    shape = value.shape
    if not has_rank(wanted):
        return wanted
    fits = len(shape) == len(wanted) if has_rank(shape) else len(shape) <= len(wanted) + 1
    pairs = list(zip(with_rank(wanted, len(wanted)), with_rank(shape, len(wanted)), strict=True)) if fits else []
    wrong = next((pair for pair in pairs if differ(*pair)), ())
    if wrong or not fits:
        reason = f" for {against}" if against else ""
        raise Clash(f"{name} needs {what} of shape {shape_text(wanted)}{reason}, but got {value}", *wrong)
    return tuple(best(*pair) for pair in pairs)
