"""A `tf.function` that traces for its annotations, not for its first arguments."""

import functools
import inspect
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import tensorflow as tf

from tftypes._checking.decorator.call import Call
from tftypes._checking.decorator.targets import decorate
from tftypes._checking.decorator.wrapper import call_of, is_wrapper, wrap
from tftypes._checking.general.clash import RESULT, root
from tftypes._checking.general.input_signature import merged_specs
from tftypes._checking.switch import checks_are_on
from tftypes._frameworks.tensorflow_internals import internal
from tftypes._specs.forms import Form, forms_in
from tftypes._specs.functions import FunctionForms, has_code
from tftypes._specs.spec_forms import form_from_spec, spec_from_form
from tftypes._tf_function.arguments import Converter, check_specs, single_spec, trace_key, widen, with_native_specs
from tftypes._tf_function.assertions import Assertions
from tftypes._tf_function.autograph import converted_if_needed
from tftypes._tf_function.walk import Visit, replace_leaves
from tftypes._types.compilers import hidden_from_autograph
from tftypes._types.errors import AnnotationError
from tftypes._types.hierarchy import Symbol

__tracebackhide__ = True

_Function = internal("Function")
_EMPTY = inspect.Parameter.empty
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def make_function(target: Any, input_signature: Sequence[Any] | None, options: dict[str, Any]) -> Any:
    """What `tftypes.tensorflow.function` gives."""
    if isinstance(target, staticmethod):
        return staticmethod(make_function(target.__func__, input_signature, options))
    if isinstance(target, _Function):
        raise AnnotationError("function needs a Python function, not a tf.function: it takes the place of @tf.function")
    if isinstance(target, list | tuple):
        raise AnnotationError("function needs a Python function first: write @function(input_signature=[...])")
    if isinstance(target, type | functools.partial) or not callable(target):
        raise AnnotationError(f"function needs a Python function, not an object of type {type(target).__name__}")
    if is_wrapper(target):
        input_signature = call_of(target).input_signature if input_signature is None else input_signature
        target = call_of(target).function.function
    elif not has_code(target):
        target = target.__call__
    checked = decorate(target, input_signature)
    if not is_wrapper(checked):
        return tf.function(target, **options)
    typing = Typing(call_of(checked), options)
    body = target
    if options.get("autograph", True):
        body = converted_if_needed(target, options.get("experimental_autograph_options"))
    if typing.checks:
        body = checked if body is target else wrap(body, typing.call)

    @functools.wraps(checked)
    def traced(*args, **kwargs):  # type: ignore[no-untyped-def]  # AutoGraph would evaluate annotations.
        assertions, bound = typing.assert_arguments(args, kwargs)
        return typing.assert_result(assertions, body(*bound.args, **bound.kwargs))

    def build(specs: list[Any] | None) -> Any:
        function = tf.function(traced, input_signature=specs, **options)
        function.__class__ = TypedFunction
        function._typing = typing
        return function

    function = build(typing.input_signature())
    if function._has_signature and "self" in typing.signature.parameters:
        # TensorFlow puts a signature's first spec in the place of an explicit `self`, as in `Base.method(self, x)`.
        function._unbound = build(None)
    return function


class Typing:
    """What one function's annotations and input signature mean for its traces."""

    def __init__(self, call: Call, options: dict[str, Any]) -> None:
        self.call = call
        self.options = options
        self.signature = call.function.signature
        self.checks = checks_are_on()

    @cached_property
    def _parsed(self) -> FunctionForms:
        return self.call.parsed or self.call.function.parse_finally()

    @cached_property
    def _given(self) -> dict[str, Any]:
        given = self.call.input_signature
        merged = {} if given is None else merged_specs(self.call.function, self._parsed, given)
        return {name: spec for name, spec in merged.items() if spec is not None}

    @cached_property
    def forms(self) -> dict[str, Form]:
        """What each parameter must be, by its annotation and `input_signature`."""
        annotated = {one.name: one.whole_form for one in self._parsed.parameters}
        found = annotated | {name: form_from_spec(spec) for name, spec in self._given.items()}
        return {name: form for name, form in found.items() if form is not None}

    @cached_property
    def single_specs(self) -> dict[str, Any]:
        """TensorFlow's spec for each parameter that needs only one."""
        specs = {name: self._given.get(name) or spec_from_form(form) for name, form in self.forms.items()}
        return {name: native for name, spec in specs.items() if (native := single_spec(spec)) is not None}

    @cached_property
    def checks_outside(self) -> bool:
        """Whether a call's arguments can be checked as they come. A `Symbol` is one only inside the trace."""
        kinds = [getattr(inner, "kind", None) for form in self.forms.values() for inner in forms_in(form)]
        return self.checks and Symbol not in kinds

    def input_signature(self) -> list[Any] | None:
        """The signature for TensorFlow, if one trace serves every call and the annotations can be read by now."""
        if self.call.parsed is None:
            return None
        parameters = [one for one in self._parsed.parameters if one.name != "self"]  # TensorFlow goes by the name.
        # As in TensorFlow, the parameters past a given signature keep their defaults.
        while self._given and parameters[-1].name not in self.forms and parameters[-1].default is not _EMPTY:
            parameters.pop()
        is_plain = all(one.kind in _POSITIONAL and one.default is not None for one in parameters)
        if not is_plain or any(one.name not in self.single_specs for one in parameters):
            return None
        return [self.single_specs[one.name] for one in parameters]

    def replace(self, visit: Visit, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments with `visit` applied to each annotated tensor."""
        forms = self.forms
        return {name: replace_leaves(visit, forms.get(name), one, root(name, True)) for name, one in arguments.items()}

    def convert(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments with TensorFlow's tensors where the annotations ask for tensors."""
        converter = Converter(self.call.name)
        self.replace(converter.note_dtype, arguments)
        return self.replace(converter.convert, arguments)

    @hidden_from_autograph
    def assert_arguments(self, args: Any, kwargs: Any) -> tuple[Assertions | None, inspect.BoundArguments]:
        """Put the arguments' checks in the graph. The tensors come back waiting for them."""
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        bound.arguments.update(self.convert(bound.arguments))  # `strategy.run` comes here past `__call__`.
        if not self.checks or tf.executing_eagerly():
            return None, bound
        values = list(bound.arguments.values())
        matcher, plan = self.call.enter(*values), self.call.plan
        assert plan is not None
        known = matcher.readings[0].known if matcher and len(matcher.readings) == 1 else {}
        assertions = Assertions(self.call.name, known)
        for position, form, path, _ in plan.arguments:
            replace_leaves(assertions.add, form, values[position], path, guess=False)
        if ops := assertions.settle():
            with tf.control_dependencies(ops):
                bound.arguments.update(self.replace(_after_assertions, bound.arguments))
        return assertions, bound

    @hidden_from_autograph
    def assert_result(self, assertions: Assertions | None, result: Any) -> Any:
        """Put the result's checks in the graph."""
        if assertions is None:
            return result
        replace_leaves(assertions.add, self._parsed.result, result, RESULT, guess=False)
        with tf.control_dependencies(ops := assertions.settle()):
            return replace_leaves(_after_assertions, self._parsed.result, result, RESULT) if ops else result


def _after_assertions(form: Form, value: Any, *_: Any) -> Any:
    return tf.identity(value) if tf.is_symbolic_tensor(value) else value


class TypedFunction(_Function):  # type: ignore[misc, valid-type]
    """TensorFlow's own class, but a call first makes sure of the widest trace that the annotations allow."""

    autograph_info__ = None  # AutoGraph calls this object as it is, like any other tf.function.
    _typing: Typing
    _instance: Callable[[], Any] | None = None
    _unbound: "TypedFunction | None" = None

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        bound = super().__get__(instance, owner)
        if isinstance(bound, TypedFunction) and bound is not self:
            bound._typing, bound._instance = self._typing, weakref.ref(instance)
        return bound

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._unbound is not None:
            return self._unbound(*args, **kwargs)
        bound = self._bind(self._typing.signature.bind, args, kwargs)
        bound.apply_defaults()
        arguments = self._typing.convert(bound.arguments)
        if self._typing.checks_outside:
            self._typing.call.fast_enter(*arguments.values())
        if not self._has_signature and not tf.config.functions_run_eagerly():
            self._trace_widely(self._typing.replace(widen, arguments))
        return self._pass_on(super().__call__, arguments)

    def _trace_widely(self, arguments: dict[str, Any]) -> None:
        """Make sure of a trace for these specs. TensorFlow's dispatch then finds it for the real arguments."""
        key = trace_key(list(arguments.values())[self._instance is not None :]) if tf.executing_eagerly() else None
        key = None if key is None else (internal("make_function_context")(), key)
        if key not in self._traced:
            self._pass_on(super().get_concrete_function, arguments)
        if key is not None:
            self._traced.add(key)

    @cached_property
    def _traced(self) -> set[object]:
        return set()

    @hidden_from_autograph
    def get_concrete_function(self, *args: Any, **kwargs: Any) -> Any:
        """As TensorFlow's, but an argument can be left out where its annotation allows just one spec."""
        typing = self._typing
        if self._unbound is not None:
            return self._unbound.get_concrete_function(*args, **kwargs)
        if self._has_signature and not args and not kwargs:
            return super().get_concrete_function()
        args, kwargs = tuple(map(with_native_specs, args)), {key: with_native_specs(one) for key, one in kwargs.items()}
        bound = self._bind(typing.signature.bind_partial, args, kwargs)
        for name, parameter in typing.signature.parameters.items():
            if name not in bound.arguments and name in typing.single_specs and parameter.default is not None:
                bound.arguments[name] = typing.single_specs[name]
        bound.apply_defaults()
        missing = [name for name in typing.signature.parameters if name not in bound.arguments]
        if missing:
            raise AnnotationError(f"{typing.call.name}(): {missing[0]} has no single spec: pass a spec or a value")
        arguments = typing.convert(bound.arguments)
        if typing.checks:
            check_specs(typing.call.name, typing.forms, arguments)
        return self._pass_on(super().get_concrete_function, typing.replace(widen, arguments))

    def _clone(self, python_function: Any) -> Any:
        """`strategy.run` asks for this, and calls it with one value for each replica, which no signature takes."""
        if python_function is None:
            return super()._clone(python_function)
        return tf.function(python_function, **self._typing.options)

    def _list_all_concrete_functions(self) -> Any:
        """Saving asks for these. As with an input signature, a function that was never called is traced now."""
        parameters = list(self._typing.signature.parameters.values())[self._instance is not None :]
        is_settled = all(one.name in self._typing.single_specs or one.default is not one.empty for one in parameters)
        if is_settled and not self._has_signature and not super()._list_all_concrete_functions():
            self.get_concrete_function()
        return super()._list_all_concrete_functions()

    @cached_property
    def _has_signature(self) -> bool:
        return self.input_signature is not None

    def _bind(self, bind: Callable[..., inspect.BoundArguments], args: Any, kwargs: Any) -> inspect.BoundArguments:
        try:
            return bind(*args, **kwargs) if self._instance is None else bind(self._instance(), *args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self._typing.call.name}(): {error}") from None

    def _pass_on(self, method: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        bound = inspect.BoundArguments(self._typing.signature, arguments)
        return method(*bound.args[self._instance is not None :], **bound.kwargs)
