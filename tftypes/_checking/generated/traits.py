"""What can be told of a form before any value is seen, and decides which code is written for it."""

from itertools import combinations

from tftypes._sizes.terms import (
    BroadcastShape,
    Computed,
    Terms,
    all_terms,
    fixed_size,
    is_closed,
    options_of,
    variables_in,
)
from tftypes._specs import forms
from tftypes._specs.dtype_rule import DTypeRule
from tftypes._types.dtype_table import kind_of

_LOOPS = (forms.EachForm, forms.MappingForm, forms.NestForm)


def keys_of_terms(terms: Terms) -> set[str]:
    """The keys of the variables that need a size, which a label with a fixed one does not."""
    return {one.key for one in variables_in(terms) if one.key and fixed_size(one) is None}


def _own_terms(form: forms.Form) -> Terms:
    shape = (form.axis,) if isinstance(form, forms.SizeForm) else getattr(form, "shape", ())
    return (*shape, form.dtype.variable) if isinstance(form, forms.TensorForm | forms.DTypeForm) else shape


def free_keys(form: forms.Form, enclosing: tuple[forms.Form, ...] = ()) -> set[str]:
    """The keys that a form shares with what is around it: all but those that hold within one record."""
    inner = [free_keys(part, (*enclosing, form)) for part in form.parts() if part not in enclosing]
    return keys_of_terms(_own_terms(form)).union(*inner).difference(getattr(form, "local_keys", ()))


def own_options(form: forms.Form) -> list[forms.Form]:
    """The branches of a union that ask for more than a class. Any other form is its own only branch."""
    if not isinstance(form, forms.UnionForm):
        return [form]
    return [one for one in form.options if not isinstance(one, forms.ClassForm | forms.OtherForm)]


def is_plain_tensor(form: forms.Form) -> bool:
    """Whether the form takes tensors and nothing else."""
    return isinstance(form, forms.TensorForm) and not form.converts


def has_equations(form: forms.Form) -> bool:
    """Whether some size in it may have to wait for a variable."""
    terms = [term for inner in forms.forms_in(form) for term in all_terms(_own_terms(inner))]
    return any(isinstance(term, Computed | BroadcastShape) for term in terms)


def is_ambiguous(form: forms.Form) -> bool:
    """Whether one value could fit two of the form's branches, or two of its shapes."""
    if isinstance(form, forms.UnionForm):
        return not all(_are_exclusive(*pair) for pair in combinations(own_options(form), 2))
    return not all(_shapes_differ(*pair) for pair in combinations(options_of(getattr(form, "shape", ())), 2))


def gains_by_waiting(form: forms.Form) -> bool:
    """Whether the code for a form does better once other values have given its variables."""
    for inner in forms.forms_in(form):
        is_choice = len(own_options(inner)) > 1 or len(options_of(getattr(inner, "shape", ()))) > 1
        if is_ambiguous(inner) or ((is_choice or isinstance(inner, _LOOPS)) and has_equations(inner)):
            return True
        if isinstance(inner, forms.TensorForm) and inner.converts and inner.dtype.variable is not None:
            return True
    return False


def _are_exclusive(first: forms.Form, second: forms.Form) -> bool:
    """Whether a value that teaches something through one form cannot fit the other."""
    if isinstance(first, forms.TensorForm) and isinstance(second, forms.TensorForm):
        if all(_shapes_differ(a, b) for a in options_of(first.shape) for b in options_of(second.shape)):
            return True
        return not (first.converts or second.converts) and _dtypes_differ(first.dtype, second.dtype)
    if type(first) is type(second) and isinstance(first, forms.EachForm | forms.MappingForm):
        return _are_exclusive(first.item, second.parts()[0])
    if isinstance(first, forms.TupleForm) and isinstance(second, forms.TupleForm):
        pairs = zip(first.items, second.items, strict=False)
        return len(first.items) != len(second.items) or any(a and b and _are_exclusive(a, b) for a, b in pairs)
    sorts = {_sort(first), _sort(second)}
    return len(sorts) == 2 and "" not in sorts and sorts != {"sequence", "record"}


def _sort(form: forms.Form) -> str:
    if is_plain_tensor(form):
        return "tensor"
    if isinstance(form, forms.MappingForm) or (isinstance(form, forms.RecordForm) and form.by_key):
        return "mapping"
    if isinstance(form, forms.TupleForm) or (isinstance(form, forms.EachForm) and hasattr(form.container, "index")):
        return "sequence"
    is_record = isinstance(form, forms.RecordForm) and form.is_nominal and not hasattr(form.cls, "keys")
    return "record" if is_record else ""


def _shapes_differ(first: Terms, second: Terms) -> bool:
    if not (is_closed(first) and is_closed(second)):
        return False
    sizes = zip(map(fixed_size, first), map(fixed_size, second), strict=False)
    return len(first) != len(second) or any(None not in pair and pair[0] != pair[1] for pair in sizes)


def _dtypes_differ(first: DTypeRule, second: DTypeRule) -> bool:
    if any(rule.takes_any or rule.patterns for rule in (first, second)) or first.kinds & second.kinds:
        return False
    pairs = ((first, second), (second, first))
    return not any(name in other.names or kind_of(name) in other.kinds for rule, other in pairs for name in rule.names)
