"""Annotated functions as traces: their annotations say what a trace's structures would."""

import inspect
import sys
from typing import Any

from tftypes._checking.signature_of import signature_of
from tftypes._objects.calls.functions import ANY_KEYWORDS, ANY_POSITIONS, RestoredFunction
from tftypes._objects.graph.nodes import ConcreteFunction, FunctionNode, FunctionSpec
from tftypes._specs.forms import EachForm, MappingForm
from tftypes._specs.sources import signature_without_evaluating
from tftypes._specs.spec_forms import spec_from_form
from tftypes._specs.structure import map_nest

# Their base classes have hundreds of methods, none with our types.
_LIBRARIES = sys.stdlib_module_names | {"flax", "jax", "keras", "numpy", "tensorflow", "tftypes", "torch"}


def annotated_methods(cls: type) -> list[str]:
    """The names of the public methods, and `__call__`, that may have our types in their annotations."""
    members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
    public = {name: member for name, member in members.items() if name == "__call__" or not name.startswith("_")}
    return [name for name, member in public.items() if _python_function(member)]


def _python_function(function: Any) -> Any:
    """The user's own function inside any wrappers, or None."""
    if not (inspect.isroutine(function) or hasattr(type(function), "get_concrete_function")):
        return None
    inner = inspect.unwrap(getattr(function, "__func__", function))
    inner = getattr(inner, "__func__", inner)
    is_own = inspect.isfunction(inner) and (inner.__module__ or "").partition(".")[0] not in _LIBRARIES
    return inner if is_own else None


def traced(function: Any) -> RestoredFunction | None:
    """A function with one trace, or None if its annotations hold none of our types."""
    if isinstance(function, RestoredFunction):
        return function
    if not _python_function(function):
        return None
    signature = signature_of(function)
    if not signature.inputs and signature.outputs is None:
        return None
    inputs = _any_for_none(signature.inputs)
    parameters = signature_without_evaluating(function).parameters.values()
    positional = [one for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    keywords = [one for one in parameters if one.kind is one.KEYWORD_ONLY]
    spec = FunctionSpec(
        args=tuple(one.name for one in positional),
        varargs=next((one.name for one in parameters if one.kind is one.VAR_POSITIONAL), None),
        varkw=next((one.name for one in parameters if one.kind is one.VAR_KEYWORD), None),
        defaults=tuple(one.default for one in positional if one.default is not one.empty),
        kwonlyargs=tuple(one.name for one in keywords),
        kwonlydefaults={one.name: one.default for one in keywords if one.default is not one.empty},
    )
    starred = {ANY_POSITIONS: spec.varargs, ANY_KEYWORDS: spec.varkw}
    kwargs = {name: inputs.get(name, Any) for name in spec.kwonlyargs}
    kwargs |= {key: _each(inputs.get(name)) for key, name in starred.items() if name}
    args = tuple(inputs.get(name, Any) for name in spec.args)
    trace = ConcreteFunction(args=args, kwargs=kwargs, outputs=_any_for_none(signature.outputs))
    return RestoredFunction(FunctionNode(concrete_functions=("",), function_spec=spec), {"": trace})


def _each(starred: Any) -> Any:
    """The spec of each value of a starred parameter, given that of them all."""
    form = getattr(starred, "form", None)
    return _any_for_none(spec_from_form(form.item)) if isinstance(form, EachForm | MappingForm) else Any


def _any_for_none(specs: Any) -> Any:
    """In a signature None means that nothing is known; in a trace it is the value None."""
    return map_nest(lambda _, spec: Any if spec is None else spec, specs)
