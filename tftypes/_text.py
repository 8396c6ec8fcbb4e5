"""Phrases that messages in every layer share."""

from collections.abc import Iterable, Sequence

_MAX_STEPS_SHOWN = 12
_MAX_NAMES_SHOWN = 10
_MAX_NAMES_SUGGESTED = 3
_LONGEST_SHOWN = 200


def escaped(text: str) -> str:
    """Text from a file, with whatever could drive the terminal or break a line written as an escape."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shortened(text: str) -> str:
    """Text of any length, cut to what a message can hold."""
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def quoted(name: object) -> str:
    """A name in quotes, with what cannot be seen written out. Anything else, such as a number, as `repr` gives it."""
    return repr(shortened(name) if isinstance(name, str) else name)


def listed(names: Iterable[object]) -> str:
    """`'a', 'b'`, or `'a', 'b' and 90 more`, or `nothing`."""
    names = list(names)
    more = f" and {len(names) - _MAX_NAMES_SHOWN} more" if len(names) > _MAX_NAMES_SHOWN else ""
    return (", ".join(map(quoted, names[:_MAX_NAMES_SHOWN])) or "nothing") + more


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message: `; did you mean 'scores'?`, or nothing if no known name is close.

    Case and a tensor's `:0` do not count. Names that differ only by a scope, such as `import/`, come before the rest.
    """
    from difflib import get_close_matches  # Slow to load, and only an error needs it.

    wanted = _plain(name)
    by_plain = {_plain(one): one for one in known}
    close = [wanted] if wanted in by_plain else sorted(one for one in by_plain if _differ_by_scope(one, wanted))
    close = close[:_MAX_NAMES_SUGGESTED] or get_close_matches(wanted, by_plain, n=1)
    return f"; did you mean {' or '.join(quoted(by_plain[one]) for one in close)}?" if close else ""


def _plain(name: object) -> str:
    return shortened(str(name)).lower().removesuffix(":0")


def _differ_by_scope(known: str, wanted: str) -> bool:
    return known.endswith(f"/{wanted}") or wanted.endswith(f"/{known}") or known.startswith(f"{wanted}/")


def counted(count: int, noun: str) -> str:
    """`1 tensor` or `1,024 tensors`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dot_label(*lines: str) -> str:
    """Lines of text as one quoted string of Graphviz's DOT, which gives a meaning to backslashes and to entities."""
    # Graphviz turns the entities of some characters into bytes that are not UTF-8, which spoils a whole SVG.
    plain = (
        "".join(ascii(c)[1:-1] if c == "\u07ff" or c > "\uffff" else c for c in escaped(shortened(line)))
        for line in lines
    )
    text = "\\n".join(line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in plain)
    # Entities keep the output ASCII, so that no terminal's encoding can add a backslash of its own.
    return f'"{text.encode("ascii", "xmlcharrefreplace").decode()}"'


def instance_text(cls: type) -> str:
    """`an int`, `a list` or `None`."""
    if cls is type(None):
        return "None"
    return f"{'an' if cls.__name__[:1].lower() in 'aeio' else 'a'} {cls.__name__}"


def joined_steps(steps: Sequence[str]) -> str:
    """The steps of a path, such as `["a"][2]`, with the middle of a very long one left out."""
    kept = _MAX_STEPS_SHOWN // 2
    return "".join([*steps[:kept], "...", *steps[-kept:]] if len(steps) > _MAX_STEPS_SHOWN else steps)
