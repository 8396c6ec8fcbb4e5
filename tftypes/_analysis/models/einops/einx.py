"""einx, as far as its notation is that of einops with brackets. Sums of axes and named ellipses give unknowns."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeAlias

from tftypes._analysis.models.einops.functions import Described, given_sizes, operand, shared_dtype, shared_framework
from tftypes._analysis.models.einops.patterns import DOTS, Match, Side, lined_up, match_group, read_side, spelled
from tftypes._analysis.models.reading import text
from tftypes._analysis.models.table import Names
from tftypes._analysis.shapes import UNKNOWN, Clash, Unsure, same_shape
from tftypes._analysis.values import DType, Tensor, Value

einx = Names("einx")

DTypeRule: TypeAlias = Callable[[Sequence[Value]], DType]


def _side(expression: str) -> Side:
    words = expression.replace("(", " ").replace("[", " ").replace("]", " ").split()
    if "]..." in expression or any(word != DOTS and DOTS in word for word in words):
        raise Unsure("an ellipsis of einx that repeats an axis")
    try:
        return read_side(expression.replace("[", " ").replace("]", " "), repeats=True)
    except Clash:
        raise Unsure("notation of einx that is not modelled") from None


def _outside_brackets(expression: str) -> str:
    first, *rest = expression.split("[")
    return " ".join([first, *[piece.partition("]")[2] for piece in rest]])


@lru_cache(maxsize=4096)
def _read(description: str, implied: str) -> tuple[tuple[Side, ...], Side]:
    """The inputs and the one output. `implied` says what stands for an output that is left out."""
    left, arrow, right = description.partition("->")
    is_balanced = left.count("[") == left.count("]") and left.count("(") == left.count(")")
    if not is_balanced or "," in right or "_" in description.split():
        raise Unsure("notation of einx that is not modelled")
    inputs = tuple(map(_side, left.split(",")))
    if arrow or implied == "reduced":
        return inputs, _side(right if arrow else _outside_brackets(left))
    names = {name for side in inputs for name in side.names}
    widest = {side.groups: side for side in inputs if names <= set(side.names)}
    if implied == "first" or (implied == "widest" and len(widest) == 1):
        return inputs, inputs[0] if implied == "first" else next(iter(widest.values()))
    raise Unsure


def _solved(inputs: Sequence[Side], tensors: Sequence[Tensor], parameters: dict[str, Value]) -> Match:
    found = Match(given_sizes(parameters))
    found.dots = UNKNOWN
    equations = []
    for number, (side, x) in enumerate(zip(inputs, tensors, strict=True)):
        what = Described(f"operand {number}", x)
        pairs, dots = lined_up(side, x.shape, what)
        if DOTS in side.names and DOTS not in side.groups:
            raise Unsure
        if DOTS in side.groups:
            found.dots = same_shape(found.dots, dots, f'the ... in "{side.text}" does not fit, as {what}')
        equations += [(group, size, side, what) for group, size in pairs]
    equations.sort(key=lambda equation: len(equation[0]))
    # A group may need a size that a later one gives.
    for group, size, side, what in equations + [one for one in equations if len(one[0]) > 1]:
        if len(set(group)) == len(group):
            match_group(group, size, found.sizes, side, what)
    return found


def _add(names: str, implied: str, dtype: DTypeRule) -> None:
    def row(description: Value, *tensors: Value, backend: Value = None, **parameters: Value) -> Value:
        inputs, output = _read(text(description), implied)
        if len(inputs) != len(tensors) or parameters.keys() & {"keepdims", "graph"}:
            raise Unsure
        operands = [Tensor(()) if isinstance(value, (int, float)) else operand(value) for value in tensors]
        shape = spelled(output, _solved(inputs, operands, parameters))
        return Tensor(shape, dtype(tensors), shared_framework(operands), view_of=operands[0])

    einx.set(names, row)


def _first(values: Sequence[Value]) -> DType:
    return operand(values[0]).dtype


def _floats(values: Sequence[Value]) -> DType:
    """The frameworks agree on floats of one kind. For numpy, a number of Python's may widen them."""
    tensors = [operand(value) for value in values if not isinstance(value, (int, float))]
    if not tensors or (len(tensors) < len(values) and shared_framework(tensors) != "torch"):
        return None
    dtype = shared_dtype(tensors)
    return dtype if "float" in str(dtype) else None


def _arithmetic(values: Sequence[Value]) -> DType:
    tensors = [operand(value) for value in values]
    return "int64" if shared_dtype(tensors) == "int64" else _floats(values)


_add("rearrange id", "", _first)
_add("get_at", "", _first)
_add("set_at add_at subtract_at", "first", _first)
_add("add subtract multiply floor_divide maximum minimum", "widest", _arithmetic)
_add("divide true_divide logaddexp", "widest", _floats)
_add("less less_equal greater greater_equal equal not_equal logical_and logical_or", "widest", lambda values: "bool")
_add("where", "widest", lambda values: _arithmetic(values[1:]))
_add("dot", "", _floats)
_add("sum prod max min", "reduced", _arithmetic)
_add("mean var std logsumexp", "reduced", _floats)
_add("softmax log_softmax", "first", _floats)
_add("flip", "first", _first)
