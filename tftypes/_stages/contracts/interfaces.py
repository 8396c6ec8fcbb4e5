"""Callables that state their inputs without annotations: by an input signature, or as Keras's models do."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tftypes._checking.decorator.wrapper import call_of, is_wrapper
from tftypes._checking.general.input_signature import signature_forms
from tftypes._checking.signature_of import signature_of
from tftypes._frameworks.base import loaded
from tftypes._frameworks.tensorflow_internals import internal
from tftypes._specs import forms
from tftypes._specs.functions import AnnotatedFunction, FunctionForms, has_code
from tftypes._specs.spec_forms import form_from_spec
from tftypes._specs.tensor_spec import TensorSpec


class Interface(NamedTuple):
    """What stands in for a callable's parameters and annotations."""

    inputs: dict[str, forms.Form | None]
    result: forms.Form | None
    function: Callable[..., Any]  # Takes the inputs in order.
    framework: str = ""


def interface_of(function: Any) -> Interface | None:
    """The interface of a concrete function, or of a Keras model that was built from its inputs and outputs."""
    if isinstance(function, internal("ConcreteFunction")):
        return _of_concrete(function)
    if isinstance(function, loaded("keras", "Model")) and isinstance(function, loaded("keras", "Function")):
        return _of_keras(function) if isinstance(function.input, Mapping | list | tuple) else None
    return None


def input_signature_forms(function: Any) -> dict[str, forms.Form | None]:
    """What a `tf.function`'s input signature says of those parameters that are one dense tensor."""
    if not (isinstance(function, internal("PolymorphicFunction")) and function.input_signature):
        return {}
    specs = signature_of(function).inputs
    return {name: form_from_spec(spec) for name, spec in specs.items() if isinstance(spec, TensorSpec)}


def declared_forms(
    layers: list[Any], function: AnnotatedFunction, parsed: FunctionForms
) -> dict[str, list[forms.Form]]:
    """What the input signatures of a function's decorators ask of each parameter, besides its annotation."""
    declared: dict[str, list[forms.Form]] = {}
    annotated = {one.name for one in parsed.parameters if one.form}
    for layer in layers:
        layer, found = getattr(layer, "__func__", layer), {}
        if is_wrapper(layer) and (call := call_of(layer)).input_signature is not None:
            found = call.signature_forms(call.parsed or call.function.parse())
        elif _has_own_signature(layer):
            # `input_signature_forms` covers a function's other parameters, but not those of a compiled object.
            names = annotated if has_code(layer) else {one.name for one in parsed.parameters}
            found = signature_forms(function, parsed, layer.input_signature) if names else {}
            found = {name: one for name, one in found.items() if name in names and type(one) is forms.TensorForm}
        for name, form in found.items():
            declared.setdefault(name, []).append(form)
    return declared


def _has_own_signature(function: Any) -> bool:
    """Whether this is a plain `tf.function` with an input signature. One of ours only repeats its checks there."""
    is_ours = isinstance(function, loaded("tftypes._tf_function.typed_function", "TypedFunction"))
    is_tf_function = isinstance(function, internal("PolymorphicFunction"))
    return is_tf_function and not is_ours and bool(function.input_signature)


def _of_concrete(function: Any) -> Interface:
    signature, parameters = signature_of(function), function.function_type.parameters
    names = list(signature.inputs)
    count = sum(name in parameters and parameters[name].kind is inspect.Parameter.POSITIONAL_ONLY for name in names)

    def run(*values: Any) -> Any:
        result = function(*values[:count], **dict(zip(names[count:], values[count:], strict=True)))
        return tuple(result) if isinstance(result, list) else result  # A list of one would be taken for one value.

    inputs = {name: form_from_spec(spec) for name, spec in signature.inputs.items()}
    return Interface(inputs, form_from_spec(signature.outputs), run, "tensorflow")


def _of_keras(model: Any) -> Interface | None:
    """Keras takes all its inputs in one argument. It casts and reshapes them itself, so only their names are known."""
    by_key = isinstance(model.input, Mapping)
    tensors = list(model.input.values() if by_key else model.input)
    if not all(isinstance(one, loaded("keras", "KerasTensor")) for one in tensors):
        return None
    names = list(model.input) if by_key else [one.name for one in tensors]

    def run(*values: Any) -> Any:
        return model(dict(zip(names, values, strict=True)) if by_key else type(model.input)(values))

    return Interface(dict.fromkeys(names), None, run)
