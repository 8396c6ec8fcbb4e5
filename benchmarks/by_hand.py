"""What no check in Python can do without, and a check of one signature that is written out by hand."""

import inspect
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]

# The cheapest way to each framework's dtype and shape.
READS = {
    "numpy": ("dtype", "shape"),
    "torch": ("dtype", "shape"),
    "jax": ("aval.dtype", "aval.shape"),
    "TensorFlow eager": ("_datatype_enum()", "_shape_tuple()"),
}

_DENSE = """\
def wrapper(x, w, b):
    assert type(x) is cls and type(w) is cls and type(b) is cls
    assert x.{dtype} is float32 and w.{dtype} is float32 and b.{dtype} is float32
    batch, inputs = x.{shape}
    rows, outputs = w.{shape}
    {bias}
    assert inputs == rows
    y = function(x, w, b)
    assert type(y) is cls and y.{dtype} is float32
    {result}
    return y
"""
_UNPACKED = {
    "bias": "[size] = b.{shape}; assert size == outputs",
    "result": "rows, size = y.{shape}; assert rows == batch and size == outputs",
}
# torch's shapes are quicker to compare than to unpack.
_WHOLE = {"bias": "assert b.{shape} == (outputs,)", "result": "assert y.{shape} == (batch, outputs)"}


def floor(function: Function, framework: str, tensors: list[str]) -> Function:
    """A wrapper that reads the class, dtype and shape of these arguments and of the result, and compares nothing."""
    dtype, shape = READS[framework]
    parameters = ", ".join(inspect.signature(function).parameters)
    *before, after = [f"type({name}); {name}.{dtype}; {name}.{shape}" for name in (*tensors, "result")]
    lines = [f"def wrapper({parameters}):", *before, f"result = function({parameters})", after, "return result"]
    return _defined("\n    ".join(lines), function=function)


def checked_dense(function: Function, framework: str, sample: object) -> Function:
    """Checks `f(x[B,K], w[K,N], b[N]) -> [B,N]` for the sample's class and dtype. It knows nothing of compilers."""
    dtype, shape = READS[framework]
    parts = {name: line.format(shape=shape) for name, line in (_WHOLE if framework == "torch" else _UNPACKED).items()}
    float32 = eval(f"sample.{dtype}", {"sample": sample})
    source = _DENSE.format(dtype=dtype, shape=shape, **parts)
    return _defined(source, function=function, cls=type(sample), float32=float32)


def _defined(source: str, **names: Any) -> Function:
    exec(compile(source, "<by hand>", "exec", optimize=0), names)
    wrapper: Function = names["wrapper"]
    return wrapper
