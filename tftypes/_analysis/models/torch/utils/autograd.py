"""`torch.autograd`, `torch.vmap` and `torch.func`."""

from collections.abc import Callable

from tftypes._analysis.host import host
from tftypes._analysis.models.python.plain import nothing
from tftypes._analysis.models.reading import flag, integer, sequence
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.common import tensor
from tftypes._analysis.models.torch.utils import modes  # noqa: F401  # Its contexts stand under `torch.autograd` too.
from tftypes._analysis.models.torch.utils.trees import mapped
from tftypes._analysis.shapes import UNKNOWN, Clash, agree, has_rank, locate, replaced, size_at, tidy
from tftypes._analysis.values import MISSING, ClassMethod, Dict, Instance, Native, Tensor, Unknown, Value
from tftypes._sizes import Dim

_AUTOGRAD = Names("torch.autograd", "torch.autograd.function")
_FUNC = Names("torch.func")


@_AUTOGRAD()
class FunctionCtx(Instance):
    mark_dirty = mark_non_differentiable = set_materialize_grads = save_for_forward = nothing

    def __init__(self) -> None:
        self.needs_input_grad = host().unknown("which inputs need gradients")

    def save_for_backward(self, *tensors: Value) -> None:
        self.saved_tensors = tensors


def _apply(cls: Value, /, *args: Value, **kwargs: Value) -> Value:
    current, context = host(), FunctionCtx()
    if not any("setup_context" in one.members for one in cls.mro if one.path is None):
        return current.call_method(cls, "forward", context, *args, **kwargs)
    return current.call_method(cls, "forward", *args, **kwargs)


@_AUTOGRAD("Function InplaceFunction")
class Function(FunctionCtx):
    apply = ClassMethod(Native(_apply, "Function.__call__"))
    generate_vmap_rule = False


_AUTOGRAD.set("once_differentiable", lambda fn: fn)
_AUTOGRAD.set("backward", nothing)


def _variable(data: Value = None, requires_grad: Value = False, **settings: Value) -> Tensor:
    x = tensor(data)
    return Tensor(x.shape, x.dtype, "torch", x.values, view_of=x)


# Not a class of its own here, since every tensor is an instance of it.
Names("torch.autograd").set("Variable", _variable)


def _like(value: Value) -> Value:
    if isinstance(value, Tensor):
        return value.like(value.shape)
    return value.derived("tensor") if isinstance(value, Unknown) else value


@Names("torch.autograd")("grad")
def gradients(
    outputs: Value,
    inputs: Value,
    grad_outputs: Value = None,
    retain_graph: Value = None,
    create_graph: Value = False,
    only_inputs: Value = True,
    allow_unused: Value = None,
    is_grads_batched: Value = False,
    materialize_grads: Value = False,
) -> Value:
    current = host()
    has_several = isinstance(outputs, Tensor) and any(isinstance(n, int) and n > 1 for n in outputs.shape)
    if grad_outputs is None and has_several:
        raise Clash(f"without grad_outputs the output must be a scalar, but it is {outputs}")

    def gradient(x: Value) -> Value:
        found = _like(x)
        if isinstance(x, Tensor) and flag(is_grads_batched):
            found = x.like((None, *x.shape))
        return found if allow_unused in (None, False) or materialize_grads is True else current.join(found, None)

    if isinstance(inputs, (Dict, Unknown)):
        return mapped(gradient, inputs) if isinstance(inputs, Dict) else inputs.derived()
    return mapped(gradient, (inputs,) if isinstance(inputs, Tensor) else tuple(current.iterate(inputs)))


def _transformed(function: Callable[..., Value], name: str) -> Native:
    return Native(function, f"{name}.__call__")


@Names("torch", "torch.func")()
def vmap(
    func: Value, in_dims: Value = 0, out_dims: Value = 0, randomness: Value = "error", *, chunk_size: Value = None
) -> Value:
    def batched(*args: Value, **kwargs: Value) -> Value:
        count: Dim = None

        def one_sample(x: Value, axis: Value) -> Value:
            nonlocal count
            if axis is None or not isinstance(x, Tensor):
                return x if axis is None or not isinstance(x, Unknown) else x.derived(x.kind)
            if not has_rank(x.shape) and len(x.shape) == 1:
                return x.like(UNKNOWN)
            place = locate(x.shape, integer(axis))
            count = agree(count, size_at(x.shape, place), "vmap maps over axes of different sizes")
            return x.like(replaced(x.shape, place))

        def all_samples(y: Value, axis: Value) -> Value:
            if axis is None or not isinstance(y, Tensor):
                return y if axis is None else _like(y)
            place = locate(y.shape, integer(axis), 1)
            return y.like(tidy((*y.shape[:place], count, *y.shape[place:])))

        result = host().call(func, *mapped(one_sample, args, in_dims), **kwargs)
        is_single = isinstance(out_dims, tuple) and len(out_dims) == 1 and isinstance(result, Tensor)
        return mapped(all_samples, result, out_dims[0] if is_single else out_dims)

    return _transformed(batched, "vmap")


def _chosen(args: tuple[Value, ...], argnums: Value) -> Value:
    given = sequence(args)
    return tuple(given[integer(at)] for at in argnums) if isinstance(argnums, tuple) else given[integer(argnums)]


def _run(func: Value, args: tuple[Value, ...], kwargs: dict[str, Value], has_aux: Value) -> tuple[Value, Value]:
    result = host().call(func, *args, **kwargs)
    return (host().item(result, 0), host().item(result, 1)) if flag(has_aux) else (result, MISSING)


def _add_gradient(name: str) -> None:
    @_FUNC(name)
    def transform(func: Value, argnums: Value = 0, has_aux: Value = False) -> Value:
        def differentiated(*args: Value, **kwargs: Value) -> Value:
            value, extra = _run(func, args, kwargs, has_aux)
            if isinstance(value, Tensor) and value.shape and has_rank(value.shape):
                raise Clash(f"{name} takes a function that gives a scalar, but it gives {value}")
            found = mapped(_like, _chosen(args, argnums))
            if name == "grad":
                return found if extra is MISSING else (found, extra)
            return found, value if extra is MISSING else (value, extra)

        return _transformed(differentiated, name)


_add_gradient("grad")
_add_gradient("grad_and_value")


def _jacobian(outputs: Value, inputs: Value) -> Value:
    def block(y: Value, x: Value) -> Value:
        a, b = tensor(y), tensor(x)
        return Tensor(tidy((*a.shape, *b.shape)), a.dtype if a.dtype == b.dtype else None, "torch")

    return mapped(lambda y: y.derived() if isinstance(y, Unknown) else mapped(lambda x: block(y, x), inputs), outputs)


@_FUNC("jacrev jacfwd")
def jacrev(func: Value, argnums: Value = 0, has_aux: Value = False, **settings: Value) -> Value:
    def differentiated(*args: Value) -> Value:
        value, extra = _run(func, args, {}, has_aux)
        found = _jacobian(value, _chosen(args, argnums))
        return found if extra is MISSING else (found, extra)

    return _transformed(differentiated, "jacrev")


@_FUNC()
def hessian(func: Value, argnums: Value = 0) -> Value:
    return jacrev(jacrev(func, argnums), argnums)


@_FUNC()
def vjp(func: Value, *primals: Value, has_aux: Value = False) -> Value:
    value, extra = _run(func, primals, {}, has_aux)
    pull_back = _transformed(lambda *cotangents, **settings: mapped(_like, primals), "vjp")
    return (value, pull_back) if extra is MISSING else (value, pull_back, extra)


@_FUNC()
def jvp(func: Value, primals: Value, tangents: Value, *, strict: Value = False, has_aux: Value = False) -> Value:
    value, extra = _run(func, tuple(sequence(primals)), {}, has_aux)
    return (value, mapped(_like, value), *([] if extra is MISSING else [extra]))


_FUNC.set("functionalize", lambda func, remove="mutations": func)


@Names("torch.func", "torch.nn.utils.stateless")()
def functional_call(
    module: Value, parameter_and_buffer_dicts: Value, args: Value = None, kwargs: Value = None, **settings: Value
) -> Value:
    current, given = host(), parameter_and_buffer_dicts
    swapped = []
    for weights in given if isinstance(given, (tuple, list)) else (given,):
        for path, weight in weights.items() if isinstance(weights, Dict) else ():
            if isinstance(weight, Tensor):
                prefix, _, name = path.rpartition(".")
                owner = current.call_method(module, "get_submodule", prefix)
                if isinstance(owner, Instance) and name in owner.__dict__:
                    swapped.append((owner, name, owner.__dict__[name]))
                    setattr(owner, name, weight)
    arguments = args if isinstance(args, tuple) else () if args is None else (args,)
    try:
        return current.call(module, *arguments, **(kwargs if isinstance(kwargs, dict) else {}))
    finally:
        for owner, name, old in reversed(swapped):
            setattr(owner, name, old)


def _add_derivative(name: str, order: int) -> None:
    @Names("torch.autograd.functional")(name)
    def derivative(func: Value, inputs: Value, *settings: Value, **named: Value) -> Value:
        found = host().call(func, *(inputs if isinstance(inputs, tuple) else (inputs,)))
        if order == 2 and isinstance(found, Tensor):
            found = found.like(())
        for _ in range(order):
            found = _jacobian(found, inputs)
        return found


_add_derivative("jacobian", 1)
_add_derivative("hessian", 2)
