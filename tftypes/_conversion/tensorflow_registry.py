"""Reading TensorFlow's registry of conversions, which has no public reader, and noticing when it changes."""

import weakref
from collections.abc import Callable
from typing import Any

from tftypes._frameworks.base import derives, loaded

REGISTRY_MODULE = "tensorflow.python.framework.tensor_conversion_registry"

OWN_BRIDGES: list[Callable[..., Any]] = []
"""What `share_conversions` has put in that registry: it only leads back to ours."""

# TensorFlow registers these for Python values, which we convert ourselves, and to catch whatever is left.
_CATCH_ALL = (object, list, tuple, range)


class _Tripwire:
    """Lies in the cache that TensorFlow empties at each registration, and so ends with the next one."""


def watch(report: Callable[[], None]) -> bool:
    """Have `report` called during TensorFlow's next registration. False if its registry is not there to be watched."""
    cache = loaded(REGISTRY_MODULE, "_tensor_conversion_func_cache")
    if not isinstance(cache, dict):
        return False
    if _Tripwire not in cache:
        tripwire = _Tripwire()
        weakref.finalize(tripwire, report)
        cache.setdefault(_Tripwire, tripwire)
    return True


def is_registered(cls: type) -> bool:
    """Whether TensorFlow has a conversion for the class or one of its bases."""
    by_priority = dict(loaded(REGISTRY_MODULE, "_tensor_conversion_func_registry"))
    return any(
        base not in _CATCH_ALL and derives(cls, base)
        for entries in by_priority.values()
        for bases, function in entries
        if function not in OWN_BRIDGES
        for base in (bases if isinstance(bases, tuple) else (bases,))
    )
