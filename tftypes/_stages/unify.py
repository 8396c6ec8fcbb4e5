"""Carries sizes and dtypes along a pipeline's connections, in both directions, while they are still symbols.

The checker's solver decides whenever one side is a number. This module adds what it has no need of: that two
variables are the same, or that one is a formula of others.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from tftypes._checking.general.clash import Site, root
from tftypes._checking.general.sizes import Sizes
from tftypes._sizes import shape_text, tensor_text
from tftypes._sizes.equations import IMPOSSIBLE, UNKNOWN, evaluate
from tftypes._sizes.normal_form import always_differ
from tftypes._sizes.terms import (
    AllOf,
    Broadcastable,
    BroadcastShape,
    Computed,
    EitherShape,
    Named,
    OneOf,
    Terms,
    Variadic,
    fixed_size,
    split_at_variadic,
    variables_in,
)
from tftypes._specs.dtype_algebra import merge_rules
from tftypes._specs.dtype_rule import ANY_DTYPE, DTypeRule

# A variable is not replaced by a longer formula than this, so that a long chain cannot double one at every stage.
_MAX_FORMULA_PARTS = 32


class TensorType(NamedTuple):
    """What is known of one tensor before any data flows."""

    dtype: DTypeRule
    shape: Terms

    def __str__(self) -> str:
        dtype = self.dtype
        text = str(dtype.variable or "Tensor") if dtype.takes_any else str(dtype)
        axes = ["..." if term == Variadic() else term for term in self.shape]
        return tensor_text(f"({text})" if " " in text else text, axes)


class ConflictError(Exception):
    """Two types cannot be the same. Its arguments are the reason, and the cause that came with the equation."""


def substituted(terms: Terms, value_of: Callable[[Any], Terms]) -> Terms:
    """The terms with each variable, and each unknown size, replaced. Formulas of numbers become numbers."""

    def one(term: Any) -> Any:
        if term is None or isinstance(term, Named):
            return value_of(term)[0]
        if isinstance(term, Computed):
            formula = Computed(term.operation, one(term.left), one(term.right))
            size = fixed_size(formula)
            return formula if size is None or size < 0 else size
        if isinstance(term, Broadcastable):
            return Broadcastable(one(term.axis))
        if isinstance(term, AllOf):
            return AllOf(tuple(map(one, term.axes)))
        if isinstance(term, BroadcastShape):
            return BroadcastShape(substituted(term.target, value_of))
        if isinstance(term, EitherShape):
            return EitherShape(tuple(substituted(option, value_of) for option in term.options))
        return term

    return tuple(new for term in terms for new in (value_of(term) if isinstance(term, Variadic) else (one(term),)))


def sizes_of(terms: Terms) -> tuple[int | None, ...] | None:
    """A shape as the checker sees a traced tensor's."""
    if any(isinstance(term, Variadic | BroadcastShape | EitherShape) for term in terms):
        return None
    return tuple(term if isinstance(term, int) else None for term in terms)


class Unifier:
    """The variables of one pipeline, and the equations between them."""

    def __init__(self) -> None:
        self._declared: dict[str, tuple[int, Named | Variadic | None]] = {}  # Each key's age, and what a stage wrote.
        self._values: dict[str, Terms] = {}
        self._dtypes: dict[str, DTypeRule] = {}  # A rule whose variable has another key points to that one.
        self._open: list[tuple[Terms, Terms, Any]] = []  # Equations that cannot be decided yet.

    def copy(self) -> "Unifier":
        twin = Unifier()
        twin._declared, twin._values = dict(self._declared), dict(self._values)
        twin._dtypes, twin._open = dict(self._dtypes), list(self._open)
        return twin

    def adopt(self, written: TensorType, scope: dict[str, str]) -> TensorType:
        """A stage's type with variables of the pipeline. `scope` is the stage's, so its names mean nothing outside."""

        def key_for(variable: Any) -> str:
            if variable is not None and variable.key in scope:
                return scope[variable.key]
            key, is_named = str(len(self._declared)), variable is not None and variable.key is not None
            self._declared[key] = (len(self._declared), variable if is_named else None)
            if is_named:
                scope[variable.key] = key
            return key

        def own(term: Any) -> Terms:
            if isinstance(term, Variadic):
                return (Variadic(term.name, key_for(term)),)
            return (term.value,) if term and term.value is not None else (Named(str(term or "?"), key_for(term)),)

        key = key_for(written.dtype.variable)
        rule = replace(written.dtype, variable=Named(str(written.dtype.variable or "Tensor"), key))
        self._dtypes.setdefault(key, rule)
        return TensorType(rule, substituted(written.shape, own))

    def fix(self, key: str, value: Any, scope: dict[str, str]) -> None:
        """Give one of a stage's variables a size, a run of sizes or a dtype's name, before the stage uses it."""
        if isinstance(value, str):
            self.adopt(TensorType(DTypeRule(frozenset({value}), variable=Named(value, key)), ()), scope)
            return
        variable, sizes = (Variadic(key, key), value) if isinstance(value, tuple) else (Named(key, key), (value,))
        shape = self.adopt(TensorType(ANY_DTYPE, (variable, *sizes)), scope).shape
        self._values[scope[key]] = shape[1:]

    def resolved(self, tensor: TensorType) -> TensorType:
        """The type with all that has been learnt filled in."""
        return TensorType(self._rule(tensor.dtype), self._shape(tensor.shape))

    def equate(self, given: TensorType, wanted: TensorType, cause: Any) -> None:
        """Learn that these are one tensor's types. Raises `ConflictError`, perhaps for an earlier equation."""
        self._equate_dtypes(self._rule(given.dtype), self._rule(wanted.dtype), cause)
        self._equate_shapes(given.shape, wanted.shape, cause)
        self._settle()

    def require_sizes(self, tensor: TensorType, cause: Any) -> None:
        """Learn that each of the type's formulas must come out as a size."""
        for term in tensor.shape:
            if _may_be_no_size(term):
                self._equate_shapes((term,), (None,), cause)

    def published(self, tensors: list[TensorType]) -> list[TensorType]:
        """The types as a user would write them: with the stages' own names, numbered where two stages share one."""
        tensors = [self.resolved(tensor) for tensor in tensors]
        public: dict[str, Any] = {}

        def variable_for(own: Any) -> Any:
            written = self._declared[own.key][1]
            if written is None:
                return Variadic() if isinstance(own, Variadic) else None
            if own.key not in public:
                taken = {variable.name for variable in public.values()}
                suffix = next(s for s in ["", *map(str, range(2, len(taken) + 3))] if written.name + s not in taken)
                public[own.key] = replace(written, name=written.name + suffix, key=f"{written.key}{suffix}")
            return public[own.key]

        return [
            TensorType(
                replace(dtype, variable=None if dtype.only_name else variable_for(dtype.variable)),
                substituted(shape, lambda variable: (variable_for(variable),)),
            )
            for dtype, shape in tensors
        ]

    def _rule(self, rule: DTypeRule) -> DTypeRule:
        while rule.variable is not None and self._dtypes[rule.variable.key] is not rule:
            rule = self._dtypes[rule.variable.key]
        return rule

    def _shape(self, terms: Terms) -> Terms:
        def value_of(variable: Any) -> Terms:
            return self._shape(self._values[variable.key]) if variable and variable.key in self._values else (variable,)

        return substituted(terms, value_of)

    def _precedence(self, variable: Any) -> tuple[bool, int]:
        """Of two variables that are the same, the one that stays is named if either is, and then the older."""
        age, written = self._declared[variable.key]
        return written is None, age

    def _equate_dtypes(self, given: DTypeRule, wanted: DTypeRule, cause: Any) -> None:
        common = merge_rules(given, wanted)
        if common is None:
            raise ConflictError(f"its dtype must be {wanted}", cause)
        variables: list[Any] = sorted([given.variable, wanted.variable], key=self._precedence)
        self._dtypes[variables[0].key] = self._dtypes[variables[1].key] = replace(common, variable=variables[0])

    def _settle(self) -> None:
        learnt = -1
        while self._open and learnt != len(self._values):
            learnt, equations, self._open = len(self._values), self._open, []
            for equation in equations:
                self._equate_shapes(*equation)

    def _equate_shapes(self, given: Terms, wanted: Terms, cause: Any) -> None:
        given, wanted = self._shape(given), self._shape(wanted)
        for one, other in ((given, wanted), (wanted, given)):
            if one and isinstance(one[0], EitherShape):
                return self._equate_any(one, one[0].options, other, cause)
        for one, other in ((given, wanted), (wanted, given)):
            if one and isinstance(one[0], BroadcastShape):
                self._solve(one, sizes_of(other), cause)
                return self._open.append((given, wanted, cause))
        for end in (0, -1):
            while given and wanted and not any(isinstance(terms[end], Variadic) for terms in (given, wanted)):
                self._equate_axes(given[end], wanted[end], cause)
                given, wanted = (given[:-1], wanted[:-1]) if end else (given[1:], wanted[1:])
        return None if given == wanted else self._equate_runs(given, wanted, cause)

    def _equate_runs(self, given: Terms, wanted: Terms, cause: Any) -> None:
        """What is left of two shapes when the axes that line up from either end are gone."""
        runs = [split_at_variadic(terms)[1] for terms in (given, wanted)]
        lone = [run for run, terms in zip(runs, (given, wanted), strict=True) if run and len(terms) == 1]
        if runs[0] == runs[1] and runs[0] is not None and len(given) == len(wanted):
            self._open.append((given, wanted, cause))
        elif runs[0] == runs[1] or (None in runs and not lone):
            raise ConflictError("the number of axes cannot be the same", cause)
        elif lone:
            run = max(lone, key=self._precedence)
            self._values[run.key or ""] = wanted if given == (run,) else given
        else:
            self._open.append((given, wanted, cause))

    def _equate_any(self, whole: Terms, options: tuple[Terms, ...], other: Terms, cause: Any) -> None:
        fitting = []
        for option in options:
            try:
                self.copy()._equate_shapes(option, other, cause)
            except ConflictError:
                continue
            fitting.append(option)
        if not fitting:
            raise ConflictError(f"no choice in {whole[0]} fits", cause)
        if len(fitting) == 1:
            self._equate_shapes(fitting[0], other, cause)
        else:
            self._open.append((whole, other, cause))

    def _equate_axes(self, given: Any, wanted: Any, cause: Any) -> None:
        given, wanted = self._shape((given, wanted))
        for term in (given, wanted):
            size = evaluate(term, {})
            if size is IMPOSSIBLE or (size is not UNKNOWN and size < 0):
                raise ConflictError(f"{term} is not a size", cause)
        if wanted is None:
            return self._open.append(((given,), (None,), cause)) if isinstance(given, Computed) else None
        for one, other in ((given, wanted), (wanted, given)):
            if isinstance(one, OneOf):
                return self._equate_any((one,), tuple((size,) for size in one.sizes), (other,), cause)
            if isinstance(one, AllOf):
                return self._equate_shapes(one.axes, (other,) * len(one.axes), cause)
        if given == wanted:
            return None
        if always_differ(given, wanted):
            raise ConflictError(f"an axis cannot be both {given} and {wanted}", cause)
        variables = [term for term in (given, wanted) if isinstance(term, Named)]
        if variables:
            variable = max(variables, key=self._precedence)
            value = wanted if variable is given else given
            if _parts(value) <= _MAX_FORMULA_PARTS and variable not in variables_in((value,)):
                self._values[variable.key] = (value,)
                return None
        for one, other in ((given, wanted), (wanted, given)):
            if isinstance(other, int) and self._solve((one,), (other,), cause):
                return None
        return self._open.append(((given,), (wanted,), cause))

    def _solve(self, terms: Terms, sizes: tuple[int | None, ...] | None, cause: Any) -> bool:
        """Put terms and numbers to the checker's solver, and keep what it learns. False if it awaits more."""
        solver = Sizes({})
        if solver.fit_shape(terms, Site(root(""), "shape", sizes)) is not None:
            raise ConflictError(f"{terms[0]} cannot be {shape_text(sizes or ())[1:-1]}", cause)
        self._values |= {key: (known[0],) for key, known in solver.known.items()}
        return not solver.waiting


def _may_be_no_size(term: Any) -> bool:
    if not isinstance(term, Computed):
        return False
    return term.operation in ("Sub", "Div") or _may_be_no_size(term.left) or _may_be_no_size(term.right)


def _parts(term: Any) -> float:
    """The length of a formula. A term that allows several sizes cannot stand for a variable at all."""
    if isinstance(term, Computed):
        return 1 + _parts(term.left) + _parts(term.right)
    return 1 if isinstance(term, int | Named) else float("inf")
