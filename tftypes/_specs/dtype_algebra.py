"""A spec's dtype: from what users write to a rule and back, and how two rules compare."""

import operator
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Annotated, Any, TypeVar, get_origin

from tftypes._frameworks import as_dtype
from tftypes._sizes.terms import Named
from tftypes._specs.dtype_rule import ANY_DTYPE, DTypeRule
from tftypes._types.dtype_table import BY_NAME, CLASSES, concrete, kind_of
from tftypes._types.dtypes import DType
from tftypes._types.machinery import role_of

_RULES = {name: DTypeRule(frozenset({name})) for name in BY_NAME}
# By identity: these objects live for ever, and hashing a dtype would take longer than all the rest of making a spec.
PLAIN_DTYPES: dict[int, tuple[Any, DTypeRule]] = {
    id(one): (BY_NAME[name], _RULES[name]) for name in _RULES for one in (BY_NAME[name], CLASSES[name])
}


def read_dtype(dtype: Any) -> tuple[Any, DTypeRule]:
    """What `spec.dtype` shows for this argument, and its rule."""
    if dtype is None:
        return None, ANY_DTYPE
    if isinstance(dtype, DTypeRule):
        return written_dtype(dtype), dtype
    if isinstance(dtype, TypeVar) or dtype is Any or role_of(dtype) or get_origin(dtype) or hasattr(dtype, "__value__"):
        from tftypes._specs.parse_tensor import parse_dtype
        from tftypes._specs.trees import Context

        rule = parse_dtype(Context().tree(dtype))
        return (dtype if isinstance(dtype, TypeVar) else written_dtype(rule)), rule
    found = as_dtype(dtype)
    return found, _RULES.get(found.name) or DTypeRule(frozenset({found.name}))


def written_dtype(rule: DTypeRule) -> Any:
    """The rule as a user would write it: a dtype, a family, a union, a type variable, or None for any."""
    if rule.variable is not None:
        return _type_variable(rule.variable, replace(rule, variable=None))
    if rule.only_name:
        return concrete(rule.only_name)
    return None if rule.takes_any else _union(rule)


def _union(rule: DTypeRule) -> Any:
    choices: list[Any] = [*[CLASSES[name] for name in sorted(rule.names) if name in CLASSES], *rule.families()]
    notes = [*[concrete(name) for name in sorted(rule.names - CLASSES.keys())], *map(re.compile, sorted(rule.patterns))]
    annotated: Any = Annotated
    return reduce(operator.or_, [*choices, annotated[(DType, *notes)]] if notes else choices)


def _type_variable(variable: Named, limits: DTypeRule) -> Any:
    """The variable as its module declares it. One that is local to a function gets a namesake."""
    from tftypes._specs.parse_tensor import parse_dtype
    from tftypes._specs.trees import Tree

    module = variable.key.rpartition("/")[2].rpartition(".")[0]
    declared = getattr(sys.modules.get(module), variable.name, None)
    if isinstance(declared, TypeVar) and replace(parse_dtype(Tree(declared)), variable=None) == limits:
        return declared
    make: Any = TypeVar
    namesake = make(variable.name, bound=None if limits.takes_any else _union(limits))
    namesake.__module__ = module
    return namesake


def is_subrule(rule: DTypeRule, other: DTypeRule) -> bool:
    """Whether the other takes every dtype that the rule does. Variables are not compared."""
    if other.takes_any or rule.takes_any:
        return other.takes_any
    return all(map(other.accepts, rule.names)) and rule.kinds <= other.kinds and rule.patterns <= other.patterns


def merge_rules(rule: DTypeRule, other: DTypeRule) -> DTypeRule | None:
    """The rule that takes what both take, or None if nothing is left. One dtype needs no variable."""
    if rule == other:
        return rule
    if rule.takes_any or other.takes_any:
        merged = other if rule.takes_any else rule
    else:
        kinds = rule.kinds & other.kinds
        shared = (name for name in {*BY_NAME, *rule.names, *other.names} if rule.accepts(name) and other.accepts(name))
        merged = DTypeRule(
            frozenset(n for n in shared if kind_of(n) not in kinds), kinds, rule.patterns & other.patterns
        )
        if merged.takes_any:
            return None
    variables = [one.variable for one in (rule, other) if one.variable and not merged.only_name]
    return replace(merged, variable=min(variables, key=repr, default=None))


def common_rule(rules: Sequence[DTypeRule]) -> DTypeRule | None:
    """The one of the rules that takes what all the others do. As in TensorFlow, two dtypes have no supertype."""
    widest = next((rule for rule in rules if all(is_subrule(one, rule) for one in rules)), None)
    if widest is None or all(rule.variable == widest.variable for rule in rules):
        return widest
    return replace(widest, variable=None)
