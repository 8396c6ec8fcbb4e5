"""What all of torch's rows share."""

from tftypes._analysis.host import Host, host
from tftypes._analysis.models.reading import size
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import UNKNOWN, Clash, Unsure, has_rank
from tftypes._analysis.values import DType, DTypeObject, Tensor, Unknown, Value
from tftypes._sizes import Dim

_MAKE_ARRAYS = frozenset({"array", "asarray", "astype", "concatenate", "numpy", "stack"})
_MAX_ANCESTORS = 200


def tensor(value: Value) -> Tensor:
    """An argument that must be a tensor."""
    if isinstance(value, Tensor):
        return value
    if isinstance(value, Unknown):
        return Tensor(UNKNOWN, None, "torch")
    raise Unsure


def is_interpreted() -> bool:
    """Whether the code is being followed, as it is not under mypy."""
    return type(host()) is not Host


def operand(value: Value) -> Tensor:
    """An argument for which torch takes nothing but its own tensor."""
    if type(value) is Tensor and value.framework == "torch":
        return value
    must_be_torch(value)
    return tensor(value)


def must_be_torch(value: Value) -> None:
    if isinstance(value, (tuple, list)) and is_interpreted():
        raise Clash(f"a tensor is needed, but this is a {'tuple' if isinstance(value, tuple) else 'list'}")
    is_array = isinstance(value, Tensor) and value.framework == "numpy" and bool(value.shape)
    if is_array and _is_surely_array(value):
        raise Clash(f"a tensor is needed, but this is a numpy array, {value}: use torch.from_numpy")


def _is_surely_array(array: Tensor) -> bool:
    """Many of numpy's functions give a tensor for a tensor, so none may have gone into it."""
    pending: list[Value] = [array]
    for _ in range(_MAX_ANCESTORS):
        if not pending:
            return has_rank(array.shape)
        value = pending.pop()
        if isinstance(value, Tensor):
            if value.framework != "numpy" or value.origin is None:
                return False
            if value.origin.name.rpartition(".")[2] not in _MAKE_ARRAYS:
                pending += [*value.origin.arguments, *value.origin.keywords.values()]
        elif isinstance(value, Unknown) and value.kind in (None, "tensor"):
            return False
    return False


def extent(value: Value) -> Dim:
    """An argument that becomes the size of an axis."""
    if isinstance(value, float):
        raise Clash(f"a size must be an int, but this one is the float {value}: divide with //")
    return size(value)


def must_be_extents(*values: Value) -> None:
    """Each is a size, or a sequence of them."""
    for value in values:
        if type(value) is not int and value is not None:
            for item in value if isinstance(value, (tuple, list)) else (value,):
                if type(item) is float:
                    extent(item)


def default_float() -> DType:
    current = host()
    chosen = current.settings.get("torch.default_dtype")
    if chosen is None:
        return "float32" if current.sees_whole_program else dtypes.USUAL_FLOAT
    return chosen.dtype if isinstance(chosen, DTypeObject) else None


def asked_dtype(value: Value, default: DType) -> DType:
    """What a `dtype=` argument asks for."""
    if value is None:
        return default
    return value.dtype if isinstance(value, DTypeObject) else None
