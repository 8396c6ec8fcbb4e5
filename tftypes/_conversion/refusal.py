"""Why a value does not convert, kept as data until it is known who asked."""

from tftypes._text import joined_steps
from tftypes._types.errors import ConversionError

Index = tuple[int, ...]


class RefusalError(Exception):
    """The part of a value at `index` is `what`, but `why`. Neither text shows a value."""

    def __init__(self, index: Index, what: str, why: str) -> None:
        self.index = index
        self.what = what
        self.why = why

    def public(self, name: str | None) -> ConversionError:
        """The error that the caller of `convert_to_tensor` gets."""
        cause = f": {self.__cause__}" if self.__cause__ else ""
        subject = (name or "value") + index_text(self.index)
        error: ConversionError = ConversionError(f"{subject} is {self.what}, but {self.why}{cause}")
        return error


def index_text(index: Index) -> str:
    """`[1][2]`, with the middle of a very long one left out."""
    return joined_steps([f"[{position}]" for position in index])


def unravel(position: int, shape: tuple[int, ...]) -> Index:
    """The index of the element at a position in row-major order."""
    index = []
    for size in reversed(shape):
        position, step = divmod(position, size)
        index.append(step)
    return tuple(reversed(index))
