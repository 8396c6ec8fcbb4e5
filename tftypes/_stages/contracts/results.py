"""How a function's result maps to a stage's fetches: its annotation when composing, and its value in a call."""

from collections.abc import Mapping, Sequence
from typing import Any

from tftypes._specs import forms
from tftypes._specs.records import is_record, is_typed_dict
from tftypes._specs.sources import annotations_of
from tftypes._specs.structure import field_names
from tftypes._stages.contracts.contract import tensor_options
from tftypes._stages.names import canonical, find
from tftypes._text import counted, listed, suggestion
from tftypes._types.errors import AnnotationError, MismatchError

DEFAULT_FETCH = "output"


def default_fetches(result: forms.Form | None, stage: str) -> list[str]:
    """The required fields of the annotated result, or else one name for all of it."""
    names = _field_names(result)
    if isinstance(result, forms.RecordForm) and result.by_key:
        optional = {one.name for one in result.fields if not one.required}
        names = [name for name in names if name not in {*optional, *getattr(result.cls, "__optional_keys__", ())}]
    elif not isinstance(result, forms.MappingForm):
        return names or [DEFAULT_FETCH]
    if not names:
        raise AnnotationError(f"stage {stage!r} returns a mapping whose keys are not known: list its fetches")
    return names


def fetch_forms(result: forms.Form | None, fetches: Sequence[str], stage: str) -> list[forms.Form | None]:
    """What the result's annotation says of each fetch. This mirrors `unpacked`."""
    fields = _field_names(result)
    parts: list[forms.Form | None]
    if isinstance(result, forms.RecordForm) and fields:
        by_name = {one.name: one.form for one in result.fields}
        missing = [name for name in fetches if find(name, fields) is None]
        if not missing:
            return [by_name.get(find(name, fields) or "") for name in fetches]
        if result.by_key or not (issubclass(result.cls, tuple) or len(fetches) == 1):
            lack = f"{result.text} has no {missing[0]!r}{suggestion(missing[0], fields)}"
            raise AnnotationError(f"stage {stage!r} cannot give its fetches: {lack}")
        if issubclass(result.cls, tuple) and (problem := _misplaced(fetches, fields)):
            raise AnnotationError(f"stage {stage!r}: {problem}")
        parts = [by_name.get(name) for name in fields] if issubclass(result.cls, tuple) else [result]
    elif isinstance(result, forms.TupleForm):
        parts = result.items
    elif isinstance(result, forms.MappingForm):
        parts = [result.item] * len(fetches)
    elif isinstance(result, forms.EachForm):
        is_spread = result.container is tuple or (result.container is list and len(fetches) > 1)
        parts = [result.item if is_spread else None] * len(fetches)
    else:
        parts = [result] if tensor_options(result) else [None] * len(fetches)
    if fetches and len(parts) != len(fetches):
        counts = f"is annotated to return {counted(len(parts), 'value')}, but its fetches are {listed(fetches)}"
        raise AnnotationError(f"stage {stage!r} {counts}")
    return parts[: len(fetches)]


def unpacked(result: Any, fetches: tuple[str, ...], stage: str) -> dict[str, Any]:
    """A function's result under the fetches' names: a tuple in order, a dict or a record by key."""
    if not fetches:
        return {}
    if is_record(type(result)):
        fields = _names_in(type(result))
        if all(canonical(name) in fields for name in fetches):
            return {name: getattr(result, canonical(name)) for name in fetches}
        if isinstance(result, tuple) and (problem := _misplaced(fetches, fields)):
            raise MismatchError(f"stage {stage!r}: {problem}")
    if isinstance(result, Mapping):
        for name in fetches:
            if find(name, result) is None:
                lack = f"no {name!r}; it gave {listed(result)}{suggestion(name, result)}"
                raise MismatchError(f"stage {stage!r} gave {lack}")
        return {name: result[find(name, result)] for name in fetches}
    is_spread = isinstance(result, tuple) or (isinstance(result, list) and len(fetches) > 1)
    values = result if is_spread else (result,)
    if len(values) != len(fetches):
        raise MismatchError(
            f"stage {stage!r} gave {counted(len(values), 'value')}, but its fetches are {listed(fetches)}"
        )
    return dict(zip(fetches, values, strict=True))


def _misplaced(fetches: Sequence[str], fields: Sequence[str]) -> str:
    """What is wrong if new names for a named tuple's fields give one field's name to another's value."""
    for fetch, field in zip(fetches, fields, strict=False):
        if canonical(fetch) in fields and canonical(fetch) != field and len(fetches) == len(fields):
            return f"the fetch {fetch!r} is in the place of field {field!r}"
    return ""


def _field_names(form: forms.Form | None) -> list[str]:
    if not isinstance(form, forms.RecordForm):
        return []
    return _names_in(form.cls) if is_record(form.cls) else [one.name for one in form.fields if form.by_key]


def _names_in(record: Any) -> list[str]:
    return list(annotations_of(record)) if is_typed_dict(record) else field_names(record)
