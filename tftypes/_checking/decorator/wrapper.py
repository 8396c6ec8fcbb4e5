"""Writes the function that stands in for a checked one. It has the same parameters, so Python does the binding."""

import functools
import inspect
import re
from collections.abc import Callable
from types import FunctionType
from typing import Any

from tftypes._checking.decorator import streams
from tftypes._checking.decorator.call import Call
from tftypes._checking.generated import callers
from tftypes._checking.generated.source import PREFIX, define
from tftypes._checking.generated.takeover import passed_on
from tftypes._frameworks import torch_internals
from tftypes._types.compilers import hidden_from_autograph

# `$` marks our own names, which must not meet the user's parameters. AutoGraph rewrites the wrapper and through it
# the function, so the wrapper stays short.
_PLAIN = """\
def checked_function({parameters}):
    $in_one_go
    if $torch.is_compiling():
        $sizes = $call.traced_enter({values})
        $traced_watch
        $result = $function({arguments})
        return $call.traced_leave($sizes, $result)
    $sizes = $call.share({values})
    $watch
    return $call.finish($sizes, $function({arguments}))
"""
_SHARING_SIZES = """\
def checked_function({parameters}):
    $in_one_go
    $sizes = $share({values})
    $watch
    $callers.push($call.name, $call.body, $sizes)
    try:
        $result = $function({arguments})
    finally:
        $callers.pop()
    return $call.finish($sizes, $result)
"""
_GENERATOR = """\
def checked_function({parameters}):
    $sizes = $share({values})
    $watch
    return (yield from $call.flow($sizes).relay($function({arguments})))
"""
_COROUTINE = """\
async def checked_function({parameters}):
    $sizes = $call.fast_enter({values})
    $result = await $function({arguments})
    return $call.fast_leave($sizes, $result)
"""
_COROUTINE_SHARING_SIZES = """\
async def checked_function({parameters}):
    $sizes = $call.share({values})
    $watch
    return $call.finish($sizes, await $call.flow($sizes).awaited($function({arguments})))
"""
_ASYNC_GENERATOR = """\
async def checked_function({parameters}):
    $sizes = $call.share({values})
    $watch
    $flow = $call.flow($sizes)
    $inner = $streams.CheckedAsyncGenerator($function({arguments}), $flow)
    try:
        $step = $inner.start_as_inner()
        while True:
            try:
                $value = await $step
            except StopAsyncIteration:
                return
            try:
                $sent = yield $value
            except GeneratorExit:
                raise
            except BaseException as $error:
                $step = $inner.athrow($error)
            else:
                $step = $inner.asend($sent)
    finally:
        await $inner.aclose()
"""
_SHARE = "($call.general_share if $torch.is_compiling() else $call.share)"
_HAS_RUN = "not $torch.is_compiling() and ($run := $call.run) is not None"
_IN_ONE_GO = f"if {_HAS_RUN}:\n        return $run({{arguments}})"
_WATCH = "[{values}] = $call.watch($sizes, {values})"
# Code generated for torch.compile, whose sizes are a tuple, takes no iterator.
_TRACED_WATCH = f"if $sizes.__class__ is not $tuple: {_WATCH}"
_BINDER = """\
def checked_function({parameters}):
    return ({values})
"""
_COMPILER_MARKS = ("_torchdynamo", "get_compiler_config")


def wrap(function: Callable[..., Any], call: Call) -> FunctionType:
    """The checked function."""
    signature = call.function.signature
    namespace = {"call": call, "function": function, "torch": torch_internals, "callers": callers, "streams": streams}
    namespace["tuple"] = tuple
    is_watching = bool(signature.parameters) and call.may_take_iterators
    is_direct = isinstance(function, FunctionType) and not {"__wrapped__", "__signature__"} & vars(function).keys()
    template = _template(function, call, is_watching).replace("$share", _SHARE)
    is_own = is_direct and function is call.function.function and "$in_one_go" in template
    template = _filled(template, "$in_one_go", _IN_ONE_GO if is_own else "")
    template = _filled(template, "$traced_watch", _TRACED_WATCH if is_watching else "")
    template = _filled(template, "$watch", _WATCH if is_watching else "")
    if is_direct:
        wrapper = _define(template, signature, call.name, namespace)
    else:
        # Another decorator stands between, and may take other arguments than the function that it names.
        namespace["binder"] = _Binder(_define(_BINDER, signature, call.name, {}), call)
        template = re.sub(r"\$sizes = (.*)\(\{values\}\)", r"$sizes = $binder.enter(\1, args, kwargs)", template)
        template = template.replace("$call.watch($sizes, {values})", "$binder.watch($sizes, args, kwargs)")
        wrapper = _define(template, inspect.signature(lambda *args, **kwargs: None), call.name, namespace)
    if is_own:
        call.wrapper = wrapper
    vars(wrapper).update(_attributes_to_keep(function))
    functools.update_wrapper(wrapper, function, updated=())
    return wrapper


def _filled(template: str, slot: str, code: str) -> str:
    """The template with this code in the slot, or without that line."""
    return template.replace(slot, code) if code else re.sub(f" +{re.escape(slot)}\n", "", template)


def _attributes_to_keep(function: Callable[..., Any]) -> dict[str, Any]:
    """A function's own attributes, or an object's methods, such as `lower` of `jax.jit` and `cache_clear`."""
    if isinstance(function, FunctionType):
        # With the marks of torch.compile, it would take the wrapper for the function beneath and skip the checks.
        return {name: value for name, value in vars(function).items() if not name.startswith(_COMPILER_MARKS)}
    members = {name: getattr(function, name, None) for name in dir(function) if not name.startswith("_")}
    return {name: member for name, member in members.items() if callable(member)}


def is_wrapper(function: object) -> bool:
    """Whether `wrap` made this function."""
    return isinstance(function, FunctionType) and f"{PREFIX}call" in function.__globals__


def call_of(function: Any) -> Call:
    """The checks behind a function that `wrap` made."""
    call: Call = function.__globals__[f"{PREFIX}call"]
    return call


def _template(function: Callable[..., Any], call: Call, is_watching: bool) -> str:
    if inspect.isgeneratorfunction(function):
        return _GENERATOR
    if inspect.isasyncgenfunction(function):
        return _ASYNC_GENERATOR
    if inspect.iscoroutinefunction(function):
        return _COROUTINE if call.body is None and not is_watching else _COROUTINE_SHARING_SIZES
    return _PLAIN if call.body is None else _SHARING_SIZES


def _define(template: str, signature: inspect.Signature, label: str, names: dict[str, Any]) -> FunctionType:
    parameters = list(signature.parameters.values())
    with_defaults = [one for one in parameters if one.default is not one.empty]
    bare = [
        one.replace(annotation=one.empty, default=one.empty if one.default is one.empty else None) for one in parameters
    ]
    source = template.replace("$", PREFIX).format(
        parameters=str(inspect.Signature(bare))[1:-1],
        values="".join(f"{one.name}, " for one in parameters),
        arguments=", ".join(passed_on(one, one.name) for one in parameters),
    )
    # AutoGraph reaches the function only through the steps, so the source that it reads never takes the other way.
    shown = source.replace(_HAS_RUN.replace("$", PREFIX), "False")
    function = define(source, label, {PREFIX + name: value for name, value in names.items()}, shown)
    function.__defaults__ = tuple(one.default for one in with_defaults if one.kind is not one.KEYWORD_ONLY) or None
    function.__kwdefaults__ = {one.name: one.default for one in with_defaults if one.kind is one.KEYWORD_ONLY} or None
    return function


class _Binder:
    """Checks arguments against the signature beneath another decorator."""

    def __init__(self, bind: Callable[..., tuple[Any, ...]], call: Call) -> None:
        self._bind = bind
        self._call = call
        self._has_warned = False

    @hidden_from_autograph
    def enter(self, enter: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            values = self._bind(*args, **kwargs)
        except TypeError:
            if not self._has_warned:
                self._has_warned = True
                self._call.function.warn(
                    "the arguments do not match its parameters; put @checked beneath other decorators"
                )
            return None
        return enter(*values)

    @hidden_from_autograph
    def watch(self, sizes: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
        if sizes is None or not (self._call.plan and self._call.plan.lazy):
            return args, kwargs
        values = self._bind(*args, **kwargs)
        stand_ins: dict[int, Any] = {}
        for old, new in zip(values, self._call.watch(sizes, *values), strict=True):
            if old is not new:
                stand_ins |= dict(zip(map(id, _spread(old)), _spread(new), strict=True))
        by_name = {name: stand_ins.get(id(one), one) for name, one in kwargs.items()}
        return tuple([stand_ins.get(id(one), one) for one in args]), by_name


def _spread(value: Any) -> Any:
    """The arguments that a parameter received: several for a starred one."""
    return value.values() if type(value) is dict else value if type(value) is tuple else [value]
