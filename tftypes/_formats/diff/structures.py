"""Changes in one input or output."""

from collections.abc import Iterator
from typing import Any, Literal

from tftypes._formats.model_file import Change
from tftypes._objects.calls.fitting import misfit
from tftypes._objects.calls.structures import NamedTupleValue, parts_of, structure_text, unbounded
from tftypes._specs.nests import step_text
from tftypes._specs.tensor_spec import ArraySpec, TensorSpec
from tftypes._specs.type_spec import TypeSpec

Role = Literal["input", "output"]


def compare(old: Any, new: Any, role: Role, place: str, shown: tuple[Any, Any] | None = None) -> Iterator[Change]:
    """An input may take more than before, and an output may promise more. `shown` stand for the two in a message."""
    old, new = _unnamed(old), _unnamed(new)
    before, after = parts_of(old), parts_of(new)
    if before and after and before[0] is after[0]:
        may_grow = role == "output" and before[0] is dict
        if before[1].keys() == after[1].keys() or (may_grow and before[1].keys() < after[1].keys()):
            for key, part in after[1].items():
                inner = place + step_text(key, before[0] is NamedTupleValue)
                if key in before[1]:
                    yield from compare(before[1][key], part, role, inner)
                else:
                    yield Change(False, inner, "added")
            return
    given, taken = (old, new) if role == "input" else (new, old)
    is_safe, is_reversible = _always_fits(given, taken), _always_fits(taken, given)
    if not (is_safe and is_reversible):
        verb = "changed"
        if isinstance(old, ArraySpec) and isinstance(new, ArraySpec) and old.dtype != new.dtype:
            verb = "dtype changed"
        elif is_safe or is_reversible:
            verb = "widened" if is_safe == (role == "input") else "narrowed"
        was, now = map(structure_text, shown or (old, new))
        yield Change(not is_safe, place, f"{verb} from {was} to {now}")


def state_changes(old: ArraySpec, new: ArraySpec, place: str, is_public: bool) -> Iterator[Change]:
    """Callers both read and assign a variable, so no change of its dtype or shape suits them all."""
    return (change._replace(is_breaking=is_public) for change in compare(old, new, "output", place))


def _unnamed(value: Any) -> Any:
    value = unbounded(value)
    return value._replace(name=None) if isinstance(value, TensorSpec) else value


def _always_fits(given: Any, taken: Any) -> bool:
    if isinstance(given, TypeSpec) or isinstance(taken, TypeSpec):
        return isinstance(given, TypeSpec) and given.is_subtype_of(taken)
    return parts_of(given) is None and parts_of(taken) is None and misfit(taken, given, "") is None
