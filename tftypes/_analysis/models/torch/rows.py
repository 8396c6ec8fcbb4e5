"""Adding torch's rows: the keywords that all its functions take, and the forms that work in place."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.common import must_be_torch, tensor
from tftypes._analysis.models.torch.promotion import must_cast
from tftypes._analysis.rules import dtypes, suspicions
from tftypes._analysis.shapes import UNKNOWN, Clash, Unsure, must_broadcast_to
from tftypes._analysis.values import Gap, Tensor, Value
from tftypes._sizes import shape_text

_CONVERSIONS = frozenset(
    {"as_tensor", "contiguous", "cpu", "cuda", "double", "float", "half", "int", "long", "to", "type", "type_as"}
)
Row: TypeAlias = Callable[..., Value]
_R = TypeVar("_R", bound=Row)

_SPELLINGS = {"axis": "dim", "keepdims": "keepdim", "x": "input", "a": "input", "x1": "input", "x2": "other"}
_TAKES_ANY_NUMBER = 4  # The flag of a function's code for `*arguments`.


class Rows(Names):
    """As `Names`, for functions that also take `out=` and numpy's names for their parameters."""

    def __call__(self, names: str = "", in_place: str = "") -> Callable[[_R], _R]:  # type: ignore[override]
        """`in_place` names the methods that write the same result into their receiver; `_` stands for all."""

        def add(row: _R) -> _R:
            own = names or row.__name__
            self.set(own, spelled(row))
            if in_place:
                writers = " ".join([f"{name}_" for name in own.split()]) if in_place == "_" else in_place
                BOTH.set(writers, writing(spelled(row)))
            return row

        return add


TORCH, METHOD, BOTH = Rows("torch"), Rows("torch.Tensor"), Rows("torch", "torch.Tensor")


def spelled(row: Row) -> Row:
    code = row.__code__
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    spread_from = code.co_argcount if code.co_flags & _TAKES_ANY_NUMBER else None
    takes_tensor = parameters[:1] == ("input",)

    def call(*arguments: Value, **keywords: Value) -> Value:
        out = None
        if takes_tensor and arguments:
            must_be_torch(arguments[0])
        if keywords:
            out = keywords.pop("out", None)
            keywords = {k if k in parameters else _SPELLINGS.get(k, k): value for k, value in keywords.items()}
        try:
            if Gap in map(type, arguments[:spread_from]):
                raise Unsure
            try:
                result = row(*arguments, **keywords)
            except TypeError as error:
                if error.__traceback__ and error.__traceback__.tb_next:
                    raise
                raise Unsure("a call with arguments that are not modelled") from None
        except Unsure:
            # The result may be a view, through which the elements could change unseen.
            first = arguments[0] if arguments else keywords.get("input")
            if isinstance(first, Tensor):
                first.overwrite()
            _deliver(None, out)
            raise
        if keywords and keywords.get("requires_grad", False) is not False and isinstance(result, Tensor):
            result.overwrite()  # An optimizer may change it.
        return result if out is None else _deliver(result, out)

    call.__name__, call.__annotations__ = row.__name__, row.__annotations__
    return call


def _deliver(result: Value, out: Value) -> Value:
    if isinstance(out, Tensor):
        out.overwrite()
        out.become(result.shape if isinstance(result, Tensor) else UNKNOWN, out.dtype)
        return out
    if isinstance(out, (tuple, list)):
        for place, part in enumerate(out):
            _deliver(result[place] if isinstance(result, tuple) and place < len(result) else None, part)
    return result


def writing(row: Row) -> Row:
    """The form of a row that stores its result in the first argument."""

    def write(input: Value, *arguments: Value, **keywords: Value) -> Tensor:
        x = tensor(input)
        x.overwrite()
        try:
            result = row(x, *arguments, **keywords)
        except Unsure:
            return x
        if isinstance(result, Tensor):
            if result.shape != x.shape:
                must_fit(result, x)
            if result.dtype != x.dtype and 0 not in x.shape:
                must_cast(result.dtype, x.dtype)
        return x

    return write


def must_fit(result: Tensor, x: Tensor) -> None:
    try:
        must_broadcast_to(result.shape, x.shape)
    except Clash as clash:
        raise Clash(f"cannot store a result of {shape_text(result.shape)} in place in {x}", *clash.sizes) from None


def reshaping(row: Row) -> Row:
    """The form of a row that gives the first argument the shape of its result."""

    def change(input: Value, *arguments: Value, **keywords: Value) -> Tensor:
        x = tensor(input)
        try:
            shape = spelled(row)(x, *arguments, **keywords).shape
        except Unsure:
            shape = UNKNOWN
        x.become(shape, x.dtype)
        _lose_sources(x)
        suspicions.on_purpose(x)
        return x

    return change


def _lose_sources(x: Tensor) -> None:
    """A conversion that has nothing to do gives the tensor itself, which has then been reshaped too."""
    while x.origin and x.origin.name.rpartition(".")[2] in _CONVERSIONS and x.origin.arguments:
        source = x.origin.arguments[0]
        if not isinstance(source, Tensor) or dtypes.differ(source.dtype, x.dtype):
            return
        source.become(UNKNOWN, source.dtype)
        x = source
