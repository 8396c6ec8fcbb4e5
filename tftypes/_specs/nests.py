"""Taking apart one level of a nest: the containers that hold tensors in real programs."""

import dataclasses
import sys
from collections import deque
from collections.abc import Mapping
from typing import Any

from tftypes._frameworks.torch_internals import pytree_nodes

_MAX_KEY_TEXT = 60


def step_text(key: Any, is_attribute: bool) -> str:
    """`.name`, `[2]` or `["image"]`. A key stays on one short line, and one that may hold data is not shown."""
    if is_attribute:
        return f".{key}"
    if isinstance(key, str):
        escaped = repr(key[:_MAX_KEY_TEXT] + "..." * (len(key) > _MAX_KEY_TEXT))[1:-1].replace('"', '\\"')
        return f'["{escaped}"]'
    return f"[{key}]" if isinstance(key, int) else f"[<{type(key).__name__}>]"


def children_of(node: Any) -> list[tuple[Any, bool, Any]] | None:
    """The `(key, is_attribute, child)` of a list, tuple, mapping, named tuple or dataclass. None for a leaf."""
    if isinstance(node, tuple) and hasattr(node, "_fields"):
        return [(name, True, getattr(node, name)) for name in node._fields]
    if isinstance(node, (list, tuple, deque)):
        return [(position, False, child) for position, child in enumerate(node)]
    if isinstance(node, (dict, Mapping)):
        return [(key, False, child) for key, child in node.items()]
    if dataclasses.is_dataclass(node) and not isinstance(node, type):
        # A field with `init=False` may not be set yet.
        return [(field.name, True, getattr(node, field.name, None)) for field in dataclasses.fields(node)]
    return None


def pytree_children_of(node: Any) -> list[tuple[Any, bool, Any]] | None:
    """`children_of`, but a class registered with jax or torch says itself which of its parts are data."""
    if not isinstance(node, (list, tuple, dict)):
        if is_jax_node(node):
            jax = sys.modules["jax.tree_util"]
            children, _ = jax.tree_flatten_with_path(node, is_leaf=lambda child: child is not node)
            return [(*_jax_step(path[0]), child) for path, child in children]
        torch = pytree_nodes()
        if type(node) in torch and not dataclasses.is_dataclass(node):
            return children_of(list(torch[type(node)].flatten_fn(node)[0]))
    return children_of(node)


def is_jax_node(value: Any) -> bool:
    """Whether jax is loaded, and takes the value for a container."""
    jax = sys.modules.get("jax.tree_util")
    if jax is None:
        return False
    return bool(jax.is_tree_node(type(value)) if hasattr(jax, "is_tree_node") else not jax.all_leaves([value]))


def _jax_step(key: Any) -> tuple[Any, bool]:
    if hasattr(key, "name"):
        return key.name, True
    return getattr(key, "key", getattr(key, "idx", key)), False
