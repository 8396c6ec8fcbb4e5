"""`signature_of`: a function's annotations, and its input signature if it has one, as specs."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from tftypes._checking.decorator.wrapper import call_of, is_wrapper
from tftypes._checking.general.input_signature import merged_specs
from tftypes._frameworks.base import loaded
from tftypes._frameworks.tensorflow_internals import internal, is_composite
from tftypes._specs.functions import AnnotatedFunction, called_method, has_code
from tftypes._specs.records import FORWARDS
from tftypes._specs.signature import Signature
from tftypes._specs.sources import signature_without_evaluating
from tftypes._specs.spec_forms import spec_from_form
from tftypes._specs.spec_of import spec_of
from tftypes._specs.structure import flatten, map_nest
from tftypes._types.errors import AnnotationError


def signature_of(function: Callable[..., Any]) -> Signature:
    """The specs of what a function takes and gives, from its annotations and any `input_signature`.

    It takes functions, methods, partials, classes, callable objects and modules, `tf.function`s and their concrete
    functions. A parameter whose annotation holds none of our types is left out of `inputs`.

    Raises:
        AnnotationError: An annotation cannot be understood, or the argument is not a Python function.
    """
    if isinstance(function, internal("ConcreteFunction")):
        return _of_concrete(function)
    if isinstance(function, functools.partial):
        whole = signature_of(function.func)
        unbound = signature_without_evaluating(function).parameters.keys() - function.keywords.keys()
        return Signature({name: spec for name, spec in whole.inputs.items() if name in unbound}, whole.outputs)
    target = _python_function(function)
    if isinstance(target, internal("RestoredFunction")):
        return _of_restored(target.concrete_functions)
    annotated = annotated_function(target, function if isinstance(function, type) else None)
    parsed = annotated.parse_finally()
    inputs = {one.name: spec_from_form(one.whole_form) for one in parsed.parameters}
    given = call_of(inner).input_signature if is_wrapper(inner := _innermost(target)) else None
    if given is None and isinstance(target, internal("PolymorphicFunction")):
        given = target.input_signature or None
    if given is not None:
        inputs |= {name: spec for name, spec in merged_specs(annotated, parsed, given).items() if spec is not None}
    open_names = signature_without_evaluating(function if isinstance(function, type) else target).parameters
    inputs = {name: spec for name, spec in inputs.items() if spec is not None and name in open_names}
    return Signature(inputs, spec_from_form(parsed.result))


def annotated_function(target: Any, owner: type | None = None) -> AnnotatedFunction:
    """The function beneath the target's decorators and its `self`, with the local names that `@checked` kept for it."""
    inner = _innermost(target)
    annotated = call_of(inner).function if is_wrapper(inner) else AnnotatedFunction(inner, owner)
    if inspect.ismethod(target):  # Its annotations may use the names in its class.
        annotated.find_owner(target.__self__)
    return annotated


def _innermost(target: Any) -> Any:
    inner = inspect.unwrap(
        getattr(target, "__func__", target), stop=lambda one: is_wrapper(one) and not hasattr(one, FORWARDS)
    )
    return getattr(inner, "__func__", inner)


def _python_function(function: Any) -> Any:
    """What holds the annotations."""
    is_class = isinstance(function, type)
    for candidate in (function.__init__, function.__new__) if is_class else (called_method(function),):
        if has_code(candidate):
            return candidate
    raise AnnotationError(f"signature_of needs a Python function, not an object of type {type(function).__name__}")


def _of_restored(traces: list[Any]) -> Signature:
    """A function from a SavedModel has no annotations, only its traces."""
    signatures = [_of_concrete(trace) for trace in traces]
    if not signatures or any(one != signatures[0] for one in signatures):
        raise AnnotationError(
            f"this loaded function has {len(traces)} traces, and no one signature: take one of its concrete_functions"
        )
    return signatures[0]


def _of_concrete(function: Any) -> Signature:
    """A trace's own specs. The Python values that it was traced with are not inputs."""

    def spec(_: object, leaf: Any) -> Any:
        is_tensor = isinstance(leaf, (loaded("tensorflow", "TypeSpec"), loaded("tensorflow", "Tensor")))
        return spec_of(leaf) if is_tensor or is_composite(leaf) else None

    args, kwargs = function.structured_input_signature
    inputs = map_nest(spec, {**dict(zip(function.function_type.parameters, args, strict=False)), **kwargs})
    inputs = {name: nest for name, nest in inputs.items() if any(leaf for _, leaf in flatten(nest))}
    return Signature(inputs, map_nest(spec, function.structured_outputs))
