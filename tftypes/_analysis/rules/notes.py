"""Facts about one tensor that hold only until it is written to, reshaped in place, or joined with another."""

from tftypes._analysis.values import Tensor, Value
from tftypes._analysis.values.heap import HEAP
from tftypes._analysis.values.tensors import Memory

DRAWN_FROM = "drawn from"


class _Note:
    __slots__ = ("fact", "shape")

    def __init__(self, x: Tensor, fact: Value) -> None:
        self.shape, self.fact = x.shape, fact


def watch(x: Tensor) -> None:
    """Have writes to it recorded from now on."""
    if x.memory is None:
        HEAP.note_unsaved(x)
        x.memory = Memory()


def is_untouched(x: Tensor) -> bool:
    return x.memory is not None and not x.memory.is_overwritten


def note(made: Tensor, key: str, fact: Value) -> Tensor:
    """For a tensor that a row has just made. With a space in it, the key is no attribute that code could name."""
    watch(made)
    made.attributes = {**(made.attributes or {}), key: _Note(made, fact)}
    return made


def noted(x: Tensor, key: str) -> Value:
    """The fact, or None."""
    found = x.attributes and x.attributes.get(key)
    return found.fact if isinstance(found, _Note) and found.shape is x.shape and is_untouched(x) else None
