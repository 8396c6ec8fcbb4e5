"""What no check in Python can do without, and a check of one signature that is written out by hand."""

import inspect
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]

# The cheapest way to a tensor's dtype, and then to its shape.
_READS = {
    "numpy": ("{}.dtype", "{}.shape"),
    "torch": ("{}.dtype", "{}.shape"),
    "jax": ("(aval := {}.aval).dtype", "aval.shape"),
    "TensorFlow eager": ("_datatype_enum({})", "_shape_tuple({})"),
}
_UNPACKING = {
    "x": "batch, inputs = {}",
    "w": "rows, outputs = {}; assert rows == inputs",
    "b": "[size] = {}; assert size == outputs",
    "result": "rows, size = {}; assert rows == batch and size == outputs",
}
# torch's shapes are quicker to compare than to unpack.
_COMPARING = _UNPACKING | {"b": "assert {} == (outputs,)", "result": "assert {} == (batch, outputs)"}


def floor(function: Function, framework: str, cls: type, tensors: list[str]) -> Function:
    """A wrapper that reads the class, dtype and shape of these arguments and of the result, and compares nothing."""
    dtype, shape = _READS[framework]
    lines = [f"type({name}); {dtype.format(name)}; {shape.format(name)}" for name in (*tensors, "result")]
    return _wrapper(function, lines, _names(cls))


def checked_dense(function: Function, framework: str, sample: object) -> Function:
    """Checks `f(x[B,K], w[K,N], b[N]) -> [B,N]` for the sample's class and dtype. It knows nothing of compilers."""
    dtype, shape = _READS[framework]
    names = _names(type(sample))
    names["float32"] = eval(dtype.format("sample"), names | {"sample": sample})
    lines = [
        f"assert type({name}) is cls and {dtype.format(name)} is float32; {sizes.format(shape.format(name))}"
        for name, sizes in (_COMPARING if framework == "torch" else _UNPACKING).items()
    ]
    return _wrapper(function, lines, names)


def _names(cls: type) -> dict[str, Any]:
    return {"cls": cls} | {name: getattr(cls, name, None) for name in ("_datatype_enum", "_shape_tuple")}


def _wrapper(function: Function, lines: list[str], names: dict[str, Any]) -> Function:
    """The last line runs after the call, and the others before it."""
    parameters = ", ".join(inspect.signature(function).parameters)
    whole = [f"def wrapper({parameters}):", *lines[:-1], f"result = function({parameters})", lines[-1], "return result"]
    exec(compile("\n    ".join(whole), "<by hand>", "exec", optimize=0), names := names | {"function": function})
    wrapper: Function = names["wrapper"]
    return wrapper
