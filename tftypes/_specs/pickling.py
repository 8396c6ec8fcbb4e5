"""Terms and dtype rules as plain data, so that a pickled spec names no private module.

Stored pickles hold these classes' names, and their fields in order.
"""

from dataclasses import fields
from typing import Any

from tftypes._sizes.terms import AllOf, Broadcastable, BroadcastShape, Computed, EitherShape, Named, OneOf, Variadic
from tftypes._specs.dtype_rule import DTypeRule

_CLASSES = (AllOf, Broadcastable, BroadcastShape, Computed, DTypeRule, EitherShape, Named, OneOf, Variadic)
_BY_NAME = {cls.__name__: cls for cls in _CLASSES}


def to_plain(part: Any) -> Any:
    """The part with a list, `[class name, *fields]`, in the place of each term and rule."""
    if isinstance(part, _CLASSES):
        return [type(part).__name__, *[to_plain(getattr(part, field.name)) for field in fields(part)]]
    return tuple(map(to_plain, part)) if isinstance(part, tuple) else part


def from_plain(data: Any) -> Any:
    """What `to_plain` was given."""
    if isinstance(data, list):
        return _BY_NAME[data[0]](*map(from_plain, data[1:]))
    return tuple(map(from_plain, data)) if isinstance(data, tuple) else data
