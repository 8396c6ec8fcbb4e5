"""Nests of tensors, and `keras.tree`."""

from collections.abc import Callable, Iterator

from tftypes._analysis.host import host
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.tensorflow.nests import is_nest
from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values import Dict, Gap, List, Record, Sizes, Tensor, Unknown, Value, record

tree = Names("keras.tree")
_MAX_DEPTH = 12


def _keys(nest: Dict) -> list[Value]:
    return sorted(nest, key=str) if nest._cls_ is None else list(nest)


def flat(nest: Value, depth: int = 0) -> list[Value]:
    """The leaves in Keras's order. A `Gap` stands for those that are not known."""
    if not is_nest(nest):
        return [nest]
    if depth > _MAX_DEPTH:
        raise Unsure
    if isinstance(nest, Dict):
        rest = [] if nest._lost_ is None else [Gap(Unknown(nest._lost_.cause))]
        return [leaf for key in _keys(nest) for leaf in flat(nest[key], depth + 1)] + rest
    return [leaf for item in nest for leaf in flat(item, depth + 1)]


def tensors_in(nest: Value) -> list[Tensor]:
    leaves = (leaf.item if type(leaf) is Gap else leaf for leaf in flat(nest))
    return [leaf for leaf in leaves if type(leaf) is Tensor]


def rebuilt(function: Callable[[Value], Value], nest: Value, is_leaf: Callable[[Value], bool] | None = None) -> Value:
    """A copy with the function of each leaf, applied in the order of `flat`."""
    if type(nest) is Gap:
        return Gap(rebuilt(function, nest.item, is_leaf), nest.length)
    if not is_nest(nest) or (is_leaf and is_leaf(nest)):
        return function(nest)
    if isinstance(nest, Dict):
        made = {key: rebuilt(function, nest[key], is_leaf) for key in _keys(nest)}
        return Dict({key: made[key] for key in nest}, nest._lost_ and Unknown(nest._lost_.cause))
    items = [rebuilt(function, item, is_leaf) for item in nest]
    return record(nest._cls_, items) if isinstance(nest, Record) else (List if isinstance(nest, list) else tuple)(items)


def with_tensors(function: Callable[[Tensor], Value], nest: Value) -> Value:
    """The same, for its tensors. A nest that has none is not copied."""
    if type(nest) is Tensor:
        return function(nest)
    if not tensors_in(nest):
        return nest
    return rebuilt(lambda leaf: function(leaf) if type(leaf) is Tensor else leaf, nest)


def is_shape(value: Value) -> bool:
    return isinstance(value, Sizes) or (isinstance(value, (tuple, list)) and not any(map(_is_sequence, value)))


def _is_sequence(value: Value) -> bool:
    return isinstance(value, (tuple, list, Dict))


def known_leaves(nest: Value) -> list[Value]:
    """The leaves, where none may itself be a nest."""
    leaves = flat(nest)
    if any(isinstance(leaf, Unknown) and leaf.kind in (None, "tensor") for leaf in leaves):
        raise Unsure
    return [item for leaf in leaves for item in (leaf if isinstance(leaf, Sizes) else (leaf,))]


tree.set("flatten", lambda structure: known_leaves(structure))


@tree()
def is_nested(structure: Value) -> Value:
    return structure.derived("bool") if isinstance(structure, Unknown) else _is_sequence(structure)


def _filled(structure: Value, leaves: Iterator[Value]) -> Value:
    return rebuilt(lambda _: next(leaves), structure)


@tree()
def pack_sequence_as(structure: Value, flat_sequence: Value) -> Value:
    leaves = list(host().iterate(flat_sequence))
    if Gap in map(type, leaves) or not len(leaves) == len(known_leaves(structure)) == len(flat(structure)):
        raise Unsure
    return _filled(structure, iter(leaves))


@tree()
def map_structure(func: Value, *structures: Value, none_is_leaf: Value = True) -> Value:
    columns = [known_leaves(structure) for structure in structures]
    if {len(column) for column in columns} != {len(flat(structures[0]))} or none_is_leaf is not True:
        raise Unsure
    return _filled(structures[0], (host().call(func, *row) for row in zip(*columns, strict=True)))


@tree()
def map_shape_structure(func: Value, structure: Value) -> Value:
    if isinstance(structure, Unknown):
        raise Unsure
    return rebuilt(lambda shape: host().call(func, shape), structure, is_shape)
