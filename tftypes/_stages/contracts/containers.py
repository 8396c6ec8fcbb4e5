"""What annotations say of an entry that holds several tensors."""

import dataclasses

from tftypes._specs import forms
from tftypes._specs.nests import step_text
from tftypes._stages.contracts.contract import tensor_options


def parts_of(form: forms.Form | None) -> dict[str, forms.Form]:
    """The parts that a tuple or a record is sure to have, each under the text that reaches it."""
    if isinstance(form, forms.TupleForm):
        return {step_text(position, False): item for position, item in enumerate(form.items) if item is not None}
    if isinstance(form, forms.RecordForm):
        return {step_text(one.name, not form.by_key): one.form for one in form.fields if one.required}
    return {}


def cannot_be(given: forms.Form | None, is_tensor: bool, wanted: forms.Form) -> bool:
    """Whether what is given, a tensor or else a value of that form, is the wrong sort of thing whatever it holds."""
    if is_tensor:
        is_sequence = isinstance(wanted, forms.EachForm) and wanted.container in (list, tuple)
        return is_sequence or isinstance(wanted, forms.TupleForm) or _is_keyed(wanted) or _is_dataclass(wanted)
    if isinstance(given, forms.TupleForm) and isinstance(wanted, forms.TupleForm):
        return len(given.items) != len(wanted.items)
    if isinstance(given, forms.RecordForm) and isinstance(wanted, forms.RecordForm):
        are_dataclasses = _is_dataclass(given) and _is_dataclass(wanted)
        return are_dataclasses and not (issubclass(given.cls, wanted.cls) or issubclass(wanted.cls, given.cls))
    # A sequence converts to a tensor, and a dataclass may have a registered conversion.
    return _is_keyed(given) and bool(tensor_options(wanted))


def _is_keyed(form: forms.Form | None) -> bool:
    return isinstance(form, forms.MappingForm) or (isinstance(form, forms.RecordForm) and form.by_key)


def _is_dataclass(form: forms.Form | None) -> bool:
    return isinstance(form, forms.RecordForm) and dataclasses.is_dataclass(form.cls)
