"""Specs from the frameworks' own specs and composite values, and TensorFlow's specs from ours."""

from typing import Any, Self

from tftypes._frameworks import dtype_of, shape_of
from tftypes._frameworks.base import loaded
from tftypes._frameworks.tensorflow import import_tensorflow
from tftypes._frameworks.tensorflow_internals import element_spec, internal, is_composite, native_spec
from tftypes._specs.shape import TensorShape, shape_from_terms
from tftypes._specs.structure import Path, flatten, map_nest, path_text
from tftypes._specs.tensor_spec import (
    ArraySpec,
    OptionalSpec,
    RaggedTensorSpec,
    SparseTensorSpec,
    TensorSpec,
    VariableSpec,
)
from tftypes._specs.type_spec import TypeSpec, as_spec
from tftypes._types.errors import ConversionError


class TensorFlowSpec(TypeSpec):
    """One of TensorFlow's specs that has no twin here, such as a dataset's. TensorFlow answers for it."""

    __slots__ = ("_native",)

    def __init__(self, native: Any) -> None:
        self._native = native

    def arguments(self) -> tuple[Any, ...]:
        return (self._native,)

    def _is_subtype(self, other: TypeSpec) -> bool:
        return isinstance(other, TensorFlowSpec) and bool(self._native.is_subtype_of(other._native))

    def _supertype(self, others: list[TypeSpec]) -> Self | None:
        natives = [other._native if isinstance(other, TensorFlowSpec) else None for other in others]
        common = self._native.most_specific_common_supertype(natives)
        return None if common is None else type(self)(common)

    def _merge(self, other: TypeSpec) -> TypeSpec | None:
        if not isinstance(other, TensorFlowSpec) or not self._native.is_compatible_with(other._native):
            return None
        return other if other.is_subtype_of(self) else self  # TensorFlow's specs cannot merge.

    def __str__(self) -> str:
        return repr(self._native)


def is_native_spec(thing: object) -> bool:
    """Whether this is a framework's own spec."""
    classes = (loaded("tensorflow", "TypeSpec"), loaded("jax", "ShapeDtypeStruct"), loaded("keras", "InputSpec"))
    return isinstance(thing, classes)


def is_native(thing: object) -> bool:
    """Whether this is a framework's spec, or a composite value of TensorFlow's."""
    return is_native_spec(thing) or is_composite(thing)


def from_native(thing: Any) -> TypeSpec | None:
    """Our spec for something that `is_native`. TensorFlow's spec for `None` gives None."""
    if isinstance(thing, loaded("jax", "ShapeDtypeStruct")):
        return TensorSpec(thing.shape, dtype_of(thing))
    if isinstance(thing, loaded("keras", "InputSpec")):
        return _from_input_spec(thing)
    spec = thing if isinstance(thing, loaded("tensorflow", "TypeSpec")) else native_spec(thing)
    if isinstance(spec, loaded("tensorflow", "TensorSpec")):
        return TensorSpec(spec.shape, spec.dtype, spec.name)
    if isinstance(spec, internal("VariableSpec")):
        return VariableSpec(spec.shape, spec.dtype, spec.trainable)
    if isinstance(spec, loaded("tensorflow", "SparseTensorSpec")):
        return SparseTensorSpec(spec.shape, spec.dtype)
    if isinstance(spec, loaded("tensorflow", "RaggedTensorSpec")) and spec.flat_values_spec is None:
        return RaggedTensorSpec(spec.shape, spec.dtype, spec.ragged_rank, spec.row_splits_dtype)
    if isinstance(spec, loaded("tensorflow", "OptionalSpec")):
        return OptionalSpec(element_spec(spec))
    return None if spec.value_type is type(None) else TensorFlowSpec(spec)


def _from_input_spec(spec: Any) -> TensorSpec:
    shape = TensorSpec(spec.shape if spec.ndim is None or spec.shape else [None] * spec.ndim).shape
    if spec.min_ndim is not None:
        shape = shape.merge_with([..., *[None] * spec.min_ndim])
    for axis, size in spec.axes.items():
        shape = shape.merge_with([*[None] * axis, size, ...] if axis >= 0 else [..., size, *[None] * (-axis - 1)])
    return TensorSpec(shape, spec.dtype, spec.name)


def from_keras_composite(tensor: Any) -> TypeSpec:
    """The spec of a `KerasTensor` that stands for a sparse or a ragged tensor."""
    if tensor.sparse:
        return SparseTensorSpec(shape_of(tensor), dtype_of(tensor))
    return RaggedTensorSpec(shape_of(tensor), dtype_of(tensor), tensor.ragged_rank, tensor.row_splits_dtype or "int64")


def to_tf(spec: object) -> Any:
    """What `tftypes.tensorflow.to_tf` gives."""
    if isinstance(spec, TensorShape):
        return import_tensorflow("to_tf").TensorShape(spec.as_list() if spec else None)
    return map_nest(_leaf_to_tf, as_spec(spec))


def _leaf_to_tf(path: Path, spec: TypeSpec | None) -> Any:
    tf = import_tensorflow("to_tf")
    place = f"{path_text(path, 'spec')}: " if path else ""
    if spec is None or isinstance(spec, TensorFlowSpec):
        return spec and spec._native
    if isinstance(spec, OptionalSpec):
        return tf.OptionalSpec(to_tf(spec.element_spec))
    if not isinstance(spec, ArraySpec):
        native = _annotation_to_tf(tf, getattr(spec, "form", None))
        if native is None:
            raise ConversionError(f"{place}TensorFlow has no spec for {spec!s}")
        return native
    name = spec._rule.only_name
    if name is None:
        raise ConversionError(f"{place}TensorFlow needs one dtype, and {spec!r} allows several")
    try:
        shape, dtype = to_tf(spec.shape), tf.as_dtype(name)
    except TypeError:
        raise ConversionError(f"{place}TensorFlow has no dtype {name}") from None
    if isinstance(spec, VariableSpec):
        return internal("VariableSpec")(shape, dtype, spec.trainable is not False)
    if isinstance(spec, RaggedTensorSpec):
        return tf.RaggedTensorSpec(shape, dtype, spec.ragged_rank, tf.as_dtype(spec.row_splits_dtype.name))
    return tf.TensorSpec(shape, dtype, spec.name) if isinstance(spec, TensorSpec) else tf.SparseTensorSpec(shape, dtype)


def _annotation_to_tf(tf: Any, form: Any) -> Any:
    """TensorFlow's form of a shape, a dataset or an iterator. None for any other annotation."""
    from tftypes._specs import forms
    from tftypes._specs.spec_forms import spec_from_form
    from tftypes._types.hierarchy import Dataset, Iterator

    if isinstance(form, forms.ShapeForm):
        return to_tf(shape_from_terms(form.shape))
    if not isinstance(form, forms.EachForm) or form.container not in (Dataset, Iterator):
        return None
    element = spec_from_form(form.item)
    if any(leaf is None for _, leaf in flatten(element)):  # TensorFlow would read that as the value None.
        return None
    return (tf.data.DatasetSpec if form.container is Dataset else tf.data.IteratorSpec)(to_tf(element))
