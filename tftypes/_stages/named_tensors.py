"""The dict that stages give."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tftypes._stages.names import other_spelling

_is_known_to_jax = False


class NamedTensors(dict[str, Any]):
    """A dict in which looking up `y` also finds `y:0`, and the other way round."""

    __module__ = "tftypes.pipeline"
    __slots__ = ()

    def __missing__(self, name: str) -> Any:
        if isinstance(name, str) and super().__contains__(other_spelling(name)):
            return self[other_spelling(name)]
        raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or (isinstance(name, str) and super().__contains__(other_spelling(name)))

    def get(self, name: str, default: Any = None, /) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 - this is `get`


def named_tensors(entries: Mapping[str, Any]) -> NamedTensors:
    """The entries, for a user's code. jax may have been imported at any time before this."""
    if not _is_known_to_jax and "jax" in sys.modules:
        introduce_to_jax()
    return NamedTensors(entries)


def introduce_to_jax() -> None:
    """If jax is in use, have it treat `NamedTensors` as it does a dict. It would take a subclass for a leaf."""
    global _is_known_to_jax
    register = getattr(sys.modules.get("jax.tree_util"), "register_pytree_node", None)
    if register is not None and not _is_known_to_jax:
        with suppress(ValueError):  # Another thread was first.
            register(
                NamedTensors,
                lambda entries: ([entries[name] for name in sorted(entries)], tuple(sorted(entries))),
                lambda names, values: NamedTensors(zip(names, values, strict=True)),
            )
        _is_known_to_jax = True
