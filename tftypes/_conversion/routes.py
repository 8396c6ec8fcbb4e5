"""How instances of each class convert. `isinstance(x, TensorLike)` and the conversion both ask here, so they agree."""

import sys
from array import array
from collections.abc import Sequence
from threading import RLock
from typing import NamedTuple

from tftypes._conversion import protocols, registry
from tftypes._conversion.limits import NUMERIC
from tftypes._conversion.registry import Converter
from tftypes._frameworks import as_dtype, framework_of, is_tensor_class
from tftypes._frameworks.base import derives, loaded
from tftypes._frameworks.dtypes import PYTHON_SCALARS
from tftypes._frameworks.numpy import NUMPY
from tftypes._frameworks.tensorflow_internals import CONVERSIONS, has_conversion, watch_conversions
from tftypes._frameworks.tensors import NO_FRAMEWORK
from tftypes._types.compilers import run_while_compiling
from tftypes._types.dtype_table import ConcreteDType
from tftypes._types.machinery import TENSOR_LIKE_VERDICTS, remember
from tftypes._types.tensors import TensorLike


class Route(NamedTuple):
    """The ways open to a class, in the order that they are tried."""

    scalar: ConcreteDType | None = None  # A scalar's own dtype, or the one that a Python scalar gets by default.
    is_tensor: bool = False  # Of one of the four frameworks; numpy's scalars are both.
    converters: tuple[Converter, ...] = ()
    is_sequence: bool = False


_BUFFERS = (memoryview, bytearray, array)  # Sequences with a dtype of their own, which numpy reads in place.
_BEYOND_PYTHON = ("float128", "complex256")

_lock = RLock()  # Reentrant, because TensorFlow's tripwire can go off at any point.
_routes: dict[type, Route] = {}
_era = 0  # Counts the changes to either registry.
_watches_tensorflow = False
_modules = sys.modules


def _forget() -> None:
    global _era
    with _lock:
        _era += 1
        _routes.clear()
        TENSOR_LIKE_VERDICTS.clear()


registry.on_change(_forget)


class _RefusedUnlessTensorFlow:
    """A cached "no" from before TensorFlow was imported. Nothing announces an import, so each use looks."""

    __slots__ = ("_cls",)

    def __init__(self, cls: type) -> None:
        self._cls = cls

    def __bool__(self) -> bool:
        return CONVERSIONS in _modules and is_tensor_like_class(self._cls)


def route_of(cls: type) -> Route:
    """How instances of the class convert. A route with nothing in it means that they do not."""
    if _watches_tensorflow or CONVERSIONS not in _modules:
        try:
            return _routes[cls]
        except (KeyError, TypeError):
            pass
    era = _watch()
    route = _find_route(cls)
    _remember(_routes, cls, route, era)
    return route


def is_tensor_like(value: object) -> bool:
    """What `isinstance(value, TensorLike)` asks when it has no cached answer."""
    return is_tensor_like_class(type(value))


@run_while_compiling
def is_tensor_like_class(cls: type) -> bool:
    """Whether `convert_to_tensor` takes instances of the class, given the right contents."""
    era = _watch()
    is_watched = _watches_tensorflow
    verdict = route_of(cls) != Route() or type.__subclasscheck__(TensorLike, cls) or is_tensor_class(cls)
    _remember(TENSOR_LIKE_VERDICTS, cls, verdict or (not is_watched and _RefusedUnlessTensorFlow(cls)), era)
    return verdict


def _watch() -> int:
    """Make sure of hearing about the next change, and give the era that it will end."""
    global _watches_tensorflow
    era = _era
    if watch_conversions(_forget) and not _watches_tensorflow:
        _forget()
        _watches_tensorflow = True
    return era


def _remember(cache: dict[type, Route] | dict[type, bool], cls: type, answer: object, era: int) -> None:
    """Cache an answer, unless another thread has changed a registry since work on it began."""
    with _lock:
        if era == _era:
            remember(cache, cls, answer)


def _find_route(cls: type) -> Route:
    if framework_of(cls) is not NO_FRAMEWORK:
        return Route(_numpy_scalar_dtype(cls), is_tensor=True)
    for scalar in PYTHON_SCALARS:
        if issubclass(cls, scalar):
            return Route(as_dtype(scalar))
    converters: list[Converter] = []
    # An operation has the method only to say that it is not a tensor.
    if _offers(cls, "__tf_tensor__") and not issubclass(cls, loaded("tensorflow", "Operation")):
        converters.append(protocols.by_own_method)
    converters += registry.registered_converters(cls)
    if has_conversion(cls):
        converters.append(protocols.by_tensorflow)
    has_interface = any(getattr(cls, name, None) is not None for name in ("__array_interface__", "__array_struct__"))
    if _offers(cls, "__array__") or has_interface or issubclass(cls, _BUFFERS):
        converters.append(protocols.by_array)
    elif _offers(cls, "__dlpack__"):
        converters.append(protocols.by_dlpack)
    return Route(converters=tuple(converters), is_sequence=derives(cls, list, tuple, Sequence))


def _offers(cls: type, method: str) -> bool:
    return callable(getattr(cls, method, None))


def _numpy_scalar_dtype(cls: type) -> ConcreteDType | None:
    """The dtype of a numpy scalar that a Python scalar can stand for without loss."""
    dtype = NUMPY.scalar_dtype(cls) if issubclass(cls, loaded("numpy", "generic")) else None
    is_plain = (
        dtype and dtype.name not in _BEYOND_PYTHON and (dtype.name in NUMERIC or dtype.name in ("bool", "string"))
    )
    return dtype if is_plain else None
