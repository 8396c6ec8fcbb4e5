"""`torch.nn.utils`: reparametrised weights, and the like."""

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import integer, text
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.common import tensor
from tftypes._analysis.models.torch.nn import members
from tftypes._analysis.models.torch.nn.containers import ModuleDict, ModuleList
from tftypes._analysis.models.torch.nn.layers.defining import layer
from tftypes._analysis.models.torch.nn.module import DERIVED, Module
from tftypes._analysis.models.torch.nn.operands import made
from tftypes._analysis.models.torch.nn.parameters import parameter
from tftypes._analysis.models.torch.nn.views import remove
from tftypes._analysis.rules import layout, total
from tftypes._analysis.shapes import UNKNOWN, Shape, element_count, has_rank, locate
from tftypes._analysis.values import Gap, Tensor, Value

_UTILS = Names("torch.nn.utils", "torch.nn.utils.clip_grad", "torch.nn.utils.convert_parameters")
_PARAMETRIZE = Names("torch.nn.utils.parametrize")
_READY_MADE = Names("torch.nn.utils.parametrizations")
_LIST = layer("ParametrizationList", None, None, ModuleList)
_BUILT_IN = layer("_Parametrization", None, lambda self, weight, *more: weight)


def _derive(module: Value, name: Value) -> Tensor | None:
    """Make a parameter a tensor that is computed from others, and give what it was."""
    weight = module.__dict__.get(name) if isinstance(module, Module) and isinstance(name, str) else None
    if not isinstance(weight, Tensor):
        return None
    members.put(module, name, weight.like(weight.shape))
    derived = module.__dict__.get(DERIVED, ())
    members.put(module, DERIVED, (*derived, name) if isinstance(derived, tuple) else (name,))
    return weight


def _restore(module: Value, name: Value, *suffixes: str) -> Value:
    if isinstance(module, Module) and isinstance(weight := module.__dict__.get(text(name)), Tensor):
        for suffix in ("", *suffixes):
            remove(module, name + suffix)
        members.put(module, name, parameter(weight.shape, weight.dtype))
    return module


def _norms(weight: Tensor, dim: Value) -> Tensor:
    """One for each place along an axis."""
    shape: Shape = UNKNOWN
    if dim is None or dim == -1:
        shape = ()
    elif has_rank(weight.shape) and isinstance(dim, int):
        shape = layout.only_axis(weight.shape, locate(weight.shape, dim))
    return parameter(shape, weight.dtype)


def _singular_vectors(module: Module, weight: Tensor, dim: Value) -> tuple[Tensor, Tensor]:
    if not has_rank(weight.shape):
        return weight.like((None,)), weight.like((None,))
    place = locate(weight.shape, int(module.__dict__.get("transposed") is True) if dim is None else integer(dim))
    others = element_count((*weight.shape[:place], *weight.shape[place + 1 :]))
    return weight.like((weight.shape[place],)), weight.like((others,))


@_UTILS()
def weight_norm(module: Value, name: Value = "weight", dim: Value = 0) -> Value:
    if weight := _derive(module, name):
        members.put(module, f"{name}_g", _norms(weight, dim))
        members.put(module, f"{name}_v", parameter(weight.shape, weight.dtype))
    return module


@_UTILS()
def spectral_norm(
    module: Value, name: Value = "weight", n_power_iterations: Value = 1, eps: Value = 1e-12, dim: Value = None
) -> Value:
    if weight := _derive(module, name):
        members.put(module, f"{name}_orig", weight)
        for suffix, vector in zip("uv", _singular_vectors(module, weight, dim), strict=True):
            members.add_buffer(module, f"{name}_{suffix}", vector)
    return module


_UTILS.set("remove_weight_norm", lambda module, name="weight": _restore(module, name, "_g", "_v"))
_UTILS.set("remove_spectral_norm", lambda module, name="weight": _restore(module, name, "_orig", "_u", "_v"))


def _parametrize(module: Value, name: Value, step: Value) -> Value:
    """The list of steps for that weight, with this one added. None if the module is not known."""
    if not isinstance(module, Module) or not isinstance(name, str):
        return None
    if not isinstance(lists := module.__dict__.get("parametrizations"), ModuleDict):
        members.put(module, "parametrizations", lists := ModuleDict())
    if name not in lists.__dict__:
        steps = _LIST()
        steps.original = _derive(module, name) or host().unknown("a weight that is not known", kind="tensor")
        members.add_child(lists, name, steps)
    members.append_children(lists.__dict__[name], [step])
    return lists.__dict__[name]


@_PARAMETRIZE()
def register_parametrization(
    module: Value, tensor_name: Value, parametrization: Value, *, unsafe: Value = False
) -> Value:
    steps = _parametrize(module, tensor_name, parametrization)
    if steps is not None:
        host().call(parametrization, host().attribute(module, tensor_name))  # As torch does, to check its shape.
    if steps is not None and (unsafe is not False or host().has_attribute(parametrization, "right_inverse")):
        # What is stored may be any number of tensors, and an unsafe step may change the shape.
        steps.original = host().unknown("what a parametrization stores", kind="tensor")
        members.open_up(steps, steps.original)
        if unsafe is not False:
            members.put(module, tensor_name, steps.original.derived("tensor"))
    return module


@_PARAMETRIZE()
def is_parametrized(module: Value, tensor_name: Value = None) -> Value:
    lists = host().attribute(module, "parametrizations", None)
    if not isinstance(lists, ModuleDict):
        return False if lists is None else lists.derived("bool")
    return tensor_name is None or text(tensor_name) in lists.__dict__


@_PARAMETRIZE()
def remove_parametrizations(module: Value, tensor_name: Value, leave_parametrized: Value = True) -> Value:
    if isinstance(module, Module) and isinstance(lists := module.__dict__.get("parametrizations"), ModuleDict):
        remove(lists, tensor_name)
        if not members.children(lists):
            remove(module, "parametrizations")
    return _restore(module, tensor_name)


@_READY_MADE("weight_norm")
def _weight_norm(module: Value, name: Value = "weight", dim: Value = 0) -> Value:
    steps = _parametrize(module, name, _BUILT_IN())
    if steps is not None and isinstance(weight := steps.__dict__.get("original"), Tensor):
        remove(steps, "original")
        steps.original0, steps.original1 = _norms(weight, dim), weight
    return module


@_READY_MADE("spectral_norm")
def _spectral_norm(
    module: Value, name: Value = "weight", n_power_iterations: Value = 1, eps: Value = 1e-12, dim: Value = None
) -> Value:
    steps = _parametrize(module, name, step := _BUILT_IN())
    if steps is not None and isinstance(weight := steps.__dict__.get("original"), Tensor) and len(weight.shape) > 1:
        for key, vector in zip(("_u", "_v"), _singular_vectors(module, weight, dim), strict=True):
            members.add_buffer(step, key, vector)
    return module


@_READY_MADE()
def orthogonal(module: Value, name: Value = "weight", orthogonal_map: Value = None, **settings: Value) -> Value:
    steps = _parametrize(module, name, step := _BUILT_IN())
    if steps is not None and host().truth(settings.get("use_trivialization", True)):
        members.add_buffer(step, "base", made(UNKNOWN, None))
    return module


@_UTILS("clip_grad_norm_ clip_grad_norm")
def clip_grad_norm_(parameters: Value, max_norm: Value, *arguments: Value, **keywords: Value) -> Tensor:
    return made((), None)


@_UTILS()
def get_total_norm(tensors: Value, *arguments: Value, **keywords: Value) -> Tensor:
    return made((), None)


@_UTILS()
def parameters_to_vector(parameters: Value) -> Tensor:
    parts = list(host().iterate(parameters))
    kinds = {tensor(part).dtype for part in parts}
    count = total(None if type(part) is Gap else element_count(tensor(part).shape) for part in parts)
    return made((count,), kinds.pop() if len(kinds) == 1 else None)


_UTILS.set("clip_grad_value_ clip_grads_with_norm_ vector_to_parameters", lambda *arguments, **keywords: None)
_UTILS.set(
    "convert_conv2d_weight_memory_format convert_conv3d_weight_memory_format", lambda module, memory_format: module
)
_UTILS.set("skip_init", lambda module_cls, *args, **kwargs: host().call(module_cls, *args, **kwargs))
