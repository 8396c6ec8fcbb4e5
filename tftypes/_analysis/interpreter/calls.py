"""Calling the functions of the checked code, and whatever else can be called."""

import ast

from tftypes._analysis.interpreter.attributes import member
from tftypes._analysis.interpreter.budgets import Budgets
from tftypes._analysis.interpreter.failures import is_layer
from tftypes._analysis.interpreter.frames import DEAD, MORE, RETURN, Code, Frame, Scope, Signal
from tftypes._analysis.interpreter.machine import MAX_DEPTH
from tftypes._analysis.models.classes import as_value
from tftypes._analysis.program.sources import docstring_of
from tftypes._analysis.values import (
    MISSING,
    Bound,
    Class,
    Dict,
    Either,
    Function,
    Gap,
    Instance,
    Native,
    Parameter,
    Raised,
    StaticMethod,
    Unknown,
    Value,
)
from tftypes._analysis.values.containers import any_item
from tftypes._analysis.values.heap import HEAP

_set = object.__setattr__


class Calls(Budgets):
    # What `contracts` provides.

    def signature_of(self, code: Code) -> Value:
        return None

    def call_declared(
        self, function: Function, names: dict[str, Value], arguments: tuple[Value, ...], keywords: dict[str, Value]
    ) -> Value:
        raise NotImplementedError

    def with_fields_checked(self, made: Value) -> Value:
        return made

    def call(self, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
        return self.invoke(function, arguments, keywords)

    def call_method(self, receiver: Value, name: str, /, *arguments: Value, **keywords: Value) -> Value:
        if isinstance(receiver, Instance) and (cls := receiver._cls_) and name not in receiver.__dict__:
            method = member(cls, name)
            if type(method) is Function:
                return self._call_function(method, (receiver, *arguments), keywords)
            if type(method) is Native and method.binds:
                return self.call_native(method, (receiver, *arguments), keywords)
        return self.invoke(self.attribute(receiver, name), arguments, keywords)

    def invoke(self, function: Value, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        kind = type(function)
        if kind is Bound:
            arguments, function = (function.receiver, *arguments), function.function
            kind = type(function)
        if kind is Native:
            return self.call_native(function, arguments, keywords)
        if kind is Function:
            return self._call_function(function, arguments, keywords)
        if kind is Class:
            hook = MISSING if function.metaclass is None else member(function.metaclass, "__call__")
            if hook is not MISSING:
                return self.invoke(hook, (function, *arguments), keywords)
            made = self.instantiate(function, arguments, keywords)
            return self.with_fields_checked(made) if function.members.get("__annotations__") else made
        if kind is Either:
            return self.each_option(function, lambda option: self.invoke(option, arguments, keywords))
        if isinstance(function, Unknown):
            return self.call_unknown(function, arguments, keywords)
        if kind is Bound or kind is StaticMethod or kind is type:
            inner = function.__func__ if kind is StaticMethod else as_value(function)
            return self.invoke(Unknown() if isinstance(inner, type) else inner, arguments, keywords)
        return self._call_object(function, arguments, keywords)

    def _call_object(self, target: Value, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        cls = target._cls_ if isinstance(target, Instance) else None
        method = member(cls, "__call__") if cls and not cls.lost else self.special(target, "__call__")
        if type(method) is Native and method.binds and cls and not self.watch_layer:
            self.trail = hash((self.trail, id(target) if target._forward_ else _mark_of(target)))
            return self.call_native(method, (target, *arguments), keywords)
        if method is MISSING:
            if isinstance(target, Instance) and target._lost_:
                return self.call_unknown(target._lost_, arguments, keywords)
            self.throw(TypeError, "the object is not callable")
        bound = self.bind(method, target, self.class_of(target))
        if isinstance(target, Instance):
            self.trail = hash((self.trail, _mark_of(target)))
            if self.watch_layer and is_layer(target):
                return self.watch_layer(target, lambda: self.invoke(bound, arguments, keywords))
        return self.invoke(bound, arguments, keywords)

    def make_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Function:
        frame, spec = self.frame, node.args
        code = self.codes.get(node)
        if code is None:
            code = self.codes[node] = Code(node, frame.module)
        defaults = {}
        if spec.defaults:
            defaults = dict(zip(code.positional[-len(spec.defaults) :], map(self.evaluate, spec.defaults), strict=True))
        for parameter, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True):
            if default is not None:
                defaults[parameter.arg] = self.evaluate(default)
        function: Function = Function()
        _set(function, "_code_", code)
        _set(function, "_defaults_", defaults)
        _set(function, "_scope_", frame.scope.closure)
        name, doc = getattr(node, "name", "<lambda>"), docstring_of(node)
        function.__dict__.update(__name__=name, __qualname__=name, __module__=frame.module.name, __doc__=doc)
        return function

    def _call_function(
        self, function: Function, arguments: tuple[Value, ...], keywords: dict[str, Value], contract: Value = None
    ) -> Value:
        code: Code = function._code_
        caller = self.frame
        if caller.depth > MAX_DEPTH or (len(HEAP.moments) > 1 and self.recurs_blindly(function, arguments)):
            return self.call_unknown(self.stranger("a recursion of unknown depth"), arguments, keywords)
        if code.simple and not keywords and len(arguments) == len(code.positional) and Gap not in map(type, arguments):
            names = dict(zip(code.positional, arguments, strict=True))
        else:
            names = self._bound_parameters(function, arguments, keywords)
        frame = Frame(Scope(names, function._scope_), code.module, caller, code)
        frame.arguments = arguments or tuple(keywords.values())
        if code.signature is not None and self.signature_of(code):
            if contract is None:
                return self.call_declared(function, names, arguments, keywords)
            contract.open(frame)
        node = frame.node = code.node
        if code.is_generator is None:
            code.is_generator = code.module.source.may_yield(node) and _yields(node)
        self.reached[node] = True
        if isinstance(node, ast.AsyncFunctionDef):
            return self.call_unknown(self.stranger("a coroutine"), arguments, keywords)
        if code.is_generator and not isinstance(node, ast.Lambda):
            return self.start_generator(frame, node.body)
        return self.run_if_worthwhile(function, frame, keywords)

    def run_frame(self, frame: Frame) -> Value:
        assert frame.code is not None
        caller, doubt, body = self.frame, self.doubt, frame.code.node.body
        self.frame = frame
        try:
            if not isinstance(body, list):
                self.steps += 1
                return self.evaluate(body)
            try:
                signal = self.run_block(body)
            except Raised:
                if not frame.exits:
                    raise
                self.frame, signal = frame, DEAD
                self.may_raise()
            return frame.result if signal is RETURN and not frame.exits else self.finish(signal)
        finally:
            self.frame, self.doubt = caller, doubt

    def finish(self, signal: Signal) -> Value:
        """The result of the present call, over all the paths that return."""
        if signal is None:
            self.frame.result, signal = None, RETURN
        if self.rejoin(RETURN, signal, 0) is not None:
            return self.unknown("a call that never returns")
        return self.frame.result

    def _bound_parameters(
        self, function: Function, arguments: tuple[Value, ...], keywords: dict[str, Value]
    ) -> dict[str, Value]:
        code: Code = function._code_
        spec, positional = code.node.args, code.positional
        unsure: Value = MISSING
        extra = arguments[len(positional) :]
        gap = next((at for at, one in enumerate(arguments[: len(positional)]) if type(one) is Gap), None)
        if gap is not None:
            unsure = any_item(arguments[gap:], self.join)
            arguments, extra = arguments[:gap], (Gap(unsure),)
        names = dict(zip(positional, arguments, strict=False))
        if spec.vararg:
            names[spec.vararg.arg] = extra
        elif any(type(one) is not Gap for one in extra):
            self.throw(TypeError, "too many arguments")
        rest, more = {}, keywords.get(MORE)
        for name, value in keywords.items():
            if name in code.keywords:
                if name in names:
                    self.throw(TypeError, f"two values for {name}")
                names[name] = value
            elif name != MORE:
                rest[name] = value
        if spec.kwarg:
            names[spec.kwarg.arg] = Dict(rest, more)
        elif rest:
            self.throw(TypeError, f"an unexpected keyword, {next(iter(rest))}")
        defaults = function._defaults_
        for name in (*positional[len(arguments) :], *[one.arg for one in spec.kwonlyargs]):
            if name not in names:
                if more is not None:
                    names[name] = more.derived()
                elif unsure is not MISSING and name in positional:
                    names[name] = self.join(unsure, defaults[name]) if name in defaults else unsure
                elif name in defaults:
                    names[name] = defaults[name]
                else:
                    self.throw(TypeError, f"no argument for {name}")
        return names

    def parameters(self, function: Value) -> list[Parameter] | None:
        function = as_value(function)
        if isinstance(function, Bound):
            found = self.parameters(function.function)
            return found and (found if found[0].kind == "VAR_POSITIONAL" else found[1:])
        if isinstance(function, Class):
            return None if function.lost else self.parameters(Bound(member(function, "__init__"), None))
        if isinstance(function, Native):
            return _native_parameters(function)
        if not isinstance(function, Function):
            method = self.special(function, "__call__") if isinstance(function, Instance) else MISSING
            return None if method is MISSING else self.parameters(Bound(method, function))
        spec = function._code_.node.args
        groups = {
            "POSITIONAL_ONLY": spec.posonlyargs,
            "POSITIONAL_OR_KEYWORD": spec.args,
            "VAR_POSITIONAL": [spec.vararg] if spec.vararg else [],
            "KEYWORD_ONLY": spec.kwonlyargs,
            "VAR_KEYWORD": [spec.kwarg] if spec.kwarg else [],
        }
        defaults = function._defaults_
        return [
            Parameter(one.arg, kind, defaults.get(one.arg, MISSING)) for kind, group in groups.items() for one in group
        ]


def _mark_of(target: Instance) -> int:
    """A step of training makes a new `grad(f)` or `partial(f)`, and yet repeats the step before."""
    is_wrapper = target._forward_ is None and (target._cls_ is None or target._cls_.path is not None)
    return id(type(target) if is_wrapper else target)


def _native_parameters(native: Native) -> list[Parameter]:
    import inspect  # Slow to load.

    if hasattr(native.function, "parameters"):
        return list(native.function.parameters)
    return [
        Parameter(one.name, one.kind.name, MISSING if one.default is one.empty else one.default)
        for one in inspect.signature(native.function).parameters.values()
    ]


def _yields(function: ast.AST) -> bool:
    pending = list(ast.iter_child_nodes(function))
    while pending:
        node = pending.pop()
        if isinstance(node, (ast.Yield, ast.YieldFrom)):
            return True
        if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            pending += ast.iter_child_nodes(node)
    return False
