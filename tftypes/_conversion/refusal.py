"""Why a value does not convert, kept as data until it is known who asked."""

from tftypes._types.errors import ConversionError

Index = tuple[int, ...]

_MAX_STEPS_SHOWN = 12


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
    steps = [f"[{position}]" for position in index]
    if len(steps) > _MAX_STEPS_SHOWN:
        steps[_MAX_STEPS_SHOWN // 2 : -_MAX_STEPS_SHOWN // 2] = ["..."]
    return "".join(steps)


def instance_text(cls: type) -> str:
    """`an int`, `a list` or `None`."""
    if cls is type(None):
        return "None"
    return f"{'an' if cls.__name__[:1].lower() in 'aeio' else 'a'} {cls.__name__}"


def shape_text(shape: tuple[int | None, ...] | None) -> str:
    """`[2, ?]`."""
    return "[...]" if shape is None else f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


def unravel(position: int, shape: tuple[int, ...]) -> Index:
    """The index of the element at a position in row-major order."""
    index = []
    for size in reversed(shape):
        position, step = divmod(position, size)
        index.append(step)
    return tuple(reversed(index))
