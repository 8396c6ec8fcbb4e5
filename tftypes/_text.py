"""Phrases that messages in every layer share."""

from collections.abc import Iterable, Sequence

_MAX_STEPS_SHOWN = 12


def escaped(text: str) -> str:
    """Text from a file, with whatever could drive the terminal or break a line written as an escape."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def instance_text(cls: type) -> str:
    """`an int`, `a list` or `None`."""
    if cls is type(None):
        return "None"
    return f"{'an' if cls.__name__[:1].lower() in 'aeio' else 'a'} {cls.__name__}"


def sizes_text(sizes: Iterable[int | None] | None) -> str:
    """`[2, ?]`, or `[...]` for an unknown rank."""
    return "[...]" if sizes is None else f"[{', '.join('?' if size is None else str(size) for size in sizes)}]"


def joined_steps(steps: Sequence[str]) -> str:
    """The steps of a path, such as `["a"][2]`, with the middle of a very long one left out."""
    kept = _MAX_STEPS_SHOWN // 2
    return "".join([*steps[:kept], "...", *steps[-kept:]] if len(steps) > _MAX_STEPS_SHOWN else steps)
