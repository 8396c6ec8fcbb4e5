"""The statements for unions, containers and records, and for all the arguments of a call."""

import keyword
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import NoneType
from typing import Any

from tftypes._checking.general.clash import Path
from tftypes._checking.general.iterables import elements_seen
from tftypes._checking.general.observe import admits
from tftypes._checking.general.plan import NO_SENTINEL, Check
from tftypes._checking.generated.leaves import LeafWriter
from tftypes._checking.generated.readers import Reader
from tftypes._checking.generated.source import TooComplexError, tuple_of
from tftypes._checking.generated.traits import free_keys, gains_by_waiting, is_ambiguous, is_plain_tensor, own_options
from tftypes._frameworks import is_tensor
from tftypes._frameworks.torch_internals import never_compile_alone
from tftypes._specs import forms
from tftypes._specs.nests import pytree_children_of
from tftypes._specs.optional import Present
from tftypes._types.tensors import Tensor

_COLLECTIONS = (list, tuple, set, frozenset, deque)
_SCALARS = {NoneType, bool, int, float, complex, str, bytes}


class Writer(LeafWriter):
    """Writes the statements that check whole values."""

    def __init__(self, reader: Reader) -> None:
        super().__init__(reader)
        self._records: list[forms.Form] = []

    def write_arguments(self, checks: list[Check], values: list[str]) -> str:
        """Check the values, given the code for each position. Gives the code for the evidence."""
        evidence: list[list[str]] = [[] for _ in checks]
        postponed = []
        for check, self._evidence in zip(checks, evidence, strict=True):
            is_instance = getattr(check.form, "cls", None) is object
            if not is_instance and free_keys(check.form) - self.sure and gains_by_waiting(check.form):
                postponed.append((check, self._evidence))
            else:
                self._argument(check, values[check.position])
        self.solve(may_wait=True)
        for check, self._evidence in postponed:
            self._is_out_of_turn = True
            self._argument(check, values[check.position])
        if postponed:
            self.solve(may_wait=True)
        return tuple_of([sighting for sightings in evidence for sighting in sightings])

    def write_value(self, form: forms.Form, value: str, path: str, may_wait: bool) -> str:
        """Check one more value. Gives the code for its evidence."""
        self._evidence = []
        self._begin(form)
        self._value(form, value, path)
        self.solve(may_wait)
        return tuple_of(self._evidence)

    def _begin(self, form: forms.Form) -> None:
        self._sure_at_first = set(self.sure)
        if free_keys(form) - self.sure and any(map(is_ambiguous, forms.forms_in(form))):
            self._is_out_of_turn = True

    def _argument(self, check: Check, value: str) -> None:
        self._begin(check.form)
        if check.sentinel is NO_SENTINEL:
            self._value(check.form, value, repr(check.path))
            return
        with self._unless(f"{value} is {self.constant(check.sentinel)}", check.form):
            self._value(check.form, value, repr(check.path))

    @contextmanager
    def _logging(self, form: forms.Form) -> Iterator[None]:
        """Around a block: what it sees is not in any local when it ends, so it must gather its evidence as it runs."""
        outer = self._log
        if not outer and self._may_teach(form):
            self._log = self.local("None")
            self._evidence.append(self._log)
        yield
        self._log = outer

    @contextmanager
    def _unless(self, is_exempt: str, form: forms.Form) -> Iterator[None]:
        with self._logging(form), self._perhaps(f"if not ({is_exempt}):", free_keys(form)):
            yield

    def _value(self, form: forms.Form, value: str, path: str) -> None:
        if isinstance(form, forms.TensorForm):
            self._tensor(form, value, path)
        elif isinstance(form, forms.SizeForm):
            self._size(form, value, path)
        elif isinstance(form, forms.ClassForm) and not forms.keys_in(form):
            self.require(f"isinstance({value}, {self.constant(form.classes)})")
        elif isinstance(form, forms.UnionForm):
            self._union(form, value, path)
        elif isinstance(form, forms.TupleForm):
            self._tuple(form, value, path)
        elif isinstance(form, forms.EachForm):
            self._each(form, value, path)
        elif isinstance(form, forms.MappingForm):
            self._mapping(form, value, path)
        elif isinstance(form, forms.RecordForm) and form not in self._records:
            self._record(form, value, path)
        elif self._is_eager:
            self._untraceable(form, value, path)
        else:
            raise TooComplexError

    def _untraceable(self, form: forms.Form, value: str, path: str) -> None:
        if isinstance(form, forms.ShapeForm):
            self._shape_as_value(form, value, path)
        elif isinstance(form, forms.DTypeForm):
            self._dtype_as_value(form, value, path)
        elif isinstance(form, forms.StreamForm):
            self.require(f"{self.constant(elements_seen)}({self.constant(form)}, {value}) == ()")
        elif isinstance(form, forms.OptionalForm):
            self.require(f"type({value}) is {self.constant(Present)}")
            self._value(form.item, self.local(f"{value}.get_value()"), f"({path}, 'get_value()', True)")
        elif isinstance(form, forms.NestForm) and _takes_only_leaves(form.item):
            place, leaf = self.local(), self.local()
            header = f"for {place}, {leaf} in {self.constant(_leaves)}({value}, {path}, [], {{}}):"
            with self._logging(form), self._loop(header, free_keys(form)):
                self._value(form.item, leaf, place)
        else:
            raise TooComplexError

    def _union(self, form: forms.UnionForm, value: str, path: str) -> None:
        classes = tuple(cls for one in form.options if isinstance(one, forms.ClassForm) for cls in one.classes)
        tests = [f"{value} is None"] * (NoneType in classes)
        if set(classes) - {NoneType}:
            tests.append(f"isinstance({value}, {self.constant(classes)})")
        if any(isinstance(one, forms.OtherForm) for one in form.options):
            tests.append(f"not {self.constant(is_tensor)}({value})")
        if not tests:
            self._branches(form, value, path)
            return
        with self._unless(" or ".join(tests), form):
            self._branches(form, value, path)

    def _branches(self, form: forms.UnionForm, value: str, path: str) -> None:
        options, keys = own_options(form), free_keys(form)
        branches: list[Callable[[], None]] = [partial(self._value, one, value, path) for one in options]
        if len(options) == 1:
            branches[0]()
        elif not (is_ambiguous(form) and self._may_teach(form)):
            with self._logging(form):
                self._first_that_fits(branches, keys)
        elif all(map(is_plain_tensor, options)):
            self._note_guess(form)
            read = self.local(), self.local()
            tensors = [one for one in options if isinstance(one, forms.TensorForm)]
            self._without_evidence([partial(self._tensor, one, value, path, read) for one in tensors], keys)
            self._witness(forms.UnionForm(form.text, options), path, *read)
        elif self.trusted is None:  # No evidence could stand for such a value, so it must have nothing to teach.
            self.declare(keys)
            self.require(f"not ({self.any_unknown(keys) or False})")
            self.sure |= keys
            self._without_evidence(branches, keys)
        else:
            raise TooComplexError

    def _without_evidence(self, branches: list[Callable[[], None]], keys: set[str]) -> None:
        self.keeps_evidence = False
        self._first_that_fits(branches, keys)
        self.keeps_evidence = True

    def _tuple(self, form: forms.TupleForm, value: str, path: str) -> None:
        self.require(f"isinstance({value}, {self.constant(form.container)}) and len({value}) == {len(form.items)}")
        for position, item in enumerate(form.items):
            if item is not None:
                self._value(item, self.local(f"{value}[{position}]"), f"({path}, {position}, False)")

    def _each(self, form: forms.EachForm, value: str, path: str) -> None:
        usual = [cls for cls in _COLLECTIONS[: None if self._is_eager else 2] if issubclass(cls, form.container)]
        otherwise = f"{self.constant(elements_seen)}({self.constant(form)}, {value})" if self._is_eager else "None"
        elements = self.local(f"{value} if type({value}) in {self.constant(frozenset(usual))} else {otherwise}")
        self.require(f"{elements} is not None")
        self._elements(form.item, elements, f"enumerate({elements})", path)

    def _mapping(self, form: forms.MappingForm, value: str, path: str) -> None:
        tests = [f"type({value}) is dict"] * issubclass(dict, form.container)
        tests += [f"{self.constant(admits)}({self.constant(form)}, {value})"] * self._is_eager
        self.require(" or ".join(tests) or "False")
        self._elements(form.item, f"{value}.values()", f"{value}.items()", path)

    def _elements(self, item: forms.Form, alone: str, with_keys: str, path: str) -> None:
        key, element = self.local(), self.local()
        header = f"for {key}, {element} in {with_keys}:" if self._may_teach(item) else f"for {element} in {alone}:"
        with self._logging(item), self._loop(header, free_keys(item)):
            self._value(item, element, f"({path}, {key}, False)" if self._may_teach(item) else "None")

    def _record(self, form: forms.RecordForm, value: str, path: str) -> None:
        if form.by_key:
            self.require(f"type({value}) is dict")
        elif form.cls is not object:  # An instance of another class is the general checker's to judge.
            self.require(f"isinstance({value}, {self.constant(form.cls)})")
        self._records.append(form)
        outer, self._local_keys = self._local_keys, self._local_keys.union(form.local_keys)
        with self._scope(set(form.local_keys)):
            for field in form.fields:
                self._field(form, field, value, path)
        self._local_keys = outer
        self._records.pop()

    def _field(self, record: forms.RecordForm, field: forms.Field, value: str, path: str) -> None:
        if field.is_from_a_call and isinstance(field.form, forms.ShapeForm):
            return  # It has no sizes. `CallWriter` compares its length.
        name = field.name
        path = repr((None, field.label, False)) if field.label else f"({path}, {name!r}, {not record.by_key})"
        if record.by_key:
            child, is_absent = f"{value}[{name!r}]", f"{name!r} not in {value}"
        elif field.required:
            is_plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
            child = f"{value}.{name}" if is_plain else f"getattr({value}, {name!r})"
        else:
            child = self.local()
            is_absent = f"({child} := getattr({value}, {name!r}, None)) is None"
        if field.required:
            self._value(field.form, self.local(child), path)
            return
        if self._is_overruled(record, field):
            is_absent = f"not ({self.any_unknown(set(field.yields_to[0][1])) or False}) or {is_absent}"
        with self._unless(is_absent, field.form):
            self._value(field.form, self.local(child) if record.by_key else child, path)

    def _is_overruled(self, record: forms.RecordForm, field: forms.Field) -> bool:
        """Whether this is a size that the constructor kept, and that counts only while no attribute shows it."""
        if record.cls is not object or len(field.yields_to) != 1 or self.trusted is not None:
            return False
        keys = field.yields_to[0][1]
        shown = {key for one in record.fields if not one.label for key in free_keys(one.form)}
        kept = {key for one in record.fields if one.label and one is not field for key in free_keys(one.form)}
        return bool(keys) and keys <= shown - kept


def _takes_only_leaves(form: forms.Form) -> bool:
    if isinstance(form, forms.UnionForm):
        return all(map(_takes_only_leaves, form.options))
    return is_plain_tensor(form) or (isinstance(form, forms.ClassForm) and set(form.classes) <= _SCALARS)


def _leaves(nest: Any, path: Path, found: list[tuple[Path, Any]], seen: dict[int, Any]) -> list[tuple[Path, Any]]:
    """Add each leaf with its path. A container that is shared, or holds itself, is opened once."""
    cls = type(nest)
    if id(nest) in seen:
        return found
    if cls is dict or cls is list or cls is tuple:
        seen[id(nest)] = nest
        for key, child in nest.items() if cls is dict else enumerate(nest):
            if isinstance(child, Tensor):
                found.append(((path, key, False), child))
            else:
                _leaves(child, (path, key, False), found, seen)
    elif not isinstance(nest, Tensor) and (children := pytree_children_of(nest)) is not None:
        seen[id(nest)] = nest
        for key, is_attribute, child in children:
            _leaves(child, (path, key, is_attribute), found, seen)
    elif nest is not None:
        found.append((path, nest))
    return found


never_compile_alone(_leaves)
