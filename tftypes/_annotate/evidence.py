"""Holding hints against calls. Whatever a call that worked contradicts is given up."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tftypes._analysis.shapes import Shape, has_rank
from tftypes._analysis.sketches import Sketch, TensorType
from tftypes._annotate.hints import ANY_AXES, TensorHint
from tftypes._sizes.equations import UNKNOWN, evaluate
from tftypes._sizes.terms import ANY_SHAPE, Broadcastable, Named, Term, Terms, split_at_variadic
from tftypes._types.dtype_table import kind_of

_FAMILIES = {"float": "Floating", "signed": "Integer", "unsigned": "Integer", "bool": "Bool", "complex": "Complex"}
_WITHIN: dict[str | None, tuple[str, ...]] = {"Inexact": ("Floating", "Complex")}


def family_of(tensors: Iterable[TensorType]) -> str | None:
    """Not the dtype itself: a model that was seen in float32 also runs in half precision."""
    families = {_FAMILIES.get(kind_of(tensor.dtype)) for tensor in tensors if isinstance(tensor.dtype, str)}
    return families.pop() if len(families) == 1 else None


def weakened(hints: Mapping[str, TensorHint], given: Mapping[str, Sketch]) -> dict[str, TensorHint]:
    """The hints, less what these tensors of one call contradict. Both are by path."""
    bound: dict[str, Any] = {}
    found = dict(hints)
    for path, hint in hints.items():
        if isinstance(tensor := given.get(path), TensorType):
            is_other = isinstance(tensor.dtype, str) and family_of([tensor]) not in _WITHIN.get(
                hint.dtype, (hint.dtype,)
            )
            is_described = has_rank(tensor.shape) and len(tensor.shape) not in hint.lower_ranks
            shape = _fitted(hint.shape, tensor.shape, bound) if is_described else hint.shape
            is_short = hint.has_short_run and shape != ANY_SHAPE and len(tensor.shape) <= len(shape)
            found[path] = hint._replace(dtype=None if is_other else hint.dtype, shape=shape, has_short_run=is_short)
    return found


def _fitted(terms: Terms, shape: Shape, bound: dict[str, Any]) -> Terms:
    head, run, tail = split_at_variadic(terms)
    end = len(shape) - len(tail)
    if end < len(head) or (run is None and end > len(head)):
        return ANY_SHAPE
    middle = shape[len(head) : end]
    if run and run.key and _differ(bound.setdefault(run.key, middle), middle):
        run = ANY_AXES
    before = [_kept(term, size, bound) for term, size in zip(head, shape, strict=False)]
    after = [_kept(term, size, bound) for term, size in zip(tail, shape[end:], strict=True)]
    return (*before, *([run] if run else []), *after)


def _differ(a: Sequence[object], b: Sequence[object]) -> bool:
    return len(a) != len(b) or any(
        isinstance(x, int) and isinstance(y, int) and x != y for x, y in zip(a, b, strict=True)
    )


def _kept(term: Term, size: object, bound: dict[str, Any]) -> Term:
    if not isinstance(size, int) or (size == 1 and isinstance(term, Broadcastable)):
        return term
    if isinstance(named := term.axis if isinstance(term, Broadcastable) else term, Named):
        bound.setdefault(named.key, size)
    value = evaluate(named, {key: (one,) for key, one in bound.items()})  # type: ignore[arg-type]
    return term if value in (size, UNKNOWN) else None
