"""The qualified names by which mypy knows our types and the frameworks'."""

_CORE = "tftypes._types.workarounds"

PREFIX = "tftypes._types."
SHAPE = "tftypes._types.shapes.Shape"
DIMENSION = "tftypes._types.shapes.Dimension"
SIZE = f"{_CORE}.core.Size"
COMPUTED = {f"{_CORE}.core.{name}": name for name in ("Add", "Sub", "Mul", "Div", "Min", "Max", "Broadcast")}
CHECK = "tftypes._checking.values.check"
# The member in which a Dimension's value reaches the cache and the daemon.
VALUE = "_tftypes_value"

# Each with its framework.
TENSORS = {
    "tftypes._types.tensors.TensorLike": None,
    "tftypes._types.tensors.Tensor": None,
    "tftypes._types.tensors.Variable": None,
    f"{_CORE}.numpy.Array": "numpy",
    f"{_CORE}.jax.Array": "jax",
    f"{_CORE}.torch.Tensor": "torch",
    f"{_CORE}.tensorflow.Tensor": "tensorflow",
    f"{_CORE}.tensorflow.Variable": "tensorflow",
}
PLAIN_TENSORS = {
    "numpy.ndarray": "numpy",
    "jax._src.basearray.Array": "jax",
    "torch._tensor.Tensor": "torch",
    "torch.nn.parameter.Parameter": "torch",
    "tensorflow.Tensor": "tensorflow",
    "tensorflow.Variable": "tensorflow",
}
TORCH_MODULE = "torch.nn.modules.module.Module"
FRAMEWORKS = frozenset({"numpy", "jax", "torch", "tensorflow", "keras"})
