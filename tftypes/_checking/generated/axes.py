"""The statements that bind variables to locals, and compare sizes with them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from tftypes._checking.generated.equations import broadcasts, solver
from tftypes._checking.generated.source import GIVE_UP, Source, TooComplexError, tuple_of
from tftypes._checking.generated.traits import keys_of_terms
from tftypes._sizes import terms as shape_terms
from tftypes._sizes.operations import OPERATIONS
from tftypes._sizes.terms import BroadcastShape, Computed, Named, Terms, Variadic


class Equation(NamedTuple):
    """A computed axis or a broadcast shape whose variables may come later, and the local that it must equal."""

    term: Any
    size: str
    is_optional: bool = False  # Whether that local is None when the value is absent.


class AxisWriter(Source):
    """Each variable has a local. Unless the variable is sure, that is None until some value gives its size."""

    def __init__(self, is_eager: bool) -> None:
        super().__init__()
        self.variables: dict[str, str] = {}
        self.sure: set[str] = set()
        self.equations: list[Equation] = []
        self._is_eager = is_eager  # Otherwise the code is for torch.compile, and may not hash a size.
        self._has_seen_a_size = False
        self._log = ""  # The local that gathers evidence in the present block.

    def declare(self, keys: Iterable[str]) -> None:
        """Give a local to each variable that has none."""
        for key in sorted(set(keys) - self.variables.keys()):
            self.variables[key] = self.local("None")

    def any_unknown(self, keys: set[str]) -> str:
        """Code for whether one of these variables has no size yet. Empty if they are all sure."""
        return " or ".join(f"{self.variables[key]} is None" for key in sorted(keys - self.sure))

    @contextmanager
    def _perhaps(self, header: str, keys: set[str]) -> Iterator[None]:
        """Statements that may not run, and that use these variables."""
        self.declare(keys)
        before, start = (set(self.sure), self._has_seen_a_size), len(self._lines)
        outer, self.equations = self.equations, []
        with self.block(header):
            yield
            left = [Equation(term, self.local(size), True) for term, size, _ in self.equations]
        self._lines[start:start] = ["    " * self._depth + f"{one.size} = None" for one in left]
        (self.sure, self._has_seen_a_size), self.equations = before, outer + left

    @contextmanager
    def _loop(self, header: str, keys: set[str]) -> Iterator[None]:
        """Statements that run for each element. Nothing in them can wait for a later value."""
        is_cut_short = self.local("True") if self._failure != GIVE_UP else ""
        with self._perhaps(header, keys):
            yield
            self.solve(may_wait=False)
        if is_cut_short:
            self.emit(f"else: {is_cut_short} = False")
            self.require(f"not {is_cut_short}")

    def _first_that_fits(self, branches: list[Callable[[], None]], keys: set[str]) -> None:
        """Try each branch in turn. One that fails binds nothing."""
        if not self._is_eager:  # torch.compile runs the general checker only once, so there a union gains nothing.
            raise TooComplexError
        self.declare(keys)
        changing = [*[self.variables[key] for key in sorted(keys - self.sure)], *filter(None, [self._log])]
        saved = {name: self.local(name) for name in changing}
        is_open, failure, self._failure = self.local("True"), self._failure, "break"
        for position, write in enumerate(branches):
            with self._perhaps(f"while {is_open}:", keys):
                for name, copy in saved.items() if position else ():
                    self.emit(f"{name} = {copy}")
                write()
                self.solve(may_wait=False)
                self.emit(f"{is_open} = False")
        self._failure = failure
        self.require(f"not {is_open}")

    @contextmanager
    def _scope(self, keys: set[str]) -> Iterator[None]:
        """Statements for a record, which has values of its own for these variables."""
        hidden = {key: self.variables.pop(key) for key in keys & self.variables.keys()}
        were_sure, self.sure = self.sure & keys, self.sure - keys
        outer, self.equations = self.equations, []
        yield
        outer += [one for one in self.equations if not keys_of_terms((one.term,)) & keys]
        self.equations = [one for one in self.equations if one not in outer]
        self.solve(may_wait=self._keys_in_equations() <= keys)
        self.variables = {key: name for key, name in self.variables.items() if key not in keys} | hidden
        self.sure, self.equations = (self.sure - keys) | were_sure, outer

    def _shape(self, terms: Terms, shape: str, may_hide_sizes: bool = False) -> None:
        if terms and isinstance(terms[0], shape_terms.EitherShape):
            branches: list[Callable[[], None]] = [
                partial(self._shape, one, shape, may_hide_sizes) for one in terms[0].options
            ]
            self._first_that_fits(branches, keys_of_terms(terms))
        elif terms and isinstance(terms[0], BroadcastShape):
            self.equations.append(Equation(terms[0], shape))
        else:
            self._axes(terms, shape, may_hide_sizes)
        self._compare_equations()

    def _axes(self, terms: Terms, shape: str, may_hide_sizes: bool) -> None:
        before, variadic, after = shape_terms.split_at_variadic(terms)
        needs_guard = may_hide_sizes and not self._has_seen_a_size
        is_slow_to_unpack = variadic is not None or may_hide_sizes  # Only torch hides them, in a subclass of tuple.
        if is_slow_to_unpack and self._is_eager and not needs_guard and (whole := self._expressions(terms, self.sure)):
            self.require(f"{shape} == {tuple_of(whole)}")
            return
        sizes, run = [self.local() for _ in (*before, *after)], self.local()
        if self._failure != GIVE_UP:
            self.require(f"len({shape}) {'>=' if variadic else '=='} {len(sizes)}")
        if sizes or variadic is None or variadic.key is not None:
            targets = [*sizes[: len(before)], *[f"*{run}"] * bool(variadic), *sizes[len(before) :]]
            self.emit(f"[{', '.join(targets)}] = {shape}")
        if sizes and needs_guard:
            # Under torch.jit.trace every size is a tensor, and comparing one gives a warning.
            self.emit(f"if type({sizes[0]}) is not int: {GIVE_UP}")
            self._has_seen_a_size = True
        self._each_axis((*before, *after), sizes)
        if variadic is not None and variadic.key is not None:
            self._bind(variadic.key, run)

    def _locals_for_axes(self, terms: Terms) -> list[str] | None:
        """Where a shape can be unpacked as it is read. Another rank then raises, which no branch of a union may."""
        has_one_rank = not any(isinstance(one, Variadic | BroadcastShape | shape_terms.EitherShape) for one in terms)
        return [self.local() for _ in terms] if has_one_rank and self._failure == GIVE_UP else None

    def _each_axis(self, terms: Terms, sizes: list[str]) -> None:
        for term, size in zip(terms, sizes, strict=True):
            self._axis(term, size)

    def _axis(self, term: Any, size: str) -> None:
        if isinstance(term, Named) and term.value is None:
            self._bind(term.key, size)
        elif isinstance(term, Computed):
            self.equations.append(Equation(term, size))
        elif isinstance(term, shape_terms.AllOf):
            for part in term.axes:
                self._axis(part, size)
        elif isinstance(term, shape_terms.OneOf):
            self.require(f"{size} in {term.sizes}")
        elif isinstance(term, shape_terms.Broadcastable):
            with self._perhaps(f"if {size} != 1:", keys_of_terms((term,))):
                self._axis(term.axis, size)
        elif term is not None:
            self.require(f"{size} == {shape_terms.fixed_size(term)}")

    def _bind(self, key: str, value: str) -> None:
        variable = self.variables.setdefault(key, value)
        if key in self.sure:
            self.require(f"{value} == {variable}")
        elif variable != value:
            self.emit(f"if {variable} is None: {variable} = {value}")
            self.emit(f"elif {variable} != {value}: {self._failure}")
        self.sure.add(key)

    def _keys_in_equations(self) -> set[str]:
        return keys_of_terms(tuple(one.term for one in self.equations))

    def _compare_equations(self) -> None:
        """Be done with the equations whose variables are all sure by now."""
        conditions = [(one, self._condition(one, self.sure)) for one in self.equations]
        self.equations = [one for one, condition in conditions if condition is None]
        for _, condition in conditions:
            if condition is not None:
                self.require(condition)

    def solve(self, may_wait: bool) -> None:
        """Hold the equations to what is known by now, and learn from them. With `may_wait` they are kept for later."""
        self._compare_equations()
        keys = self._keys_in_equations()
        conditions = [self._condition(one, keys) for one in self.equations] if keys <= self.variables.keys() else [None]
        self.declare(keys)
        if None in conditions:
            self._ask_solver(sorted(keys), may_wait)
        elif conditions:
            with self.block(f"if {self.any_unknown(keys)}:"):
                self._ask_solver(sorted(keys), may_wait)
            self.emit(f"elif not ({' and '.join(f'({one})' for one in conditions)}): {self._failure}")
        self.equations = self.equations if may_wait and keys - self.sure else []

    def _ask_solver(self, keys: list[str], may_wait: bool) -> None:
        if not self._is_eager:
            self.emit(GIVE_UP)
            return
        terms = [one.term for one in self.equations]
        runs = {one.key for one in shape_terms.variables_in(tuple(terms)) if isinstance(one, Variadic)}
        names = {key: self.variables[key] for key in keys}
        given = [f"None if {name} is None else tuple({name})" if key in runs else name for key, name in names.items()]
        sizes = [one.size for one in self.equations]
        found = self.local(f"{self.constant(solver(terms, keys, may_wait))}{tuple_of(sizes + given)}")
        self.require(f"{found} is not None")
        self.emit(f"{tuple_of(['_' if key in runs else name for key, name in names.items()])} = {found}")

    def _condition(self, equation: Equation, known: set[str]) -> str | None:
        """Code for whether the equation holds, or None if these variables are not enough to tell."""
        term, size, is_optional = equation
        wanted = self._expressions(term.target if isinstance(term, BroadcastShape) else (term,), known)
        if wanted is None:
            return None
        if isinstance(term, BroadcastShape):
            condition = f"{self.constant(broadcasts)}({size}, [{', '.join(wanted)}])"
        else:
            condition = f"{size} == {wanted[0]}"
        return f"{size} is None or {condition}" if is_optional else condition

    def _expressions(self, terms: Terms, known: set[str]) -> list[str] | None:
        """Code for each term's value, or None if one has no single value or needs another variable."""
        found = []
        for term in terms:
            if (size := shape_terms.fixed_size(term)) is not None and not isinstance(term, shape_terms.AllOf):
                found.append(str(size))
            elif isinstance(term, Named | Variadic) and term.key in known:
                found.append("*" * isinstance(term, Variadic) + self.variables[term.key])
            elif not isinstance(term, Computed) or not (pair := self._expressions((term.left, term.right), known)):
                return None
            elif infix := OPERATIONS[term.operation].infix:
                found.append(f"({pair[0]} {infix} {pair[1]})")
            else:
                found.append(f"{self.constant(OPERATIONS[term.operation].on_numbers)}({pair[0]}, {pair[1]})")
        return found
