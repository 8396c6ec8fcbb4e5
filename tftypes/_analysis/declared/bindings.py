"""Fitting values to forms, and what that shows of the names in them."""

from collections.abc import Callable, Iterator
from copy import copy
from types import NoneType
from typing import TypeAlias

from tftypes._analysis import shapes
from tftypes._analysis.declared.numbers import Claim, claims, settled
from tftypes._analysis.declared.syntax import InstanceForm, argument_form
from tftypes._analysis.declared.terms import LABEL, dtype_of, family_name, framework_of, own_size, size_of
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import ANY_AXES, UNKNOWN, Clash, Run, Shape, axes_text, split, tidy, unless_one
from tftypes._analysis.values import Dict, DType, DTypeObject, Either, Gap, Sizes, Tensor, Unknown, Value, dtype_object
from tftypes._analysis.values.describing import describe
from tftypes._analysis.values.unknown import has_gap
from tftypes._sizes import (
    Atom,
    Dim,
    Expr,
    best,
    differ,
    is_fraction,
    is_rigid,
    label_of,
    shape_text,
    size_text,
    solve,
    symbol,
)
from tftypes._sizes.terms import (
    Broadcastable,
    BroadcastShape,
    Computed,
    EitherShape,
    Named,
    OneOf,
    Term,
    Terms,
    Variadic,
    split_at_variadic,
    variables_in,
)
from tftypes._specs import forms
from tftypes._specs.dtype_rule import DTypeRule
from tftypes._specs.forms import Form
from tftypes._specs.parse_tensor import variable_key
from tftypes._specs.shape_strings import ARGUMENT, PER_LEAF, Stretching
from tftypes._types.machinery import is_ours

# By key: a size, a shape or a dtype object, and where it was seen.
Known: TypeAlias = dict[str, tuple[Value, str]]

_MAX_ITEMS = 64
_MAX_NESTING = 8
_UNKNOWN = Atom("opaque", "<unknown>")


class NameClash(Clash):
    """An axis has another size than its name has elsewhere. The sizes are the axis's and the name's."""


class Bindings:
    """What one call has shown of its names. `fit` and `finish` raise `Clash`.

    Attributes:
        in_doubt: Something was not seen to fit, though it may.
        is_loose: Says whether a number may stand where a name was promised. By default any may.
        unproven: Each axis that may have its name's size without being known to: where it is, its size, and the name's.
    """

    def __init__(self, known: Known, of_instance: Callable[[InstanceForm, Value], Known]) -> None:
        self.known, self.in_doubt = dict(known), False
        self.is_loose: Callable[[Named, Dim, int], bool] | None = None
        self.unproven: tuple[tuple[str, Dim, Dim], ...] = ()
        self._of_instance = of_instance
        self._waiting: list[tuple[Term, Dim, str]] = []
        self._broadcasts: list[tuple[Terms, Shape, str]] = []
        self._numbers: tuple[Claim, ...] = ()
        self._leaf = ""

    def copy(self) -> "Bindings":
        twin = copy(self)
        twin.known, twin._waiting, twin._broadcasts = dict(self.known), list(self._waiting), list(self._broadcasts)
        return twin

    def fit(self, form: Form | None, value: Value, where: str, depth: int = 0) -> None:
        if form is None or depth > _MAX_NESTING:
            return
        if isinstance(value, Either):
            self._fit_either(form, value, where, depth)
        elif isinstance(form, forms.SizeForm):
            self._fit_size(form.axis, _size_in(value), where)
        elif isinstance(value, Unknown):
            self.in_doubt = True
        elif isinstance(form, forms.UnionForm):
            options = [one for one in form.options if _applies(one, value)]
            self._fit_any([lambda twin, one=one: twin.fit(one, value, where, depth + 1) for one in options])  # type: ignore[misc]
        elif not _applies(form, value):
            self.in_doubt = True
        elif isinstance(form, forms.TensorForm):
            self._fit_tensor(form, value, where)
        elif isinstance(form, forms.ShapeForm):
            shape = tidy(one.run if type(one) is Gap else _size_in(one) for one in value)
            self._fit_shape(form.shape, shape, where, shape_text(shape))
        elif isinstance(form, forms.DTypeForm):
            self._fit_dtype(form.dtype, value.dtype, where, where, "")
        elif isinstance(form, InstanceForm):
            self._fit_instance(form, value, where, depth)
        elif isinstance(form, forms.NestForm):
            for self._leaf, leaf in _leaves(form.item, value, "", 0):
                self.fit(form.item, leaf, where + self._leaf, depth + 1)
            self._leaf = ""
        else:
            self.in_doubt |= not _is_held_in(form, value)
            for part, item, name in _parts(form, value, where):
                self.fit(part, item, name, depth + 1)

    def finish(self) -> None:
        """Judge what had to wait for other values."""
        while self._waiting:
            waiting, self._waiting = self._waiting, []
            for entry in waiting:
                self._fit_size(*entry)
            if len(self._waiting) == len(waiting):
                break
        for target, shape, subject in self._broadcasts:
            try:
                wanted = self.shape(target, self.bound)
            except Clash:  # An axis of 1 is never held against its target, which then need not be a size.
                continue
            shapes.must_broadcast_to(shape, wanted, f"{subject}, but it must broadcast to {shape_text(wanted)}")
        if self._numbers:
            self.known |= settled(self._numbers, self.known)

    def bound(self, name: Named) -> Dim:
        value = self.known.get(self._key(name.key), (None,))[0]
        return value if isinstance(value, (int, Expr)) else None

    def size(self, term: Term, lookup: Callable[[Named], Dim]) -> Dim:
        size = size_of(term, lookup)
        if is_fraction(size) or _is_negative(size):
            fault = "not a whole number" if is_fraction(size) else "negative"
            raise Clash(f"{size_of(term, own_size)} is {fault} when {self._facts(term)}")
        return size

    def shape(self, terms: Terms, lookup: Callable[[Named], Dim]) -> Shape:
        axes: list[Dim | Run] = []
        for term in terms:
            if isinstance(term, BroadcastShape):
                axes.append(Run(within=self.shape(term.target, lookup)))
            elif isinstance(term, (Variadic, EitherShape)):
                run = self.run(term) if type(term) is Variadic else None
                axes += UNKNOWN if run is None else run
            else:
                axes.append(self.size(term, lookup))
        return tidy(axes)

    def run(self, term: Variadic) -> Shape | None:
        value = self.known.get(self._key(term.key or ""), (None,))[0]
        return value if isinstance(value, tuple) else None

    def dtype(self, rule: DTypeRule) -> DType:
        """That of the rule's variable."""
        value = self.known.get(rule.variable.key, (None,))[0] if rule.variable else None
        return value.dtype if isinstance(value, DTypeObject) else None

    def _key(self, key: str) -> str:
        return key + self._leaf if key.startswith(PER_LEAF) else key

    def _fit_either(self, form: Form, value: Either, where: str, depth: int) -> None:
        """A tensor that may be absent binds nothing, but it must fit for when it is there."""
        self.in_doubt = True
        present = [one for one in value.options if one is not None]
        if len(present) == 1:
            try:
                self.copy().fit(form, present[0], where, depth + 1)
            except Clash as clash:
                if not any(isinstance(size, Expr) for size in clash.sizes):
                    raise

    def _fit_any(self, options: list[Callable[["Bindings"], None]]) -> None:
        """Keep what all the options that fit agree on."""
        fitting, clashes = [], []
        for option in options:
            try:
                option(twin := self.copy())
                fitting.append(twin)
            except Clash as clash:
                clashes.append(clash)
        if len(fitting) == 1:
            vars(self).update(vars(fitting[0]))
        elif fitting:
            first, *rest = [twin.known for twin in fitting]
            self.known = {key: one for key, one in first.items() if all(key in x and x[key][0] == one[0] for x in rest)}
            self.in_doubt = all(twin.in_doubt for twin in fitting)
        elif clashes:
            nearest = max(clashes, key=lambda clash: len(clash.sizes))
            others = ", and no other option fits" * (len(clashes) > 1)
            raise Clash(f"{nearest}{others}", *nearest.sizes, about_dtype=nearest.about_dtype)
        else:
            self.in_doubt = True

    def _fit_tensor(self, form: forms.TensorForm, value: Value, where: str) -> None:
        if not isinstance(value, Tensor):  # A number or a list, which is converted.
            self.in_doubt = True
            return
        self.in_doubt |= framework_of(form) not in (None, value.framework) or form.kind.__name__ == "Variable"
        self._fit_shape(form.shape, value.shape, where, repr(value))
        if not (form.converts and value.framework == "numpy" and _is_cast(value.dtype, dtype_of(form.dtype))):
            self._fit_dtype(form.dtype, value.dtype, f"the dtype of {where}", where, family_name(form))

    def _fit_instance(self, form: InstanceForm, value: Value, where: str, depth: int) -> None:
        known = self._of_instance(form, value) if form.arguments else {}
        for variable, trees in form.arguments.items():
            found, part = known.get(variable_key(variable), (Unknown(),))[0], f"{variable.__name__} of {where}"
            if isinstance(found, tuple):
                found = Sizes(Gap(Unknown(), run=axis) if isinstance(axis, Run) else axis for axis in found)
            kind = "shape" if isinstance(found, tuple) else "dtype" if isinstance(found, DTypeObject) else "size"
            self.fit(argument_form(variable, trees, kind), found, part, depth + 1)

    def _fit_dtype(self, rule: DTypeRule, dtype: DType, subject: str, where: str, family: str) -> None:
        names = dtypes.names(dtype)
        accepted = [rule.accepts(name.partition("<")[0]) for name in names or ()]  # As in jax's `key<fry>`.
        if accepted and not any(accepted):
            wanted = (rule.variable is None and dtype_of(rule, family)) or rule
            raise Clash(f"{subject} is {dtype}, but it must be {wanted}", about_dtype=True)
        self.in_doubt |= not rule.takes_any and not (accepted and all(accepted))
        if rule.variable is None or dtype is None:
            return
        earlier = self.dtype(rule)
        if dtypes.differ(earlier, dtype):
            facts = f"{rule.variable} is {earlier} ({self.known[rule.variable.key][1]})"
            raise Clash(f"{subject} is {dtype}, but {facts}", about_dtype=True)
        self.in_doubt |= earlier not in (None, dtype)
        self.known.setdefault(rule.variable.key, (dtype_object(dtype, None), f"from {where}"))

    def _fit_shape(self, terms: Terms, shape: Shape, where: str, text: str) -> None:
        whole = terms[0] if terms else None
        if isinstance(whole, EitherShape):
            self._fit_any([lambda twin, one=one: twin._fit_shape(one, shape, where, text) for one in whole.options])  # type: ignore[misc]
            return
        if isinstance(whole, BroadcastShape):
            self._broadcasts.append((whole.target, shape, f"{where} is {text}"))
            self._numbers += claims(whole, shape, where)
            return
        before, run, after = split_at_variadic(terms)
        first, own_run, final = split(shape)
        wanted, given = len(before) + len(after), len(first) + len(final)
        if (given < wanted and not own_run) or (given > wanted and not run):
            count = f"{'at least ' if run else ''}{axes_text(wanted)}"
            raise Clash(f"{where} is {text}, but it must have {count}: {_terms_text(terms)}")
        known = self.run(run) if type(run) is Variadic else None
        if own_run and own_run.name and known and own_run in known and given != wanted + len(known) - 1:
            raise Clash(f"{where} is {text}, but it must be {_terms_text(terms)}")
        for axis, (term, size) in enumerate(zip(before, first, strict=False)):
            self._fit_size(term, size, f"axis {axis} of {where}")
        ends = zip((after if run else before)[::-1], (final if own_run else first if run else ())[::-1], strict=False)
        for back, (term, size) in reversed(list(enumerate(ends, 1))):
            self._fit_size(term, size, f"axis {-back} of {where}")
        if own_run and not (run and len(first) >= len(before) and len(final) >= len(after)):
            self.in_doubt = True
        elif run and run.key:
            self._fit_run(run, shape[len(before) : len(shape) - len(after)], where)

    def _fit_run(self, run: Variadic, axes: Shape, where: str) -> None:
        key, subject = self._key(run.key or ""), f"the {run} axes of {where} are {shape_text(axes)}"
        if isinstance(run, Stretching):
            self._broadcasts.append(((Variadic(run.name, run.key),), axes, subject))
            so_far, source = self.known.get(f"#{key}", ((), f"from {where}"))
            joint = shapes.broadcast(so_far, axes, f"{subject}, but {run} is {shape_text(so_far)} ({source})")
            self.known[f"#{key}"] = (joint, source)
        elif (known := self.run(run)) is not None:
            shapes.same_shape(axes, known, f"{subject}, but {run} is {shape_text(known)} ({self.known[key][1]})")
            self.in_doubt |= axes != known or ANY_AXES in axes or None in axes
        elif axes != UNKNOWN:
            self.known[key] = (axes, f"from {where}")
        else:
            self.in_doubt = True

    def _fit_size(self, term: Term, size: Dim, where: str) -> None:
        if term is None:
            return
        self._numbers += claims(term, (size,), where) if isinstance(term, Computed) else ()
        if size is None or _is_negative(size):
            self.in_doubt = True
        elif isinstance(term, Broadcastable):
            if size != 1 and (isinstance(size, int) or is_rigid(size) or unless_one(size) is not size):
                self._fit_size(term.axis, unless_one(size), where)
        elif isinstance(term, OneOf):
            if isinstance(size, int) and size not in term.sizes:
                raise Clash(f"{where} is {size}, but it must be {' or '.join(map(str, term.sizes))}")
        elif not (free := {one for one in _names(term) if one.value is None and self.bound(one) is None}):
            self._compare(term, size, where)
        elif isinstance(term, Named) and not term.key.startswith(ARGUMENT):
            self._bind(term, size, where)
        elif len(free) > 1 or not self._solve(term, free.pop(), size, where):
            self._waiting.append((term, size, where))

    def _bind(self, name: Named, size: Dim, where: str) -> None:
        if name.key.startswith(LABEL):
            other = label_of(size)
            if other and other.name != name.key:
                raise Clash(f"{where} is {other}, but it must be {name}", size, own_size(name))
            self.in_doubt |= other is None
        self.known[self._key(name.key)] = (size, where if where.startswith("axis") else f"from {where}")

    def _solve(self, term: Term, name: Named, size: Dim, where: str) -> bool:
        pattern = size_of(term, lambda one: symbol(_UNKNOWN) if one == name else self.bound(one))
        solution = solve(pattern, _UNKNOWN, size, symbol) if isinstance(pattern, Expr) else None
        if solution is None or name.key.startswith(ARGUMENT):
            return False
        if is_fraction(solution) or _is_negative(solution):
            facts, written = self._facts(term), size_of(term, own_size)
            raise Clash(f"{where} is {size_text(size)}, which {written} cannot be" + (facts and f" when {facts}"))
        self.known[self._key(name.key)] = (solution, where if where.startswith("axis") else f"from {where}")
        return True

    def _compare(self, term: Term, size: Dim, where: str) -> None:
        wanted, written = self.size(term, self.bound), size_of(term, own_size)
        is_fixed = isinstance(term, Named) and isinstance(size, int) and is_rigid(wanted) and not label_of(wanted)
        if differ(size, wanted) or (is_fixed and self.is_loose and not self.is_loose(term, wanted, size)):  # type: ignore[arg-type]
            if isinstance(written, int) or written == wanted:
                reason = f"it must be {size_text(written)}"
            elif isinstance(term, Computed):
                reason = f"{written} is {size_text(wanted)} when {self._facts(term)}"
            else:
                reason = self._facts(term)
            kind = NameClash if isinstance(term, Named) and not term.key.startswith(ARGUMENT) else Clash
            raise kind(f"{where} is {size_text(size)}, but {reason}", size, wanted)
        if size != wanted:
            self.in_doubt, self.unproven = True, (*self.unproven, (where, size, wanted))
        if isinstance(term, Named) and not is_rigid(wanted) and best(wanted, size) is not wanted:
            self.known[self._key(term.key)] = (size, where)

    def _facts(self, term: Term) -> str:
        facts = {name.name: self.known[key] for name in _names(term) if (key := self._key(name.key)) in self.known}
        return " and ".join(f"{name} is {_text(value)} ({source})" for name, (value, source) in sorted(facts.items()))


def _applies(form: Form, value: Value) -> bool:
    """Whether the value is of the kind that the form is about. If it is not, that is for a type checker to say."""
    if isinstance(form, forms.TensorForm):
        return isinstance(value, Tensor) or (form.converts and value is not None)
    if isinstance(form, forms.ClassForm):
        return object in form.classes or (NoneType in form.classes and value is None)
    if isinstance(form, (forms.TupleForm, forms.EachForm, forms.ShapeForm)):
        is_sized = not isinstance(form, forms.TupleForm) or (isinstance(value, tuple) and len(value) == len(form.items))
        return isinstance(value, (tuple, list)) and is_sized
    if isinstance(form, (forms.MappingForm, forms.DTypeForm)):
        return isinstance(value, Dict if isinstance(form, forms.MappingForm) else DTypeObject)
    if isinstance(form, forms.SizeForm):
        return _size_in(value) is not None
    if isinstance(form, InstanceForm):
        return value is not None and not isinstance(value, Tensor)
    return isinstance(form, (forms.UnionForm, forms.NestForm, forms.OtherForm))


def _is_held_in(form: Form, value: Value) -> bool:
    container = getattr(form, "container", None)
    return container is not None and not is_ours(container) and isinstance(value, container)


def _parts(form: Form, value: Value, where: str) -> Iterator[tuple[Form | None, Value, str]]:
    if isinstance(form, forms.TupleForm) and not has_gap(value):
        yield from ((part, value[at], f"{where}[{at}]") for at, part in enumerate(form.items))
    elif isinstance(form, forms.EachForm):
        for at, item in enumerate(value[:_MAX_ITEMS]):
            if type(item) is Gap:
                yield form.item, item.item, f"an item of {where}"
            else:
                yield form.item, item, f"{where}[{at}]"
    elif isinstance(form, forms.MappingForm):
        yield from ((form.item, item, f"{where}[{describe(key)}]") for key, item in [*value.items()][:_MAX_ITEMS])


def _leaves(leaf: Form, value: Value, path: str, depth: int) -> Iterator[tuple[str, Value]]:
    """A container that the leaf's own form describes is a leaf."""
    options = leaf.options if isinstance(leaf, forms.UnionForm) else [leaf]
    is_leaf = any(not isinstance(one, forms.TensorForm) and _applies(one, value) for one in options)
    if is_leaf or not isinstance(value, (tuple, list, Dict)) or depth > _MAX_NESTING // 2:
        yield path, value
        return
    for key, item in [*(value.items() if isinstance(value, Dict) else enumerate(value))][: _MAX_ITEMS >> depth]:
        yield from _leaves(leaf, item, f"{path}[{describe(key)}]", depth + 1)


def _names(term: Term) -> list[Named]:
    return [one for one in variables_in((term,)) if isinstance(one, Named)]


def _size_in(value: Value) -> Dim:
    if isinstance(value, Unknown):
        return value.size
    return value if isinstance(value, (int, Expr)) and not isinstance(value, bool) else None


def _is_negative(size: Dim) -> bool:
    return isinstance(size, int) and size < 0


def _is_cast(dtype: DType, target: DType) -> bool:
    """Whether conversion may turn numpy's values of one into the other."""
    kinds = dtypes.kind(dtype), dtypes.kind(target)
    if None in kinds or "other" in kinds:
        return None in kinds or kinds[0] == kinds[1]
    return dtypes.KINDS.index(kinds[0]) <= dtypes.KINDS.index(kinds[1])


def _text(value: Value) -> str:
    return shape_text(value) if isinstance(value, tuple) else size_text(value)


def _terms_text(terms: Terms) -> str:
    runs = [(str(one) if one.key else "...") if isinstance(one, Variadic) else size_of(one, own_size) for one in terms]
    return shape_text(runs)
