"""`torch.nn.Module`."""

from collections.abc import Callable, Iterable

from tftypes._analysis.host import host
from tftypes._analysis.models.python.plain import nothing, unchanged
from tftypes._analysis.models.python.records import tuple_class
from tftypes._analysis.models.reading import flag, text
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.nn import hooks, members
from tftypes._analysis.models.torch.nn.members import Holder, invoke
from tftypes._analysis.models.torch.nn.operands import must_have_shape
from tftypes._analysis.models.torch.nn.parameters import PARAMETER_KINDS
from tftypes._analysis.models.torch.nn.views import View, as_dict, pairs_of
from tftypes._analysis.models.torch.objects import legacy_dtype
from tftypes._analysis.rules import dtypes
from tftypes._analysis.rules.suspicions import Running
from tftypes._analysis.values import (
    Dict,
    DType,
    DTypeObject,
    Either,
    Gap,
    Instance,
    List,
    Set,
    Tensor,
    Unknown,
    Value,
    record,
    touch,
)

NN = Names("torch.nn")
# In `__dict__`: the names of the weights that are computed from parameters, as by `weight_norm`.
DERIVED = "_derived_names_"
ADAPTS_STATE = "_has_loading_hook_"
COMPILED = "_was_compiled_"


def _view(which: str) -> property:
    def replace(module: Instance, new: Value) -> None:
        listing = list(pairs_of(new))
        if which == "modules":
            members.set_children(module, listing)
        else:
            View(module, which).clear()
            View(module, which).update(tuple(listing))

    return property(lambda module: View(module, which), replace)


def _hook_table(key: str) -> property:
    return property(lambda module: hooks.table(module, key), lambda module, new: members.put(module, key, new))


def _converter(dtype: str) -> Callable[[Value], Value]:
    return lambda self: _convert(self, lambda _: dtype)


def _idle_hook(self: Value, *arguments: Value, **keywords: Value) -> Value:
    return hooks.RemovableHandle()


def _loading_hook(self: Value, *arguments: Value, **keywords: Value) -> Value:
    members.put(self, ADAPTS_STATE, True)
    return hooks.RemovableHandle()


@NN()
class Module(Holder):
    _forward_, _framework_ = "forward", "torch"
    dump_patches = call_super_init = False
    _version = 1
    _compiled_call_impl = _is_full_backward_hook = None
    _modules, _parameters, _buffers = _view("modules"), _view("parameters"), _view("buffers")
    _forward_pre_hooks, _forward_hooks = _hook_table(hooks.BEFORE), _hook_table(hooks.AFTER)
    _backward_hooks = _backward_pre_hooks = _state_dict_hooks = _state_dict_pre_hooks = property(lambda self: Dict())
    _load_state_dict_pre_hooks = _load_state_dict_post_hooks = _forward_hooks_with_kwargs = _backward_hooks
    _forward_pre_hooks_with_kwargs = _forward_hooks_always_called = _backward_hooks

    cuda = cpu = ipu = xpu = mtia = to_empty = share_memory = _apply = _replicate_for_data_parallel = unchanged
    zero_grad = compile = _load_from_state_dict = _save_to_state_dict = set_extra_state = nothing
    register_backward_hook = register_full_backward_hook = register_full_backward_pre_hook = _idle_hook
    register_state_dict_pre_hook = register_state_dict_post_hook = _register_state_dict_hook = _idle_hook
    register_load_state_dict_post_hook = _loading_hook
    register_load_state_dict_pre_hook = _register_load_state_dict_pre_hook = _loading_hook

    def __init__(self, *args: Value, **kwargs: Value) -> None:
        self.training: Value = True

    def __call__(self, /, *args: Value, **kwargs: Value) -> Value:
        own = self.__dict__
        Running.layers += 1
        try:
            if hooks.BEFORE in own or hooks.AFTER in own:
                return hooks.call_with_hooks(self, args, kwargs)
            return host().call_method(self, "forward", *args, **kwargs)
        finally:
            Running.layers -= 1

    _call_impl = _wrapped_call_impl = __call__

    def forward(self, *input: Value, **keywords: Value) -> Value:
        host().throw(NotImplementedError, "the module has no forward")

    @property
    def _non_persistent_buffers_set(self) -> Value:
        kept = set(members.keys(members.buffers(self, persistent_only=True)))
        return Set(name for name in members.keys(members.buffers(self)) if isinstance(name, str) and name not in kept)

    def add_module(self, name: Value, module: Value) -> None:
        members.add_child(self, name, module)

    register_module = add_module

    def register_parameter(self, name: Value, param: Value) -> None:
        members.put(self, name, param)

    def register_buffer(self, name: Value, tensor: Value, persistent: Value = True) -> None:
        members.add_buffer(self, name, tensor, persistent)

    def register_forward_pre_hook(self, hook: Value, *, prepend: Value = False, with_kwargs: Value = False) -> Value:
        return hooks.register(self, hooks.BEFORE, hook, prepend, with_kwargs)

    def register_forward_hook(
        self, hook: Value, *, prepend: Value = False, with_kwargs: Value = False, always_call: Value = False
    ) -> Value:
        return hooks.register(self, hooks.AFTER, hook, prepend, with_kwargs)

    def get_submodule(self, target: Value) -> Value:
        found: Value = self
        for name in text(target).split(".") if target != "" else ():
            found = host().attribute(found, name)
        return found

    get_parameter = get_buffer = get_submodule

    def set_submodule(self, target: Value, module: Value, strict: Value = False) -> None:
        if not isinstance(target, str):
            return host().forget(self)
        path, _, name = target.rpartition(".")
        host().set_attribute(self.get_submodule(path), name, module)

    def named_children(self) -> Value:
        return members.distinct(members.children(self), set())

    def children(self) -> Value:
        return members.values(members.distinct(members.children(self), set()))

    def named_modules(self, memo: Value = None, prefix: Value = "", remove_duplicate: Value = True) -> Value:
        return members.descendants(self, prefix, {id(self)} if flag(remove_duplicate) else None)

    def modules(self, remove_duplicate: Value = True) -> Value:
        return members.values(self.named_modules(remove_duplicate=remove_duplicate))

    def _layers_(self) -> Iterable[Value]:
        return host().iterate(host().call_method(self, "named_modules"))

    def _weights_(self) -> Iterable[Value]:
        return host().iterate(host().call_method(self, "parameters"))

    def named_parameters(self, prefix: Value = "", recurse: Value = True, remove_duplicate: Value = True) -> Value:
        return members.named_tensors(self, members.parameters, prefix, flag(recurse), flag(remove_duplicate))

    def parameters(self, recurse: Value = True) -> Value:
        return members.values(self.named_parameters(recurse=recurse))

    def named_buffers(self, prefix: Value = "", recurse: Value = True, remove_duplicate: Value = True) -> Value:
        return members.named_tensors(self, members.buffers, prefix, flag(recurse), flag(remove_duplicate))

    def buffers(self, recurse: Value = True) -> Value:
        return members.values(self.named_buffers(recurse=recurse))

    def apply(self, fn: Value) -> Value:
        # A function that we cannot see is taken to initialise weights, as nearly all do.
        if not isinstance(fn, Unknown) or isinstance(fn, Either):
            for child, is_sure in list(members.possible_children(self)):
                if is_sure:
                    invoke(child, "apply", fn)
                else:
                    _perhaps_apply(child, fn)
            host().call(fn, self)
        return self

    def train(self, mode: Value = True) -> Value:
        self.training = mode
        for child, _ in list(members.possible_children(self)):
            if isinstance(child, Module):
                invoke(child, "train", mode)
            else:
                Module.train(child, mode)  # type: ignore[arg-type]
        return self

    def eval(self) -> Value:
        return invoke(self, "train", False)

    def requires_grad_(self, requires_grad: Value = True) -> Value:
        for _, _, weight in _tensors(self):
            if weight.kind in PARAMETER_KINDS:
                weight.store("requires_grad", requires_grad)
        return self

    def to(self, *args: Value, **kwargs: Value) -> Value:
        for _, _, weight in _tensors(self) if "memory_format" in kwargs else ():
            weight.overwrite()  # Its order in memory may change.
        for target in (*args[:2], kwargs.get("dtype"), kwargs.get("tensor")):
            if isinstance(target, (DTypeObject, Tensor)):
                return _convert(self, lambda _, dtype=target.dtype: dtype)  # type: ignore[misc]
            if isinstance(target, Unknown) and any(map(_may_give_dtype, members.options(target))):
                _convert(self, lambda old: dtypes.USUAL_FLOAT if old in ("float32", dtypes.USUAL_FLOAT) else None)
        return self

    def type(self, dst_type: Value) -> Value:
        dtype = legacy_dtype(dst_type)
        return _convert(self, lambda _: dtype, only_floats=False)

    float, double, half, bfloat16 = map(_converter, ("float32", "float64", "float16", "bfloat16"))

    def state_dict(
        self, *args: Value, destination: Value = None, prefix: Value = "", keep_vars: Value = False
    ) -> Value:
        def own(module: Instance) -> list[Value]:
            return [*members.parameters(module), *members.buffers(module, persistent_only=True)]

        listing = members.named_tensors(self, own, "", True, False)
        start = text(args[1] if len(args) > 1 else prefix)
        state = as_dict([entry if isinstance(entry, Gap) else _detached(start, *entry) for entry in listing])
        target = args[0] if args else destination
        if target is None:
            return state
        host().call_method(target, "update", state)
        return target

    def load_state_dict(self, state_dict: Value, strict: Value = True, assign: Value = False) -> Value:
        _must_fit(self, state_dict)
        for _, _, weight in _tensors(self):
            weight.overwrite()
        if assign is not False:
            _convert(self, lambda _: None)
        names = host().unknown("the keys of a loaded state", kind="str", free=True)
        result = tuple_class("_IncompatibleKeys", ("missing_keys", "unexpected_keys"))
        return record(result, [List(() if strict is True else [Gap(names)]) for _ in range(2)])

    def get_extra_state(self) -> Value:
        host().throw(RuntimeError, "the module has no extra state")

    def _get_name(self) -> Value:
        return host().attribute(host().class_of(self), "__name__")

    def extra_repr(self) -> Value:
        return host().unknown("the text of a module", kind="str")

    def __getattr__(self, name: Value) -> Value:
        """Subclasses that forward attributes call this first, to look among the members."""
        if not isinstance(name, str):
            return name.derived() if isinstance(name, Unknown) else host().unknown("a member whose name is not known")
        if name in self.__dict__:
            return self.__dict__[name]
        if name.startswith("__"):
            raise AttributeError(name)
        if self._lost_ is None:
            host().throw(AttributeError, name)
        return self._lost_


def _must_fit(root: Module, state: Value) -> None:
    """A state of known shapes is loaded only into weights of the same, unless some module adapts it."""
    if not isinstance(state, Dict):
        return
    for module in members.reachable(root):
        if ADAPTS_STATE in module.__dict__ or members.overrides(module, "_load_from_state_dict"):
            return
    for name, weight in Module.state_dict(root).items():
        if isinstance(weight, Tensor) and weight.shape:
            must_have_shape("load_state_dict", name, state.get(name), weight.shape)


def _perhaps_apply(child: Instance, function: Value) -> None:
    if isinstance(child, Module):
        host().either(lambda: None, lambda: invoke(child, "apply", function))


def _detached(prefix: str, name: Value, value: Value) -> Value:
    copy = value.like(value.shape) if isinstance(value, Tensor) else value
    return (prefix + name if isinstance(name, str) else name, copy)


def _may_give_dtype(value: Value) -> bool:
    return value.kind in (None, "tensor") if isinstance(value, Unknown) else isinstance(value, (DTypeObject, Tensor))


def _tensors(root: Instance) -> list[tuple[Instance, Value, Tensor]]:
    """Each parameter and buffer that is or may be below, with its module and its name."""
    found = []
    for module in members.reachable(root):
        listing = [*members.parameters(module), *members.buffers(module)]
        for name, value in zip(members.keys(listing), members.values(listing), strict=True):
            found += [(module, name, one) for one in members.options(value) if isinstance(one, Tensor)]
    return found


def _convert(root: Instance, change: Callable[[DType], DType], only_floats: bool = True) -> Value:
    """Parameters change in place, and buffers are replaced."""
    for module, name, weight in _tensors(root):
        kind = dtypes.kind(weight.dtype)
        if only_floats and kind in ("int", "bool"):
            continue
        dtype = change(weight.dtype) if kind == "float" or not only_floats else None
        if dtype == weight.dtype:
            continue
        if weight.kind in PARAMETER_KINDS or module.__dict__.get(name) is not weight:
            weight.become(weight.shape, dtype)
        else:
            touch(module)
            module.__dict__[name] = copy = Tensor(weight.shape, dtype, "torch")
            copy.attributes, copy.cause = weight.attributes, weight.cause
    for module in members.reachable(root):
        for name in module.__dict__.get(DERIVED, ()) if isinstance(module.__dict__.get(DERIVED), tuple) else ():
            if isinstance(derived := module.__dict__.get(name), Tensor):
                derived.become(derived.shape, change(derived.dtype))
    return root
