"""`signature_of`: a function's annotations, and its input signature if it has one, as specs."""

from collections.abc import Callable
from typing import Any

from tftypes._specs.functions import AnnotatedFunction
from tftypes._specs.signature import Signature
from tftypes._specs.spec_forms import spec_from_form


def signature_of(function: Callable[..., Any]) -> Signature:
    """The specs that a function's annotations give."""
    parsed = AnnotatedFunction(function).parse_finally()
    inputs = {one.name: spec_from_form(one.form) for one in parsed.parameters if one.form is not None}
    return Signature(inputs, spec_from_form(parsed.result))
