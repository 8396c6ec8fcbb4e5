from pathlib import Path

import numpy as np
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool

from tests.support import need
from tftypes import ConversionError, FormatError, as_dtype
from tftypes._schema import FOLDER, load
from tftypes._schema.compile import compiled
from tftypes._schema.dtypes import dtype_from_number, number_of_dtype, numpy_dtype

SOURCES = sorted(path.stem for path in Path(FOLDER).glob("*.proto"))


def test_every_compiled_set_has_a_source():
    assert sorted(path.stem for path in Path(FOLDER).glob("*.binpb")) == SOURCES


@pytest.mark.parametrize("name", SOURCES)
def test_the_compiled_set_matches_its_source(name):
    need("grpc_tools")
    parse = descriptor_pb2.FileDescriptorSet.FromString
    stored = parse(Path(FOLDER, f"{name}.binpb").read_bytes())
    assert stored == parse(compiled(name)), f"run: python -m tftypes._schema.compile {name}"
    assert vars(load(name))


@pytest.mark.parametrize("name", ["tensor", "bundle"])
def test_fields_are_those_of_tensorflow(tf, name):
    need("tensorflow.core.protobuf.tensor_bundle_pb2")

    def fields(message):
        nested = {inner.name: fields(inner) for inner in message.nested_types}
        return {(field.name, field.number, field.type) for field in message.fields}, nested

    for title, ours in vars(load(name)).items():
        if title not in ("DataType", "BundleEntryOutline"):
            theirs = descriptor_pool.Default().FindMessageTypeByName(f"tensorflow.{title}")
            assert fields(ours.DESCRIPTOR) == fields(theirs)


def test_dtypes_are_those_of_tensorflow(tf):
    numbers = need("tensorflow.core.framework.types_pb2").DataType
    assert dict(load("tensor").DataType.items()) == dict(numbers.items())
    for number in filter(None, numbers.values()):
        theirs, ours = tf.as_dtype(number).base_dtype, dtype_from_number(number)
        assert (ours.name, number_of_dtype(ours)) == (theirs.name, theirs.as_datatype_enum)
        if theirs.is_numpy_compatible:
            assert numpy_dtype(ours) == np.dtype(theirs.as_numpy_dtype)


def test_dtypes_without_a_counterpart_are_refused():
    for number in (0, -1, 99, 100, 201):
        with pytest.raises(FormatError, match="not the number of a dtype"):
            dtype_from_number(number)
    with pytest.raises(ConversionError, match="no dtype key"):
        number_of_dtype(as_dtype("key"))
    with pytest.raises(ConversionError, match="variant"):
        numpy_dtype(as_dtype("variant"))
