"""Flattening a whole nest, and mapping over one or several, with the path to each leaf."""

import copy
import dataclasses
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeAlias

from tftypes._frameworks import is_tensor
from tftypes._specs.nests import children_of, step_text
from tftypes._types.errors import ConversionError, MismatchError

MAX_NEST_DEPTH = 64

Path: TypeAlias = tuple[tuple[Any, bool], ...]  # Each step is `(key, is_attribute)`.
IsLeaf: TypeAlias = Callable[[Any], bool] | None


class Leaf:
    """The base of classes that are never taken apart, though a subclass may be a dataclass."""

    __slots__ = ()


def path_text(path: Path, root: str = "") -> str:
    """`root["image"][0].mask`."""
    return root + "".join(step_text(key, is_attribute) for key, is_attribute in path)


def branches(node: Any, is_leaf: IsLeaf = None) -> list[tuple[Any, bool, Any]] | None:
    """The `(key, is_attribute, child)` of one level, or None for a leaf. Tensors and specs are always leaves."""
    if isinstance(node, Leaf) or is_tensor(node) or (is_leaf is not None and is_leaf(node)):
        return None
    return children_of(node)


def flatten(nest: Any, is_leaf: IsLeaf = None) -> list[tuple[Path, Any]]:
    """Every leaf with its path, in the nest's own order. `None` is a leaf."""
    leaves: list[tuple[Path, Any]] = []
    stack: list[tuple[Path, Any]] = [((), nest)]
    while stack:
        path, node = stack.pop()
        children = branches(node, is_leaf)
        if children is None:
            leaves.append((path, node))
            continue
        _limit_depth(path)
        stack += [((*path, (key, is_attribute)), child) for key, is_attribute, child in reversed(children)]
    return leaves


def map_nest(function: Callable[..., Any], nest: Any, *others: Any, is_leaf: IsLeaf = None, root: str = "") -> Any:
    """A nest like the first, holding `function(path, leaf, *what the others have at that path)`.

    Raises:
        MismatchError: Another nest lacks the first one's structure. Lists and tuples count as alike.
    """

    def visit(path: Path, node: Any, twins: list[Any]) -> Any:
        children = branches(node, is_leaf)
        if children is None:
            return function(path, node, *twins)
        _limit_depth(path)
        steps = [(key, is_attribute) for key, is_attribute, _ in children]
        aligned = [_aligned(node, steps, twin, path_text(path, root) or "the nest") for twin in twins]
        pairs = zip(steps, children, strict=True)
        return rebuild(node, [visit((*path, step), one[2], [twin[step] for twin in aligned]) for step, one in pairs])

    return visit((), nest, list(others))


def _aligned(node: Any, steps: list[tuple[Any, bool]], twin: Any, place: str) -> dict[tuple[Any, bool], Any]:
    children = {(key, is_attribute): child for key, is_attribute, child in branches(twin) or ()}
    if branches(twin) is None or _sort(node) != _sort(twin):
        raise MismatchError(f"{place} is of type {type(twin).__name__}, where {type(node).__name__} is expected")
    if _sort(node) is list and len(children) != len(steps):
        raise MismatchError(f"{place} has length {len(children)}, where {len(steps)} is expected")
    expected = dict.fromkeys(steps)
    for have, want, fault in ((children, expected, "lacks"), (expected, children, "has the unexpected")):
        for step in want:
            if step not in have:
                raise MismatchError(f"{place} {fault} {step_text(*step)}")
    return children


def _sort(node: Any) -> object:
    """What two containers must share to have one structure. As in TensorFlow, named tuples go by their names."""
    if isinstance(node, tuple) and hasattr(node, "_fields"):
        return type(node).__name__
    if isinstance(node, list | tuple | deque):
        return list
    return dict if isinstance(node, Mapping) else type(node)


def _limit_depth(path: Path) -> None:
    if len(path) >= MAX_NEST_DEPTH:
        raise ConversionError(f"the nest holds itself or is over {MAX_NEST_DEPTH} deep, at {path_text(path[:4])}...")


def rebuild(node: Any, children: list[Any]) -> Any:
    """A container like `node` with other children. Containers of unknown classes become plain ones."""
    if isinstance(node, tuple):
        return new_record(type(node), children) if hasattr(node, "_fields") else tuple(children)
    if isinstance(node, list | deque):
        return deque(children) if isinstance(node, deque) else children
    if not isinstance(node, Mapping):
        return new_record(type(node), children)
    items = dict(zip(node, children, strict=True))
    if type(node) not in (OrderedDict, defaultdict):
        return items
    twin: Any = copy.copy(node)
    twin.update(items)
    return twin


def field_names(cls: Any) -> list[str]:
    """The fields of a named tuple or a dataclass."""
    return list(cls._fields) if issubclass(cls, tuple) else [field.name for field in dataclasses.fields(cls)]


def new_record(cls: Any, values: list[Any]) -> Any:
    """A named tuple or dataclass made without its constructor, which may insist on real tensors."""
    if issubclass(cls, tuple):
        return tuple.__new__(cls, values)
    record = object.__new__(cls)
    for name, value in zip(field_names(cls), values, strict=True):
        object.__setattr__(record, name, value)
    return record


def frozen(nest: Any) -> Hashable:
    """A hashable stand-in, equal for nests that have one structure and equal leaves."""
    children = branches(nest)
    if children is None:
        return nest  # type: ignore[no-any-return]
    return _sort(nest), frozenset((key, frozen(child)) for key, _, child in children)
