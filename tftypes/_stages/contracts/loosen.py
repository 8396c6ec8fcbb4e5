"""Copies of a form that ask less."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any

from tftypes._sizes.terms import ANY_SHAPE
from tftypes._specs import forms
from tftypes._specs.dtype_rule import ANY_DTYPE


def forget_dtype(form: forms.Form) -> forms.Form:
    """The form of a tensor of any dtype."""
    return replace(form, dtype=ANY_DTYPE) if isinstance(form, forms.TensorForm) else form


def forget_shape(form: forms.Form) -> forms.Form:
    """The form of a batch of such values, along axes that are not known."""
    if isinstance(form, (forms.SizeForm, forms.ShapeForm)):
        return forms.ClassForm(form.text, (object,))
    return replace(form, shape=ANY_SHAPE) if isinstance(form, forms.TensorForm) else form


def loosened(form: Any, loosen: Callable[[forms.Form], forms.Form], copies: dict[Any, Any] | None = None) -> Any:
    """The form, or None, with `loosen` applied to every part of it."""
    copies = {} if copies is None else copies
    if form is None or form in copies:
        return copies.get(form)
    twin = copies[form] = copy(loosen(form))
    if isinstance(twin, forms.RecordForm):
        twin.fields = [one._replace(form=loosened(one.form, loosen, copies)) for one in twin.fields]
    elif isinstance(twin, forms.UnionForm):
        twin.options = [loosened(one, loosen, copies) for one in twin.options]
    elif isinstance(twin, forms.TupleForm):
        twin.items = [loosened(one, loosen, copies) for one in twin.items]
    elif hasattr(twin, "item"):
        twin.item = loosened(twin.item, loosen, copies)
    return twin
