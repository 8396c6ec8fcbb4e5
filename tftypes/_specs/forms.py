"""What a whole annotation asks of a value. `text` is the annotation as written, for messages."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tftypes._sizes.terms import Axis, Terms, variables_in
from tftypes._specs.dtype_rule import DTypeRule


@dataclass(eq=False)
class Form:
    """The base of all forms."""

    text: str

    @property
    def is_unpacked(self) -> bool:
        """As in `**options: Unpack[Options]`, where the form is that of all the values together."""
        return self.text.startswith("*")

    def parts(self) -> "list[Form]":
        """The forms directly inside this one."""
        return []

    def own_keys(self) -> list[str]:
        """The keys of the variables in this form itself, not in its parts."""
        return []


def _keys(terms: Terms) -> list[str]:
    return [variable.key for variable in variables_in(terms) if variable.key]


@dataclass(eq=False)
class TensorForm(Form):
    """A tensor of some kind (`Tensor`, `Variable`, a framework's own) with a dtype and a shape."""

    kind: type
    dtype: DTypeRule
    shape: Terms
    converts: bool = False  # A `TensorLike`: whatever would convert to such a tensor.

    def own_keys(self) -> list[str]:
        return _keys((*self.shape, self.dtype.variable))


@dataclass(eq=False)
class SizeForm(Form):
    """An integer that is the size of an axis."""

    axis: Axis

    def own_keys(self) -> list[str]:
        return _keys((self.axis,))


@dataclass(eq=False)
class ShapeForm(Form):
    """A shape, given as a value."""

    shape: Terms

    def own_keys(self) -> list[str]:
        return _keys(self.shape)


@dataclass(eq=False)
class DTypeForm(Form):
    """A dtype, given as a value."""

    dtype: DTypeRule

    def own_keys(self) -> list[str]:
        return _keys((self.dtype.variable,))


@dataclass(eq=False)
class ClassForm(Form):
    """An instance of one of these classes."""

    classes: tuple[type, ...]


@dataclass(eq=False)
class SpecForm(ClassForm):
    """A value that fits a spec which no annotation can say, such as a ragged tensor's. Its one class tells which do."""

    spec: Any
    dense: TensorForm | None  # The spec's dtype and shape, if it has them.

    def parts(self) -> list[Form]:
        return [] if self.dense is None else [self.dense]


@dataclass(eq=False)
class OtherForm(Form):
    """A type of another library that `isinstance` cannot judge. In a union it takes anything but a tensor."""


@dataclass(eq=False)
class UnionForm(Form):
    """Any one of the options."""

    options: list[Form]

    def parts(self) -> list[Form]:
        return self.options


@dataclass(eq=False)
class _Holder(Form):
    item: Form

    def parts(self) -> list[Form]:
        return [self.item]


@dataclass(eq=False)
class EachForm(_Holder):
    """A collection, iterator or dataset whose every element is an `item`."""

    container: type


@dataclass(eq=False)
class MappingForm(_Holder):
    """A mapping whose every value is an `item`."""

    container: type
    key: Any = str  # Not checked.


@dataclass(eq=False)
class NestForm(_Holder):
    """Any nest whose every leaf is an `item`."""


@dataclass(eq=False)
class OptionalForm(_Holder):
    """One of our `Optional`s, which holds an `item` if anything."""


@dataclass(eq=False)
class TupleForm(Form):
    """A tuple of fixed length. A part that is None is not ours to check."""

    items: list[Form | None]
    others: tuple[Any, ...] = ()  # The trees of the parts that are None, in order.
    container: Any = tuple

    def parts(self) -> list[Form]:
        return [item for item in self.items if item is not None]


@dataclass(eq=False)
class StreamForm(Form):
    """A generator or an awaitable: its values come later, and can be checked only as they pass."""

    container: type
    yields: Form | None = None
    receives: Form | None = None
    returns: Form | None = None

    def parts(self) -> list[Form]:
        return [part for part in (self.yields, self.receives, self.returns) if part is not None]


class Field(NamedTuple):
    """One attribute or key of a record."""

    name: str
    form: Form
    required: bool  # Otherwise it is skipped while it is absent or None, as a layer's weights are until it is built.
    label: str = ""  # What messages call it, where that is not `record.name`.
    # For a size that a constructor kept: attributes that overrule it if they show these variables. First come those of
    # the constructor's class, and then any that a subclass adds.
    yields_to: "tuple[tuple[RecordForm, frozenset[str]], ...]" = ()
    giver: type | None = None  # That constructor's class.

    @property
    def is_from_a_call(self) -> bool:
        """Whether it is a size that a Keras layer kept from its first call."""
        return bool(self.label) and self.giver is None


@dataclass(eq=False)
class RecordForm(Form):
    """A dataclass, named tuple, TypedDict or generic class, checked field by field. It may contain itself."""

    cls: Any
    by_key: bool = False
    fields: list[Field] = field(default_factory=list)
    is_nominal: bool = True  # Otherwise the value need not be an instance, and only its attributes are looked at.
    local_keys: tuple[str, ...] = ()  # Variables that hold within one instance only.

    def parts(self) -> list[Form]:
        return [one.form for one in self.fields]


def forms_in(form: Form) -> Iterator[Form]:
    """The form and every form inside it, each once."""
    seen, stack = {form}, [form]
    while stack:
        yield (current := stack.pop())
        fresh = [part for part in current.parts() if part not in seen]
        seen.update(fresh)
        stack += fresh


def keys_in(form: Form) -> set[str]:
    """The keys of all the variables in a form."""
    return {key for inner in forms_in(form) for key in inner.own_keys()}
