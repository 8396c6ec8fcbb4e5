"""Drawing one value for each variable, such that every computed axis is a size."""

from collections.abc import Iterator
from typing import Any

from hypothesis import assume
from hypothesis import strategies as st

from tftypes._sizes import terms
from tftypes._sizes.terms import Computed, Named, Terms
from tftypes._specs import forms

_MAX_VARIADIC_AXES = 2
_MAX_REPAIRS = 16


class DrawnSizes:
    """The sizes of one example."""

    def __init__(self, draw: st.DrawFn, allowed: range, given: dict[str, Any]) -> None:
        self.values = dict(given)
        self._given = frozenset(given)
        self._draw = draw
        self._size = st.integers(allowed.start, allowed.stop - 1)

    def settle(self, wanted: list[forms.Form]) -> None:
        """Grow free axes until divisions are exact and differences are not negative. Chance alone seldom gets there."""
        computed = [
            term for form in wanted for inner in forms.forms_in(form) for term in _computed_in(_terms_of(inner))
        ]
        for _ in range(_MAX_REPAIRS):
            if not any([self._repair(term) for term in computed if not term.has_dynamic]):  # noqa: C419 - repair all
                return

    def _repair(self, term: Computed) -> bool:
        """Whether the term needed, and got, a change of one variable."""
        left, right = self._value(term.left), self._value(term.right)
        value = self._value(term)
        if left is None or right is None or (value is not None and value >= 0):
            return False
        for operand in (term.left, term.right):
            for variable in terms.variables_in((operand,)):
                if isinstance(variable, Named) and variable.value is None and variable.key not in self._given:
                    before = self.values[variable.key]
                    if self._search(term, variable.key, before, abs(left) + abs(right) + 1):
                        return True
                    self.values[variable.key] = before
        return False

    def _search(self, term: Computed, key: str, start: int, reach: int) -> bool:
        for candidate in [*range(start + 1, start + reach), *range(start - 1, 0, -1)]:
            self.values[key] = candidate
            value = self._value(term)
            if value is not None and value > 0:
                return True
        return False

    def _value(self, term: Any) -> Any:
        if isinstance(term, Computed):
            left, right = self._value(term.left), self._value(term.right)
            return None if left is None or right is None else terms.compute(term.operation, left, right)
        if isinstance(term, Named) and term.value is None:
            if term.key not in self.values:
                self.values[term.key] = self._draw(self._size)
            return self.values[term.key]
        if isinstance(term, terms.Broadcastable):
            return 1 if self._draw(st.booleans()) else self._value(term.axis)
        if isinstance(term, terms.OneOf):
            return self._draw(st.sampled_from(term.sizes))
        return self._draw(self._size) if term is None else terms.fixed_size(term)

    def axis(self, term: Any) -> int:
        """The size of one axis."""
        size: int = self._value(term)
        assume(size is not None and size >= 0)
        return size

    def shape(self, shape: Terms) -> tuple[int, ...]:
        """The sizes of a whole shape."""
        return tuple(size for term in shape for size in self._run(term))

    def _run(self, term: terms.Term) -> tuple[int, ...]:
        if isinstance(term, terms.EitherShape):
            return self.shape(self._draw(st.sampled_from(term.options)))
        if isinstance(term, terms.BroadcastShape):
            target = self.shape(term.target)
            kept = target[self._draw(st.integers(0, len(target))) :]
            return tuple(1 if self._draw(st.booleans()) else size for size in kept)
        if not isinstance(term, terms.Variadic):
            return (self.axis(term),)
        if term.key in self.values:
            return tuple(self.values[term.key])
        sizes = tuple(self._draw(st.lists(self._size, max_size=_MAX_VARIADIC_AXES)))
        if term.key is not None:
            self.values[term.key] = sizes
        return sizes


def _terms_of(form: forms.Form) -> Terms:
    return (form.axis,) if isinstance(form, forms.SizeForm) else getattr(form, "shape", ())


def _computed_in(shape: Terms) -> Iterator[Computed]:
    """The innermost first."""
    return reversed([term for term in terms.all_terms(shape) if isinstance(term, Computed)])
