"""What an annotation can say about a dtype."""

import re
from dataclasses import dataclass

from tftypes._sizes.terms import Named
from tftypes._types.compilers import run_while_compiling
from tftypes._types.dtype_table import FAMILIES, kind_of


@dataclass(frozen=True, slots=True)
class DTypeRule:
    """A set of dtypes, given by name, by kind and by pattern. With none of the three it takes every dtype."""

    names: frozenset[str] = frozenset()
    kinds: frozenset[str] = frozenset()
    patterns: frozenset[str] = frozenset()
    variable: Named | None = None  # The dtype must also be the same wherever this appears.

    @property
    def takes_any(self) -> bool:
        return not (self.names or self.kinds or self.patterns)

    @property
    def only_name(self) -> str | None:
        """The name of the one dtype that the rule takes, if there is just one."""
        return min(self.names) if len(self.names) == 1 and not (self.kinds or self.patterns) else None

    @run_while_compiling
    def sorted_names(self) -> tuple[str, ...]:
        """torch.compile 2.7 cannot go through a frozenset."""
        return tuple(sorted(self.names))

    @run_while_compiling
    def has_patterns(self) -> bool:
        """Nor can it ask whether one is empty."""
        return bool(self.patterns)

    @run_while_compiling
    def accepts(self, name: str) -> bool:
        """Whether the dtype of that name is in the set."""
        if name in self.names or self.takes_any or kind_of(name) in self.kinds:
            return True
        return any(re.fullmatch(pattern, name) for pattern in self.patterns)

    def families(self) -> list[type]:
        """The fewest family classes that cover the kinds."""
        remaining, found = set(self.kinds), []
        for kinds in sorted(FAMILIES, key=len, reverse=True):
            if kinds <= remaining:
                remaining -= kinds
                found.append(FAMILIES[kinds])
        return found

    def __str__(self) -> str:
        choices = [*sorted(self.names), *[family.__name__ for family in self.families()]]
        return " or ".join([*choices, *[f"named like {pattern!r}" for pattern in sorted(self.patterns)]]) or "any dtype"


ANY_DTYPE = DTypeRule()


def either_dtype(rules: list[DTypeRule]) -> DTypeRule:
    """The rule that takes what any of these takes."""
    if any(rule.takes_any for rule in rules):
        return ANY_DTYPE
    kinds = frozenset(kind for rule in rules for kind in rule.kinds)
    names = frozenset(name for rule in rules for name in rule.names if kind_of(name) not in kinds)
    return DTypeRule(names, kinds, frozenset(pattern for rule in rules for pattern in rule.patterns))
