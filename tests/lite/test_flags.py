"""The flag classes, against TensorFlow's own messages."""

import copy
import pickle
import random

import pytest
from google.protobuf import text_format
from hypothesis import given
from hypothesis import strategies as st

from tests.support import need
from tftypes import FormatError
from tftypes.lite import (
    ArraysExtraInfo,
    FileFormat,
    FlagsError,
    InputArray,
    IODataType,
    ModelCheck,
    ModelFlags,
    RnnState,
    TocoFlags,
)
from tftypes.lite._flags.formats import MAX_FLAGS_BYTES

TEXT = """\
input_arrays { name: "x" shape { dims: [-1, 8] } mean_value: 127.5 std_value: 127.5 data_type: FLOAT }
output_arrays: "y"
model_checks { count_type: "Conv" count_min: 1 }
arrays_extra_info { entries { name_regexp: ".*" min: -1 max: 1 } }
"""


@pytest.fixture(scope="module")
def theirs(tf):
    return {
        ModelFlags: need("tensorflow.compiler.mlir.lite.model_flags_pb2").ModelFlags,
        TocoFlags: need("tensorflow.compiler.mlir.lite.converter_flags_pb2").ConverterFlags,
    }


def filled(message):
    """Every field set to something that is not its default."""
    for field in message.DESCRIPTOR.fields:
        slot = getattr(message, field.name)
        if field.message_type:
            filled(slot.add() if hasattr(slot, "add") else slot)
            continue
        values = {field.TYPE_STRING: 'é "\n', field.TYPE_BOOL: not field.default_value, field.TYPE_ENUM: 2}
        value = values.get(field.type, -0.1 if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE) else -7)
        slot.append(value) if hasattr(slot, "append") else setattr(message, field.name, value)
    return message


def facts(descriptor):
    def of(field):
        inner = facts(field.message_type) if field.message_type else None
        values = field.enum_type and {v.number: v.name.removeprefix("PLAIN_") for v in field.enum_type.values}
        return field.number, field.type, field.default_value, inner, values

    return {field.name: of(field) for field in descriptor.fields}


@pytest.mark.parametrize("kind", [ModelFlags, TocoFlags])
def test_every_field_round_trips_with_tensorflow(kind, theirs):
    assert facts(kind._kind.DESCRIPTOR) == facts(theirs[kind].DESCRIPTOR)
    message = filled(theirs[kind]())
    flags = kind.from_bytes(message.SerializeToString())
    assert flags.to_bytes() == message.SerializeToString()
    assert kind.from_text(text_format.MessageToString(message)) == flags
    assert text_format.Parse(flags.to_text(), theirs[kind]()) == message
    assert repr(flags).startswith(f"{kind.__name__}(")


def test_enums_match_the_schema():
    for enum in (IODataType, FileFormat):
        values = TocoFlags._kind.DESCRIPTOR.file.enum_types_by_name[enum.__name__].values
        assert {value.name: value.number for value in values} == {member.name: member.value for member in enum}


def test_unset_reads_as_the_default_but_is_kept_apart():
    defaults = (InputArray().std_value, ModelCheck().count_type, ModelCheck().count_max, InputArray().shape)
    assert defaults == (1, "None", -1, None)
    assert TocoFlags().dedupe_array_min_size_bytes == 64
    assert ModelFlags().change_concat_input_ranges and TocoFlags().split_tflite_lstm_inputs
    stated = InputArray.from_bytes(InputArray(std_value=1, shape=[]).to_bytes())
    assert stated.has("std_value") and not stated.has("mean_value") and stated.shape == ()
    assert stated != InputArray() == stated.replace(std_value=None, shape=None)


def test_flags_are_immutable_values():
    flags = ModelFlags.from_text(TEXT)
    for change in (lambda: setattr(flags, "variable_batch", True), lambda: delattr(flags, "output_arrays")):
        with pytest.raises(AttributeError):
            change()
    assert len({flags, pickle.loads(pickle.dumps(flags)), copy.deepcopy(flags), eval(repr(flags))}) == 1
    assert flags.replace(output_arrays=["z"]).output_arrays == ("z",) != flags.output_arrays
    assert flags.arrays_extra_info.entries == (ArraysExtraInfo.Entry(name_regexp=".*", min=-1, max=1),)
    assert InputArray(mean_value=0.1, shape=[None, 3]).mean_value == 0.1


def test_fields_newer_than_ours_survive():
    content = TocoFlags(allow_custom_ops=True).to_bytes() + b"\xd0\x04\x01"
    flags = TocoFlags.from_bytes(content).replace(drop_fake_quant=True).replace(drop_fake_quant=None)
    assert flags.to_bytes() == content
    assert "# field 74 of TocoFlags is kept in the binary form only" in flags.to_text()


def test_int8_is_ambiguous(theirs):
    with pytest.raises(FormatError, match=r"line 2: INT8 is ambiguous.*QUANTIZED_INT8"):
        TocoFlags.from_text("# INT8\ninference_type: INT8")
    with pytest.raises(FlagsError, match="ambiguous"):
        TocoFlags(inference_type="INT8")
    assert TocoFlags.from_text("inference_type: 9").inference_type is IODataType.QUANTIZED_INT8
    assert InputArray.from_text('name: "INT8"').name == "INT8"
    plain = TocoFlags(inference_type=IODataType.PLAIN_INT8)
    assert text_format.Parse(plain.to_text(), theirs[TocoFlags]()).inference_type == 18
    assert TocoFlags.from_text(plain.to_text()) == plain


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_text_as_people_save_it(ending, mark, tmp_path):
    text = mark + ("# café\n\n" + TEXT.replace("\n", "\t # why\n")).replace("\n", ending)
    (tmp_path / "flags").write_bytes(text.encode())
    assert ModelFlags.from_text(text) == ModelFlags.from_file(tmp_path / "flags") == ModelFlags.from_text(TEXT)


@pytest.mark.parametrize("flags", [ModelFlags.from_text(TEXT), ModelFlags(input_arrays=[InputArray(name="n" * 40)])])
def test_a_file_may_be_binary_even_if_it_is_printable(flags, tmp_path):
    (tmp_path / "flags").write_bytes(flags.to_bytes())
    assert ModelFlags.from_file(tmp_path / "flags") == flags


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'\r\n\r\noutput_array: "y"', "line 3: ModelFlags has no field 'output_array'; did you mean 'output_arrays'"),
        (b"\ninput_arrays { data_type: FLOT }", "line 2: IODataType has no value 'FLOT'; did you mean 'FLOAT'"),
        ("\noutput_arrays: \u201cy\u201d".encode(), r"line 2: .*U\+201C LEFT DOUBLE QUOTATION MARK"),
        (b"variable_batch: true\nvariable_batch: false", "line 2: .*multiple"),
        (b'\n\ninput_arrays { name: "x"', "line 3: "),
        (b'\noutput_arrays: "\\xff"', "line 2: "),
        (b"\n# caf\xe9\n", "line 2: not UTF-8"),
        (TEXT.encode("utf-16"), "not UTF-8 text"),
        (b"\x12\x01\xff", "output_arrays is not valid UTF-8"),
        (b"hi", "line 1: "),
        pytest.param(b" " * (MAX_FLAGS_BYTES + 1), "limited to", id="large"),
    ],
)
def test_a_bad_file_is_explained(content, message, tmp_path):
    (tmp_path / "flags").write_bytes(content)
    with pytest.raises(FormatError, match=message):
        ModelFlags.from_file(tmp_path / "flags")


@pytest.mark.parametrize(
    "make",
    [
        lambda: ModelFlags(output_arrays="y"),
        lambda: ModelFlags(input_arrays=["x"]),
        lambda: ModelFlags(rnn_states=[InputArray()]),
        lambda: ModelFlags(output_array=["y"]),
        lambda: InputArray(shape=[2**40]),
        lambda: InputArray(shape=[1.5]),
        lambda: InputArray(name="\ud800"),
        lambda: TocoFlags(inference_type=99),
        lambda: TocoFlags(inference_type=FileFormat.TFLITE),
        lambda: TocoFlags(allow_custom_ops="false"),
        lambda: RnnState(size="4"),
    ],
)
def test_a_wrong_value_is_refused(make):
    with pytest.raises(FlagsError):
        make()


@given(
    st.text(st.characters(codec="utf-8")), st.floats(width=32, allow_nan=False), st.lists(st.integers(-1, 2**31 - 1))
)
def test_any_array_round_trips(name, mean, shape):
    array = InputArray(name=name, mean_value=mean, shape=shape)
    assert InputArray.from_text(array.to_text()) == InputArray.from_bytes(array.to_bytes()) == array
    assert InputArray(name=array.name, mean_value=array.mean_value, shape=array.shape) == array


def mutations(content, count):
    chance = random.Random(0)
    pieces = [b"{", b"}", b"[", b"<", b'"', b"\\", b"\\U", b"\\N{", b"9" * 5000, b"1e999", b"nan", b"\0", b"\xff", b":"]
    for _ in range(count):
        changed = bytearray(content)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(changed))
            changed[at : at + chance.randint(0, 3)] = chance.choice([*pieces, chance.randbytes(1), chance.randbytes(2)])
        yield bytes(changed)


@pytest.mark.parametrize("form", ["text", "bytes"])
def test_damage_gives_flags_or_our_error(form, frozen):
    from tftypes.lite import validate

    content = TEXT.encode() if form == "text" else ModelFlags.from_text(TEXT).to_bytes()
    read = refused = 0
    for damaged in mutations(content, 1500):
        try:
            flags = getattr(ModelFlags, f"from_{form}")(damaged)
            read += bool(repr(flags) + flags.to_text())
            validate(frozen, flags, TocoFlags(inference_type="QUANTIZED_UINT8"))
        except (FormatError, FlagsError):
            refused += 1
    assert read > 10 and refused > 10
