"""Run-time checking. These fronts load the machinery on first use, so that importing them costs nothing."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

from tftypes._checking.switch import checks_are_on
from tftypes._types.compilers import hidden_from_autograph

__all__ = ["checked", "reveal_shape"]

_Target = TypeVar("_Target", bound=Callable[..., Any])
_Value = TypeVar("_Value")


@overload
def checked(target: _Target, /) -> _Target: ...
@overload
def checked(*, input_signature: Sequence[Any] | None = None) -> Callable[[_Target], _Target]: ...
def checked(target: Any = None, /, *, input_signature: Sequence[Any] | None = None) -> Any:
    """Check a function's arguments and result against its annotations at every call.

    On a class it covers the constructor, the fields, the methods and the properties. With `TFTYPES_CHECKS=off` in the
    environment it returns its target unchanged.

    Args:
        target: A function, method, property or class.
        input_signature: A spec, ours or TensorFlow's, for each positional parameter after `self`. Arguments must then
            fit both their spec and their annotation.

    Raises:
        AnnotationError: An annotation holds our types but cannot be understood, or contradicts `input_signature`.
        MismatchError: From a call, when an argument or the result does not fit.
    """
    if target is None:
        return lambda target: _decorate(target, input_signature)
    return _decorate(target, input_signature)


def _decorate(target: Any, input_signature: Sequence[Any] | None) -> Any:
    if not checks_are_on():
        return target
    from tftypes._checking.decorator.targets import decorate

    return decorate(target, input_signature)


@hidden_from_autograph
def reveal_shape(value: _Value, /) -> _Value:
    """Show a tensor's dtype and shape, and return it.

    Under the mypy plugin the checker reports what it inferred. At run time the real ones go to standard error.
    """
    from tftypes._checking.general.wording import describe_value

    print(f"Runtime shape is {describe_value(value)}", file=sys.stderr)
    return value
