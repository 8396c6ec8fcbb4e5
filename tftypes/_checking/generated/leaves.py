"""The statements for a tensor, a size, a shape or a dtype, and those that keep evidence of them."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from tftypes._checking.generated.axes import AxisWriter
from tftypes._checking.generated.readers import LearningReader, Reader
from tftypes._checking.generated.source import TooComplexError, tuple_of
from tftypes._checking.generated.traits import free_keys, has_equations, is_ambiguous
from tftypes._frameworks import find_dtype
from tftypes._frameworks.dtypes import canonical_dtype
from tftypes._frameworks.torch_internals import traced_isinstance, traced_sizes
from tftypes._specs import forms
from tftypes._specs.dtype_rule import ANY_DTYPE, DTypeRule

_MAX_SPELLINGS_OF_DTYPES = 64
_FOR_NUMBERS = ("float32", "float64", "int32", "int64")


class LeafWriter(AxisWriter):
    """A value and a path are given as code. A path is evaluated only where it becomes evidence."""

    def __init__(self, reader: Reader) -> None:
        super().__init__(is_eager=isinstance(reader, LearningReader))
        self.keeps_evidence = True
        self.trusted: set[str] | None = None  # Once it has picked one of two branches that fit: what was sure before.
        self._reader = reader
        self._evidence: list[str] = []
        # Whether what is sure may not be so to the general checker: it comes from a later argument, or from a guess.
        self._is_out_of_turn = False
        self._sure_at_first: set[str] = set()  # Before the present argument.
        self._local_keys: set[str] = set()
        if not self._is_eager:
            self.namespace["isinstance"] = traced_isinstance

    def _may_teach(self, form: forms.Form) -> bool:
        """Whether the general checker could learn from such a value what it has not from the evidence so far."""
        keys = free_keys(form) - self._local_keys
        return self.keeps_evidence and bool(keys if self._is_out_of_turn else keys - self.sure)

    def _witness(self, form: forms.Form, path: str, dtype: str, seen: str, seen_as: str = "") -> None:
        """Keep evidence of a value. `seen_as` is code for another form to show it with."""
        if not self._may_teach(form):
            return
        local_keys = tuple(sorted(free_keys(form) & self._local_keys))
        if local_keys and (has_equations(form) or is_ambiguous(form)):
            raise TooComplexError  # What it teaches depends on the record's other fields.
        sighting = f"({seen_as or self.constant(form)}, {local_keys}, {path}, {dtype}, {seen}, {self._log or None})"
        if not self._log:
            self._evidence.append(sighting)
        elif self._is_out_of_turn:
            self.emit(f"{self._log} = {sighting}")
        else:
            self.emit(f"if {self.any_unknown(free_keys(form) - self._local_keys)}: {self._log} = {sighting}")

    def _note_guess(self, form: forms.Form) -> None:
        """The code takes the first branch that fits, where the general checker would keep them all open."""
        if self.trusted is None and is_ambiguous(form) and free_keys(form) - self._local_keys - self.sure:
            self.trusted = self._sure_at_first

    def _tensor(self, form: forms.TensorForm, value: str, path: str, read: tuple[str, str] | None = None) -> None:
        """`read` names the locals for the dtype and the shape."""
        variable, seen_as, only_name = form.dtype.variable, "", form.dtype.only_name
        needs_dtype = variable is not None or (self._may_teach(form) and not only_name)
        may_hide_sizes = self._reader.may_hide_sizes(form)
        sizes = None if read or may_hide_sizes or form.converts else self._locals_for_axes(form.shape)
        shape = self.local() if sizes is None else tuple_of(sizes)
        dtype, shape = read or (self.local() if needs_dtype else "", shape)
        for_numbers = self._dtype_for_numbers(form.dtype) if form.converts and self._is_eager and not read else ""
        if for_numbers and variable is not None:
            seen_as = self.local(self.constant(form))
        self._reader.write(self, form, value, dtype, shape)
        if for_numbers:
            with self.block(f"elif {self._are_numbers(form, value, for_numbers, shape)}:"):
                if dtype:
                    self.emit(f"{dtype} = {for_numbers}")
                if seen_as:
                    self.emit(f"{seen_as} = {self.constant(replace(form, dtype=ANY_DTYPE))}")
        self.emit(f"else: {self._failure}")
        self._note_guess(form)
        self._witness(form, path, dtype or repr(only_name), shape, seen_as)
        if variable is not None:
            self._bind(variable.key, dtype)
        if sizes is None:
            self._shape(form.shape, shape, may_hide_sizes)
        else:
            self._each_axis(form.shape, sizes)
            self._compare_equations()

    def _dtype_for_numbers(self, rule: DTypeRule) -> str:
        """Code for a dtype to try Python's numbers in. They give none to a variable, and must convert to its own."""
        if rule.variable is not None:
            return self.variables.get(rule.variable.key, "") if self.trusted is None else ""
        return next((repr(name) for name in (rule.only_name, *_FOR_NUMBERS) if name and rule.accepts(name)), "")

    def _are_numbers(self, form: forms.TensorForm, value: str, dtype: str, shape: str) -> str:
        from tftypes._conversion.plain import shape_of_numbers

        is_taken = f"{self.constant(_namer(form.dtype))}({dtype}) and " if form.dtype.variable else ""
        return f"{is_taken}({shape} := {self.constant(shape_of_numbers)}({value}, {dtype})) is not None"

    def _size(self, form: forms.SizeForm, value: str, path: str) -> None:
        self.require(f"type({value}) is int")
        size = self.local(value if self._is_eager else f"{self.constant(traced_sizes)}([{value}])[0]")
        self.require(f"{size} is not None and {size} >= 0")
        self._witness(form, path, "None", size)
        self._axis(form.axis, size)
        self._compare_equations()

    def _shape_as_value(self, form: forms.ShapeForm, value: str, path: str) -> None:
        self.require(f"isinstance({value}, (tuple, list))")
        shape = self.local(f"tuple({value})")
        size = self.local()
        with self._loop(f"for {size} in {shape}:", set()):
            self.require(f"type({size}) is int")
        self._note_guess(form)
        self._witness(form, path, "None", shape)
        self._shape(form.shape, shape)

    def _dtype_as_value(self, form: forms.DTypeForm, value: str, path: str) -> None:
        name = self.local(f"{self.constant(_namer(form.dtype))}({value})")
        self.require(name)
        self._witness(form, path, "None", self.local(value))
        if form.dtype.variable is not None:
            self._bind(form.dtype.variable.key, name)


def _namer(rule: DTypeRule) -> Callable[[Any], str]:
    return lru_cache(_MAX_SPELLINGS_OF_DTYPES, typed=True)(partial(_accepted_name, rule))


def _accepted_name(rule: DTypeRule, dtype: Any) -> str:
    """The name of a dtype that the rule takes, and otherwise nothing."""
    name = "" if find_dtype(dtype) is None else canonical_dtype(dtype).name
    return name if rule.accepts(name) else ""
