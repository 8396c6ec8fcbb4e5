"""Putting sizes in place of names, and telling whether two sizes can be the same."""

import itertools
from collections.abc import Callable, Iterator
from functools import lru_cache
from math import lcm, prod

from tftypes._sizes.polynomials.arithmetic import add, divide, floor_divide, multiply, product_of, subtract
from tftypes._sizes.polynomials.expressions import (
    MAX_SIZE,
    ONE,
    Atom,
    Dim,
    Expr,
    as_written,
    atoms_of,
    from_terms,
    label_of,
    lone_atom,
    names_in,
    names_of,
    symbol,
)
from tftypes._sizes.polynomials.ordering import extreme

_NAMES = ("variable", "label", "run", "inferred")
# Unrelated values, for trying out sizes that round.
_PRIMES = (5, 7, 11, 13, 17)


def or_one(size: Dim) -> Dim:
    """`Broadcast[size]`."""
    return size if size in (None, 1) else symbol(Atom("Broadcast", operands=(size,)))


def is_rigid(size: Dim) -> bool:
    """Whether it is made of axis names alone, so that another name is another size."""
    return isinstance(size, Expr) and all(atom.kind in _NAMES for atom in atoms_of(_exact(size)))


def is_axis(size: Dim) -> bool:
    """Whether it is made of the lengths of axes, named or left open, and of no plain int."""
    return isinstance(size, Expr) and all(atom.kind in (*_NAMES, "dynamic") for atom in atoms_of(_exact(size)))


def substitute(size: Dim, lookup: Callable[[Atom], Dim]) -> Dim:
    """The size with each named atom replaced."""
    size = _substituted(size, lookup)
    return None if isinstance(size, int) and abs(size) > MAX_SIZE else size


def solve(pattern: Expr, unknown: Atom, size: Dim, lookup: Callable[[Atom], Dim]) -> Dim:
    """What the unknown must be for the pattern to have that size, if the pattern is linear in it."""
    pairs = [pair for product in pattern.terms for pair in product if unknown in names_of(pair[0])]
    if any(pair != (unknown, 1) for pair in pairs):
        return None
    at_zero = substitute(pattern, lambda atom: 0 if atom == unknown else lookup(atom))
    at_one = substitute(pattern, lambda atom: 1 if atom == unknown else lookup(atom))
    return divide(subtract(size, at_zero), subtract(at_one, at_zero))


def differ(a: Dim, b: Dim) -> bool:
    """Whether two sizes conflict. A name may stand for any number, but not for another name."""
    if a is None or b is None or a == b:
        return False
    if isinstance(a, int) and isinstance(b, int):
        return True
    if isinstance(gap := subtract(a, b), int):
        return gap != 0
    if label_of(a) and label_of(b):
        return label_of(a) != label_of(b)
    if not (isinstance(a, Expr) and isinstance(b, Expr) and is_rigid(a) and is_rigid(b)):
        return False
    if not atoms_of(subtract(_exact(a), _exact(b))) or _round_alike(a, b):
        return False  # Rounding may account for it.
    left, right = names_in(a), names_in(b)
    if left <= right or right <= left:
        return True
    if len({name.kind == "inferred" for name in left ^ right}) > 1:
        return False  # A parameter may well be given what an annotation calls by another name.
    if all(name.kind != "inferred" for name in left | right) and (_is_share(a, b) or _is_share(b, a)):
        return True
    # `In` may well be `H * W`, unless an annotation has given that product a place of its own.
    return all(size.written or (len(names) == 1 and lone_atom(size)) for size, names in ((a, left), (b, right)))


def best(a: Dim, b: Dim) -> Dim:
    """The more telling of two sizes that must be equal."""
    if isinstance(a, int) or b is None or a is b:
        return a
    return b if a is None or isinstance(b, int) or (is_rigid(b) and not is_rigid(a)) else a


def _is_share(size: Expr, other: Expr) -> bool:
    """Whether it is one name divided by another, such as `C // H`, and the other size a third name."""
    exact, name = _exact(size), lone_atom(other)
    if not (isinstance(exact, Expr) and len(exact.terms) == 1 and name and not name.operands):
        return False
    return sorted([power for product in exact.terms for _, power in product]) == [-1, 1]


def _substituted(size: Dim, lookup: Callable[[Atom], Dim]) -> Dim:
    def replace(atom: Atom) -> Dim:
        if not atom.operands:
            return lookup(atom)
        operands = [_substituted(operand, lookup) for operand in atom.operands]
        if atom.kind == "Min" or atom.kind == "Max":
            return extreme(atom.kind, *operands)
        return floor_divide(*operands) if atom.kind == "floor" else or_one(*operands)

    return _rebuild(size, replace)


@lru_cache(maxsize=1024)
def _round_alike(a: Expr, b: Expr) -> bool:
    """Whether the sizes are equal once the right names divide evenly, as `2 * ((D + 1) // 2)` and `D` are."""
    floors = [*_floors(a), *_floors(b)]
    names = sorted(names_in(a) | names_in(b), key=lambda atom: (atom.name, atom.kind))
    if not floors or len(names) > len(_PRIMES):
        return bool(floors)
    primes = dict(zip(names, _PRIMES, strict=False))
    divisors = {name: primes[name] for floor in floors for name in names_in(floor.operands[1])}
    strides = [stride for floor in floors if isinstance(stride := substitute(floor.operands[1], primes.get), int)]
    period = lcm(*[stride or 1 for stride in strides]) * prod(divisors.values()) * 192
    rounded = {name for floor in floors for name in names_of(floor)}
    choices = [
        [divisors[name]] if name in divisors else [period * prime + odd for odd in range(1 + (name in rounded))]
        for name, prime in primes.items()
    ]
    trials = (dict(zip(names, chosen, strict=True)) for chosen in itertools.product(*choices))
    return any(_substituted(subtract(a, b), trial.get) in (0, None) for trial in trials)


def _floors(size: Dim) -> Iterator[Atom]:
    for atom in atoms_of(size):
        if atom.kind == "floor":
            yield atom
        for operand in atom.operands:
            yield from _floors(operand)


@lru_cache(maxsize=1024)
def _exact(size: Dim) -> Dim:
    """The size if no division rounds."""
    if not any(atom.kind == "floor" for atom in atoms_of(size)):
        return size
    return _rebuild(size, lambda atom: divide(*map(_exact, atom.operands)) if atom.kind == "floor" else symbol(atom))


def _rebuild(size: Dim, replace: Callable[[Atom], Dim]) -> Dim:
    if not isinstance(size, Expr):
        return size
    if lone := lone_atom(size):
        return replace(lone)
    number = 0  # Kept apart, because inside a floor it may be larger than any size.
    total: Dim = 0
    for product, factor in size.terms.items():
        parts = [(replace(atom), power) for atom, power in product]
        above = product_of([part for part, power in parts for _ in range(power)])
        term = divide(above, product_of([part for part, power in parts for _ in range(-power)]))
        if isinstance(term, int):
            number += term * factor
        else:
            total = add(total, multiply(term, factor))
    if isinstance(total, int):
        return from_terms({ONE: total + number} if total + number else {}, size.denominator)
    total = divide(add(total, number), size.denominator)
    return as_written(total) if size.written else total
