"""Dtypes and their families, against each framework's own."""

import pickle

import numpy as np
import pytest

import tftypes
from tests.support import need
from tftypes import (
    Bool,
    Complex,
    ConversionError,
    DType,
    Float32,
    Floating,
    Inexact,
    Integer,
    Key,
    Number,
    Real,
    SignedInteger,
    String,
    UnsignedInteger,
    as_dtype,
)

tf, jax, torch, strict, ml_dtypes = map(need, ["tensorflow", "jax", "torch", "array_api_strict", "ml_dtypes"])
FAMILIES = {
    Number: jax.numpy.number,
    Inexact: jax.numpy.inexact,
    Integer: jax.numpy.integer,
    SignedInteger: jax.numpy.signedinteger,
    UnsignedInteger: jax.numpy.unsignedinteger,
    Floating: jax.numpy.floating,
    Complex: jax.numpy.complexfloating,
}
CLASSES = [one for one in vars(tftypes).values() if isinstance(one, type) and issubclass(one, DType)]
CONCRETE = [cls for cls in CLASSES if cls not in (*FAMILIES, Real, DType)]


def native_dtypes(name):
    in_numpy = getattr(np, name, None) or getattr(ml_dtypes, name, None)
    found = [getattr(module, name, None) for module in (tf.dtypes, tf.dtypes.experimental, torch, strict)]
    return [one for one in (*found, in_numpy and np.dtype(in_numpy)) if one is not None]


@pytest.mark.parametrize("cls", [cls for cls in CONCRETE if cls is not Key])
def test_every_frameworks_dtype_is_an_instance_of_just_its_class(cls):
    canonical = as_dtype(cls)
    assert canonical == cls == canonical
    assert hash(canonical) == hash(cls)
    assert as_dtype(canonical.name) is pickle.loads(pickle.dumps(canonical)) is canonical
    natives = native_dtypes(canonical.name)
    assert natives
    for native in [*natives, canonical]:
        assert as_dtype(native) is canonical
        assert [other for other in CONCRETE if isinstance(native, other)] == [cls]
        assert isinstance(native, DType)
        assert getattr(native, "itemsize", canonical.itemsize) == canonical.itemsize
        if isinstance(native, np.dtype):
            for family, theirs in FAMILIES.items():
                assert isinstance(native, family) == issubclass(cls, family) == jax.dtypes.issubdtype(native, theirs)
            assert isinstance(native, Real) == isinstance(native, Integer | Floating)


@pytest.mark.parametrize(
    ("spelling", "cls"),
    [
        (np.float32, Float32),
        (jax.numpy.float32, Float32),
        (np.dtype(">f4"), Float32),
        (float, Float32),
        (bool, Bool),
        (np.dtype("U3"), String),
        (np.dtype("S3"), String),
        (np.dtype(object), String),
        (np.dtype(tf.qint8.as_numpy_dtype), tftypes.QInt8),
    ],
)
def test_other_spellings(spelling, cls):
    assert as_dtype(spelling) == cls


def test_keys_and_dtypes_without_a_class():
    assert isinstance(jax.random.key(0).dtype, Key)
    assert isinstance(np.dtype(ml_dtypes.float4_e2m1fn), Floating)
    assert as_dtype(np.dtype("datetime64[s]")).itemsize == 8


@pytest.mark.parametrize("value", [None, 1, "float32", np.float32, Float32, np.zeros(1)])
def test_only_dtype_objects_are_instances(value):
    assert not isinstance(value, DType)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("flaot32", "did you mean 'float32'"),
        (Floating, "Floating is a family"),
        (np.floating, "floating is not a dtype"),
        (None, "NoneType is not a dtype"),
        (1, "int is not a dtype"),
    ],
)
def test_as_dtype_refuses_what_is_not_one_dtype(value, message):
    with pytest.raises(ConversionError, match=message):
        as_dtype(value)


def test_a_canonical_dtype_never_equals_a_number_or_none():
    assert as_dtype("float32") not in (1, None, "float64", as_dtype("float64"))
