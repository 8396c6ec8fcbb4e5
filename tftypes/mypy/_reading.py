"""mypy's types in the model of an annotation, as far as it takes to work out the axes in the type of a call."""

from mypy.types import (
    Instance,
    LiteralType,
    Type,
    TypeVarTupleType,
    TypeVarType,
    UnpackType,
    get_proper_type,
)

from tftypes._analysis.declared.bindings import Bindings
from tftypes._analysis.declared.terms import LABEL, own_size, size_of
from tftypes._analysis.values import Tensor, Unknown, Value
from tftypes._sizes import Atom, Dim, label_of, lone_atom
from tftypes._sizes.terms import ANY_SHAPE, Axis, Broadcastable, Computed, Named, Term, Terms, Variadic
from tftypes._specs.dtype_rule import ANY_DTYPE
from tftypes._specs.forms import Form, SizeForm, TensorForm
from tftypes._types.tensors import Tensor as AnyTensor
from tftypes.mypy import _names


class Reader:
    """Remembers the type behind each name that it has read."""

    def __init__(self) -> None:
        self._types: dict[Atom | None, Type] = {}

    def form(self, type_: Type) -> Form | None:
        proper = get_proper_type(type_)
        name = proper.type.fullname if isinstance(proper, Instance) else ""
        if isinstance(proper, Instance) and name == _names.SIZE:
            return SizeForm("", self.axis(proper.args[0]))
        if isinstance(proper, Instance) and name in _names.TENSORS:
            return TensorForm("", AnyTensor, ANY_DTYPE, self._shape(proper.args[1]))
        return None

    def value(self, type_: Type) -> Value:
        proper, form = get_proper_type(type_), self.form(type_)
        if isinstance(form, TensorForm):
            return Tensor(Bindings({}, lambda *_: {}).shape(form.shape, own_size))
        literal = proper.last_known_value if isinstance(proper, Instance) else proper
        size = (
            form.axis
            if isinstance(form, SizeForm)
            else self.axis(literal)
            if isinstance(literal, LiteralType)
            else None
        )
        return Unknown() if size is None else size_of(size, own_size)

    def axis(self, type_: Type) -> Axis:
        proper = get_proper_type(type_)
        if isinstance(proper, LiteralType):
            return proper.value if type(proper.value) is int else None
        if isinstance(proper, TypeVarType):
            return self._named(Named(proper.name, proper.name), proper)
        if not isinstance(proper, Instance):
            return None
        if operation := _names.COMPUTED.get(proper.type.fullname):
            operands = [self.axis(argument) for argument in proper.args]
            return Broadcastable(*operands) if operation == "Broadcast" else Computed(operation, *operands)
        if not proper.type.has_base(_names.DIMENSION) or proper.type.fullname == _names.DIMENSION:
            return None
        marker = proper.type.get(_names.VALUE)
        value = self.axis(marker.type) if marker and marker.type else None
        label = Named(proper.type.name, LABEL + proper.type.fullname, value if isinstance(value, int) else None)
        return None if marker and value is None else self._named(label, proper)

    def type_of(self, size: Dim) -> Type | None:
        """That of a size which is one name."""
        return self._types.get(label_of(size) or lone_atom(size))

    def _named(self, name: Named, type_: Type) -> Named:
        self._types[lone_atom(own_size(name))] = type_
        return name

    def _shape(self, type_: Type) -> Terms:
        proper = get_proper_type(type_)
        is_shape = isinstance(proper, Instance) and proper.type.fullname == _names.SHAPE
        return tuple(map(self._term, proper.args)) if isinstance(proper, Instance) and is_shape else ANY_SHAPE

    def _term(self, type_: Type) -> Term:
        if not isinstance(type_, UnpackType):
            return self.axis(type_)
        inner = get_proper_type(type_.type)
        return Variadic(inner.name, inner.name) if isinstance(inner, TypeVarTupleType) else Variadic()
