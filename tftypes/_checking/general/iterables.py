"""Which iterables show their elements at once, and which give them only one at a time."""

from collections import abc
from collections.abc import Iterable
from types import AsyncGeneratorType, GeneratorType
from typing import Any

from tftypes._checking.general.matcher import is_walkable, shows_its_elements
from tftypes._checking.general.observe import admits
from tftypes._frameworks import torch_internals
from tftypes._specs import forms

_LAZY_CONTAINERS = (abc.Iterable, abc.Collection, abc.Reversible)
_ITERATORS: tuple[type, ...] = (GeneratorType, type(iter([])), map, zip, AsyncGeneratorType)


def element_form(form: forms.Form | None) -> forms.Form | None:
    """What each element must be, if the form allows a value whose elements come only one at a time."""
    if isinstance(form, forms.UnionForm):
        items = [item for item in map(element_form, form.options) if item is not None]
        return forms.UnionForm(" | ".join(one.text for one in items), items) if items[1:] else next(iter(items), None)
    if isinstance(form, forms.EachForm):
        return form.item if form.container in _LAZY_CONTAINERS or form.container.__module__ == "tftypes" else None
    return form.yields if isinstance(form, forms.StreamForm) else None


def is_lazy(form: forms.Form, value: Any) -> bool:
    """Whether the form takes the value only as an iterable, and has not seen its elements."""
    if type(value) is list or type(value) is tuple:
        return False
    if isinstance(form, forms.UnionForm):
        fitting = [option for option in form.options if admits(option, value)]
        return bool(fitting) and all(element_form(option) is not None and is_lazy(option, value) for option in fitting)
    if not torch_internals.is_compiling() and type(value) in _ITERATORS and hasattr(form, "container"):
        return isinstance(value, form.container)
    return admits(form, value) and not shows_its_elements(value)


def elements_seen(form: forms.Form, value: Any) -> Iterable[Any] | None:
    """The elements to check now: none of a lazy iterable. None where the general checker must look at the value."""
    if is_lazy(form, value):
        return ()
    return value if isinstance(form, forms.EachForm) and admits(form, value) and is_walkable(value) else None


torch_internals.never_compile_alone(elements_seen)
