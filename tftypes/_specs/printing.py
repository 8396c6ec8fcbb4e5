"""Specs in annotation syntax, as stubs and reports show them."""

from collections.abc import Mapping
from typing import Any

from tftypes._sizes.terms import (
    ANY_SHAPE,
    shape_annotation,
)
from tftypes._specs.dtype_rule import DTypeRule
from tftypes._specs.structure import branches
from tftypes._specs.tensor_spec import ArraySpec, OptionalSpec, TensorSpec, VariableSpec
from tftypes._specs.type_spec import TypeSpec
from tftypes._types.dtype_table import CLASSES


def annotation_text(spec: Any) -> str:
    """An annotation that every value of a spec or a nest of specs fits: `Tensor[Float32, Shape[Dynamic, Literal[3]]]`.

    It uses the names of tftypes, `Literal`, and the names of the spec's own axes and records.
    """
    if spec is None:
        return "None"
    if isinstance(spec, TensorSpec | VariableSpec):
        return _tensor_text(spec, "Tensor" if isinstance(spec, TensorSpec) else "Variable")
    if isinstance(spec, OptionalSpec):
        return f"Optional[{annotation_text(spec.element_spec)}]"
    if isinstance(spec, TypeSpec):
        return str(spec) if hasattr(spec, "form") else "Composite"
    children = branches(spec) or []
    if any(is_attribute for _, is_attribute, _ in children):
        return type(spec).__name__
    texts = [annotation_text(child) for _, _, child in children]
    if isinstance(spec, tuple):
        return f"tuple[{', '.join(texts) or '()'}]"
    item = " | ".join(dict.fromkeys(texts)) or "object"
    if not isinstance(spec, Mapping):
        return f"list[{item}]"
    return f"dict[{' | '.join(dict.fromkeys(type(key).__name__ for key in spec)) or 'str'}, {item}]"


def _tensor_text(spec: ArraySpec, kind: str) -> str:
    dtype = dtype_annotation(spec._rule)
    if spec._terms != ANY_SHAPE:
        return f"{kind}[{dtype}, {shape_annotation(spec._terms, as_source=True)}]"
    return kind if dtype == "DType" else f"{kind}[{dtype}]"


def dtype_annotation(rule: DTypeRule) -> str:
    """`Float32`, `Int32 | Floating` or a variable's name. It is `DType` where some of the dtypes have no class."""
    if rule.variable is not None:
        return rule.variable.name
    if rule.takes_any or rule.patterns or not rule.names <= CLASSES.keys():
        return "DType"
    return " | ".join(cls.__name__ for cls in [*[CLASSES[name] for name in sorted(rule.names)], *rule.families()])
