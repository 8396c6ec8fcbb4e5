"""Checking one value against one annotation, for `check` and for `isinstance` with a subscripted type."""

import sys
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from tftypes._checking.general.wording import mismatch
from tftypes._checking.generated.callers import enclosing_call, running
from tftypes._checking.generated.evidence import VALUE
from tftypes._checking.generated.probes import Probe, as_given
from tftypes._checking.switch import checks_are_on
from tftypes._frameworks import torch_internals
from tftypes._specs.forms import Form
from tftypes._specs.parser import Parser
from tftypes._specs.trees import Context
from tftypes._types.compilers import hidden_from_autograph, run_while_compiling
from tftypes._types.errors import AnnotationError
from tftypes._types.subscripted import Subscripted, written

if TYPE_CHECKING:
    from typing_extensions import TypeForm

__tracebackhide__ = True

_Value = TypeVar("_Value")

_MAX_ANNOTATIONS = 1024


class _Probes:
    """The probes for one annotation: with a call's sizes, and by itself."""

    def __init__(self, form: Form) -> None:
        self.in_call = Probe(form, as_given)
        self.alone = Probe(form, as_given, is_alone=True)


# Hashing an annotation costs more than checking it. Each entry holds its annotation, so that the id is not used again.
_by_identity: dict[int, tuple[_Probes, Any]] = {}
_by_equality: dict[Any, _Probes] = {}


@hidden_from_autograph
def check(value: object, annotation: "TypeForm[_Value]") -> _Value:
    """Check a value against an annotation, and return it with that type.

    Called directly in the body of a `@checked` function, it shares that call's sizes.

    Raises:
        AnnotationError: The annotation cannot be understood, or holds none of our types.
        MismatchError: The value does not fit.
    """
    torch_internals.watch_compiler()
    passes = False
    if not torch_internals.is_compiling() and (entry := _by_identity.get(id(annotation))):
        top = running.stack.top
        if top is None:
            passes = entry[0].alone.passes(value, None, VALUE)
        elif id(sys._getframe(1).f_code) == top[1][-1]:  # It is written in the innermost checked body.
            passes = entry[0].in_call.passes(value, top[2], VALUE)
    if not passes:
        _check(value, annotation)
    return value  # type: ignore[return-value]


def _check(value: object, annotation: Any) -> None:
    """Raise unless the value fits. In a checked body it sees that call's sizes, and adds to them if it fits."""
    if torch_internals.must_leave_graph():
        return torch_internals.outside_graph(_check, value, annotation)
    probes = _known_probes(annotation)
    if probes is None and not checks_are_on():
        return
    probes = probes or _new_probes(annotation)
    name, sizes = enclosing_call()
    probe = probes.alone if sizes is None else probes.in_call
    # Reading the environment costs more than generated code does, and matters only for a value that may not fit.
    if not probe.passes(value, sizes, VALUE) and checks_are_on():
        clash = probe.judge(value, sizes, VALUE)
        if clash is not None:
            raise mismatch(name, clash)


def fits(value: object, annotation: Any) -> bool:
    """Whether the value fits, taken by itself."""
    if torch_internals.must_leave_graph():
        return torch_internals.outside_graph(fits, value, annotation)
    probe = (_known_probes(annotation) or _new_probes(annotation)).alone
    return probe.passes(value, None, VALUE) or probe.judge(value, None, VALUE) is None


def _known_probes(annotation: Any) -> _Probes | None:
    if torch_internals.is_compiling():
        return None
    if entry := _by_identity.get(id(annotation)):
        return entry[0]
    try:
        probes = _by_equality.get(annotation)
    except TypeError:  # It cannot be hashed.
        return None
    if probes is not None and isinstance(annotation, Subscripted):  # A union or a list of them is new each time.
        _remember(_by_identity, id(annotation), (probes, annotation))
    return probes


def _new_probes(annotation: Any) -> _Probes:
    probes = _Probes(form_of(annotation))
    if not torch_internals.is_compiling():
        _remember(_by_identity, id(annotation), (probes, annotation))
        with suppress(TypeError):
            _remember(_by_equality, annotation, probes)
    return probes


def _remember(cache: dict[Any, Any], key: object, entry: object) -> None:
    if len(cache) >= _MAX_ANNOTATIONS:
        cache.clear()
    cache[key] = entry


def form_of(annotation: Any) -> Form:
    """The form of an annotation that stands alone."""
    if torch_internals.is_compiling():
        form: Form = getattr(_Traced, _hold_for_tracing(annotation))
        return form
    try:
        hash(annotation)
    except TypeError:
        return _parse.__wrapped__(annotation)
    return _parse(annotation)


class _Traced:
    """Holds the forms that compiled code uses: torch.compile can guard an attribute, but not a returned object."""


@run_while_compiling
def _hold_for_tracing(annotation: Any) -> str:
    form = form_of(annotation)
    setattr(_Traced, f"form_{id(form)}", form)
    return f"form_{id(form)}"


@lru_cache(maxsize=1024)
def _parse(annotation: Any) -> Form:
    parser = Parser()
    form = parser.parse(annotation, Context())
    if form is None:
        hint = ": pass the type itself, not a string" if isinstance(annotation, str) else ""
        raise AnnotationError(f"{written(annotation)} holds none of tftypes' types, so there is nothing to check{hint}")
    return form


torch_internals.never_compile_alone(check, fits)
