"""What a trace takes and gives: Python values and containers, with specs where tensors go."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tftypes._objects.values import Constant
from tftypes._specs.structure import Leaf, branches
from tftypes._specs.tensor_spec import ArraySpec, OptionalSpec, TensorSpec, VariableSpec
from tftypes._specs.type_spec import TypeSpec


@dataclass(frozen=True)
class NamedTupleValue(Leaf):
    """A named tuple in a structure. No class is made for it, since that would run the file's names as code."""

    name: str
    fields: Mapping[str, Any]

    def __hash__(self) -> int:
        return hash((self.name, frozenset(self.fields)))


@dataclass(frozen=True, eq=False)
class BoundedTensorSpec(TypeSpec):
    """A tensor's spec, with the least and greatest values that it should hold. Calls do not check those."""

    spec: TensorSpec
    minimum: Constant
    maximum: Constant


@dataclass(frozen=True, eq=False)
class OpaqueSpec(TypeSpec):
    """The spec of a value that only TensorFlow knows, such as a dataset or an extension type."""

    class_name: str
    """Such as `DatasetSpec`."""
    state: Any
    """The structure that TensorFlow makes the spec from."""


def unbounded(value: Any) -> Any:
    return value.spec if isinstance(value, BoundedTensorSpec) else value


def parts_of(structure: Any) -> tuple[type, dict[Any, Any]] | None:
    """The sort of a container, which is tuple, list, dict or NamedTupleValue, and its parts. None for a leaf."""
    if isinstance(structure, NamedTupleValue):
        return NamedTupleValue, dict(structure.fields)
    children = branches(structure)
    if children is None:
        return None
    parts = {key: child for key, _, child in children}
    if isinstance(structure, Mapping):
        return dict, parts
    if any(is_attribute for _, is_attribute, _ in children):
        return NamedTupleValue, parts
    return tuple if isinstance(structure, tuple) else list, parts


def leaves_of(structure: Any) -> list[Any]:
    """In TensorFlow's order, in which a dict's keys are sorted."""
    container = parts_of(structure)
    if container is None:
        return [unbounded(structure)]
    sort, parts = container
    return [leaf for key in (sorted(parts, key=str) if sort is dict else parts) for leaf in leaves_of(parts[key])]


def structure_text(structure: Any) -> str:
    """The structure as Python would write it, with annotations for its tensors."""
    from tftypes._sizes.terms import shape_annotation
    from tftypes._specs.printing import annotation_text, dtype_annotation

    structure = unbounded(structure)
    if isinstance(structure, OpaqueSpec):
        return structure.class_name.removesuffix("Spec").removesuffix(".")
    if isinstance(structure, OptionalSpec):
        return f"Optional[{structure_text(structure.element_spec)}]"
    if isinstance(structure, ArraySpec) and not isinstance(structure, TensorSpec | VariableSpec):
        kind = type(structure).__name__.removesuffix("Spec")
        return f"{kind}[{dtype_annotation(structure._rule)}, {shape_annotation(structure._terms, as_source=True)}]"
    if isinstance(structure, TypeSpec):
        return annotation_text(structure)
    container = parts_of(structure)
    if container is None:
        return "Any" if structure is Any else repr(structure)
    sort, texts = container[0], {key: structure_text(part) for key, part in container[1].items()}
    if sort is dict:
        return "{" + ", ".join(f"{key!r}: {text}" for key, text in texts.items()) + "}"
    if sort is NamedTupleValue:
        name = structure.name if isinstance(structure, NamedTupleValue) else type(structure).__name__
        return f"{name}({', '.join(f'{key}={text}' for key, text in texts.items())})"
    joined = ", ".join(texts.values())
    return f"[{joined}]" if sort is list else f"({joined}{',' * (len(texts) == 1)})"
