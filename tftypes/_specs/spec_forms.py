"""Between specs and forms, so that annotations give specs and the checker can enforce specs."""

from collections.abc import Mapping, Sequence
from typing import Any

from tftypes._sizes.shape_algebra import either
from tftypes._specs import forms
from tftypes._specs.dtype_rule import either_dtype
from tftypes._specs.parser import Parser
from tftypes._specs.printing import annotation_text
from tftypes._specs.records import is_record
from tftypes._specs.shape import shape_from_terms
from tftypes._specs.sources import annotations_of
from tftypes._specs.structure import branches, field_names, new_record
from tftypes._specs.tensor_spec import ArraySpec, OptionalSpec, TensorSpec, VariableSpec
from tftypes._specs.trees import Context
from tftypes._specs.type_spec import TypeSpec
from tftypes._types.errors import AnnotationError
from tftypes._types.hooks import hook
from tftypes._types.subscripted import written
from tftypes._types.tensors import Tensor, TensorLike, Variable


class AnnotationSpec(TypeSpec):
    """An annotation that no other spec can express, such as `list[Tensor]`, `Size[N]` or `Tensor | None`."""

    __slots__ = ("form",)

    def __init__(self, form: forms.Form) -> None:
        self.form = form

    def arguments(self) -> tuple[Any, ...]:
        return (self.form,)

    def is_compatible_with(self, other: object) -> bool:
        return (isinstance(other, TypeSpec) and self == other) or bool(hook("could_fit")(self.form, other))

    def _parts(self) -> tuple[Any, ...]:
        return self.form.text, frozenset(forms.keys_in(self.form))

    def _combine(self, combine: Any, others: list[TypeSpec]) -> Any:
        return self if all(other == self for other in others) else None

    def _merge(self, other: TypeSpec) -> TypeSpec | None:
        return other if self.is_compatible_with(other) else None

    def _absorb(self, other: TypeSpec) -> TypeSpec | None:
        return self._merge(other)

    def __str__(self) -> str:
        return self.form.text

    def __repr__(self) -> str:
        return f"spec_of({self})"


def spec_of_annotation(annotation: Any) -> Any:
    """The spec, or nest of specs, that an annotation stands for."""
    form = Parser().parse(annotation, Context())
    if form is None:
        raise AnnotationError(f"{written(annotation)} holds none of tftypes' types, so it has no spec")
    return spec_from_form(form)


def spec_from_form(form: forms.Form | None, enclosing: tuple[forms.Form, ...] = ()) -> Any:
    """The spec or nest of specs for a form. None stands where an annotation holds none of our types."""
    if form is None:
        return None
    if form in enclosing:
        return AnnotationSpec(form)
    enclosing = (*enclosing, form)
    form = _one_tensor(form) or form if isinstance(form, forms.UnionForm) else form
    if isinstance(form, forms.TensorForm):
        shape = shape_from_terms(form.shape)
        is_variable = Variable in form.kind.__mro__ or "assign" in getattr(form.kind, "_tftypes_members", ())
        return VariableSpec(shape, form.dtype, None) if is_variable else TensorSpec(shape, form.dtype)
    if isinstance(form, forms.OptionalForm):
        return OptionalSpec(spec_from_form(form.item, enclosing))
    if isinstance(form, forms.TupleForm):
        return tuple(spec_from_form(item, enclosing) for item in form.items)
    if isinstance(form, forms.RecordForm) and is_record(form.cls):
        specs = {field.name: spec_from_form(field.form, enclosing) for field in form.fields}
        if not form.by_key:
            return new_record(form.cls, [specs.get(name) for name in field_names(form.cls)])
        if not form.cls.__optional_keys__ and all(field.required for field in form.fields):
            return {name: specs.get(name) for name in annotations_of(form.cls)}
    return AnnotationSpec(form)


def _one_tensor(union: forms.UnionForm) -> forms.Form | None:
    """A union of tensors that differ in their dtypes alone, or in their shapes alone, as one tensor."""
    options = [option for option in union.options if isinstance(option, forms.TensorForm)]
    if len(options) != len(union.options) or len({option.kind for option in options}) != 1:
        return None
    first, rules = options[0], [option.dtype for option in options]
    if len(set(rules)) == 1:
        return forms.TensorForm(union.text, first.kind, first.dtype, either([option.shape for option in options]))
    if len({option.shape for option in options}) == 1 and not any(rule.variable for rule in rules):
        return forms.TensorForm(union.text, first.kind, either_dtype(rules), first.shape)
    return None


def form_from_spec(spec: Any, kind: type = Tensor, converts: bool = False) -> forms.Form | None:
    """The form that a spec or a nest of specs asks of a value. `kind` and `converts` go to its dense tensors."""
    if spec is None:
        return None
    if isinstance(spec, AnnotationSpec):
        return spec.form
    text = annotation_text(spec)
    if isinstance(spec, TensorSpec):
        return forms.TensorForm(text, TensorLike if converts else kind, spec._rule, spec._terms, converts)
    if isinstance(spec, VariableSpec):
        return forms.TensorForm(text, Variable, spec._rule, spec._terms)
    if isinstance(spec, OptionalSpec) and (item := form_from_spec(spec.element_spec)) is not None:
        return forms.OptionalForm(text, item)
    if isinstance(spec, TypeSpec):
        dense = forms.TensorForm(text, Tensor, spec._rule, spec._terms) if isinstance(spec, ArraySpec) else None
        return forms.SpecForm(repr(spec), (_Fitting("Fitting", (), {"spec": spec}),), spec, dense)
    children = [(key, form_from_spec(child, kind, converts)) for key, _, child in branches(spec) or ()]
    if isinstance(spec, Sequence) and not is_record(type(spec)):
        return forms.TupleForm(text, [form for _, form in children], container=(list, tuple))
    fields = [forms.Field(key, form, required=True) for key, form in children if form is not None]
    return forms.RecordForm(text, type(spec), isinstance(spec, Mapping), fields)


class _Fitting(type):
    """The class of a class whose instances are the values that fit its `spec`."""

    spec: TypeSpec

    def __instancecheck__(cls, value: object) -> bool:
        return not isinstance(value, TypeSpec) and cls.spec.is_compatible_with(value)
