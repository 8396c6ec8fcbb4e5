"""How the types reach the layers above them without importing those. `tftypes/__init__.py` names the targets."""

from collections.abc import Callable
from typing import Any

_targets: dict[str, str] = {}
_loaded: dict[str, Callable[..., Any]] = {}


def connect(**targets: str) -> None:
    """Name, for each hook, the `module:function` that will serve it."""
    _targets.update(targets)


def hook(name: str) -> Callable[..., Any]:
    """The function behind a hook, imported on first use."""
    if name not in _loaded:
        module, _, function = _targets[name].partition(":")
        _loaded[name] = getattr(__import__(module, fromlist=[function]), function)
    return _loaded[name]
