"""What a size is made of, and how it prints."""

from math import gcd
from typing import Literal, TypeAlias

# Past these a size is unknown, so that arithmetic in the checked code cannot stall the checker.
MAX_SIZE = 2**63
MAX_FACTORS = 64
MAX_COEFFICIENT = 2**512  # Strides multiply in a divisor, however small the size stays.

# variable: a TypeVar. label: a Dimension. run: the elements of a TypeVarTuple.
# inferred: named after an unannotated parameter or variable. opaque: a plain int of unknown value.
# dynamic: an axis that a graph leaves open, as TensorFlow's None. It may turn out equal to any other.
Kind: TypeAlias = Literal[
    "variable", "label", "run", "inferred", "opaque", "dynamic", "floor", "Min", "Max", "Broadcast"
]


class Atom:
    """A size that arithmetic cannot take apart. `origin` is its maker's own, and plays no part in equality."""

    __slots__ = ("_hash", "kind", "name", "operands", "origin", "weight")

    def __init__(self, kind: Kind, name: str = "", operands: "tuple[Dim, ...]" = (), origin: object = None) -> None:
        self.kind, self.name, self.operands, self.origin = kind, name, operands, origin
        self.weight: int = 1 + sum([operand.weight for operand in operands if isinstance(operand, Expr)])
        self._hash = hash((kind, name, operands))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Atom)
            and self._hash == other._hash
            and (self.kind, self.name, self.operands) == (other.kind, other.name, other.operands)
        )

    def __reduce__(self) -> tuple[object, ...]:
        return Atom, (self.kind, self.name, self.operands)  # Another process hashes strings differently.

    def __repr__(self) -> str:
        if not self.operands:
            return self.name.rpartition(".")[2]
        if self.kind == "floor":
            return _floor_text(*self.operands)
        operands = ", ".join([size_text(operand) for operand in self.operands])
        return f"Broadcast[{operands}]" if self.kind == "Broadcast" else f"{self.kind.lower()}({operands})"


# Atoms with their powers, and a sum of such products with their coefficients.
Product: TypeAlias = frozenset[tuple[Atom, int]]
Terms: TypeAlias = dict[Product, int]
ONE: Product = frozenset()


class Expr:
    """A size that is not a known whole number: `terms` over `denominator`, in lowest terms. It never changes."""

    __slots__ = ("_hash", "_text", "denominator", "terms", "weight", "written")

    def __init__(self, terms: Terms, denominator: int = 1, written: bool = False) -> None:
        self.terms, self.denominator = terms, denominator
        self.written = written  # An annotation spells it out, so it is as good as a name.
        self.weight: int = sum([abs(power) * atom.weight for product in terms for atom, power in product])
        self._hash = hash((frozenset(terms.items()), denominator))
        self._text = ""

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Expr)
            and self._hash == other._hash
            and self.denominator == other.denominator
            and self.terms == other.terms
        )

    def __reduce__(self) -> tuple[object, ...]:
        return Expr, (self.terms, self.denominator, self.written)

    def __repr__(self) -> str:
        if not self._text:
            text = _sum_text(self.terms)
            if self.denominator != 1:
                text = f"({text}) / {self.denominator}" if len(self.terms) > 1 else f"{text} / {self.denominator}"
            elif len(self.terms) > 1:
                text = min(text, _one_floor_text(self.terms) or text, key=len)
            self._text = text
        return self._text


class Fixed(int):
    """The size of a `Dimension` that has a `value`."""

    label: Atom


# The size of one axis. None is unknown.
Dim: TypeAlias = int | Expr | None


def fixed(label: Atom, value: int) -> Fixed:
    size = Fixed(value)
    size.label = label
    return size


def symbol(atom: Atom) -> Expr:
    return Expr({frozenset({(atom, 1)}): 1})


def as_written(size: Dim) -> Dim:
    """The size as an annotation spells it out."""
    return Expr(size.terms, size.denominator, written=True) if isinstance(size, Expr) else size


def lone_atom(size: object) -> Atom | None:
    """The atom, if the size is nothing more."""
    if isinstance(size, Expr) and len(size.terms) == 1 and size.denominator == 1:
        ((product, factor),) = size.terms.items()
        return sole_atom(product) if factor == 1 else None
    return None


def sole_atom(product: Product) -> Atom | None:
    if len(product) != 1:
        return None
    ((atom, power),) = product
    return atom if power == 1 else None


def label_of(size: Dim) -> Atom | None:
    """The `Dimension` that the size is, with or without a value."""
    atom = size.label if isinstance(size, Fixed) else lone_atom(size)
    return atom if atom and atom.kind == "label" else None


def atoms_of(size: object) -> set[Atom]:
    """Its outermost atoms."""
    return {atom for product in size.terms for atom, _ in product} if isinstance(size, Expr) else set()


def names_in(size: object) -> set[Atom]:
    """The named atoms that a size depends on."""
    return {name for atom in atoms_of(size) for name in names_of(atom)}


def names_of(atom: Atom) -> set[Atom]:
    return {name for operand in atom.operands for name in names_in(operand)} if atom.operands else {atom}


def is_fraction(size: Dim) -> bool:
    return isinstance(size, Expr) and not size.weight


def terms_of(size: Dim) -> Terms:
    """The numerator of a known size. It is shared, so do not change it."""
    return size.terms if isinstance(size, Expr) else {ONE: int(size)} if size else {}


def from_terms(terms: Terms, denominator: int = 1) -> Dim:
    """The size, or None if it is too large to keep. No coefficient may be 0."""
    if denominator != 1:
        common = gcd(denominator, *terms.values()) * (1 if denominator > 0 else -1)
        terms, denominator = {product: factor // common for product, factor in terms.items()}, denominator // common
    if not terms:
        return 0
    if denominator > MAX_COEFFICIENT or max(map(abs, terms.values())) > MAX_COEFFICIENT:
        return None
    if denominator == 1 and len(terms) == 1 and ONE in terms:
        return terms[ONE]
    size = Expr(terms, denominator)
    return size if size.weight <= MAX_FACTORS else None


def plus(a: Terms, b: Terms, scale: int = 1) -> Terms:
    """`a + scale * b`."""
    total = a.copy()
    for product, factor in b.items():
        if factor := total.get(product, 0) + scale * factor:
            total[product] = factor
        else:
            total.pop(product, None)
    return total


def times(a: Terms, b: Terms) -> Terms:
    total: Terms = {}
    for left, left_factor in a.items():
        for right, right_factor in b.items():
            product = joined(left, right)
            total[product] = total.get(product, 0) + left_factor * right_factor
    return {product: factor for product, factor in total.items() if factor}


def joined(a: Product, b: Product, sign: int = 1) -> Product:
    """`a * b`, or `a / b` if the sign is -1."""
    if not b or (not a and sign == 1):
        return a or b
    powers = dict(a)
    for atom, power in b:
        powers[atom] = powers.get(atom, 0) + sign * power
    return frozenset([item for item in powers.items() if item[1]])


def product_order(product: Product) -> list[tuple[str, str, int]]:
    """A sort key that is the same in every process."""
    return sorted([(atom.name or str(atom), atom.kind, power) for atom, power in product])


def size_text(size: object) -> str:
    return "?" if size is None else f"{size.label}={int(size)}" if isinstance(size, Fixed) else str(size)


def _sum_text(terms: Terms) -> str:
    if len(terms) == 1:
        ((product, factor),) = terms.items()
        return f"-{_term_text(product, -factor, bare=False)}" if factor < 0 else _term_text(product, factor)
    parts = sorted([(factor < 0, not product, _term_text(product, abs(factor))) for product, factor in terms.items()])
    (is_negative, _, first), *rest = parts
    if is_negative:
        first = f"-({first})" if " // " in first else f"-{first}"
    return first + "".join([f" {'-' if is_negative else '+'} {text}" for is_negative, _, text in rest])


def _term_text(product: Product, factor: int, *, bare: bool = True) -> str:
    if bare and factor == 1 and (sole := sole_atom(product)):
        return str(sole)
    factors = sorted([(bool(atom.operands), _factor_text(atom), power) for atom, power in product])
    above = [text for _, text, power in factors for _ in range(power)]
    below = [text for _, text, power in factors for _ in range(-power)]
    return " / ".join([" * ".join(above if factor == 1 and above else [str(factor), *above]), *below])


def _factor_text(atom: Atom) -> str:
    return f"({atom})" if atom.kind == "floor" else str(atom)


def _floor_text(above: Dim, below: Dim) -> str:
    left = f"({above})" if isinstance(above, Expr) and len(above.terms) > 1 else str(above)
    atom = lone_atom(below)
    return f"{left} // {_factor_text(atom) if atom else below if isinstance(below, int) else f'({below})'}"


def _one_floor_text(terms: Terms) -> str | None:
    """A sum with its whole multiples put back into its floor: `3 * H // 2` for `H + H // 2`."""
    floors = [(product, atom) for product in terms for atom, _ in product if atom.kind == "floor"]
    if len(floors) != 1:
        return None
    ((product, atom),) = floors
    (above, below), sign = atom.operands, terms[product]
    if not (sole_atom(product) and abs(sign) == 1 and isinstance(below, int)):
        return None
    rest = {other: factor for other, factor in terms.items() if other != product}
    inside = terms_of(above) if sign == 1 else plus({ONE: below - 1}, terms_of(above), -1)
    return _floor_text(Expr(plus(inside, rest, below)), below) if rest.keys() <= {ONE, *inside} else None
