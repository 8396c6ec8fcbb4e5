"""Writes, for one function, straight-line code that accepts the usual correct call.

The code never rejects: on any surprise it hands over to the general checker, which decides and words the error.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tftypes._checking.clash import Path, root
from tftypes._checking.plan import NO_SENTINEL, Check
from tftypes._checking.readers import Reader
from tftypes._specs import forms
from tftypes._specs import terms as shape_terms
from tftypes._specs.terms import Axis, Computed, Named, Terms

_OPERATORS = {"Add": "+", "Sub": "-", "Mul": "*"}


class TooComplexError(Exception):
    """The forms need the general checker."""


def _exact_quotient(left: int, right: int) -> int:
    if left % right:
        raise LookupError
    return left // right


def _broadcasts(shape: tuple[int, ...], target: tuple[int, ...]) -> bool:
    extra = len(target) - len(shape)
    if extra < 0:
        return False
    for size, wanted in zip(shape, target[extra:], strict=True):  # noqa: SIM110 - a generator costs twice as much
        if size != wanted and size != 1:
            return False
    return True


class Writer:
    """Writes the statements that check values. They raise, with any exception, where they are not sure."""

    def __init__(self, reader: Reader) -> None:
        self.namespace: dict[str, Any] = {"exact_quotient": _exact_quotient, "broadcasts": _broadcasts}
        self.bound: dict[str, tuple[str, Path, int | None]] = {}  # key: (local variable, path, axis)
        self._reader = reader
        self._lines: list[str] = []
        self._deferred: list[tuple[Any, str, Path, int | None]] = []
        self._depth = 0
        self._records: list[forms.Form] = []
        self._locals = 0

    def write(self, checks: list[Check], values: list[str], keys_used_later: set[str]) -> list[str]:
        """The statements for these checks, given the expression for each position."""
        self._lines = []
        optional = [check for check in checks if _exemption(check) is not None]
        for check in checks:
            if _exemption(check) is None:
                self._value(check.form, values[check.position], check.path)
        self._settle()
        for check in optional:
            others = {key for other in optional if other is not check for key in forms.keys_in(other.form)}
            self._optional(check, values[check.position], keys_used_later | others)
        return self._lines or ["pass"]

    def _optional(self, check: Check, value: str, keys_used_elsewhere: set[str]) -> None:
        form, classes = _exemption(check) or (check.form, ())
        tests = [f"not isinstance({value}, {self._constant(classes)})"] if classes else []
        tests += [f"{value} is not {self._constant(check.sentinel)}"] if check.sentinel is not NO_SENTINEL else []
        with self._block(f"if {' and '.join(tests)}:"):
            if (forms.keys_in(form) - self.bound.keys()) & keys_used_elsewhere:
                self._emit("raise LookupError")  # Others need a size that only this optional value gives.
            else:
                self._value(form, value, check.path)

    def _emit(self, line: str) -> None:
        self._lines.append("    " * self._depth + line)

    def _require(self, condition: str) -> None:
        self._emit(f"if not ({condition}): raise LookupError")

    def _local(self, expression: str | None = None) -> str:
        self._locals += 1
        if expression is not None:
            self._emit(f"v{self._locals} = {expression}")
        return f"v{self._locals}"

    def _constant(self, value: object) -> str:
        name = f"c{len(self.namespace)}"
        self.namespace[name] = value
        return name

    @contextmanager
    def _block(self, header: str) -> Iterator[None]:
        """Statements that may not run, so what they bind is forgotten after them."""
        bound, deferred, self._deferred = dict(self.bound), self._deferred, []
        self._emit(header)
        self._depth += 1
        self._emit("pass")
        yield
        self._settle()
        self._depth -= 1
        self.bound, self._deferred = bound, deferred

    def _value(self, form: forms.Form, value: str, path: Path) -> None:
        if isinstance(form, forms.TensorForm):
            self._tensor(form, value, path)
        elif isinstance(form, forms.SizeForm):
            value = self._local(self._reader.size(value, self._constant))
            self._require(f"type({value}) is int and {value} >= 0")
            self._axis(form.axis, value, path, None)
        elif isinstance(form, forms.ClassForm):
            self._require(f"isinstance({value}, {self._constant(form.classes)})")
        elif isinstance(form, forms.TupleForm):
            self._require(f"type({value}) is tuple and len({value}) == {len(form.items)}")
            for position, item in enumerate(form.items):
                if item is not None:
                    self._value(item, self._local(f"{value}[{position}]"), (path, position, False))
        elif isinstance(form, forms.EachForm) and (issubclass(list, form.container) or form.container is tuple):
            classes = [cls for cls in (list, tuple) if issubclass(cls, form.container)]
            self._require(f"type({value}) in {self._constant(frozenset(classes))}")
            self._each(form.item, value, path)
        elif isinstance(form, forms.RecordForm) and not form.by_key and form not in self._records:
            self._record(form, value, path)
        elif (choice := _exemption(Check(0, form, path))) and forms.keys_in(form) <= self.bound.keys():
            with self._block(f"if not isinstance({value}, {self._constant(choice[1])}):"):
                self._value(choice[0], value, path)
        else:
            raise TooComplexError

    def _each(self, item: forms.Form, value: str, path: Path) -> None:
        if not forms.keys_in(item) <= self.bound.keys():
            self._value(item, self._local(f"{value}[0]"), (path, 0, False))
            self._settle()
        element = self._local()
        with self._block(f"for {element} in {value}:"):
            self._value(item, element, path)

    def _record(self, form: forms.RecordForm, value: str, path: Path) -> None:
        if self.bound.keys() & form.local_keys:
            raise TooComplexError
        self._records.append(form)
        if form.cls is not object:
            self._require(f"isinstance({value}, {self._constant(form.cls)})")
        for field in form.fields:
            child_path = root(field.label) if field.label else (path, field.name, True)
            if field.required or not forms.keys_in(field.form) <= self.bound.keys():
                self._value(field.form, self._local(f"getattr({value}, {field.name!r})"), child_path)
                continue
            child = self._local(f"getattr({value}, {field.name!r}, None)")
            with self._block(f"if {child} is not None:"):
                self._value(field.form, child, child_path)
        if form.local_keys:
            self._settle()
            self.bound = {key: entry for key, entry in self.bound.items() if key not in form.local_keys}
        self._records.pop()

    def _tensor(self, form: forms.TensorForm, value: str, path: Path) -> None:
        dtype, shape = self._reader.tensor(form, value, self._constant)
        if form.dtype.variable is not None:
            self._bind(form.dtype.variable.key, self._local(dtype), path, None)
        if form.shape and isinstance(form.shape[0], shape_terms.EitherShape):
            raise TooComplexError
        if form.shape and isinstance(form.shape[0], shape_terms.BroadcastShape):
            self._deferred.append((form.shape[0], self._local(shape), path, None))
        else:
            self._shape(form.shape, shape, path)

    def _shape(self, terms: Terms, shape: str, path: Path) -> None:
        before, variadic, after = shape_terms.split_at_variadic(terms)
        leading, trailing, run = [self._local() for _ in before], [self._local() for _ in after], self._local()
        self._emit(f"[{', '.join([*leading, *[f'*{run}'] * bool(variadic), *trailing])}] = {shape}")
        for axis, (term, size) in enumerate(zip(before, leading, strict=True)):
            self._axis(term, size, path, axis)
        for axis, (term, size) in enumerate(zip(after, trailing, strict=True), -len(after)):
            self._axis(term, size, path, axis)
        if variadic is not None and variadic.key is not None:
            self._bind(variadic.key, run, path, None)

    def _bind(self, key: str, value: str, path: Path, axis: int | None) -> None:
        if key in self.bound:
            self._require(f"{value} == {self.bound[key][0]}")
        else:
            self.bound[key] = (value, path, axis)

    def _axis(self, term: Any, size: str, path: Path, axis: int | None) -> None:
        if isinstance(term, Named) and term.value is None:
            self._bind(term.key, size, path, axis)
        elif isinstance(term, shape_terms.AllOf):
            for part in term.axes:
                self._axis(part, size, path, axis)
        elif term is not None and not self._derived(term, size, path, axis):
            self._deferred.append((term, size, path, axis))
        self._retry()

    def _retry(self) -> None:
        """Write the deferred conditions that can now be written, in the general checker's order."""
        while self._deferred:
            deferred, self._deferred = self._deferred, []
            self._deferred = [entry for entry in deferred if not self._derived(*entry)]
            if len(self._deferred) == len(deferred):
                return

    def _settle(self) -> None:
        self._retry()
        if self._deferred:
            raise TooComplexError

    def _derived(self, term: Any, size: str, path: Path, axis: int | None) -> bool:
        """Write the condition for a term that binds nothing directly. False if it needs more to be bound first."""
        if isinstance(term, shape_terms.OneOf):
            self._require(f"{size} in {term.sizes}")
        elif isinstance(term, shape_terms.BroadcastShape):
            target = [self._expression(part) for part in term.target]
            if None in target:
                return False
            self._require(f"broadcasts({size}, [{', '.join(filter(None, target))}])")
        elif isinstance(term, shape_terms.Broadcastable) and (wanted := self._expression(term.axis)):
            self._require(f"{size} == {wanted} or {size} == 1")
        elif wanted := self._expression(term):
            self._require(f"{size} == {wanted}")
        else:
            return isinstance(term, Computed) and self._solve(term, size, path, axis)
        return True

    def _solve(self, term: Axis, size: str, path: Path, axis: int | None) -> bool:
        """Undo sums and products around a lone unknown."""
        while isinstance(term, Computed):
            left, right = self._expression(term.left), self._expression(term.right)
            other = left or right
            if other is None or term.operation not in _OPERATORS:
                return False
            if term.operation == "Sub":
                size = f"({left} - {size})" if left else f"({size} + {right})"
            else:
                size = f"({size} - {other})" if term.operation == "Add" else f"exact_quotient({size}, {other})"
            term = term.right if left else term.left
        solved = self._local(size)
        self._require(f"{solved} >= 0")
        if isinstance(term, Named):
            self._bind(term.key, solved, path, axis)
        return True

    def _expression(self, term: Any) -> str | None:
        """Code for the term's value, or None if a variable in it is not bound."""
        if isinstance(term, int):
            return str(term)
        if isinstance(term, Named) and term.value is not None:
            return str(term.value)
        if isinstance(term, Named | shape_terms.Variadic) and term.key in self.bound:
            return ("" if isinstance(term, Named) else "*") + self.bound[term.key][0]
        if not isinstance(term, Computed):
            return None
        left, right = self._expression(term.left), self._expression(term.right)
        if left is None or right is None:
            return None
        if term.operation in _OPERATORS:
            return f"({left} {_OPERATORS[term.operation]} {right})"
        return f"{'exact_quotient' if term.operation == 'Div' else term.operation.lower()}({left}, {right})"


def _exemption(check: Check) -> tuple[forms.Form, tuple[type, ...]] | None:
    """For a value that may be exempt, as in `Tensor | None`: its one form of ours, and the classes that exempt it."""
    options = check.form.options if isinstance(check.form, forms.UnionForm) else [check.form]
    ours = [option for option in options if not isinstance(option, forms.ClassForm)]
    classes = tuple(cls for option in options if isinstance(option, forms.ClassForm) for cls in option.classes)
    if len(ours) == 1 and (classes or check.sentinel is not NO_SENTINEL):
        return ours[0], classes
    return None
