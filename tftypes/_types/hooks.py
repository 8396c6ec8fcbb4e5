"""The one table of imports that point up the layers: how a type or a spec reaches its run-time behaviour.

Each is loaded on first use, so that importing a type costs no more than `import typing`.
"""

from collections.abc import Callable
from typing import Any

UPWARD = {
    "could_fit": "_checking.general.merger:could_fit",
    "pydantic_schema": "_checking.pydantic_fields:field_schema",
    "fits": "_checking.values:fits",
    "convert_to_tensor": "_conversion.convert:convert_to_tensor",
    "is_tensor_like": "_conversion.routes:is_tensor_like",
    "is_tensor_like_class": "_conversion.routes:is_tensor_like_class",
    "is_composite_tensor": "_frameworks.tensors:is_composite_tensor",
    "is_symbolic": "_frameworks.tensors:is_symbolic",
    "is_symbolic_class": "_frameworks.tensors:is_symbolic_class",
    "is_tensor": "_frameworks.tensors:judge_tensor",
    "is_bound_tensor": "_frameworks:is_bound_tensor",
    "is_bound_tensor_class": "_frameworks:is_bound_tensor_class",
    "is_shape": "_frameworks:is_shape",
    "is_tensor_class": "_frameworks:is_tensor_class",
    "recognise_dtype": "_frameworks:recognise_dtype",
    "empty_optional": "_specs.optional:Absent",
    "optional_of": "_specs.optional:Present",
    "describes_values": "_specs.spec_of:describes_values",
    "spec_of": "_specs.spec_of:spec_of",
}
_loaded: dict[str, Callable[..., Any]] = {}


def hook(name: str) -> Callable[..., Any]:
    """The function behind a row of the table."""
    if name not in _loaded:
        module, _, function = UPWARD[name].partition(":")
        _loaded[name] = getattr(__import__(f"tftypes.{module}", fromlist=[function]), function)
    return _loaded[name]
