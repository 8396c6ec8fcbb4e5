"""Shorthands for the checker's tests."""

import re

import numpy as np
import pytest

from tftypes import Float32, MismatchError, Shape, Tensor, checked
from tftypes.axes import Lead

F32 = Tensor[Float32, Shape[*Lead]]


def zeros(*shape, dtype="float32"):
    return np.zeros(shape, dtype)


def refuses(text):
    """Expect a MismatchError whose message holds this text."""
    return pytest.raises(MismatchError, match=re.escape(text))


def taking(*annotations):
    """A checked function of `a`, `b`, ... with these annotations."""
    names = "abcd"[: len(annotations)]
    function = eval(f"lambda {', '.join(names)}: None")
    function.__qualname__, function.__annotations__ = "f", dict(zip(names, annotations, strict=True))
    return checked(function)
