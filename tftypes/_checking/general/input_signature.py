"""Pairing an `input_signature` with a function's parameters."""

from collections.abc import Sequence
from inspect import Parameter as _Kinds
from typing import Any

from tftypes._checking.general.clash import root
from tftypes._checking.general.merger import Merger
from tftypes._frameworks.dtypes import PYTHON_SCALARS
from tftypes._specs import forms
from tftypes._specs.functions import AnnotatedFunction, FunctionForms, Parameter
from tftypes._specs.spec_forms import form_from_spec
from tftypes._specs.spec_of import describes_values, spec_of
from tftypes._specs.structure import flatten
from tftypes._text import instance_text
from tftypes._types.errors import AnnotationError, ConversionError, MismatchError

_POSITIONAL = (_Kinds.POSITIONAL_ONLY, _Kinds.POSITIONAL_OR_KEYWORD)


def signature_forms(
    function: AnnotatedFunction, parsed: FunctionForms, input_signature: Sequence[Any]
) -> dict[str, forms.Form]:
    """What `input_signature` asks of each parameter, beside its annotation.

    Raises:
        AnnotationError: It contradicts the annotations, or does not match the parameters.
    """
    merged_specs(function, parsed, input_signature)
    # Checking both apart is checking their merge, and a message then quotes only what was written.
    found = {}
    for parameter, spec in _pair_up(function.name, parsed, input_signature):
        form = form_from_spec(spec, converts=_converts(function, parameter))
        if form is not None:
            found[parameter.name] = form
    return found


def _converts(function: AnnotatedFunction, parameter: Parameter) -> bool:
    """Whether the annotation invites values that are not tensors yet."""
    if parameter.form is None:
        annotation = function.signature.parameters[parameter.name].annotation
        return any(annotation is cls or annotation == cls.__name__ for cls in PYTHON_SCALARS)
    inner = forms.forms_in(parameter.form)
    return any(isinstance(form, forms.SizeForm) or getattr(form, "converts", False) for form in inner)


def _takes_self(parsed: FunctionForms) -> bool:
    """Whether the first parameter is the instance or the class. As in TensorFlow, its name tells."""
    return bool(parsed.parameters) and parsed.parameters[0].name in ("self", "cls")


def merged_specs(function: AnnotatedFunction, parsed: FunctionForms, input_signature: Sequence[Any]) -> dict[str, Any]:
    """For each parameter that `input_signature` covers, the most specific merge of its spec and its annotation."""
    merger, merged = Merger(), {}
    for parameter, spec in _pair_up(function.name, parsed, input_signature):
        try:
            merged[parameter.name] = merger.merge(parameter.whole_form, spec, root(parameter.name))
        except MismatchError as error:
            raise AnnotationError(f"{function.name}(): input_signature contradicts the annotations: {error}") from None
    return merged


def _pair_up(name: str, parsed: FunctionForms, input_signature: Any) -> list[tuple[Parameter, Any]]:
    if not isinstance(input_signature, list | tuple):
        raise AnnotationError(
            f"{name}(): input_signature is a list of specs, not {instance_text(type(input_signature))}"
        )
    specs = [_read_spec(name, position, entry) for position, entry in enumerate(input_signature)]
    parameters = parsed.parameters[_takes_self(parsed) :]
    positional = [one for one in parameters if one.kind in _POSITIONAL]
    starred = [(one, tuple(specs[len(positional) :])) for one in parameters if one.kind is _Kinds.VAR_POSITIONAL]
    if len(specs) > len(positional) and not starred:
        raise AnnotationError(f"{name}(): input_signature has {len(specs)} specs for {len(positional)} parameters")
    missing = [one.name for one in positional[len(specs) :] if one.default is _Kinds.empty]
    if missing:
        raise AnnotationError(f"{name}(): input_signature has no spec for {missing[0]}: give None to leave it open")
    return [*zip(positional, specs, strict=False), *starred]


def _read_spec(name: str, position: int, entry: Any) -> Any:
    try:
        stray = next((leaf for _, leaf in flatten(entry) if leaf is not None and not describes_values(leaf)), None)
        if stray is not None:
            raise ConversionError(f"an object of type {type(stray).__name__} is not a spec")
        return spec_of(entry)
    except (AnnotationError, ConversionError) as error:
        raise AnnotationError(f"{name}(): in input_signature[{position}], {error}") from None
