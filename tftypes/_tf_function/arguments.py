"""Turning a call's arguments into TensorFlow's tensors, and those into the widest specs that the annotations allow."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import tensorflow as tf

from tftypes._checking.general.clash import Clash, Path, root
from tftypes._checking.general.matcher import Matcher
from tftypes._checking.general.observe import Described, tensor_site
from tftypes._checking.general.tensor_like import Adaptable, describe_conversion
from tftypes._checking.general.wording import mismatch, path_text
from tftypes._conversion.convert import convert
from tftypes._frameworks import dtype_of, is_tensor, shape_of
from tftypes._frameworks.base import known_sizes
from tftypes._sizes.shape_algebra import at_rank, common_shape, merge_shapes
from tftypes._sizes.terms import ANY_SHAPE, Terms, fixed_size, is_closed, options_of
from tftypes._specs import forms
from tftypes._specs.native import to_tf
from tftypes._specs.spec_forms import AnnotationSpec, spec_from_form
from tftypes._specs.structure import branches, flatten
from tftypes._specs.tensor_spec import ArraySpec, OptionalSpec, VariableSpec
from tftypes._specs.type_spec import TypeSpec
from tftypes._tf_function.walk import replace_leaves
from tftypes._types.containers import Optional
from tftypes._types.errors import ConversionError

_DISTRIBUTED: Any = tf.distribute.DistributedValues
_PLAIN_LEAVES = (tf.TensorSpec, bool, int, float, str, type(None))


class Converter:
    """Converts the arguments of one call. What does not convert is left for the checker to word."""

    def __init__(self, caller: str) -> None:
        self._caller = caller
        self._dtypes: dict[str, str | None] = {}
        self._loose: dict[str, list[tuple[forms.TensorForm, Any, Path]]] = {}  # Values with no dtype of their own.

    def note_dtype(self, form: forms.Form, value: Any, path: Path, scope: Mapping[str, str]) -> Any:
        """Remember the dtype that a tensor gives to a variable, which Python numbers then take."""
        if isinstance(form, forms.TensorForm) and form.dtype.variable:
            if is_tensor(value) and not isinstance(value, np.generic):
                self._dtypes.setdefault(form.dtype.variable.key, dtype_of(value).name)
            elif not _is_left_alone(value):
                self._loose.setdefault(form.dtype.variable.key, []).append((form, value, path))
        return value

    def _shared_dtype(self, key: str) -> str | None:
        """A dtype variable's value: a tensor's dtype, or else one that all the lists and numbers convert to."""
        if key not in self._dtypes and len(self._loose.get(key, ())) > 1:
            found = [describe_conversion(replace(form, converts=True), *rest) for form, *rest in self._loose[key]]
            names = [one.dtype_name for one in found if isinstance(one, Described)]
            fitting = (name for name in names if all(_converts_to(one, name) for one in found))
            self._dtypes[key] = next(fitting, None)
        return self._dtypes.get(key)

    def convert(self, form: forms.Form, value: Any, path: Path, scope: Mapping[str, str]) -> Any:
        """The value as a TensorFlow tensor, if the form describes one."""
        if isinstance(form, forms.OptionalForm):
            return self._optional(form, value, path)
        if not isinstance(form, forms.TensorForm) or _is_left_alone(value):
            return value
        if not isinstance(value, tf.Tensor):
            if isinstance(spec_from_form(form), VariableSpec):
                return value
            described = describe_conversion(replace(form, converts=True), value, path)
            if isinstance(described, Clash):
                # The checker would say only that it is no such tensor, and not which element is at fault.
                if isinstance(value, list | tuple) or described.site.path != path:
                    raise mismatch(self._caller, described)
                return value
            dtype = tensor_site(path, described).dtype
            shared = form.dtype.variable and self._shared_dtype(form.dtype.variable.key)
            if shared and isinstance(described, Adaptable) and described.converts_to(shared):
                dtype = shared
            try:
                value = convert(value, dtype, None, None, "tensorflow")
            except ConversionError as error:
                place = f"{self._caller}(): {path_text(path, as_subject=True)}"
                raise ConversionError(place + str(error).removeprefix("value")) from error.__cause__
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


def _is_left_alone(value: Any) -> bool:
    """Whether this is a spec, or one tensor for each replica."""
    if isinstance(value, tf.Tensor):
        return False
    return isinstance(value, tf.TypeSpec) or (isinstance(value, _DISTRIBUTED) and not is_tensor(value))


def _converts_to(described: Any, dtype: str) -> bool:
    if isinstance(described, Adaptable):
        return described.converts_to(dtype)
    return isinstance(described, Described) and described.dtype_name == dtype


def with_native_specs(value: Any) -> Any:
    """An argument with TensorFlow's specs in the place of ours."""
    nest: Any = tf.nest
    if not any(isinstance(leaf, TypeSpec) for leaf in nest.flatten(value)):
        return value
    return nest.map_structure(lambda leaf: to_tf(leaf) if isinstance(leaf, TypeSpec) else leaf, value)


def check_specs(caller: str, annotated: Mapping[str, forms.Form], arguments: Mapping[str, Any]) -> None:
    """Refuse specs that contradict the annotations. TensorFlow would answer them with a wider trace."""
    matcher = Matcher()

    def check(form: forms.Form, value: Any, path: Path, scope: Mapping[str, str]) -> Any:
        if isinstance(form, forms.TensorForm) and isinstance(value, tf.TensorSpec | tf.Tensor):
            stand_in = Described(dtype_of(value).name, known_sizes(value.shape))
            if clash := (Matcher() if scope else matcher).match(form, stand_in, path):
                raise mismatch(caller, clash)
        return value

    for name, value in arguments.items():
        replace_leaves(check, annotated.get(name), value, root(name, True), guess=False)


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
        return spec is not None and not isinstance(spec, AnnotationSpec)
    return bool(tf.nest.is_nested(spec)) and all(_is_single(child) for _, _, child in children)
