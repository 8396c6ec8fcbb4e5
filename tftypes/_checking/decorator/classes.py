"""Members that a checked class gains, so that its fields are checked however an instance is built."""

import dataclasses
import dis
import functools
import inspect
import sys
import traceback
import typing
import warnings
from collections.abc import Callable
from itertools import takewhile
from types import FrameType, FunctionType
from typing import Any, Generic

from tftypes._checking.decorator.members import add_method, next_in_line
from tftypes._checking.decorator.wrapper import is_wrapper
from tftypes._checking.generated.callers import calling_frame, module_of
from tftypes._frameworks.base import loaded
from tftypes._specs.parser import Parser
from tftypes._specs.records import FORWARDS, attributes_of, is_generated, is_record, own_variables
from tftypes._specs.sources import signature_without_evaluating
from tftypes._types.compilers import run_while_compiling
from tftypes._types.errors import AnnotationError

Decorate = Callable[[Any, type], Any]  # Gives the checked form of a class's method.

_BUILT = "__tftypes_built__"
_DISPLACED = "__tftypes_init__"
# Their metaclasses build an instance through `__init__`, or build none.
_PLAIN_METACLASSES = ("enum", "flax", "haiku", "keras", "sonnet", "tensorflow", "tftypes", "torch")


def has_our_attributes(cls: type) -> bool:
    """Whether any annotated attribute holds our types."""
    parser = Parser()
    try:
        return bool(parser.fields(cls, attributes_of(cls, own_variables(cls))))
    except AnnotationError:
        if parser.unresolved:
            return True
        raise


def check_fields_when_built(cls: Any, decorate: Decorate) -> None:
    """Give the class a checked method that runs once an instance has its fields, unless its own `__init__` will do."""
    if issubclass(cls, tuple) or getattr(cls, "_is_protocol", False) or not has_our_attributes(cls):
        return
    if hasattr(cls, "__struct_fields__"):
        message = f"{cls.__name__}'s fields are not checked when it is built: msgspec calls nothing that we can add"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
        return
    finishers = _finishers_of_metaclass(cls)
    if not finishers and _needs_forwarding(cls):
        _add_constructor(cls, decorate)
    elif not finishers and "__init__" not in vars(cls):
        # `@dataclass` may stand above `@checked`. It would not replace an `__init__` of ours, but it will call these.
        finishers = ["__post_init__", *["__attrs_post_init__"] * ("attr" in sys.modules)]
    _add_finishers(cls, finishers, decorate)
    if vars(cls).get("__pydantic_complete__") and finishers == ["model_post_init"]:
        cls.__pydantic_post_init__ = "model_post_init"
        cls.model_rebuild(force=True, raise_errors=False)
    if hasattr(cls, "__attrs_attrs__"):
        finishers = finishers or ["__attrs_post_init__"]
    if dataclasses.is_dataclass(cls):
        finishers = finishers or ["__post_init__"]
    if finishers:
        _follow_subclasses(cls, finishers, decorate)


def _finishers_of_metaclass(cls: Any) -> list[str]:
    """What runs last where a metaclass builds the instances. One that we do not know is taught to call ours."""
    if issubclass(cls, loaded("equinox", "Module")):
        return ["__check_init__"]
    if hasattr(cls, "__pydantic_post_init__"):
        return ["model_post_init"]
    metaclass: Any = type(cls)
    call = metaclass.__call__
    if not isinstance(call, FunctionType) or call.__module__.partition(".")[0] in _PLAIN_METACLASSES:
        return []
    if not hasattr(call, _BUILT):
        type.__setattr__(cls, "__class__", _finishing(metaclass))
    return [_BUILT]


@functools.cache
def _finishing(metaclass: Any) -> Any:
    @functools.wraps(metaclass.__call__)
    def __call__(cls: Any, /, *args: Any, **kwargs: Any) -> Any:
        instance = super(derived, cls).__call__(*args, **kwargs)
        if isinstance(instance, cls):
            getattr(instance, _BUILT)()
        return instance

    setattr(__call__, _BUILT, True)
    derived: Any = type(metaclass.__name__, (metaclass,), {"__call__": __call__, "__module__": metaclass.__module__})
    return derived


def _needs_forwarding(cls: Any) -> bool:
    """Whether the class needs an `__init__` of ours, around the one that it has."""
    own = vars(cls).get("__init__")
    if own is not None:
        if not (isinstance(own, FunctionType) and is_record(cls)) or is_wrapper(own):
            return False
        # chex wraps a dataclass's in one that takes a dict, and pydantic replaces it.
        inner = inspect.unwrap(own)
        return (inner is not own and is_generated(inner)) or str(own.__module__).startswith("pydantic.")
    if not (isinstance(cls.__init__, FunctionType) or isinstance(cls.__new__, FunctionType)):
        return False
    bases = [typing.get_origin(base) for base in vars(cls).get("__orig_bases__", ())]
    narrows_a_base = any(base not in (None, Generic) for base in bases)
    return (narrows_a_base and not is_record(cls) and "__post_init__" not in vars(cls)) or _is_last_decorator()


def _is_last_decorator() -> bool:
    """Whether our caller keeps the class that we give it, and does not hand it straight on, as to `@dataclass`."""
    frame = calling_frame()
    ours = takewhile(lambda one: one is not frame, (one for one, _ in traceback.walk_stack(sys._getframe())))
    if any(module_of(one).startswith("tftypes._instrument.") for one in ours):  # The import hook comes last.
        return True
    while (step := _step_after_call(frame)) == "RETURN_VALUE" and frame.f_back is not None:
        frame = frame.f_back
    return step.startswith("STORE_") or step in ("POP_TOP", "PRINT_EXPR")


def _step_after_call(frame: FrameType) -> str:
    """What the frame will do with the result of the call that it is making."""
    steps = [one for one in dis.get_instructions(frame.f_code) if one.opname != "EXTENDED_ARG"]
    current = max(position for position, one in enumerate(steps) if one.offset <= frame.f_lasti)
    calls = [one.opname for one in steps[current : current + 3] if one.opname != "PRECALL"]
    return calls[1] if len(calls) > 1 and calls[0].startswith("CALL") else ""


def _add_constructor(cls: Any, decorate: Decorate) -> None:
    own, shown = vars(cls).get("__init__"), cls.__init__
    # After `X = checked(X)`, a later statement can still ask for a generated constructor.
    dataclass_may_follow = not _is_made_a_dataclass(cls)

    def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
        if own is not None:
            own(self, *args, **kwargs)
        elif dataclass_may_follow and _is_made_a_dataclass(cls):
            _displaced_constructor(cls)(self, *args, **kwargs)
        elif _is_made_by_attrs(cls, type(self)):
            self.__attrs_init__(*args, **kwargs)
        elif (inherited := next_in_line(cls, self, "__init__")) is not None:
            inherited(*args, **kwargs)

    setattr(__init__, FORWARDS, True)
    add_method(cls, __init__)
    cls.__init__ = decorate(__init__, cls)
    cls.__init__.__wrapped__ = shown
    cls.__init__.__signature__ = signature_without_evaluating(shown)  # Keras reads it to record a layer's arguments.


@run_while_compiling
def _is_made_a_dataclass(cls: type) -> bool:
    return bool(getattr(vars(cls).get("__dataclass_params__"), "init", False))


@run_while_compiling
def _is_made_by_attrs(cls: type, actual: type) -> bool:
    """Whether attrs found our `__init__` and put its own aside, in the class or in its copy with slots."""
    ours = vars(cls).get("__init__")
    return any("__attrs_init__" in vars(base) and vars(base).get("__init__") is ours for base in actual.__mro__)


def _displaced_constructor(cls: Any) -> Any:
    """The `__init__` that a later `dataclass(cls)` left out, because ours was there."""
    if _DISPLACED not in vars(cls):
        # A stand-in base, so that no hook of the user's sees a new subclass.
        names = ("__dataclass_fields__", "__dataclass_params__", "__post_init__")
        base = type(cls.__name__, (), {name: getattr(cls, name) for name in names if hasattr(cls, name)})
        make = dataclasses.dataclass(frozen=cls.__dataclass_params__.frozen, slots=True)  # So it sets every default.
        twin: Any = make(type(cls.__name__, (base,), {}))
        setattr(cls, _DISPLACED, twin.__init__)
        cls.__init__.__signature__ = signature_without_evaluating(twin.__init__)
    return vars(cls)[_DISPLACED]


def _add_finishers(cls: type, names: list[str], decorate: Decorate) -> None:
    for name in names:
        own = vars(cls).get(name)
        if not (isinstance(own, FunctionType) and own.__qualname__.split(".")[-2:] == [cls.__name__, name]):
            add_method(cls, _finisher(cls, name, own), name)
        setattr(cls, name, decorate(vars(cls)[name], cls))


def _finisher(cls: type, name: str, own: Any) -> Callable[..., None]:
    def finish(self: Any, *given: Any, **options: Any) -> None:
        if own is not None:  # Written elsewhere, as pydantic's for private attributes is.
            own.__get__(self)(*given, **options)
        elif name != "__check_init__" and (inherited := next_in_line(cls, self, name)) is not None:
            # equinox calls each base's `__check_init__` itself.
            inherited(*given, **options)

    return finish


def _follow_subclasses(cls: type, finishers: list[str], decorate: Decorate) -> None:
    """A subclass may get a generated constructor of its own, which never calls the checked one."""
    own = vars(cls).get("__init_subclass__")

    def __init_subclass__(subclass: type, /, **options: Any) -> None:
        # First, because a base such as flax's makes the dataclass in this very call.
        _add_finishers(subclass, finishers, decorate)
        (own.__get__(None, subclass) if own else next_in_line(cls, subclass, "__init_subclass__"))(**options)

    add_method(cls, __init_subclass__)
