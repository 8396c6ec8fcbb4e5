"""The qualified names by which mypy knows our types and the frameworks'."""

_CORE = "tftypes._types._workarounds"

PREFIX = "tftypes._types."
SHAPE = "tftypes._types.shapes.Shape"
DIMENSION = "tftypes._types.shapes.Dimension"
DTYPE_OF = f"{_CORE}.core.DTypeOf"
SIZE = f"{_CORE}.core.Size"
BROADCASTS_TO = f"{_CORE}.core.BroadcastsTo"
COMPUTED = {f"{_CORE}.core.{name}": name for name in ("Add", "Sub", "Mul", "Div", "Min", "Max", "Broadcast")}
TENSOR_LIKE = "tftypes._types.tensors.TensorLike"
REVEAL = "tftypes._checking.reveal_shape"
CHECK = "tftypes._checking.check"
# The member in which a Dimension's value reaches the cache and the daemon.
VALUE = "_tftypes_value"

# Each with its framework.
TENSORS = {
    TENSOR_LIKE: None,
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
NUMPY_GENERATOR = "numpy.random._generator.Generator"
FRAMEWORKS = frozenset({"numpy", "jax", "torch", "tensorflow", "keras"})
PACKAGES = FRAMEWORKS | {"tftypes"}
