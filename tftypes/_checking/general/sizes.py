"""The solver: what one call has shown about its variables, and whether the next size agrees.

torch.compile traces this module, with symbols for sizes. So it compares sizes but never hashes or prints them.
"""

from typing import Any

from tftypes._checking.general.clash import Clash, Path, Site
from tftypes._frameworks import torch_internals
from tftypes._sizes.equations import evaluate, is_impossible, is_unknown, solve
from tftypes._sizes.normal_form import solve_simplified
from tftypes._sizes.terms import (
    AllOf,
    Axis,
    Broadcastable,
    BroadcastShape,
    Computed,
    Named,
    OneOf,
    Terms,
    Variadic,
    split_at_variadic,
    variables_in,
)
from tftypes._specs.dtype_rule import DTypeRule

# A variable's size, sizes or dtype name, with the path and the axis that gave it.
Known = tuple[Any, Path, int | None]
# A computed axis, a broadcast shape or a dtype variable that awaits other values: with what it must fit, and where.
Waiting = tuple[Any, Any, Site, int | None]


def _equal(first: Any, second: Any) -> bool:
    return True if first == second else False  # noqa: SIM210 - torch.compile 2.7 cannot call `bool` on a symbol


class Sizes:
    """One consistent reading of a call's variables. Each `fit` method gives None, or the reason why not."""

    def __init__(self, known: dict[str, Known]) -> None:
        self.known = known
        self.waiting: list[Waiting] = []
        self._hidden: list[tuple[dict[str, Known], list[Waiting]]] = []

    def copy(self) -> "Sizes":
        twin = Sizes(dict(self.known))
        twin.waiting = list(self.waiting)
        twin._hidden = list(self._hidden)
        return twin

    def says_the_same(self, other: "Sizes") -> bool:
        """Whether the two would accept the same values from here on."""
        if len(self.known) != len(other.known) or len(self.waiting) != len(other.waiting):
            return False
        if not all(key in other.known and other.known[key][0] == known[0] for key, known in self.known.items()):
            return False
        return all(a[0] == b[0] and a[1] == b[1] for a, b in zip(self.waiting, other.waiting, strict=True))

    def open_scope(self, keys: tuple[str, ...]) -> None:
        """Set aside what is known of these variables, for a record that has values of its own for them."""
        known = {key: self.known.pop(key) for key in keys if key in self.known}
        self._hidden.append((known, self._take_waiting(keys)))

    def close_scope(self, keys: tuple[str, ...]) -> None:
        """Forget the record's values, and bring back those that `open_scope` set aside."""
        for key in keys:
            self.known.pop(key, None)
        self._take_waiting(keys)
        known, waiting = self._hidden.pop()
        self.known.update(known)
        self.waiting += waiting

    def _take_waiting(self, keys: tuple[str, ...]) -> list[Waiting]:
        uses = [any(variable.key in keys for variable in variables_in((one[0],))) for one in self.waiting]
        taken = [one for one, used in zip(self.waiting, uses, strict=True) if used]
        self.waiting = [one for one, used in zip(self.waiting, uses, strict=True) if not used]
        return taken

    def fit_dtype(self, rule: DTypeRule, site: Site) -> Clash | None:
        if not rule.accepts(site.dtype):
            return Clash(site, "dtype", rule)
        variable = rule.variable
        if variable is not None:
            if variable.key not in self.known:
                self.known[variable.key] = (site.dtype, site.path, None)
                return self._retry()
            if self.known[variable.key][0] != site.dtype:
                return Clash(site, "dtype variable", variable, None, self.known)
        return None

    def fit_convertible(self, variable: Named, value: Any, site: Site) -> Clash | None:
        """A value such as `0.5` has no dtype to give a variable. It must only convert to the one that others give."""
        if variable.key not in self.known:
            self.waiting.append((variable, value, site, None))
        elif not value.converts_to(self.known[variable.key][0]):
            return Clash(site, "dtype variable", variable, None, self.known)
        return None

    def fit_size(self, axis: Axis, site: Site) -> Clash | None:
        return self._fit_axis(axis, site.shape, site, None) or self._retry()

    def fit_shape(self, terms: Terms, site: Site) -> Clash | None:
        """Fit a shape that is not a union."""
        if site.shape is None:
            return None
        if len(terms) == 1 and isinstance(terms[0], BroadcastShape):
            return self._fit_broadcast(terms[0], site) or self._retry()
        before, variadic, after = split_at_variadic(terms)
        shape, listed = site.shape, len(before) + len(after)
        if len(shape) < listed or (variadic is None and len(shape) > listed):
            return Clash(site, "rank", terms)
        for axis, term in [*enumerate(before), *enumerate(after, -len(after))]:
            clash = self._fit_axis(term, shape[axis], site, axis)
            if clash is not None:
                return clash
        if variadic is not None and variadic.key is not None:
            clash = self._fit_run(variadic, shape[len(before) : len(shape) - len(after)], site)
            if clash is not None:
                return clash
        return self._retry()

    def _fit_run(self, variadic: Variadic, sizes: tuple[Any, ...], site: Site) -> Clash | None:
        key = variadic.key or ""
        if key not in self.known:
            self.known[key] = (sizes, site.path, None)
            return None
        earlier, path, _ = self.known[key]
        pairs = list(zip(earlier, sizes, strict=False))
        if len(earlier) != len(sizes) or any(a is not None and b is not None and a != b for a, b in pairs):
            return Clash(site, "run", variadic, sizes, self.known)
        if any(a is None and b is not None for a, b in pairs):
            self.known[key] = (tuple([b if a is None else a for a, b in pairs]), path, None)
        return None

    def _fit_axis(self, term: Any, size: Any, site: Site, axis: int | None) -> Clash | None:
        if term is None or size is None or self._holds(term, size, site, axis):
            return None
        return Clash(site, "axis", term, axis, self.known)

    def _holds(self, term: Axis, size: Any, site: Site, axis: int | None) -> bool:
        if isinstance(term, Named):
            if term.value is not None:
                return _equal(size, term.value)
            if term.key in self.known:
                return _equal(self.known[term.key][0], size)
            self.known[term.key] = (size, site.path, axis)
            return True
        if isinstance(term, Computed):
            return self._computed_holds(term, size, site, axis)
        if isinstance(term, Broadcastable):
            return _equal(size, 1) or self._holds(term.axis, size, site, axis)
        if isinstance(term, OneOf):
            return any(_equal(size, option) for option in term.sizes)
        if isinstance(term, AllOf):
            return all(self._holds(part, size, site, axis) for part in term.axes)
        return term is None or _equal(size, term)

    def _computed_holds(self, term: Computed, size: Any, site: Site, axis: int | None) -> bool:
        value = evaluate(term, self.known)
        if not is_unknown(value):
            return not is_impossible(value) and _equal(value, size)
        solution = solve(term, size, self.known)
        if is_unknown(solution) and not torch_internals.is_compiling():
            solution = solve_simplified(term, size, self.known)
        if is_impossible(solution):
            return False
        if not is_unknown(solution):
            variable, value = solution
            if variable is not None:
                self.known[variable.key] = (value, site.path, axis)
            return True
        if not term.has_dynamic:
            for earlier, earlier_size, _, _ in self.waiting:
                if earlier == term:
                    return _equal(earlier_size, size)
        self._wait(term, size, site, axis)
        return True

    def _fit_broadcast(self, term: BroadcastShape, site: Site) -> Clash | None:
        before, variadic, after = split_at_variadic(term.target)
        shape = site.shape
        if variadic is None:
            target = before
        elif variadic.key in self.known:
            target = (*before, *self.known[variadic.key][0], *after)
        else:
            # Until the variadic is known, only the axes after it line up.
            target = (*[None] * len(shape), *after)
            if variadic.key is not None:
                rival = None if before else self._rival_broadcast(term, shape)
                if rival is not None:
                    return Clash(site, "rival broadcast", term, rival)
                self._wait(term, shape, site, None)
        if len(shape) > len(target):
            return Clash(site, "broadcast", term, None, self.known)
        for axis in range(-len(shape), 0):
            size, wanted = shape[axis], target[axis]
            if size is not None and size != 1 and not self._holds(wanted, size, site, axis):  # type: ignore[arg-type]
                return Clash(site, "broadcast", term, None, self.known)
        return None

    def _rival_broadcast(self, term: BroadcastShape, shape: tuple[Any, ...]) -> Site | None:
        """An earlier value that must broadcast to the same unknown shape, and cannot together with this one."""
        for earlier, other, site, _ in self.waiting:
            if earlier == term:
                trailing = len(term.target) - 1
                pairs = list(zip(shape[::-1], other[::-1], strict=False))[trailing:]
                if any(a is not None and b is not None and a != 1 and b != 1 and a != b for a, b in pairs):
                    return site
        return None

    def _wait(self, term: Any, sizes: Any, site: Site, axis: int | None) -> None:
        if not any(earlier[0] == term and earlier[1] == sizes for earlier in self.waiting):
            self.waiting.append((term, sizes, site, axis))

    def _retry(self) -> Clash | None:
        """Try again what waits, until it teaches nothing new."""
        while self.waiting:
            waiting, known_before = self.waiting, len(self.known)
            self.waiting = []
            for term, size, site, axis in waiting:
                if isinstance(term, BroadcastShape):
                    clash = self._fit_broadcast(term, site)
                elif isinstance(term, Named):
                    clash = self.fit_convertible(term, size, site)
                else:
                    clash = self._fit_axis(term, size, site, axis)
                if clash is not None:
                    return clash
            if len(self.known) == known_before:
                break
        return None
