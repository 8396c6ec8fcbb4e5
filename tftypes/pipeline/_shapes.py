"""What a user says of a stage's feeds with `shapes=`, such as that two unknown axes are one size."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tftypes._sizes.shape_algebra import merge_shapes
from tftypes._specs import forms
from tftypes._specs.shape import shape_from_terms
from tftypes._specs.spec_forms import form_from_spec
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._stages.contracts.contract import Contract, Feed, tensor_options
from tftypes._stages.flow import type_of
from tftypes._stages.names import checked_names, find
from tftypes._text import escaped, instance_text, listed, suggestion
from tftypes._types.errors import ConversionError, Error, MismatchError


def with_shapes(contract: Contract, shapes: Mapping[str, Any], stage: str) -> Contract:
    """The contract, in which the named feeds must have these shapes as well as their own."""
    if not isinstance(shapes, Mapping):
        raise Error(f"shapes must map the feeds' names to shapes, and cannot be {instance_text(type(shapes))}")
    feeds = {feed.name: feed for feed in contract.feeds}
    for name in checked_names(list(shapes), "the names in shapes"):
        found = find(name, feeds)
        if found is None:
            raise MismatchError(f"{stage} has no feed {name!r}; it has {listed(feeds)}{suggestion(name, feeds)}")
        try:
            feeds[found] = _narrowed(feeds[found], TensorSpec(shapes[name], None))
        except (ConversionError, MismatchError) as error:
            raise type(error)(f"{stage}: the shape given for {escaped(name)}: {error}") from None
    return replace(contract, feeds=list(feeds.values()))


def _narrowed(feed: Feed, spec: TensorSpec) -> Feed:
    own, stated = feed.form, form_from_spec(spec)
    assert stated is not None
    if own is None:
        return replace(feed, form=stated, leaves_others=False)
    if not tensor_options(own):
        raise MismatchError(f"the feed is {own.text}, which is not one dense tensor")
    if not isinstance(own, forms.TensorForm):
        return replace(feed, declared=(*feed.declared, stated))
    merged = merge_shapes(own.shape, spec._terms)
    if merged is None:
        raise MismatchError(f"it is {spec.shape}, but the feed is {type_of(own)}")
    both = form_from_spec(TensorSpec(shape_from_terms(merged), own.dtype))
    assert both is not None
    return replace(feed, form=replace(own, text=both.text, shape=merged))
