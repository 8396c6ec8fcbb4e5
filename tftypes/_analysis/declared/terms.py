"""The terms and dtype rules of annotations as the analyser's sizes and dtypes."""

from collections.abc import Callable
from functools import lru_cache

from tftypes._analysis.values import DType, Family
from tftypes._sizes import (
    Atom,
    Dim,
    as_written,
    or_one,
    symbol,
)
from tftypes._sizes.normal_form import polynomial
from tftypes._sizes.terms import Broadcastable, Computed, Named, Term, variables_in
from tftypes._specs.dtype_rule import DTypeRule
from tftypes._specs.forms import TensorForm
from tftypes._specs.shape_strings import NAME, SpeltForm
from tftypes._types.dtype_table import BY_NAME

LABEL = "<label>."  # How the key of a `Dimension` begins.

# What a family stands for in a body. The narrower dtypes take part in few operations, so no rule reckons with them.
_USUAL = frozenset(name for name in BY_NAME if not name.startswith("float8") and name[-2:] not in ("t2", "t4"))


def size_of(term: Term, lookup: Callable[[Named], Dim]) -> Dim:
    """The size of one axis, given those of its names."""
    if isinstance(term, Broadcastable):
        return or_one(size_of(term.axis, lookup))
    size = polynomial(term, lookup)
    # In a shape string, `h*d` beside `e` is more often a remark than a claim that the two differ.
    is_claim = isinstance(term, Computed) and not any(str(one.key).startswith(NAME) for one in variables_in((term,)))
    return as_written(size) if is_claim else size


def own_size(name: Named) -> Dim:
    """The name as a symbol, which is no other name."""
    return symbol(Atom("label", name.key) if name.key.startswith(LABEL) else Atom("variable", name.name))


def dtype_of(rule: DTypeRule, text: str = "") -> DType:
    if rule.variable is None and (rule.takes_any or rule.patterns or rule.only_name):
        return None if rule.only_name == "key" else rule.only_name  # Each of jax's generators has a dtype of its own.
    names = None if rule.takes_any or rule.patterns else rule.names | _members(rule)
    if rule.variable is not None:
        return Family(rule.variable.name, names, is_variable=True)
    return Family(text or str(rule).replace(" or ", " | "), names)


def family_name(form: TensorForm) -> str:
    return form.text.partition("[")[0] if isinstance(form, SpeltForm) else ""


def framework_of(form: TensorForm) -> str | None:
    return form.kind.__module__.partition(".")[2] or None


@lru_cache(maxsize=64)
def _members(rule: DTypeRule) -> frozenset[str]:
    return frozenset(filter(rule.accepts, _USUAL))
