"""Turning a call's arguments into TensorFlow's tensors, and those into the widest specs that the annotations allow."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import tensorflow as tf

from tftypes._checking.clash import Clash, Path
from tftypes._checking.observe import tensor_site
from tftypes._checking.tensor_like import Adaptable, describe_conversion
from tftypes._checking.wording import mismatch
from tftypes._conversion.convert import convert
from tftypes._frameworks import dtype_of, is_tensor, shape_of
from tftypes._specs import forms
from tftypes._specs.native import to_tf
from tftypes._specs.shape_algebra import at_rank, common_shape, is_closed, merge_shapes, options_of
from tftypes._specs.spec_forms import spec_from_form
from tftypes._specs.structure import branches, flatten
from tftypes._specs.tensor_spec import ArraySpec, OptionalSpec, VariableSpec
from tftypes._specs.terms import ANY_SHAPE, Terms, fixed_size
from tftypes._tf_function.walk import replace_leaves
from tftypes._types.containers import Optional
from tftypes._types.errors import ConversionError

_PLAIN_LEAVES = (tf.TensorSpec, bool, int, float, str, type(None))


class Converter:
    """Converts the arguments of one call. What does not convert is left for the checker to word."""

    def __init__(self, caller: str) -> None:
        self._caller = caller
        self._dtypes: dict[str, str] = {}

    def note_dtype(self, form: forms.Form, value: Any, path: Path, scope: Mapping[str, str]) -> Any:
        """Remember the dtype that a tensor gives to a variable, which Python numbers then take."""
        if isinstance(form, forms.TensorForm) and form.dtype.variable and is_tensor(value):
            self._dtypes.setdefault(form.dtype.variable.key, dtype_of(value).name)
        return value

    def convert(self, form: forms.Form, value: Any, path: Path, scope: Mapping[str, str]) -> Any:
        """The value as a TensorFlow tensor, if the form describes one."""
        if isinstance(form, forms.OptionalForm):
            return self._optional(form, value, path)
        if not isinstance(form, forms.TensorForm) or isinstance(value, tf.TypeSpec):
            return value
        if not isinstance(value, tf.Tensor):
            if isinstance(spec_from_form(form), VariableSpec):
                return value
            described = describe_conversion(replace(form, converts=True), value, path)
            if isinstance(described, Clash):
                if isinstance(value, list):  # The checker would say only that a list is not a tensor.
                    raise mismatch(self._caller, described)
                return value
            dtype = tensor_site(path, described).dtype
            shared = form.dtype.variable and self._dtypes.get(form.dtype.variable.key)
            if shared and isinstance(described, Adaptable) and described.converts_to(shared):
                dtype = shared
            value = convert(value, dtype, None, None, "tensorflow")
        if tf.is_symbolic_tensor(value):
            # The caller's graph may know less of the shape than the trace will assume.
            wanted = tf.TensorShape(_traced_sizes(form.shape, shape_of(value)))
            if wanted.is_compatible_with(value.shape) and not value.shape.is_subtype_of(wanted):
                return tf.ensure_shape(value, wanted)
        return value

    def _optional(self, form: forms.OptionalForm, value: Any, path: Path) -> Any:
        native: Any = tf.experimental.Optional
        if isinstance(value, native) or not isinstance(value, Optional):
            return value
        if value.has_value():
            return native.from_value(replace_leaves(self.convert, form.item, value.get_value(), path))
        return native.empty(to_tf(getattr(value, "element_spec", None) or spec_from_form(form.item)))


def trace_key(arguments: Any) -> tuple[Any, ...] | None:
    """What tells apart the traces for widened arguments, or None if they hold more than specs and plain values."""
    leaves = flatten(arguments, is_leaf=lambda node: type(node) not in (dict, list, tuple))
    if not all(isinstance(leaf, _PLAIN_LEAVES) for _, leaf in leaves):
        return None
    return tuple((path, type(leaf), leaf) for path, leaf in leaves)


def widen(form: forms.Form, value: Any, path: Path, scope: Mapping[str, str]) -> Any:
    """The spec to trace with, so that every tensor of this dtype and rank that fits the form shares the trace."""
    if not isinstance(form, forms.TensorForm) or not isinstance(value, tf.Tensor):
        return value
    return tf.TensorSpec(_traced_sizes(form.shape, shape_of(value)), value.dtype)


def _traced_sizes(terms: Terms, sizes: tuple[int | None, ...] | None) -> Any:
    """The sizes that the shape fixes for a tensor such as this one, or None for an unknown rank."""
    if terms == ANY_SHAPE:
        return None
    if is_closed(terms):
        return [fixed_size(axis) for axis in terms]
    if sizes is None:
        return None
    ranked = [at_rank(option, len(sizes)) for option in options_of(terms)]
    fitting = [axes for axes in ranked if axes is not None]
    if len(fitting) > 1:
        fitting = [axes for axes in fitting if merge_shapes(axes, sizes) is not None]
    return [fixed_size(axis) for axis in common_shape(fitting)] if fitting else list(sizes)


def single_spec(spec: Any) -> Any:
    """TensorFlow's form of a spec, or a nest of them, that one trace serves in full. Otherwise None."""
    if not _is_single(spec):
        return None
    try:
        return to_tf(spec)
    except ConversionError:
        return None


def _is_single(spec: Any) -> bool:
    if isinstance(spec, OptionalSpec):
        return _is_single(spec.element_spec)
    if isinstance(spec, ArraySpec):
        return not isinstance(spec, VariableSpec) and (is_closed(spec._terms) or spec._terms == ANY_SHAPE)
    children = branches(spec)
    if children is None:
        return spec is not None
    return bool(tf.nest.is_nested(spec)) and all(_is_single(child) for _, _, child in children)
