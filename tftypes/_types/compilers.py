"""Marks that tell torch.compile and AutoGraph how to treat one of our functions, without importing either."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def run_while_compiling(function: _Function) -> _Function:
    """Have `torch.compile` call the function and keep its result, as `torch.compiler.assume_constant_result` does."""
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


def hidden_from_autograph(function: _Function) -> _Function:
    """Have AutoGraph call the function as it is. Rewriting it, and all that it calls, would take seconds."""
    function.autograph_info__ = None  # type: ignore[attr-defined]
    return function
