"""Finding the tensors and sizes that a form describes in a value, as far as TensorFlow would take it apart."""

from collections.abc import Callable, Mapping
from typing import Any

from tftypes._checking.general.clash import Path
from tftypes._checking.general.elements import stand_ins
from tftypes._checking.general.matcher import Matcher
from tftypes._checking.general.observe import admits
from tftypes._frameworks import is_tensor
from tftypes._specs import forms
from tftypes._specs.structure import branches, rebuild
from tftypes._types.tensors import TensorLike

# Takes the form, the value and its path, and a prefix for the keys of variables that hold within one record only.
Visit = Callable[[Any, Any, Path, Mapping[str, str]], Any]


def replace_leaves(
    visit: Visit,
    form: forms.Form | None,
    value: Any,
    path: Path,
    scope: Mapping[str, str] | None = None,
    *,
    guess: bool = True,
) -> Any:
    """The value with `visit` applied to each tensor, size and optional. `guess` enters undecided unions too."""
    scope = scope or {}
    if form is None or value is None:
        return value
    if isinstance(form, forms.TensorForm | forms.SizeForm | forms.OptionalForm):
        return visit(form, value, path, scope)
    if isinstance(form, forms.UnionForm):
        return replace_leaves(visit, _option(form, value, path, guess), value, path, scope, guess=guess)
    children = (
        branches(value) if isinstance(value, list | tuple | Mapping) or hasattr(value, "__tf_flatten__") else None
    )
    if isinstance(form, forms.NestForm) and (children is None or _fits(form.item, value, path)):
        return replace_leaves(visit, form.item, value, path, scope, guess=guess)
    if children is None or not admits(form, value):
        return value
    scope = {**scope, **dict.fromkeys(getattr(form, "local_keys", ()), repr(path))}
    replaced = [
        replace_leaves(visit, _inner(form, position, key), child, (path, key, dotted), scope, guess=guess)
        for position, (key, dotted, child) in enumerate(children)
    ]
    is_same = all(new is old for new, (_, _, old) in zip(replaced, children, strict=True))
    return value if is_same else rebuild(value, replaced)


def _inner(form: forms.Form, position: int, key: Any) -> forms.Form | None:
    if isinstance(form, forms.TupleForm):
        return form.items[position] if position < len(form.items) else None
    if isinstance(form, forms.RecordForm):
        return next((field.form for field in form.fields if field.name == key), None)
    if isinstance(form, forms.EachForm | forms.MappingForm):
        return form.item
    return form if isinstance(form, forms.NestForm) else None


def _fits(form: forms.Form, value: Any, path: Path) -> bool:
    stand_in = stand_ins(value)  # `get_concrete_function` is given specs.
    return Matcher().match(form, value if stand_in is None else stand_in, path) is None


def _option(union: forms.UnionForm, value: Any, path: Path, guess: bool) -> forms.Form | None:
    admitting = [option for option in union.options if admits(option, value)]
    if any(isinstance(option, forms.ClassForm) for option in admitting):
        return None
    ours = [option for option in admitting if not isinstance(option, forms.OtherForm)]
    if not admitting and isinstance(value, TensorLike) and not is_tensor(value):
        return next((option for option in union.options if isinstance(option, forms.TensorForm)), None)
    if len(ours) > 1:
        ours = [option for option in ours if _fits(option, value, path)]
    return ours[0] if len(ours) == 1 or (ours and guess) else None
