"""The arithmetic that generated code calls. Unknowns are left to the general solver, whose answers are remembered."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from tftypes._checking.general.clash import Site, root
from tftypes._checking.general.sizes import Sizes
from tftypes._checking.generated.traits import keys_of_terms
from tftypes._sizes.terms import BroadcastShape

# In the place of a variable's size, where only the general checker knows what it may be. It equals no size.
UNSETTLED = object()

_MAX_SOLUTIONS = 1024
_NOWHERE = root("")


def broadcasts(shape: tuple[int, ...], target: list[int]) -> bool:
    axis = len(target) - len(shape)
    if axis < 0:
        return False
    for size in shape:  # `zip` and `all` would each double the cost.
        if size != target[axis] and size != 1:
            return False
        axis += 1
    return True


def solver(terms: list[Any], keys: list[str], may_wait: bool) -> Callable[..., tuple[Any, ...] | None]:
    """A function from each term's size and then each key's, to the keys' sizes. None stands for an unknown one.

    It gives None where the sizes clash, and unless `may_wait` also where a term still lacks a variable.
    """

    @lru_cache(maxsize=_MAX_SOLUTIONS)
    def solve(*given: Any) -> tuple[Any, ...] | None:
        if UNSETTLED in given:
            return None
        values = zip(keys, given[len(terms) :], strict=True)
        reading = Sizes({key: (value, _NOWHERE, None) for key, value in values if value is not None})
        for term, size in zip(terms, given, strict=False):
            site = Site(_NOWHERE, "size", size)
            if reading.fit_shape((term,), site) if isinstance(term, BroadcastShape) else reading.fit_size(term, site):
                return None
        if not may_wait and any(keys_of_terms((one[0],)) - reading.known.keys() for one in reading.waiting):
            return None
        return tuple([reading.known[key][0] if key in reading.known else None for key in keys])

    return solve
