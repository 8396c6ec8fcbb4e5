"""The checks that tracing cannot settle, as ops in the graph. A size is an int, or a scalar tensor if it is unknown."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from tftypes._checking.general.clash import Path
from tftypes._checking.general.sizes import Known
from tftypes._checking.general.wording import path_text
from tftypes._frameworks.tensorflow_internals import internal
from tftypes._sizes.operations import OPERATIONS
from tftypes._sizes.shape_algebra import at_rank, merge_shapes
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
    compute,
    options_of,
    shape_annotation,
    split_at_variadic,
)
from tftypes._specs import forms


class _Claim(NamedTuple):
    """That one size is what a term says."""

    term: Axis
    size: Any
    place: str
    scope: Mapping[str, str]


class Assertions:
    """Collects the shapes of one traced call, and asserts what their terms say."""

    def __init__(self, caller: str, known: Mapping[str, Known]) -> None:
        self._caller = caller
        # A variable's size or sizes, with where they come from. An unsolved computed term is its own key.
        self._known: dict[Any, tuple[Any, str]] = {
            key: (size, path_text(path) if axis is None else f"axis {axis} of {path_text(path)}")
            for key, (size, path, axis) in known.items()
            if isinstance(size, int)
        }
        self._claims: list[_Claim] = []
        self._broadcasts: list[tuple[BroadcastShape, Any, str, Mapping[str, str]]] = []
        self._unsolved: list[_Claim] = []
        self._ops: list[Any] = []

    def add(self, form: forms.Form, value: Any, path: Path, scope: Mapping[str, str]) -> Any:
        """Note what the form says of a tensor or a size. Gives the value back."""
        if not isinstance(value, tf.Tensor | tf.Variable):
            return value
        name = path_text(path)
        if isinstance(form, forms.SizeForm):
            size = tf.cast(value, tf.int64)
            self._assert(size >= 0, f"{name} cannot be negative, but is", size)
            self._claims.append(_Claim(form.axis, size, name, scope))
        elif isinstance(form, forms.TensorForm):
            sizes: Terms = tuple(value.shape) if value.shape.rank is not None else (Variadic(),)
            options = [one for one in options_of(form.shape) if merge_shapes(one, sizes) is not None]
            if len(options) == 1:
                self._add_shape(options[0], value, name, scope)
        return value

    def settle(self) -> list[Any]:
        """Assert all that has been added, and give the new ops. What still lacks a variable waits for the result."""
        broadcasts, self._broadcasts = self._broadcasts, []
        for term, tensor, name, scope in broadcasts:
            self._add_broadcast(term, tensor, name, scope)
        # Plain names first: they bind the variables that the other terms need.
        waiting = sorted(self._claims, key=lambda claim: not isinstance(claim.term, Named))
        self._claims = []
        while len(rest := [claim for claim in waiting if not self._settle(claim)]) < len(waiting):
            waiting = rest
        for claim in waiting:
            self._compare_unsolved(claim)
        self._claims = waiting
        ops, self._ops = self._ops, []
        return ops

    def _add_shape(self, terms: Terms, tensor: Any, name: str, scope: Mapping[str, str]) -> None:
        if terms and isinstance(terms[0], BroadcastShape):
            self._broadcasts.append((terms[0], tensor, name, scope))
            return
        before, variadic, after = split_at_variadic(terms)
        listed = len(before) + len(after)
        if variadic is not None and variadic.key is None and not listed:
            return
        if tensor.shape.rank is None:
            rank = tf.rank(tensor)
            enough = tf.equal(rank, listed) if variadic is None else rank >= listed
            self._assert(enough, f"{name} must be {shape_annotation(terms)}, but its rank is", rank)
            with tf.control_dependencies(self._ops[-1:]):
                sizes = tf.identity(tf.shape(tensor, out_type=tf.int64))
        else:
            sizes = _Sizes(tensor)
        for axis, term in [*enumerate(before), *enumerate(after, -len(after))]:
            if term is not None:
                self._claims.append(_Claim(term, sizes[axis], f"axis {axis} of {name}", scope))  # type: ignore[arg-type]
        if variadic is not None and variadic.key is not None:
            self._add_run(variadic, sizes[len(before) : -len(after) or None], name, scope)

    def _add_run(self, variadic: Variadic, sizes: Any, name: str, scope: Mapping[str, str]) -> None:
        earlier, source = self._known.setdefault(_key(variadic, scope), (sizes, name))
        if earlier is sizes or (_is_static(sizes) and _is_static(earlier)):
            return
        mine, theirs = (tf.convert_to_tensor(run, tf.int64) for run in (sizes, earlier))
        # Joined both ways round, the two have one length whatever their own are.
        alike = tf.reduce_all(tf.equal(tf.concat([mine, theirs], 0), tf.concat([theirs, mine], 0)))
        same = tf.logical_and(alike, tf.equal(tf.size(mine), tf.size(theirs)))
        self._assert(same, f"the {variadic} axes of {name} and of {source} must be equal, but are", mine, theirs)

    def _add_broadcast(self, term: BroadcastShape, tensor: Any, name: str, scope: Mapping[str, str]) -> None:
        rank = tensor.shape.rank
        if not rank:
            return
        before, variadic, after = split_at_variadic(term.target)
        run = self._known.get(_key(variadic, scope), (None,))[0] if variadic and variadic.key else None
        target: Terms = term.target
        if isinstance(run, list):
            names = [Named(f"{variadic}[{i}]", f"{_key(variadic, scope)}[{i}]") for i in range(len(run))]
            self._known |= {one.key: (size, "that run") for one, size in zip(names, run, strict=True)}
            target = (*before, *names, *after)
        axes = at_rank((BroadcastShape(target),), rank)
        if axes is not None:
            self._add_shape(axes, tensor, name, scope)

    def _settle(self, claim: _Claim) -> bool:
        """Assert the claim, or give False if a variable in it has no size yet."""
        term, size, place, scope = claim
        if isinstance(term, AllOf):
            return all([self._settle(claim._replace(term=part)) for part in term.axes])  # noqa: C419
        if isinstance(term, Named) and term.value is None and _key(term, scope) not in self._known:
            self._known[_key(term, scope)] = (size, place)
            return True
        inner = term.axis if isinstance(term, Broadcastable) else term
        if inner is None:
            return True
        if isinstance(term, Computed) and self._evaluate(term, scope) is None:
            return self._solve(claim, term)
        choices = list(inner.sizes) if isinstance(inner, OneOf) else [self._evaluate(inner, scope)]
        if choices[0] is None:
            return False
        choices += [1] * isinstance(term, Broadcastable)
        if not any(size is one or (_is_static([size, one]) and size == one) for one in choices):
            source = self._known.get(_key(inner, scope), (0, ""))[1] if isinstance(inner, Named) else ""
            wanted = f"{term} ({source})" if source else str(term)
            holds = tf.reduce_any(tf.equal(_tensor(size), _tensor(choices)))
            self._assert(holds, f"{place} must be {wanted}, but the two are", _tensor(size), _tensor(choices))
        return True

    def _evaluate(self, term: Axis, scope: Mapping[str, str]) -> Any:
        """The term's size, or None while it is unknown."""
        if isinstance(term, Named):
            return self._known.get(_key(term, scope), (None,))[0] if term.value is None else term.value
        if not isinstance(term, Computed):
            return term if isinstance(term, int) else None
        left, right = self._evaluate(term.left, scope), self._evaluate(term.right, scope)
        if left is None or right is None:
            return None
        left, right = _tensor(left), _tensor(right)
        size, is_defined = _computed(term.operation, left, right)
        if is_defined is not True:
            self._assert(is_defined, f"{term} must be a whole number, but its operands are", left, right)
        return size

    def _solve(self, claim: _Claim, term: Computed) -> bool:
        """Turn a claim about a term with one unknown operand into a claim about that operand."""
        left, right = self._evaluate(term.left, claim.scope), self._evaluate(term.right, claim.scope)
        operation = OPERATIONS[term.operation]
        other, unknown = (right, term.left) if left is None else (left, term.right)
        inverse = operation.for_left if left is None else operation.for_right
        may_absorb = operation.absorbs and (not isinstance(other, int) or operation.absorbs(other))
        if other is None or inverse is None or may_absorb:
            return False
        size = _tensor(claim.size)
        operand, possible = _computed(*inverse(size, other))
        if not isinstance(unknown, Computed):
            possible = tf.logical_and(possible, operand >= 0)
        self._assert(possible, f"{claim.place} must be {term}, which cannot be", size)
        return self._settle(claim._replace(term=unknown, size=operand, place=f"{unknown} in {claim.place}"))

    def _compare_unsolved(self, claim: _Claim) -> None:
        """Two uses of one term must agree, even if its variables stay unknown."""
        term = claim.term
        if any(claim is one for one in self._unsolved) or not isinstance(term, Computed | Broadcastable):
            return
        inner = term.axis if isinstance(term, Broadcastable) else term
        for earlier in self._unsolved:
            if earlier.term == term and earlier.scope == claim.scope and not getattr(inner, "has_dynamic", False):
                sizes = _tensor([claim.size, earlier.size])
                holds = tf.equal(sizes[0], sizes[1])
                if isinstance(term, Broadcastable):
                    holds = tf.logical_or(holds, tf.reduce_any(tf.equal(sizes, 1)))
                self._assert(holds, f"{claim.place} and {earlier.place} must both be {term}, but are", sizes)
        self._unsolved.append(claim)

    def _assert(self, condition: Any, message: str, *values: Any) -> None:
        message = f"{self._caller}(): {message}"
        op = tf.raw_ops.Assert(condition=condition, data=[tf.constant(message), *values], summarize=32)
        if internal("GraphOrParentsInXlaContext")(tf.compat.v1.get_default_graph()):
            # XLA drops asserts, but it knows every size when it compiles, and refuses a shape that is wrong.
            label = re.sub("[^A-Za-z0-9]+", "_", message).strip("_")
            proof = tf.ensure_shape(tf.range(tf.cast(condition, tf.int32)), [1], name=label)
            op = tf.raw_ops.Assert(condition=tf.equal(proof[0], 0), data=[proof])
        self._ops.append(op)


class _Sizes:
    """The sizes of a tensor of known rank. It adds ops only for those that are asked for and unknown."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return [self[axis] for axis in range(self._tensor.shape.rank)[key]]
        size = self._tensor.shape[key]
        return tf.shape(self._tensor, out_type=tf.int64)[key] if size is None else size


def _computed(operation: str, left: Any, right: Any) -> tuple[Any, Any]:
    """The result, and whether there is one. A graph cannot branch as the operations on numbers do."""
    left, right = _tensor(left), _tensor(right)
    if OPERATIONS[operation].infix:
        return compute(operation, left, right), True
    if operation != "Div":
        return (tf.minimum if operation == "Min" else tf.maximum)(left, right), True
    quotient = left // tf.where(tf.equal(right, 0), _tensor(1), right)
    return quotient, tf.logical_and(tf.not_equal(right, 0), tf.equal(quotient * right, left))


def _key(variable: Any, scope: Mapping[str, str]) -> str:
    return scope.get(variable.key, "") + str(variable.key)


def _is_static(sizes: Any) -> bool:
    return isinstance(sizes, list) and all(isinstance(size, int) for size in sizes)


def _tensor(size: Any) -> Any:
    return tf.convert_to_tensor(size, tf.int64)
