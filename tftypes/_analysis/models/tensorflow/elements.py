"""The elements of a dataset: their structure, and the sizes of its batches."""

from typing import NamedTuple

from tftypes._analysis.host import host
from tftypes._analysis.models.tensorflow import nests
from tftypes._analysis.models.tensorflow.dynamic import at_hand, open_size
from tftypes._analysis.models.tensorflow.operands import new, tensor
from tftypes._analysis.shapes import Run, Shape
from tftypes._analysis.values import Dict, Instance, Tensor, Unknown, Value
from tftypes._sizes import Atom, Dim, Expr, lone_atom, modulo, substitute, symbol

_MAX_DEPTH = 32
# The number of elements in a dataset that repeats for ever.
ENDLESS = symbol(Atom("opaque", "endless"))


class Batch(NamedTuple):
    """What a size that the graph leaves open is in the first element, in those between, and in the last."""

    first: Dim
    between: Dim
    last: Dim


Batches = dict[Atom, Batch]


def structured(value: Value, depth: int = 0) -> Value:
    """A value as an element. Tuples and dicts are its structure, and a list is one tensor."""
    if isinstance(value, (tuple, Dict)) and nests.is_nest(value) and depth < _MAX_DEPTH:
        items = value.values() if isinstance(value, Dict) else value
        return nests.rebuilt(value, [structured(item, depth + 1) for item in items])
    if value is None or (isinstance(value, Unknown) and value.kind in (None, "tensor")):
        return value
    if isinstance(value, Instance):
        return value if "_element_" in vars(value) else host().unknown("an object in a dataset")
    return reshaped(x := tensor(value), x.shape)


def reshaped(x: Tensor, shape: Shape) -> Tensor:
    """A tensor of an element, which can say where its sizes came from."""
    made = new(shape, x.dtype)
    made.origin, made.cause = x.origin, x.cause
    return made


def each_tensor(element: Value, rule: Value) -> Value:
    """The element with the rule applied to the shape of each of its tensors."""

    def apply(leaf: Value) -> Value:
        if isinstance(leaf, Tensor):
            return reshaped(leaf, rule(leaf.shape))
        return leaf.derived(leaf.kind) if isinstance(leaf, Unknown) else leaf

    return nests.mapped(apply, element)


def batch_axis(count: Dim, size: Dim) -> tuple[Expr, Batches]:
    """The open size of batches of that many elements, and what it turns out to be."""
    axis = open_size(f"{size} of {count}.batch")
    if isinstance(count, int) and isinstance(size, int) and size > 0:
        sizes = Batch(min(size, count), size, modulo(count, size) or size)
    else:
        sure = size if size == 1 or count == ENDLESS else None
        sizes = Batch(sure, sure, sure)
    return axis, {atom: sizes for atom in (lone_atom(axis),) if atom}


def unordered(batches: Batches) -> Batches:
    """What still holds when any batch may come first or last."""
    return {atom: sizes for atom, sizes in batches.items() if sizes.first == sizes.last}


def eagerly(element: Value, batches: Batches, place: str) -> Value:
    """An element as a loop gets it. `place` is a field of `Batch`."""

    def known(atom: Atom) -> Dim:
        size: Dim = getattr(batches[atom], place) if atom in batches else None
        return at_hand(symbol(atom)) if size is None else size

    return each_tensor(element, lambda shape: tuple(a if isinstance(a, Run) else substitute(a, known) for a in shape))
