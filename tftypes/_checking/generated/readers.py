"""How generated code reads a tensor: from what earlier calls taught, or in a way that torch.compile can trace."""

from collections.abc import Callable, Hashable
from functools import partial
from operator import attrgetter
from types import MethodType
from typing import Any, NamedTuple, Protocol

from tftypes._checking.general.observe import Described
from tftypes._checking.generated.source import Source
from tftypes._frameworks import dtype_of, framework_of, shape_of
from tftypes._frameworks.base import Read, Sizes
from tftypes._frameworks.dtypes import canonical_dtype
from tftypes._frameworks.numpy import holds_objects
from tftypes._frameworks.tensors import NO_FRAMEWORK
from tftypes._frameworks.torch import TORCH
from tftypes._frameworks.torch_internals import never_compile_alone, traced_sizes
from tftypes._specs.forms import TensorForm
from tftypes._types.compilers import run_while_compiling
from tftypes._types.machinery import remember

_MAX_DTYPES_PER_CLASS = 64

# A dtype's name and a function for the shape. By class first, because two frameworks' dtypes must never be compared.
Table = dict[type, dict[Any, tuple[str, Callable[[Any], Sizes | None]]]]


class Reader(Protocol):
    """Writes the statements that read a tensor."""

    def write(self, source: Source, form: TensorForm, value: str, dtype: str, shape: str) -> None:
        """An `if` that sets the locals `shape` and, if one is named, `dtype`. It holds where the form takes both."""

    def may_hide_sizes(self, form: TensorForm) -> bool:
        """Whether a shape so read may hold tensors, as under `torch.jit.trace`."""


class _Usual(NamedTuple):
    """The first class and dtype that a form was given. Most only ever get one, and identity beats two tables."""

    cls: type
    read_dtype: Read
    read_shape: Read
    mark: object  # What `read_dtype` gives.
    name: str


class LearningReader:
    """Knows only the classes and dtypes that the general checker has accepted for each form."""

    def __init__(self) -> None:
        self._tables: dict[TensorForm, Table] = {}
        self._usual: dict[TensorForm, _Usual] = {}

    def learn(self, accepted: list[tuple[TensorForm, Any]]) -> None:
        """Note that the general checker took each of these tensors for its form."""
        for form, tensor in accepted:
            if _can_be_learnt(form, tensor):
                table = self._tables.setdefault(form, {})
                if tensor.dtype not in table.get(type(tensor), ()):
                    self._add(form, table, tensor)

    def _add(self, form: TensorForm, table: Table, tensor: Any) -> None:
        cls, name = type(tensor), dtype_of(tensor).name
        read_shape: Callable[[Any], Sizes | None] = partial(_shape_if_a, form.kind)
        if _class_decides(form) and (reads := framework_of(cls).quick_reads(cls)):
            usual = self._usual.setdefault(form, _Usual(cls, *reads, _as_function(reads[0])(tensor), name))
            if framework_of(cls) is not TORCH or framework_of(usual.cls) is TORCH:  # See `may_hide_sizes`.
                read_shape = _as_function(reads[1])
        if not 0 < len(table.get(cls, ())) < _MAX_DTYPES_PER_CLASS:
            remember(table, cls, {})
        table.get(cls, {})[tensor.dtype] = name, read_shape

    def write(self, source: Source, form: TensorForm, value: str, dtype: str, shape: str) -> None:
        def read(how: Read) -> str:
            return f"{value}.{how}" if isinstance(how, str) else f"{source.constant(how)}({value})"

        if usual := self._usual.get(form):
            cls, mark = source.constant(usual.cls, pickles=True), source.constant(usual.mark, pickles=True)
            with source.block(f"if type({value}) is {cls} and {read(usual.read_dtype)} is {mark}:"):
                source.emit(f"{shape} = {read(usual.read_shape)}" + f"; {dtype} = {usual.name!r}" * bool(dtype))
        # Out of line, since between two large operations the time goes into fetching the code from memory.
        look_up = source.constant(MethodType(_look_up, self._tables.setdefault(form, {})))
        source.emit(f"{'elif' if usual else 'if'} row := {look_up}({value}): {dtype or '_'}, {shape} = row")

    def may_hide_sizes(self, form: TensorForm) -> bool:
        return form not in self._usual or framework_of(self._usual[form].cls) is TORCH


def _look_up(table: Table, value: Any) -> tuple[str, Sizes] | None:
    """The dtype's name and the shape, for a class and dtype that the table has."""
    row = (dtypes := table.get(type(value))) and dtypes.get(value.dtype)
    return (row[0], shape) if row and (shape := row[1](value)) is not None else None


def _can_be_learnt(form: TensorForm, tensor: Any) -> bool:
    """Whether other tensors of this class and dtype will get the same verdict, given the same shape."""
    if isinstance(tensor, Described) or not isinstance(type(tensor), Hashable):
        return False
    may_gain_a_converter = form.converts and framework_of(type(tensor)) is NO_FRAMEWORK
    return isinstance(getattr(tensor, "dtype", []), Hashable) and not (may_gain_a_converter or holds_objects(tensor))


def _as_function(read: Read) -> Callable[[Any], Any]:
    return attrgetter(read) if isinstance(read, str) else read


def _shape_if_a(kind: type, tensor: Any) -> Sizes | None:
    return shape_of(tensor) if isinstance(tensor, kind) else None


class TracingReader:
    """For torch.compile, which would compile again whenever a table grew."""

    def write(self, source: Source, form: TensorForm, value: str, dtype: str, shape: str) -> None:
        # The class comes first: torch.compile fails outright on an attribute that is missing.
        judge, dtype = source.constant(_Judge(form)), dtype or source.local()
        source.emit(f"{dtype} = {judge}.takes_class(type({value})) and {judge}.accepted_dtype({value}.dtype)")
        source.emit(f"if {dtype}: {shape} = {source.constant(traced_sizes)}({value}.shape)")

    def may_hide_sizes(self, form: TensorForm) -> bool:
        return True


class _Judge:
    """Answers for one form. Before 2.9 torch.compile can call a method of ours, but not pass it our objects."""

    def __init__(self, form: TensorForm) -> None:
        self._form = form

    @run_while_compiling
    def takes_class(self, cls: type) -> bool:
        return framework_of(cls) is TORCH and _class_decides(self._form) and issubclass(cls, self._form.kind)

    @run_while_compiling
    def accepted_dtype(self, dtype: Any) -> str:
        """The name of the dtype if the form takes it, and otherwise nothing."""
        name = canonical_dtype(dtype).name
        return name if self._form.dtype.accepts(name) else ""


def _class_decides(form: TensorForm) -> bool:
    return not getattr(form.kind, "_tftypes_by_instance", False)


never_compile_alone(_look_up, _shape_if_a)
