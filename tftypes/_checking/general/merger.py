"""Merging an annotation's form with specs: what it adds to them, and whether it contradicts them."""

from collections.abc import Mapping
from typing import Any

from tftypes._checking.general.clash import Path, root
from tftypes._checking.general.matcher import Matcher
from tftypes._checking.general.observe import Described
from tftypes._checking.general.wording import describe_clash, path_text
from tftypes._specs import forms
from tftypes._specs.dtype_algebra import merge_rules
from tftypes._specs.dtype_rule import ANY_DTYPE, DTypeRule
from tftypes._specs.records import is_record
from tftypes._specs.shape import shape_from_terms
from tftypes._specs.spec_forms import AnnotationSpec, spec_from_form
from tftypes._specs.spec_of import describes_values, spec_of
from tftypes._specs.structure import branches, flatten, rebuild
from tftypes._specs.tensor_spec import ArraySpec, OptionalSpec, TensorSpec, VariableSpec
from tftypes._specs.type_spec import TypeSpec
from tftypes._types.errors import ConversionError, MismatchError
from tftypes._types.machinery import is_ours
from tftypes._types.tensors import Tensor

_ANY_SIZE = TensorSpec((), DTypeRule(kinds=frozenset({"signed", "unsigned"})))


def could_fit(form: forms.Form, thing: Any) -> bool:
    """Whether a value fits the form, or some value of a spec could."""
    try:
        if not any(describes_values(leaf) for _, leaf in flatten(thing)):
            return Matcher().match(form, thing, root("")) is None
        Merger().merge(form, spec_of(thing), root(""))
    except (MismatchError, ConversionError):
        return False
    return True


class Merger:
    """Merges forms with specs. The checker's own solver notices where their variables cannot agree."""

    def __init__(self) -> None:
        self._matcher = Matcher()
        self._dtypes: dict[str, DTypeRule] = {}

    def _fork(self) -> "Merger":
        twin = Merger()
        twin._matcher, twin._dtypes = self._matcher.fork(), dict(self._dtypes)
        return twin

    def merge(self, form: forms.Form | None, spec: Any, path: Path) -> Any:
        """The spec, or nest of specs, with what the form adds. A contradiction raises `MismatchError`."""
        if spec is None:
            return None
        if isinstance(spec, AnnotationSpec):
            other = spec_from_form(form)
            if not isinstance(other, AnnotationSpec):
                self.merge(spec.form, other, path)
            return spec
        if isinstance(form, forms.UnionForm):
            return self._union(form, spec, path)
        children = branches(spec)
        merged = self._leaf(form, spec, path) if children is None else self._nest(form, spec, children, path)
        if merged is None and form is not None:
            raise MismatchError(f"{path_text(path)} is {spec!r}, but its annotation is {form.text}")
        return merged

    def _union(self, form: forms.UnionForm, spec: Any, path: Path) -> Any:
        fitting = []
        for option in form.options:
            try:
                self._fork().merge(option, spec, path)
            except MismatchError:
                continue
            fitting.append(option)
        if not fitting:
            raise MismatchError(f"{path_text(path)} is {spec!r}, which fits no branch of {form.text}")
        return self.merge(fitting[0] if len(fitting) == 1 else None, spec, path)

    def _leaf(self, form: forms.Form | None, spec: TypeSpec, path: Path) -> TypeSpec | None:
        if isinstance(form, forms.NestForm):
            return self.merge(form.item, spec, path)  # type: ignore[no-any-return]
        if isinstance(spec, TensorSpec | VariableSpec) and (form is None or isinstance(form, forms.TensorForm)):
            return self._tensor(form, spec, path)
        if isinstance(form, forms.SizeForm):
            return spec if _ANY_SIZE.is_compatible_with(spec) else None
        if isinstance(form, forms.OptionalForm) and isinstance(spec, OptionalSpec):
            return OptionalSpec(self.merge(form.item, spec.element_spec, (path, "element_spec", True)))
        if isinstance(form, forms.ClassForm):
            return None if _are_builtin(form.classes) else spec
        if isinstance(form, forms.EachForm):  # Datasets, and tensors taken row by row, are iterables too.
            return spec if is_ours(form.container) or form.container.__name__ in ("Iterable", "Collection") else None
        if isinstance(form, forms.RecordForm | forms.StreamForm):  # A user's spec may describe such a value.
            return None if isinstance(spec, ArraySpec | OptionalSpec) else spec
        if isinstance(form, forms.TensorForm) and form.converts and not isinstance(spec, ArraySpec | OptionalSpec):
            return spec
        return spec if form is None or isinstance(form, forms.OtherForm) else None

    def _tensor(self, form: Any, spec: TensorSpec | VariableSpec, path: Path) -> TypeSpec | None:
        annotated = spec_from_form(form) or spec
        dense, other = (spec, annotated) if isinstance(spec, TensorSpec) else (annotated, spec)
        if not dense.is_compatible_with(other):
            return None
        merged: Any = dense.merge_with(other)
        sizes = tuple(merged.shape) if merged.shape else None
        for side in (annotated, spec):
            self._limit_dtype(side._rule, merged._rule, path)
            shape_only = forms.TensorForm(str(shape_from_terms(side._terms)), Tensor, ANY_DTYPE, side._terms)
            clash = self._matcher.match(shape_only, Described(str(merged._rule), sizes), path)
            if clash is not None:
                raise MismatchError(describe_clash(clash))
        return merged  # type: ignore[no-any-return]

    def _limit_dtype(self, rule: DTypeRule, limit: DTypeRule, path: Path) -> None:
        if rule.variable is not None:
            earlier = self._dtypes.get(rule.variable.key, limit)
            both = merge_rules(earlier, limit)
            if both is None:
                raise MismatchError(
                    f"{path_text(path)} is {limit}, but its dtype is {rule.variable}, which is {earlier}"
                )
            self._dtypes[rule.variable.key] = both

    def _nest(self, form: forms.Form | None, spec: Any, children: list[tuple[Any, bool, Any]], path: Path) -> Any:
        inner = _forms_of_children(form, spec, [key for key, _, _ in children])
        if isinstance(form, forms.NestForm):
            try:  # A container can be a leaf too.
                return self._union(forms.UnionForm(form.text, [form.item]), spec, path)
            except MismatchError:
                pass
        if inner is None:
            return None
        merger = self._fork() if getattr(form, "local_keys", ()) else self
        pairs = zip(inner, children, strict=True)
        return rebuild(spec, [merger.merge(one, child, (path, key, dotted)) for one, (key, dotted, child) in pairs])


def _are_builtin(classes: tuple[type, ...]) -> bool:
    return all(cls is not object and cls.__module__ == "builtins" for cls in classes)


def _forms_of_children(form: forms.Form | None, spec: Any, keys: list[Any]) -> list[forms.Form | None] | None:
    """What the form asks of each child of a container of specs, or None if it takes no such container."""
    is_listed = isinstance(spec, list | tuple)
    if isinstance(form, forms.TupleForm):
        return form.items if is_listed and len(form.items) == len(keys) else None
    if isinstance(form, forms.EachForm):
        return [form.item for _ in keys] if is_listed else None
    if isinstance(form, forms.MappingForm):
        return [form.item for _ in keys] if isinstance(spec, Mapping) else None
    if isinstance(form, forms.RecordForm):
        if form.by_key:
            fits = isinstance(spec, Mapping) and all(one.name in keys for one in form.fields if one.required)
        else:
            fits = is_record(type(spec)) and isinstance(spec, form.cls)
        fields = {one.name: one.form for one in form.fields}
        return [fields.get(key) for key in keys] if fits else None
    if isinstance(form, forms.NestForm):
        return [form for _ in keys]
    is_open = form is None or isinstance(form, forms.OtherForm) or isinstance(spec, getattr(form, "classes", ()))
    return [None for _ in keys] if is_open else None
