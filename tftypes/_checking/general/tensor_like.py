"""What a `TensorLike` argument would become, worked out without building it."""

from collections.abc import Callable
from typing import Any

from tftypes._checking.general.clash import Clash, Path, Site
from tftypes._checking.general.observe import Described, any_site, owner_name, tensor_site
from tftypes._conversion.casts import check_kinds, check_ranges, natural_dtypes
from tftypes._conversion.convert import has_own_conversion
from tftypes._conversion.refusal import RefusalError
from tftypes._conversion.survey import Survey, Whole
from tftypes._conversion.traced import Outline, converts
from tftypes._frameworks import dtype_of, is_tensor, torch_internals
from tftypes._frameworks.base import loaded
from tftypes._specs.dtype_rule import DTypeRule
from tftypes._specs.forms import TensorForm
from tftypes._types.dtype_table import BY_NAME, ConcreteDType, concrete

# Between them these hold all that a family can, the usual choice first.
_FAMILY_MEMBERS = ("int32", "int64", "uint32", "uint64", "float32", "float64", "complex128")


class Adaptable(Described):
    """A value with no dtype of its own, such as `0.5`. It takes that of a dtype variable, and does not set it."""

    def __init__(self, dtype: str, shape: tuple[Any, ...] | None, converts_to: Callable[[str], bool]) -> None:
        super().__init__(dtype, shape)
        self.converts_to = converts_to  # Takes the name of a dtype.


def describe_conversion(form: TensorForm, value: Any, path: Path) -> Any:
    """A tensor or a `Described` for what the value converts to under the form's dtype, or else a `Clash`."""
    if torch_internals.is_compiling():
        return _describe_traced(form.dtype, value, path)
    if is_tensor(value) and form.dtype.accepts(dtype_of(value).name) and not _is_adaptable_tensor(form.dtype, value):
        return value
    try:
        return _describe(form.dtype, value)
    except RefusalError as refusal:
        for position in refusal.index:
            path = (path, position, False)
        return Clash(Site(path, refusal.what), "other", refusal.why)


def _is_adaptable_tensor(rule: DTypeRule, tensor: Any) -> bool:
    is_scalar = isinstance(tensor, loaded("numpy", "generic"))
    return rule.variable is not None if is_scalar else has_own_conversion(type(tensor))


def _candidates(rule: DTypeRule) -> list[str]:
    members = [name for name in _FAMILY_MEMBERS if rule.accepts(name)]
    named = [name for name in BY_NAME if rule.accepts(name)] if rule.has_patterns() else []
    return [*members, *[name for name in (*rule.sorted_names(), *named) if name not in members]]


def _describe(rule: DTypeRule, value: Any) -> Described:
    only = concrete(rule.only_name) if rule.only_name else None
    survey = Survey(value, only)
    if only is not None:
        check_kinds(survey, only)
        check_ranges(survey, only)
        return Described(only.name, survey.root.shape)
    dtype = _choose(rule, value, survey)
    if any(isinstance(leaf, Whole) for leaf in survey.leaves) and not survey.called_converter:
        return Described(dtype, survey.root.shape)
    return Adaptable(dtype, survey.root.shape, lambda name: _converts(value, survey, name))


def _choose(rule: DTypeRule, value: Any, survey: Survey) -> str:
    """A dtype in the rule that the value converts to, if possible the one that it has by nature."""
    refusal = None
    try:
        *narrower, widest = natural_dtypes(survey)
        natural = next((dtype for dtype in narrower if _converts(value, survey, dtype.name)), widest)
        check_kinds(survey, natural)
        check_ranges(survey, natural)
        if rule.accepts(natural.name):
            return natural.name
    except RefusalError as error:
        refusal = error
    for name in _candidates(rule):
        if _converts(value, survey, name):
            return name
    if refusal is not None:
        raise refusal
    return natural.name  # The matcher words this.


def _check(value: Any, survey: Survey, dtype: ConcreteDType) -> None:
    if survey.called_converter:  # It may give something else when it is asked for this dtype.
        survey = Survey(value, dtype)
    check_kinds(survey, dtype)
    check_ranges(survey, dtype)


def _converts(value: Any, survey: Survey, dtype: str) -> bool:
    try:
        _check(value, survey, concrete(dtype))
    except RefusalError:
        return False
    return True


def _describe_traced(rule: DTypeRule, value: Any, path: Path) -> Any:
    """`describe_conversion` under torch.compile, which cannot trace converters or look at an array's elements."""
    candidates = _candidates(rule)
    if is_tensor(value) and owner_name(type(value)) in ("numpy", ""):  # These are cast.
        site = tensor_site(path, value)
        fitting = [name for name in (site.dtype, *candidates) if rule.accepts(name) and converts(site.dtype, name)]
        return Described([*fitting, site.dtype][0], site.shape)
    if is_tensor(value):
        return value
    outline = Outline(value)
    if not outline.is_plain:
        return Adaptable(candidates[0], None, lambda name: True)
    if outline.is_ragged:
        return Clash(any_site(path, value), "other", "a tensor cannot be ragged")
    for name in (outline.natural_dtype(), *candidates):
        if name is not None and rule.accepts(name) and outline.converts_to(name):
            if outline.tensor_dtypes:
                return Described(name, outline.shape)
            return Adaptable(name, outline.shape, outline.converts_to)
    return Clash(any_site(path, value), "other", f"it does not convert to {rule}")
