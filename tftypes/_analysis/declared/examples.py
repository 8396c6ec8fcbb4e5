"""The values that forms stand for."""

from collections import abc
from collections.abc import Callable
from functools import reduce
from types import NoneType

from tftypes._analysis.declared.bindings import Bindings, Known
from tftypes._analysis.declared.syntax import InstanceForm, argument_form
from tftypes._analysis.declared.terms import LABEL, dtype_of, family_name, framework_of, own_size
from tftypes._analysis.findings import Cause
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import Clash, Run, Shape, same_shape
from tftypes._analysis.values import (
    Dict,
    DType,
    Either,
    Gap,
    List,
    Stream,
    Tensor,
    Unknown,
    Value,
    dtype_object,
    shape_value,
    size_value,
)
from tftypes._analysis.values.containers import same_items
from tftypes._analysis.values.joining import Joiner
from tftypes._analysis.values.tensors import join_shapes
from tftypes._sizes import Dim
from tftypes._sizes.terms import Named, Terms, Variadic, options_of, variables_in
from tftypes._specs import forms
from tftypes._specs.dtype_rule import DTypeRule
from tftypes._specs.forms import Form
from tftypes._specs.parse_tensor import variable_key
from tftypes._specs.shape_strings import ARGUMENT, PER_LEAF

_SEQUENCES = (list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable)
_MAX_NESTING = 6


class Examples:
    """A name that is not bound is unknown, unless `name` gives it a size. It is then bound to that.

    Args:
        instance: Makes an instance of a class, given what its variables are.
    """

    def __init__(
        self,
        bindings: Bindings,
        cause: Cause,
        name: Callable[[Named], Dim] | None = None,
        instance: Callable[[InstanceForm, Known], Value] | None = None,
    ) -> None:
        self.bindings, self._cause, self._instance, self._name = bindings, cause, instance, name

    def value(self, form: Form | None, depth: int = 0) -> Value:
        """Raises `Clash` for a computed axis that is no size."""
        if form is None or depth > _MAX_NESTING:
            return Unknown(self._cause)
        if isinstance(form, forms.TensorForm):
            return self._tensor(form)
        if isinstance(form, forms.SizeForm):
            return size_value(self.bindings.size(form.axis, self._size), self._cause)
        if isinstance(form, forms.ShapeForm):
            return shape_value(Tensor(self._shape(form.shape)))
        if isinstance(form, forms.DTypeForm):
            dtype = self._dtype(form.dtype, "")
            return Unknown(self._cause) if dtype is None else dtype_object(dtype, None)
        if isinstance(form, forms.UnionForm):
            return self._union(form, depth)
        if isinstance(form, InstanceForm) and self._instance:
            return self._instance(form, self.arguments_of(form))
        if isinstance(form, forms.TupleForm):
            return tuple(self.value(item, depth + 1) for item in form.items)
        if isinstance(form, forms.EachForm) and form.container in (tuple, *_SEQUENCES):
            return (tuple if form.container is tuple else List)(
                [Gap(self.value(form.item, depth + 1), None, self._cause)]
            )
        if isinstance(form, forms.StreamForm) and form.container in (abc.Iterator, abc.Generator):
            return Stream([Gap(self.value(form.yields, depth + 1), None, self._cause)])
        if isinstance(form, forms.MappingForm):
            return Dict(lost=Either((self.value(form.item, depth + 1),), self._cause))
        return Unknown(self._cause)

    def restored(self, form: Form | None, value: Value) -> Value:
        """The value, with what the form says where it is not known. It is the same object if that is nothing."""
        if isinstance(form, forms.UnionForm) and isinstance(value, (Tensor, tuple)):
            options = [one for one in form.options if not _is_none(one)]
            form = options[0] if len(options) == 1 else None
        if isinstance(form, forms.TensorForm) and isinstance(value, Tensor):
            return self._refined(value, self._tensor(form))
        if isinstance(form, forms.TupleForm) and type(value) is tuple and len(value) == len(form.items):
            items = list(map(self.restored, form.items, value))
            return value if same_items(items, value) else tuple(items)
        if type(value) is not Unknown or form is None or getattr(form, "converts", False):
            return value
        made = self.value(form)
        return value if type(made) is Unknown else made

    def arguments_of(self, form: InstanceForm) -> Known:
        known: Known = {}
        for variable, trees in form.arguments.items():
            part = argument_form(variable, trees)
            value: Value = None
            if isinstance(part, forms.ShapeForm):
                value = self._shape(part.shape)
            elif isinstance(part, forms.SizeForm):
                value = self.bindings.size(part.axis, self._size)
            elif isinstance(part, forms.DTypeForm):
                value = dtype_object(self._dtype(part.dtype, ""), None)
            if value is not None:
                known[variable_key(variable)] = (value, f"from this {form.text}")
        return known

    def _tensor(self, form: forms.TensorForm) -> Tensor:
        made = Tensor(self._shape(form.shape), self._dtype(form.dtype, family_name(form)), framework_of(form))
        made.cause = self._cause
        return made

    def _refined(self, value: Tensor, declared: Tensor) -> Tensor:
        try:
            both = value.shape if value.is_known else same_shape(value.shape, declared.shape, "")
        except Clash:
            return value
        dtype = value.dtype if dtypes.differ(value.dtype, declared.dtype) else dtypes.best(value.dtype, declared.dtype)
        framework = value.framework or declared.framework
        if (both, dtype, framework) == (value.shape, value.dtype, value.framework):
            return value
        made = Tensor(both, dtype, framework, value.values, kind=value.framework and value.kind, view_of=value)
        made.origin, made.cause, made.attributes = value.origin, value.cause or self._cause, value.attributes
        return made

    def _union(self, form: forms.UnionForm, depth: int) -> Value:
        # A name that only some options have is bound by none.
        apart = Examples(self.bindings.copy(), self._cause, self._name, self._instance)
        values = [apart.value(one, depth + 1) for one in form.options if not _is_none(one)]
        are_tensors = all(isinstance(one, Tensor) for one in values)
        if not values or type(values[0]) is Unknown or (len(values) > 1 and not are_tensors):
            return Unknown(self._cause)
        if len({one.framework for one in values if are_tensors}) > 1:
            values = [Tensor(one.shape, one.dtype) for one in values]
        value = reduce(Joiner(Unknown(self._cause)), values)
        return Either((value, None), self._cause) if len(values) < len(form.options) else value

    def _shape(self, terms: Terms) -> Shape:
        if self._name is own_size:
            for run in variables_in(terms):
                if type(run) is Variadic and run.key and not run.key.startswith(PER_LEAF):
                    self.bindings.known.setdefault(run.key, ((Run(run.name),), "as declared"))
        return reduce(join_shapes, [self.bindings.shape(one, self._size) for one in options_of(terms)])

    def _size(self, name: Named) -> Dim:
        size = self.bindings.bound(name)
        if size is not None or name.key.startswith((ARGUMENT, PER_LEAF)):
            return size
        if self._name is None:
            return own_size(name) if name.key.startswith(LABEL) else None
        size = self._name(name)
        self.bindings.known.setdefault(name.key, (size, "as declared"))
        return size

    def _dtype(self, rule: DTypeRule, family: str) -> DType:
        if rule.variable is None:
            return dtype_of(rule, family)
        if self._name is own_size:
            self.bindings.known.setdefault(rule.variable.key, (dtype_object(dtype_of(rule), None), "as declared"))
        return self.bindings.dtype(rule)


def _is_none(form: Form) -> bool:
    return isinstance(form, forms.ClassForm) and form.classes == (NoneType,)
