"""Checking a ragged tensor, a sparse one or another composite value against its spec, part by part."""

from typing import Any

from tftypes._checking.general.clash import Clash, Path, Site
from tftypes._checking.general.observe import Described, admits, any_site
from tftypes._frameworks.base import known_sizes
from tftypes._specs.forms import SpecForm
from tftypes._specs.spec_of import spec_of
from tftypes._specs.type_spec import TypeSpec
from tftypes._types.errors import Error


def describe_composite(form: SpecForm, value: Any, path: Path) -> Clash | Described | None:
    """A clash, or the dtype and shape that `form.dense` must still take, or None if nothing is left to check."""
    if form.dense is None and admits(form, value):
        return None
    found = _own_spec(value)
    if type(found) is not type(form.spec):
        return Clash(any_site(path, value), "type", form)
    if form.dense is None:
        return Clash(Site(path, str(found)), "other", f"it must be {form.spec}")
    for name, wanted in form.spec._options().items():
        if getattr(found, name) != wanted:
            return Clash(Site(path, str(found)), "other", f"its {name} must be {wanted}")
    return Described(str(found._rule), known_sizes(found.shape))


def _own_spec(value: Any) -> Any:
    try:
        return None if isinstance(value, TypeSpec) else spec_of(value)
    except Error:
        return None
