"""What type checkers see of a traced function. TensorFlow's stubs do not bind its `self`."""

from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar, overload

_P = ParamSpec("_P")
_Rest = ParamSpec("_Rest")
_R_co = TypeVar("_R_co", covariant=True)
_R = TypeVar("_R")
_Instance = TypeVar("_Instance")


class TracedFunction(Protocol[_P, _R_co]):
    """A `tf.function` with the parameters and result of its Python function."""

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _R_co: ...

    @overload
    def __get__(self, instance: None, owner: Any = None, /) -> Self: ...
    @overload
    def __get__(
        self: "TracedFunction[Concatenate[_Instance, _Rest], _R]", instance: _Instance, owner: Any = None, /
    ) -> "TracedFunction[_Rest, _R]": ...
    @overload  # A static method.
    def __get__(self, instance: object, owner: Any = None, /) -> Self: ...

    def get_concrete_function(self, *args: Any, **kwargs: Any) -> Any: ...

    def __getattr__(self, name: str) -> Any: ...
