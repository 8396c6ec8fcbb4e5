"""The one way in which messages, hints and listings show a shape: `float32[B, 3, H // 2]`."""

from collections.abc import Iterable

from tftypes._sizes.polynomials.expressions import size_text


def shape_text(sizes: Iterable[object] | None) -> str:
    """`[2, B, ?]`, or `[...]` for an unknown rank."""
    return "[...]" if sizes is None else f"[{', '.join([size_text(size) for size in sizes])}]"


def tensor_text(dtype: object, sizes: Iterable[object] | None) -> str:
    """`float32[2, ?]`, with `?` for an unknown dtype."""
    return f"{dtype or '?'}{shape_text(sizes)}"
