"""Which values are tensors, whose they are, and what their shapes are."""

from typing import TYPE_CHECKING, Any, TypeGuard

from tftypes._frameworks import torch_internals
from tftypes._frameworks.base import Framework, Sizes, loaded
from tftypes._frameworks.jax import JAX
from tftypes._frameworks.numpy import NUMPY
from tftypes._frameworks.tensorflow import TENSORFLOW
from tftypes._frameworks.torch import TORCH
from tftypes._types.compilers import run_while_compiling
from tftypes._types.machinery import TENSOR_VERDICTS, remember
from tftypes._types.tensors import Tensor

if TYPE_CHECKING:
    from typing_extensions import TypeIs
else:
    TypeIs = TypeGuard

FRAMEWORKS = (NUMPY, TORCH, JAX, TENSORFLOW)
NO_FRAMEWORK = Framework()

# A shape and a dtype alone would also let in specs, ragged tensors and sparse ones.
_DENSE_MARKS = ("__array__", "__dlpack__", "__array_namespace__", "__tf_tensor__")

_owners: dict[type, Framework] = {}


def framework_of(cls: type) -> Framework:
    """The framework whose tensor class this is, or `NO_FRAMEWORK`."""
    try:
        return _owners[cls]
    except (KeyError, TypeError):
        owner = next((framework for framework in FRAMEWORKS if framework.owns(cls)), NO_FRAMEWORK)
        remember(_owners, cls, owner)
        return owner


def is_tensor(value: object) -> TypeIs[Tensor]:
    """Whether the value is a dense tensor of any framework, as `isinstance(value, Tensor)` says."""
    if torch_internals.is_compiling():
        return torch_internals.traced_isinstance(value, Tensor) or _is_tensor_by_instance(value)
    return isinstance(value, Tensor)


def _is_tensor_by_instance(value: object) -> bool:
    """torch.compile answers `isinstance` from the class, which does not show a `shape` that only instances have."""
    return _instance_decides(type(value)) and hasattr(value, "shape") and hasattr(value, "dtype")


@run_while_compiling
def _instance_decides(cls: type) -> bool:
    return framework_of(cls) is NO_FRAMEWORK and _verdict_for_class(cls) is None


def judge_tensor(value: object) -> bool:
    """What `isinstance(value, Tensor)` asks when its cache has no answer."""
    cls = type(value)
    verdict = _verdict_for_class(cls)
    if verdict is not None:
        remember(TENSOR_VERDICTS, cls, verdict)
        return verdict
    return hasattr(value, "shape") and hasattr(value, "dtype") and framework_of(cls).is_dense(value)


def is_tensor_class(cls: type) -> bool:
    """Whether the class alone shows its instances to be tensors."""
    return framework_of(cls) is not NO_FRAMEWORK or bool(_verdict_for_class(cls))


def _verdict_for_class(cls: type) -> bool | None:
    """None where only the instance can tell."""
    framework = framework_of(cls)
    if framework is not NO_FRAMEWORK:
        return None if framework.decides_by_instance(cls) else True
    if type.__subclasscheck__(Tensor, cls):
        return True
    if issubclass(cls, type) or not any(getattr(cls, mark, None) for mark in _DENSE_MARKS):
        return False
    return (hasattr(cls, "shape") and hasattr(cls, "dtype")) or None


def is_bound_tensor_class(cls: type, framework: str, members: tuple[str, ...]) -> bool:
    """Whether the class is a tensor of the named framework that has these members."""
    return framework_of(cls).name == framework and all(hasattr(cls, member) for member in members)


def is_bound_tensor(value: object, framework: str, members: tuple[str, ...]) -> bool:
    """Whether the value is a tensor of the named framework that has these members."""
    return is_bound_tensor_class(type(value), framework, members) and is_tensor(value)


def is_symbolic_class(cls: type) -> bool:
    """Whether the class is one that a framework uses only while tracing."""
    return framework_of(cls).is_traced_class(cls)


def is_symbolic(tensor: object) -> bool:
    """Whether the tensor stands for values in a program being traced."""
    return framework_of(type(tensor)).is_traced(tensor)


def is_composite_tensor(value: object) -> bool:
    """Whether the value is sparse or ragged, though its class is the one that its framework uses for dense tensors."""
    return framework_of(type(value)).is_composite(value)


def shape_of(tensor: object) -> Sizes | None:
    """A tensor's sizes: None for one that is unknown while tracing, and for the whole where the rank is."""
    return framework_of(type(tensor)).shape(tensor)


def is_shape(value: Any) -> bool:
    """Whether the value is a framework's shape object, or a tuple or list of sizes."""
    if isinstance(value, tuple | list):
        return all(size is None or is_size(size) for size in value)
    return not isinstance(value, type) and hasattr(value, "rank") and hasattr(value, "as_list")


def is_size(value: object) -> bool:
    """Whether the value is an integer, or a tracer's symbol for one."""
    if isinstance(value, (int, loaded("numpy", "integer"), loaded("torch", "SymInt"))):
        return not isinstance(value, bool)
    return type(value).__name__ == "_DimExpr"  # What jax.export puts in a shape.
