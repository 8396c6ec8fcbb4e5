"""Several types of one line, said shortly."""

import re
from collections.abc import Sequence
from functools import lru_cache

_MOST_SHOWN = 3
_AXIS = r"(?:[^,(\[]|\((?:[^()]|\([^()]*\))*\)|\[[^]]*\])+"


@lru_cache(maxsize=1024)
def says_something(text: str) -> bool:
    return bool(re.search(r"\w|\[(?!\.\.\.\])", text.replace("unknown", "")))


def generalised(texts: Sequence[str]) -> str:
    """`float32[8 | 16, 10]` where one axis varies. Where several do, a few types are listed, and more are merged."""
    if len(texts) == 1:
        return texts[0]
    groups: dict[object, list[tuple[str, list[str]]]] = {}
    for text in texts:
        dtype, _, inside = text.partition("[")
        axes = [axis.strip() for axis in re.findall(_AXIS, inside[:-1])]
        is_tensor = text.endswith("]") and ", ".join(axes) == inside[:-1]
        groups.setdefault((dtype, len(axes)) if is_tensor else text, []).append((text, axes))
    parts = []
    for group in groups.values():
        columns = [list(dict.fromkeys(column)) for column in zip(*[axes for _, axes in group], strict=True)]
        if len(group) > 1 and (len(texts) > _MOST_SHOWN or sum(len(column) > 1 for column in columns) == 1):
            parts.append(f"{group[0][0].partition('[')[0]}[{', '.join(map(_one_axis, columns))}]")
        else:
            parts += [text for text, _ in group]
    return _first_few(parts)


def _one_axis(sizes: list[str]) -> str:
    if len(sizes) > _MOST_SHOWN and all(map(str.isdecimal, sizes)):
        return f"{min(map(int, sizes))}..{max(map(int, sizes))}"
    return "?" if "?" in sizes else _first_few(sizes)


def _first_few(texts: list[str]) -> str:
    more = [f"{len(texts) - _MOST_SHOWN} more"] * (len(texts) > _MOST_SHOWN)
    return " | ".join([*texts[:_MOST_SHOWN], *more])
