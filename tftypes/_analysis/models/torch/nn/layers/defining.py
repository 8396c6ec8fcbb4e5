"""Defining a layer that only stores its arguments and applies a function."""

from collections.abc import Callable

from tftypes._analysis.host import host
from tftypes._analysis.models.table import ROWS
from tftypes._analysis.models.torch.nn.members import overrides
from tftypes._analysis.models.torch.nn.module import NN, Module
from tftypes._analysis.values import Tensor, Value, touch


def keep(arguments: dict[str, Value], /, **changes: Value) -> None:
    """The body of a constructor, given its `locals()`: each argument becomes an attribute."""
    self = arguments["self"]
    touch(self)
    own = self.__dict__
    own["training"] = True
    own.update(arguments, **changes)
    del own["self"]


def layer(
    name: str,
    init: Callable[..., None] | None = None,
    forward: Callable[..., Value] | None = None,
    *bases: type[Module],
    gives_tensor: bool = True,
    **members: Value,
) -> type[Module]:
    if init:
        members["__init__"] = init
    if forward:
        members["forward"] = forward
        if gives_tensor:
            forward.__annotations__["return"] = Tensor
    model = type(name, bases or (Module,), members)
    NN.set(name, model)
    return model


def function(name: str) -> Callable[..., Value]:
    """The row of `torch.nn.functional`."""
    row: Callable[..., Value] = ROWS[f"torch.nn.functional.{name}"].function
    return row


def applying(row: Callable[..., Value], settings: str) -> Callable[..., Value]:
    """A `forward` that passes its input to a row, with the layer's attributes of these names as keywords."""
    names = settings.split()
    return lambda self, input: row(input, **{name: getattr(self, name) for name in names})


def nothing(self: Value, *arguments: Value) -> None:
    """For a method that changes only the values of weights."""


def reset(self: Module) -> None:
    """End a constructor. A subclass's `reset_parameters` may do more than fill the weights."""
    if overrides(self, "reset_parameters"):
        host().call_method(self, "reset_parameters")
