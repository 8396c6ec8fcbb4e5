"""Computed axes and broadcast shapes whose sizes are numbers. The solver of `@checked` has the last word on those."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tftypes._analysis.shapes import Clash, Shape, has_rank
from tftypes._checking.general.clash import Site, root
from tftypes._checking.general.sizes import Sizes
from tftypes._sizes import shape_text
from tftypes._sizes.terms import BroadcastShape, Computed, variables_in
from tftypes._specs.shape_strings import NAME


class Claim(NamedTuple):
    term: Computed | BroadcastShape
    sizes: tuple[int | None, ...]
    where: str


def claims(term: Computed | BroadcastShape, shape: Shape, where: str) -> tuple[Claim, ...]:
    """That the term has this shape, or nothing if no size is a number or the term is jaxtyping's."""
    sizes = _numbers(shape)
    is_ours = not any(str(one.key).startswith(NAME) for one in variables_in((term,)))
    return (Claim(term, sizes, where),) if sizes and is_ours and any(one is not None for one in sizes) else ()


def settled(made: Iterable[Claim], known: Mapping[str, tuple[Any, str]]) -> dict[str, tuple[Any, str]]:
    """What the claims show of names that had no size. Raises `Clash` if no sizes meet them all."""
    given = {key: _numbers(value) if isinstance(value, tuple) else _number(value) for key, (value, _) in known.items()}
    solver = Sizes({key: (value, root(""), None) for key, value in given.items() if value is not None})
    for term, sizes, where in made:
        if clash := solver.fit_shape((term,), Site(root(where), "shape", sizes)):
            found = shape_text(clash.site.shape)
            found = found[1:-1] if isinstance(clash.wanted, Computed) else found
            raise Clash(f"{clash.site.path[1]} is {found}, which {clash.wanted} cannot be in this call")
    return {key: (value, f"from {path[1]}") for key, (value, path, _) in solver.known.items() if key not in known}


def _numbers(shape: Shape) -> tuple[int | None, ...] | None:
    return tuple(map(_number, shape)) if has_rank(shape) else None


def _number(size: object) -> int | None:
    return int(size) if isinstance(size, int) and size >= 0 else None
